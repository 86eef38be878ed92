"""What is told while a run still works."""

import numpy as np
import pandas as pd

from fairviz import progress
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.jobs.experiment import run_all
from fairviz.store.spec import RunSpec


class StopsWhenTold(progress.Observer):
    finding = ""

    def tell(self, finding):
        self.finding = finding
        raise progress.Cancelled


def test_a_sweep_names_the_telling_column_before_it_trains(tmp_path):
    rng = np.random.default_rng(0)
    sex = rng.choice(["f", "m"], 400)
    height = rng.normal(np.where(sex == "m", 178, 165), 6).round()
    table = pd.DataFrame({"sex": sex, "height": height, "age": rng.integers(20, 70, 400)})
    table.to_csv(tmp_path / "in.csv", index=False)
    data = DataSpec(Upload.add(tmp_path / "in.csv").source, roles=Roles((Grouping("sex"),)))

    with progress.watch(watcher := StopsWhenTold()):
        (run,) = run_all([("sweep", RunSpec(data, "table-repair", sweep=True))])

    assert "“height”" in watcher.finding and "“age”" not in watcher.finding
    assert run.first_look().leakage > 0.75
    assert not run.fit_numbers()
