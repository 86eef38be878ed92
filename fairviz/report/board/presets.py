"""Three limits worth a look, each with its consequence."""

from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.pipeline.choice import Choice
from fairviz.report.board import Json
from fairviz.report.headlines import headlines

_SMALL_COST = 2  # points


def presets(picks: list[Choice], is_met: list[bool]) -> list[Json]:
    """Both lists have an entry for each position. A preset only leads to a limit that is met."""
    met = [number for number in range(len(picks)) if is_met[number]]

    def preset(title: str, positions: list[int], otherwise: str) -> Json:
        if not positions:
            return {"title": title, "position": None, "consequence": otherwise}
        first = positions[0]
        return {"title": title, "position": first, "consequence": _consequence(picks[first])}

    unproven = "No limit can be proved."
    mildest = picks[-1]
    if all(each is mildest for each in picks):  # a limit can only change the verdict
        return [preset("The strictest limit that is met", met, unproven)]

    title = "Change nothing" if mildest.chosen.is_left_alone else "Change the least"
    least = preset(title, [number for number in met if picks[number] is mildest], unproven)

    if mildest.policy:
        fair = [number for number in reversed(met) if _reaches_four_fifths(picks[number])]
        middle = preset("Reach four fifths", fair, "No proved limit gets there.")
    else:
        cheap = [number for number in met if _is_cheap(picks[number])]
        title = f"Give up {_SMALL_COST} points at most"
        middle = preset(title, cheap, "No proved limit costs so little.")
    return [preset("Hide all that we can", met, unproven), middle, least]


def _reaches_four_fifths(choice: Choice) -> bool:
    return choice.policy is not None and choice.policy.after.ratio.value >= FOUR_FIFTHS


def _is_cheap(choice: Choice) -> bool:
    cost = _cost(choice)
    lost_words = [100 * (1 - text.words_left) for text in choice.chosen.fit.texts]
    return cost is not None and max([cost, *lost_words]) <= _SMALL_COST


def _cost(choice: Choice) -> float | None:
    """In points, from the second card's figures as they are rounded there."""
    cards = headlines(choice)
    return round(float(cards[1].before) - float(cards[1].after), 1) if len(cards) > 1 else None


def _consequence(choice: Choice) -> str:
    parts = [f"Guessed {headlines(choice)[0].after} in 100"]
    if policy := choice.policy:
        parts.append(f"ratio {policy.after.ratio.value:.2f}")
    if (cost := _cost(choice)) is not None and cost > 0:
        parts.append(f"costs {cost:g} point{'' if cost == 1 else 's'}")
    elif cost is not None and not choice.account.text_note:
        parts.append("no cost")
    return ", ".join([*parts, *(text.summary for text in choice.chosen.figures.changed_texts)])
