"""The limit that we would pick for the reader's aim, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.pipeline.choice import Choice
from fairviz.report.account import Account
from fairviz.report.limits import FoundLimit, loosest_with_ratio, strictest_costing
from fairviz.report.metrics import (
    EXPLAINED,
    IMPACT_RATIO,
    LEAKAGE,
    kept_metric,
    outcome_metric,
    sides,
)
from fairviz.store.figures import LIMITS


@dataclass(frozen=True)
class Recommendation:
    aim: str
    reasons: list[str]
    choice: Choice | None = None  # always met, and with the data still of use
    serves_aim: bool = False  # if not, `choice` is only what comes nearest
    is_elsewhere: bool = False  # `choice` is not the one that the report is about

    @property
    def title(self) -> str:
        if self.choice is None:
            return "No limit serves this aim"
        if self.serves_aim:
            return f"We would pick a limit of {_limit(self.choice)}"
        return f"No limit surely serves this aim, but {_limit(self.choice)} comes nearest"


def recommend(
    choice: Choice, min_ratio: float | None = None, max_cost: float | None = None
) -> Recommendation:
    """For an impact ratio, or else a cost in points, or else the limit that was asked for."""
    if min_ratio is not None and choice.policy:
        return _for_ratio(choice, min_ratio)
    if max_cost is not None:
        found = strictest_costing(choice, max_cost)
        aim = f"Your aim: to hide the most for at most {max_cost:g} points."
        return _if_sound(choice, aim, found, [found.sentence])
    return _for_limit(choice)


def _for_ratio(choice: Choice, ratio: float) -> Recommendation:
    aim = f"Your aim: an impact ratio of at least {ratio:g}."
    found = loosest_with_ratio(choice, ratio)
    if found.limit is None:
        best = max(reversed(list(_sound(choice))), key=_ratio, default=None)  # loosest of equals
        if best is None:
            return Recommendation(aim, [found.sentence])
        nearest = f"The best that keeps the data useful is {_ratio(best):.2f}."
        return _offer(choice, aim, best, [found.sentence, nearest], serves_aim=False)
    # The limit that was asked for must hold too, where both can.
    both = loosest_with_ratio(choice, ratio, choice.threshold or 1)
    if both.limit in (None, found.limit) or not both.is_proven or _flaw(choice.at(both.limit)):
        return _if_sound(choice, aim, found, [found.sentence])
    reasons = [
        f"Up to your own limit, {both.sentence}",
        f"For the ratio alone, {found.limit * 100:.4g} would do.",
    ]
    return _if_sound(choice, aim, both, reasons)


def _for_limit(choice: Choice) -> Recommendation:
    if choice.threshold is None:
        aim = "You set no limit, so we aim to hide the most."
        if strictest := next(_sound(choice), None):
            reason = "It is the strictest that is met and keeps the data useful."
            return _offer(choice, aim, strictest, [reason])
        return Recommendation(aim, ["None that is met both hides something and keeps the data."])

    purpose = f"predicting {choice.data.target} best" if choice.aim == "task" else "changing least"
    aim = f"Your aim: at most {_limit(choice)} right guesses in 100, while {purpose}."
    flaw = _flaw(choice)
    if flaw is None:
        return _offer(choice, aim, choice, _why_keep(choice))
    nearest = next(_sound(choice, choice.threshold), None)
    if nearest and nearest.threshold == choice.threshold:  # the user picked another by hand
        reason = f"With this result {flaw}, but {nearest.chosen.title} meets it."
        return _offer(choice, aim, nearest, [reason])
    reasons = [f"We cannot recommend {_limit(choice)}, since {flaw}."]
    if nearest is None or nearest.chosen.is_left_alone:
        reasons.append("No looser limit both hides something and keeps the data useful.")
        return Recommendation(aim, [*reasons, "Try more rows, or another method."])
    reasons.append(f"The nearest that is met and keeps the data useful is {_limit(nearest)}.")
    return _offer(choice, aim, nearest, reasons, serves_aim=False)


def _why_keep(choice: Choice) -> list[str]:
    """With the one other limit that the reader is likeliest to ask about."""
    assert choice.threshold
    reasons = ["It is met, and the data stays useful."]
    if choice.policy and _ratio(choice) < FOUR_FIFTHS:
        limit = loosest_with_ratio(choice, FOUR_FIFTHS, choice.threshold).limit
        way = "no stricter limit gets there and keeps the data useful."
        if limit and not _flaw(choice.at(limit)):
            way = f"pick {limit * 100:.4g} instead. {_figures(choice.at(limit))}"
        return [*reasons, f"If you also want an impact ratio of {FOUR_FIFTHS:g}, {way}"]
    strictest = next(_sound(choice), choice)
    if (strictest.threshold or 1) < choice.threshold and _pick(strictest) != _pick(choice):
        reasons.append(f"You could hide more. {_figures(strictest)}")
    return reasons


def _if_sound(asked: Choice, aim: str, found: FoundLimit, reasons: list[str]) -> Recommendation:
    if (limit := found.limit) is None:
        return Recommendation(aim, reasons)
    if flaw := _flaw(asked.at(limit)):
        return Recommendation(aim, [*reasons, f"But at {limit * 100:.4g}, {flaw}."])
    return _offer(asked, aim, asked.at(limit), reasons, serves_aim=found.is_proven)


def _offer(
    asked: Choice, aim: str, offered: Choice, reasons: list[str], *, serves_aim: bool = True
) -> Recommendation:
    is_elsewhere = (offered.threshold, offered.chosen.key) != (asked.threshold, asked.chosen.key)
    if offered.chosen.is_left_alone:
        reasons = [f"At {_limit(offered)}, the data is left as it is.", *reasons]
    elif is_elsewhere:
        reasons = [*reasons, _figures(offered)]
    return Recommendation(aim, reasons, offered, serves_aim, is_elsewhere)


def _flaw(choice: Choice) -> str | None:
    """Why it cannot be recommended."""
    if choice.report.verdict != MET:
        return f"the limit is {VERDICT_WORDS[choice.report.verdict or '']}"
    if choice.loses_outcome:
        return "the outcome is lost"
    if choice.hides_next_to_nothing:
        return "next to nothing is hidden"
    account = Account.of(choice)
    if account.spoiled_search:
        return "most nearest neighbours are lost"
    return "little of the data is left" if account.losses else None


def _sound(choice: Choice, strictest: float = 0) -> Iterator[Choice]:
    """At each limit that can be recommended, the strictest first."""
    choices = (choice.at(limit) for limit in LIMITS if limit >= strictest)
    return (each for each in choices if not _flaw(each))


def _figures(choice: Choice) -> str:
    """Those of the report's cards, so that the reader can compare."""
    after = sides(choice)[1]
    parts = [f"attackers guess right {LEAKAGE.number(after)} times in 100"]
    if metric := outcome_metric(after):
        deed = "explained" if metric is EXPLAINED else "predicted right"
        parts.append(f"{metric.number(after)}% of {choice.data.target} is {deed}")
    if choice.policy:
        parts.append(f"the impact ratio is {IMPACT_RATIO.number(after)}")
    elif metric := kept_metric(after):
        parts.append(f"you keep {metric.cell(after)}")
    parts += [text.summary for text in choice.after.changed_texts]
    return f"At {_limit(choice)}, {'; '.join(parts)}."


def _pick(choice: Choice) -> tuple[str, int | None]:
    return choice.chosen.key, choice.chosen.step


def _ratio(choice: Choice) -> float:
    return IMPACT_RATIO.value(sides(choice)[1]) or 0.0


def _limit(choice: Choice) -> str:
    return f"{(choice.threshold or 1) * 100:.4g}"
