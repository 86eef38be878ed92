"""What an encoder reads: principal components of wide data, or a table with finer detail."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairviz.nn.networks import Network

_MOST_RAMPED_COLUMNS = 24
_MOST_KNOTS, _ROWS_PER_KNOT = 16, 1_500


def principal_axes(features: Tensor) -> tuple[Tensor, Tensor]:
    """Variances and (columns, axes) directions of centred rows, largest first."""
    covariance = (features.T @ features / len(features)).cpu().double()  # MPS has no eigh
    variances, axes = torch.linalg.eigh(covariance)
    return variances.flip(0).clamp(min=0).float(), axes.flip(1).float().contiguous()


@dataclass(frozen=True)
class FeatureMap:
    """Either part may be absent. Tensors live on the CPU."""

    axes: Tensor | None = None  # (columns, components)
    ramps: Tensor | None = None  # (3, ramps): column, start, length

    @classmethod
    def with_ramps(cls, features: Tensor) -> "FeatureMap":
        """Add 0-to-1 ramps along each numeric column.

        Without them a network misses the sharp steps in a column that trees find.
        """
        sample = features[:: len(features) // 50_000 + 1].cpu().numpy()
        shares = np.linspace(0, 1, min(_MOST_KNOTS, len(features) // _ROWS_PER_KNOT) + 1)
        knots = {
            # Quantiles of the distinct values too, for columns that are mostly one value.
            number: np.union1d(*(np.quantile(v, shares, method="lower") for v in (column, values)))
            for number, column in enumerate(sample.T)
            if len(values := np.unique(column)) > 2
        }
        if len(shares) < 3 or not 0 < len(knots) <= _MOST_RAMPED_COLUMNS:
            return cls()
        parts = [[np.full(len(k) - 1, number), k[:-1], np.diff(k)] for number, k in knots.items()]
        return cls(ramps=torch.tensor(np.hstack(parts), dtype=torch.float32))

    @property
    def is_projection(self) -> bool:
        return self.axes is not None

    def on(self, device: torch.device) -> "FeatureMap":
        """A copy for training, so that no step has to move its tensors."""
        return FeatureMap(*(None if t is None else t.to(device) for t in (self.axes, self.ramps)))

    def __call__(self, features: Tensor) -> Tensor:
        if self.axes is not None:
            return features @ self.axes.to(features.device)
        if self.ramps is not None:
            column, start, length = self.ramps.to(features.device)
            ramps = features[:, column.long()].sub_(start).div_(length).clamp_(0, 1)
            return torch.cat([features, ramps.mul_(2).sub_(1)], dim=1)
        return features

    def encode(self, encoder: Network, features: Tensor) -> Tensor:
        """Through a frozen encoder, a block of rows at a time."""
        return torch.cat([encoder.predict(self(part.cpu())) for part in features.split(16_384)])
