"""The manual: its links lead somewhere, and its tutorial does what it says."""

import re
from pathlib import Path

import pytest

from tests.server import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def prose_of(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def broken_links(page: Path) -> list[str]:
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


def test_a_link_to_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# What `met` is\n[a](#what-met-is) [b](#gone) [c](gone.md) [d](page.md)")
    assert broken_links(page) == ["#gone", "gone.md"]


def test_the_readme_leads_to_every_page():
    readme = prose_of(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []


@pytest.mark.filterwarnings("ignore:.*unlike any that the model holds", "error:.*not the key")
def test_the_tutorial_runs_and_what_it_says_is_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (ROOT / "docs/tutorial.md").read_text("utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, names)

    result, costs = names["result"], names["costs"]
    assert result.verdict == "met"
    assert costs.loc[1.0, "leakage"] > 0.8
    assert not names["changed"][["age", "credit score", "region"]].any(axis=None)
    assert costs.loc[0.5, "verdict"] != "met"
    assert costs.loc[1.0, ["verdict", "cells_kept"]].tolist() == ["met", 1]
    written = {path.name for path in tmp_path.iterdir()}
    assert written == {"censored.csv", "report.html", "model.fairviz", "secret.key", "home"}
    assert [path.name for path in (tmp_path / "home").rglob("*.*")] == ["own.key"]
    assert list(names["censored"]) == list(result.data)
    assert names["model"].transform(names["people"], key=names["key"]).equals(result.data)
    with pytest.warns(UserWarning, match="not the key"):
        names["model"].transform(names["next_month"], key="another")
