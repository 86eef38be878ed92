"""The parts of the Audit page."""

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.explore.maps import pca_map, write_umaps
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.choice import Choice
from fairviz.report import charts
from fairviz.report.comparison import adversary_table
from fairviz.report.metrics import ACCURACY, AUC, headlines, sides
from fairviz.store.runs import stored
from fairviz.ui.shared.drawing import show_chart, show_part
from fairviz.ui.shared.live import in_background
from fairviz.ui.shared.text import literal, percent

_MAP_ROWS = 1_500
_SIDES = ("Before", "After censoring")


def show_headlines(choice: Choice) -> None:
    show_part("cards", headlines(*sides(choice)))


def show_adversaries(choice: Choice) -> None:
    st.subheader("Each attacker, before and after", anchor=False)
    show_chart(
        charts.adversaries(choice.before.audit, choice.report), "Each attacker, before and after"
    )


def show_figures(choice: Choice) -> None:
    before, after = choice.before, choice.report
    st.dataframe(adversary_table(before.audit, after), hide_index=True)
    st.caption(
        "“Before” is the data with the protected column merely dropped. The result speaks "
        "only for the attackers tried. Always guessing the largest group has a plain accuracy of "
        f"{percent(after.majority)}. An attacker can sit at that rate and still tell the groups "
        "apart well."
    )


def show_task(choice: Choice) -> None:
    run, chosen = choice.question.run, choice.chosen
    data, before, after = choice.data, choice.before.task, choice.after.task
    if not (before and after):
        return
    st.subheader(literal(f"Predicting {data.target}, group by group"), anchor=False)
    if after.r2 is not None:
        low, high = data.outcome_names
        st.caption(literal(f"Here the amount is only told apart as “{low}” or “{high}”."))
    # If only the test rows are scored, they come first.
    test, scored = run.arrays("test"), {"before": run.arrays("baseline"), "after": chosen.arrays()}
    known = np.flatnonzero(test["outcomes"][: len(scored["after"]["scores"])] >= 0)
    outcomes, groups = test["outcomes"][known], np.array(data.group_names)[test["groups"][known]]
    table = pd.DataFrame({"Rows": pd.Series(groups).value_counts().sort_index().map("{:,}".format)})
    predicted = {when: arrays["scores"][known].argmax(1) for when, arrays in scored.items()}
    for when, answers in predicted.items():
        table[f"Right {when}"] = pd.Series(answers == outcomes).groupby(groups).mean().map(percent)
    st.dataframe(table.rename_axis("Group").reset_index(), hide_index=True)
    if data.kind == "images":
        return  # the digit decides the group, so gaps between groups mean nothing
    overall = {"Measure": [ACCURACY.title, AUC.title]}
    for name, side in zip(("Before", "After"), sides(choice), strict=True):
        overall[name] = [ACCURACY.cell(side), AUC.cell(side) if AUC.value(side) else "n/a"]
    overall["Always the commonest answer"] = [percent(after.majority), "0.500"]
    st.dataframe(pd.DataFrame(overall), hide_index=True)
    if policy := choice.policy:
        st.markdown(literal(policy.sentence))
        st.dataframe(policy.table(), hide_index=True)


def show_classifiers(chosen: Candidate) -> None:
    """From a thorough audit, the noise-module paper's table."""
    data, task = chosen.run.data(), chosen.figures.task
    if not (task and task.by_classifier):
        return
    st.subheader("Four classic classifiers", anchor=False, help="Plain accuracy, after censoring.")
    attackers = chosen.figures.audit.by_adversary()
    rows = [(name, attackers[name].accuracy, right) for name, right in task.by_classifier.items()]
    rows.append(("Always the commonest answer", chosen.figures.audit.majority, task.majority))
    columns = ["Classifier", f"Guessing {data.attribute}", f"Predicting {data.target}"]
    table = pd.DataFrame([(n, percent(a), percent(b)) for n, a, b in rows], columns=columns)
    st.dataframe(table, hide_index=True)


def show_noise_module(chosen: Candidate) -> None:
    run, arrays = chosen.run, chosen.arrays()
    if "w1" not in arrays or run.data().kind == "images":
        return
    st.subheader("What the noise module learned", anchor=False)
    pressure = (
        f" The pressure to hide was λ = {arrays['weight'][0]:g}." if "weight" in arrays else ""
    )
    st.caption(
        "A column that is kept little and gets much noise is drowned out. Each is multiplied by "
        "w1, and noise times w2 is added. For a category, this is the average over its values."
        + pressure
    )
    blocks = run.encoding().blocks()
    sizes = {
        column.name: tuple(float(np.abs(arrays[w][place]).mean()) for w in ("w1", "w2"))
        for column, place in blocks
    }
    most_drowned = sorted(sizes, key=lambda name: sizes[name][0] / (sizes[name][1] + 1e-9))
    show_chart(
        charts.noise_weights({name: sizes[name] for name in most_drowned[:40]}),
        "What the noise module learned",
    )


def show_maps(chosen: Candidate) -> None:
    run = chosen.run
    st.subheader("A map of the rows", anchor=False)
    st.caption("Similar rows lie close together. Mixed colours are a good sign, but no proof.")
    method = st.segmented_control(
        "Kind of map",
        ("PCA", "UMAP"),
        default="PCA",
        required=True,
        help="PCA is instant. UMAP shows clusters better, and takes a minute or two.",
    )
    maps = _umaps(chosen) if method == "UMAP" else _pca_maps(run.id, chosen.name, chosen)
    if maps is None:
        return
    groups, names = run.arrays("test")["groups"], run.data().group_names
    sides = [(places, both) for _, both in sorted(maps.items()) for places in both]
    for column, side, (places, both) in zip(st.columns(2), _SIDES, sides, strict=True):
        with column:
            st.markdown(f"**{side}**")
            chart = charts.row_map(places, groups[: len(places)], names, method, frame=both)
            show_chart(chart, f"A map of the rows: {side.lower()}")
    if len(maps) == 1:
        st.caption("Both are the same map, so a row moves only if it was changed.")
    else:
        st.caption("The codes have columns of their own, so they have a map of their own.")


def _tables(chosen: Candidate) -> dict[str, np.ndarray]:
    """For each map, the versions of the rows that share it. Sorted by name, before comes first."""
    arrays, before = chosen.arrays(), chosen.run.arrays("test")["original"][:_MAP_ROWS]
    if "restored" in arrays:
        return {"both": np.stack([before, arrays["restored"][:_MAP_ROWS]])}
    return {"before": before[None], "codes": arrays["codes"][None, :_MAP_ROWS]}


@st.cache_resource(max_entries=32, show_spinner=False)
def _pca_maps(run_id: str, name: str, _chosen: Candidate) -> dict[str, np.ndarray]:
    return {key: pca_map(tables) for key, tables in _tables(_chosen).items()}


def _umaps(chosen: Candidate) -> dict[str, np.ndarray] | None:
    run, name = stored(chosen.run), f"points/{chosen.name}-umaps"
    if (path := run.folder / f"{name}.safetensors").exists():
        return run.arrays(name)
    title = f"UMAP of {run.name}"
    in_background(str(path), title, lambda: write_umaps(_tables(chosen), path), is_short=False)
    return None
