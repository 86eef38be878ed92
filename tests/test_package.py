"""The package as a whole: its imports and its wheel."""

import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from fairviz.data.builtin.loans import make_loans
from tests.browser.conftest import browser  # noqa: F401
from tests.browser.steps import settle
from tests.server import ROOT, Server


def test_the_package_and_the_forms_do_not_load_torch():
    script = f"""
import sys, fairviz, fairviz.cli, fairviz.ui.views.threshold, fairviz.ui.views.audit
from streamlit.testing.v1 import AppTest
for name in ("Train", "Compare"):
    app = AppTest.from_file({str(ROOT / "app.py")!r}, default_timeout=100)
    app.query_params["data"] = "loans"
    assert app.switch_page(f"pages/{{name}}.py").run().slider and not app.exception
print("torch" in sys.modules)
fairviz.Leace
print("torch" in sys.modules)
"""
    found = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert found.split() == ["False", "True"]


@pytest.mark.browser
def test_the_wheel_serves_every_page_and_censors_outside_the_checkout(tmp_path, browser):  # noqa: F811
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = subprocess.check_output(
        [sys.executable, "-c", "import fairviz; print(fairviz)"], text=True, **elsewhere
    )
    assert str(site) in where
    assert (site / "fairviz/report/templates/choice_report.html").exists()
    assert len(list((site / "fairviz/report/board").glob("board.*"))) == 3
    assert {"py.typed", "__init__.pyi"} <= {path.name for path in (site / "fairviz").iterdir()}

    make_loans(240)[["sex", "age", "income"]].to_csv(tmp_path / "in.csv", index=False)
    line = "censor in.csv --protected sex --method leace --output out.csv"
    subprocess.run([site / "bin/fairviz", *line.split()], check=True, **elsewhere)
    assert (tmp_path / "out.csv").exists()

    with Server([site / "bin/fairviz", "app", "--no-browser"], "--port", **elsewhere) as server:
        tab = browser.new_page()
        for page in sorted(ROOT.glob("pages/*.py"), reverse=True):
            tab.goto(f"{server.url}/{page.stem}?data=loans")
            expect(tab).to_have_title(f"{page.stem} · fairviz")
            settle(tab)
            assert tab.get_by_test_id("stException").count() == 0
        tab.goto(server.url)
        start = tab.get_by_role("button", name="Censor the 8s")
        expect(start).to_have_css("background-color", "rgb(0, 114, 178)")
        assert f"started on 127.0.0.1:{server.port}" in server.output()
