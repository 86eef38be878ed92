"""Gives every test a folder of its own, and skips those whose needs this computer lacks."""

import os
import shutil
import signal
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from fairviz.jobs.queue import QUEUE
from tests.plumbing import quick_attackers

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

if "FAIRVIZ_DATA" in os.environ:
    os.environ["FAIRVIZ_DATA"] = str(Path(os.environ["FAIRVIZ_DATA"]).absolute())


def pytest_addoption(parser):
    parser.addoption(
        "--require-all",
        action="store_true",
        help="fail, rather than skip, tests that lack their data, model or browser",
    )


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@cache
def _lacking(need):
    if need == "data":
        from fairviz.data.catalog import SOURCES

        if any(source.missing_files() for source in SOURCES.values()):
            return "the real data sets are not in FAIRVIZ_DATA"
    if need == "model":
        from huggingface_hub import try_to_load_from_cache

        from fairviz.data.dataset import DEFAULT_TEXT_MODEL

        if not isinstance(try_to_load_from_cache(DEFAULT_TEXT_MODEL, "model.safetensors"), str):
            return f"{DEFAULT_TEXT_MODEL} has not been downloaded"
    if need == "browser" and not shutil.which("chromium"):
        return "chromium is not on PATH"
    if need == "cuda":
        import torch

        return None if torch.cuda.is_available() else "there is no NVIDIA GPU"
    return None


def pytest_runtest_setup(item):
    for marker in item.iter_markers():
        if reason := _lacking(marker.name):
            required = item.config.getoption("--require-all") and marker.name != "cuda"
            (pytest.fail if required else pytest.skip)(reason)


@pytest.fixture(autouse=True, scope="session")
def same_keys():
    """So that a test draws the same release each time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fairviz.model.keys.secrets", SimpleNamespace(token_hex=lambda n: "5e" * n))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def attackers(request):
    with quick_attackers() if request.node.get_closest_marker("plumbing") else nullcontext():
        yield


@pytest.fixture(autouse=True)
def empty_queue(home, attackers):
    """Work that a page asked for would slow the next tests down, and hand them its results."""
    yield
    for job in reversed(QUEUE.live()):
        QUEUE.cancel(job.key)
        job.ended.wait()
    QUEUE.forget("")
