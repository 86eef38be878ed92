"""The finished, random encoder of a noisy bottleneck, and the decoder that is trained for it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.censors.shared.noise import Noise
from fairviz.nn import training as loop
from fairviz.nn.networks import Network
from fairviz.store.legacy import Upgraded

_BLOCK_ROWS = 16_384

Bounds = tuple[Tensor, Tensor]  # each column's lowest and highest value

_BATCH = 256
_LEARNING_RATE = 3e-3


@dataclass(frozen=True)
class Swap:
    """Gives a row that looks unlike the largest group the code of a made-up member of it."""

    gate: Network  # positive where a row is to be swapped
    affinity: Network  # logits of each Gaussian of the largest group's mixture
    means: Tensor  # (Gaussians, width)
    factors: Tensor  # (Gaussians, width, width), Cholesky

    def apply(self, inputs: Tensor, codes: Tensor, noise: Noise) -> None:
        chosen = self.gate.predict(inputs)[:, 0] > 0
        logits = self.affinity.predict(inputs[chosen])
        own, shape = noise.take(chosen.numpy()), (len(logits), codes.shape[1], 1)
        gaussians = (logits + torch.from_numpy(own.gumbel(logits.shape, "stand-in"))).argmax(1)
        draws = torch.from_numpy(own.normal(shape, "stand-in's code"))
        codes[chosen] = self.means[gaussians] + (self.factors[gaussians] @ draws)[..., 0]


@dataclass(frozen=True)
class Code(Upgraded):
    """encoder(feature_map(x)), swapped if need be, plus noise · N(0, I). It lives on the CPU."""

    feature_map: FeatureMap
    encoder: Network
    noise: float
    swap: Swap | None = None

    def signal(self, features: Tensor, noise: Noise) -> Tensor:
        parts = []
        for start in range(0, len(features), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            inputs = self.feature_map(features[rows].cpu())
            parts.append(self.encoder.predict(inputs))
            if self.swap:
                self.swap.apply(inputs, parts[-1], noise.take(rows))
        return torch.cat(parts)

    def release(self, features: Tensor, noise: Noise) -> Tensor:
        codes = self.signal(features, noise)
        return codes + self.noise * torch.from_numpy(noise.normal(codes.shape, "code"))


def row_errors(restored: Tensor, originals: Tensor, bounds: Bounds | None) -> Tensor:
    """(rows,) squared errors. Overshooting a bound is free where the original lies on it.

    Reconstructions are clipped in the end, so blank pixels and one-hot columns come out clean.
    """
    errors = restored - originals
    if bounds is not None:
        with torch.no_grad():
            counts = originals != torch.where(errors < 0, *bounds)
        errors = errors * counts
    return errors.square().sum(1)


def fit_decoder(
    codes: Tensor,
    noise: float,
    originals: Tensor,
    bounds: Bounds,
    hidden: tuple[int, ...],
    steps: int,
    generator: torch.Generator,
) -> Network:
    """Start from least squares. `codes` are free of noise, which each step draws afresh."""
    decoder = Network([codes.shape[1], *hidden, originals.shape[1]], generator, shortcut=True)
    decoder.start_from(least_squares(codes, noise, originals))

    def loss(rows: Tensor) -> Tensor:
        noisy = codes[rows] + noise * loop.normal_like(codes[rows], generator)
        return row_errors(decoder(noisy), originals[rows], bounds).mean() / originals.shape[1]

    batches = loop.shuffled_batches(len(codes), _BATCH, generator)
    lr_scales = [min(step / 50, 1 - step / steps) for step in range(steps)]
    return loop.minimize(loss, decoder, batches, _LEARNING_RATE, lr_scales)


def least_squares(codes: Tensor, noise: float, originals: Tensor) -> Tensor:
    """(columns, width): the best linear map from noisy codes to centred originals."""
    spread, shared = ((codes.T @ other / len(codes)).cpu() for other in (codes, originals))
    covariance = spread + (noise**2 + 1e-6) * torch.eye(codes.shape[1])
    return torch.linalg.solve(covariance, shared).T.to(codes.device)
