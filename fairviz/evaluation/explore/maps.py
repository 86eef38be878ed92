"""Two-dimensional maps of rows. Run as a module, this is the child process that runs UMAP."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from fairviz.errors import FairvizError
from fairviz.files import write_bytes


def pca_map(rows: np.ndarray) -> np.ndarray:
    centred = rows.astype(np.float32) - rows.mean(axis=0, dtype=np.float32)
    _, axes = np.linalg.eigh(centred.T @ centred)
    coordinates = centred @ axes[:, :-3:-1]
    return np.pad(coordinates, ((0, 0), (0, 2 - coordinates.shape[1])))


def write_umaps(tables: dict[str, np.ndarray], destination: Path) -> None:
    """Map each table in a child process: UMAP compiles for a minute, and is unsafe in threads."""
    child = subprocess.run(
        [sys.executable, "-m", __name__, str(destination.absolute())],
        input=save({name: np.ascontiguousarray(rows, "f4") for name, rows in tables.items()}),
        capture_output=True,
        cwd=Path(__file__).parents[3],
        check=False,
    )
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise FairvizError(f"UMAP failed: {cause or f'exit status {child.returncode}'}")


if __name__ == "__main__":
    from umap import UMAP

    maps = {
        name: UMAP(random_state=0, n_jobs=1).fit_transform(rows)
        for name, rows in load(sys.stdin.buffer.read()).items()
    }
    write_bytes(Path(sys.argv[1]), save({k: np.ascontiguousarray(v) for k, v in maps.items()}))
