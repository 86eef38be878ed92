"""Hiding the groups by leaving out the columns that give them away."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fairviz import progress
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.training_table import TrainingTable

_ATTEMPTS = 3  # the audit's attackers may find more than the quick trees that choose the columns
_COUNTLESS = 30

_MARGINS = (0.4, 1.0)  # shares of the usual margin; the audit of the release has the last word


class DropProxies(TableCensor, method="drop-proxies"):
    """Drops as few columns as it can, and changes no cell.

    With a target, it prefers the columns that predict it best.

    Parameters
    ----------
    threshold : float, default=0.6
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    keep : list of column names, optional
        Columns that must stay.
    random_state : int, optional
        Fixes the choice.

    Attributes
    ----------
    dropped_ : list of column names
        Empty if the table met the threshold as it was.
    validation_report_ : AuditReport
        The cross-fitted audit that the columns were chosen by. It is optimistic, so audit other
        rows too.

    References
    ----------
    .. [1] F. Kamiran and T. Calders, "Data Preprocessing Techniques for Classification without
       Discrimination", 2012. They call it suppression.

    Examples
    --------
    >>> import fairviz, numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 600)
    >>> height = rng.normal(np.where(sex == "male", 178, 165), 7)
    >>> table = pd.DataFrame({"height": height, "age": rng.integers(18, 70, 600)})
    >>> list(fairviz.DropProxies(0.7, random_state=0).fit_transform(table, sensitive_features=sex))
    ['age']
    """

    def __init__(
        self,
        threshold: float = 0.6,
        *,
        keep: Sequence[Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.keep = keep
        self.random_state = random_state

    @property
    def changes_nothing(self) -> bool:
        return not self.dropped_

    def transform(self, X: Any) -> pd.DataFrame:
        """The table less its proxies.

        Parameters
        ----------
        X : data frame
            With the training columns, in any order.

        Returns
        -------
        data frame
        """
        check_is_fitted(self, "validation_report_")
        return self._matched(X).drop(columns=self.dropped_)

    def keeping(self, data: TrainingTable, columns: list[int]) -> Self:
        """Fitted to keep just these, with no audit."""
        self._start(data)
        self.dropped_ = [name for n, name in enumerate(self.modelled_) if n not in columns]
        # A column that plainly tells would have gone whichever rows had been drawn.
        in_question = [n for n in data.free if n in columns or not data.screen.surely_tells[n]]
        self.column_sets_ = 2 ** min(len(in_question), _COUNTLESS)
        return self

    def _fit(self, data: TrainingTable) -> None:
        columns, allowed = data.all_columns, self.threshold - data.margin / 2
        # The quick trees' own luck must not cost a column, if the full audit then agrees.
        aim = max(self.threshold - data.margin, min(data.floor + 2 * data.luck, allowed))
        with progress.span(0, 1, "Finding the columns to drop"):
            attempts = 0 if data.meets(self.threshold) else _ATTEMPTS
            for _ in range(attempts):
                columns = choose_columns(data, aim)
                found = data.audit(columns).leakage
                if found <= max(allowed, data.floor + data.luck):
                    break
                aim = data.screen.leak(columns) - (found - self.threshold + data.margin)
            report = data.audit(columns)
        self.keeping(data, columns).validation_report_ = report.at(self.threshold)


def choose_columns(data: TrainingTable, aim: float) -> list[int]:
    """The most, or the most useful, whose leak by the quick trees is at most `aim`."""
    # The quick trees see only tokens, so a column with a finer clue cannot be left to them.
    is_hidden = data.unseen_leaks > data.tolerance(aim + data.margin)
    if aim <= data.floor + data.luck:  # too close to tell apart, so dropping more gains nothing
        return [number for number in data.harmless if number in data.fixed or not is_hidden[number]]
    orders = [data.free, data.most_useful_first] if data.target else [data.free]
    options = [
        data.screen.widen(data.fixed, [number for number in order if not is_hidden[number]], aim)
        for order in orders
    ]
    return max(options, key=data.usefulness_of)


def light_droppings(
    repair: TableRepair, data: TrainingTable, least: float
) -> Iterator[DropProxies]:
    """Those that keep more than this share of the columns, each more careful than the last."""
    n_too_few = least * len(data.free)
    if sum(data.screen.leak_alone(each) <= repair.threshold for each in data.free) <= n_too_few:
        return
    tried = [data.all_columns]
    for share in _MARGINS:
        columns = sorted(choose_columns(data, repair.threshold - share * data.margin))
        if columns not in tried and len(columns) - len(data.fixed) > max(0, n_too_few):
            tried.append(columns)
            yield _like(repair).keeping(data, columns)


def full_dropping(repair: TableRepair, data: TrainingTable) -> Iterator[DropProxies]:
    """What the user gets by asking for it, unless that is every column or none."""
    dropping = _like(repair).fit_on(data)
    if 0 < len(dropping.dropped_) < len(data.free):
        yield dropping


def _like(repair: TableRepair) -> DropProxies:
    return DropProxies(repair.threshold, keep=repair.keep, random_state=repair.random_state)
