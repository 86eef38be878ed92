"""Training the chain on every source and target at once."""

import copy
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
_ROUNDS = 20  # each is a point on the training curve, and a chance to stop
_USUAL_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 20, 200, 700
_PATIENCE = 4  # rounds
_MOST_CHECKED_ROWS = 3_000


def chain_width(n_rows: int) -> int:
    """A small table gets a small chain."""
    return int(np.clip(16 * round(math.sqrt(n_rows) / 24), 32, 96))


def train_chain(
    chain: Chain,
    tokens: np.ndarray,
    assignment: Assignment,
    split: list[np.ndarray],
    epochs: int | None,
    generator: torch.Generator,
) -> tuple[Chain, list[dict[str, float]]]:
    """`split` is the rows to learn from, and those to stop by. Returns the best round's chain."""
    cells = torch.from_numpy(tokens)
    chain.start_from(cells)
    # Each row is an example twice: of its source, by its weight, and of its target.
    conditions = torch.tensor(np.r_[assignment.source, assignment.target])
    totals = np.bincount(assignment.source, assignment.weight) + 1e-12
    usual = totals / np.bincount(assignment.source).clip(1)
    chances = np.r_[assignment.weight / usual[assignment.source], np.ones(len(tokens))]

    def sample(rows: np.ndarray, count: int) -> Tensor:
        examples = torch.tensor(np.r_[rows, rows + len(tokens)])
        weights = torch.tensor(chances)[examples]
        return examples[torch.multinomial(weights, count, replacement=True, generator=generator)]

    def loss(examples: Tensor) -> Tensor:
        return chain.loss(cells[examples % len(cells)], conditions[examples])

    learning, stopping = split
    batch_size = int(np.clip(len(learning) // 8, 128, 448))
    steps = (epochs or _USUAL_EPOCHS) * 2 * len(learning) // batch_size
    steps = steps if epochs else int(np.clip(steps, _FEWEST_STEPS, _MOST_STEPS))
    per_round = math.ceil(steps / _ROUNDS)
    checked = sample(stopping, min(_MOST_CHECKED_ROWS, 8 * len(stopping)))
    weight_decay = float(np.clip(_DECAY_ROWS / len(tokens), *_WEIGHT_DECAYS))
    optimizer = Optimizer(chain.parameters(), _LEARNING_RATE, 0.9, weight_decay)
    best, best_loss, best_round = chain, math.inf, 0
    batches: list[Tensor] = []

    def step(fraction: float) -> dict[str, Tensor]:
        if not batches:
            batches.extend(sample(learning, per_round * batch_size).split(batch_size))
        found = loss(batches.pop())
        optimizer.descend(found, min(0.1 + fraction / _WARM_UP, 1 - fraction))
        return {"surprise": found}

    def is_finished(done: int) -> bool:
        nonlocal best, best_loss, best_round
        with torch.no_grad():
            found = float(loss(checked))
        if found < best_loss:
            best, best_loss, best_round = copy.deepcopy(chain), found, done
        return done - best_round >= _PATIENCE

    history = loop.train(step, min(steps, _ROUNDS), per_round, is_finished=is_finished)
    return best.requires_grad_(False), history
