"""Finished runs as rows of a table."""

from collections.abc import Iterable

import pandas as pd

from fairviz.censors.settings import LITERAL_RULE
from fairviz.evaluation.contests import DECISIONS
from fairviz.evaluation.report import AuditReport
from fairviz.runs.spec import RunSpec
from fairviz.runs.store import Run


def figures_table(labelled: Iterable[tuple[str, Run]]) -> pd.DataFrame:
    """One row of test figures for each (method label, run)."""
    rows = []
    for label, run in labelled:
        test = run.result().test
        row = {"data": run.data().title, "method": label, "seed": run.spec.seed}
        row |= {"leakage": test.audit.leakage, "upper bound": test.audit.upper, "kept": test.kept}
        row |= {
            "protected accuracy": test.audit.accuracy,
            "protected majority": test.audit.majority,
        }
        for column, report in list(test.audit.by_attribute().items())[1:]:
            row[f"leakage, {column} alone"] = report.leakage
        for name, report in test.audit.by_adversary().items():
            if name != DECISIONS:
                row[f"protected accuracy, {name.lower()}"] = report.accuracy
        if task := test.task:
            row |= {"task accuracy": task.accuracy, "task majority": task.majority, "AUC": task.auc}
            row |= {f"task accuracy, {n.lower()}": value for n, value in task.by_classifier.items()}
            row |= {} if task.r2 is None else {"R²": task.r2}
            row["parity gap"] = task.parity_gap
        rows.append(row)
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns[3:], float))


def summarise(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Mean ± standard deviation over the seeds, as text."""

    def cell(values: pd.Series) -> str:
        if values.isna().all():
            return "n/a"
        return f"{values.mean():.3f}" + (f" ± {values.std():.3f}" if values.count() > 1 else "")

    grouped = table.groupby(["data", "method"], sort=False)
    summary = grouped[[name for name in columns if name in table]].agg(cell)
    summary.insert(0, "seeds", grouped.size())
    return summary.reset_index()


def variant_label(spec: RunSpec) -> str:
    """Equal for runs that differ at most in their seed and audit."""
    is_literal = LITERAL_RULE.items() <= spec.settings.items()
    settings = {k: v for k, v in spec.settings.items() if not (is_literal and k in LITERAL_RULE)}
    details = ["literal"] if is_literal else []
    details += [f"{name.removeprefix('n_')} {value}" for name, value in sorted(settings.items())]
    details += [f"limit {spec.threshold * 100:.4g}"] if spec.threshold else []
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
