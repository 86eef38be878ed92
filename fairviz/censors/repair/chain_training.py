"""Training the chain on every source and target at once."""

import math

import numpy as np
import torch
from torch import Tensor

from fairviz.censors.repair.chain import Chain
from fairviz.censors.repair.exposure import Assignment
from fairviz.nn import training as loop
from fairviz.nn.optimizer import Optimizer

_LEARNING_RATE = 1e-2
_DECAY_ROWS, _WEIGHT_DECAYS = 3_000, (0.1, 1.0)  # fewer rows need more decay, within this range
_WARM_UP = 0.05  # of the training
_ROUNDS = 20  # each is a point on the training curve
# It is not stopped early: a half-trained chain leaks more than one that overfits.
_USUAL_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 20, 100, 700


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
