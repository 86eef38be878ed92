"""Bringing what an earlier fairviz stored up to today's rules, as it is read."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairviz.evaluation.contests import DECISIONS, decision_contests
from fairviz.groups import Groups
from fairviz.store.figures import DataSummary, Figures


def lacks_decisions(figures: Figures) -> bool:
    return figures.task is not None and DECISIONS not in figures.audit.by_adversary()


def with_decisions(
    figures: Figures, scores: np.ndarray, groups: np.ndarray, data: DataSummary
) -> Figures:
    """Test figures, with the stored task model's decisions counted as an attacker."""
    levels = pd.DataFrame({figures.audit.contests[0].attribute: data.group_names})
    contests = decision_contests(scores, Groups(groups, levels), data.rows("training"))
    return replace(figures, audit=figures.audit.including(contests))
