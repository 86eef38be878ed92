"""An audit's page names the columns that give the group away, and holds no row."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.single_columns import telling_columns
from fairviz.groups import Groups
from tests.cli.steps import run
from tests.pipeline.test_approvals import borrowers
from tests.report.reading import first_page
from tests.samples import HOSTILE, planted
from tests.tickets import tickets

DEBT = f"debt {HOSTILE}"


@pytest.fixture(scope="module")
def audited():
    table = borrowers().rename(columns={"debt": DEBT})
    return fairviz.audit(table[["age", DEBT]], table["sex"])


def written(report, folder):
    report.report(folder / "audit.html")
    return (folder / "audit.html").read_text(encoding="utf-8")


def test_the_page_names_the_telling_column_and_no_row(audited, tmp_path):
    (debt,) = audited.telling_columns
    assert (debt.column, debt.leakage) == (DEBT, pytest.approx(0.8, abs=0.04))
    page = written(audited.at(0.6), tmp_path)
    shown = first_page(page)
    assert "The limit of 60 in 100 is not met: attackers guess sex right" in shown
    assert f"{DEBT} {debt.leakage * 100:.1f}" in shown
    assert len(shown.split()) < 250
    assert "<img" not in page and "<script" not in page
    assert sum(f"{value:.2f}" in page for value in borrowers()["debt"]) == 0


@pytest.mark.parametrize(
    ("threshold", "advice"),
    [
        (None, "No limit was set"),
        (0.6, "Censor the data"),
        (0.83, "Do not count"),
        (0.95, "no change"),
    ],
)
def test_the_advice_follows_the_verdict(audited, tmp_path, threshold, advice):
    assert advice in first_page(written(audited.at(threshold), tmp_path))


def test_stored_audits_keep_their_columns_and_older_ones_still_get_a_page(audited, tmp_path):
    stored = json.loads(json.dumps(audited.to_dict()))
    assert AuditReport.from_dict(stored) == pickle.loads(pickle.dumps(audited)) == audited
    del stored["telling_columns"]
    older = AuditReport.from_dict(stored)
    vars(older).pop("telling_columns", None)  # as in an older pickle
    assert "not tried one by one" in written(pickle.loads(pickle.dumps(older)), tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        audited.report(tmp_path / "nowhere" / "audit.html")


@pytest.mark.plumbing
def test_an_array_gets_a_page(tmp_path):
    X, groups, _ = planted(400)
    report = fairviz.audit(X, groups)
    assert {each.column for each in report.telling_columns} == {"column 1", "column 2"}
    assert "Guessing the group from the data" in written(report, tmp_path)


@pytest.mark.plumbing
def test_texts_get_a_page_that_quotes_none(tmp_path, monkeypatch):
    monkeypatch.setattr("fairviz.data.embedding.embed_whole", lambda t, _: np.zeros((len(t), 2)))
    table = tickets(300)
    report = fairviz.audit(list(table["ticket"]), table["sex"])
    (text,) = report.telling_columns
    assert text.column == "text" and text.leakage > 0.9
    page = written(report, tmp_path)
    assert not any(ticket in page for ticket in table["ticket"])


def test_no_column_of_many_tells_by_luck():
    rng = np.random.default_rng(0)
    noise, groups = pd.DataFrame(rng.normal(size=(300, 400))), Groups.of(rng.integers(2, size=300))
    assert telling_columns(noise, groups) == []


@pytest.mark.plumbing
def test_the_command_checks_where_it_writes_before_it_audits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    borrowers()[["sex", "debt", "age"]].to_csv("in.csv", index=False)
    line = "audit in.csv --protected sex --json --report"
    found = json.loads(run(f"{line} r.html").stdout)
    assert [each["column"] for each in found["telling_columns"]] == ["debt"]
    assert "Guessing sex from in.csv" in first_page((tmp_path / "r.html").read_text("utf-8"))

    monkeypatch.delattr("fairviz.pipeline.file_audit.audit_cells")
    assert "overwrite" in run(f"{line} in.csv", status=2).output
    assert "does not exist" in run(f"{line} nowhere/r.html", status=2).output
