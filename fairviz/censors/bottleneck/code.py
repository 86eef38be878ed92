"""The finished, random encoder of a noisy bottleneck."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.moved import with_new_names
from fairviz.nn.networks import Network


@dataclass(frozen=True)
class Swap:
    """Gives a row that looks unlike the largest group the code of a made-up member of it."""

    gate: Network  # positive where a row is to be swapped
    affinity: Network  # logits of each Gaussian of the largest group's mixture
    means: Tensor  # (Gaussians, width)
    factors: Tensor  # (Gaussians, width, width), Cholesky

    def apply(self, inputs: Tensor, codes: Tensor, rng: np.random.Generator) -> None:
        chosen = self.gate.predict(inputs)[:, 0] > 0
        logits = self.affinity.predict(inputs[chosen])
        gaussians = (logits + torch.from_numpy(rng.gumbel(size=logits.shape))).argmax(1)
        draws = torch.from_numpy(rng.standard_normal((len(logits), codes.shape[1], 1), np.float32))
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

    def signal(self, features: Tensor, rng: np.random.Generator) -> Tensor:
        parts = []
        for block in features.split(16_384):
            inputs = self.feature_map(block.cpu())
            parts.append(self.encoder.predict(inputs))
            if self.swap:
                self.swap.apply(inputs, parts[-1], rng)
        return torch.cat(parts)

    def release(self, features: Tensor, rng: np.random.Generator) -> Tensor:
        codes = self.signal(features, rng)
        return codes + self.noise * torch.from_numpy(rng.standard_normal(codes.shape, np.float32))
