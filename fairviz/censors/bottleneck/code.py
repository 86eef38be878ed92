"""The finished, random encoder of a noisy bottleneck."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.censors.shared.noise import Noise
from fairviz.moved import with_new_names
from fairviz.nn.networks import Network

_BLOCK_ROWS = 16_384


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
class Code:
    """encoder(feature_map(x)), swapped if need be, plus noise · N(0, I). It lives on the CPU."""

    feature_map: FeatureMap
    encoder: Network
    noise: float
    swap: Swap | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_new_names(state))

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
