"""Time and peak memory of the command line on large data, and memory over many runs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from fairviz.data.builtin.loans import make_loans
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.data.writing.files import write_table
from fairviz.jobs.queue import QUEUE, start_run
from fairviz.store.spec import RunSpec

BLOCK = 50_000


def fifty_columns(seed: int) -> pd.DataFrame:
    loans, rng = make_loans(BLOCK, seed), np.random.default_rng(seed)
    numbers = {f"number {n}": rng.normal(loans["age"], 20).round(2) for n in range(34)}
    labels = {f"label {n}": rng.choice(["red", "green", "blue", "grey"], BLOCK) for n in range(5)}
    return loans.assign(**numbers, **labels)


def timed(line: str, folder: Path) -> str:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "fairviz", *line.split()], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    peak, code = usage.ru_maxrss * 1024 / 1e9, os.waitstatus_to_exitcode(status)  # KiB on Linux
    return f"{time.perf_counter() - start:.0f} s, {peak:.2f} GB, exit status {code}"


def adult(folder: Path) -> None:
    line = "censor adult --protected sex --threshold 0.57 --output out.csv"
    print(f"Adult, from start to audited file: {timed(line, folder)}", flush=True)


def mnist(folder: Path) -> None:
    line = "censor mnist --threshold 0.6"
    print(f"MNIST, from start to verdict: {timed(line, folder)}", flush=True)


def large_tables(folder: Path) -> None:
    for n_rows in (100_000, 1_000_000):
        write_table(map(fifty_columns, range(n_rows // BLOCK)), folder / "in.csv")
        for line in (
            "censor in.csv --protected sex --target repayment --threshold 0.6 --model m "
            "--method table-repair",
            "apply m in.csv",
        ):
            figures = timed(f"{line} --output out.parquet", folder)
            print(f"{n_rows:,} rows, {line.split()[0]}: {figures}", flush=True)


def fifty_runs(folder: Path) -> None:
    make_loans(400).to_csv(folder / "small.csv", index=False)
    data = DataSpec(Upload.add(folder / "small.csv").source, roles=Roles((Grouping("sex"),)))
    for seed in range(1, 51):
        run = start_run(RunSpec(data, "alfr-ds", None, {"epochs": 30}, seed, result_only=True))
        while QUEUE.live():
            time.sleep(0.02)
        if seed % 10 == 0 or seed == 1:
            print(
                f"run {seed} {run.state.status}: {psutil.Process().memory_info().rss / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FAIRVIZ_HOME"] = scratch
        for part in (adult, mnist, large_tables, fifty_runs):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
