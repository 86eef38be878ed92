"""The kinds of code that the noisy bottleneck tries, each tuned on the same validation rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors.base import Rows, audit_validation
from fairviz.censors.bottleneck import swapping
from fairviz.censors.bottleneck.code import Code
from fairviz.censors.bottleneck.decoding import fit_decoder, least_squares
from fairviz.censors.bottleneck.game import BottleneckGame, Recipe
from fairviz.censors.bottleneck.linear import LinearBottleneck
from fairviz.censors.shared.feature_map import Intake, principal_axes
from fairviz.censors.shared.search import Goal, bisect, tighten
from fairviz.evaluation.attackers.panel import NEIGHBOURS, NETWORK, WHITENED_NEIGHBOURS, Adversary
from fairviz.evaluation.report import AuditReport
from fairviz.nn import training as loop
from fairviz.nn.networks import Network

_WIDE = 200  # columns, beyond which encoders read principal components
_COMPONENTS = 128
_NARROW, _DIFFUSE = 32, 0.6  # data is diffuse if so many components hold less of the variance
_DOMINANT_SHARE = 0.75
# The wide code's two penalties, each divided by the threshold's distance from chance.
_GAP_WEIGHT, _KINSHIP_WEIGHT = 0.007, 0.022
_WIDE_NOISE = (0.5, 6.0)  # the range searched; the code is shaped for a noise of 1


@dataclass(frozen=True)
class Result:
    code: Code
    report: AuditReport
    shortfall: float
    decoder: Network
    error: float  # on the validation rows


@dataclass
class Families:
    training: Rows
    validation: Rows
    goal: Goal
    strict: bool
    width: int | None
    given_epochs: int | None
    batch_size: int
    generator: torch.Generator

    def __post_init__(self) -> None:
        features = self.training.features
        self.history: list[dict[str, float]] = []
        self._bounds = features.amin(0), features.amax(0)
        self._variances, self._axes = principal_axes(features)
        self._is_wide = self.training.n_columns > _WIDE
        self._is_diffuse = bool(self._variances[:_NARROW].sum() < _DIFFUSE * self._variances.sum())
        self._is_supervised = self.training.n_outcomes > 1
        self._intake = Intake.with_ramps(features) if self._is_supervised else Intake()
        if self._is_wide:
            self._intake = Intake(axes=self._axes[:, :_COMPONENTS].contiguous())
        self._steps = loop.steps_per_epoch(len(features), self.batch_size)
        self._room = self.goal.aim - 0.5

    def search(self) -> Result:
        """The most useful result that meets the goal, or else the nearest."""
        families: list[Callable[[], Result | None]] = [self._adversarial]
        if not self._is_supervised:
            if self.training.groups.counts.max() >= _DOMINANT_SHARE * len(self.training):
                families.insert(0, self._swapped)
            if self._is_diffuse and not self.width:
                families.append(self._linear)
        results = []
        for number, family in enumerate(families):
            with progress.span(number / len(families), (number + 1) / len(families)):
                results += [result] if (result := family()) else []
            if result and result.code.swap and not result.shortfall and self._room < 0.15:
                break  # under a strict limit the adversarial code keeps less, and takes longer
        return min(results, key=lambda result: (result.shortfall, result.error))

    def _epochs(self, most_steps: int) -> int:
        fewest = 250 if self._is_supervised else 800  # a few labels are soon learned by heart
        steps = min(most_steps, max(fewest, 35 * self._steps))
        return self.given_epochs or max(3, round(steps / self._steps))

    def _adversarial(self) -> Result:
        game = BottleneckGame(
            self._recipe(),
            self._intake,
            self._bounds,
            self.training,
            self.batch_size,
            self.generator,
        )
        epochs = self._epochs(5_000 if self._is_wide and not self._is_diffuse else 2_000)
        with progress.span(0, 0.55, "Training against an opponent"):
            self.history += game.play(epochs, self._steps, self._excess, len(self.history))
        with progress.span(0.55, 1):
            return self._finish(game.code(), self.goal, self._audit)

    def _recipe(self) -> Recipe:
        if self._is_supervised:
            # A loose limit leaves room for the rest of the data, too.
            width, rebuilding = self._width(min(16, self.training.n_outcomes + 2)), 0.05
            rebuilding += 2 * max(0, self._room - 0.1)
            return Recipe(width, (128,), 1e-3, 0.13 / self._room, 0.22, rebuilding)
        weight = self._room**-1.7
        if self._is_wide:
            return Recipe(self._width(16), (256, 256), 2e-3, 0.018 * weight, 0.23, rebuilding=1.0)
        return Recipe(self._width(24), (128, 128), 1.5e-3, 0.045 * weight, 0.3, rebuilding=1.0)

    def _width(self, strictest: int) -> int:
        """More columns than the data has are of use too: they average out the noise."""
        extra = max(0, round(80 * (self._room - 0.1)))
        return self.width or min(3 * self.training.n_columns, strictest + extra)

    def _excess(self, code: Code) -> float:
        adversaries = [NETWORK] if self._is_supervised else [NETWORK, WHITENED_NEIGHBOURS]
        return self.goal.excess(max(self._audit(code, each).leakage for each in adversaries))

    def _swapped(self) -> Result | None:
        """None if the smaller groups cannot be recognised well enough to swap them."""
        largest = int(self.training.groups.counts.argmax())
        inputs = self._intake(self.training.features)
        with progress.span(0, 0.1, "Learning to recognise the smaller groups"):
            gate = swapping.fit_gate(
                inputs, self.training.group_tensor() != largest, self.generator
            )
        flagged = self._intake.encode(gate, self.validation.features)[:, 0].numpy() > 0
        is_other = self.validation.groups.index != largest
        if (
            1 - flagged[is_other].mean() > 2 * (self.goal.threshold - 0.5)
            or flagged[~is_other].mean() > 0.1
        ):
            return None

        swapped, noise = gate.predict(inputs.cpu())[:, 0] > 0, min(0.4, 0.025 / self._room)
        with progress.span(0.1, 0.35, "Training the encoder"):
            encoder, history = swapping.fit_plain_encoder(
                inputs,
                self.training,
                swapped.to(inputs.device),
                (self._width(24), noise),
                (self._epochs(2_000), self.batch_size),
                self.generator,
            )
        self.history += history
        with progress.span(0.35, 0.45, "Finding stand-ins for the smaller groups"):
            inputs, seed = inputs.cpu(), self.generator.initial_seed()
            swap = swapping.fit_swap(gate, inputs, encoder.predict(inputs), swapped, seed)
        with progress.span(0.45, 1):
            return self._finish(Code(self._intake, encoder, noise, swap), self.goal, self._audit)

    def _linear(self) -> Result:
        room = self.goal.threshold - 0.5
        with progress.span(0, 0.1, "Trying a wide code"):
            family = LinearBottleneck(self.training, self._variances, self._axes)
            kinship_weight = _KINSHIP_WEIGHT / room if self.strict else 0.0
            code = Code(Intake(), family.encoder(_GAP_WEIGHT / room, kinship_weight), 1.0)
        if not self.strict:
            with progress.span(0.1, 1):
                return self._finish(code, replace(self.goal, counts_neighbours=False), self._audit)

        def neighbours_leak(noise: float) -> float:
            return self._audit_wide(replace(code, noise=noise), NEIGHBOURS).leakage

        with progress.span(0.1, 0.4, "Trying a wide code"):
            noise = bisect(neighbours_leak, *_WIDE_NOISE, self.goal.aim)
        with progress.span(0.4, 1):
            return self._finish(replace(code, noise=noise), self.goal, self._audit_wide)

    def _draws(self, purpose: int) -> np.random.Generator:
        # The same for every candidate, so that a search cannot pick a lucky draw.
        return np.random.default_rng([self.generator.initial_seed(), purpose])

    def _releases(self, code: Code) -> tuple[Tensor, Tensor]:
        return (
            code.release(self.training.features, self._draws(0)),
            code.release(self.validation.features, self._draws(1)),
        )

    def _attack(self, known: Tensor, scored: Tensor, only: Adversary | None) -> AuditReport:
        seed = self.generator.initial_seed()
        return audit_validation(known, self.training, scored, self.validation, seed, only)

    def _audit(self, code: Code, only: Adversary | None = None) -> AuditReport:
        return self._attack(*self._releases(code), only)

    def _audit_wide(self, code: Code, only: Adversary | None = None) -> AuditReport:
        """Rebuilding a wide code mutes its noisiest columns, which helps the neighbours."""
        known, scored = self._releases(code)
        decoder = least_squares(known, 0.0, self.training.features.cpu()).T
        with progress.span(0, 0.2):
            rebuilt = self._attack(known @ decoder, scored @ decoder, NEIGHBOURS)
        with progress.span(0.2, 1):
            return self._attack(known, scored, only).including(rebuilt.contests)

    def _finish(self, start: Code, goal: Goal, audit: Callable[[Code], AuditReport]) -> Result:
        """Adjust the noise until the audit passes, then train a decoder for it."""
        with progress.span(0, 0.7, "Attacking the code with fresh models"):
            code, report = tighten(start, audit, goal)
        features = self.training.features
        codes = code.signal(features, self._draws(0)).to(features.device)
        is_rich = self._is_wide and not self._is_diffuse
        hidden = (256,) if self._is_diffuse else (256, 512) if is_rich else (256, 256)
        steps = self._epochs(5_000 if is_rich else 2_000) * self._steps // 2
        steps = min(2_500, steps // 2 if self._is_supervised else steps)
        with progress.span(0.7, 1, "Learning to rebuild the rows"):
            decoder = fit_decoder(
                codes, code.noise, features, self._bounds, hidden, steps, self.generator
            )
        restored = decoder.predict(code.release(self.validation.features, self._draws(1)))
        errors = restored.to(features.device).clamp(*self._bounds) - self.validation.features
        return Result(code, report, goal.shortfall(report), decoder, float(errors.square().mean()))
