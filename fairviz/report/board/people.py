"""Who gains and who loses an approval. A dot is a share of a group, so it is nobody's row."""

from typing import NamedTuple

from fairviz.decisions.findings import rate_text
from fairviz.decisions.rates import FOUR_FIFTHS, GroupRate
from fairviz.evaluation.wording import in_100
from fairviz.groups import FEWEST_PEOPLE
from fairviz.pipeline.approvals import Policy
from fairviz.report.board import Json

_MOST_DOTS, _DOTS_IN_A_ROW = 400, 50


class Move(NamedTuple):
    """How much of a group gains an approval, and how much loses one."""

    before: GroupRate
    after: GroupRate
    gained: float  # shares of the group
    lost: float

    @property
    def counts(self) -> tuple[int, int]:
        return round(self.after.rows * self.gained), round(self.after.rows * self.lost)


def people_key(policy: Policy) -> Json:
    """What is the same at every position."""
    n_dots = _dots_each(policy)
    n_small = sum(not _is_drawn(group) for group in policy.before.groups)
    omitted = f" {n_small} small group(s) are not drawn." if n_small else ""
    return {
        "title": "Who is approved",
        "rows": n_dots // _DOTS_IN_A_ROW,
        "fates": [
            ("kept", "still approved"),
            ("lost", "newly declined"),
            ("gained", "newly approved"),
            ("neither", "still declined"),
        ],
        "note": (
            f"{policy.sentence} A dot is 1 in {n_dots} of a group. "
            f"The orange mark is four fifths of the highest rate.{omitted}"
        ),
    }


def people(policy: Policy) -> Json:
    n_dots, found = _dots_each(policy), moves(policy)
    return {
        "groups": [_group(move, n_dots) for move in found if _is_drawn(move.after)],
        "line": FOUR_FIFTHS * policy.after.highest.rate,
        "moves": _moves_text(found),
        "errors": errors_text(policy),
    }


def moves(policy: Policy) -> list[Move]:
    """Of each group that is large enough to be named."""
    gains, found = policy.gains(), []
    for before, after in zip(policy.before.groups, policy.after.groups, strict=True):
        if after.rows >= FEWEST_PEOPLE:
            gained = gains[after.name]
            found.append(Move(before, after, gained, max(0.0, before.rate + gained - after.rate)))
    return found


def best_first(found: list[Move]) -> list[Move]:
    return sorted(found, key=lambda move: move.lost - move.gained)


def _is_drawn(group: GroupRate) -> bool:
    return group.is_compared and group.rows >= FEWEST_PEOPLE


def _dots_each(policy: Policy) -> int:
    n_groups = max(2, sum(map(_is_drawn, policy.before.groups)))
    return _DOTS_IN_A_ROW * max(1, _MOST_DOTS // _DOTS_IN_A_ROW // n_groups)


def _group(move: Move, n_dots: int) -> Json:
    before, after, gained, lost = move
    # The dots that were approved before stay the same ones at every position.
    n_before = round(n_dots * before.rate)
    n_lost = min(n_before, round(n_dots * lost))
    n_gained = min(n_dots - n_before, round(n_dots * gained))
    return {
        "name": after.name,
        "before": f"{in_100(before.rate)}%",
        "after": f"{in_100(after.rate)}%",
        "exact": f"Before: {rate_text(before)}. After: {rate_text(after)}.",
        "bar": [round(share, 4) for share in (after.rate, after.lower, after.upper)],
        "dots": [
            ("kept", n_before - n_lost),
            ("lost", n_lost),
            ("gained", n_gained),
            ("neither", n_dots - n_before - n_gained),
        ],
    }


def _moves_text(found: list[Move]) -> str:
    if not found:
        return ""
    if not any(any(move.counts) for move in found):
        return "Nobody gains or loses an approval."
    return "\n".join(
        f"Of the {group.rows:,} in “{group.name}”, {gained:,} gain{'s' if gained == 1 else ''} an "
        f"approval and {lost:,} lose{'s' if lost == 1 else ''} one."
        for group, (gained, lost) in ((move.after, move.counts) for move in best_first(found))
    )


def errors_text(policy: Policy) -> str:
    """What gets worse, or else that these two figures do not."""
    figures = [
        ("the gap in errors between groups", policy.error_gaps(), " points"),
        ("wrong approvals", policy.wrong_shares(), " in 100"),
    ]
    worse: list[str] = []
    steady: list[str] = []
    for name, (before, after), unit in figures:
        if before is None or after is None:
            continue
        then, now = in_100(before), in_100(after)
        (worse if float(now) > float(then) else steady).append(f"{name}, {then} → {now}{unit}")
    parts = {"Worse": worse, "No worse": steady}
    return " ".join(f"{word}: {'; '.join(found)}." for word, found in parts.items() if found)
