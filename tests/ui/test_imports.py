"""No two threads can race for a library, since every page loads those that race first."""

import ast
import subprocess
import sys

import pytest

from tests.server import ROOT

LOADED_LATER = """
import pkgutil, sys, fairviz
{first}
before = set(sys.modules)
for module in pkgutil.walk_packages(fairviz.__path__, "fairviz."):
    if not module.name.startswith(("fairviz.ui", "fairviz.__main__")):
        __import__(module.name)
print(*(name for name in set(sys.modules) - before if name.startswith(("scipy", "sklearn"))))
"""


@pytest.mark.parametrize("first", ["", "import fairviz.ui.libraries"])
def test_nothing_of_scipy_or_scikit_learn_is_left_to_load(first):
    script = LOADED_LATER.format(first=first)
    later = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert bool(later) == (not first), later


@pytest.mark.parametrize("script", [ROOT / "app.py", *sorted(ROOT.glob("pages/*.py"))])
def test_a_page_loads_them_before_anything_that_needs_them(script):
    statements = sorted(
        (each.lineno, each.module if isinstance(each, ast.ImportFrom) else each.names[0].name)
        for each in ast.walk(ast.parse(script.read_text("utf-8")))
        if isinstance(each, ast.Import | ast.ImportFrom)
    )
    light = ("streamlit", "fairviz.ui.shared.layout")
    assert (
        next(name for _, name in statements if not name.startswith(light)) == "fairviz.ui.libraries"
    )
