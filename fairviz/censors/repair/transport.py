"""Moving rows from one of a trained chain's distributions to another, with the least change.

The chain is evaluated in NumPy, since PyTorch's overhead would be most of the time for one row.
"""

import numpy as np

from fairviz.censors.repair.chain import CONDITION_GAIN, FLATTEST, SHARPEST, Chain
from fairviz.censors.repair.exposure import Assignment

# A cell's fate: it changes only if need be, never, or with no regard to what it held.
CARRIED, STAYS, REDRAWN = 0, 1, 2

_PENALTY = np.float32(12)  # on the logits, for each pair that is ruled out


def softmax(logits: np.ndarray) -> np.ndarray:
    odds: np.ndarray = np.exp(logits - logits.max(1, keepdims=True))
    odds /= odds.sum(1, keepdims=True)
    return odds


class Conditional:
    """One column's distribution given the earlier ones: `Chain.logits`, less impossible pairs."""

    def __init__(self, chain: Chain, j: int, impossible: np.ndarray) -> None:
        own = {name: values.numpy() for name, values in chain.state_dict().items()}
        starts = np.cumsum([0, *chain.sizes])
        self.j, self.is_ordered, self.place = j, chain.is_ordered[j], own["places"][j]
        self.body, self.body_bias = own["body"].T, own["body_bias"]
        self.writing, self.prior = chain.tables(chain.writing)[j].numpy().T, chain.priors[j].numpy()
        self.leanings = CONDITION_GAIN * own["leanings"][:, starts[j] : starts[j + 1]]
        self.gaussian, self.shifts = own["gaussians"][j].T, CONDITION_GAIN * own["shifts"][:, j]
        self.slopes, self.fitted_slopes = own["slopes"][j, :j], own["fitted_slopes"][j, :j]
        self.unit, self.statistics = own["spread_units"][j], chain.statistics[j].numpy()
        self.log_spread = np.log(self.unit) + own["log_spreads"][j]
        by_column = enumerate(np.split(impossible, starts[1:j]))
        self.penalties = {earlier: _PENALTY * pairs for earlier, pairs in by_column if pairs.any()}

    def chances(
        self, state: np.ndarray, cells: np.ndarray, scores: np.ndarray, conditions: np.ndarray
    ) -> np.ndarray:
        """(rows, tokens)."""
        hidden = np.maximum(np.maximum(state + self.place, 0) @ self.body + self.body_bias, 0)
        logits = hidden @ self.writing + self.prior
        if self.is_ordered:
            logits += self._natural(hidden, scores[:, : self.j], conditions) @ self.statistics
        else:
            logits += self.leanings[conditions]
        for earlier, penalties in self.penalties.items():
            logits -= penalties[cells[:, earlier]]
        return softmax(logits)

    def _natural(
        self, hidden: np.ndarray, scores: np.ndarray, conditions: np.ndarray
    ) -> np.ndarray:
        shift, widening = (hidden @ self.gaussian).T
        shift = shift + self.shifts[conditions] + scores @ self.slopes
        mean = scores @ self.fitted_slopes + self.unit * shift
        log_spread = np.minimum(np.maximum(self.log_spread + widening / 4, SHARPEST), FLATTEST)
        precision = np.exp(-2 * log_spread)
        constant = -(mean**2) * precision / 2 - log_spread
        return np.array([mean * precision, (1 - precision) / 2, constant]).T


class Transport:
    def __init__(self, chain: Chain, impossible: list[np.ndarray], by_rank: int | None) -> None:
        """Column `by_rank` keeps its order."""
        modelled = range(chain.n_given, len(chain.sizes))
        self.conditionals = {j: Conditional(chain, j, impossible[j]) for j in modelled}
        self.starts, self.by_rank = CONDITION_GAIN * chain.conditions.numpy(), by_rank
        self.reading = [table.numpy() for table in chain.tables(chain.reading)]
        self.scores = [own.numpy() for own in chain.scores.split(chain.sizes)]

    def __call__(
        self, tokens: np.ndarray, fates: np.ndarray, assignment: Assignment, draws: np.ndarray
    ) -> np.ndarray:
        """The repaired tokens. `draws` is (rows, columns, 2)."""
        # The original rows under their sources, and below them the repaired under their targets.
        cells, n_rows = np.concatenate([tokens, tokens]), len(tokens)
        conditions = np.concatenate([assignment.source, assignment.target])
        state, scores = self.starts[conditions], np.empty(cells.shape, np.float32)
        is_carried = (fates == CARRIED).all(axis=0)
        for j, old in enumerate(tokens.T):
            if conditional := self.conditionals.get(j):
                chances = conditional.chances(state, cells, scores, conditions)
                p, q = chances[:n_rows], chances[n_rows:]
                new = (_same_rank if j == self.by_rank else _least_change)(p, q, old, draws[:, j])
                if not is_carried[j]:
                    new = np.choose(fates[:, j], [new, old, _at_rank(q, draws[:, j, 0])])
                cells[n_rows:, j] = new
            state += self.reading[j][cells[:, j]]
            scores[:, j] = self.scores[j][cells[:, j]]
        return cells[n_rows:]


def _same_rank(p: np.ndarray, q: np.ndarray, old: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The token at the same randomised rank in q as the old one has in p."""
    own = np.arange(len(old)), old
    through = _running_sums(p)[own]
    return _at_rank(q, (through - draws[:, 0] * p[own]) / np.maximum(p.sum(1), 1e-30))


def _at_rank(q: np.ndarray, rank: np.ndarray) -> np.ndarray:
    totals = _running_sums(q)
    tokens: np.ndarray = (totals < (rank.clip(1e-6, 1 - 1e-6) * totals[:, -1])[:, None]).sum(1)
    return tokens


def _running_sums(chances: np.ndarray) -> np.ndarray:
    sums: np.ndarray = chances.cumsum(1, np.float64).astype(np.float32)
    return sums


def _least_change(p: np.ndarray, q: np.ndarray, old: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Keep a token with probability q/p, and carry p's surplus onto q's in order."""
    own, new = (np.arange(len(old)), old), old.copy()
    if (moves := draws[:, 1] * p[own] > q[own]).any():
        gap = p[moves] - q[moves]
        shortage = np.maximum(-gap, 0) + 1e-6 * q[moves]  # rounding can leave no shortage at all
        new[moves] = _same_rank(np.maximum(gap, 0), shortage, old[moves], draws[moves])
    return new
