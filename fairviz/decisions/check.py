"""Checking decisions that were already made, from the rows to each table of rates."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairviz.alignment import check_row_order
from fairviz.decisions.findings import DecisionAudit
from fairviz.decisions.probabilities import (
    ASSUMPTION,
    estimated_rates,
    looks_like_probability,
    memberships,
)
from fairviz.decisions.rates import Rates, check_min_ratio, large_groups
from fairviz.decisions.yes_or_no import (
    BLANK,
    UNDECIDED,
    Meanings,
    approvals,
    count_values,
    counting_sentence,
)
from fairviz.errors import InputError
from fairviz.evaluation.task import approval_chances
from fairviz.groups import JOINER, MOST_CODED_OUTCOMES, MOST_GROUPS, SMALL_SHARE, Groups, as_frame


def audit_decisions(
    decisions: Any,
    sensitive_features: Any = None,
    y_true: Any = None,
    *,
    favourable: Any = None,
    unfavourable: Any = None,
    undecided: Any = None,
    rate: float | None = None,
    above_median: bool = False,
    low_is_good: bool = False,
    probability: Any = None,
    min_ratio: float | None = None,
    min_share: float = SMALL_SHARE,
) -> DecisionAudit:
    """Measure how unevenly decisions fell on the protected groups.

    Parameters
    ----------
    decisions : array-like of shape (n_rows,)
        True or 1 for a yes. Other labels need `favourable`, and scores need `rate` or
        `above_median`.
    sensitive_features : array-like, data frame or dict of columns
        Each row's group, with NaN for unknown. Several columns are checked alone and as their
        intersections.
    y_true : array-like of shape (n_rows,), optional
        What really happened, with NaN for unknown. The gap among the rows of a good outcome is
        that in true-positive rates, and among those of a bad one, in false-positive rates.
    favourable : optional
        The label that means yes, a list of them, or a bound such as "4 or more".
    unfavourable : optional
        The labels that mean no, where that is unclear. "blank" names NaN and empty text.
    undecided : optional
        The labels whose rows are left out.
    rate : float, optional
        The share of the rows, those of highest score, that count as approved.
    above_median : bool, default=False
        Count the scores strictly above the median of all rows: New York City's scoring rate.
    low_is_good : bool, default=False
        The lowest scores are approved, or those below the median, as with a risk or a rank.
    probability : array-like, data frame or dict of columns, optional
        Each row's probability of being in a group, with a column for each group of one attribute.
        The figures are then ranges [2]_, and “met” needs the bounds of [3]_.
    min_ratio : float, optional
        The lowest impact ratio allowed, such as 0.8.
    min_share : float, default=0.02
        Groups under this share of the people are left out of the ratio, unless their own interval
        lies below `min_ratio`.

    Returns
    -------
    DecisionAudit
        With `impact_ratio`, `lower`, `upper`, `verdict`, `groups`, `summary()` and `to_dict()`.

    References
    ----------
    .. [1] A. Donner and G. Zou, "Closed-Form Confidence Intervals for Functions of the Normal Mean
       and Standard Deviation", 2012.
    .. [2] H. Elzayn et al., "Measuring and Mitigating Racial Disparities in Tax Audits", 2023.
    .. [3] N. Kallus, X. Mao and A. Zhou, "Assessing Algorithmic Fairness with Unobserved Protected
       Class Using Data Combination", 2022.

    Examples
    --------
    >>> import fairviz
    >>> admitted = [1] * 160 + [0] * 840 + [1] * 236 + [0] * 764
    >>> fairviz.audit_decisions(admitted, ["f"] * 1000 + ["m"] * 1000, min_ratio=0.9)
    DecisionAudit(impact_ratio=0.678, lower=0.566, upper=0.812, verdict='not met')
    """
    check_row_order(
        decisions=decisions,
        sensitive_features=sensitive_features,
        y_true=y_true,
        probability=probability,
    )
    check_min_ratio(min_ratio)
    if not (isinstance(min_share, Real) and 0 <= min_share < 0.5):
        raise InputError(f"Got {min_share!r} as the smallest share; expected 0 to under 0.5.")
    if (favourable is not None) + (rate is not None) + bool(above_median) > 1:
        raise InputError("Expected only one of favourable (for labels), rate and above_median.")
    if low_is_good and rate is None and not above_median:
        raise InputError("That low is good (--low-is-good) can only be said of scores.")
    cells = _column(decisions, "decisions")
    meanings = Meanings(_names(favourable), _names(unfavourable), _names(undecided))
    if rate is None and not above_median:
        values = count_values(cells, meanings if meanings.favourable else _ones(cells, meanings))
        chosen, notes = approvals(cells, values), []
    else:
        values, (chosen, notes) = [], _by_score(cells, rate, meanings, low_is_good=low_is_good)

    people = _People.of(chosen, sensitive_features, probability, y_true)
    tables = {name: _table(part, min_share) for name, part in people.by_table().items()}
    rates = {name: overall.judging(min_ratio) for name, (overall, _, _) in tables.items()}
    if all(len(each.names) < 2 for each in rates.values()):
        raise InputError(
            f"The protected attribute has only one group in {len(people.chosen):,} decided "
            "row(s), or none; expected two or more."
        )
    by_outcome = {
        outcome: {name: among[outcome] for name, (_, among, _) in tables.items() if among}
        for outcome in people.outcome_names
    }
    if any((each.rows <= 1).any() for each in rates.values()):
        # Subtracting the other groups from these counts would tell a lone person's decision.
        values = [v if v.counted_as == UNDECIDED else replace(v, rows=None) for v in values]
    notes += [counting_sentence(values)] if values else []
    notes += [ASSUMPTION] if probability is not None else []
    if probability is not None and y_true is not None:
        notes.append("Gaps in errors are not estimated from probabilities.")
    unknown = {name: count for name, (_, _, count) in tables.items()}
    return DecisionAudit(rates, by_outcome, min_ratio, min_share, unknown, values, notes)


@dataclass(frozen=True)
class _People:
    """The rows that have a decision. A group or a true outcome may be NaN."""

    chosen: np.ndarray
    labels: pd.DataFrame
    shares: pd.DataFrame  # each group's probability; no columns if none is given
    outcomes: pd.Series

    @classmethod
    def of(cls, chosen: np.ndarray, labels: Any, probability: Any, y_true: Any) -> "_People":
        if labels is None and probability is None:
            raise InputError("Got no sensitive_features; expected each row's protected group.")
        labels, shares = _frame(labels, len(chosen)), _frame(probability, len(chosen))
        for name, cells in labels.items():
            if pd.api.types.is_numeric_dtype(cells) and looks_like_probability(name, cells * 1.0):
                raise InputError(
                    f"Is “{name}” each person's probability of being in a group? Then pass it as "
                    "probability. If its values are the groups, pass them as text."
                )
        shares = shares if probability is None else memberships(shares)
        people = cls(chosen, labels.astype("str"), shares, _outcomes(y_true, len(chosen)))
        return people.take(~np.isnan(chosen))

    def take(self, rows: np.ndarray) -> "_People":
        return _People(self.chosen[rows], self.labels[rows], self.shares[rows], self.outcomes[rows])

    @property
    def outcome_names(self) -> list[str]:
        return sorted(self.outcomes.dropna().unique())

    def by_table(self) -> dict[str, "_People"]:
        """The same people with the columns of the intersections, and then of each attribute."""
        alone = {
            name: replace(self, labels=self.labels[[name]], shares=self.shares[[]])
            for name in self.labels
        }
        if self.shares.shape[1]:
            alone["estimated group"] = replace(self, labels=self.labels[[]])
        return alone if len(alone) == 1 else {JOINER.join(alone): self} | alone

    def groups(self) -> Groups:
        grouped = self.labels.groupby(list(self.labels), sort=True)
        if grouped.ngroups > MOST_GROUPS:
            raise InputError(
                f"“{JOINER.join(self.labels)}” has {grouped.ngroups:,} groups; expected at most "
                f"{MOST_GROUPS}. Merge groups, or cut a number into bands."
            )
        return Groups(grouped.ngroup().to_numpy(int), grouped.size().index.to_frame(index=False))


def _table(everyone: _People, min_share: float) -> tuple[Rates, dict[str, Rates], int]:
    """The rates, those among each true outcome, and how many people's group is unknown."""
    is_unknown = everyone.labels.isna().any(axis=1) | everyone.shares.isna().any(axis=1)
    people, unknown = everyone.take(~is_unknown.to_numpy()), int(is_unknown.sum())
    if not len(people.chosen):
        return Rates([], np.zeros(0, int), (), np.zeros(0, bool)), {}, unknown
    if people.shares.shape[1]:
        parts = {"": np.arange(len(people.chosen))}
        if people.labels.shape[1]:
            groups = people.groups()
            parts = {name: np.flatnonzero(groups.index == n) for n, name in enumerate(groups.names)}
        return estimated_rates(people.chosen, people.shares, parts, min_share), {}, unknown
    groups = people.groups()
    is_large = large_groups(groups.counts, min_share)
    has_company = groups.counts[groups.index] > 1  # or the table would tell a true outcome
    by_outcome = {}
    for outcome in everyone.outcome_names:
        rows = has_company & (people.outcomes == outcome).to_numpy()
        by_outcome[outcome] = Rates.of(people.chosen[rows], groups.take(rows), is_large)
    return Rates.of(people.chosen, groups, is_large), by_outcome, unknown


def _column(values: Any, name: str) -> pd.Series:
    cells = np.asarray(values, dtype=object)
    if not cells.ndim or cells.size != len(cells):
        raise InputError(f"Got {name} of shape {cells.shape}; expected one value for each row.")
    if not len(cells):
        raise InputError("Got no rows.")
    column = pd.Series(cells.ravel())
    return column.where(column.notna(), np.nan).infer_objects()


def _frame(columns: Any, n_rows: int) -> pd.DataFrame:
    frame = pd.DataFrame(index=range(n_rows)) if columns is None else as_frame(columns)
    if len(frame) != n_rows:
        raise InputError(f"Got {len(frame):,} group labels for {n_rows:,} rows; expected one each.")
    if columns is not None and frame.empty:
        raise InputError("Got a table of groups with no columns.")
    return frame.infer_objects().rename(columns=str).reset_index(drop=True)


def _names(labels: Any) -> tuple[str, ...]:
    if labels is None:
        return ()
    labels = labels if pd.api.types.is_list_like(labels) else [labels]
    return tuple(BLANK if pd.isna(label) else str(label) for label in labels)


def _ones(cells: pd.Series, meanings: Meanings) -> Meanings:
    if not cells.dropna().isin([0, 1, False, True]).all():
        found = ", ".join(f"“{label}”" for label in cells.unique()[:5])
        raise InputError(
            f"The decisions are {found}, not 0 and 1. Say which label is favourable, or give a "
            "rate of approval for scores."
        )
    return replace(meanings, favourable=("1",))


def _by_score(
    cells: pd.Series, rate: float | None, meanings: Meanings, *, low_is_good: bool
) -> tuple[np.ndarray, list[str]]:
    """The cut is made among everyone with a score, whether or not their group is known."""
    if rate is not None and not (isinstance(rate, Real) and 0 < rate < 1):
        raise InputError(f"Got {rate!r} as the rate; expected a share from 0 to 1, such as 0.3.")
    if not pd.api.types.is_numeric_dtype(cells) or cells.isna().all():
        raise InputError(f"Got scores such as {cells.iloc[0]!r}; expected numbers.")
    if named := {*meanings.unfavourable, *meanings.undecided} - {BLANK, ""}:
        raise InputError(f"Got “{named.pop()}” for scores, where only “{BLANK}” can be named.")
    sign, better, best = (-1, "below", "lowest") if low_is_good else (1, "above", "highest")
    scores = sign * cells.dropna().to_numpy(float)
    if rate is None:
        chances, median = (scores > np.median(scores)).astype(float), cells.median()
        if not chances.any():
            raise InputError(f"No score is {better} the median, {median:g}, so there is no ratio.")
        notes = [
            f"Approved means a score strictly {better} the whole sample's median, {median:.10g}. "
            "This is the scoring rate of New York City's Local Law 144."
        ]
    else:
        chances = approval_chances(scores, rate)
        notes = [f"Approved means among the {rate * 100:g}% of {best} score."]
        if (chances % 1 > 0).sum() > 1:
            notes[0] += " People tied at the cut share the places that are left."
    chosen = np.full(len(cells), 0.0 if meanings.unfavourable else np.nan)
    chosen[cells.notna()] = chances
    if unscored := len(cells) - len(scores):
        fate = "count as refused" if meanings.unfavourable else "are left out"
        notes.append(f"{unscored:,} row(s) with no score {fate}.")
    return chosen, notes


def _outcomes(y_true: Any, n_rows: int) -> pd.Series:
    """As text."""
    if y_true is None:
        return pd.Series(np.nan, index=range(n_rows), dtype="str")
    cells = _column(y_true, "y_true").convert_dtypes()
    if len(cells) != n_rows:
        raise InputError(f"Got {len(cells):,} true outcomes for {n_rows:,} decisions.")
    if cells.nunique() > MOST_CODED_OUTCOMES:
        raise InputError(
            f"The true outcome has {cells.nunique():,} different values; expected at most "
            f"{MOST_CODED_OUTCOMES} classes, such as repaid and defaulted."
        )
    return cells.astype("str")
