"""Free text in the app, with a sentence model that only counts words."""

import pytest

from fairviz.data.dataset import DataSpec
from fairviz.data.reading.roles import Grouping, Roles
from fairviz.data.uploads import Upload
from fairviz.pipeline.choice import choose
from fairviz.store.spec import RunSpec
from tests.samples import finished_run
from tests.tickets import count_words, tickets
from tests.ui.test_pages import (  # noqa: F401
    after_its_jobs,
    fresh_caches,
    labelled,
    no_search_for_components,
    said,
    visit,
)

pytestmark = pytest.mark.plumbing


@pytest.fixture
def data(tmp_path, monkeypatch):
    count_words(monkeypatch)
    tickets(300)[["ticket", "sex"]].to_csv(tmp_path / "tickets.csv", index=False)
    upload, roles = Upload.add(tmp_path / "tickets.csv"), Roles((Grouping("sex"),))
    upload.confirm(roles)
    return DataSpec(upload.source, roles=roles)


def test_texts_get_the_least_change_and_tables_are_offered_no_text_method(data):
    methods = labelled(visit("Train", data=data.source).selectbox, "Method")
    assert methods.value == "least-change"
    assert {"Redact", "Neutral topics", "Noisy bottleneck"} <= set(methods.options)
    assert "Redact" not in labelled(visit("Train", data="loans").selectbox, "Method").options


def test_a_run_of_topics_opens_on_the_pages_and_offers_no_codes(data):
    run = finished_run(RunSpec(data, "neutral-topics", 0.8, {"n_topics": 4}))
    assert choose(run).chosen.topics().shape == (300, 1)
    for name in ("Train", "Audit", "Reconstructions", "Download"):
        app = after_its_jobs(visit(name, run=run.id))
        assert "is replaced by its topic" in said(app)
    assert len(labelled(app.radio, "What to download").options) == 1
    assert "only by the order of the rows" in said(after_its_jobs(visit("Topics", run=run.id)))
    assert labelled(visit("Threshold", run=run.id).button, "Trace the trade-off")
