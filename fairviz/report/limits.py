"""The same decision at other limits and by other methods, and the search for a limit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from fairviz.censors.registry import METHODS
from fairviz.decisions.findings import ratio_text
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import INCONCLUSIVE, MET
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.pipeline.choice import Choice
from fairviz.report.account import LITTLE_LEFT, Account
from fairviz.store.figures import LEFT_ALONE, LIMITS, Figures

_ROUND_LIMITS = LIMITS[10::10]


@dataclass(frozen=True)
class Answer:
    limit: float | None  # None if no limit will do
    sentence: str


def limits_table(choice: Choice) -> pd.DataFrame:
    """The decision's own limit, the first that is met, and those at which the pick changes."""
    choices = {limit: choice.at(limit) for limit in LIMITS}
    met = [limit for limit, each in choices.items() if each.report.verdict == MET]
    listed: dict[float | None, Choice] = {limit: choices[limit] for limit in met[:1]}
    previous = None
    for limit in met:
        chosen = choices[limit].chosen
        is_stop = chosen.step and limit in _ROUND_LIMITS
        if (chosen.key, chosen.is_left_alone) != previous or is_stop:
            listed[limit] = choices[limit]
        previous = chosen.key, chosen.is_left_alone
    listed[choice.threshold] = choice
    rows = [
        {"Limit": _limit_text(limit)} | _row(listed[limit])
        for limit in sorted(listed, key=lambda limit: limit or 1)
    ]
    if all(row["Censor"] != LEFT_ALONE for row in rows):
        rows.append({"Limit": _limit_text(choice.threshold)} | _uncensored(choice))
    return pd.DataFrame(rows).fillna("")


def _limit_text(limit: float | None) -> str:
    return f"{limit * 100:.4g}" if limit else "none"


def figures_by_limit(choice: Choice) -> pd.DataFrame:
    """As numbers, with a row for each of the slider's limits."""
    rows = []
    for each in map(choice.at, LIMITS):
        report, figures = each.report, each.chosen.figures
        row = {"threshold": each.threshold, "verdict": report.verdict, "leakage": report.leakage}
        row["method"] = (
            LEFT_ALONE if each.chosen.is_left_alone else METHODS[each.chosen.fit.method].title
        )
        row["cells_kept" if figures.changes else "kept"] = figures.share_left
        if figures.texts:
            row["words_kept"] = each.chosen.fit.words_left
        if (task := figures.task) and task.r2 is not None:
            row["task_r2"] = task.r2
        elif task:
            row |= {"task_accuracy": task.accuracy, "task_auc": task.auc}
        if each.policy:
            row["impact_ratio"] = each.policy.after.ratio.value
        rows.append(row)
    return pd.DataFrame(rows)


def alternatives_table(choice: Choice) -> pd.DataFrame:
    """At the decision's limit, the best of each method, and leaving the data alone."""
    others = (choice.among(m) for m in choice.question.methods)
    best = [choice, *(each for each in others if each.chosen.key != choice.chosen.key)]
    rows = [_row(each) for each in best if not each.chosen.is_left_alone]
    alone = (_row(each) for each in best if each.chosen.is_left_alone)
    return pd.DataFrame([*rows, next(alone, _uncensored(choice))]).fillna("")


def _row(choice: Choice) -> dict[str, str]:
    account = choice.account
    row = {"Censor": choice.chosen.title} | _cells(account.report, account.after)
    if account.is_futile:
        row["Verdict"] += ", but no better than doing nothing"
    elif account.losses:
        row["Verdict"] += f", {LITTLE_LEFT}"
    return row | ({"Impact ratio": ratio_text(p.after.ratio)} if (p := choice.policy) else {})


def _uncensored(choice: Choice) -> dict[str, str]:
    before, policy = choice.question.baseline, choice.policy
    row = {"Censor": LEFT_ALONE} | _cells(before.audit.at(None), before)
    if verdict := before.audit.at(choice.threshold).verdict:
        # Earlier runs attacked these rows only briefly, which cannot show that a limit is met.
        is_sure = verdict != MET or choice.question.run.scores_every_row
        row["Verdict"] = VERDICT_WORDS[verdict if is_sure else INCONCLUSIVE]
    return row | ({"Impact ratio": ratio_text(policy.before.ratio)} if policy else {})


def _cells(report: AuditReport, figures: Figures) -> dict[str, str]:
    cells = {"Verdict": VERDICT_WORDS.get(report.verdict or "", "")}
    cells["Attacker's right guesses"] = report.interval
    for column, part in list(report.by_attribute().items())[1:]:
        verdict = f", {VERDICT_WORDS[part.verdict]}" if part.verdict else ""
        cells[f"{column} alone"] = f"{part.leakage:.1%}{verdict}"
    if (task := figures.task) and task.r2 is not None:
        cells["Outcome explained (R²)"] = f"{task.r2:.1%}"
    elif task:
        cells["Outcome predicted right"] = f"{task.accuracy:.1%}"
        cells["AUC"] = f"{task.auc or 0.5:.3f}"
    if figures.changes:
        summaries = (text.summary for text in figures.changed_texts)
        return cells | {
            "Kept": "; ".join([f"{figures.changes.cells_left:.1%} of cells", *summaries])
        }
    if figures.texts:
        kept = (
            f"{text.n_topics} topics" if text.n_topics else f"{text.words_left:.1%} of words"
            for text in figures.texts
        )
        return cells | {"Kept": ", ".join(kept)}
    return cells | {"Kept": "n/a" if figures.kept is None else f"{figures.kept:.1%} of detail"}


def loosest_with_ratio(choice: Choice, ratio: float) -> Answer:
    """The loosest limit at which the impact ratio is at least `ratio`."""
    found = None
    for each in _met(choice, reversed(LIMITS)):
        assert each.policy and each.threshold
        estimate, limit = each.policy.after.ratio, f"{each.threshold * 100:.4g}"
        if found is None and estimate.value >= ratio:
            sentence = f"{limit} is the loosest limit with an impact ratio of at least {ratio:g}"
            found = Answer(each.threshold, f"{sentence}: {ratio_text(estimate)}.")
        if found and estimate.lower >= ratio:
            where = "There" if each.threshold == found.limit else f"At a limit of {limit},"
            surely = f" {where} the whole interval is above it too."
            return Answer(found.limit, found.sentence + surely)
    if found:
        return Answer(found.limit, f"{found.sentence} At no limit is the whole interval above it.")
    return Answer(None, f"No limit that is met gives an impact ratio of at least {ratio:g}.")


def strictest_costing(choice: Choice, points: float) -> Answer:
    """The strictest limit that is met, and costs at most this many points."""
    for each in _met(choice, LIMITS):
        cost = _cost_in_fits(each.account)
        if each.threshold and cost is not None and cost <= points:
            return Answer(
                each.threshold,
                f"{each.threshold * 100:.4g} is the strictest limit that is met and costs at most "
                f"{points:g} points: it costs {max(0.0, cost):.1f}.",
            )
    return Answer(None, f"No limit that is met costs at most {points:g} points.")


def _met(choice: Choice, limits: Iterable[float]) -> Iterator[Choice]:
    return (each for each in map(choice.at, limits) if each.report.verdict == MET)


def _cost_in_fits(account: Account) -> float | None:
    """Of the main figure or of a text's words, whichever loses more."""
    before, after = account.main_figure
    lost_words = [1 - text.words_left for text in account.after.changed_texts]
    return None if after is None else 100 * max([before - after, *lost_words])
