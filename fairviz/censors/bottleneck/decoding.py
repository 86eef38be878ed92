"""A decoder trained for a finished, noisy code."""

import torch
from torch import Tensor

from fairviz.nn import training as loop
from fairviz.nn.networks import Network

Bounds = tuple[Tensor, Tensor]  # each column's lowest and highest value

_BATCH = 256
_LEARNING_RATE = 3e-3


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
