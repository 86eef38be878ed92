"""The form that asks what a file's columns are for."""

from fairviz.data.builtin.loans import make_loans
from fairviz.data.uploads import Upload
from tests.ui.test_pages import labelled, settled, visit


def fold(app):
    return labelled(app.expander, "More about the columns")


def test_the_rest_is_folded_away_until_one_of_its_questions_must_be_answered(tmp_path):
    opened = [f"0{1 + row % 9}/0{1 + row % 7}/2020" for row in range(240)]
    make_loans(240).assign(opened=opened).to_csv(tmp_path / "in.csv", index=False)
    upload = Upload.add(tmp_path / "in.csv")
    app = visit("Data", data=upload.source)
    labelled(app.multiselect, "Columns to hide").select("sex")
    assert not fold(settled(app)).proto.expanded

    labelled(app.button, "Confirm the columns").click()
    assert "under “Dates”" in settled(app).error[0].value
    assert fold(app).proto.expanded
    assert labelled(fold(app).selectbox, "Dates").value == "Work it out"
    assert upload.roles() is None


def test_a_staff_number_is_the_id_and_is_handed_over_but_an_address_is_not(tmp_path):
    table = make_loans(200)[["sex", "income"]]
    table.insert(0, "email", [f"p{n}@example.org" for n in range(200)])
    table.insert(1, "staff", [f"S{n:04}" for n in range(200)])
    table.to_csv(tmp_path / "staff.csv", index=False)
    upload = Upload.add(tmp_path / "staff.csv")
    app = visit("Data", data=upload.source)
    labelled(app.multiselect, "Columns to hide").select("sex")
    labelled(settled(app).button, "Confirm").click()
    settled(app)
    assert (upload.roles().id, upload.roles().carried) == ("staff", ("staff",))
