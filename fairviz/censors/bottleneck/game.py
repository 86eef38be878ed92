"""The noisy bottleneck's network, trained with its pressure steered towards a given leak."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fairviz import progress
from fairviz.censors.bottleneck.code import Bounds, Code, row_errors
from fairviz.censors.bottleneck.recipes import Recipe
from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.censors.shared.rows import Rows
from fairviz.nn import training as loop
from fairviz.nn.networks import Network, standardize
from fairviz.nn.optimizer import Optimizer

_ADVERSARY_HIDDEN = (128, 128)
_ADVERSARY_RATE = 4e-3
# Each cycle's end, as a share of the training, and its peak step size. The step size falls to
# zero in each, because a code in motion leaks much more than the one it settles on.
_CYCLES = ((0.35, 1.0), (0.65, 0.7), (1.0, 0.5))
_DECAY_SHARE = 1 / 1.6  # of a cycle, at its end
_WARM_UP = 1 / 12  # of the training, while the opponent is still too weak to follow
_AVERAGED_SHARE, _MOST_AVERAGED_STEPS = 1 / 20, 100
_LOWEST_WEIGHT, _HIGHEST_FIRST_WEIGHT, _HIGHEST_WEIGHT = 0.01, 10.0, 40.0
_SMALLEST_FACTOR, _LARGEST_FACTOR = 0.3, 3.0  # on λ, between two cycles
_NOISE_POWER = 0.25
# Powers of the excess leak. One left after training must be drowned in noise, which costs far
# more than a little too much pressure.
_RAISING, _EASING = 2.0, 0.4


class BottleneckGame:
    """code = standardise(e(x)) + σ·noise, and e descends its own loss minus λ times h's."""

    def __init__(
        self,
        recipe: Recipe,
        weight: float,
        feature_map: FeatureMap,
        bounds: Bounds,
        training: Rows,
        batch_size: int,
        generator: torch.Generator,
    ) -> None:
        self.recipe, self.weight = recipe, min(weight, _HIGHEST_FIRST_WEIGHT)
        self._feature_map, self._generator = feature_map, generator
        self._map_batch = feature_map.on(generator.device)
        self._rows, self._groups = training, training.group_tensor()
        # Components are the cheaper thing to rebuild, and the final decoder is trained later.
        self._features = (
            feature_map(training.features) if feature_map.is_projection else training.features
        )
        self._bounds = None if feature_map.is_projection else bounds
        self._outcomes = training.outcome_tensor()
        self._row_weights = 1 / loop.group_weights(self._groups)[self._groups]
        self._batches = loop.balanced_batches(self._groups, batch_size, generator)

        width, n_inputs = recipe.width, feature_map(training.features[:1]).shape[1]
        self._encoder = Network([n_inputs, *recipe.hidden, width], generator, shortcut=True)
        self._decoder = Network(
            [width, *recipe.hidden, self._features.shape[1]], generator, shortcut=True
        )
        self._head = Network([width, 32, max(2, training.n_outcomes)], generator, shortcut=True)
        self._adversary = Network([width, *_ADVERSARY_HIDDEN, training.n_groups], generator)
        self._average = copy.deepcopy(self._encoder).requires_grad_(False)
        actors = loop.parameters(self._encoder, self._decoder, self._head)
        self._actor_optimizer = Optimizer(actors, recipe.learning_rate)
        self._adversary_optimizer = Optimizer(self._adversary.parameters(), _ADVERSARY_RATE)

    @property
    def noise(self) -> float:
        """σ. It rises with λ, since pressure without noise only drives a signal into hiding."""
        return float(self.recipe.noise * self.weight**_NOISE_POWER)

    def play(
        self, epochs: int, steps: int, excess: Callable[[Code], float], first_epoch: int
    ) -> list[dict[str, float]]:
        """Train. Between cycles, multiply λ by the `excess` leak of the code so far."""
        cycles, start = list(_CYCLES), 0.0
        averaged_steps = min(_MOST_AVERAGED_STEPS, max(1.0, _AVERAGED_SHARE * epochs * steps))

        def step(fraction: float) -> dict[str, Tensor]:
            nonlocal start
            if fraction >= cycles[0][0]:
                start, _ = cycles.pop(0)
                with progress.span(fraction, fraction):
                    found = excess(self.code())
                factor = found ** (_RAISING if found > 1 else _EASING)
                self.weight *= min(_LARGEST_FACTOR, max(_SMALLEST_FACTOR, factor))
                self.weight = min(_HIGHEST_WEIGHT, max(_LOWEST_WEIGHT, self.weight))
            end, peak = cycles[0]
            lr_scale = peak * min(1.0, (end - fraction) / (end - start) / _DECAY_SHARE)
            figures = self._step(ramp=min(1.0, fraction / _WARM_UP), lr_scale=lr_scale)
            loop.follow(self._average, self._encoder, rate=1 / averaged_steps)
            return figures

        return loop.train(
            step, epochs, steps, stage=2 if first_epoch else 1, first_epoch=first_epoch
        )

    def code(self) -> Code:
        """From the running average of the encoder, which leaks less than any one step's."""
        sample = self._rows.features[:: len(self._rows) // 50_000 + 1]
        self._average.standardize_on(self._feature_map(sample))
        return Code(self._feature_map, self._average.frozen(), self.noise)

    def _noisy(self, codes: Tensor) -> Tensor:
        return codes + self.noise * loop.normal_like(codes, self._generator)

    def _step(self, ramp: float, lr_scale: float) -> dict[str, Tensor]:
        rows = next(self._batches)
        features, groups = self._features[rows], self._groups[rows]
        # Batches hold the groups in equal numbers; these weights restore the true mix.
        weights = self._row_weights[rows] / self._row_weights[rows].sum()
        inputs = features if self._feature_map.is_projection else self._map_batch(features)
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
        if self._rows.n_outcomes:
            losses = cross_entropy(
                self._head(codes), self._outcomes[rows], ignore_index=-1, reduction="none"
            )
            figures["task"] = weights @ losses
            loss = loss + figures["task"]
        self._actor_optimizer.descend(loss, lr_scale)
        self._adversary_optimizer.step()
        again = self._adversary(self._noisy(clean.detach()))
        self._adversary_optimizer.descend(cross_entropy(again, groups))
        delta, accuracy = loop.dampening(logits.detach(), groups, balanced=True)
        return figures | {"dampening": delta, "adversary": accuracy}
