"""Checking decisions that were already made: who got a yes, and how unevenly."""

import html
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairviz.alignment import check_row_order
from fairviz.errors import InputError
from fairviz.evaluation.rates import Estimate, GroupRate, Rates
from fairviz.evaluation.task import approval_chances
from fairviz.evaluation.verdicts import INCONCLUSIVE, MET, NOT_MET
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.groups import MOST_CODED_OUTCOMES, Groups

NO_LEGAL_CONCLUSION = (
    "These figures describe the rows given. They do not say why the rates differ, or whether that "
    "is lawful."
)


@dataclass(frozen=True, repr=False)
class DecisionAudit:
    """Each group's approval rate, and how far they differ. `audit_decisions` makes one.

    In a notebook it shows itself as a table.

    Parameters
    ----------
    rates : dict of Rates
        For the protected columns' intersections, and then each column alone.
    by_outcome : dict of dict of Rates
        The same among the rows of each true outcome.
    min_ratio : float or None
        What the verdict is on.

    Attributes
    ----------
    impact_ratio : float
        The lowest approval rate over the highest.
    lower, upper : float
        Its 95% interval.
    verdict : {"met", "not met", "inconclusive"} or None
        Whether that interval lies above `min_ratio`, below it, or around it.
    groups : list of GroupRate
        Each with `name`, `rows`, `rate`, `lower` and `upper`.
    """

    rates: dict[str, Rates]
    by_outcome: dict[str, dict[str, Rates]]
    min_ratio: float | None = None

    @property
    def worst(self) -> Rates:
        """No column alone can be more uneven than the intersections."""
        return next(iter(self.rates.values()))

    @property
    def impact_ratio(self) -> float:
        return self.worst.ratio.value

    @property
    def lower(self) -> float:
        return self.worst.ratio.lower

    @property
    def upper(self) -> float:
        return self.worst.ratio.upper

    @property
    def verdict(self) -> str | None:
        return self._verdict(self.worst.ratio)

    @property
    def groups(self) -> list[GroupRate]:
        return [group for rates in self.rates.values() for group in rates.groups]

    def _verdict(self, ratio: Estimate) -> str | None:
        if self.min_ratio is None:
            return None
        if ratio.lower >= self.min_ratio:
            return MET
        return NOT_MET if ratio.upper < self.min_ratio else INCONCLUSIVE

    @property
    def headline(self) -> str:
        lowest, highest = self.worst.lowest, self.worst.highest
        found = (
            f"“{lowest.name}” is approved {lowest.rate:.1%} of the time and “{highest.name}” "
            f"{highest.rate:.1%}, an impact ratio of {ratio_text(self.worst.ratio)}."
        )
        if self.verdict is None:
            return found
        return f"A ratio of at least {self.min_ratio:g} is {VERDICT_WORDS[self.verdict]}: {found}"

    @property
    def details(self) -> list[str]:
        """The gap, each of several columns alone, and the gaps in errors."""
        lines = [f"The gap in approval rates is {gap_text(self.worst.gap)}."]
        for name, rates in list(self.rates.items())[1:]:
            verdict = self._verdict(rates.ratio)
            ending = f", {VERDICT_WORDS[verdict]}" if verdict else ""
            lines.append(f"{name} alone: an impact ratio of {ratio_text(rates.ratio)}{ending}.")
        for outcome, parts in self.by_outcome.items():
            lines += [
                f"Among people whose true outcome is “{outcome}”, the gap by {name} is "
                f"{gap_text(rates.gap)}."
                for name, rates in parts.items()
                if len(rates.names) > 1
            ]
        return lines

    def summary(self) -> str:
        """The result in plain words."""
        return "\n".join([self.headline, *self.details])

    def table(self) -> pd.DataFrame:
        """A row of text for each group and intersection."""
        rows = []
        for attribute, rates in self.rates.items():
            for group in rates.groups:
                row = {"Column": attribute, "Group": group.name, "Rows": f"{group.rows:,}"}
                row["Approved"] = rate_text(group)
                row["Impact ratio"] = ratio_text(rates.beside_highest(group.name))
                for outcome, parts in self.by_outcome.items():
                    found = (each for each in parts[attribute].groups if each.name == group.name)
                    row[f"Approved if truly “{outcome}”"] = next(map(rate_text, found), "no rows")
                rows.append(row)
        table = pd.DataFrame(rows)
        return table if len(self.rates) > 1 else table.drop(columns="Column")

    def to_dict(self) -> dict[str, Any]:
        def figures(rates: Rates) -> dict[str, Any]:
            return {"gap": asdict(rates.gap), "groups": [asdict(each) for each in rates.groups]}

        def judged(rates: Rates) -> dict[str, Any]:
            ratio = rates.ratio
            bounds = {"lower": ratio.lower, "upper": ratio.upper, "verdict": self._verdict(ratio)}
            return {"impact_ratio": ratio.value} | bounds | figures(rates)

        return judged(self.worst) | {
            "min_ratio": self.min_ratio,
            "groups": [asdict(group) for group in self.groups],
            "attributes": {name: judged(rates) for name, rates in self.rates.items()},
            "error_gaps": {
                outcome: {name: figures(rates) for name, rates in parts.items()}
                for outcome, parts in self.by_outcome.items()
            },
        }

    def _repr_html_(self) -> str:
        lines = "<br>".join(map(html.escape, self.summary().splitlines()))
        return f"<p>{lines}</p>{self.table().to_html(index=False)}"

    def __repr__(self) -> str:
        return (
            f"DecisionAudit(impact_ratio={self.impact_ratio:.3f}, lower={self.lower:.3f}, "
            f"upper={self.upper:.3f}, verdict={self.verdict!r})"
        )


def rate_text(group: GroupRate) -> str:
    return f"{group.rate:.1%} ({group.lower * 100:.1f} to {group.upper * 100:.1f})"


def gap_text(gap: Estimate) -> str:
    return f"{gap.value * 100:.1f} points ({gap.lower * 100:.1f} to {gap.upper * 100:.1f})"


def ratio_text(ratio: Estimate) -> str:
    return f"{ratio.value:.2f} ({ratio.lower:.2f} to {ratio.upper:.2f})"


def audit_decisions(
    decisions: Any,
    sensitive_features: Any,
    y_true: Any = None,
    *,
    favourable: Any = None,
    rate: float | None = None,
    min_ratio: float | None = None,
) -> DecisionAudit:
    """Measure how unevenly decisions fell on the protected groups.

    Parameters
    ----------
    decisions : array-like of shape (n_rows,)
        True or 1 for a yes. Other labels need `favourable`, and scores need `rate`.
    sensitive_features : array-like, data frame or dict of columns
        Each row's group. Several columns are checked alone and as their intersections.
    y_true : array-like of shape (n_rows,), optional
        What really happened, with NaN for unknown. The gap among the rows of a good outcome is
        that in true-positive rates, and among those of a bad one, in false-positive rates.
    favourable : optional
        The label that means yes.
    rate : float, optional
        The share of the rows, those of highest score, that count as approved.
    min_ratio : float, optional
        The lowest impact ratio allowed, such as 0.8.

    Returns
    -------
    DecisionAudit
        With `impact_ratio`, `lower`, `upper`, `verdict`, `groups`, `summary()` and `to_dict()`.

    References
    ----------
    .. [1] A. Donner and G. Zou, "Closed-Form Confidence Intervals for Functions of the Normal Mean
       and Standard Deviation", 2012.

    Examples
    --------
    >>> import fairviz
    >>> admitted = [1] * 160 + [0] * 840 + [1] * 236 + [0] * 764
    >>> fairviz.audit_decisions(admitted, ["f"] * 1000 + ["m"] * 1000, min_ratio=0.9)
    DecisionAudit(impact_ratio=0.678, lower=0.566, upper=0.812, verdict='not met')
    """
    check_row_order(decisions=decisions, sensitive_features=sensitive_features, y_true=y_true)
    if min_ratio is not None and not (isinstance(min_ratio, Real) and 0 < min_ratio <= 1):
        raise InputError(f"Got {min_ratio!r} as the lowest ratio; expected 0 to 1, such as 0.8.")
    cells = _column(decisions, "decisions")
    if missing := int(cells.isna().sum()):
        raise InputError(f"{missing:,} rows have no decision. Leave them out first.")
    if rate is not None and favourable is not None:
        raise InputError("Got both favourable and rate; expected one, for labels or for scores.")
    groups = Groups.of(sensitive_features, len(cells))
    chosen = _approved(cells, favourable) if rate is None else _top_scores(cells, rate)

    def rates(rows: np.ndarray | slice) -> dict[str, Rates]:
        parts = groups.by_attribute.items()
        return {name: Rates.of(chosen[rows], part.take(rows)) for name, part in parts}

    outcomes = _outcomes(y_true, len(cells))
    by_outcome = {name: rates(rows) for name, rows in outcomes.items()}
    return DecisionAudit(rates(slice(None)), by_outcome, min_ratio)


def _column(values: Any, name: str) -> pd.Series:
    cells = np.asarray(values, dtype=object)
    if not cells.ndim or cells.size != len(cells):
        raise InputError(f"Got {name} of shape {cells.shape}; expected one value for each row.")
    return pd.Series(cells.ravel()).infer_objects()


def _approved(cells: pd.Series, favourable: Any) -> np.ndarray:
    found = ", ".join(f"“{label}”" for label in cells.unique()[:5])
    if favourable is None and not cells.isin([0, 1, False, True]).all():
        raise InputError(
            f"The decisions are {found}, not 0 and 1. Say which label is favourable, or give a "
            "rate of approval for scores."
        )
    chosen = (cells == (1 if favourable is None else favourable)).to_numpy(float)
    if not chosen.any():
        wanted = "a yes" if favourable is None else f"“{favourable}”"
        raise InputError(f"No decision is {wanted}, so there is no ratio. They are {found}.")
    return chosen


def _top_scores(cells: pd.Series, rate: float) -> np.ndarray:
    if not (isinstance(rate, Real) and 0 < rate < 1):
        raise InputError(f"Got {rate!r} as the rate; expected a share from 0 to 1, such as 0.3.")
    if not pd.api.types.is_numeric_dtype(cells):
        raise InputError(f"Got scores such as {cells.iloc[0]!r}; expected numbers.")
    return approval_chances(cells.to_numpy(float), rate)


def _outcomes(y_true: Any, n_rows: int) -> dict[str, np.ndarray]:
    """Each true outcome's rows."""
    if y_true is None:
        return {}
    cells = _column(y_true, "y_true").convert_dtypes()
    if len(cells) != n_rows:
        raise InputError(f"Got {len(cells):,} true outcomes for {n_rows:,} decisions.")
    if cells.nunique() > MOST_CODED_OUTCOMES:
        raise InputError(
            f"The true outcome has {cells.nunique():,} different values; expected at most "
            f"{MOST_CODED_OUTCOMES} classes, such as repaid and defaulted."
        )
    rows: dict[str, np.ndarray] = cells.groupby(cells.astype("str")).indices
    return rows
