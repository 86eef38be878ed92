"""Auto-encoders that are trained one frozen encoder on top of another."""

import copy
import math
import time
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors import training as loop
from fairviz.censors.base import Censor, Rows, audit_validation
from fairviz.censors.networks import Network, standardize
from fairviz.evaluation.report import MET, AuditReport

_HIDDEN = 256
_ADVERSARY_HIDDEN = {"mlp": (128, 128), "logistic": ()}
_ADVERSARY_SPEED = 1.5
_WIDEST_CODE = 40
_STAGE_EPOCHS = 10
_FEWEST_STAGE_STEPS = 300


@dataclass(frozen=True)
class Game:
    """The players of one stage."""

    encoder: Network
    decoder: Network
    adversary: Network
    actor_optimizer: loop.Optimizer  # of the encoder and decoder
    adversary_optimizer: loop.Optimizer
    group_weights: Tensor
    standardized: bool

    def encode(self, inputs: Tensor) -> Tensor:
        codes: Tensor = self.encoder(inputs)
        return standardize(codes) if self.standardized else codes


@dataclass(frozen=True)
class Batch:
    inputs: Tensor  # codes from the frozen stack
    originals: Tensor
    groups: Tensor
    pace: float  # the actor's step size, as a share of its peak


class StackedCensor(Censor):
    """Subclasses say what one training step is."""

    n_components: int | None
    epochs: int | None
    batch_size: int
    learning_rate: float

    # Defaults for the subclasses that do not offer these as parameters.
    threshold: float | None = None
    max_seconds: float | None = None
    adversary: str = "logistic"
    stabilize: bool = True

    @abstractmethod
    def _step(self, game: Game, batch: Batch) -> dict[str, Tensor]:
        """Update the players, and return the figures to record."""

    @abstractmethod
    def _most_stages(self) -> int: ...

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        started = time.monotonic()
        originals, groups = training.features, training.group_tensor()
        n_columns = originals.shape[1]
        width = self.n_components or min(_WIDEST_CODE, max(2, math.ceil(n_columns / 3)))
        decoder = Network([width, _HIDDEN, n_columns], generator, shortcut=self.stabilize)
        hidden = _ADVERSARY_HIDDEN[self.adversary]
        adversary = Network([width, *hidden, len(training.groups.levels)], generator)
        adversary_rate = _ADVERSARY_SPEED * self.learning_rate
        new_game = partial(
            Game,
            decoder=decoder,
            adversary=adversary,
            adversary_optimizer=loop.Optimizer(adversary.parameters(), adversary_rate),
            group_weights=loop.group_weights(groups),
            standardized=self.stabilize,
        )

        self.encoders_: list[Network] = []
        self.decoders_: list[Network] = []
        self.stage_reports_: list[AuditReport] = []
        inputs = originals
        schedule = self._schedule(len(training))
        for number, epochs in enumerate(schedule):
            encoder = Network([inputs.shape[1], _HIDDEN, width], generator, shortcut=self.stabilize)
            if number and self.stabilize:
                encoder.start_from(torch.eye(width))
            actors = [*encoder.parameters(), *decoder.parameters()]
            game = new_game(encoder, actor_optimizer=loop.Optimizer(actors, self.learning_rate))
            with progress.span(*progress.share(number, schedule)):
                with progress.span(0, 0.6, f"Training stage {number + 1}"):
                    self._train_stage(game, inputs, training, epochs, generator)
                inputs = encoder.predict(inputs)
                if validation is not None:
                    with progress.span(0.6, 1, f"Attacking stage {number + 1}"):
                        self._audit_stage(inputs, training, validation, generator.initial_seed())
            met = self.threshold is not None and self.stage_reports_[-1].verdict == MET
            if met or (
                self.max_seconds is not None and time.monotonic() - started > self.max_seconds
            ):
                break
        self._keep(self._choose_stage())
        self.n_components_ = width

    def _schedule(self, n_rows: int) -> list[int]:
        """Epochs for each stage."""
        n_stages = self._most_stages()
        if self.epochs is not None:
            return [len(part) for part in np.array_split(range(self.epochs), n_stages) if len(part)]
        steps = loop.steps_per_epoch(n_rows, self.batch_size)
        usual = max(_STAGE_EPOCHS, math.ceil(_FEWEST_STAGE_STEPS / steps))
        # As in the paper, fewer than three stages share the epochs of three.
        return [3 * usual // min(3, n_stages)] * n_stages

    def _train_stage(
        self, game: Game, inputs: Tensor, training: Rows, epochs: int, generator: torch.Generator
    ) -> None:
        batches = loop.shuffled_batches(len(training), self.batch_size, generator)
        groups = training.group_tensor()

        def step(fraction: float) -> dict[str, Tensor]:
            rows = next(batches)
            pace = loop.cosine_decay(fraction) if self.stabilize else 1.0
            return self._step(
                game, Batch(inputs[rows], training.features[rows], groups[rows], pace)
            )

        self.history_ += loop.train(
            step,
            epochs,
            loop.steps_per_epoch(len(training), self.batch_size),
            stage=len(self.encoders_) + 1,
            first_epoch=len(self.history_),
        )
        if self.stabilize:
            game.encoder.standardize_on(inputs)
        self.encoders_.append(game.encoder.frozen())
        self.decoders_.append(game.decoder.frozen())
        self.stage_ = len(self.encoders_)

    def _audit_stage(self, codes: Tensor, training: Rows, validation: Rows, seed: int) -> None:
        held_out = self._encode(validation.features.cpu())
        report = audit_validation(codes.cpu(), training, held_out, validation, seed)
        self.stage_reports_.append(report.at(self.threshold))
        figures = {"leakage": report.leakage, "lower": report.lower, "upper": report.upper}
        progress.record("audits", {"stage": self.stage_, "epoch": len(self.history_), **figures})

    def _choose_stage(self) -> int:
        if self.threshold is None or self.stage_reports_[-1].verdict == MET:
            return len(self.encoders_)
        best = int(np.argmin([report.leakage for report in self.stage_reports_]))
        progress.warn(
            f"None of {len(self.encoders_)} stage(s) met the threshold of {self.threshold:g} on "
            f"the validation rows. Stage {best + 1} leaked least "
            f"({self.stage_reports_[best].leakage:.3f}) and was kept."
        )
        return best + 1

    def _keep(self, stage: int) -> None:
        self.stage_ = stage
        self.validation_report_ = self.stage_reports_[stage - 1] if self.stage_reports_ else None

    def stages(self) -> list[Self]:
        stages = [copy.copy(self) for _ in self.encoders_]
        for number, stage in enumerate(stages, start=1):
            stage._keep(number)
        return stages

    def _encode(self, features: Tensor) -> Tensor:
        for encoder in self.encoders_[: self.stage_]:
            features = encoder.predict(features)
        return features

    def _decode(self, codes: Tensor) -> Tensor:
        return self.decoders_[self.stage_ - 1].predict(codes)
