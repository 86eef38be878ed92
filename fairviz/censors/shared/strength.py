"""One fit for every threshold, for the censors that change some rows and leave the others."""

import copy
from typing import Self

from sklearn.utils.validation import check_is_fitted

from fairviz.censors.shared.search import warn_of_miss
from fairviz.evaluation.curve import LeakCurve
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import check_threshold


class AnyStrength:
    """Each row draws a level, and is changed at any strength above it."""

    threshold: float
    validation_report_: AuditReport | None
    curve_: LeakCurve
    margin_: float  # how far below a threshold to aim
    floor_: float = 0.5  # no aim lies lower
    untouched_: AuditReport | None = None  # a fuller audit of strength 0

    def at(self, threshold: float) -> Self:
        """The same fit for another threshold, with no new training.

        Parameters
        ----------
        threshold : float
            From 0.5 to 1.

        Returns
        -------
        A copy, with its own `validation_report_`.
        """
        check_is_fitted(self, "curve_")
        check_threshold(threshold)
        other = copy.copy(self)
        other.threshold = threshold
        other._set_strength(self._strength_for(threshold))
        warn_of_miss(other.validation_report_)
        return other

    def at_strength(self, strength: float, threshold: float) -> Self:
        """A copy at a strength that another audit chose for this threshold."""
        other = copy.copy(self)
        other.strength_, other.threshold, other.validation_report_ = strength, threshold, None
        return other

    def _strength_for(self, threshold: float) -> float:
        if self._report_at(0).lowest_met <= threshold:
            return 0.0
        return self.curve_.weakest(max(threshold - self.margin_, self.floor_))

    def _set_strength(self, strength: float) -> None:
        self.strength_ = strength
        self.validation_report_ = self._report_at(strength).at(self.threshold)

    def _report_at(self, strength: float) -> AuditReport:
        return self.untouched_ if self.untouched_ and not strength else self.curve_.report(strength)
