"""A wide, linear, noisy code, for data whose variance is spread too thin for a narrow one."""

import itertools

import torch
from torch import Tensor

from fairviz import progress
from fairviz.adam import Optimizer
from fairviz.censors.base import Rows
from fairviz.censors.networks import Network

_COMPONENTS = 256
_STEPS = 150
_FAINTEST_SIGNAL = 0.3  # in standard deviations of the noise


class LinearBottleneck:
    """code = A·z + unit noise, where z is the whitened data less the groups' mean differences.

    With P = I − (AᵀA + I)⁻¹, the share of each direction that gets through the noise, the
    variance kept is tr(ΛP), and two groups' covariances differ in the code by tr(PΔPΔ).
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

    def encoder(self, pressure: float) -> Network:
        """Maximise the share of variance kept, less `pressure` times the covariance gap."""
        identity = torch.eye(len(self._variances))
        free = torch.diag((2 * self._variances).sqrt()).requires_grad_()
        optimizer = Optimizer([free], 0.03, momentum=0.9)
        for step in range(_STEPS):
            progress.report(step / _STEPS)
            gains = free @ self._eraser
            passed = identity - torch.linalg.inv(gains.T @ gains + identity)
            seen = passed @ self._gaps
            gap = (seen * seen.mT).sum() / len(self._gaps)
            kept = passed.diag() @ self._variances / self._total
            optimizer.descend(pressure * gap - kept + 1e-6 * gains.square().sum())
        _, signals, directions = torch.linalg.svd((free @ self._eraser).detach().double())
        width = max(1, int((signals > _FAINTEST_SIGNAL).sum()))
        gains = (signals[:width, None] * directions[:width]).float()
        return Network.linear(gains @ self._whitening.T)
