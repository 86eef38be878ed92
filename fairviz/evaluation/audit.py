"""The audit that every verdict comes from. Each row is scored by adversaries that never saw it."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from fairviz.evaluation.attackers.lookup import informed_lookup
from fairviz.evaluation.attackers.panel import STANDARD, Adversary
from fairviz.evaluation.bounds import standard_error
from fairviz.evaluation.contests import ContestCurve
from fairviz.evaluation.curve import LeakCurve
from fairviz.evaluation.folds import AuditRows, cross_fit, cross_fit_among, halved
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.rounds import Round, RoundGuesses, play
from fairviz.evaluation.snapshots import Snapshots
from fairviz.evaluation.verdict import DOUBLINGS
from fairviz.groups import FEWEST_SCORED_ROWS, Groups

# Adversaries that learn at 0 know the rows that are not changed yet. Those that learn near the end
# know what the censor itself misses.
NEAR_THE_END = 0.9
_FEW_ROWS = 3_000  # in the smallest group; below this, check whether more rows would help
_MANY_ROWS = 5_000  # from here on, a fold that learns from a few more rows is no stronger
_ROWS_PER_COLUMN = 10  # with fewer, a censor can fit its own rows closely
_CLEARLY = 2.33  # standard errors


def attack_snapshots(
    snapshots: Snapshots,
    rows: AuditRows,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
    is_trained: np.ndarray | None = None,
) -> LeakCurve:
    """The leak at each of the strengths. The snapshots are of `rows`.

    `is_trained` marks the rows that a censor may have learned by heart. They and the others are
    then also judged apart, and either kind decides if it is clearly worse than the whole.
    """
    groups, n_scored = snapshots.groups, rows.n_scored
    scored = groups.take(slice(n_scored))
    scored.require_rows(FEWEST_SCORED_ROWS, "to audit")
    if n_scored < snapshots.n_rows:
        plan = cross_fit(groups, n_scored, 2, seed, np.arange(n_scored, snapshots.n_rows))
        others = [Round(cross_fit(groups, n_scored, 3, seed), adversaries)]
    else:
        plan, others = cross_fit(groups, n_scored, 4 if n_scored < _MANY_ROWS else 3, seed), []

    strengths = (0, NEAR_THE_END) if len(snapshots) > 1 else (1,)
    main = [Round(plan, adversaries, strength) for strength in strengths]
    has_few_rows = groups.take(plan[0].learn).independent_counts.min() < _FEW_ROWS
    halves = []
    if has_few_rows or rows.is_sampled:
        halves = [Round(halved(plan, groups, seed), adversaries, each) for each in strengths]
    kinds = _kinds_of_rows(groups, is_trained)
    apart = list(_rounds_apart(snapshots, kinds, adversaries, seed))

    answers = iter(play(snapshots, [*main, *others, *halves, *apart], seed))
    whole = list(itertools.islice(answers, len(main) + len(others)))
    with_half = list(itertools.islice(answers, len(halves)))
    contests = [each.contests() for each in whole]
    pooled = list(itertools.chain(*contests))
    guards = _guards([*whole, *answers], kinds, _best(pooled, -1))
    gains = _gains(snapshots, contests[: len(main)], [each.contests() for each in with_half])
    return LeakCurve.of([*pooled, *guards], scored, gains)


def attack(
    reading: Reading,
    groups: Groups,
    n_scored: int,
    seed: int,
    adversaries: Sequence[Adversary] = STANDARD,
) -> AuditReport:
    """Of rows that stand alone, at one strength. Those after `n_scored` are only learned from."""
    rows = AuditRows.of(groups, np.arange(n_scored), np.arange(n_scored, len(reading)))
    if rows.is_sampled:
        reading, groups = reading.take(rows.all), groups.take(rows.all)
    return attack_snapshots(Snapshots.of(reading, groups), rows, seed, adversaries).start


def _best(contests: list[ContestCurve], step: int) -> float:
    return float(max(each.scores[step] for each in contests))


def _gains(
    snapshots: Snapshots, whole: list[list[ContestCurve]], with_half: list[list[ContestCurve]]
) -> np.ndarray:
    """What each doubling of the rows would add, measured once at each end of the strengths."""
    gains = []
    for end in (0, -1):
        lines = snapshots.lines_at(snapshots.strengths[end], np.arange(snapshots.n_rows))
        clues, found = (
            [each.take(lines) for each in snapshots.reading.clues],
            _best(whole[end], end),
        )
        unlearned = (informed_lookup(clues, snapshots.groups) - found) / DOUBLINGS
        gains.append(max(unlearned, found - _best(with_half[end], end) if with_half else 0.0))
    return np.linspace(gains[0], gains[1], len(snapshots.strengths))


def _kinds_of_rows(groups: Groups, is_trained: np.ndarray | None) -> dict[bool, np.ndarray]:
    """By whether the censor was trained on them, if there are enough of both to judge apart."""
    if is_trained is None:
        return {}
    kinds = {kind: np.flatnonzero(is_trained == kind) for kind in (False, True)}
    fewest = min(groups.take(rows).counts.min() for rows in kinds.values())
    return kinds if fewest >= FEWEST_SCORED_ROWS else {}


def _rounds_apart(
    snapshots: Snapshots, kinds: dict[bool, np.ndarray], adversaries: Sequence[Adversary], seed: int
) -> Iterator[Round]:
    """One kind of row can blur what the adversaries would learn from the other."""
    width = snapshots.reading.numbers.shape[1]
    for is_trained, rows in kinds.items():
        if not is_trained or len(rows) < _ROWS_PER_COLUMN * width:
            plan = cross_fit_among(snapshots.groups, rows, 5 if is_trained else 3, seed)
            yield Round(plan, adversaries, NEAR_THE_END)


def _guards(
    rounds: list[RoundGuesses], kinds: dict[bool, np.ndarray], leakage: float
) -> Iterator[ContestCurve]:
    """The contests on any kind of row that is clearly worse than `leakage`, at full strength."""
    for answers, (is_trained, rows) in itertools.product(rounds, kinds.items()):
        if np.isin(rows, answers.round.rows).all():
            contests = answers.contests(rows, on_training_rows=is_trained, scored_rows=len(rows))
            if any(each.scores[-1] > leakage + _CLEARLY * _error(each) for each in contests):
                yield from contests


def _error(curve: ContestCurve) -> float:
    return standard_error(np.array(curve.contest.rows) / curve.contest.design_effect)
