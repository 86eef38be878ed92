"""A wide, linear, noisy code, for data whose variance is spread too thin for a narrow one."""

import itertools

import torch
from torch import Tensor
from torch.nn.functional import normalize

from fairviz import progress
from fairviz.censors.shared.rows import Rows
from fairviz.nn.networks import Network
from fairviz.nn.optimizer import Optimizer
from fairviz.nn.training import one_hot

_COMPONENTS = 256
_STEPS = 150
_GAIN_DECAY = 1e-6  # keeps a harmless direction's gain finite
_FAINTEST_SIGNAL = 0.3  # in standard deviations of the noise
_NEIGHBOURS = 5  # about as many as there are reviews of one film
_MOST_PAIRED_ROWS, _CHUNK_ROWS = 20_000, 1_000


class LinearBottleneck:
    """code = A·z + unit noise, where z is the whitened data less the groups' mean differences.

    With P = I − (AᵀA + I)⁻¹, the share of each direction that gets through the noise, the
    variance kept is tr(ΛP), and two groups' covariances differ in the code by tr(PΔPΔ). If B
    is what neighbours of one group have in common, tr(PBPB) is how much of that can be seen.
    """

    def __init__(self, training: Rows, variances: Tensor, axes: Tensor) -> None:
        count = min(_COMPONENTS, int((variances > 1e-4 * variances[0]).sum()))
        self._variances, self._total = variances[:count], variances.sum()
        self._whitening = axes[:, :count] / self._variances.sqrt()
        white, groups = training.features.cpu() @ self._whitening, training.group_tensor().cpu()
        members = [white[groups == group] for group in range(training.n_groups)]
        means = torch.stack([rows.mean(0) for rows in members])
        differences = torch.linalg.qr((means[1:] - means[0]).T).Q
        self._eraser = torch.eye(count) - differences @ differences.T
        covariances = [rows.T.cov(correction=0) for rows in members]
        self._gaps = torch.stack([a - b for a, b in itertools.pairwise(covariances)])
        some = slice(None, None, len(white) // _MOST_PAIRED_ROWS + 1)
        memberships = one_hot(groups[some], training.n_groups)
        self._kinship = _neighbour_covariance(white[some] @ self._eraser, memberships)

    def encoder(self, gap_weight: float, kinship_weight: float) -> Network:
        """Maximise the share of variance kept, less the two weighted leaks."""
        identity = torch.eye(len(self._variances))
        free = torch.diag((2 * self._variances).sqrt()).requires_grad_()
        optimizer = Optimizer([free], 0.03, momentum=0.9)
        for step in range(_STEPS):
            progress.report(step / _STEPS)
            gains = free @ self._eraser
            passed = identity - torch.linalg.inv(gains.T @ gains + identity)
            leak = gap_weight * _visible(passed, self._gaps) / len(self._gaps)
            leak = leak + kinship_weight * _visible(passed, self._kinship)
            kept = passed.diag() @ self._variances / self._total
            optimizer.descend(leak - kept + _GAIN_DECAY * gains.square().sum())
        _, signals, directions = torch.linalg.svd((free @ self._eraser).detach().double())
        width = max(1, int((signals > _FAINTEST_SIGNAL).sum()))
        gains = (signals[:width, None] * directions[:width]).float()
        return Network.linear(gains @ self._whitening.T)


def _visible(passed: Tensor, differences: Tensor) -> Tensor:
    seen = passed @ differences
    return (seen * seen.mT).sum()


def _neighbour_covariance(white: Tensor, members: Tensor) -> Tensor:
    """Between a row and its neighbours, counting up if they share a group and down if not."""
    directions, count = normalize(white), min(_NEIGHBOURS + 1, len(white))
    similarities = (chunk @ directions.T for chunk in directions.split(_CHUNK_ROWS))
    nearest = torch.cat([each.topk(count).indices[:, 1:] for each in similarities])
    shares = members.mean(0)
    contrasts = (members - shares) / (shares * (len(shares) - 1)).sqrt().clamp(min=1e-6)
    agreement = (contrasts[nearest] * contrasts[:, None]).sum(2, keepdim=True)
    covariance = white.T @ (agreement * white[nearest]).mean(1) / len(white)
    return (covariance + covariance.T) / 2
