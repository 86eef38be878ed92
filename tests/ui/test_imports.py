"""Threads that load libraries at the same moment."""

import ast
import subprocess
import sys

import pytest

from tests.server import ROOT

# As in scikit-learn: a package loads its own module, which another thread asks for by name.
PACKAGE = """
import __main__, time
__main__.has_begun.set()
time.sleep(0.5)
from library.part import VALUE
"""
RACE = """
import importlib, sys, threading
from concurrent.futures import ThreadPoolExecutor
{prelude}
sys.path.append({folder!r})
has_begun = threading.Event()
with ThreadPoolExecutor() as pool:
    first = pool.submit(importlib.import_module, "library")
    has_begun.wait()
    import library.part
    first.result()
"""


@pytest.mark.parametrize(("prelude", "fails"), [("", True), ("import fairviz.ui", False)])
def test_two_threads_load_one_library_from_opposite_ends(prelude, fails, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/__init__.py").write_text(PACKAGE)
    (tmp_path / "library/part.py").write_text("import library\nVALUE = 1")
    script = RACE.format(prelude=prelude, folder=str(tmp_path))
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stderr


@pytest.mark.parametrize("script", [ROOT / "app.py", *sorted(ROOT.glob("pages/*.py"))])
def test_a_page_makes_imports_take_turns_before_it_loads_anything(script):
    statements = ast.parse(script.read_text("utf-8")).body
    modules = [
        each.module if isinstance(each, ast.ImportFrom) else each.names[0].name
        for each in statements
        if isinstance(each, ast.Import | ast.ImportFrom)
    ]
    assert next(name for name in modules if "streamlit" not in name).startswith("fairviz.ui")
