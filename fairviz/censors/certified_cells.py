"""A code of a few cells, with a bound on every model built on it (after FARE)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors.base import Censor
from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.censors.shared.noise import FreshNoise, Noise
from fairviz.censors.shared.rows import Rows
from fairviz.censors.shared.search import bisect
from fairviz.evaluation.bounds import (
    cell_counts,
    lowest_certifiable,
    parity_bound,
    sampling_margin,
)
from fairviz.groups import Groups
from fairviz.nn import training as loop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_STEPS, _MOST_EPOCHS = 400, 150  # of one attempt
_HIDDEN, _LEARNING_RATE = 64, 5e-3
_SHARPENING = 5  # of the soft assignment by the end, so that the hard cells end up like it
_WARM_UP = 0.625  # of the training; pressed too early, all rows fall into one cell
_SAFETY = 0.05  # of the sampling margin, so that other rows usually certify it too
_WEIGHTS = (0.1, 8.0)  # of the distance: the range searched


@dataclass(frozen=True)
class _Attempt:
    encoder: Network
    loss: float
    bound: float  # on the validation rows


class CertifiedCells(Censor, method="certified-cells"):
    """Maps each row to one of `n_components` cells, released as one-hot columns.

    `certify` bounds the parity gap of every model built on the cells alone, and no adversary's
    balanced accuracy exceeds (1 + bound) / 2. `fit` aims for a bound of 2 · `threshold` − 1 on
    validation rows, and gives a `ThresholdWarning` if it fails. There is no noise: a row always
    gets the same cell. The cells predict the target if one is given, and else cluster the rows.
    The network that assigns them is penalised where the groups are spread differently over the
    cells, and the penalty is set by bisection.

    Parameters
    ----------
    threshold : float, default=0.6
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    n_components : int, default=4
        Cells. More keep more, and are harder to certify.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=4096
        Rows in each step.
    device : str, default="auto"
        A torch device to train on. "auto" takes CUDA or MPS when present.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    validation_bound_ : float
        The bound on the validation rows. It is optimistic, so certify other rows too.
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] N. Jovanović et al., "FARE: Provably Fair Representation Learning with Practical
       Certificates", 2023.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(2000, 4)), rng.integers(2, size=2000)
    >>> X[:, 0] += sex
    >>> censor = fairviz.CertifiedCells(0.75, epochs=20, random_state=0)
    >>> censor = censor.fit(X[:1000], sensitive_features=sex[:1000])
    >>> censor.certify(X[1000:], sensitive_features=sex[1000:]) < 0.5
    True
    """

    def __init__(
        self,
        threshold: float = 0.6,
        *,
        n_components: int = 4,
        epochs: int | None = None,
        batch_size: int = 4096,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.device = device
        self.random_state = random_state

    def certify(self, X: Any, *, sensitive_features: Any, split_by: Any = None) -> float:
        """With 95% confidence, no model on the cells has a larger gap between any two groups.

        The bound speaks for the groups among these rows, and is void if other columns are released
        with the cell.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Rows that chose nothing, and are drawn like future ones.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        split_by : array-like of shape (n_rows,), optional
            Each row's person, or any unit whose rows are not independent evidence.

        Returns
        -------
        float
            The bound on the demographic-parity gap.
        """
        check_is_fitted(self, "n_components_")
        check_row_order(X=X, sensitive_features=sensitive_features, split_by=split_by)
        cells = np.asarray(self.transform(X))
        groups = Groups.of(sensitive_features, len(cells), split_by)
        return parity_bound(cell_counts(np.argmax(cells, axis=1), groups, self.n_components_))

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        assert validation is not None
        group_rows = validation.groups.independent_counts
        margin = sampling_margin(*sorted(group_rows)[:2])
        wanted = 2 * max(self.threshold, lowest_certifiable(group_rows)) - 1
        self.feature_map_ = (
            FeatureMap.with_ramps(training.features) if training.n_outcomes > 1 else FeatureMap()
        )
        attempts = []

        def bound_at(weight: float) -> float:
            encoder = self._train(training, weight, (wanted - margin) / 2, generator)
            cells = self.feature_map_.encode(encoder, validation.features).argmax(1).numpy()
            bound = parity_bound(cell_counts(cells, validation.groups, self.n_components))
            last = self.history_[-1]
            attempts.append(_Attempt(encoder, last.get("task", last.get("error", 0)), bound))
            return bound

        with progress.span(0, 1, "Sorting rows into cells"):
            bisect(bound_at, *_WEIGHTS, aim=wanted - _SAFETY * margin)
        best = min(attempts, key=lambda a: (max(a.bound, wanted - _SAFETY * margin), a.loss))
        self.encoder_, self.validation_bound_ = best.encoder, best.bound
        members = self._encode(training.features, FreshNoise())
        totals = members.T @ training.features.cpu()
        self.centres_ = (totals / members.sum(0).clamp(min=1)[:, None]).numpy()
        self.n_components_ = self.n_components
        if best.bound > 2 * self.threshold - 1:
            few = wanted > 2 * self.threshold - 1
            cause = f", as {len(validation):,} validation rows are too few" if few else ""
            progress.warn(
                f"The threshold of {self.threshold:g} could not be certified{cause}. The nearest "
                f"that the validation rows certify is {math.ceil(100 + 100 * best.bound) / 200:g}."
            )

    def _train(
        self, training: Rows, weight: float, slack: float, generator: torch.Generator
    ) -> Network:
        """Descend the expected loss of a soft assignment, plus any distance beyond `slack`."""
        feature_map = self.feature_map_.on(generator.device)
        n_inputs = feature_map(training.features[:1]).shape[1]
        encoder = Network([n_inputs, _HIDDEN, self.n_components], generator, shortcut=True)
        optimizer = Optimizer(encoder.parameters(), _LEARNING_RATE, momentum=0.9)
        groups, outcomes = training.group_tensor(), training.outcome_tensor()
        batches = loop.balanced_batches(groups, min(self.batch_size, len(training)), generator)
        row_weights = 1 / loop.group_weights(groups)[groups]

        def step(fraction: float) -> dict[str, Tensor]:
            rows = next(batches)
            features = training.features[rows]
            soft = (encoder(feature_map(features)) * (1 + _SHARPENING * fraction**2)).softmax(1)
            if training.n_outcomes < 2:
                name, loss = "error", _spread(soft, features, row_weights[rows])
            else:
                known = loop.one_hot(outcomes[rows], training.n_outcomes)
                name, loss = "task", _task_loss(soft, known * row_weights[rows, None])
            shares = soft.view(training.n_groups, -1, self.n_components).mean(1)
            distance = (shares[:, None] - shares).abs().sum(2).max() / 2
            penalty = weight * min(1.0, fraction / _WARM_UP) * (distance - slack).relu()
            optimizer.descend(loss + penalty, loop.cosine_decay(fraction))
            return {name: loss, "distance": distance}

        steps = loop.steps_per_epoch(len(training), self.batch_size)
        epochs = self.epochs or math.ceil(min(_STEPS, _MOST_EPOCHS * steps) / steps)
        stage = self.history_[-1]["stage"] + 1 if self.history_ else 1
        self.history_ += loop.train(
            step, epochs, steps, stage=int(stage), first_epoch=len(self.history_)
        )
        return encoder.frozen()

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        logits = self.feature_map_.encode(self.encoder_, features)
        return loop.one_hot(logits.argmax(1), logits.shape[1])

    def _decode(self, codes: Tensor) -> Tensor:
        return codes @ torch.tensor(self.centres_)


def _task_loss(soft: Tensor, outcomes: Tensor) -> Tensor:
    """The outcome's entropy given the cell, plus the mistakes of each cell's best guess.

    `outcomes` is (rows, outcomes), weighted one-hot.
    """
    joint = soft.T @ outcomes / outcomes.sum().clamp(min=1e-9) + 1e-9
    entropy = -(joint * (joint / joint.sum(1, keepdim=True)).log()).sum()
    return entropy / 2 + 1 - joint.amax(1).sum()


def _spread(soft: Tensor, features: Tensor, weights: Tensor) -> Tensor:
    """Mean squared distance of a row from its cell's centre."""
    weights = weights / weights.sum()
    mass = soft * weights[:, None]
    explained = ((mass.T @ features).square().mean(1) / (mass.sum(0) + 1e-9)).sum()
    return weights @ features.square().mean(1) - explained
