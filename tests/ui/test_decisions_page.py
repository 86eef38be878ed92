"""The questions that the Decisions page asks before it shows figures."""

import pandas as pd

from fairviz.data.uploads import Upload
from tests.samples import admissions
from tests.ui.test_pages import drawn, labelled, said, settled, visit


def test_a_probability_and_an_unclear_value_are_asked_about(tmp_path):
    rows = [(0.2, "yes")] * 54 + [(0.2, "no")] * 46 + [(0.8, "Y")] * 36 + [(0.8, "-")] * 64
    pd.DataFrame(rows, columns=["p", "offer"]).to_csv(tmp_path / "in.csv", index=False)
    app = visit("Decisions", data=Upload.add(tmp_path / "in.csv").source)
    labelled(app.multiselect, "Columns that hold the groups").set_value(["p"])
    labelled(app.selectbox, "The decision, or a score").select("offer")
    labelled(settled(app).selectbox, "Which value means yes").select("yes")
    assert "impact ratio of" not in said(settled(app))
    labelled(app.radio, "Is “p”").set_value("yes")
    labelled(app.radio, "How does").set_value("no")
    assert "impact ratio of 0.50 to 0.79" in said(settled(app))
    assert "Counted as yes: “yes” (54), “Y” (36)." in drawn(app)

    reloaded = visit("Decisions", **app.query_params)
    assert (said(reloaded), drawn(reloaded)) == (said(app), drawn(app))
    labelled(app.selectbox, "The decision, or a score").select("p")
    assert labelled(settled(app).selectbox, "Which value means yes").value is None


def test_cut_points_and_notation_survive_a_reload(tmp_path):
    admissions().assign(age=lambda table: 20 + table.index % 40).to_csv(tmp_path / "in.csv")
    app = visit("Decisions", data=Upload.add(tmp_path / "in.csv").source)
    labelled(app.multiselect, "Columns that hold the groups").set_value(["age"])
    labelled(app.selectbox, "Which value means yes").select("yes")
    labelled(settled(app).text_input, "Cut age at").set_value("30; 45")
    labelled(settled(app).selectbox, "Decimal mark").select("Comma: 1.234,5")
    reloaded = visit("Decisions", **settled(app).query_params)
    assert "30 to under 45" in drawn(reloaded)
    assert labelled(reloaded.selectbox, "Decimal mark").value == "Comma: 1.234,5"


def test_several_sets_are_merged_and_a_low_score_can_be_good(tmp_path):
    table = pd.DataFrame({"race": list("abcd") * 100})
    table = table.assign(risk=[n + 1000 * (race in "cd") for n, race in enumerate(table["race"])])
    table.to_csv(tmp_path / "risks.csv", index=False)
    app = visit("Decisions", data=Upload.add(tmp_path / "risks.csv").source)
    labelled(app.multiselect, "Columns that hold").select("race")
    labelled(settled(app).multiselect, "Groups of race").set_value(["a", "b"])
    labelled(settled(app).multiselect, "Other groups of race").set_value(["c", "d"])
    labelled(settled(app).selectbox, "The decision").select("risk")
    labelled(settled(app).radio, "Which scores").set_value("low")
    assert "“c or d” is approved 0.0% of the time and “a or b” 60.0%" in said(settled(app))
