"""Slightly turned, stretched and shifted copies of images, to learn from when there are few."""

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

_DISTORTION, _SHIFT = 0.08, 0.04  # standard deviations, as shares of half the image


def warped(pixels: Tensor, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
    """`pixels` is (images, height × width × channels), and `shape` is those three."""
    images = pixels.view(-1, *shape).permute(0, 3, 1, 2)
    spread = torch.tensor([_DISTORTION, _DISTORTION, _SHIFT])
    maps = torch.eye(2, 3) + spread * torch.randn(len(images), 2, 3, generator=generator)
    grid = affine_grid(maps, list(images.shape), align_corners=False)
    moved = grid_sample(images, grid, "bicubic", "border", align_corners=False)
    return moved.permute(0, 2, 3, 1).flatten(1).clamp_(0, 1)
