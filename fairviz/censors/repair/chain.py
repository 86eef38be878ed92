"""The chain: each column's distribution given the earlier ones."""

import itertools
import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, linear

from fairviz.censors.repair.exposure import Assignment
from fairviz.censors.repair.tokens import Schema
from fairviz.nn import training as loop
from fairviz.nn.optimizer import Optimizer

_NEVER = -1e6  # the logit of a token that no training row has; far below any Gaussian's tail
SHARPEST, FLATTEST = -3.5, 1.0  # log σ; the first is about half a bin
_RIDGE_ROWS = 2.0
# What tells the conditions apart is all that the repair removes, so it must be learned well before
# the rest begins to overfit.
CONDITION_GAIN = 4.0

_LEARNING_RATE = 1e-2
_DECAY_ROWS, _WEIGHT_DECAYS = 3_000, (0.1, 1.0)  # fewer rows need more decay, within this range
_WARM_UP = 0.05  # of the training
_ROUNDS = 20  # each is a point on the training curve
# It is not stopped early: a half-trained chain leaks more than one that overfits.
_USUAL_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 20, 100, 700

_SURELY_ABSENT = 6.0  # rows expected by chance; a pair that has none is ruled out
_ROWS_PER_RULE = 8  # for each token, to believe that one column decides another


class Chain(nn.Module):
    """The first `n_given` columns are only read.

    An ordered column's logits are those of a Gaussian in normal scores, whose mean is linear in the
    earlier scores, corrected by the network. So strongly related numbers need few rows to learn.
    """

    def __init__(
        self, schema: Schema, n_given: int, n_conditions: int, width: int, rng: torch.Generator
    ) -> None:
        super().__init__()
        self.n_given, columns = n_given, schema.columns
        self.sizes = [len(column.counts) for column in columns]
        self.is_ordered = [bool(column.scores.any()) for column in columns]
        self.bases = [torch.tensor(column.basis, dtype=torch.float32) for column in columns]
        self.offsets = torch.tensor(np.cumsum([0, *self.sizes[:-1]]))
        self.scores = torch.tensor(np.concatenate([c.scores for c in columns]), dtype=torch.float32)
        self.statistics = [_statistics(own) for own in self.scores.split(self.sizes)]
        with np.errstate(divide="ignore"):
            priors = [np.log(c.counts / c.counts.sum()).clip(_NEVER) for c in columns]
        self.priors = [torch.tensor(prior, dtype=torch.float32) for prior in priors]

        def drawn(*shape: int, size: float) -> nn.Parameter:
            return nn.Parameter(size * torch.randn(shape, generator=rng))

        n_columns, n_features = len(columns), sum(basis.shape[1] for basis in self.bases)
        self.reading = drawn(n_features, width, size=0.1)
        self.conditions = drawn(n_conditions, width, size=0.02)
        self.places = drawn(n_columns, width, size=0.1)
        self.body, self.body_bias = drawn(width, width, size=width**-0.5), drawn(width, size=0)
        self.writing = drawn(n_features, width, size=0)
        self.leanings = drawn(n_conditions, sum(self.sizes), size=0)  # straight to the logits
        self.gaussians = drawn(n_columns, 2, width, size=0)  # to the mean and log σ
        self.slopes = drawn(n_columns, n_columns, size=0)
        self.shifts = drawn(n_conditions, n_columns, size=0)
        self.log_spreads = drawn(n_columns, size=0)
        self.spread_units = nn.Buffer(torch.ones(n_columns))
        self.fitted_slopes = nn.Buffer(torch.zeros(n_columns, n_columns))

    @torch.no_grad()
    def start_from(self, tokens: Tensor) -> None:
        """Begin as the Gaussian copula of these rows."""
        scores = self.scores[tokens + self.offsets].double()
        moments = scores.T @ scores / len(scores)
        for j in range(max(1, self.n_given), len(self.sizes)):
            if self.is_ordered[j]:
                ridge = _RIDGE_ROWS / len(scores) * torch.eye(j)
                slopes = torch.linalg.solve(moments[:j, :j] + ridge, moments[:j, j])
                explained = float(slopes @ moments[:j, j] / moments[j, j].clamp(min=1e-9))
                self.fitted_slopes[j, :j] = slopes
                self.spread_units[j] = max(1 - explained, np.exp(2 * SHARPEST)) ** 0.5

    def tables(self, weights: Tensor) -> list[Tensor]:
        """For each column, (tokens, width) from `reading` or `writing`."""
        parts = weights.split([basis.shape[1] for basis in self.bases])
        return [basis @ part for basis, part in zip(self.bases, parts, strict=True)]

    def hidden(self, state: Tensor) -> Tensor:
        """`state` is the sum of the condition's, the place's and the earlier cells' vectors."""
        return linear(state.relu(), self.body, self.body_bias).relu_()

    def logits(
        self, j: int, hidden: Tensor, table: Tensor, scores: Tensor, conditions: Tensor
    ) -> Tensor:
        """(rows, tokens) for column j. `table` is its part of `writing`; `scores` the earlier.

        `transport.Conditional` works out the same, once the chain is trained.
        """
        logits = linear(hidden, table, self.priors[j])
        if not self.is_ordered[j]:
            leanings = self.leanings.narrow(1, sum(self.sizes[:j]), self.sizes[j])
            return logits + CONDITION_GAIN * embedding(conditions, leanings)
        # What is learned is in units of the column's own spread, so one step size suits them all.
        shift, widening = linear(hidden, self.gaussians[j]).unbind(1)
        shift = shift + CONDITION_GAIN * self.shifts[conditions, j] + scores @ self.slopes[j, :j]
        mean = scores @ self.fitted_slopes[j, :j] + self.spread_units[j] * shift
        log_spread = self.spread_units[j].log() + self.log_spreads[j] + widening / 4
        log_spread = log_spread.clamp(SHARPEST, FLATTEST)
        precision = (-2 * log_spread).exp()
        natural = [
            mean * precision,
            (1 - precision) / 2,
            -mean.square() * precision / 2 - log_spread,
        ]
        return torch.addmm(logits, torch.stack(natural, 1), self.statistics[j])

    def loss(self, tokens: Tensor, conditions: Tensor) -> Tensor:
        """The mean cross-entropy of the columns that it models."""
        first, scores = self.n_given, self.scores[tokens + self.offsets]
        hidden, tables = self.hidden(self._states(tokens, conditions)), self.tables(self.writing)
        losses = [
            cross_entropy(self.logits(j, part, tables[j], scores[:, :j], conditions), tokens[:, j])
            for j, part in enumerate(hidden.view(-1, len(tokens), hidden.shape[1]), start=first)
        ]
        return torch.stack(losses).mean()

    def _states(self, tokens: Tensor, conditions: Tensor) -> Tensor:
        """(modelled columns × rows, width), by one look-up and one running sum.

        Passes over an array of this size take most of a step, so the places join the small tables.
        """
        tables = [CONDITION_GAIN * self.conditions, *self.tables(self.reading)[:-1]]
        moves = self.places.diff(dim=0, prepend=torch.zeros_like(self.places[:1]))
        table = torch.cat([each + move for each, move in zip(tables, moves, strict=True)])
        lines = torch.vstack([conditions, (tokens + self.offsets).T[:-1] + len(self.conditions)])
        so_far = torch.ones(len(lines), len(lines)).tril()[self.n_given :]
        return (so_far @ embedding(lines, table).flatten(1)).view(-1, table.shape[1])


def _statistics(scores: Tensor) -> Tensor:
    """What a Gaussian's natural parameters multiply, for each token. The last is “missing”."""
    is_present = (torch.arange(len(scores)) < len(scores) - 1).float()
    return torch.stack([scores, scores**2, is_present])


def chain_width(n_rows: int) -> int:
    """A small table gets a small chain."""
    return int(np.clip(16 * round(math.sqrt(n_rows) / 24), 32, 96))


def train_chain(
    chain: Chain,
    tokens: np.ndarray,
    assignment: Assignment,
    epochs: int | None,
    generator: torch.Generator,
) -> list[dict[str, float]]:
    cells = torch.from_numpy(tokens)
    chain.start_from(cells)
    # Each row is an example twice: of its source, by its weight, and of its target.
    conditions = torch.tensor(np.r_[assignment.source, assignment.target])
    totals = np.bincount(assignment.source, assignment.weight) + 1e-12
    usual = totals / np.bincount(assignment.source).clip(1)
    chances = np.r_[assignment.weight / usual[assignment.source], np.ones(len(tokens))]

    batch_size = int(np.clip(len(tokens) // 8, 128, 448))
    steps = (epochs or _USUAL_EPOCHS) * 2 * len(tokens) // batch_size
    steps = max(1, steps) if epochs else int(np.clip(steps, _FEWEST_STEPS, _MOST_STEPS))
    per_round = math.ceil(steps / _ROUNDS)
    weight_decay = float(np.clip(_DECAY_ROWS / len(tokens), *_WEIGHT_DECAYS))
    optimizer = Optimizer(chain.parameters(), _LEARNING_RATE, 0.9, weight_decay)
    weights, batches = torch.tensor(chances), list[Tensor]()

    def step(fraction: float) -> dict[str, Tensor]:
        if not batches:
            drawn = torch.multinomial(weights, per_round * batch_size, True, generator=generator)
            batches.extend(drawn.split(batch_size))
        examples = batches.pop()
        loss = chain.loss(cells[examples % len(cells)], conditions[examples])
        optimizer.descend(loss, min(0.1 + fraction / _WARM_UP, 1 - fraction))
        return {"surprise": loss}

    return loop.train(step, min(steps, _ROUNDS), per_round)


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
