"""The upload form's defaults for a column that names people."""

from fairviz.data.user.uploads import Upload
from tests.data.user.test_people import visits, word
from tests.ui.test_pages import labelled, settled, visit


def confirmed(app, upload):
    labelled(app.button, "Confirm the columns").click()
    settled(app)
    return upload.roles()


def test_people_are_proposed_and_can_be_declined(tmp_path):
    for name, is_declined in (("a.csv", False), ("b.csv", True)):
        visits(x=word).to_csv(tmp_path / name, index=False)
        upload = Upload.add(tmp_path / name)
        app = visit("Data", data=upload.source)
        labelled(app.multiselect, "Columns to hide").set_value(["sex"])
        assert labelled(settled(app).selectbox, "Keep rows together by").value == "x"
        if is_declined:
            labelled(app.multiselect, "Columns that name people").set_value([])
        roles = confirmed(settled(app), upload)
        expected = ("category", None) if is_declined else ("identifier", "x")
        assert (dict(roles.kinds)["x"], roles.split_by) == expected
        assert confirmed(app, upload) == roles
