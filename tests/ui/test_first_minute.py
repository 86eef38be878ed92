from dataclasses import replace

import pytest

from fairviz.pipeline.choice import choose
from fairviz.ui.views import home
from tests.samples import finished_run, small_spec
from tests.ui.test_pages import no_search_for_components, visit  # noqa: F401

pytestmark = pytest.mark.plumbing


def kinds(app):
    return [each.type for each in app.main]


def test_a_demonstration_opens_on_a_picture_and_the_strictest_limit_met(tmp_path, monkeypatch):
    spec = replace(small_spec(tmp_path), method="table-repair", threshold=None, settings={})
    spec = replace(spec, seeks_strictest=True)
    run = finished_run(spec)
    monkeypatch.setattr(home, "_DEMONSTRATIONS", [replace(home._DEMONSTRATIONS[0], spec=spec)])
    links = [each.proto for each in visit("Home").get("page_link")]
    (ready,) = [link for link in links if "It is ready" in link.label]
    limit = choose(run).strictest_met
    assert limit < 0.99
    assert ready.query_string == f"run={run.id}"

    pictures = {"Reconstructions": "dataframe", "Audit": "plotly_chart", "Train": "plotly_chart"}
    for name, picture in pictures.items():
        app = visit(name, run=run.id)
        assert kinds(app).index(picture) < kinds(app).index("success")
        assert f"limit of {limit * 100:.4g} in" in app.success[0].value.replace("\\", "")
        assert len(app.success[0].value.split()) <= 20
