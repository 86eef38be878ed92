"""Small generated data, and shortcuts that several tests share."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fairviz.data.builtin import digits
from fairviz.data.builtin.loans import make_loans
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import prepare
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.jobs.experiment import execute
from fairviz.store.runs import Run
from fairviz.store.spec import RunSpec

HOSTILE = "**b** <b>x</b> <img src=x> ![i](x) :red[r] :smile: $a$"
_SHARED, _SHARED_FOLDER = {}, TemporaryDirectory()


def planted(n_rows=1500, n_groups=2, seed=0):
    """Two columns follow the group. The target follows two others, and the group a little."""
    rng = np.random.default_rng(seed)
    group = rng.integers(n_groups, size=n_rows)
    X = rng.normal(size=(n_rows, 8))
    X[:, :2] += 2.0 * group[:, None] / (n_groups - 1)
    y = (X[:, 2] + X[:, 3] + 0.4 * (X[:, 0] - 1) > 0).astype(int)
    return X, np.array(list("abcde"))[group], y


def repeated_people(n_people=120, seed=0):
    """Five near-equal rows of each person, which say nothing of their group."""
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(n_people), 5)
    X = rng.normal(size=(n_people, 8))[person] + 0.05 * rng.normal(size=(len(person), 8))
    return X, rng.choice(["f", "m"], n_people)[person], person


def bars(n_rows, share=0.3, seed=0):
    """8 × 8 images of one bar each, and whether it is upright."""
    rng = np.random.default_rng(seed)
    images = np.exp(-((np.arange(8) - rng.uniform(1, 6, (n_rows, 1))) ** 2))
    images = images[:, :, None].repeat(8, 2) * rng.uniform(0.6, 1, (n_rows, 1, 1))
    is_upright = rng.random(n_rows) < share
    images[is_upright] = images[is_upright].transpose(0, 2, 1)
    return images.reshape(n_rows, 64).astype("f4"), is_upright


def few_digits(monkeypatch):
    """The built-in digits shrink to 160 eights and 180 others."""
    whole = digits._digits

    def few(title, pixels, labels, digit):
        rows = np.r_[np.flatnonzero(labels == 8)[:160], np.flatnonzero(labels != 8)[::25]]
        return whole(title, pixels[rows], labels[rows], digit)

    monkeypatch.setattr(digits, "_digits", few)


def admissions():
    """16.0% of 3,000 women are admitted, and 23.6% of 3,000 men."""
    rng, rank = np.random.default_rng(0), np.tile(np.arange(3000), 2)
    is_admitted = rank < np.repeat([480, 708], 3000)
    return pd.DataFrame(
        {
            "sex": np.repeat(["female", "male"], 3000),
            "region": rng.choice(["north", "south"], 6000),
            "score": is_admitted + rng.random(6000),
            "able": np.where(rng.random(6000) < 0.2 + 0.6 * is_admitted, "able", "unable"),
            "admitted": np.where(is_admitted, "yes", "no"),
        }
    )


def small_spec(folder, hostile=False, inputs=("occupation", "hours per week", "income", "age")):
    """A run of a few seconds, on 240 uploaded rows."""
    sex, target = "sex", "repayment"
    table = make_loans(240)[[sex, *inputs, target]]
    if hostile:
        table = table.replace({"male": f"m {HOSTILE}", "repaid": f"r {HOSTILE}"})
        table, sex, target = (
            table.add_suffix(f" {HOSTILE}"),
            f"sex {HOSTILE}",
            f"{target} {HOSTILE}",
        )
    table.to_csv(folder / "loans.csv", index=False)
    upload, roles = Upload.add(folder / "loans.csv"), Roles((Grouping(sex),), target)
    upload.confirm(roles)
    return RunSpec(
        DataSpec(upload.source, roles=roles), "alfr-ds", 0.6, {"n_stages": 1, "epochs": 5}
    )


def finished_run(spec, name="A run"):
    run = Run.create(spec, name)
    execute(run)
    assert run.state.status == "done", run.state
    return run


def shared_run(spec, name="A run"):
    """A finished run in this test's store. Each spec is trained once, and then copied."""
    key = spec.key, prepare(spec.data).fingerprint
    if key not in _SHARED:
        run = finished_run(spec, name)
        _SHARED[key] = shutil.copytree(run.folder, Path(_SHARED_FOLDER.name, run.id))
        return run
    run = Run.create(spec, name)
    own = shutil.ignore_patterns("run.json", "name.json", "lock")
    shutil.copytree(_SHARED[key], run.folder, ignore=own, dirs_exist_ok=True)
    run.end("done")
    return run


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
