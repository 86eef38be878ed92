"""Finished runs in lists and tables, with labels that tell them apart."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz.censors.settings import LITERAL_RULE
from fairviz.evaluation.contests import DECISIONS
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.pipeline.approvals import Policy
from fairviz.pipeline.candidates import Candidate, frontier
from fairviz.pipeline.choice import Choice, choose
from fairviz.report.account import LITTLE_LEFT, Account
from fairviz.report.metrics import (
    ACCURACY,
    LEAKAGE,
    METRICS,
    Metric,
    sides,
)
from fairviz.store.runs import DAMAGED, DONE, LIVE, DamagedRunError, Run
from fairviz.store.spec import RunSpec

UNCENSORED = "Uncensored"
STRICTEST = "lowest_met"
# The papers' plain accuracies and the bounds, which only a comparison shows.
_DETAILS = {
    "upper_bound": "Upper bound on those",
    STRICTEST: "Strictest limit proven",
    "protected_accuracy": "Attacker's plain accuracy",
    "protected_majority": "Largest group",
    "task_majority": "Commonest answer right",
}


def figures_table(labelled: Iterable[tuple[str, Run]]) -> pd.DataFrame:
    """One row of figures for each (method label, run)."""
    return choices_table((label, choose(run)) for label, run in labelled)


def choices_table(labelled: Iterable[tuple[str, Choice]]) -> pd.DataFrame:
    """A column is a metric's key, and any detail follows it after a comma."""
    return _table([_row(label, choice, is_censored=True) for label, choice in labelled])


def beside_uncensored(table: pd.DataFrame, choice: Choice) -> pd.DataFrame:
    row = _row(UNCENSORED, choice, is_censored=False)
    return pd.concat([table, _table([row])], ignore_index=True)


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns[3:], float))


def _row(label: str, choice: Choice, *, is_censored: bool) -> dict[str, Any]:
    run, terms = choice.question.run, choice.terms
    # Not at the run's own rate, since all runs must share one.
    policy = Policy.of(run, choice.chosen, terms.outcome, terms.rate)
    side = replace(sides(choice)[is_censored], policy=policy)
    audit, task = side.figures.audit, side.figures.task
    row: dict[str, Any] = {"data": choice.data.title, "method": label, "seed": run.spec.seed}
    row |= {m.key: value for m in METRICS if (value := m.value(side)) is not None}
    row["upper_bound"] = audit.upper
    row[STRICTEST] = (choice.strictest_met or 1.0) if is_censored else audit.lowest_met
    row |= {"protected_accuracy": audit.accuracy, "protected_majority": audit.majority}
    for column, report in list(audit.by_attribute().items())[1:]:
        row[f"{LEAKAGE.key}, {column} alone"] = report.leakage
    for name, report in audit.by_adversary().items():
        if name != DECISIONS:
            row[f"protected_accuracy, {name.lower()}"] = report.accuracy
    if task:
        row["task_majority"] = task.majority
        row |= {f"{ACCURACY.key}, {n.lower()}": each for n, each in task.by_classifier.items()}
    return row


def _metric(column: str) -> Metric | None:
    return next((each for each in METRICS if each.key == column.partition(", ")[0]), None)


def plain_name(column: str) -> str:
    key, _, detail = column.partition(", ")
    if metric := _metric(column):
        name = ", ".join(filter(None, [metric.title, metric.unit]))
    else:
        name = f"{_DETAILS[key]}, in 100" if key in _DETAILS else key.capitalize()
    return f"{name} ({detail})" if detail else name


def in_plain_words(table: pd.DataFrame) -> pd.DataFrame:
    """With the names and units that the pages use."""
    shares = [name for name in table.columns[3:] if not (m := _metric(name)) or m.unit]
    return table.assign(**{name: 100 * table[name] for name in shares}).rename(columns=plain_name)


def plain_decimals(column: str) -> int:
    return metric.decimals if (metric := _metric(column)) else 1


def summarise(table: pd.DataFrame, decimals: Mapping[str, int]) -> pd.DataFrame:
    """Mean ± standard deviation over the seeds, as text, of the columns in `decimals`."""

    def cell(values: pd.Series) -> str:
        if values.isna().all():
            return "n/a"
        spec = f".{decimals[str(values.name)]}f"
        deviation = f" ± {values.std():{spec}}" if values.count() > 1 else ""
        return f"{values.mean():{spec}}{deviation}"

    grouped = table.groupby(list(table.columns[:2]), sort=False)
    summary = grouped[[name for name in decimals if name in table]].agg(cell)
    summary.insert(0, "seeds", grouped.size())
    return summary.reset_index()


def means_table(table: pd.DataFrame) -> pd.DataFrame:
    """The figures of `summarise` as numbers, each mean followed by its deviation."""
    grouped = table.groupby(list(table.columns[:2]), sort=False)
    columns = {"Seeds": grouped.size()}
    for name in table.columns[3:]:
        columns |= {name: grouped[name].mean(), f"{name}: deviation": grouped[name].std()}
    return pd.DataFrame(columns).reset_index()


def verdict_of(choice: Choice) -> str:
    """On the run's own limit."""
    limit, verdict = choice.threshold, choice.report.verdict
    return f"{limit * 100:.4g} {VERDICT_WORDS[verdict]}" if limit and verdict else "no limit set"


def verdict_counts(methods: pd.Series, verdicts: list[str]) -> list[str]:
    """For each method, the verdicts of its seeds."""

    def cell(own: pd.Series) -> str:
        counts = sorted(Counter(own).items())
        return "; ".join(v if n == len(own) else f"{v} ({n} of {len(own)})" for v, n in counts)

    return pd.Series(verdicts).groupby(methods, sort=False).agg(cell).tolist()


def best_trade_offs(means: pd.DataFrame, uncensored: AuditReport) -> pd.DataFrame:
    """The (leakage, usefulness) rows that nothing beats, and that surely hide something."""
    is_best = frontier(list(means.itertuples(index=False, name=None)))
    return means[
        np.array(is_best) & (means["leakage"] < uncensored.lower) & (means.index != UNCENSORED)
    ]


def adversary_table(before: AuditReport, after: AuditReport) -> pd.DataFrame:
    """Where the uncensored rows were attacked only briefly, their accuracies are left out."""
    earlier = before.by_adversary()
    table = pd.DataFrame(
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
    if not all(contest.used_known for contest in before.contests):
        return table
    return table.drop(columns="Plain accuracy before").rename(columns={"Before": "Before, briefly"})


def _plain_accuracy(report: AuditReport | None) -> str:
    return "" if report is None or pd.isna(report.accuracy) else f"{report.accuracy:.1%}"


def variant_labels(specs: Sequence[RunSpec]) -> list[str]:
    """Equal for runs that differ at most in their seed and audit."""
    return _told_apart([spec.method_title for spec in specs], [_details(spec) for spec in specs])


def distinct_titles(candidates: Sequence[Candidate]) -> list[str]:
    specs = [each.run.spec for each in candidates]
    details = [[*_details(spec), f"seed {spec.seed}"] for spec in specs]
    return numbered(_told_apart([each.title for each in candidates], details))


def numbered(labels: Sequence[str]) -> list[str]:
    """
    >>> numbered(["ALFR", "LEACE", "ALFR"])
    ['ALFR', 'LEACE', 'ALFR, run 2']
    """
    counts: Counter[str] = Counter()
    distinct = []
    for label in labels:
        counts[label] += 1
        distinct.append(label if counts[label] == 1 else f"{label}, run {counts[label]}")
    return distinct


def _details(spec: RunSpec) -> list[str]:
    is_literal = LITERAL_RULE.items() <= spec.settings.items()
    settings = {k: v for k, v in spec.settings.items() if not (is_literal and k in LITERAL_RULE)}
    details = ["literal"] if is_literal else []
    details += [
        f"{name.removeprefix('n_').replace('_', ' ')} {value}"
        for name, value in sorted(settings.items())
    ]
    details += ["trade-off"] if spec.sweep else []
    details += [f"limit {spec.threshold * 100:.4g}"] if spec.threshold else []
    details += ["codes"] if spec.form.as_codes else []
    return details + (["for the task"] if spec.use_target else [])


def _told_apart(titles: list[str], details: list[list[str]]) -> list[str]:
    """Those that share a title also get the details that they do not all share."""
    labels = []
    for title, own in zip(titles, details, strict=True):
        namesakes = [each for other, each in zip(titles, details, strict=True) if other == title]
        telling = [detail for detail in own if not all(detail in each for each in namesakes)]
        labels.append(f"{title} ({', '.join(telling)})" if telling else title)
    return labels


def outcome(run: Run) -> str:
    status = run.state.status
    if status in LIVE and run.cancel_requested:
        return "Cancelling"
    if status != DONE:
        return status.capitalize()
    try:
        if run.spec.sweep:
            return f"Trade-off of {len(run.fit_numbers())} censors"
        account = Account.of(choose(run))
    except DamagedRunError:
        return DAMAGED.capitalize()
    report, after = account.report, account.after.figures
    parts = [f"Guessed right {report.leakage:.0%}, from {account.before.figures.audit.leakage:.0%}"]
    if after.changes:
        parts.append(f"{after.changes.cells_left:.0%} of cells kept")
        parts += [text.summary for text in after.changed_texts]
    elif after.texts:
        parts += [f"text {text.description}" for text in after.texts]
    elif after.kept is not None:
        parts.append(f"{max(0.0, after.kept):.0%} kept")
    if report.verdict:
        parts.append(f"limit {VERDICT_WORDS[report.verdict]}")
    if account.hides_next_to_nothing:
        parts.append("but it hides next to nothing")
    elif account.losses:
        parts.append(LITTLE_LEFT)
    return ", ".join(parts)
