"""The leak of masked texts at every share of their words, from attacks at a few."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr, ndtri

from fairviz import progress
from fairviz.censors.text.leanings import SHARES, Leanings
from fairviz.data import embedding
from fairviz.data.words import masked
from fairviz.evaluation.attackers.panel import LOOKUP, NEIGHBOURS, TEXT_READERS, WORD_READERS
from fairviz.evaluation.bounds import standard_error
from fairviz.evaluation.contests import Contest
from fairviz.evaluation.folds import cross_fit
from fairviz.evaluation.reading import read_texts
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.steering import attack_folds
from fairviz.groups import Groups, cap_groups

# Places in `SHARES`. The sentence model is slow, so it reads the texts at only three, and once
# more where the words alone first tell nothing.
_PROBED, _PROBED_IN_FULL = (0, 1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 40, 50), (0, 20, 50)
_QUICK, _FULL = (*WORD_READERS, LOOKUP), (*TEXT_READERS, LOOKUP, NEIGHBOURS)
_QUICK_NAMES = {adversary.name for adversary in _QUICK}
_FULL_COST = 15  # in quick attacks
_MOST_ROWS = 2_000  # to score, and as many to learn from


@dataclass(frozen=True)
class MaskingCurve:
    steps: list[int]  # the places in `SHARES` that were attacked
    probes: list[AuditReport]
    signals: np.ndarray  # as in `Leanings`

    @classmethod
    def of(
        cls,
        column: str,
        texts: Sequence[str],
        words_of_texts: Sequence[list[str]],
        groups: Groups,
        model: str,
        seed: int,
    ) -> "MaskingCurve":
        """Half of the texts choose the words, and the other half is scored.

        Cross-fitting would flatter: a word that chance spared is one that looks idle in every fold.
        """
        most = _MOST_ROWS // groups.n_groups
        scored, known = groups.split((1, 1), seed)
        leanings = Leanings.of([words_of_texts[row] for row in known], groups.take(known), model)
        scored, known = (p[cap_groups(groups.index[p], most, seed)] for p in (scored, known))
        rows = np.r_[scored, known]
        words = np.array(sorted({word for row in rows for word in words_of_texts[row]}), object)
        levels, groups = leanings.levels(words.tolist(), model), groups.take(rows)
        plan = cross_fit(groups, len(scored), 2, seed, np.arange(len(scored), len(rows)))

        def probe(step: int, *, is_full: bool) -> AuditReport:
            hidden = set(words[levels <= SHARES[step]])
            shown = [masked(texts[row], hidden) for row in rows]
            with progress.span(0, 0.8):
                vectors = embedding.embed_whole(shown, model) if is_full else None
            with progress.span(0.8, 1):
                reading = read_texts(column, shown, vectors)
                return attack_folds(reading, groups, plan, seed, _FULL if is_full else _QUICK)

        probes: list[AuditReport] = []
        costs = [_FULL_COST if step in _PROBED_IN_FULL else 1 for step in _PROBED]
        for number, step in enumerate(_PROBED):
            message = f"Attacking the texts with {SHARES[step]:.0%} of the words masked"
            with progress.span(*progress.share(number, costs), message):
                report = probe(step, is_full=step in _PROBED_IN_FULL)
                is_first_silence = report.lower <= 0.5 and all(p.lower > 0.5 for p in probes)
                if is_first_silence and step not in _PROBED_IN_FULL:
                    report = probe(step, is_full=True)
                probes.append(report)
        return cls(list(_PROBED), probes, leanings.signals)

    def report(self, step: int) -> AuditReport:
        """The quick attackers keep their last score, and the slow ones' is interpolated."""
        last = self.probes[np.searchsorted(self.steps, step, side="right") - 1]
        quick = [contest for contest in last.contests if contest.adversary in _QUICK_NAMES]
        slow = {
            place: contests
            for place, probe in zip(self.steps, self.probes, strict=True)
            if (contests := [c for c in probe.contests if c.adversary not in _QUICK_NAMES])
        }
        start, end = max(n for n in slow if n <= step), min(n for n in slow if n >= step)
        fall = self.signals[start] - self.signals[end]
        way = (self.signals[start] - self.signals[step]) / fall if fall else 0.0
        between = [_between(a, b, way) for a, b in zip(slow[start], slow[end], strict=True)]
        return replace(last, contests=quick + between)

    def weakest(self, threshold: float, margin: float) -> int:
        """The first step whose upper bound is that far under it, or is about as low as any."""
        reports = [self.report(step) for step in range(len(SHARES))]
        ceilings = np.array([report.upper for report in reports])
        if ceilings[0] <= threshold - margin:
            return 0
        # Made to fall throughout, so that a lucky dip cannot pass.
        falling = isotonic_regression(ceilings, increasing=False).x
        ceilings = np.maximum(ceilings, falling)
        good_enough = ceilings.min() + standard_error(reports[0].best.rows) / 2
        if ceilings.min() <= threshold:
            good_enough = min(good_enough, threshold)
        return int(np.argmax(ceilings <= max(threshold - margin, good_enough)))


def _between(start: Contest, end: Contest, way: float) -> Contest:
    """A linear attacker's score is about the normal integral of the signal that is left."""
    rows = np.array(start.rows)
    first, last = (ndtri((np.array(c.hits) + 0.5) / (rows + 1)) for c in (start, end))
    hits = ndtr(first + way * (last - first)) * (rows + 1) - 0.5
    return replace(
        start,
        hits=hits.round().astype(int).tolist(),
        accuracy=start.accuracy if way == 0 else None,
        design_effect=max(start.design_effect, end.design_effect),
    )
