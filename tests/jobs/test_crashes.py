"""The process is killed outright in the middle of its work."""

import signal
import subprocess
import sys
import textwrap
from dataclasses import replace

import pytest

from fairviz.data.builtin.loans import make_loans
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.store.runs import list_runs
from tests.samples import finished_run, small_spec
from tests.server import ROOT
from tests.tickets import count_words

pytestmark = pytest.mark.plumbing

# The process kills itself on reaching the given moment, so that no timing is involved.
DOOMED = """
import json, os, pathlib, signal, sys
from fairviz.jobs import queue
from fairviz.records import parse
from fairviz.store.spec import RunSpec

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def advance(self, fraction, message):
    if message.startswith(sys.argv[2]) and fraction > float(sys.argv[3]):
        die()

def write_half(path, content, write=pathlib.Path.write_bytes):
    is_last = sys.argv[2] == "Saving" and path.parent.name == "points" and content[:1] == b"{"
    write(path, content[: len(content) // 2] if is_last else content)
    is_last and die()

queue.Job.advance, pathlib.Path.write_bytes = advance, write_half
queue.QUEUE.find(queue.start_run(parse(json.loads(sys.argv[1]), RunSpec)).id).ended.wait()
"""


def crash(spec, moment, after=0.0, preamble=""):
    script = textwrap.dedent(preamble) + DOOMED
    command = [sys.executable, "-c", script, spec.key, moment, str(after)]
    assert subprocess.run(command, cwd=ROOT, check=False).returncode == -signal.SIGKILL
    broken = list_runs()[0]
    assert (broken.state.status, broken.fits()) == ("interrupted", [])
    return broken


@pytest.mark.parametrize("moment", ["Training", "Saving"])
def test_earlier_runs_stay_whole_and_the_broken_one_starts_again(tmp_path, moment):
    spec = small_spec(tmp_path)
    earlier = finished_run(spec)
    assert finished_run(crash(spec, moment).spec).fits() == earlier.fits()


def test_while_embedding(tmp_path, home, monkeypatch):
    count_words(monkeypatch)
    table = make_loans(420)
    letters = [
        f"I am {age} and I work in {job}"
        for age, job in zip(table.age, table.occupation, strict=True)
    ]
    table[["sex"]].assign(letter=letters).to_csv(tmp_path / "letters.csv", index=False)
    data = DataSpec(Upload.add(tmp_path / "letters.csv").source, roles=Roles((Grouping("sex"),)))
    likewise = "import pytest, tests.tickets; tests.tickets.count_words(pytest.MonkeyPatch())"
    broken = crash(replace(small_spec(tmp_path), data=data), "Embedding", 0.3, likewise)
    assert len(list(home.glob("embeddings/*/*"))) == 1
    assert finished_run(broken.spec).data().text_columns == ["letter"]


def test_while_downloading(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    serve_locally = """
        import http.server, threading
        from fairviz.data.builtin.tables import GERMAN_FILE
        from tests.data.builtin.test_downloads import Handler
        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        vars(GERMAN_FILE)["mirror"] = None
        vars(GERMAN_FILE)["url"] = f"http://127.0.0.1:{server.server_port}/table.csv"
    """
    crash(replace(small_spec(tmp_path), data=DataSpec("german")), "Downloading", 0.3, serve_locally)
    assert not list(tmp_path.glob("data/*"))


def test_exiting_does_not_wait_for_a_sweep(tmp_path):
    spec = replace(small_spec(tmp_path), sweep=True, settings={"epochs": 10**6})
    script = """
        import json, sys, time
        from fairviz.jobs.queue import RunSpec, start_run
        from fairviz.records import parse
        run = start_run(parse(json.loads(sys.argv[1]), RunSpec))
        while not run.meter().message.startswith("Training"):
            time.sleep(0.05)
    """
    command = [sys.executable, "-c", textwrap.dedent(script), spec.key]
    ended = subprocess.run(command, cwd=ROOT, check=True, timeout=120, capture_output=True)
    assert b"Traceback" not in ended.stderr
    assert list_runs()[0].state.status == "interrupted"
