"""The decision report: one HTML file with a working slider, and no links to anything outside it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from fairviz.evaluation.single_columns import telling_columns
from fairviz.pipeline.choice import Choice
from fairviz.report.account import Account
from fairviz.report.board import MARKUP, SCRIPT, STYLE
from fairviz.report.board.content import board, start_of
from fairviz.report.comparison import adversary_table
from fairviz.report.effect_charts import changed_by_group, effect_charts
from fairviz.report.html import TEMPLATES
from fairviz.report.limits import alternatives_table, limits_table
from fairviz.report.metrics import headlines, sides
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
        step = 0.05 if self.high - self.low < 0.45 else 0.1
        marks = np.arange(np.ceil(self.low / step - 1e-6), self.high / step + 1e-6) * step
        return [float(mark) for mark in marks if -1e-6 < mark < 1.001]


def choice_report(choice: Choice, *, with_rows: bool = False) -> str:
    """`with_rows` adds a few real test rows, images or topics."""
    chosen, data, places = choice.chosen, choice.data, Places.of(choice)
    limits = [choice.threshold] if choice.threshold else []
    effects = None if chosen.is_left_alone else choice.effects
    return TEMPLATES.get_template("choice_report.html").render(
        choice=choice,
        account=Account.of(choice),
        verdict=choice.report.verdict,
        data=data,
        ending=_ending(choice.question.run),
        today=date.today(),
        board={"content": board(choice, with_rows=with_rows), "start": start_of(choice), "turn": 0},
        board_files={"markup": MARKUP, "script": SCRIPT, "style": STYLE},
        headlines=headlines(*sides(choice)),
        places=places,
        x=_Axis.spanning([0.5, *limits, *(place.leakage for place in places.all)], 60, 690),
        y=_Axis.spanning([place.worth for place in places.all], 270, 25),
        limits=limits_table(choice),
        alternatives=alternatives_table(choice),
        columns=_columns_table(choice),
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


def _ending(run: Record) -> str | None:
    """Of a run that did not finish."""
    return _UNFINISHED.get(run.state.status) if isinstance(run, Run) else None


def _topic_tables(choice: Choice) -> dict[str, str]:
    if not choice.data.text_columns:
        return {}
    from fairviz.report.topic_tables import report_tables  # loads scikit-learn

    return report_tables(choice.chosen)


def _columns_table(choice: Choice) -> pd.DataFrame:
    """The columns that gave the attribute away or were changed, with what became of them."""
    if choice.data.kind != "table":
        return pd.DataFrame()
    run, changes = choice.question.run, choice.after.changes
    sample = run.sample().drop(columns=choice.data.text_columns)
    telling = telling_columns(sample, run.test_groups().take(slice(len(sample))))
    table = {"Right guesses from it alone": {name: r.interval for name, r in telling.items()}}
    if changes:
        shares = sorted(changes.columns.items(), key=lambda item: -item[1])
        changed = {name: f"{share:.1%} of its cells changed" for name, share in shares if share}
        for name, how in changes.coarsened.items():
            changed[name] = f"{how}; {changed[name]}" if name in changed else how
        changed |= {text.column: text.description for text in choice.after.changed_texts}
        table["What became of it"] = dict.fromkeys(telling, "unchanged") | changed
        table["What became of it"] |= dict.fromkeys(changes.dropped, "dropped")
        for text in choice.after.changed_texts:
            table["Right guesses from it alone"][text.column] = "not measured"
    found = pd.DataFrame(table).fillna("no sure sign")
    return found.rename_axis("Column").reset_index()
