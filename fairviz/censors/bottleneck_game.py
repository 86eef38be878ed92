"""The noisy bottleneck's network, trained with its pressure steered towards a given leak."""

import copy
import itertools
import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fairviz.censors import training as loop
from fairviz.censors.base import Rows
from fairviz.censors.decoding import Bounds, row_errors
from fairviz.censors.intake import Intake
from fairviz.censors.networks import Network, standardize

_ADVERSARY_HIDDEN = (128, 128)
_ADVERSARY_RATE = 4e-3
_AVERAGING = 0.01
_ROUNDS = 10
_FIRST_STEERED_ROUND = 2
_PROBE_STEPS = 120
_PROBE_ROWS = 30_000
_WEIGHTS = (0.01, 24.0)


@dataclass(frozen=True)
class Recipe:
    width: int
    hidden: tuple[int, ...]
    learning_rate: float
    weight: float  # λ at the start
    rebuilding: float  # weight of the reconstruction error


def noise_for(weight: float) -> float:
    """σ. It rises with λ, because pressure without noise only drives the signal into hiding."""
    return float(NS[0] * weight ** NS[1])


NS = [0.22, 0.25]


class BottleneckGame:
    """code = standardise(e(x)) + σ·noise, and e descends its own loss minus λ times h's."""

    def __init__(
        self,
        recipe: Recipe,
        intake: Intake,
        bounds: Bounds,
        training: Rows,
        batch_size: int,
        generator: torch.Generator,
    ) -> None:
        self.recipe, self.weight, self._intake, self._generator = (
            recipe,
            recipe.weight,
            intake,
            generator,
        )
        self._rows, self._groups = training, training.group_tensor()
        # Components are the cheaper thing to rebuild, and the final decoder is trained later.
        self._features = intake(training.features) if intake.is_projection else training.features
        self._bounds = None if intake.is_projection else bounds
        self._outcomes = training.outcome_tensor()
        self._row_weights = 1 / loop.group_weights(self._groups)[self._groups]
        self._batches = loop.balanced_batches(self._groups, batch_size, generator)

        width, n_inputs = recipe.width, intake(training.features[:1]).shape[1]
        self._encoder = Network([n_inputs, *recipe.hidden, width], generator, shortcut=True)
        self._decoder = Network(
            [width, *recipe.hidden, self._features.shape[1]], generator, shortcut=True
        )
        self._head = Network([width, 32, max(2, training.n_outcomes)], generator, shortcut=True)
        self._adversary = Network([width, *_ADVERSARY_HIDDEN, training.n_groups], generator)
        self._average = copy.deepcopy(self._encoder).requires_grad_(False)
        actors = [self._encoder, self._decoder] + [self._head] * (self._outcomes is not None)
        self._actor_optimizer = loop.Optimizer(loop.parameters(*actors), recipe.learning_rate)
        self._adversary_optimizer = loop.Optimizer(self._adversary.parameters(), _ADVERSARY_RATE)

    def play(self, epochs: int, steps: int, validation: Rows, aim: float) -> list[dict[str, float]]:
        """Train, adjusting λ between rounds so that the validation rows leak about `aim`."""
        taken = itertools.count(1)
        round_steps = math.ceil(epochs * steps / _ROUNDS)

        def step(fraction: float) -> dict[str, Tensor]:
            rounds, rest = divmod(next(taken), round_steps)
            if not rest and _FIRST_STEERED_ROUND <= rounds < _ROUNDS:
                excess = max(self.probe(validation) - 0.5, 0.005) / max(aim - 0.5, 0.005)
                factor = min(2.0, max(0.5, excess**0.8))
                self.weight = min(_WEIGHTS[1], max(_WEIGHTS[0], self.weight * factor))
                print(f"({excess * (aim - 0.5) + 0.5:.3f} {self.weight:.2f})", end=" ")
            return self._step(min(1.0, 10 * fraction), pace=min(1.0, 2 * (1 - fraction)))

        return loop.train(step, epochs, steps)

    def encoder(self) -> Network:
        """The running average of the encoder, which leaks less than any one step's."""
        sample = self._rows.features[:: len(self._rows) // 50_000 + 1]
        self._average.standardize_on(self._intake(sample))
        return self._average

    def _noisy(self, codes: Tensor) -> Tensor:
        return codes + noise_for(self.weight) * loop.normal_like(codes, self._generator)

    def _step(self, ramp: float, pace: float) -> dict[str, Tensor]:
        rows = next(self._batches)
        features, groups = self._features[rows], self._groups[rows]
        # Batches hold the groups in equal numbers; these weights restore the true mix.
        weights = self._row_weights[rows] / self._row_weights[rows].sum()
        inputs = features if self._intake.is_projection else self._intake(features)
        clean = standardize(self._encoder(inputs), weights)
        codes = self._noisy(clean)

        seen = codes.detach().requires_grad_()
        logits = self._adversary(seen)
        cross_entropy(logits, groups).backward()
        assert seen.grad is not None
        restored = self._decoder(codes)
        error = weights @ row_errors(restored, features, self._bounds) / self._rows.n_columns
        loss = self.recipe.rebuilding * error - ramp * self.weight * (codes * seen.grad).sum()
        figures = {"error": error}
        if self._outcomes is not None:
            losses = cross_entropy(
                self._head(codes), self._outcomes[rows], ignore_index=-1, reduction="none"
            )
            figures["task"] = weights @ losses
            loss = loss + figures["task"]
        self._actor_optimizer.descend(loss, pace)
        self._adversary_optimizer.step()
        again = self._adversary(self._noisy(clean.detach()))
        self._adversary_optimizer.descend(cross_entropy(again, groups))
        loop.follow(self._average, self._encoder, _AVERAGING)
        delta, accuracy = loop.dampening(logits.detach(), groups, balanced=True)
        return figures | {"dampening": delta, "adversary": accuracy}

    def probe(self, validation: Rows) -> float:
        """A quick estimate of the leak: a copy of the adversary, given time to catch up."""
        encoder, probe = self.encoder(), copy.deepcopy(self._adversary)
        optimizer = loop.Optimizer(probe.parameters(), _ADVERSARY_RATE / 2)
        batches = list(itertools.islice(self._batches, _PROBE_STEPS))
        rows = torch.cat(batches)
        codes = self._noisy(encoder.predict(self._intake(self._rows.features[rows])))
        for number, (part, batch) in enumerate(
            zip(codes.split(len(batches[0])), batches, strict=True)
        ):
            loss = cross_entropy(probe(part), self._groups[batch])
            optimizer.descend(loss, 1 - number / _PROBE_STEPS)
        releases = max(1, _PROBE_ROWS // len(validation))
        codes = encoder.predict(self._intake(validation.features)).repeat(releases, 1)
        return _worst_pair(
            probe.predict(self._noisy(codes)), validation.group_tensor().repeat(releases)
        )


def _worst_pair(logits: Tensor, groups: Tensor) -> float:
    recalls = torch.stack(
        [
            (logits[groups == g][:, g, None] > logits[groups == g]).float().mean(0)
            for g in range(logits.shape[1])
        ]
    )
    return float((recalls + recalls.T).max() / 2)
