"""A quick look at whether masking could work, before the sentence model reads masked texts."""

from collections.abc import Sequence

import numpy as np

from fairviz.censors.text.leanings import SHARES, Leanings
from fairviz.data.words import masked, words_of
from fairviz.evaluation.attackers.panel import WORD_READERS
from fairviz.evaluation.folds import cross_fit
from fairviz.evaluation.reading import read_texts
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.steering import attack_folds
from fairviz.groups import Groups, cap_groups

_MOST_ROWS = 1_500  # to score, and as many to learn from


def leak_at_most_masking(
    texts: Sequence[str], groups: Groups, model: str, seed: int
) -> AuditReport:
    """To the attackers that read only words. Half of the texts choose what is masked."""
    scored, known = groups.split((1, 1), seed)
    leanings = Leanings.of([words_of(texts[row]) for row in known], groups.take(known), model)
    most = _MOST_ROWS // groups.n_groups
    scored, known = (part[cap_groups(groups.index[part], most, seed)] for part in (scored, known))
    rows = np.r_[scored, known]
    words = np.array(sorted({word for row in rows for word in words_of(texts[row])}), object)
    hidden = set(words[leanings.levels(words.tolist(), model) <= SHARES[-1]])
    reading = read_texts("text", [masked(texts[row], hidden) for row in rows], None)
    plan = cross_fit(groups.take(rows), len(scored), 2, seed, np.arange(len(scored), len(rows)))
    return attack_folds(reading, groups.take(rows), plan, seed, WORD_READERS)
