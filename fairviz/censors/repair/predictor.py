"""Small networks that predict the groups or the target, cross-fitted so that every row counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss

from fairviz import progress
from fairviz.censors.repair.screening import Target
from fairviz.censors.repair.tokens import Column, LabelColumn, NumberColumn, Schema
from fairviz.censors.repair.transport import softmax
from fairviz.nn import backprop
from fairviz.nn import training as loop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_HIDDEN = 64
_LEARNING_RATE, _WEIGHT_DECAY = 6e-3, 0.1
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 14, 200, 400
_CHECKS = 20  # of the held-out loss, for early stopping
_MOST_CHECKED_ROWS = 5_000
_CHUNK_ROWS = 256  # few enough to stay in the cache

_BINS = 28
_LEAST_DOUBT = 0.05
_SOFTNESS = 0.03  # of the decision, in probability, so that the penalties can be solved for


@dataclass(frozen=True)
class _Loss:
    value: Callable[[Tensor, Tensor], Tensor]
    gradient: Callable[[Tensor, Tensor], Tensor]


_OF_CLASSES = _Loss(cross_entropy, backprop.cross_entropy_gradient)
_OF_AMOUNTS = _Loss(mse_loss, lambda found, true: backprop.squared_error(found, true)[1])


@dataclass(frozen=True)
class Ensemble:
    networks: list[Network]  # one for each fold

    def reading(self, schema: Schema, columns: list[int]) -> "TokenReader":
        """For rows of tokens. It learned from the features of these columns."""
        first, last = ([network.layers[n] for network in self.networks] for n in (0, 1))
        shortcuts: list[Tensor] = [n.shortcut for n in self.networks if n.shortcut is not None]
        inputs = torch.cat([*(weight for weight, _ in first), torch.stack(shortcuts).mean(0)])
        own = schema.take(columns)
        return TokenReader(
            columns,
            np.cumsum([0, *(len(column.counts) for column in own.columns)])[:-1],
            own.token_vectors(inputs.T).numpy(),
            torch.cat([bias for _, bias in first]).numpy(),
            torch.cat([weight for weight, _ in last], dim=1).numpy() / len(last),
            torch.stack([bias for _, bias in last]).mean(0).numpy(),
        )


@dataclass(frozen=True)
class TokenReader:
    """An ensemble's mean output, with its first layers as a sum of one vector for each cell."""

    columns: list[int]
    offsets: np.ndarray  # of each column's tokens in `vectors`
    vectors: np.ndarray  # (tokens, every network's hidden units and then the shortcut's outputs)
    hidden_bias: np.ndarray
    output_weight: np.ndarray
    output_bias: np.ndarray

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        lines = tokens[:, self.columns] + self.offsets
        starts = range(0, max(1, len(lines)), _CHUNK_ROWS)
        return np.concatenate([self._outputs(lines[at : at + _CHUNK_ROWS]) for at in starts])

    def _outputs(self, lines: np.ndarray) -> np.ndarray:
        n_hidden = len(self.hidden_bias)
        sums = np.zeros((len(lines), self.vectors.shape[1]), np.float32)
        for own in lines.T:
            sums += self.vectors[own]
        hidden = np.maximum(sums[:, :n_hidden] + self.hidden_bias, 0)
        outputs: np.ndarray = hidden @ self.output_weight.T + self.output_bias + sums[:, n_hidden:]
        return outputs


def fit_classifier(
    features: Tensor, labels: np.ndarray, folds: list[np.ndarray], generator: torch.Generator
) -> tuple[Ensemble, np.ndarray]:
    """Also each row's logits, from the network that did not learn from it. -1 is unknown."""
    shares = np.bincount(labels[labels >= 0]) + 1.0
    start = torch.tensor(np.log(shares / shares.sum()), dtype=torch.float32)
    targets = torch.tensor(labels)
    return _cross_fit(features, targets, labels >= 0, _OF_CLASSES, start, folds, generator)


def fit_regressor(
    features: Tensor, amounts: np.ndarray, folds: list[np.ndarray], generator: torch.Generator
) -> tuple[Ensemble, np.ndarray]:
    """Like `fit_classifier`, for standardised amounts. NaN is unknown."""
    targets = torch.tensor(amounts, dtype=torch.float32)[:, None]
    is_known = ~np.isnan(amounts)
    return _cross_fit(features, targets, is_known, _OF_AMOUNTS, torch.zeros(1), folds, generator)


def _cross_fit(
    features: Tensor,
    targets: Tensor,
    is_known: np.ndarray,
    loss: _Loss,
    start: Tensor,
    folds: list[np.ndarray],
    generator: torch.Generator,
) -> tuple[Ensemble, np.ndarray]:
    networks, outputs = [], torch.empty(len(features), len(start))
    for number, fold in enumerate(folds):
        others = np.concatenate([*folds[:number], *folds[number + 1 :]])
        learning, checked = (torch.tensor(rows[is_known[rows]]) for rows in (others, fold))
        network = Network([features.shape[1], _HIDDEN, len(start)], generator, shortcut=True)
        network.start_from(torch.zeros(len(start), features.shape[1]))
        network.biases[-1].data.copy_(start)
        checked = checked[:_MOST_CHECKED_ROWS]
        with progress.span(number / len(folds), (number + 1) / len(folds)):
            held_out = features[checked], targets[checked]
            networks.append(_train(network, features, targets, learning, held_out, loss, generator))
        outputs[fold] = networks[-1].predict(features[fold])
    return Ensemble(networks), outputs.numpy()


@torch.no_grad()
def _train(
    network: Network,
    features: Tensor,
    targets: Tensor,
    learning: Tensor,
    held_out: tuple[Tensor, Tensor],
    loss: _Loss,
    generator: torch.Generator,
) -> Network:
    batch_size = int(np.clip(len(learning) // 8, 32, 512))
    steps = int(np.clip(_EPOCHS * len(learning) // batch_size, _FEWEST_STEPS, _MOST_STEPS))
    optimizer = Optimizer(network.parameters(), _LEARNING_RATE, 0.9, _WEIGHT_DECAY)
    batches = loop.shuffled_batches(len(learning), batch_size, generator)
    best, best_loss = network.frozen(), math.inf
    for step in range(steps):
        progress.report(step / steps)
        rows = learning[next(batches)]
        found, back = backprop.through(network, features.index_select(0, rows), to_input=False)
        back(loss.gradient(found, targets[rows]))
        optimizer.step(1 - step / steps)
        if (steps - 1 - step) % (steps // _CHECKS) == 0:
            current = float(loss.value(network.predict(held_out[0]), held_out[1]))
            if current < best_loss:
                best, best_loss = network.frozen(), current
    return best


@dataclass(frozen=True)
class Lead:
    model: Ensemble
    penalties: np.ndarray | None  # (groups,): what each unit of exposure takes off the score
    cuts: np.ndarray | None  # none if the target has several classes: the likeliest is the token
    column: Column

    def tokens(self, outputs: np.ndarray, exposure: np.ndarray | None) -> np.ndarray:
        tokens: np.ndarray = self._tokens[_binned(outputs, exposure, self.penalties, self.cuts)]
        return tokens

    @cached_property
    def _tokens(self) -> np.ndarray:
        """Of each bin, or each class."""
        n_bins = len(self.model.networks[0].biases[-1]) if self.cuts is None else len(self.cuts) + 1
        return self.column.tokens(pd.Series(np.arange(n_bins)))[0]


def fit_lead(
    features: Tensor,
    target: Target,
    exposure: np.ndarray | None,
    folds: list[np.ndarray],
    generator: torch.Generator,
) -> tuple[Lead, np.ndarray]:
    """Also each row's cross-fitted token."""
    if target.amounts is not None:
        ranks = pd.Series(target.amounts).rank(pct=True).to_numpy()  # so that outliers cannot rule
        model, outputs = fit_regressor(features, (ranks - 0.5) * 12**0.5, folds, generator)
    else:
        model, outputs = fit_classifier(features, target.classes, folds, generator)
    penalties = cuts = None
    if outputs.shape[1] <= 2:
        is_decision = outputs.shape[1] == 2
        if is_decision and exposure is not None:
            penalties = _parity_penalties(_score(outputs, None, None), exposure)
        scores = _score(outputs, exposure, penalties)
        # Finest where the outcome is most in doubt, since decisions are made there.
        doubt = _LEAST_DOUBT + (0.5 - np.abs(scores - 0.5)).clip(0) if is_decision else None
        cuts = np.quantile(
            scores, np.arange(1, _BINS) / _BINS, weights=doubt, method="inverted_cdf"
        )
    cells = pd.Series(_binned(outputs, exposure, penalties, cuts))
    lead = Lead(model, penalties, cuts, (LabelColumn if cuts is None else NumberColumn).fit(cells))
    return lead, lead.tokens(outputs, exposure)


def _parity_penalties(chances: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """The most accurate decision with equal rates approves where chance − penalty > ½.

    The penalties are that problem's Lagrange multipliers (Menon and Williamson, 2018).
    """
    centred = (exposure - exposure.mean(axis=0)).astype(float)

    def dual(penalties: np.ndarray) -> tuple[float, np.ndarray]:
        margins = (chances - 0.5 - centred @ penalties) / _SOFTNESS
        slope = -expit(margins) @ centred / len(centred)
        return _SOFTNESS * np.logaddexp(0, margins).mean(), slope

    penalties: np.ndarray = minimize(dual, np.zeros(exposure.shape[1]), jac=True).x
    return penalties


def _score(
    outputs: np.ndarray, exposure: np.ndarray | None, penalties: np.ndarray | None
) -> np.ndarray:
    score = outputs[:, 0] if outputs.shape[1] == 1 else softmax(outputs)[:, 1]
    return score if exposure is None or penalties is None else score - exposure @ penalties


def _binned(
    outputs: np.ndarray,
    exposure: np.ndarray | None,
    penalties: np.ndarray | None,
    cuts: np.ndarray | None,
) -> np.ndarray:
    if cuts is None:
        classes: np.ndarray = outputs.argmax(1)
        return classes
    return np.searchsorted(cuts, _score(outputs, exposure, penalties))
