"""Two-dimensional maps of rows. Run as a module, this is the child process that runs UMAP."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save

from fairviz import progress
from fairviz.errors import FairvizError
from fairviz.files import write_bytes


def pca_map(tables: np.ndarray) -> np.ndarray:
    """`tables` is (versions, rows, columns). All are seen along the main axes of the first."""
    centred = tables.astype(np.float32) - tables[0].mean(axis=0, dtype=np.float32)
    _, axes = np.linalg.eigh(centred[0].T @ centred[0])
    places = centred @ axes[:, :-3:-1]
    return np.pad(places, ((0, 0), (0, 0), (0, 2 - places.shape[2])))


def umap_map(tables: np.ndarray) -> np.ndarray:
    """Like `pca_map`. Equal rows are mapped once, so a row that did not change does not move."""
    from umap import UMAP

    rows, positions = np.unique(np.concatenate(tables), axis=0, return_inverse=True)
    places: np.ndarray = UMAP(random_state=0, n_jobs=1).fit_transform(rows)
    return places[positions].reshape(len(tables), -1, 2)


def write_umaps(tables: dict[str, np.ndarray], destination: Path) -> None:
    """Each `umap_map`, in a child process: UMAP compiles slowly, and is unsafe in threads."""
    with tempfile.TemporaryFile() as rows, tempfile.TemporaryFile() as errors:
        rows.write(save({name: np.ascontiguousarray(each, "f4") for name, each in tables.items()}))
        rows.seek(0)
        command = [sys.executable, "-m", __name__, str(destination.absolute())]
        child = subprocess.Popen(command, stdin=rows, stderr=errors, cwd=Path(__file__).parents[2])
        _wait_for(child)
        errors.seek(0)
        cause = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    if child.returncode:
        raise FairvizError(f"UMAP failed: {cause or f'exit status {child.returncode}'}")


def _wait_for(child: "subprocess.Popen[bytes]") -> None:
    try:
        while child.poll() is None:
            progress.report(0, "Drawing the UMAP maps. This takes a minute or two")
            time.sleep(0.2)
    finally:  # if cancelled
        child.kill()
        child.wait()


if __name__ == "__main__":
    maps = {name: umap_map(tables) for name, tables in load(sys.stdin.buffer.read()).items()}
    write_bytes(Path(sys.argv[1]), save({k: np.ascontiguousarray(v) for k, v in maps.items()}))
