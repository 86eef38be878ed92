"""The rows that a censor learns from, whole and in batches, and audits of the validation rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fairviz.evaluation.attackers.panel import STANDARD, Adversary
from fairviz.evaluation.audit import attack
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.steering import attack_briefly
from fairviz.groups import Groups
from fairviz.nn import training as loop


@dataclass(frozen=True)
class Batch:
    rows: Tensor  # their numbers
    features: Tensor
    groups: Tensor
    outcomes: Tensor  # -1 where unknown
    lr_scale: float  # the learning rate, as a share of its peak

    def task_loss(self, logits: Tensor) -> Tensor:
        """Cross-entropy on the rows whose outcome is known."""
        total = cross_entropy(logits, self.outcomes, ignore_index=-1, reduction="sum")
        return total / (self.outcomes >= 0).sum().clamp(min=1)


BatchStep = Callable[[Batch], dict[str, Tensor]]


@dataclass(frozen=True)
class Rows:
    features: Tensor  # (rows, columns), scaled, on the training device
    groups: Groups
    outcomes: np.ndarray | None  # numbered from 0, with -1 where unknown

    def __len__(self) -> int:
        return len(self.features)

    @property
    def n_columns(self) -> int:
        return self.features.shape[1]

    @property
    def n_groups(self) -> int:
        return self.groups.n_groups

    @property
    def n_outcomes(self) -> int:
        return 0 if self.outcomes is None else int(self.outcomes.max()) + 1

    def outcome_tensor(self) -> Tensor:
        outcomes = np.full(len(self), -1) if self.outcomes is None else self.outcomes
        return torch.tensor(outcomes, device=self.features.device)

    def group_tensor(self) -> Tensor:
        return torch.tensor(self.groups.index, device=self.features.device)

    def in_batches(
        self,
        step: BatchStep,
        batch_size: int,
        generator: torch.Generator,
        schedule: Callable[[float], float] = loop.cosine_decay,
    ) -> loop.Step:
        """A step for the training loop, which gives `step` the next shuffled batch."""
        batches = loop.shuffled_batches(len(self), batch_size, generator)
        columns = (self.features, self.group_tensor(), self.outcome_tensor())

        def take_step(fraction: float) -> dict[str, Tensor]:
            rows = next(batches)
            features, groups, outcomes = (column.index_select(0, rows) for column in columns)
            return step(Batch(rows, features, groups, outcomes, schedule(fraction)))

        return take_step


@dataclass(frozen=True)
class Validator:
    """Scores the validation rows' codes, with adversaries that also know the training rows'."""

    training: Rows
    validation: Rows
    seed: int

    def audit(self, known: Tensor, scored: Tensor) -> AuditReport:
        return attack(*self._arguments(known, scored), STANDARD)

    def probe(self, known: Tensor, scored: Tensor, adversary: Adversary) -> AuditReport:
        """One adversary, trained once: enough to steer by, too little for a verdict."""
        return attack_briefly(*self._arguments(known, scored), [adversary])

    def _arguments(self, known: Tensor, scored: Tensor) -> tuple[Reading, Groups, int, int]:
        groups = self.validation.groups.followed_by(self.training.groups)
        return Reading(torch.cat([scored, known]).cpu().numpy()), groups, len(scored), self.seed
