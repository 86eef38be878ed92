"""Carrying rows from their source's distribution onto their target's, column by column."""

import itertools

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from fairviz.censors.repair.chain import Chain
from fairviz.censors.repair.exposure import Assignment

# A cell's fate: it changes only if need be, never, or with no regard to what it held.
CARRIED, STAYS, REDRAWN = 0, 1, 2

_SURELY_ABSENT = 6.0  # rows expected by chance; a pair that has none is ruled out
_ROWS_PER_RULE = 8  # for each token, to believe that one column decides another
_PENALTY = 12.0  # on the logits, for each pair that is ruled out


def impossible_pairs(tokens: np.ndarray, sizes: list[int]) -> list[Tensor]:
    """For each column, (all earlier columns' tokens, its tokens): which never occur together."""
    found = [[np.zeros((0, size), bool)] for size in sizes]
    for earlier, later in itertools.combinations(range(len(sizes)), 2):
        shape = sizes[earlier], sizes[later]
        pairs = tokens[:, earlier] * shape[1] + tokens[:, later]
        counts = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(tokens)
        is_rule = any((counts > 0).sum(axis=axis).max() == 1 for axis in (0, 1))
        is_rule &= len(tokens) >= _ROWS_PER_RULE * max(shape)
        found[later].append((counts == 0) & (is_rule | (expected >= _SURELY_ABSENT)))
    return [torch.from_numpy(np.vstack(parts)) for parts in found]


@torch.no_grad()
def transport(
    chain: Chain,
    impossible: list[Tensor],
    tokens: np.ndarray,
    fates: np.ndarray,
    assignment: Assignment,
    draws: np.ndarray,
    by_rank: int | None,
) -> np.ndarray:
    """The repaired tokens. `draws` is (rows, columns, 2). Column `by_rank` keeps its order."""
    old, n_rows = torch.from_numpy(tokens), len(tokens)
    # The original rows under their sources, and below them the repaired under their targets.
    cells = torch.cat([old, old])
    conditions = torch.tensor(np.r_[assignment.source, assignment.target])
    reading, writing = chain.tables(chain.reading), chain.tables(chain.writing)
    state, uniform = chain.start(conditions), torch.from_numpy(draws)
    for j in range(old.shape[1]):
        if j >= chain.n_given:
            earlier = cells[:, :j] + chain.offsets[:j]
            hidden = chain.hidden(state + chain.places[j])
            logits = chain.logits(j, hidden, writing[j], chain.scores[earlier], conditions)
            if impossible[j].any():
                logits -= _PENALTY * embedding_bag(earlier, impossible[j].float(), mode="sum")
            p, q = logits.softmax(1).split(n_rows)
            couple = _same_rank if j == by_rank else _least_change
            new = couple(p, q, old[:, j], uniform[:, j])
            fate = torch.from_numpy(fates[:, j])
            if (is_redrawn := fate == REDRAWN).any():
                new[is_redrawn] = _at_rank(q[is_redrawn], uniform[is_redrawn, j, 0])
            cells[n_rows:, j] = torch.where(fate == STAYS, old[:, j], new)
        state += reading[j][cells[:, j]]
    return cells[n_rows:].numpy()


def _same_rank(p: Tensor, q: Tensor, old: Tensor, draws: Tensor) -> Tensor:
    """The token at the same randomised rank in q as the old one has in p."""
    own, through = (each.gather(1, old[:, None])[:, 0] for each in (p, p.cumsum(1)))
    return _at_rank(q, (through - draws[:, 0] * own) / p.sum(1).clamp(min=1e-30))


def _at_rank(q: Tensor, rank: Tensor) -> Tensor:
    totals = q.cumsum(1)
    return (totals < (rank.clamp(1e-6, 1 - 1e-6) * totals[:, -1])[:, None]).sum(1)


def _least_change(p: Tensor, q: Tensor, old: Tensor, draws: Tensor) -> Tensor:
    """Keep a token with probability q/p, and carry p's surplus onto q's in order."""
    stays = draws[:, 1] * p.gather(1, old[:, None])[:, 0] <= q.gather(1, old[:, None])[:, 0]
    moves, new = ~stays, old.clone()
    gap = p[moves] - q[moves]
    shortage = (-gap).clamp(min=0) + 1e-6 * q[moves]  # rounding can leave no shortage at all
    new[moves] = _same_rank(gap.clamp(min=0), shortage, old[moves], draws[moves])
    return new
