"""How long a loaded model takes over one row, beside the same in another checkout of fairviz.

Each checkout trains its own models. They then take turns, so that a slow spell hits both alike.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import fairviz

N_TRAINED, N_TIMED, ROUNDS = 3_000, 100, 3
TARGETS = {"adult": "income", "loans": "repayment"}


def write_tables(folder: Path) -> None:
    from fairviz.data.catalog import load  # the other checkout may keep these elsewhere
    from fairviz.data.dataset import DataSpec

    for name, target in TARGETS.items():
        data = load(DataSpec(name, ("sex",)))
        table = data.features.assign(sex=data.protected["sex"], **{target: data.target})
        table.sample(frac=1, random_state=0).to_parquet(folder / f"{name}.parquet")


def milliseconds(table_file: Path, model_file: Path) -> float:
    """The mean of rows that the model did not learn from. The first call trains it."""
    table = pd.read_parquet(table_file)
    if not model_file.exists():
        known = table[:-N_TIMED].head(N_TRAINED)
        fairviz.hide(known, "sex", target=TARGETS[table_file.stem], key="key").save(model_file)
    model, rows = fairviz.load(model_file), [table.iloc[[-n - 1]] for n in range(N_TIMED)]
    model.transform(rows[0], key="key")  # warms up
    start = time.perf_counter()
    for number, row in enumerate(rows):
        model.transform(row, ids=[number], key="key")
    return 1000 * (time.perf_counter() - start) / N_TIMED


def in_checkout(root: Path, table_file: Path, model_file: Path) -> float:
    command = [sys.executable, __file__, "--time", str(table_file), str(model_file)]
    environment = os.environ | {"PYTHONPATH": str(root)}
    return float(subprocess.check_output(command, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, nargs="*", default=[], help="other checkouts")
    parser.add_argument("--time", type=Path, nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.time:
        print(milliseconds(*options.time))
        return
    roots = [Path(__file__).parents[1], *options.against]
    with tempfile.TemporaryDirectory() as name:
        write_tables(folder := Path(name))
        for table in (folder / f"{each}.parquet" for each in TARGETS):
            models = {root: table.with_suffix(f".{n}.fairviz") for n, root in enumerate(roots)}
            rounds = [[in_checkout(r, table, models[r]) for r in roots] for _ in range(ROUNDS)]
            times = np.median(rounds, axis=0)
            for root, took in zip(roots, times, strict=True):
                print(f"{table.stem}, {root}: {took:.1f} ms, {took / times[0]:.1f}× this one's")


if __name__ == "__main__":
    main()
