"""Two runs on the same rows: every page shows the decision in the address, now and later."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

import fairviz
from tests.browser.steps import choose, download, open_page, settle
from tests.samples import shared_run, small_spec

pytestmark = pytest.mark.browser


def verdict(tab):
    settle(tab)
    places = tab.locator(".board summary, [data-testid=stAlert] p")
    return places.filter(has_text="The limit of")


def test_every_page_and_the_report_show_the_same_pick(tab, tmp_path):
    spec = small_spec(tmp_path)
    first = shared_run(replace(spec, method="leace", settings={}), "First")
    second = shared_run(replace(spec, method="certified-cells", settings={}), "Second")
    tab.goto(f"/Threshold?run={first.id}&threshold=0.9")
    expect(tab.get_by_text("LEACE.")).to_be_attached()

    tab.get_by_text("Other ways to hide it").click()
    choose(tab, "Also consider", f"Second · {second.created.astimezone():%d %b %H:%M:%S}")
    choose(tab, "Pick among", "Certified cells")
    picked = "narrowed to Certified cells: Certified cells"
    expect(tab.get_by_text(picked)).to_be_attached()
    said, link = verdict(tab).inner_text(), tab.url
    report = download(tab, "Download decision report", tmp_path).read_text(encoding="utf-8")
    assert said in report
    assert picked in report

    for name in ("Audit", "Reconstructions", "Download"):
        open_page(tab, name)
        expect(verdict(tab)).to_have_text(said)
        expect(tab.get_by_text(picked)).to_be_attached()
    model = download(tab, "Download the model", tmp_path)
    assert fairviz.load(model).censor.method.key == "certified-cells"

    shared_run(replace(spec, seed=1), "Unrelated")
    tab.goto(link)
    expect(verdict(tab)).to_have_text(said)
    second.delete()
    tab.goto(link)
    expect(tab.get_by_text("picked among no longer exists")).to_be_visible()
