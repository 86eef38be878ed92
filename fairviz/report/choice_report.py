"""The decision report: one page that answers, then folds with a slider and the evidence.

It is one HTML file, with no links to anything outside it.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from fairviz.evaluation.report import ColumnLeak
from fairviz.evaluation.single_columns import telling_columns
from fairviz.evaluation.wording import in_100
from fairviz.pipeline.choice import Choice
from fairviz.report.account import Account
from fairviz.report.bars import Bar, BarChart
from fairviz.report.board import MARKUP, SCRIPT, STYLE
from fairviz.report.board.content import board, start_of
from fairviz.report.board.people import best_first, errors_text, moves
from fairviz.report.comparison import adversary_table
from fairviz.report.effect_charts import changed_by_group, effect_charts
from fairviz.report.html import TEMPLATES
from fairviz.report.limits import alternatives_table, limits_table
from fairviz.report.metrics import headlines, sides
from fairviz.report.recommendation import recommend
from fairviz.report.trade_off import Places
from fairviz.store.record import Record
from fairviz.store.runs import CANCELLED, FAILED, INTERRUPTED, RUNNING, Run

_UNFINISHED = {
    RUNNING: "was still going",
    CANCELLED: "was cancelled",
    INTERRUPTED: "was interrupted",
    FAILED: "failed",
}


@dataclass(frozen=True)
class _Axis:
    """Maps figures onto the chart's pixels."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def spanning(cls, values: list[float], start: float, end: float) -> "_Axis":
        return cls(
            np.floor(min(values) * 20 - 0.2) / 20, np.ceil(max(values) * 20 + 0.2) / 20, start, end
        )

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        step = next((step for step in (0.05, 0.1) if self.high - self.low < 6.1 * step), 0.2)
        marks = np.arange(np.ceil(self.low / step - 1e-6), self.high / step + 1e-6) * step
        return [float(mark) for mark in marks if -1e-6 < mark < 1.001]


def choice_report(
    choice: Choice,
    *,
    with_rows: bool = False,
    min_ratio: float | None = None,
    max_cost: float | None = None,
) -> str:
    """`with_rows` adds a few real test rows, images or topics. The rest is as in `recommend`."""
    chosen, data, places = choice.chosen, choice.data, Places.of(choice)
    account = Account.of(choice)
    limits = [choice.threshold] if choice.threshold else []
    effects = None if chosen.is_left_alone else choice.effects
    telling, advice = _telling_columns(choice), recommend(choice, min_ratio, max_cost)
    advised = Places.of(advice.choice).picked if advice.choice else None
    drawn = [*places.all, *filter(None, [advised])]
    return TEMPLATES.get_template("choice_report.html").render(
        choice=choice,
        account=account,
        verdict=account.tone,
        data=data,
        ending=_ending(choice.question.run),
        today=date.today(),
        board={"content": board(choice, with_rows=with_rows), "start": start_of(choice), "turn": 0},
        board_files={"markup": MARKUP, "script": SCRIPT, "style": STYLE},
        headlines=headlines(*sides(choice)),
        telling=telling,
        what_changed=_what_changed(choice),
        who=_who(choice),
        errors=errors_text(choice.policy) if choice.policy else "",
        min_ratio=min_ratio,
        advice=advice,
        advised=advised,
        places=places,
        x=_Axis.spanning([0.5, *limits, *(place.leakage for place in drawn)], 40, 325),
        y=_Axis.spanning([place.worth for place in drawn], 145, 35),
        limits=limits_table(choice),
        alternatives=alternatives_table(choice),
        columns=_columns_table(choice, telling),
        topics=_topic_tables(choice),
        effect_charts=effect_charts(effects) if effects else [],
        changed_by_group=changed_by_group(effects) if effects else {},
        adversaries=adversary_table(choice.before.audit, choice.report),
        split=pd.DataFrame(
            {"Group": data.group_names} | {k.capitalize(): v for k, v in data.group_rows.items()}
        ),
        spec=chosen.run.spec,
        settings=chosen.parameters,
        versions=chosen.run.versions,
    )


def _what_changed(choice: Choice) -> str:
    """In a few words. The table of columns has the rest."""
    changes = choice.after.changes
    if choice.chosen.is_left_alone:
        return "The data is left as it is."
    if changes is None:
        return "" if choice.after.texts else "Every row is rewritten."
    deeds = [f"{in_100(changes.cells)}% of the cells are changed"] if changes.cells else []
    counts = {"coarsened": len(changes.coarsened), "dropped": len(changes.dropped)}
    for deed, n_columns in counts.items():
        if n_columns:
            deeds.append(f"{n_columns} column{' is' if n_columns == 1 else 's are'} {deed}")
    return f"{', and '.join(deeds)}." if deeds else ""


def _who(choice: Choice) -> BarChart | None:
    """Each group's approvals, or else how many of its cells change."""
    if policy := choice.policy:
        bars = [
            Bar(
                move.after.name,
                move.after.rate,
                f"{in_100(move.before.rate)} → {in_100(move.after.rate)}",
                "{:,} gain and {:,} lose, of {:,}".format(*move.counts, move.after.rows),
                before=move.before.rate,
            )
            for move in best_first(moves(policy))
        ]
        return BarChart.of_shares("Approved, in 100", bars)
    effects = None if choice.chosen.is_left_alone else choice.effects
    shares = sorted(changed_by_group(effects).items(), key=lambda s: -s[1]) if effects else []
    bars = [Bar(name, share, in_100(share)) for name, share in shares]
    return BarChart.of_shares("Cells changed, in 100", bars)


def _ending(run: Record) -> str | None:
    """Of a run that did not finish."""
    return _UNFINISHED.get(run.state.status) if isinstance(run, Run) else None


def _topic_tables(choice: Choice) -> dict[str, str]:
    if not choice.data.text_columns:
        return {}
    from fairviz.report.topic_tables import report_tables  # loads scikit-learn

    return report_tables(choice.chosen)


def _telling_columns(choice: Choice) -> list[ColumnLeak]:
    if choice.data.kind != "table" and not choice.data.text_columns:
        return []
    run = choice.question.run
    sample = run.sample()
    groups = run.test_groups().take(slice(len(sample)))
    return telling_columns(sample, groups, choice.data.text_columns)


def _columns_table(choice: Choice, telling: list[ColumnLeak]) -> pd.DataFrame:
    """The columns that gave the attribute away or were changed, with what became of them."""
    if choice.data.kind != "table":
        return pd.DataFrame()
    alone = {each.column: each.interval for each in telling}
    table = {"Right guesses from it alone": alone}
    if changes := choice.after.changes:
        shares = sorted(changes.columns.items(), key=lambda item: -item[1])
        changed = {name: f"{share:.1%} of its cells changed" for name, share in shares if share}
        for name, how in changes.coarsened.items():
            changed[name] = f"{how}; {changed[name]}" if name in changed else how
        changed |= {text.column: text.description for text in choice.after.changed_texts}
        table["What became of it"] = dict.fromkeys(alone, "unchanged") | changed
        table["What became of it"] |= dict.fromkeys(changes.dropped, "dropped")
    found = pd.DataFrame(table).fillna("no sure sign")
    return found.rename_axis("Column").reset_index()
