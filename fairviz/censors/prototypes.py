"""Learning fair representations with prototypes (Zemel et al., 2013)."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from fairviz.censors.base import GradientCensor
from fairviz.censors.shared.noise import Noise
from fairviz.censors.shared.rows import Batch, Rows
from fairviz.nn import training as loop
from fairviz.nn.optimizer import Optimizer

_REBUILDING_WITH_TARGET = 0.2
_REBUILDING_ALONE = 2.0  # with nothing else to resist L_z, less lets the prototypes merge


class Prototypes(GradientCensor, method="prototypes"):
    """The code is a row's soft assignment to `n_components` prototypes.

    It minimises A_z·L_z + A_x·L_x + L_y: the gap between the groups' mean assignments, the
    reconstruction error, and the loss on the target if there is one.

    Parameters
    ----------
    weight : float, default=2.0
        A_z.
    rebuilding : float, optional
        A_x: by default 0.2 with a target, and 2 without.
    n_components : int, default=10
        How many prototypes.
    epochs : int, optional
        Passes over the rows, in total. By default, more for small data.
    batch_size : int, default=1024
        Rows in each step.
    learning_rate : float, default=0.03
        Adam's peak step size.
    device : str, default="auto"
        A torch device to train on. "auto" takes CUDA or MPS when present.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    n_components_ : int
        Columns in the code.
    history_ : list of dict
        Each epoch's training figures.

    References
    ----------
    .. [1] R. Zemel et al., "Learning Fair Representations", 2013.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, sex = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    >>> X[:, 0] += sex
    >>> censor = fairviz.Prototypes(epochs=5)
    >>> censor.fit_transform(X, sensitive_features=sex).shape
    (300, 10)
    """

    def __init__(
        self,
        *,
        weight: float = 2.0,
        rebuilding: float | None = None,
        n_components: int = 10,
        epochs: int | None = None,
        batch_size: int = 1024,
        learning_rate: float = 3e-2,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.weight = weight
        self.rebuilding = rebuilding
        self.n_components = n_components
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        rows = training.features
        centres = 0.3 * loop.normal_like(
            rows.new_empty(self.n_components, rows.shape[1]), generator
        )
        log_scales = torch.full_like(rows[0], -2.0)
        answers = loop.normal_like(
            rows.new_empty(self.n_components, training.n_outcomes), generator
        )
        learned = [tensor.requires_grad_() for tensor in (centres, log_scales, answers)]
        optimizer = Optimizer(learned, self.learning_rate, momentum=0.9)
        has_target = training.n_outcomes > 1
        rebuilding = self.rebuilding
        if rebuilding is None:
            rebuilding = _REBUILDING_WITH_TARGET if has_target else _REBUILDING_ALONE

        def step(batch: Batch) -> dict[str, Tensor]:
            assignments = _assign(batch.features, centres, log_scales.exp())
            members = loop.one_hot(batch.groups, training.n_groups)
            counts = members.sum(0)
            means = members.T @ assignments / counts.clamp(min=1)[:, None]
            gap = (means - assignments.mean(0)).abs().sum(1) @ (counts > 0).float()
            figures = {
                "error": mse_loss(assignments @ centres, batch.features),
                "distance": gap / 2,
            }
            loss = self.weight * gap + rebuilding * figures["error"]
            if has_target:
                figures["task"] = batch.task_loss((assignments @ answers.softmax(1) + 1e-9).log())
                loss = loss + figures["task"]
            optimizer.descend(loss, batch.lr_scale)
            return figures

        self._train(step, training, generator)
        self.centres_ = centres.detach().cpu().numpy()
        self.scales_ = log_scales.detach().exp().cpu().numpy()
        self.n_components_ = self.n_components

    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        return _assign(features, torch.tensor(self.centres_), torch.tensor(self.scales_))

    def _decode(self, codes: Tensor) -> Tensor:
        return codes @ torch.tensor(self.centres_)


def _assign(features: Tensor, centres: Tensor, scales: Tensor) -> Tensor:
    """Softmax of minus the scaled squared distances. A row's own length cancels out."""
    return (2 * (features * scales) @ centres.T - centres.square() @ scales).softmax(1)
