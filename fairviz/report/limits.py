"""The same decision at other limits and by other methods, and the search for a limit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from fairviz.censors.registry import METHODS
from fairviz.decisions.findings import ratio_text
from fairviz.evaluation.verdict import INCONCLUSIVE, MET
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.pipeline.choice import Choice
from fairviz.report.account import LITTLE_LEFT, Account
from fairviz.report.metrics import (
    LEAKAGE,
    Metric,
    Side,
    kept_metric,
    points_lost,
    sides,
    suited_metrics,
)
from fairviz.store.figures import LEFT_ALONE, LIMITS

_ROUND_LIMITS = LIMITS[10::10]
_AS_NEAR = 0.02  # of an impact ratio; no more cells are changed for less


@dataclass(frozen=True)
class FoundLimit:
    limit: float | None  # None if no limit will do
    sentence: str
    is_proven: bool = True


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
        after, chosen = sides(each)[1], each.chosen
        method = LEFT_ALONE if chosen.is_left_alone else METHODS[chosen.fit.method].title
        row = {"threshold": each.threshold, "verdict": each.report.verdict}
        row |= {LEAKAGE.key: LEAKAGE.value(after), "method": method}
        metrics = filter(None, [kept_metric(after), *suited_metrics(after)])
        row |= {metric.key: metric.value(after) for metric in metrics}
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
    account = Account.of(choice)
    verdict = VERDICT_WORDS.get(choice.report.verdict or "", "")
    if account.hides_next_to_nothing:
        verdict += ", but it hides next to nothing"
    elif account.losses:
        verdict += f", {LITTLE_LEFT}"
    cells = _cells(account.after, suited_metrics(account.after))
    return {"Censor": choice.chosen.title, "Verdict": verdict} | cells


def _uncensored(choice: Choice) -> dict[str, str]:
    before, after = sides(choice)
    verdict = before.figures.audit.at(choice.threshold).verdict
    if verdict == MET and not choice.question.run.scores_every_row:
        verdict = INCONCLUSIVE  # an older run attacked those rows too briefly to show it
    cells = _cells(before, suited_metrics(after))
    return {"Censor": LEFT_ALONE, "Verdict": VERDICT_WORDS.get(verdict or "", "")} | cells


def _cells(side: Side, metrics: list[Metric]) -> dict[str, str]:
    parts = defaultdict(list)
    for metric in metrics:
        parts[metric.heading].append(metric.cell(side))
        if metric is LEAKAGE:
            for column, part in list(side.figures.audit.by_attribute().items())[1:]:
                verdict = f", {VERDICT_WORDS[part.verdict]}" if part.verdict else ""
                parts[f"{column} alone"].append(f"{part.leakage:.1%}{verdict}")
    return {heading: "; ".join(filter(None, texts)) for heading, texts in parts.items()}


def loosest_with_ratio(choice: Choice, ratio: float, loosest: float = 1) -> FoundLimit:
    """The loosest limit that proves an impact ratio of `ratio`, or else comes nearest to it.

    An estimate alone is not enough. A repair has evened out the accidents of its own rows, so
    the ratio among later people is usually lower.
    """
    aim, bounds = f"an impact ratio of at least {ratio:g}", dict[float, float]()
    for each in _met(choice, (limit for limit in reversed(LIMITS) if limit <= loosest)):
        assert each.policy and each.threshold
        if each.policy.after.ratio.value >= ratio:
            bounds[each.threshold] = _lowest_ratio(each)
            if bounds[each.threshold] >= ratio:
                claim = f"{_limit_text(each.threshold)} is the loosest limit that proves {aim}"
                return FoundLimit(each.threshold, _with_ratio(claim, each))
    if not bounds:
        return FoundLimit(None, f"No limit that is met gives {aim}.")
    limit = max(at for at, bound in bounds.items() if bound >= max(bounds.values()) - _AS_NEAR)
    claim = f"No limit proves {aim} with these rows, but {_limit_text(limit)} comes nearest"
    return FoundLimit(limit, _with_ratio(claim, choice.at(limit)), is_proven=False)


def _lowest_ratio(choice: Choice) -> float:
    """Unless the user has set the share approved, a model's own predictions count too."""
    assert choice.policy
    policies = [choice.policy]
    if not (choice.terms.rate or choice.question.spec.rate):
        policies.append(choice.policy.by_prediction())
    return min(each.after.ratio.lower for each in policies)


def _with_ratio(claim: str, choice: Choice) -> str:
    assert choice.policy
    return f"{claim}: {ratio_text(choice.policy.after.ratio)}."


def strictest_costing(choice: Choice, points: float) -> FoundLimit:
    """The strictest limit that is met, and costs at most this many points."""
    for each in _met(choice, LIMITS):
        cost = points_lost(*sides(each))
        if each.threshold and cost is not None and cost <= points:
            return FoundLimit(
                each.threshold,
                f"{each.threshold * 100:.4g} is the strictest limit that is met and costs at most "
                f"{points:g} points: it costs {max(0.0, cost):.1f}.",
            )
    return FoundLimit(None, f"No limit that is met costs at most {points:g} points.")


def _met(choice: Choice, limits: Iterable[float]) -> Iterator[Choice]:
    return (each for each in map(choice.at, limits) if each.report.verdict == MET)
