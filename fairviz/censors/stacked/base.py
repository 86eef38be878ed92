"""Auto-encoders that are trained one frozen encoder on top of another."""

import copy
import math
import time
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz import progress
from fairviz.censors.base import Censor
from fairviz.censors.shared.feature_map import principal_axes
from fairviz.censors.shared.noise import FreshNoise, Noise
from fairviz.censors.shared.rows import Batch, Rows, Validator
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import MET
from fairviz.nn import training as loop
from fairviz.nn.networks import Network, standardize
from fairviz.nn.optimizer import Optimizer

_HIDDEN = 256
_ADVERSARY_HIDDEN: dict[str, list[tuple[int, ...]]] = {
    "mlp": [(128, 128)],
    "logistic": [()],
    "several": [(), (64,), (128, 128)],
}
_ADVERSARY_SPEED = 1.5
_COMPONENTS = 128
_WIDEST_CODE = 40
_STAGE_EPOCHS = 10
_FEWEST_STAGE_STEPS = 300

_DISTILLED_HIDDEN = (256, 256)


@dataclass(frozen=True)
class Game:
    """The players of one stage."""

    encoder: Network
    decoder: Network
    actor_optimizer: Optimizer  # of the encoder and decoder
    adversaries: list[tuple[Network, Optimizer]]  # weakest first
    group_weights: Tensor
    standardized: bool

    def encode(self, inputs: Tensor) -> Tensor:
        codes: Tensor = self.encoder(inputs)
        return standardize(codes) if self.standardized else codes


@dataclass(frozen=True)
class _Space:
    """The training rows, as principal components if they are wide. That makes steps cheaper."""

    rows: Tensor
    into: Tensor | None = None  # (columns, components)
    back: Tensor | None = None
    error_outside: float = 0.0

    @classmethod
    def compressing(cls, features: Tensor, width: int) -> "_Space":
        count = max(_COMPONENTS, 2 * width)
        if features.shape[1] < 2 * count:
            return cls(features)
        variances, axes = principal_axes(features)
        scale = math.sqrt(count / features.shape[1])  # leaves the mean squared error as it was
        into, outside = axes[:, :count] * scale, variances[count:].sum() / len(variances)
        return cls(features @ into.to(features.device), into, into.T / scale**2, float(outside))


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
    compress: bool = True
    distill: bool = False

    @abstractmethod
    def _step(self, game: Game, inputs: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Update the players, and return the figures to record. `inputs` are the stack's codes."""

    @abstractmethod
    def _most_stages(self) -> int: ...

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        deadline = time.monotonic() + (math.inf if self.max_seconds is None else self.max_seconds)
        width = self.n_components or min(_WIDEST_CODE, max(2, math.ceil(training.n_columns / 3)))
        features, seed = training.features, generator.initial_seed()
        space = _Space.compressing(features, width) if self.compress else _Space(features)
        decoder = Network([width, _HIDDEN, space.rows.shape[1]], generator, shortcut=self.stabilize)
        adversaries = self._new_adversaries(width, training.n_groups, generator)
        weights = loop.group_weights(training.group_tensor())

        self.encoders_: list[Network] = []
        self.decoders_: list[Network] = []
        self.stage_reports_: list[AuditReport] = []
        self.distilled_: Network | None = None
        inputs, schedule = space.rows, self._schedule(len(training))
        costs = [*schedule, schedule[0]] if self.distill else schedule
        for number, epochs in enumerate(schedule):
            encoder = Network([inputs.shape[1], _HIDDEN, width], generator, shortcut=self.stabilize)
            if number and self.stabilize:
                encoder.start_from(torch.eye(width))
            actors = Optimizer(loop.parameters(encoder, decoder), self.learning_rate)
            game = Game(encoder, decoder, actors, adversaries, weights, self.stabilize)
            with progress.span(*progress.share(number, costs)):
                with progress.span(0, 0.4 if validation else 1, f"Training stage {number + 1}"):
                    self._train_stage(game, inputs, space, training, epochs, generator)
                inputs = encoder.predict(inputs)
                if validation is not None:
                    with progress.span(0.4, 1, f"Attacking stage {number + 1}"):
                        self.stage_reports_.append(self._audit(training, validation, seed))
            met = self.threshold is not None and self.stage_reports_[-1].verdict == MET
            if met or time.monotonic() > deadline:
                break
        self._keep(self._choose_stage())
        if self.distill:
            with progress.span(*progress.share(len(schedule), costs), "Distilling the stack"):
                self._distil(space, training, validation, generator)
        self.n_components_ = width

    def _new_adversaries(
        self, width: int, n_groups: int, generator: torch.Generator
    ) -> list[tuple[Network, Optimizer]]:
        shapes = _ADVERSARY_HIDDEN[self.adversary]
        networks = [Network([width, *hidden, n_groups], generator) for hidden in shapes]
        rate = _ADVERSARY_SPEED * self.learning_rate
        return [(network, Optimizer(network.parameters(), rate)) for network in networks]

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
        self,
        game: Game,
        inputs: Tensor,
        space: _Space,
        training: Rows,
        epochs: int,
        generator: torch.Generator,
    ) -> None:
        def step(batch: Batch) -> dict[str, Tensor]:
            own = batch.features if inputs is space.rows else inputs.index_select(0, batch.rows)
            figures = self._step(game, own, batch)
            return figures | {"error": figures["error"].detach() + space.error_outside}

        def redraw(features: Tensor) -> Tensor:
            latest = game.encoder.frozen()
            if self.stabilize:
                latest.standardize_on(inputs[: self.batch_size].cpu())
            latest = latest.wrapped(before=None if self.encoders_ else space.into)
            for encoder in (*self.encoders_, latest):
                features = encoder.predict(features)
            return game.decoder.wrapped(after=space.back).predict(features)

        schedule = loop.cosine_decay if self.stabilize else lambda fraction: 1.0
        rows = replace(training, features=space.rows)
        with self._previewing(redraw):
            self.history_ += loop.train(
                rows.in_batches(step, self.batch_size, generator, schedule),
                epochs,
                loop.steps_per_epoch(len(training), self.batch_size),
                stage=len(self.encoders_) + 1,
                first_epoch=len(self.history_),
            )
        if self.stabilize:
            game.encoder.standardize_on(inputs)
        self.encoders_.append(game.encoder.wrapped(before=None if self.encoders_ else space.into))
        self.decoders_.append(game.decoder.wrapped(after=space.back))
        self.stage_ = len(self.encoders_)

    def _audit(self, training: Rows, validation: Rows, seed: int) -> AuditReport:
        known, scored = (
            self._encode(rows.features.cpu(), FreshNoise()) for rows in (training, validation)
        )
        report = Validator(training, validation, seed).audit(known, scored).at(self.threshold)
        self._record_audit(report, self.stage_)
        return report

    def _distil(
        self, space: _Space, training: Rows, validation: Rows | None, generator: torch.Generator
    ) -> None:
        codes = self._encode(training.features.cpu(), FreshNoise()).to(generator.device)
        steps = len(self.history_) * loop.steps_per_epoch(len(training), self.batch_size)
        with progress.span(0, 0.5):
            self.distilled_ = distil(space.rows, codes, steps, generator).wrapped(space.into)
        if validation is not None:
            with progress.span(0.5, 1, "Attacking the distilled encoder"):
                self.validation_report_ = self._audit(
                    training, validation, generator.initial_seed()
                )
            if self.threshold is not None and self.validation_report_.verdict != MET:
                progress.warn(f"After distilling: {self.validation_report_.summary()}")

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

    def stages(self) -> dict[str, Self]:
        versions = {}
        for number in range(1, len(self.encoders_) + 1):
            stage = copy.copy(self)
            stage.distilled_ = None
            stage._keep(number)
            versions[f"Stage {number}"] = stage
        return versions | {"Distilled" if self.distill else f"Stage {self.stage_}": self}

    def needs_validation(self) -> bool:
        return self.threshold is not None or self.distill

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        if self.distilled_ is not None:
            return self.distilled_.predict(features)
        for encoder in self.encoders_[: self.stage_]:
            features = encoder.predict(features)
        return features

    def _decode(self, codes: Tensor) -> Tensor:
        return self.decoders_[self.stage_ - 1].predict(codes)


def distil(inputs: Tensor, codes: Tensor, steps: int, generator: torch.Generator) -> Network:
    """Its small errors can carry the attribute, so the result must be audited again."""
    student = Network(
        [inputs.shape[1], *_DISTILLED_HIDDEN, codes.shape[1]], generator, shortcut=True
    )
    batches = loop.shuffled_batches(len(inputs), 256, generator)
    lr_scales = [loop.cosine_decay(step / steps) for step in range(steps)]
    return loop.minimize(
        lambda rows: mse_loss(student(inputs[rows]), codes[rows]), student, batches, 3e-3, lr_scales
    )
