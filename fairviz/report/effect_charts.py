"""The pictures and tables of a repair's effects, which a page and the report both show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.pipeline.effects import FLIPS, GONE, MOVES, Effects, coefficient_text

_MOST_LINES = 12
_MARGIN = 0.06  # of an axis, on each side
_CHANGE_WORDS = {FLIPS: "sign flips", MOVES: "moves much", GONE: "gone", "": ""}


@dataclass(frozen=True)
class Shift:
    """One line of a chart. Places are in per cent of its width."""

    name: str
    before: float
    after: float | None
    reference: float
    text: str
    remark: str
    is_flipped: bool = False


@dataclass(frozen=True)
class ShiftChart:
    title: str
    lines: list[Shift]
    reference: str  # what the upright line stands for
    note: str


def effect_charts(effects: Effects) -> list[ShiftChart]:
    """There are none without a target."""
    if effects.analysis is None:
        return []
    return [chart for chart in (_relations(effects), _predictions(effects)) if chart.lines]


def changed_by_group(effects: Effects) -> dict[str, float]:
    """Empty if the run did not record it."""
    changes = effects.chosen.figures.changes
    return changes.groups if changes and changes.cells else {}


def _relations(effects: Effects) -> ShiftChart:
    shown, n_all = effects.relations.head(_MOST_LINES), len(effects.relations)
    span = _span(np.r_[0, shown["before"], shown["after"]])
    lines = [
        Shift(
            _named(row.term, row.outcome, effects),
            _place(row.before, span),
            None if row.change == GONE else _place(row.after, span),
            _place(0, span),
            f"{coefficient_text(row.before)} → {coefficient_text(row.after)}",
            _CHANGE_WORDS[row.change],
            row.change == FLIPS,
        )
        for row in shown.itertuples()
    ]
    note = "Standardised coefficients of one linear regression on all columns."
    if n_all > len(shown):
        note += f" Of {n_all}, those that changed much come first, and then the largest."
    return ShiftChart(f"Each column's relation to {_target(effects)}", lines, "no relation", note)


def _predictions(effects: Effects) -> ShiftChart:
    shown = effects.groups.dropna(subset="true")
    span = _span(np.r_[shown["true"], shown["predicted_before"], shown["predicted_after"]])
    if not effects.is_amount:
        span = 0.0, 1.0
    text = _amount_text if effects.is_amount else "{:.0%}".format
    lines = [
        Shift(
            _named(row.group, row.outcome, effects),
            _place(row.predicted_before, span),
            _place(row.predicted_after, span),
            _place(row.true, span),
            f"{text(row.predicted_before)} → {text(row.predicted_after)}",
            f"true: {text(row.true)}",
        )
        for row in shown.itertuples()
    ]
    measure, scale = ("mean", "") if effects.is_amount else ("rate", "The scale is 0 to 100%. ")
    return ShiftChart(
        f"Each group's predicted {measure} of {_target(effects)}",
        lines,
        f"the true {measure}",
        f"{scale}By models that learn from other rows of each table.",
    )


def relations_table(effects: Effects) -> pd.DataFrame:
    table = effects.relations.drop(columns="column")
    table["change"] = table["change"].map(_CHANGE_WORDS)
    return table.rename(columns={"term": "column"}).rename(columns=str.capitalize)


def _target(effects: Effects) -> str:
    return f"“{effects.outcomes[0] if len(effects.outcomes) == 1 else effects.data.target}”"


def _named(name: str, outcome: str, effects: Effects) -> str:
    return name if len(effects.outcomes) == 1 else f"{name} ({outcome})"


def _amount_text(amount: float) -> str:
    return f"{amount:,.0f}" if abs(amount) >= 100 else f"{amount:.3g}"


def _span(values: np.ndarray) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return (known.min(), known.max()) if known.size else (0.0, 1.0)


def _place(value: float, span: tuple[float, float]) -> float:
    low, high = span
    share = (value - low) / (high - low) if high > low else 0.5
    return round(100 * float(_MARGIN + (1 - 2 * _MARGIN) * share), 1)
