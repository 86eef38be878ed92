import errno
import gc
import json
import threading
import weakref
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from fairviz import InputError, progress
from fairviz.data.builtin.loans import make_loans
from fairviz.data.embedding import cache_folder
from fairviz.data.uploads import Upload, list_uploads
from fairviz.errors import FairvizError
from fairviz.evaluation.contests import DECISIONS
from fairviz.jobs import experiment
from fairviz.jobs.queue import QUEUE, Job, Queue, cancel_run, delete_upload, start_run
from fairviz.pipeline.choice import choose
from fairviz.store.model_file import load
from fairviz.store.runs import LIVE, DamagedRunError, Run, list_runs
from tests.samples import finished_run, small_spec, wait_until

pytestmark = pytest.mark.plumbing


def ended(run):
    wait_until(lambda: run.state.status not in LIVE and not QUEUE.live())
    return run.state


def test_the_queue_goes_on_after_a_failure_and_a_cancellation(tmp_path):
    spec = small_spec(tmp_path)
    endless = start_run(replace(spec, settings={"epochs": 10**6}))
    diverging = start_run(replace(spec, settings={"learning_rate": 1e30}))
    waiting, good = start_run(spec), start_run(spec, "  A   name ")
    wait_until(lambda: endless.history()["epochs"])
    with pytest.raises(FairvizError, match="still going"):
        endless.delete()
    cancel_run(waiting)
    cancel_run(endless)
    assert [ended(run).status for run in (endless, diverging, waiting, good)] == [
        "cancelled",
        "failed",
        "cancelled",
        "done",
    ]
    assert "NaN" in diverging.state.error
    assert list_runs()[0].name == "A name"
    assert {path.suffix for path in good.folder.rglob("*.*")} == {
        ".json",
        ".parquet",
        ".safetensors",
    }


def test_a_damaged_or_newer_run_says_so_and_the_others_open(tmp_path):
    spec = small_spec(tmp_path)
    whole = finished_run(spec)
    damaged, newer = Run.create(spec, "damaged"), Run.create(spec, "newer")
    (damaged.folder / "state.json").write_text("{")
    newer.write_record("run", newer.record("run", dict) | {"format": 99})
    assert "state.json" in damaged.state.error
    assert "newer fairviz" in newer.state.error
    assert len(list_runs()) == 3
    assert choose(whole).chosen.figures.kept > 0

    (whole.folder / "points/1.safetensors").write_bytes(b"cut")
    with pytest.raises(DamagedRunError, match=r"points/1\.safetensors"):
        whole.arrays("points/1")
    model = (whole.folder / "points/1-model.safetensors").read_bytes()
    for content, cause in [
        (model[:-9], "damaged"),
        (model.replace(b'format\\": 4', b'format\\": 9'), "Upgrade"),
    ]:
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load(tmp_path / "model")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_refuses_every_write_is_named(tmp_path, monkeypatch, code):
    spec = small_spec(tmp_path)
    earlier, run = finished_run(spec), Run.create(spec, "doomed")

    def refuse(path, content):
        raise OSError(
            code, {errno.ENOSPC: "No space left", errno.EROFS: "Read-only"}[code], str(path)
        )

    monkeypatch.setattr(Path, "write_bytes", refuse)
    experiment.execute(run)
    seen = Run(run.folder).state
    assert seen.status == "failed"
    assert seen.error.startswith(("No space left", "Read-only"))
    with pytest.raises(OSError, match=r"No space|Read-only"):
        start_run(spec)
    assert len(list(run.folder.parent.iterdir())) == 2
    assert choose(earlier).chosen.figures.kept > 0


def test_a_finished_run_leaves_nothing_in_memory(tmp_path, monkeypatch):
    prepared, prepare = [], experiment.prepare

    def spy(spec):
        data = prepare(spec)
        prepared.append(weakref.ref(data))
        return data

    monkeypatch.setattr(experiment, "prepare", spy)
    assert ended(start_run(small_spec(tmp_path))).status == "done"
    gc.collect()
    assert [reference() for reference in prepared] == [None]


def test_deleting_a_file_removes_its_copies_caches_and_runs(tmp_path, home):
    spec = small_spec(tmp_path)
    finished_run(spec)
    cache_folder(spec.data.source).mkdir(parents=True)
    (cache_folder(spec.data.source) / "block").write_text("vectors")
    delete_upload(spec.data.source)
    assert not list_uploads()
    assert [path.name for path in home.rglob("*") if path.is_file()] == ["own.key"]


def test_work_that_only_a_page_wanted_does_not_stand_in_the_way_of_deleting(tmp_path):
    def endless():
        while True:
            progress.report(0)

    source = small_spec(tmp_path).data.source
    asked = QUEUE.submit(Job(f"export {source}", "Exporting", endless))
    with pytest.raises(FairvizError, match="still going"):
        delete_upload(source)
    QUEUE.cancel(asked.key)
    asked.ended.wait()
    check = QUEUE.submit(Job(f"check {source}", "Checking", endless, is_short=True))
    delete_upload(source)
    assert (check.status, list_uploads()) == ("cancelled", {})


def test_a_failed_read_does_not_harm_an_upload_and_adding_it_again_mends_damage(tmp_path):
    upload = Upload(small_spec(tmp_path).data.source)
    table = upload.table()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "read_bytes", Mock(side_effect=OSError(errno.EMFILE, "Too many files")))
        with pytest.raises(OSError, match="Too many files"):
            table.cells("sex")
    assert len(upload.table().cells("sex")) == 240
    (upload.folder / "cells.parquet").write_bytes(b"damaged")
    with pytest.raises(InputError, match="Add the file again"):
        upload.table().cells("sex")
    assert len(Upload.add(tmp_path / "loans.csv").table().cells("sex")) == 240


def test_a_run_in_format_1_opens_whole():
    run = Run(Path(__file__).parents[1] / "fixtures" / "run-format-1")
    assert run.state.status == "done"
    assert run.spec.data.roles.protected[0].name == "sex"
    assert run.history()["epochs"]
    assert len(run.sample()) == len(run.arrays("points/1")["codes"]) == run.data().rows("test")
    assert (
        choose(run).chosen.figures.audit.leakage
        == run.record("points/1", dict)["test"]["audit"]["leakage"]
    )
    assert run.baseline().audit.leakage > 0.7
    assert DECISIONS in choose(run).chosen.figures.audit.by_adversary()


def test_a_model_in_format_1_gives_the_codes_that_it_gave():
    folder = Path(__file__).parents[1] / "fixtures"
    model = load(folder / "run-format-1/points/1-model.safetensors")
    features = model.read_frame(make_loans(5)).features
    codes = model.censor.set_params(noise_seed=0).transform(features).ravel()
    assert codes == pytest.approx(
        json.loads((folder / "codes-format-1.json").read_text()), abs=1e-3
    )


def test_a_short_job_passes_a_run_and_does_not_change_its_result(tmp_path):
    spec = small_spec(tmp_path)
    alone, is_passed = finished_run(spec), threading.Event()
    QUEUE.submit(Job("long", "A long job", is_passed.wait))
    run = start_run(spec)
    short = QUEUE.submit(Job("short", "A check", lambda: finished_run(spec), is_short=True))
    wait_until(lambda: short.status != "queued")
    is_passed.set()
    assert ended(run).status == "done"
    assert short.ended.wait(120)
    assert short.status == "done"
    assert run.fits() == short.result.fits() == alone.fits()


@pytest.mark.parametrize(("is_asked", "status"), [(True, "cancelled"), (False, "interrupted")])
def test_a_run_of_a_batch_is_cancelled_only_if_somebody_asked(tmp_path, is_asked, status):
    spec, queue = replace(small_spec(tmp_path), settings={"epochs": 10**6}), Queue()
    job = queue.submit(Job("batch", "A batch", lambda: experiment.run_all([("endless", spec)])))
    wait_until(lambda: [run for run in list_runs() if run.state.status == "running"])
    if is_asked:
        queue.cancel(job.key)
    queue.close()
    assert list_runs()[0].state.status == status
