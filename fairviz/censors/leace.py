"""LEACE: the closed-form linear eraser (Belrose et al., 2023)."""

import torch
from concept_erasure import LeaceEraser
from torch import Tensor

from fairviz.censors.base import Censor
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Rows
from fairviz.nn.training import one_hot

_NEGLIGIBLE = 1e-8  # of the largest singular value


class Leace(Censor, method="leace"):
    """The smallest change after which no linear model beats a constant. Others often still can.

    Parameters
    ----------
    random_state : int, optional
        Unused: the result is exact.

    Attributes
    ----------
    n_components_ : int
        Columns in the code.

    References
    ----------
    .. [1] N. Belrose et al., "LEACE: Perfect Linear Concept Erasure in Closed Form", 2023.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> codes = fairviz.Leace().fit_transform(X, sensitive_features=sex)
    >>> np.allclose(codes[sex == 0].mean(axis=0), codes[sex == 1].mean(axis=0), atol=1e-3)
    True
    """

    device = "cpu"  # it needs float64, and takes a second

    def __init__(self, *, random_state: int | None = None) -> None:
        self.random_state = random_state

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        groups = one_hot(training.group_tensor(), training.n_groups).double()
        features = training.features.double()
        right = LeaceEraser.fit(features, groups, constrain_cov_trace=False).proj_right
        # The eraser's own left factor holds rounding errors, which would write the group into
        # a column that is all but constant. This is the same factor, exact in each column's scale.
        covariance = features.T @ (groups - groups.mean(dim=0))
        left = covariance @ torch.linalg.pinv(right @ covariance, rtol=_NEGLIGIBLE)
        self.left_, self.right_ = left.numpy(), right.numpy()
        self.n_components_ = training.n_columns

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        # The rows are centred already, so the eraser's own mean is zero.
        erased = features.double() @ torch.tensor(self.right_).T @ torch.tensor(self.left_).T
        return features - erased.float()

    def _decode(self, codes: Tensor) -> Tensor:
        return codes
