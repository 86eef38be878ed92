import streamlit as st

import fairviz.ui.libraries  # noqa: F401
from fairviz.ui.shared.layout import page
from fairviz.ui.shared.view import view
from fairviz.ui.views.papers.cerrato import CERRATO
from fairviz.ui.views.papers.knobbout import KNOBBOUT
from fairviz.ui.views.papers.paper import show_paper

PAPERS = {"knobbout": KNOBBOUT, "cerrato": CERRATO}

with page("Papers", lead="The two papers that fairviz implements, and whether their claims hold."):
    name = view().get("paper") or ""
    name = name if name in PAPERS else next(iter(PAPERS))
    st.radio(
        "Paper",
        PAPERS,
        list(PAPERS).index(name),
        lambda each: PAPERS[each].authors,
        view().bind("paper", name, ("size",)),
        horizontal=True,
        label_visibility="collapsed",
    )
    show_paper(PAPERS[name])
