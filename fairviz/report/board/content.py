"""All that the board shows, as JSON.

A position is one limit. A scene is one pick, which neighbouring positions often share.
"""

from dataclasses import asdict
from itertools import groupby

from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.evaluation.wording import in_100
from fairviz.pipeline.choice import Choice
from fairviz.report.account import Account
from fairviz.report.board import Json
from fairviz.report.board.examples import changed_texts, examples
from fairviz.report.board.people import people, people_key
from fairviz.report.limits import loosest_with_ratio
from fairviz.report.metrics import (
    IMPACT_RATIO,
    LEAKAGE,
    headlines,
    main_metric,
    points_lost,
    sides,
    text_note,
)
from fairviz.store.figures import LIMITS
from fairviz.store.spec import DEFAULT_THRESHOLD

_SHORTEST_LABELLED = 5  # positions
_STRETCHES = {
    "unproven": "Cannot be proved",
    "changed": "Proved, by changing the data",
    "unchanged": "Nothing needs to change",
}

_SMALL_COST = 2  # points


def start_of(choice: Choice) -> int:
    """The position nearest to its limit."""
    limit = choice.threshold or DEFAULT_THRESHOLD
    return min(range(len(LIMITS)), key=lambda number: abs(LIMITS[number] - limit))


def is_on_the_track(choice: Choice) -> bool:
    """If so, its board is also that of every other limit."""
    return choice.threshold in LIMITS and choice.terms.point is None and not choice.file_audit


def board(choice: Choice, *, with_rows: bool) -> Json:
    """Without rows, it holds nothing about any one person."""
    choices = [choice.at(limit) for limit in LIMITS]
    stretches = _stretches(choices)
    choices[start_of(choice)] = choice  # it may be picked by hand, or lie between two limits

    scene_numbers: dict[tuple[str, int | None, int], int] = {}
    scenes: list[Choice] = []
    positions = []
    for each in choices:
        pick = each.chosen.key, each.chosen.step, each.choices
        number = scene_numbers.setdefault(pick, len(scenes))
        if number == len(scenes):
            scenes.append(each)
        positions.append(_position(each) | {"scene": number})

    picks = [scenes[position["scene"]] for position in positions]
    return {
        "label": "The limit: most right guesses allowed, in 100",
        "out_of_touch": "The page has lost touch with fairviz. This limit is not saved yet.",
        "positions": positions,
        "scenes": [_scene(each) for each in scenes],
        "stretches": stretches,
        "presets": _presets(picks, [each.report.verdict == MET for each in choices]),
        "people": people_key(choice.policy) if choice.policy else None,
    } | (_examples(scenes) if with_rows else {"examples": None, "texts": None})


def _examples(scenes: list[Choice]) -> Json:
    """A table's free text has a panel of its own, which is the only one if nothing else changes."""
    picks = [each.chosen for each in scenes]
    texts = changed_texts(picks) if scenes[0].data.kind == "table" else None
    has_rows = texts is None or any(map(_changes_cells, scenes))
    return {"examples": examples(picks) if has_rows else None, "texts": texts}


def _changes_cells(choice: Choice) -> bool:
    changes = choice.chosen.figures.changes
    return changes is None or bool(changes.dropped) or Account.of(choice).is_repaired


def _position(choice: Choice) -> Json:
    account, limit = Account.of(choice), choice.threshold
    room = account.room if choice.data.kind == "table" else None
    remarks = filter(None, [room, account.advice, account.offer, choice.explanation])
    return {
        "limit": limit,
        "text": f"{limit * 100:.4g}" if limit else "none",
        "verdict": account.tone,
        "margin": _margin(choice.report),
        "line": account.verdict_line,
        "details": [*account.verdict_details, *remarks],
    }


def _margin(report: AuditReport) -> Json:
    """Its length is a share of the track, and ends at the limit."""
    margin = report.lowest_met - report.leakage
    return {
        "length": round(margin / (LIMITS[-1] - LIMITS[0]), 4),
        "text": (
            f"To prove a limit on {report.rows:,} rows, the attackers must stay "
            f"{in_100(margin)} points below it."
        ),
    }


def _scene(choice: Choice) -> Json:
    return {
        "cards": [asdict(each) for each in headlines(*sides(choice))],
        "people": people(choice.policy) if choice.policy else None,
        "warnings": Account.of(choice).warnings,
    }


def _stretches(choices: list[Choice]) -> list[Json]:
    """The parts of the track, from left to right."""

    def kind_of(choice: Choice) -> str:
        if choice.report.verdict != MET:
            return "unproven"
        return "unchanged" if choice.chosen.is_left_alone else "changed"

    stretches = []
    for kind, members in groupby(choices, kind_of):
        length = len(list(members))
        label = _STRETCHES[kind] if length >= _SHORTEST_LABELLED else ""
        stretches.append({"kind": kind, "label": label, "length": length})
    return stretches


def _presets(picks: list[Choice], is_met: list[bool]) -> list[Json]:
    """Both lists have an entry for each position. A preset only leads to a limit that is met."""
    met = [number for number in range(len(picks)) if is_met[number]]

    def preset(title: str, positions: list[int], otherwise: str) -> Json:
        if not positions:
            return {"title": title, "position": None, "consequence": otherwise}
        first = positions[0]
        return {"title": title, "position": first, "consequence": _consequence(picks[first])}

    unproven = "No limit can be proved."
    mildest = picks[-1]
    if all(each.hides_next_to_nothing for each in picks):
        return [preset("This method hides next to nothing", [], "Try the recommended one.")]
    if all(each is mildest for each in picks):  # a limit can only change the verdict
        return [preset("The strictest limit that is met", met, unproven)]

    title = "Change nothing" if mildest.chosen.is_left_alone else "Change the least"
    least = preset(title, [number for number in met if picks[number] is mildest], unproven)

    if mildest.policy:
        found = loosest_with_ratio(mildest, FOUR_FIFTHS)
        fair = [LIMITS.index(found.limit)] if found.limit else []
        title = "Reach four fifths for sure" if found.is_proven else "Come nearest to four fifths"
        middle = preset(title, fair, "No proved limit gets there.")
    else:
        cheap = [number for number in met if _is_cheap(picks[number])]
        title = f"Give up {_SMALL_COST} points at most"
        middle = preset(title, cheap, "No proved limit costs so little.")
    return [preset("Hide all that we can", met, unproven), middle, least]


def _is_cheap(choice: Choice) -> bool:
    cost = points_lost(*sides(choice))
    return cost is not None and cost <= _SMALL_COST


def _consequence(choice: Choice) -> str:
    before, after = sides(choice)
    parts = [f"Guessed {LEAKAGE.number(after)} {LEAKAGE.unit}"]
    if IMPACT_RATIO.suits(after):
        parts.append(f"ratio {IMPACT_RATIO.number(after)}")
    metric = main_metric(after)
    if metric:
        # Rounded as the cards above it are, so that the figures add up.
        then, now = (round(100 * max(0.0, metric.value(s) or 0.0), 1) for s in (before, after))
        if (cost := round(then - now, 1)) > 0:
            parts.append(f"costs {cost:g} point{'' if cost == 1 else 's'}")
        elif not text_note(after):
            parts.append("no cost")
    return ", ".join([*parts, *(text.summary for text in choice.after.changed_texts)])
