"""The kinds of code that the noisy bottleneck tries, each tuned on the same validation rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors.bottleneck import recipes, swapping
from fairviz.censors.bottleneck.code import Code, fit_decoder, least_squares
from fairviz.censors.bottleneck.game import BottleneckGame
from fairviz.censors.bottleneck.linear import LinearBottleneck
from fairviz.censors.shared.feature_map import FeatureMap, principal_axes
from fairviz.censors.shared.noise import FreshNoise
from fairviz.censors.shared.rows import Rows, Validator
from fairviz.censors.shared.search import Goal, bisect
from fairviz.evaluation.attackers.panel import NEIGHBOURS, NETWORK, WHITENED_NEIGHBOURS
from fairviz.evaluation.report import AuditReport
from fairviz.nn import training as loop
from fairviz.nn.networks import Network

_WIDE = 200  # columns, beyond which encoders read principal components
_COMPONENTS = 128
_NARROW, _DIFFUSE = 32, 0.6  # data is diffuse if so many components hold less of the variance
_USUAL_EPOCHS, _FEWEST_EPOCHS = 35, 3
_MOST_DECODER_STEPS = 2_500
_MOST_RISE, _HARDER = 2, 3  # if the noise had to rise more, train again with this much pressure

_DOMINANT_SHARE = 0.75  # of the rows in one group, from which the others may be swapped
_MOST_FALSE_ALARMS = 0.1  # of that group; a swapped row is lost
_SWAP_NOISE, _MOST_SWAP_NOISE = 0.025, 0.4  # the first is divided by the room
_SWAP_WINS_BELOW = 0.15  # of room; the adversarial code then keeps less, and takes longer

# The wide code's two penalties, each divided by the threshold's distance from chance.
_GAP_WEIGHT, _KINSHIP_WEIGHT = 0.007, 0.022
_WIDE_NOISE = (0.5, 6.0)  # the range searched; the code is shaped for a noise of 1

_SMALLEST_RISES = (1.15, 1.4, 2.0, 3.0, 4.0)  # after each failure in turn
_LARGEST_RISE, _LARGEST_FALL = 4.0, 0.4
_RISE_POWER = 1.3  # of the excess, since a leak falls more slowly than the noise rises
_ROOM_WORTH_USING = 0.03
_WIDEST_GAP = 1.5  # the ratio of a noise that passes to one that fails; closer, luck would decide


@dataclass(frozen=True)
class TunedCode:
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
        self._validator = Validator(self.training, self.validation, self.generator.initial_seed())
        self._bounds = features.amin(0), features.amax(0)
        self._variances, self._axes = principal_axes(features)
        self._is_diffuse = bool(self._variances[:_NARROW].sum() < _DIFFUSE * self._variances.sum())
        self._is_supervised = self.training.n_outcomes > 1
        self._steps = loop.steps_per_epoch(len(features), self.batch_size)
        self._room = self.goal.aim - 0.5

        changes: dict[str, Any] = dict(recipes.EMBEDDINGS) if self._is_diffuse else {}
        if self.training.n_columns > _WIDE:
            recipe, changes = recipes.WIDE, changes or dict(recipes.IMAGES)
            self._feature_map = FeatureMap(axes=self._axes[:, :_COMPONENTS].contiguous())
        else:
            recipe = recipes.TABLE
            self._feature_map = (
                FeatureMap.with_ramps(features) if self._is_supervised else FeatureMap()
            )
        if self._is_supervised:
            changes |= recipes.for_target(self.training.n_outcomes, self._room)
        self._recipe = replace(recipe, **changes)

    def search(self) -> TunedCode:
        """The most useful result that meets the goal, or else the nearest."""
        families: list[Callable[[], TunedCode | None]] = [self._adversarial]
        if not self._is_supervised:
            if self.training.groups.counts.max() >= _DOMINANT_SHARE * len(self.training):
                families.insert(0, self._swapped)
            if self._is_diffuse and not self.width:
                families.append(self._linear)
        results = []
        for number, family in enumerate(families):
            with progress.span(number / len(families), (number + 1) / len(families)):
                result = family()
            if result:
                results.append(result)
                if result.code.swap and not result.shortfall and self._room < _SWAP_WINS_BELOW:
                    break
        return min(results, key=lambda result: (result.shortfall, result.error))

    def _epochs(self, recipe: recipes.Recipe) -> int:
        steps = min(recipe.most_steps, max(recipe.fewest_steps, _USUAL_EPOCHS * self._steps))
        return self.given_epochs or max(_FEWEST_EPOCHS, round(steps / self._steps))

    def _width(self, recipe: recipes.Recipe) -> int:
        return self.width or recipes.code_width(recipe.width, self._room, self.training.n_columns)

    def _adversarial(self) -> TunedCode:
        """A leak through the target itself outlasts any noise that spares it, so train harder."""
        with progress.span(0, 0.8 if self._is_supervised else 1):
            result, rise = self._played(1)
        if not self._is_supervised or rise <= _MOST_RISE:
            return result
        with progress.span(0.8, 1):
            harder, its_rise = self._played(_HARDER)
        return harder if (harder.shortfall, its_rise) < (result.shortfall, rise) else result

    def _played(self, force: float) -> tuple[TunedCode, float]:
        """Also how many times its noise had to be raised."""
        game = BottleneckGame(
            replace(self._recipe, width=self._width(self._recipe)),
            force * self._recipe.pressure / self._room**self._recipe.steepness,
            self._feature_map,
            self._bounds,
            self.training,
            self.batch_size,
            self.generator,
        )
        epochs = self._epochs(self._recipe)
        with progress.span(0, 0.55, "Training against an opponent"):
            self.history += game.play(epochs, self._steps, self._excess, len(self.history))
        with progress.span(0.55, 1):
            trained = game.code()
            result = self._finish(trained, self.goal, self._audit)
        return result, result.code.noise / trained.noise

    def _excess(self, code: Code) -> float:
        adversaries = [NETWORK] if self._is_supervised else [NETWORK, WHITENED_NEIGHBOURS]
        known, scored = self._releases(code)
        leaks = (self._validator.probe(known, scored, each).leakage for each in adversaries)
        return self.goal.excess(max(leaks))

    def _swapped(self) -> TunedCode | None:
        """None if the smaller groups cannot be recognised well enough to swap them."""
        largest = int(self.training.groups.counts.argmax())
        inputs = self._feature_map(self.training.features)
        with progress.span(0, 0.1, "Learning to recognise the smaller groups"):
            is_minority = self.training.group_tensor() != largest
            gate = swapping.fit_gate(inputs, is_minority, self.generator)
        flagged = self._feature_map.encode(gate, self.validation.features)[:, 0].numpy() > 0
        is_other = self.validation.groups.index != largest
        missed, false_alarms = 1 - flagged[is_other].mean(), flagged[~is_other].mean()
        if 0.5 + missed / 2 > self.goal.threshold or false_alarms > _MOST_FALSE_ALARMS:
            return None

        swapped = gate.predict(inputs.cpu())[:, 0] > 0
        noise = min(_MOST_SWAP_NOISE, _SWAP_NOISE / self._room)
        with progress.span(0.1, 0.35, "Training the encoder"):
            encoder, history = swapping.fit_plain_encoder(
                inputs,
                self.training,
                swapped.to(inputs.device),
                (self._width(recipes.TABLE), noise),
                (self._epochs(recipes.TABLE), self.batch_size),
                self.generator,
            )
        self.history += history
        with progress.span(0.35, 0.45, "Finding stand-ins for the smaller groups"):
            inputs, seed = inputs.cpu(), self.generator.initial_seed()
            swap = swapping.fit_swap(gate, inputs, encoder.predict(inputs), swapped, seed)
        with progress.span(0.45, 1):
            code = Code(self._feature_map, encoder, noise, swap)
            return self._finish(code, self.goal, self._audit)

    def _linear(self) -> TunedCode:
        room = self.goal.threshold - 0.5
        with progress.span(0, 0.1, "Trying a wide code"):
            family = LinearBottleneck(self.training, self._variances, self._axes)
            kinship_weight = _KINSHIP_WEIGHT / room if self.strict else 0.0
            code = Code(FeatureMap(), family.encoder(_GAP_WEIGHT / room, kinship_weight), 1.0)
        if not self.strict:
            with progress.span(0.1, 1):
                return self._finish(code, replace(self.goal, counts_neighbours=False), self._audit)

        def neighbours_leak(noise: float) -> float:
            known, scored = self._releases(replace(code, noise=noise))
            direct = self._validator.probe(known, scored, NEIGHBOURS)
            return max(direct.leakage, self._probe_rebuilt(known, scored).leakage)

        def audit(noisy: Code) -> AuditReport:
            return self._audit(noisy).including(
                self._probe_rebuilt(*self._releases(noisy)).contests
            )

        with progress.span(0.1, 0.4, "Trying a wide code"):
            noise = bisect(neighbours_leak, *_WIDE_NOISE, self.goal.aim)
        with progress.span(0.4, 1):
            return self._finish(replace(code, noise=noise), self.goal, audit)

    def _draws(self, purpose: int) -> FreshNoise:
        # The same for every candidate, so that a search cannot pick a lucky draw.
        return FreshNoise([self.generator.initial_seed(), purpose])

    def _releases(self, code: Code) -> tuple[Tensor, Tensor]:
        return (
            code.release(self.training.features, self._draws(0)),
            code.release(self.validation.features, self._draws(1)),
        )

    def _audit(self, code: Code) -> AuditReport:
        return self._validator.audit(*self._releases(code))

    def _probe_rebuilt(self, known: Tensor, scored: Tensor) -> AuditReport:
        """Rebuilding a wide code mutes its noisiest columns, which helps the neighbours."""
        decoder = least_squares(known, 0.0, self.training.features.cpu()).T
        with progress.span(1, 1):
            return self._validator.probe(known @ decoder, scored @ decoder, NEIGHBOURS)

    def _finish(self, start: Code, goal: Goal, audit: Callable[[Code], AuditReport]) -> TunedCode:
        """Adjust the noise until the audit passes, then train a decoder for it."""
        with progress.span(0, 0.7, "Attacking the code with fresh models"):
            code, report = tighten(start, audit, goal)
        features, recipe = self.training.features, self._recipe
        codes = code.signal(features, self._draws(0)).to(features.device)
        steps = int(self._epochs(recipe) * self._steps * recipe.decoder_share)
        with progress.span(0.7, 1, "Learning to rebuild the rows"):
            decoder = fit_decoder(
                codes,
                code.noise,
                features,
                self._bounds,
                recipe.decoder_hidden,
                min(_MOST_DECODER_STEPS, steps),
                self.generator,
            )
        restored = decoder.predict(code.release(self.validation.features, self._draws(1)))
        errors = restored.to(features.device).clamp(*self._bounds) - self.validation.features
        return TunedCode(
            code, report, goal.shortfall(report), decoder, float(errors.square().mean())
        )


def tighten(
    start: Code, audit: Callable[[Code], AuditReport], goal: Goal
) -> tuple[Code, AuditReport]:
    """Raise the noise until the goal is met, or lower it if there is room. Then bisect back."""
    reports: dict[float, AuditReport] = {}  # by how many times the noise of `start`

    def scaled(strength: float) -> Code:
        return replace(start, noise=strength * start.noise)

    def passes(strength: float) -> bool:
        if strength not in reports:
            with progress.span(1 - 0.4 ** len(reports), 1 - 0.4 ** (len(reports) + 1)):
                reports[strength] = audit(scaled(strength))
        return not goal.shortfall(reports[strength])

    def leak(strength: float) -> float:
        return goal.counted(reports[strength]).leakage

    low = high = 1.0
    if passes(high) and reports[high].leakage < goal.aim - _ROOM_WORTH_USING:
        low = max(_LARGEST_FALL, goal.excess(reports[high].leakage))
        if passes(low):
            high = low
    for smallest in _SMALLEST_RISES:
        if passes(high):
            break
        rise = min(_LARGEST_RISE, max(smallest, goal.excess(leak(high)) ** _RISE_POWER))
        low, high = high, high * rise
    if not passes(high):
        high = min(reports, key=lambda strength: goal.shortfall(reports[strength]))
        return scaled(high), reports[high]

    while high > _WIDEST_GAP * low and leak(high) < goal.aim:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if passes(middle) else (middle, high)
    return scaled(high), reports[high]
