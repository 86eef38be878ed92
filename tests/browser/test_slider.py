"""The slider under a real thumb, on the page and in the report."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from fairviz.pipeline.choice import Question, Terms
from fairviz.report.account import Account
from fairviz.report.choice_report import choice_report
from fairviz.store.runs import find_run
from tests.browser.steps import download, limit_slider, settle, thumb_at
from tests.server import ROOT

pytestmark = pytest.mark.browser


@pytest.fixture
def choice(home):
    shutil.copytree(ROOT / "tests/fixtures/format-2/home", home, dirs_exist_ok=True)
    return Question.of(find_run("A slider")).choose(Terms(0.75, outcome=1))


def expect_limit(tab, choice, limit):
    expect(tab.locator(".board summary")).to_have_text(Account.of(choice.at(limit)).verdict_line)


def test_all_follows_a_held_thumb_and_stays_when_it_is_let_go(choice, tab, tmp_path):
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.goto(f"/Threshold?run={choice.question.run.id}&threshold=0.75&outcome=1&present=True")
    expect_limit(tab, choice, 0.75)
    expect(tab.locator(".board summary")).to_be_in_viewport(ratio=1)
    assert tab.locator(".dots .gained[d^=M]").count() > 0

    tab.mouse.move(*thumb_at(tab, 50))
    tab.mouse.down()
    tab.mouse.move(*thumb_at(tab, 100), steps=5)
    expect_limit(tab, choice, 1.0)
    expect(tab.locator(".dots .gained[d^=M], .row .changed")).to_have_count(0)
    assert "threshold=0.75" in tab.url
    tab.mouse.up()

    # Each key sends a move, and the answers to the earlier ones must not pull the thumb back.
    for _ in range(12):
        tab.keyboard.press("ArrowLeft", delay=60)
    tab.wait_for_url("**threshold=0.94**")
    settle(tab)
    expect_limit(tab, choice, 0.94)
    report = download(tab, "Download decision report", tmp_path).read_text(encoding="utf-8")
    assert "The limit of 94, in detail" in report
    assert "Your aim: at most 94 right guesses" in report
    tab.reload()
    expect_limit(tab, choice, 0.94)

    tab.goto(tab.url.replace("&present=True", ""))
    tab.get_by_text("Ask it backwards").click()
    tab.get_by_label("The loosest limit with an impact ratio").fill("0.6")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**asked=least-ratio**")
    settle(tab)
    report = download(tab, "Download decision report", tmp_path).read_text(encoding="utf-8")
    assert "Your aim: an impact ratio of at least 0.6." in report


def test_the_report_works_offline_by_touch_and_prints_where_it_is(choice, browser, tmp_path):
    (path := tmp_path / "report.html").write_text(choice_report(choice), encoding="utf-8")
    tab, requests = browser.new_page(has_touch=True, offline=True), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(path.as_uri())
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", tab.pdf(format=paper))) == 1
    tab.get_by_text("Try other limits").tap()
    limit_slider(tab).scroll_into_view_if_needed()
    expect_limit(tab, choice, 0.75)
    tab.touchscreen.tap(*thumb_at(tab, 80))
    expect_limit(tab, choice, 0.9)
    tab.get_by_role("button", name="Hide all that we can").tap()
    tab.emulate_media(media="print")
    expect_limit(tab, choice, choice.strictest_met)
    expect(limit_slider(tab)).to_be_visible()
    expect(tab.get_by_text("The rest of the report stays at the limit of 75")).to_be_visible()
    expect(tab.locator(".verdict")).to_have_text(Account.of(choice).verdict_line)
    assert requests == [path.as_uri()]
