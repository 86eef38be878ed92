"""The board says what every other page says, at every position."""

import json
import re
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from typer.testing import CliRunner

from fairviz.cli import commands
from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.evaluation.verdict import MET
from fairviz.jobs.experiment import execute_or_raise
from fairviz.pipeline.choice import Question, Terms, choose
from fairviz.report.account import Account
from fairviz.report.board.content import board, start_of
from fairviz.report.choice_report import choice_report
from fairviz.report.limits import loosest_with_ratio
from fairviz.report.metrics import headlines, sides
from fairviz.report.samples import before_and_after, cell_text
from fairviz.store.figures import LIMITS
from fairviz.store.runs import Run, list_runs
from fairviz.store.spec import RunSpec
from tests.pipeline.test_approvals import APPROVAL_WORDS, borrowers
from tests.server import ROOT


def slider_run(folder, table, roles):
    table.to_csv(folder / "in.csv", index=False)
    data = DataSpec(Upload.add(folder / "in.csv").source, roles=roles)
    spec = RunSpec(data, "table-repair", 0.75, {"epochs": 20}, sweep=True)
    run = Run.create(spec, "Slider")
    execute_or_raise(run, fits=[spec, replace(spec, method="drop-proxies", settings={})])
    return run


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("board"), borrowers()
    roles = Roles((Grouping("sex"),), "default", favourable="0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIRVIZ_HOME", str(folder / "home"))
        return slider_run(folder, table[["sex", "debt", "age", "default"]], roles)


@pytest.fixture
def run(trained, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_HOME", str(trained.folder.parents[1]))
    return trained


def as_sent(choice):
    return json.loads(json.dumps(board(choice, with_rows=True), allow_nan=False))


@pytest.mark.parametrize("method", [None, "all"])
def test_every_position_is_the_choice_that_other_pages_show(run, method):
    content = as_sent(Question.of(run).choose(Terms(0.75, method)))
    examples = content["examples"]
    for limit, position in zip(LIMITS, content["positions"], strict=True):
        choice = Question.of(run).choose(Terms(float(f"{position['limit']:g}"), method))
        scene = content["scenes"][position["scene"]]
        assert (choice.threshold, position["verdict"]) == (limit, Account.of(choice).tone)
        assert position["line"] == Account.of(choice).verdict_line
        assert scene["cards"] == [asdict(each) for each in headlines(*sides(choice))]
        assert scene["warnings"] == Account.of(choice).warnings
        rates = [group["bar"][0] for group in scene["people"]["groups"]]
        assert rates == pytest.approx([each.rate for each in choice.policy.after.groups], abs=1e-4)

        before, after = (table.map(cell_text) for table in before_and_after(choice.chosen))
        after = after.reindex(columns=before.columns, fill_value="(dropped)")
        pairs = np.c_[before[examples["names"]], after[examples["names"]]].tolist()
        shown = examples["shown"][position["scene"]]
        for original, version in zip(examples["originals"], shown, strict=True):
            assert original + examples["versions"][version] in pairs
    assert len(content["scenes"]) > 10
    assert len(examples["versions"]) <= 5 * 4


def test_gains_and_losses_are_those_of_counting_the_rows(run):
    choice = choose(run, 0.7)
    content, policy = as_sent(choice), choice.policy
    people = content["scenes"][content["positions"][start_of(choice)]["scene"]]["people"]
    was, now = policy._approved_before, policy._approved_after
    for number, group in enumerate(people["groups"]):
        change = (now - was)[run.arrays("test")["groups"] == number]
        gained, lost = change.clip(0).mean(), -change.clip(None, 0).mean()
        said = re.search(
            rf"{len(change):,} in “{group['name']}”, (\d+) gain.*? and (\d+) lose", people["moves"]
        )
        assert list(map(int, said.groups())) == [round(len(change) * n) for n in (gained, lost)]
        dots = [dict(group["dots"])[fate] for fate in ("gained", "lost")]
        assert dots == pytest.approx([200 * gained, 200 * lost], abs=1)
        assert (gained > lost) == (group["name"] == "male")
    assert re.match(r"Worse: .*wrong approvals", people["errors"])
    assert "Nobody gains or loses" in content["scenes"][-1]["people"]["moves"]


def test_the_presets_and_the_track_lead_to_what_they_name(run):
    choice = choose(run)
    content = as_sent(choice)
    strictest, fair, untouched = (preset["position"] for preset in content["presets"])
    assert LIMITS[strictest] == choice.strictest_met
    assert (None if fair is None else LIMITS[fair]) == loosest_with_ratio(choice, 0.8).limit
    assert choice.at(LIMITS[untouched]).chosen.is_left_alone
    assert not choice.at(LIMITS[untouched - 1]).chosen.is_left_alone
    assert content["presets"][2]["consequence"].endswith("no cost")
    assert [(each["kind"], each["length"]) for each in content["stretches"]] == [
        ("unproven", strictest),
        ("changed", untouched - strictest),
        ("unchanged", len(LIMITS) - untouched),
    ]


@pytest.mark.parametrize("terms", [Terms(0.7123), Terms(0.9, point="2")])
def test_a_limit_between_positions_and_a_pick_by_hand_are_shown_as_they_are(run, terms):
    choice = Question.of(run).choose(terms)
    position = as_sent(choice)["positions"][start_of(choice)]
    assert (position["limit"], position["line"]) == (
        terms.threshold,
        Account.of(choice).verdict_line,
    )
    assert choice.explanation in position["details"]


def test_the_report_holds_rows_only_if_they_are_asked_for(run, tmp_path):
    examples = as_sent(choose(run))["examples"]
    debts = [f'"{row[examples["names"].index("debt")]}"' for row in examples["originals"]]
    for flags in ([], ["--with-rows"]):
        line = ["report", run.id, "--output", str(tmp_path / "r.html"), *flags]
        assert CliRunner().invoke(commands, line).exit_code == 0
        report = (tmp_path / "r.html").read_text(encoding="utf-8")
        assert all(debt in report for debt in debts) == bool(flags)
        assert ('"examples": null' in report) != bool(flags)


def test_many_groups_and_no_target(tmp_path):
    bands = [f"</script>{n}" for n in np.random.default_rng(1).integers(5, size=600)]
    table = borrowers()[["debt", "age", "default"]].assign(band=bands)
    run = slider_run(tmp_path, table, Roles((Grouping("band"),), "default", favourable="0"))
    assert len(as_sent(choose(run))["scenes"][0]["people"]["groups"]) == 5
    assert choice_report(choose(run)).count("</script>") == 2

    run = slider_run(tmp_path, borrowers()[["sex", "debt", "age"]], Roles((Grouping("sex"),)))
    content = as_sent(choose(run))
    assert content["presets"][1]["title"] == "Give up 2 points at most"
    assert len(as_sent(choose(run).among("drop-proxies"))["presets"]) == 1
    assert not APPROVAL_WORDS.search(choice_report(choose(run), with_rows=True))


@pytest.mark.parametrize("stored", ["format-1", "format-2"])
def test_stored_runs_get_a_board(home, stored):
    shutil.copytree(ROOT / "tests/fixtures" / stored / "home", home)
    for run in list_runs():
        content = as_sent(choose(run))
        verdicts = [choose(run, limit).report.verdict for limit in LIMITS]
        assert [position["verdict"] for position in content["positions"]] == verdicts
        assert MET in verdicts
        assert content["examples"]["versions"]
