"""An audit in plain sentences, all in one unit: right guesses in 100."""

import math

from fairviz.evaluation.verdict import INCONCLUSIVE, MET, NOT_MET, Judgement
from fairviz.groups import JOINER

VERDICT_WORDS = {MET: "met", NOT_MET: "not met", INCONCLUSIVE: "not proven"}
_MOST_TIMES_THE_ROWS = 20  # beyond this, a count of rows is more precise than the evidence
_LONGEST_NAME = 3  # in words, of an attribute that a verdict's line has room for
_MOST_NAMED = 5  # groups
_WHY_50 = "only the two groups easiest to tell apart are scored"


def in_100(share: float) -> str:
    """The one rounding of a measured share, so that no view gives a figure in two ways.

    >>> in_100(0.7946)
    '79.5'
    """
    return f"{max(0.0, share) * 100:.1f}"


def limit_in_100(threshold: float) -> str:
    """Rounded up to the half point that a slider can reach.

    >>> limit_in_100(0.5712)
    '57.5'
    """
    return f"{math.ceil(round(200 * threshold, 6)) / 2:g}"


def range_in_100(report: Judgement) -> str:
    return f"{in_100(report.lower)} to {in_100(report.upper)}"


def coin(report: Judgement) -> str:
    """What chance gets, with the reason where there are more than two groups."""
    return f"coin gets 50, since {_WHY_50}" if _has_many_groups(report) else "coin gets 50"


def verdict_line(report: Judgement, attribute: str) -> str:
    """About 20 words at most. `verdict_details` has the rest."""
    if _has_many_groups(report):
        deed = "tell the easiest two groups apart"
    elif len(attribute.split()) > _LONGEST_NAME:
        deed = "guess right"
    else:
        deed = f"guess {attribute} right"
    found = f"{deed} {in_100(report.leakage)} times"
    if report.verdict is None:
        return f"Attackers {found} in 100, a coin 50. {report.coverage}".rstrip()
    ending = "too close to call" if report.verdict == INCONCLUSIVE else "a coin 50"
    return f"{_judged(report)}: attackers {found}, {ending}. {report.coverage}".rstrip()


def verdict_details(report: Judgement, attribute: str) -> list[str]:
    """The bounds, the rows needed and the method."""
    lines = [f"Our {_found(report, attribute)}.{_clue(report)}"]
    if _has_many_groups(report):
        first, second = report.best.groups
        lines.append(f"Those groups are “{first}” and “{second}”.")
    lines.append(f"The true figure could be {range_in_100(report)}.")
    if report.threshold is not None and report.verdict == INCONCLUSIVE:
        if report.upper <= report.threshold:
            lines.append(f"That is within the limit, but {_doubt(report, report.threshold)}.")
        lines.append(_outlook(report))
    lines.append(
        f"{best_contest(report)} A limit is met only if the whole range is within it, with room to "
        "spare for attackers that have more rows."
    )
    return [*lines, *attribute_lines(report)]


def best_contest(report: Judgement) -> str:
    """Where the quoted figure comes from. Rows may take turns at being learned from and scored."""
    best = report.best
    kind = "of the censor's training rows" if best.on_training_rows else "rows"
    return (
        f"That attacker was tested on {best.scored_rows or report.rows:,} {kind}, and for each "
        f"one it had learned from {best.learned_from:,} other rows."
    )


def headline(report: Judgement, attribute: str) -> str:
    """The verdict in full, for where nothing can be folded away."""
    return f"{_verdict(report, attribute)}{_clue(report)} {report.coverage}".rstrip()


def coverage(covered: list[str], left_out: dict[str, int], *, is_censored: bool = True) -> str:
    """Of a verdict that leaves out some groups, which are given with their rows. Else empty."""
    if not left_out:
        return ""
    judged = _listed([f"“{name}”" for name in covered])
    small = _listed(
        [f"“{name}” ({n:,} row{'' if n == 1 else 's'})" for name, n in left_out.items()]
    )
    fate = "Censored, but too few" if is_censored else "Too few"
    return f"The verdict covers {judged}. {fate} to judge: {small}."


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _has_many_groups(report: Judgement) -> bool:
    return len({(each.attribute, *each.groups) for each in report.contests}) > 1


def _clue(report: Judgement) -> str:
    if not report.clue or report.verdict == MET:
        return ""
    return f" Its best clue is “{report.clue}”. {report.remedy or ''}".rstrip()


def _judged(report: Judgement) -> str:
    assert report.threshold is not None and report.verdict is not None
    return f"The limit of {report.threshold * 100:.4g} in 100 is {VERDICT_WORDS[report.verdict]}"


def _found(report: Judgement, attribute: str) -> str:
    where = " in the rows that the censor was trained on" if report.best.on_training_rows else ""
    return (
        f"best attacker guesses {attribute} right {in_100(report.leakage)} times in 100{where}, "
        f"where a {coin(report)}"
    )


def _verdict(report: Judgement, attribute: str) -> str:
    found = _found(report, attribute)
    if report.threshold is None or report.verdict is None:
        return f"Our {found}."
    verdict = _judged(report)
    if report.verdict != INCONCLUSIVE:
        return f"{verdict}: our {found}."
    return f"{verdict}: our {found}, but {_doubt(report, report.threshold)}. {_outlook(report)}"


def _doubt(report: Judgement, threshold: float) -> str:
    if report.upper > threshold:
        return f"the true figure could be {range_in_100(report)}"
    if report.needs_certificate and report.certificate is not None:
        return f"the certificate covers only {in_100(report.lowest_met)}"
    cause = "were still improving" if report.is_improving else "had few rows to learn from"
    return f"the attackers {cause}, and better ones might reach {in_100(report.lowest_met)}"


def _outlook(report: Judgement) -> str:
    needed = report.rows_needed or 0
    if needed > _MOST_TIMES_THE_ROWS * report.rows:
        return (
            "The leak is so close to the limit that it could fall either way, even with many more "
            "rows. A looser limit settles it."
        )
    return (
        f"About {needed:,} rows instead of {report.rows:,} would probably show that it is "
        f"{report.likely_verdict}."
    )


def attribute_lines(report: Judgement) -> list[str]:
    """With several protected columns, a line for each and one for their combinations."""
    parts = report.by_attribute()
    if len(parts) < 2:
        return []
    joint, *columns = parts
    names = {column: f"{column} alone" for column in columns}
    names[joint] = f"{joint.replace(JOINER, ' and ')} in combination"
    lines = []
    for attribute, name in names.items():
        part = parts[attribute]
        verdict = f", {VERDICT_WORDS[part.verdict]}" if part.verdict else ""
        lines.append(f"{name}: {in_100(part.leakage)} in 100 ({range_in_100(part)}){verdict}.")
    return lines
