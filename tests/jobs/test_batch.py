from dataclasses import replace

import psutil
import pytest
from distributed import Client, LocalCluster

from fairviz import progress
from fairviz.errors import FairvizError
from fairviz.jobs.experiment import run_all
from fairviz.papers.suites import SUITES, suite_runs
from fairviz.pipeline.fit import build_censor
from fairviz.report.comparison import figures_table, summarise
from fairviz.store.runs import list_runs
from tests.samples import small_spec, wait_until


def seeds(tmp_path, count):
    spec = replace(small_spec(tmp_path), result_only=True)
    return [(f"seed {seed}", replace(spec, seed=seed)) for seed in range(count)]


@pytest.mark.plumbing
def test_a_batch_resumes(tmp_path):
    (first,) = run_all(seeds(tmp_path, 1))
    runs = run_all(seeds(tmp_path, 2))
    assert (runs[0].id, len(list_runs())) == (first.id, 2)
    summary = summarise(figures_table(("ALFR-DS", run) for run in runs), {"leakage": 3})
    assert summary["seeds"].tolist() == [2]
    assert "±" in summary["leakage"][0]


@pytest.mark.plumbing
@pytest.mark.parametrize("document", ["run", "data"])
def test_a_run_by_other_code_or_on_other_rows_is_made_again(tmp_path, document):
    (old,) = run_all(seeds(tmp_path, 1))
    stored = old.record(document, dict)
    if document == "run":
        stored["versions"]["fairviz source"] = "older"
    else:
        stored["fingerprint"] = "other rows"
    old.write_record(document, stored)
    old.write_record("baseline", old.record("baseline", dict) | {"kept": 0.123})
    (new,) = run_all(seeds(tmp_path, 1))
    assert new.id != old.id
    assert new.baseline().kept == 1


@pytest.mark.parametrize("name", SUITES)
def test_every_suite_asks_for_valid_runs(name):
    entries = suite_runs(SUITES[name], [], None)
    assert len({spec.key for _, spec in entries}) == len(entries)
    assert all(build_censor(spec) for _, spec in entries)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, monkeypatch):
    local = [run.fits() for run in run_all(seeds(tmp_path, 3))]
    monkeypatch.setenv("FAIRVIZ_HOME", str(tmp_path / "workers"))
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        monkeypatch.setenv("FAIRVIZ_HOME", str(tmp_path / "client"))
        killed = []

        class Killer(progress.Observer):
            def advance(self, fraction, message):
                if message.startswith("Run 1") and not killed:
                    killed.append(next(iter(cluster.workers.values())))
                    address = killed[0].worker_address
                    wait_until(lambda: "fit_elsewhere" in str(client.processing()[address]))
                    psutil.Process(killed[0].pid).kill()

        with progress.watch(Killer()):
            remote = run_all(seeds(tmp_path, 3), cluster.scheduler_address)
    assert killed
    assert [run.fits() for run in remote] == local
    assert remote[0].history()["epochs"]
    assert not (tmp_path / "workers").exists()


def test_a_bad_scheduler_address_is_named(tmp_path):
    with pytest.raises(FairvizError, match="Could not reach the Dask scheduler"):
        run_all(seeds(tmp_path, 1), "nonsense://127.0.0.1")
