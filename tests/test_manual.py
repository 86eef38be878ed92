"""The manual: its links lead somewhere, and its examples do what it says."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from fairviz.cli import commands
from tests.server import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
NOT_RUN = ("make run", "make test")  # one never ends, and the other is what runs this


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


def run_commands(block: str) -> None:
    """Each must exit with 0, unless its line ends in a comment such as `# exits with 3`."""
    for line in block.replace("\\\n", "").splitlines():
        if line.startswith(NOT_RUN):
            continue
        program, *words = shlex.split(line, comments=True)
        assert program == "fairviz", f"cannot run {line}"
        status = re.search(r"# exits with (\d+)$", line)
        done = CliRunner().invoke(commands, words, catch_exceptions=False)
        assert done.exit_code == (int(status[1]) if status else 0), f"{line}\n{done.output}"


def run_examples(page: Path) -> dict:
    """In order and in the current folder. Gives the names that the Python blocks leave."""
    names = {}
    blocks = re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for language, block in blocks:
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        elif language == "sh":
            run_commands(block)
        else:
            assert not language, f"cannot run {language}"
    return names


def written() -> set[str]:
    return {path.name for path in Path().iterdir()}


def stored() -> list[str]:
    return [path.name for path in Path("home").rglob("*.*")]


def check_readme(names, printed):
    assert printed.split() == ["met"]
    assert written() == {"censored.csv", "report.html", "home"}
    assert stored() == ["own.key"]


def check_tutorial(names, printed):
    result, costs = names["result"], names["costs"]
    assert result.verdict == "met"
    assert costs.loc[1.0, "leakage"] > 0.8
    assert not names["changed"][["age", "credit score", "region"]].any(axis=None)
    assert costs.loc[0.5, "verdict"] != "met"
    assert costs.loc[1.0, ["verdict", "cells_kept"]].tolist() == ["met", 1]
    assert written() == {"censored.csv", "report.html", "model.fairviz", "secret.key", "home"}
    assert stored() == ["own.key"]
    assert names["first"] == names["second"] and "sex" not in names["applicant"]
    assert list(names["censored"]) == list(result.data)
    assert names["model"].transform(names["people"]).equals(result.data)
    pd.testing.assert_frame_equal(names["from_dask"], names["censored"], check_dtype=False)
    with pytest.warns(UserWarning, match="not the key"):
        names["model"].transform(names["next_month"], key="another")


def check_command_line(names, printed):
    columns = [name for name in pd.read_csv("january.csv") if name != "sex"]
    assert list(pd.read_csv("censored.csv")) == columns
    assert list(pd.read_csv("february-censored.csv")) == columns
    assert not list(Path("home").rglob("*.parquet"))


def check_audit(names, printed):
    assert (names["found"].verdict, names["harmless"].verdict) == ("not met", "met")
    assert names["found"].leakage == pytest.approx(0.85, abs=0.03)
    assert names["decided"].impact_ratio == pytest.approx(0.5, abs=0.1)


CHECKS = {
    "README.md": check_readme,
    "tutorial.md": check_tutorial,
    "command-line.md": check_command_line,
    "audit.md": check_audit,
}


@pytest.mark.filterwarnings(
    "ignore:.*unlike any that the model holds", "error:.*(not the key|may leak more)"
)
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs_and_what_its_page_says_is_so(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = run_examples(page)
    if page.name in CHECKS:
        CHECKS[page.name](names, capsys.readouterr().out)


def test_every_check_has_its_page():
    assert set(CHECKS) <= {page.name for page in PAGES}


@pytest.mark.parametrize(
    "block",
    ["sh\nfairviz describe gone.csv", "sh\nfairviz runs  # exits with 3", "sh\nls", "bash\nls"],
)
def test_an_example_that_fails_or_cannot_be_run_is_noticed(block, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{block}\n```")
    with pytest.raises(AssertionError):
        run_examples(page)
