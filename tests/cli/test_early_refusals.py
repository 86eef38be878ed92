"""What cannot be written is refused before any training."""

import numpy as np
import pandas as pd
import pytest

from fairviz.store.runs import list_runs
from tests.cli.steps import run


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--keep id", "x, id"),
        ("--keep id --codes", "code, id"),
        ("--drop id --mark-training", "x, "),
    ],
)
def test_a_npy_file_holds_one_array(options, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x 1", "x 2"])
    table.assign(id=range(200), sex=rng.choice(["f", "m"], 200)).to_csv("in.csv", index=False)
    refusal = run(
        f"censor in.csv --protected sex --method leace {options} --output x.npy", status=2
    )
    assert f"holds one array, not {names}" in refusal.stderr
    assert not list_runs()
