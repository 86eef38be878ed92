"""Knobbout's figures and tables, beside ours."""

import pandas as pd
import streamlit as st

from fairviz.data.catalog import SOURCES
from fairviz.evaluation.wording import in_100
from fairviz.explore.regrouping import USUAL_WORDS, Regrouping, TopicRow
from fairviz.papers import knobbout
from fairviz.papers.knobbout import ALFR_LR, THREE_STAGES
from fairviz.papers.reruns import KEPT, LEAKAGE, LOGISTIC, NETWORK, Rerun, attribute_accuracy
from fairviz.papers.suites import SUITES
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.topics import regrouping_of
from fairviz.report.samples import STRIP_LENGTH, mixed_rows
from fairviz.store.runs import list_runs, stored
from fairviz.ui.shared.drawing import show_chart, show_part, show_strip
from fairviz.ui.shared.layout import link
from fairviz.ui.shared.text import literal
from fairviz.ui.views.images.gallery import Gallery
from fairviz.ui.views.papers.paper import (
    SHOWN_AS,
    Paper,
    by_epoch,
    show_awaited,
    show_claims,
    show_finding,
)

_DATA_NAMES = {
    "mnist": "MNIST",
    "imdb": "IMDb",
    "digits": "5,000 digits, in place of MNIST",
    "hotels": "hotel reviews, in place of IMDb",
}
_CURVES = {"error": "Reconstruction error", "dampening": "Dampening δ"}
_COLUMNS = {
    "LR, ours": attribute_accuracy(LOGISTIC),
    "MLP, ours": attribute_accuracy(NETWORK),
    "Our audit": LEAKAGE,
    "Detail kept": KEPT,
}


def _show_results(reruns: list[Rerun]) -> None:
    digits, reviews = sorted(reruns, key=lambda rerun: SOURCES[rerun.source].kind == "text")
    _show_digits(digits)
    _show_curves(2, digits)
    _show_curves(3, reviews)
    _show_topics(reviews)
    _show_accuracies("MNIST", digits)
    _show_accuracies("IMDb", reviews)
    show_claims([knobbout.OF_STABILITY], reviews)
    st.caption(
        "LR and MLP are plain accuracies at guessing the attribute. Our audit gives the best "
        "attacker's balanced accuracy, where a coin gets 0.5. Our ALFR-DS presses four times as "
        "hard as the paper's. It and our ALFR count the groups equally and have steadier networks, "
        "and the claims are judged on those. The full version adds “literal” rows, with the "
        "paper's own rule."
    )
    _show_alphas()


def _show_digits(rerun: Rerun) -> None:
    st.subheader("Figure 1: hiding the 8s", anchor=False)
    labels = [label for label in (THREE_STAGES, ALFR_LR) if label in rerun.results]
    for label in labels:
        gallery = Gallery.of(rerun.results[label][0])
        rows = mixed_rows(gallery.groups, STRIP_LENGTH)
        if label == labels[0]:
            show_strip("Original", gallery.painter.strip(gallery.originals[rows]))
        show_strip(label, gallery.painter.strip(gallery.censored[rows]))
    if not labels:
        show_awaited("digits as they were, after ALFR-DS and after ALFR")
    show_claims([knobbout.OF_DIGITS], rerun)
    if labels:
        run = rerun.results[labels[0]][0].run
        link("Reconstructions", "See more digits, or take the blind test", run=run.id)


def _show_curves(number: int, rerun: Rerun) -> None:
    data_name = _DATA_NAMES[rerun.source]
    st.subheader(f"Figure {number}: training on {data_name}", anchor=False)
    histories = {label: _mean_history(seeds) for label, seeds in rerun.results.items()}
    if histories:
        for column, (name, axis) in zip(st.columns(2, gap="large"), _CURVES.items(), strict=True):
            chart = by_epoch(histories, name, axis)
            with column:
                show_chart(chart, f"Training on {data_name}", f"{name}-{number}", has_heading=False)
        st.caption("A diamond marks a new stage. The error is a share of the data's variance.")
    else:
        show_awaited("each method's reconstruction error and dampening, epoch by epoch")
    show_claims([knobbout.OF_ERRORS], rerun)


def _mean_history(seeds: list[Candidate]) -> pd.DataFrame:
    rows = pd.DataFrame(row for each in seeds for row in stored(each.run).history()["epochs"])
    return rows.groupby("epoch").mean() if len(rows) else rows


def _show_topics(rerun: Rerun) -> None:
    st.subheader(f"Table 1: topics of {_DATA_NAMES[rerun.source]}", anchor=False)
    columns = {f"Published, IMDb {side}": list(names) for side, names in knobbout.TABLE_1.items()}
    if THREE_STAGES not in rerun.results:
        _show_topic_table(columns)
        show_finding(knobbout.OF_TOPICS, None)
        return
    chosen = rerun.results[THREE_STAGES][0]
    found, attribute = _clustered(chosen.key, chosen), chosen.run.data().attribute
    for side, table in (("uncensored", found.before), ("censored", found.after)):
        if table:
            largest = table.rows[: knobbout.N_TOPICS_SHOWN]
            columns[f"Ours, {side}"] = [_topic_cell(row, found) for row in largest]
    _show_topic_table(columns)
    st.caption(
        "The largest topics that K-Means finds. In ours, bold words go with sentiment, and the "
        f"figure is the share of reviews with {attribute} “{found.measures[-1].name}”."
    )
    show_finding(knobbout.OF_TOPICS, knobbout.topics_finding(found))
    st.caption(
        "This judges only the topics. From the same run's codes, attackers guess the "
        f"sentiment right {in_100(chosen.figures.audit.leakage)} times in 100."
    )
    link("Topics", "See every topic", run=chosen.run.id)


def _show_topic_table(columns: dict[str, list[str]]) -> None:
    table = pd.DataFrame({name: pd.Series(cells) for name, cells in columns.items()})
    st.table(table.fillna(""), hide_index=True, border="horizontal")


@st.cache_resource(max_entries=4, show_spinner="Finding topics…")
def _clustered(key: str, _chosen: Candidate) -> Regrouping:
    return regrouping_of(_chosen, "review").with_words(USUAL_WORDS)


def _topic_cell(row: TopicRow, found: Regrouping) -> str:
    words = [f"**{literal(w)}**" if w in found.telling else literal(w) for w in row.words]
    share = row.estimates[-1]
    name = ", ".join(words) + row.suffix if words else row.name
    return name + (f" :gray[{share.value:.0%}]" if share else "")


def _show_accuracies(published_on: str, rerun: Rerun) -> None:
    st.subheader(f"Table 2: accuracies on {_DATA_NAMES[rerun.source]}", anchor=False)
    names = [f"{classifier}, published on {published_on}" for classifier in ("LR", "MLP")]
    table = pd.DataFrame(knobbout.TABLE_2[published_on], index=names).T
    if rerun.results:
        table = pd.concat([table, rerun.table(_COLUMNS)], axis=1)
        table = table[[names[0], "LR, ours", names[1], "MLP, ours", *table.columns[4:]]]
    show_part("table", table.fillna("").rename(SHOWN_AS).reset_index(names="Method"))
    st.caption("“Autoencoder” is the paper's “uncensored”: an auto-encoder with no adversary.")
    show_claims(knobbout.OF_ACCURACIES, rerun)
    if rerun.results:
        link("Compare", "Compare these runs", run=rerun.runs[0].id, compared=None)


def _show_alphas() -> None:
    """The paper's other experiment, if `fairviz benchmark alpha` has run it."""
    suite, runs = SUITES["alpha"], list_runs()
    for rerun in (Rerun.of(suite, source, runs) for source in suite.seeds):
        if len(rerun.results) > 2:  # two of its rows are in Table 2 as well
            with st.expander(f"ALFR at each α, on {_DATA_NAMES[rerun.source]}"):
                show_part("table", rerun.table(_COLUMNS).reset_index(names="Method"))


KNOBBOUT = Paper(
    authors="Knobbout, 2022",
    title="Adversarial Learned Fair Representations using Dampening and Stacking",
    idea=(
        "An auto-encoder learns a code from which an adversary cannot guess the attribute. In "
        "place of ALFR's fixed weight, **dampening** lets the encoder heed the adversary only as "
        "far as it beats a blind guess, and slows the adversary by as much. **Stacking** then "
        "freezes the encoder and trains another on top, until the attribute is hidden well enough."
    ),
    formula=r"\delta = \frac{\max(0,\ \mathrm{acc} - g)}{1 - g}",
    symbols="acc is the adversary's accuracy on a batch, and g the largest group's share of it.",
    suite="stacking",
    small=(
        "It has one seed. 5,000 digits stand in for MNIST, 1,500 made-up hotel reviews for IMDb, "
        "and word counts for the sentence encoder, so the topics follow stock phrases."
    ),
    full=(
        "All of MNIST with three seeds, and 10,000 IMDb reviews with ten. It downloads both, and "
        "a sentence model that is not the paper's. On two cores it can take hours."
    ),
    show_results=_show_results,
)
