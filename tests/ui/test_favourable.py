"""The app asks which outcome people want, and approves nobody until it is told."""

import json

from fairviz.data.uploads import Upload
from tests.pipeline.test_approvals import APPROVAL_WORDS, borrowers
from tests.samples import shared_run, small_spec
from tests.ui.test_pages import (  # noqa: F401
    drawn,
    fresh_caches,
    labelled,
    no_search_for_components,
    on_the_board,
    said,
    settled,
    visit,
)


def test_the_upload_form_asks_and_has_no_answer_ready(tmp_path):
    borrowers().to_csv(tmp_path / "in.csv", index=False)
    upload = Upload.add(tmp_path / "in.csv")
    app = visit("Data", data=upload.source)
    labelled(app.multiselect, "Columns to hide").select("sex")
    for target, answers in (("premium", ["high", "low"]), ("default", ["0", "1"])):
        labelled(app.selectbox, "Outcome to predict").select(target)
        box = labelled(settled(app).selectbox, f"Which {target} do people want")
        assert (box.options, box.value) == (answers, None)
        box.select(answers[0])
    labelled(settled(app).button, "Confirm the columns").click()
    settled(app)
    assert upload.roles().favourable == "0"


def test_the_threshold_page_takes_the_answer_afterwards(tmp_path):
    run = shared_run(small_spec(tmp_path))
    for name in ("Audit", "Threshold"):
        app = visit(name, run=run.id)
        folds = " ".join(each.label for each in app.expander)
        assert not APPROVAL_WORDS.search(said(app) + drawn(app) + on_the_board(app) + folds)
    app.session_state["fold-Who gets the outcome that people want?"] = True
    box = labelled(settled(app).selectbox, "Which repayment do people want")
    assert box.value is None
    app.session_state["fold-Who gets the outcome that people want?"] = True
    box.set_value(1)
    note = json.loads(on_the_board(settled(app)))["content"]["people"]["note"]
    assert "most likely to be “repaid” are approved" in note
    assert "“defaulted” are approved" in said(visit("Audit", run=run.id, outcome="0"))
    assert "“repaid” are approved" in said(visit("Compare", run=run.id))
