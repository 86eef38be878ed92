"""Cerrato, Esposito and Li Puma's figures, drawn from our runs."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from fairviz.data.catalog import SOURCES
from fairviz.papers import cerrato
from fairviz.papers.cerrato import CLASSIFIERS, FIGURES, NOISE_MODULE
from fairviz.papers.reruns import LEAKAGE, Criterion, Rerun, attribute_accuracy, target_accuracy
from fairviz.store.figures import Figures
from fairviz.ui.shared.drawing import show_chart, show_part
from fairviz.ui.shared.layout import link
from fairviz.ui.shared.view import select, view
from fairviz.ui.views.audit import show_noise_module
from fairviz.ui.views.papers.paper import Paper, accuracies, show_awaited, show_claims


def _show_results(reruns: list[Rerun]) -> None:
    by_source = {r.source: r for r in sorted(reruns, key=lambda r: FIGURES.get(r.source, 0))}
    source = view().get("table") or ""
    if source not in by_source:
        source = max(by_source, key=lambda each: bool(by_source[each].results))
    if len(by_source) > 1:
        titles = {each: _title(rerun) for each, rerun in by_source.items()}
        select("Data set", "table", titles, source, width=320)
    _show_figure(by_source[source])


def _title(rerun: Rerun) -> str:
    if rerun.source in FIGURES:
        return f"Figure {FIGURES[rerun.source]}: {SOURCES[rerun.source].title}"
    return f"As Figures 3 to 6: made-up {rerun.source}"


def _show_figure(rerun: Rerun) -> None:
    st.subheader(_title(rerun), anchor=False)
    if rerun.results:
        data, uncensored = rerun.runs[0].data(), rerun.runs[0].baseline()
        sides = {
            f"Accuracy on {data.attribute}: lower is fairer": attribute_accuracy,
            f"Accuracy on {data.target}: higher is more useful": target_accuracy,
        }
        for column, title in zip(st.columns(2, gap="large"), sides, strict=True):
            with column:
                _show_side(rerun, title, sides[title], uncensored)
        show_part("table", _table(rerun))
        st.caption(
            "Plain accuracies. The uncensored line is the best of the four classifiers. Our audit "
            "gives the best attacker's balanced accuracy, where a coin gets 0.5. “Noise module” "
            "picks its λ, and “Noise off” is plain domain-adversarial training."
        )
        link("Compare", "Compare these runs", run=rerun.runs[0].id, compared=None)
    else:
        show_awaited("each classifier's accuracy on the attribute and on the target")
    st.markdown("The paper gives its results only as plots, so here is what it claims.")
    show_claims(cerrato.claims_on(rerun.source), rerun)
    if NOISE_MODULE in rerun.results:
        show_noise_module(rerun.results[NOISE_MODULE][0])


def _show_side(
    rerun: Rerun, title: str, accuracy: Callable[..., Criterion], uncensored: Figures
) -> None:
    means = {
        name: {label: accuracy(name).mean(rerun.figures(label)).value for label in rerun.results}
        for name in CLASSIFIERS
    }
    best = accuracy(*CLASSIFIERS)
    majority = best.chance(rerun.figures(next(iter(rerun.results)))[0])
    before = best.of(uncensored).value
    show_chart(accuracies(pd.DataFrame(means), title, majority, before), title)


def _table(rerun: Rerun) -> pd.DataFrame:
    logistic, forest = CLASSIFIERS[:2]
    columns = {
        "Attribute, LR": attribute_accuracy(logistic),
        "Attribute, forest": attribute_accuracy(forest),
        "Our audit": LEAKAGE,
        "Target, LR": target_accuracy(logistic),
        "Target, forest": target_accuracy(forest),
    }
    return rerun.table(columns).reset_index(names="Method")


CERRATO = Paper(
    authors="Cerrato, Esposito and Li Puma, 2020",
    title="Constraining Deep Representations with a Noise Module for Fair Classification",
    idea=(
        "A network learns a code that predicts the target, while a reversed gradient pushes it "
        "not to predict the attribute. That alone leaves traces, since a telling column can be "
        "masked only by combining it with others. The **noise module** gives each column two "
        "learned weights: one mutes it, and the other adds noise to it."
    ),
    formula=r"a^{(i+1)} = a^{(i)} \odot w_1 + \eta \odot w_2",
    symbols="a is a layer's output, η is noise that is drawn once, and w₁ and w₂ are learned.",
    suite="noise",
    small="It has one seed, and 4,000 made-up mortgages stand in for the paper's four tables.",
    full=(
        "Adult and Bank with two seeds, and COMPAS and German credit with three. It downloads "
        "all four. On two cores it can take hours."
    ),
    show_results=_show_results,
)
