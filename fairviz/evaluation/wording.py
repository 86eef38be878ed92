"""An audit in plain sentences, all in one unit: right guesses in 100."""

import math

from fairviz.evaluation.judgement import Judgement
from fairviz.evaluation.verdicts import INCONCLUSIVE, MET, NOT_MET
from fairviz.groups import JOINER

VERDICT_WORDS = {MET: "met", NOT_MET: "not met", INCONCLUSIVE: "not proven"}
_MOST_TIMES_THE_ROWS = 20  # beyond this, a count of rows is more precise than the evidence


def limit_in_100(threshold: float) -> str:
    """Rounded up to the half point that a slider can reach.

    >>> limit_in_100(0.5712)
    '57.5'
    """
    return f"{math.ceil(round(200 * threshold, 6)) / 2:g}"


def range_in_100(report: Judgement) -> str:
    return f"{report.lower * 100:.1f} to {report.upper * 100:.1f}"


def headline(report: Judgement, attribute: str) -> str:
    clue = f" Its best clue is “{report.clue}”." if report.clue and report.verdict != MET else ""
    return _verdict(report, attribute) + clue


def _verdict(report: Judgement, attribute: str) -> str:
    where = " in the rows that the censor was trained on" if report.best.on_training_rows else ""
    found = (
        f"best attacker guesses {attribute} right {report.leakage * 100:.0f} times in 100{where}, "
        "where a coin gets 50"
    )
    if report.threshold is None or report.verdict is None:
        return f"Our {found}."
    verdict = f"The limit of {report.threshold * 100:.4g} in 100 is {VERDICT_WORDS[report.verdict]}"
    if report.verdict != INCONCLUSIVE:
        return f"{verdict}: our {found}."
    return f"{verdict}: our {found}, but {_doubt(report, report.threshold)}. {_outlook(report)}"


def _doubt(report: Judgement, threshold: float) -> str:
    if report.upper > threshold:
        return f"the true figure could be {range_in_100(report)}"
    if report.certificate is not None:
        return f"the certificate covers only {report.lowest_met * 100:.1f}"
    cause = "were still improving" if report.is_improving else "had few rows to learn from"
    return f"the attackers {cause}, and better ones might reach {report.lowest_met * 100:.1f}"


def _outlook(report: Judgement) -> str:
    needed = report.rows_needed or 0
    if needed > _MOST_TIMES_THE_ROWS * report.rows:
        return "It is so close to the limit that more rows are unlikely to settle it either way."
    return (
        f"About {needed:,} test rows instead of {report.rows:,} would probably show that it is "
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
        lines.append(f"{name}: {part.leakage * 100:.1f} in 100 ({range_in_100(part)}){verdict}.")
    return lines
