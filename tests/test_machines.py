"""Devices, file systems and processes that misbehave."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
import torch

from fairviz import InputError, files
from fairviz.nn import device
from fairviz.nn.preference import prefer_device
from tests.samples import wait_until


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that is listed but cannot work")
def test_a_gpu_that_fails_gives_way_to_the_cpu_with_a_note(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.warns(UserWarning, match="so the CPU is used"):
        assert device.pick_device().type == "cpu"
    assert "GPU failed" in device.describe_device(device.pick_device())


@pytest.mark.parametrize(("driver", "has_cuda"), [(None, False), ("smi", True), ("smi", False)])
def test_a_gpu_that_pytorch_was_not_built_for_is_pointed_out(monkeypatch, driver, has_cuda):
    monkeypatch.setattr(device, "_present", lambda: ["cpu"])
    monkeypatch.setattr("shutil.which", {"nvidia-smi": driver}.get)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: has_cuda)
    advises = "with CUDA from pytorch.org" in device.describe_device(device.pick_device())
    assert advises == bool(driver and not has_cuda)


def test_the_environment_comes_before_the_app_s_setting(monkeypatch):
    monkeypatch.setattr(device, "_present", lambda: ["meta", "cpu"])
    monkeypatch.setattr(device, "_fault", lambda name: None)
    assert device.pick_device().type == "meta"
    prefer_device("cpu")
    assert device.pick_device().type == "cpu"
    monkeypatch.setenv("FAIRVIZ_DEVICE", "tpu")
    with pytest.raises(InputError, match="'tpu'"):
        device.pick_device()


def test_only_one_thread_gets_mps(monkeypatch):
    monkeypatch.setattr(device, "_present", lambda: ["mps", "cpu"])
    monkeypatch.setattr(device, "_fault", lambda name: None)
    found = [device.pick_device().type]
    second = threading.Thread(target=lambda: found.append(device.pick_device().type))
    second.start()
    second.join()
    assert found == ["mps", "cpu"]


def test_a_file_that_is_being_read_is_replaced_a_moment_later(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 2, Path.replace

    def as_on_windows(draft, path):
        if refusals:
            raise refusals.pop()
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    files.write_json(tmp_path / "state.json", 1)
    assert (files.read_json(tmp_path / "state.json"), refusals) == (1, [])


def test_only_stale_drafts_are_removed(tmp_path):
    stale, fresh, foreign = (tmp_path / f".{name}.draft" for name in ("a" * 32, "b" * 32, "mine"))
    for path in (stale, fresh, foreign):
        path.touch()
        os.utime(path, None if path == fresh else (0, 0))
    files.remove_stale_drafts(tmp_path)
    assert set(tmp_path.glob(".*")) == {fresh, foreign}


def test_a_worker_ends_when_its_parent_is_killed():
    parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    script = (
        "import time; from fairviz.jobs.workers import _follow_parent; "
        f"_follow_parent({parent.pid}); print(flush=True); time.sleep(600)"
    )
    with psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        assert worker.poll() is None
        parent.kill()
        wait_until(lambda: worker.poll() == 1)
