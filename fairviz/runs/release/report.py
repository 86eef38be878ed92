"""The decision report: one HTML file with no scripts and no links to anything outside it."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader

from fairviz.censors.registry import METHODS
from fairviz.evaluation.verdicts import MET
from fairviz.runs.choosing.comparison import adversary_table
from fairviz.runs.choosing.decision import Decision
from fairviz.runs.choosing.trade_off import threshold_table, usefulness

_TEMPLATES = Environment(loader=PackageLoader("fairviz.runs.release", "."), autoescape=True)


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


def decision_report(decision: Decision) -> str:
    chosen, data, baseline = decision.chosen, decision.data, decision.run.baseline()
    marks = [
        (each, each.test_report(None), worth)
        for each in decision.pool
        if (worth := usefulness(each.point.test, aim=decision.aim)) is not None
    ]
    raw = baseline.audit.leakage, usefulness(baseline, aim=decision.aim) or 0.0
    uppers = [report.upper for _, report, _ in marks]
    spec = chosen.run.spec
    return _TEMPLATES.get_template("report.html").render(
        decision=decision,
        account=decision.account,
        data=data,
        today=date.today(),
        is_met=decision.report.verdict == MET,
        marks=marks,
        raw=raw,
        x=_Axis.spanning([0.5, decision.threshold, raw[0], *uppers], 60, 690),
        y=_Axis.spanning([raw[1], *(worth for *_, worth in marks)], 270, 25),
        thresholds=threshold_table(decision.pool, aim=decision.aim, including=decision.threshold),
        adversaries=adversary_table(baseline.audit, decision.report),
        split=pd.DataFrame(
            {"Group": data.group_names} | {k.capitalize(): v for k, v in data.group_rows.items()}
        ),
        method=METHODS[chosen.point.method].title,
        spec=spec,
        settings=chosen.point.parameters,
        versions=chosen.run.versions,
    )
