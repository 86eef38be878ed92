"""The auto-encoder that every row passes through, since attackers tell decoded pixels from real."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from fairviz.censors.shared.feature_map import principal_axes
from fairviz.nn import backprop
from fairviz.nn import training as loop
from fairviz.nn.device import mixed_precision
from fairviz.nn.networks import Network, SmoothNetwork, standardize
from fairviz.nn.optimizer import Optimizer

NOISE = 0.08  # added to the standardised code; it covers the flow's small errors
_COMPONENTS = 128  # that the encoder reads
_WHITENING = 0.15  # 0.5 would give the faintest component as much say as the strongest
_ENCODER, _DECODER = (384, 192), (256, 512)
_LEARNING_RATE = 4e-3
_MOST_AXIS_ROWS = 20_000

_DISTORTION, _SHIFT = 0.08, 0.04  # standard deviations, as shares of half the image


@dataclass(frozen=True)
class Coder:
    """Takes scaled rows. With `ink`, they are pixels, and the decoder gives their logits."""

    encoder: Network
    decoder: Network
    ink: Tensor | None  # (2, columns): a blank pixel, and the step from it to a full one

    def encode(self, features: Tensor) -> Tensor:
        return self.encoder.predict(features.cpu())

    def decode(self, codes: Tensor) -> Tensor:
        output = self.decoder.predict(codes)
        return output if self.ink is None else output.sigmoid_().mul_(self.ink[1]).add_(self.ink[0])


def fit_coder(
    features: Tensor,
    ink: Tensor | None,
    width: int,
    plan: loop.Schedule,
    generator: torch.Generator,
    watching: Callable[[Callable[[], Coder]], AbstractContextManager[None]],
) -> tuple[Coder, list[dict[str, float]]]:
    """Pixels get cross-entropy, which keeps strokes sharp where squared error leaves a haze.

    It trains within `watching`, which is given a way to get the coder so far.
    """
    variances, axes = principal_axes(features[:: len(features) // _MOST_AXIS_ROWS + 1])
    gains = (variances[:_COMPONENTS] + 1e-3 * variances.mean() + 1e-9) ** -_WHITENING
    gains /= (variances[:_COMPONENTS] * gains**2).mean().sqrt() + 1e-9
    projection = axes[:, :_COMPONENTS] * gains
    inputs, n_columns = features @ projection.to(features.device), features.shape[1]
    encoder = SmoothNetwork([inputs.shape[1], *_ENCODER, width], generator, shortcut=True)
    decoder = SmoothNetwork([width, *_DECODER, n_columns], generator, shortcut=ink is None)
    goals, unit = features, 1.0
    if ink is not None:
        blank, step_up = ink.to(features.device)
        goals, unit = (features - blank).div_(step_up), float(ink[1, 0]) ** 2
        decoder.biases[-1].data.copy_(goals.mean(0).logit(0.01))
    optimizer = Optimizer(loop.parameters(encoder, decoder), _LEARNING_RATE, momentum=0.9)
    batches = loop.shuffled_batches(len(features), plan.batch_size, generator)

    def step(fraction: float) -> dict[str, Tensor]:
        rows = next(batches)
        with mixed_precision(features.device):
            codes = standardize(encoder(inputs.index_select(0, rows)).float())
            output = decoder(codes + NOISE * loop.normal_like(codes, generator)).float()
        # At the logits, cross-entropy has the gradient that squared error has at the pixels.
        restored = output.detach().clone() if ink is None else output.detach().sigmoid()
        error, slope = backprop.squared_error(restored, goals.index_select(0, rows))
        output.backward(slope)
        optimizer.step(loop.warm_decay(fraction))
        return {"error": error * unit}

    def coder_on(rows: Tensor) -> Coder:
        own = encoder.frozen()
        own.standardize_on(rows.cpu())
        return Coder(own.wrapped(before=projection), decoder.frozen(), ink)

    with watching(lambda: coder_on(inputs[: plan.batch_size])):
        history = loop.train(step, plan.epochs, plan.steps)
    return coder_on(inputs), history


def warped(pixels: Tensor, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
    """`pixels` is (images, height × width × channels), and `shape` is those three."""
    images = pixels.view(-1, *shape).permute(0, 3, 1, 2)
    spread = torch.tensor([_DISTORTION, _DISTORTION, _SHIFT])
    maps = torch.eye(2, 3) + spread * torch.randn(len(images), 2, 3, generator=generator)
    grid = affine_grid(maps, list(images.shape), align_corners=False)
    moved = grid_sample(images, grid, "bicubic", "border", align_corners=False)
    return moved.permute(0, 2, 3, 1).flatten(1).clamp_(0, 1)
