"""Knobbout (2022): its published figures and its claims."""

from fairviz.explore.regrouping import Regrouping, TopicTable
from fairviz.papers.claims import (
    DID_NOT_HOLD,
    HELD,
    TOO_CLOSE,
    UNTESTED,
    Claim,
    Finding,
    hide,
    hides_more,
    keeps_more,
)
from fairviz.papers.reruns import (
    KEPT,
    LOGISTIC,
    NETWORK,
    Criterion,
    Rerun,
    attribute_accuracy,
)

ONE_STAGE, THREE_STAGES = "ALFR-DS(1)", "ALFR-DS(3)"
ALFR_LR, ALFR_MLP = "ALFR (LR)", "ALFR (MLP)"

# The accuracies of LR and of an MLP, over ten repeats.
TABLE_2 = {
    "MNIST": {
        ONE_STAGE: ("0.91 ± 0.01", "0.98 ± 0.01"),
        "ALFR-DS(2)": ("0.9 ± 0.0", "0.95 ± 0.01"),
        THREE_STAGES: ("0.91 ± 0.0", "0.93 ± 0.02"),
        ALFR_LR: ("0.92 ± 0.03", "0.95 ± 0.01"),
        ALFR_MLP: ("0.93 ± 0.02", "0.95 ± 0.01"),
        "Uncensored": ("0.96 ± 0.0", "0.99 ± 0.0"),
    },
    "IMDb": {
        ONE_STAGE: ("0.58 ± 0.03", "0.61 ± 0.04"),
        "ALFR-DS(2)": ("0.53 ± 0.02", "0.54 ± 0.02"),
        THREE_STAGES: ("0.53 ± 0.03", "0.53 ± 0.03"),
        ALFR_LR: ("0.62 ± 0.14", "0.65 ± 0.13"),
        ALFR_MLP: ("0.68 ± 0.12", "0.69 ± 0.12"),
        "Uncensored": ("0.79 ± 0.01", "0.81 ± 0.0"),
    },
}
# IMDb's eight largest topics.
TABLE_1 = {
    "uncensored": (
        "acting, bad, script",
        "role, actress, performance",
        "film, images, art",
        "worst, waste, bad",
        "book, felt, read",
        "great, recommend, excellent",
        "funny, comedy, laugh",
        "police, gang, cop",
    ),
    "censored": (
        "acting, cinematography, actors",
        "movie, watch, waste",
        "actor, cast, performance",
        "saw, watched, documentary",
        "horror, scary, gore",
        "action, fight, movies",
        "funny, laugh, comedy",
        "musical, dancing, actress",
    ),
}
N_TOPICS_SHOWN = 8
_FEWEST_SEEDS = 3


def _varies_more(rerun: Rerun, measure: Criterion, label: str, other: str) -> Finding:
    """Twice as much, at least. The paper's deviations are four times apart."""
    own, rival = (measure.values(rerun.figures(each)) for each in (label, other))
    if min(len(own), len(rival)) < _FEWEST_SEEDS:
        return Finding(UNTESTED, f"that takes at least {_FEWEST_SEEDS} seeds")
    own_spread, rival_spread = own.std(ddof=1), rival.std(ddof=1)
    evidence = (
        f"from seed to seed the accuracy deviates by {100 * own_spread:.1f} points after "
        f"“{label}”, and by {100 * rival_spread:.1f} after “{other}”"
    )
    return Finding(HELD if own_spread > max(2 * rival_spread, 0.01) else DID_NOT_HOLD, evidence)


_ACCURACY = attribute_accuracy(LOGISTIC, NETWORK)
OF_DIGITS = Claim(
    "ALFR loses more of the images than ALFR-DS.", keeps_more, KEPT, (THREE_STAGES, ALFR_LR)
)
OF_ERRORS = Claim(
    "ALFR-DS reconstructs better than ALFR.", keeps_more, KEPT, (THREE_STAGES, ALFR_MLP)
)
OF_ACCURACIES = (
    Claim("Three stages bring the attribute near chance.", hide, _ACCURACY, (THREE_STAGES,)),
    Claim(
        "ALFR-DS censors better than ALFR.",
        hides_more,
        _ACCURACY,
        (THREE_STAGES, ALFR_LR, ALFR_MLP),
    ),
    Claim("More stages censor more.", hides_more, _ACCURACY, (THREE_STAGES, ONE_STAGE)),
)
OF_STABILITY = Claim(
    "On reviews, ALFR is unstable.", _varies_more, _ACCURACY, (ALFR_MLP, THREE_STAGES)
)
OF_TOPICS = "After censoring, the topics no longer centre on sentiment."


def topics_finding(found: Regrouping) -> Finding:
    """By the words in the largest topics' names, and by the skew of all the topics."""
    if found.after is None:
        return Finding(DID_NOT_HOLD, "too little of the texts is left for topics to mean anything")
    tables = found.before, found.after
    words = [_telling_words(table, found.telling) for table in tables]
    skews = [max(0.0, table.skew - table.chance_skew) for table in tables]
    evidence = (
        f"the words in these names that go with sentiment went from {words[0]} to {words[1]}, and "
        f"the skew of all topics from {found.before.skew:.0%} to {found.after.skew:.0%}, where "
        f"chance gives {found.after.chance_skew:.0%}"
    )
    measures = "the topics' names", "the mix of reviews in each topic"
    return Finding(_is_halved(*words), evidence, _is_halved(*skews), measures)


def _telling_words(table: TopicTable, telling: list[str]) -> int:
    return sum(word in telling for row in table.rows[:N_TOPICS_SHOWN] for word in row.words)


def _is_halved(before: float, after: float) -> str:
    if not before:
        return TOO_CLOSE
    return HELD if after <= before / 2 else DID_NOT_HOLD
