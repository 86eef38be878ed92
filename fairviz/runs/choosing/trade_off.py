"""Choosing among the fitted censors of all runs on the same rows."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from fairviz.censors.registry import METHODS
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.runs.choosing.account import LITTLE_LEFT, Account
from fairviz.runs.results import LEFT_ALONE, Figures, Point
from fairviz.runs.spec import Aim
from fairviz.runs.store import DamagedRunError, Run


@dataclass(frozen=True)
class Candidate:
    run: Run
    point: Point
    choices: int  # how many it stands among, which widens its bounds

    @property
    def title(self) -> str:
        if self.point.label == LEFT_ALONE:
            return LEFT_ALONE
        label = "" if self.point.label == "Result" else f", {self.point.label.lower()}"
        return METHODS[self.point.method].title + label

    @property
    def lowest_met(self) -> float:
        """The lowest threshold that it meets on the validation rows."""
        assert self.point.validation
        return self.point.validation.audit.at(None, self.choices).lowest_met

    def test_report(self, threshold: float | None) -> AuditReport:
        return self.point.test.audit.at(threshold, self.choices)


def candidates(runs: Iterable[Run]) -> list[Candidate]:
    """Every point that was measured on validation rows, the only ones fit to choose by."""
    found = []
    for run in runs:
        with suppress(DamagedRunError):
            found += [Candidate(run, point, 1) for point in run.points() if point.validation]
    return [replace(candidate, choices=len(found)) for candidate in found]


def unvalidated_points(runs: Iterable[Run]) -> list[Point]:
    """The points that were measured on test rows only."""
    found = []
    for run in runs:
        with suppress(DamagedRunError):
            found += run.points() if run.spec.result_only else []
    return found


def usefulness(figures: Figures, aim: Aim) -> float | None:
    if aim == "task":
        return figures.task.quality if figures.task else None
    return figures.kept


def pick(pool: Sequence[Candidate], threshold: float, aim: Aim) -> Candidate:
    """The most useful that meets the threshold on validation rows, or else the nearest."""

    def worth(candidate: Candidate) -> float:
        assert candidate.point.validation
        value = usefulness(candidate.point.validation, aim=aim)
        return -1.0 if value is None else value

    meeting = [candidate for candidate in pool if candidate.lowest_met <= threshold]
    return max(meeting, key=worth) if meeting else min(pool, key=lambda c: c.lowest_met)


def threshold_table(
    pool: Sequence[Candidate], aim: Aim, including: float | None = None
) -> pd.DataFrame:
    """Test figures of the uncensored rows, and for each limit at which another censor is picked."""
    limits = {math.ceil(round(candidate.lowest_met * 100, 6)) / 100 for candidate in pool}
    run = pool[0].run
    baseline = run.baseline()
    rows = [{"Limit": "", "Censor": "Uncensored"} | _table_cells(baseline.audit, baseline)]
    previous = None
    for limit in sorted(limits | {including or min(limits)}):
        chosen = pick(pool, limit, aim=aim)
        if chosen is previous and limit != including:
            continue
        previous, report, test = chosen, chosen.test_report(limit), chosen.point.test
        row = {"Limit": f"{limit * 100:.4g}", "Censor": chosen.title} | _table_cells(report, test)
        if Account(report, run.data(), baseline, test).losses:
            row["Verdict"] += f", {LITTLE_LEFT}"
        rows.append(row)
    return pd.DataFrame(rows)


def _table_cells(report: AuditReport, figures: Figures) -> dict[str, str]:
    cells = {"Verdict": VERDICT_WORDS.get(report.verdict or "", "")}
    cells["Right guesses (95% bounds)"] = report.interval
    for column, part in list(report.by_attribute().items())[1:]:
        verdict = f", {VERDICT_WORDS[part.verdict]}" if part.verdict else ""
        cells[f"{column} alone"] = f"{part.leakage:.1%}{verdict}"
    cells["Detail kept"] = "n/a" if figures.kept is None else f"{figures.kept:.1%}"
    if (task := figures.task) and task.r2 is not None:
        cells["R²"] = f"{task.r2:.3f}"
    elif task:
        cells |= {"Task accuracy": f"{task.accuracy:.1%}", "AUC": f"{task.auc or 0.5:.3f}"}
    return cells


def frontier(places: Sequence[tuple[float, float]]) -> list[bool]:
    """For each (leakage, usefulness), whether no other is as good on both and better on one."""
    return [
        not any(a <= leak and b >= use and (a, b) != (leak, use) for a, b in places)
        for leak, use in places
    ]
