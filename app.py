"""The Home page. Start the app with `streamlit run app.py`."""

from fairviz.ui.shared.layout import page

INTRODUCTION = (
    "Deleting a column such as sex or race rarely removes it: the other columns give it away. "
    "**fairviz** rewrites your data so that the attribute is hard to guess, while the rest "
    "stays useful. Then it attacks its own result with fresh models, and tells you what is "
    "still there and what the hiding cost."
)

with page("Home", "Hide one thing. Keep the rest.", INTRODUCTION):
    # Imported last, so that a cold server shows the text above before it loads pandas.
    import fairviz.ui.libraries  # noqa: F401
    from fairviz.ui.views.home import show_home

    show_home()
