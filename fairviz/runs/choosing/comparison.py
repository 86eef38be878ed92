"""Finished runs as rows of a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fairviz.censors.settings import LITERAL_RULE
from fairviz.evaluation.contests import DECISIONS
from fairviz.evaluation.report import AuditReport
from fairviz.runs.choosing.approvals import Policy
from fairviz.runs.choosing.candidates import frontier
from fairviz.runs.choosing.choice import choose
from fairviz.runs.results import Figures
from fairviz.runs.spec import RunSpec
from fairviz.runs.store import Run

UNCENSORED = "Uncensored"
# The pages' names for the columns of `figures_table`.
_PLAIN_NAMES = {
    "data": "Data",
    "method": "Method",
    "seed": "Seed",
    "leakage": "Attacker's right guesses, in 100",
    "upper bound": "Upper bound on those, in 100",
    "kept": "Detail kept, in 100",
    "task accuracy": "Outcome predicted right, in 100",
    "task majority": "Commonest answer right, in 100",
    "AUC": "AUC",
    "R²": "Outcome explained (R²), in 100",
    "parity gap": "Gap in approval rates, in points",
    "protected accuracy": "Attacker's plain accuracy, in 100",
    "protected majority": "Largest group, in 100",
}


def figures_table(labelled: Iterable[tuple[str, Run]]) -> pd.DataFrame:
    """One row of test figures for each (method label, run)."""
    return _table([_row(label, run) for label, run in labelled])


def beside_uncensored(table: pd.DataFrame, run: Run, uncensored: Figures) -> pd.DataFrame:
    return pd.concat([table, _table([_row(UNCENSORED, run, uncensored)])], ignore_index=True)


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns[3:], float))


def _row(label: str, run: Run, uncensored: Figures | None = None) -> dict[str, Any]:
    chosen = choose(run).chosen
    test = uncensored or chosen.figures
    row: dict[str, Any] = {"data": run.data().title, "method": label, "seed": run.spec.seed}
    row |= {"leakage": test.audit.leakage, "upper bound": test.audit.upper, "kept": test.kept}
    row |= {"protected accuracy": test.audit.accuracy, "protected majority": test.audit.majority}
    for column, report in list(test.audit.by_attribute().items())[1:]:
        row[f"leakage, {column} alone"] = report.leakage
    for name, report in test.audit.by_adversary().items():
        if name != DECISIONS:
            row[f"protected accuracy, {name.lower()}"] = report.accuracy
    if task := test.task:
        row |= {"task accuracy": task.accuracy, "task majority": task.majority, "AUC": task.auc}
        row |= {f"task accuracy, {n.lower()}": value for n, value in task.by_classifier.items()}
        row |= {} if task.r2 is None else {"R²": task.r2}
    if policy := Policy.of(run, chosen):  # at the usual rate, which all runs share
        before, after = policy.parity_gaps()
        row["parity gap"] = before if uncensored else after
    return row


def plain_name(column: str) -> str:
    figure, _, detail = column.partition(", ")
    return f"{_PLAIN_NAMES[figure]} ({detail})" if detail else _PLAIN_NAMES[figure]


def in_plain_words(table: pd.DataFrame) -> pd.DataFrame:
    """With the names and units that the pages use."""
    scaled = table.assign(
        **{name: 100 * table[name] for name in table.columns[3:] if name != "AUC"}
    )
    return scaled.rename(columns=plain_name)


def summarise(table: pd.DataFrame, columns: Iterable[str], decimals: int = 3) -> pd.DataFrame:
    """Mean ± standard deviation over the seeds, as text."""

    def cell(values: pd.Series) -> str:
        if values.isna().all():
            return "n/a"
        spec = f".{3 if values.name == 'AUC' else decimals}f"
        return f"{values.mean():{spec}}" + (
            f" ± {values.std():{spec}}" if values.count() > 1 else ""
        )

    grouped = table.groupby(list(table.columns[:2]), sort=False)
    summary = grouped[[name for name in columns if name in table]].agg(cell)
    summary.insert(0, "seeds", grouped.size())
    return summary.reset_index()


def best_trade_offs(means: pd.DataFrame, uncensored: AuditReport) -> pd.DataFrame:
    """The (leakage, usefulness) rows that nothing beats, and that surely hide something."""
    is_best = frontier(list(means.itertuples(index=False, name=None)))
    return means[
        np.array(is_best) & (means["leakage"] < uncensored.lower) & (means.index != UNCENSORED)
    ]


def variant_label(spec: RunSpec) -> str:
    """Equal for runs that differ at most in their seed and audit."""
    is_literal = LITERAL_RULE.items() <= spec.settings.items()
    settings = {k: v for k, v in spec.settings.items() if not (is_literal and k in LITERAL_RULE)}
    details = ["literal"] if is_literal else []
    details += [f"{name.removeprefix('n_')} {value}" for name, value in sorted(settings.items())]
    details += [f"limit {spec.threshold * 100:.4g}"] if spec.threshold else []
    details += ["codes"] if spec.form.as_codes else []
    method = spec.method_title + (" for the task" if spec.use_target else "")
    return f"{method} ({', '.join(details)})" if details else method


def adversary_table(before: AuditReport, after: AuditReport) -> pd.DataFrame:
    earlier = before.by_adversary()
    return pd.DataFrame(
        {
            "Attacker": name,
            "Before": earlier[name].interval if name in earlier else "not tried",
            "After": report.interval,
            "Plain accuracy before": _plain_accuracy(earlier.get(name)),
            "Plain accuracy after": _plain_accuracy(report),
            "Rows learned from": f"{report.adversary_rows:,}",
        }
        for name, report in after.by_adversary().items()
    )


def _plain_accuracy(report: AuditReport | None) -> str:
    return "" if report is None or pd.isna(report.accuracy) else f"{report.accuracy:.1%}"
