"""A code of a few cells, with a bound on every model built on it (after FARE)."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors import settings as shared
from fairviz.censors.base import Censor, Rows
from fairviz.censors.settings import Setting
from fairviz.censors.shared.feature_map import Intake
from fairviz.censors.shared.search import bisect
from fairviz.evaluation.certificate import (
    cell_counts,
    lowest_certifiable,
    parity_bound,
    sampling_margin,
)
from fairviz.groups import Groups
from fairviz.nn import training as loop
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer

_STEPS = 400  # of one attempt
_SAFETY = 0.05  # of the sampling margin, so that other rows usually certify it too
_WEIGHTS = (0.1, 8.0)  # of the distance: the range searched


@dataclass(frozen=True)
class _Attempt:
    encoder: Network
    loss: float
    bound: float  # on the validation rows


class CertifiedCells(Censor):
    """Maps each row to one of `n_components` cells, released as one-hot columns.

    `certify` bounds the parity gap of every model built on the cells alone, and no adversary's
    balanced accuracy exceeds (1 + bound) / 2. `fit` aims for a bound of 2 · `threshold` − 1 on
    validation rows, and gives a `ThresholdWarning` if it fails. There is no noise: a row always
    gets the same cell. The cells predict the target if one is given, and else cluster the rows.
    """

    uses_target = True
    needs_threshold = True
    settings: ClassVar = {
        "n_components": Setting("Cells", "More cells keep more, and are harder to certify."),
        "epochs": shared.EPOCHS,
        "batch_size": shared.BATCH_SIZE,
    }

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

        Use rows that chose nothing and are drawn like future ones. The bound speaks for the
        groups among them, and is void if other columns are released with the cell. Give
        `split_by` if a person has several rows, since those are not independent evidence.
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
        self.intake_ = Intake.with_ramps(training.features) if training.n_outcomes > 1 else Intake()
        attempts = []

        def bound_at(weight: float) -> float:
            encoder = self._train(training, weight, (wanted - margin) / 2, generator)
            cells = self.intake_.encode(encoder, validation.features).argmax(1).numpy()
            bound = parity_bound(cell_counts(cells, validation.groups, self.n_components))
            last = self.history_[-1]
            attempts.append(_Attempt(encoder, last.get("task", last.get("error", 0)), bound))
            return bound

        with progress.span(0, 1, "Sorting rows into cells"):
            bisect(bound_at, *_WEIGHTS, aim=wanted - _SAFETY * margin)
        best = min(attempts, key=lambda a: (max(a.bound, wanted - _SAFETY * margin), a.loss))
        self.encoder_, self.validation_bound_ = best.encoder, best.bound
        members = self._encode(training.features)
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
        n_inputs = self.intake_(training.features[:1]).shape[1]
        encoder = Network([n_inputs, 64, self.n_components], generator, shortcut=True)
        optimizer = Optimizer(encoder.parameters(), 5e-3, momentum=0.9)
        groups, outcomes = training.group_tensor(), training.outcome_tensor()
        batches = loop.balanced_batches(groups, min(self.batch_size, len(training)), generator)
        row_weights = 1 / loop.group_weights(groups)[groups]

        def step(fraction: float) -> dict[str, Tensor]:
            rows = next(batches)
            features = training.features[rows]
            # Sharpened as training goes, so that the hard cells end up like the soft ones.
            soft = (encoder(self.intake_(features)) * (1 + 5 * fraction**2)).softmax(1)
            if outcomes is None or training.n_outcomes < 2:
                name, loss = "error", _spread(soft, features, row_weights[rows])
            else:
                known = loop.one_hot(outcomes[rows], training.n_outcomes)
                name, loss = "task", _task_loss(soft, known * row_weights[rows, None])
            shares = soft.view(training.n_groups, -1, self.n_components).mean(1)
            distance = (shares[:, None] - shares).abs().sum(2).max() / 2
            penalty = weight * min(1.0, 1.6 * fraction) * (distance - slack).relu()
            optimizer.descend(loss + penalty, loop.cosine_decay(fraction))
            return {name: loss, "distance": distance}

        steps = loop.steps_per_epoch(len(training), self.batch_size)
        epochs = self.epochs or math.ceil(min(_STEPS, 150 * steps) / steps)
        stage = self.history_[-1]["stage"] + 1 if self.history_ else 1
        self.history_ += loop.train(
            step, epochs, steps, stage=int(stage), first_epoch=len(self.history_)
        )
        return encoder.frozen()

    def _encode(self, features: Tensor) -> Tensor:
        logits = self.intake_.encode(self.encoder_, features)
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
