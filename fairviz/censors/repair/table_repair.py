"""Hiding the groups by changing as few cells as possible, to values that fit their row."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from sklearn.utils.validation import check_is_fitted

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.fitting import Plan, fit_repairer
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.censors.shared.noise import FreshNoise
from fairviz.censors.shared.strength import AnyStrength
from fairviz.evaluation.curve import Versions
from fairviz.evaluation.curve_audit import cross_fitted_curve
from fairviz.groups import known_groups

_SLACK = 0.2  # of the margin; a smaller gain is not worth changing more rows for
_BLOCK_ROWS = 50_000


class TableRepair(AnyStrength, TableCensor, method="table-repair"):
    """Changes as few cells as it can, each to a value that fits the rest of its row.

    The result has the same columns, types and index. Nobody can tell which cells were changed, so
    a cell is no longer a fact about that person: use the table for analysis, training and scoring,
    never as a record. Values unlike any training value, such as later dates, are left as they are.

    Parameters
    ----------
    threshold : float, default=0.6
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    keep : list of column names, optional
        Columns that must stay. The others are repaired around them.
    group_aware : bool, default=False
        Repair each row by its true group, which `transform` then needs. That treats people
        differently by their group, which some laws forbid even when it is meant to help.
    epochs : int, optional
        Passes over the rows. By default it depends on their number.
    noise_seed : int, optional
        Fixes the draws, for tests. Never release a table made with it.
    random_state : int, optional
        Fixes training.

    Attributes
    ----------
    strength_ : float
        The share of the leak that is repaired. It is 0 if the table met the threshold as it was.
    validation_report_ : AuditReport
        The cross-fitted audit that the strength was chosen by. It is optimistic, so audit other
        rows too.
    history_ : list of dict
        The training figures.

    References
    ----------
    .. [1] J. Johndrow and K. Lum, "An Algorithm for Removing Sensitive Information: Application to
       Race-Independent Recidivism Prediction", 2019.

    Examples
    --------
    >>> import fairviz, numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 800)
    >>> hours = rng.normal(np.where(sex == "male", 40, 30), 5).round().astype(int)
    >>> table = pd.DataFrame({"hours": hours, "region": rng.choice(["north", "south"], 800)})
    >>> repair = fairviz.TableRepair(0.7, random_state=0).fit(table, sensitive_features=sex)
    >>> (repair.transform(table) != table).any().to_dict()
    {'hours': True, 'region': False}
    >>> repair.at(0.95).transform(table).equals(table)
    True
    """

    __metadata_request__transform: ClassVar = {"sensitive_features": True}

    def __init__(
        self,
        threshold: float = 0.6,
        *,
        keep: Sequence[Any] | None = None,
        group_aware: bool = False,
        epochs: int | None = None,
        noise_seed: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.keep = keep
        self.group_aware = group_aware
        self.epochs = epochs
        self.noise_seed = noise_seed
        self.random_state = random_state

    @property
    def needs_sensitive_features(self) -> bool:  # type: ignore[override]
        return self.group_aware

    @property
    def changes_nothing(self) -> bool:
        return self.strength_ == 0

    def transform(
        self, X: Any, *, sensitive_features: Any = None, ids: Any = None, key: Any = None
    ) -> pd.DataFrame:
        """The repaired table.

        Parameters
        ----------
        X : data frame
            With the training columns, in any order.
        sensitive_features : array-like, data frame or dict of columns, optional
            Each row's group. Needed only with `group_aware`.
        ids : array-like of shape (n_rows,), optional
            Each row's person. With `key`, the same row always gets the same answer.
        key : str or bytes, optional
            A secret. Whoever holds it and the model can replay the draws.

        Returns
        -------
        data frame
        """
        check_is_fitted(self, "validation_report_")
        check_row_order(X=X, sensitive_features=sensitive_features, ids=ids)
        return self._repair(self._matched(X), sensitive_features, ids, key)[0]

    def _levels(self, table: pd.DataFrame, sensitive_features: Any = None) -> np.ndarray:
        """Under the seeded noise."""
        return self._at_strength(0, self.threshold)._repair(table, sensitive_features)[1]

    def _repair(
        self, table: pd.DataFrame, labels: Any, ids: Any = None, key: Any = None
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """Also each row's level."""
        noise, groups = self._noise(len(table), ids, key), None
        if self.group_aware:
            groups = known_groups(labels, len(table), self.protected_columns_, self.group_names_)
        result, levels = table.copy(), np.ones(len(table))
        if self.repairer_ is None or table.empty:
            return result, levels

        blocks = []
        for start in range(0, len(table), _BLOCK_ROWS):
            progress.report(start / len(table))
            rows = slice(start, start + _BLOCK_ROWS)
            block, own = table[self.modelled_].iloc[rows], None if groups is None else groups[rows]
            draws = noise.take(rows).uniform((len(block), self.repairer_.n_draws), "repair")
            repaired, levels[rows] = self.repairer_.repair(block, own, draws, self.strength_)
            blocks.append(repaired)
        for name, values in pd.concat(blocks).items():
            result.isetitem(table.columns.get_loc(name), values.array)
        return result, levels

    def fit_transform(self, X: Any, y: Any = None, **parameters: Any) -> pd.DataFrame:
        groups = parameters.get("sensitive_features")
        return self.fit(X, y, **parameters).transform(X, sensitive_features=groups)

    def _fit(self, data: TrainingTable) -> None:
        self.protected_columns_ = list(data.groups.categories.columns)
        self.group_names_, self.margin_ = data.groups.names, data.margin
        with progress.span(0, 0.1, "Finding the columns that say nothing"):
            given = data.harmless
            repaired = [number for number in data.free if number not in given]
            self.untouched_ = data.audit(data.all_columns) if data.meets(self.threshold) else None

        rows, fixed_leak = data.audited, data.floor > 0.5 + data.luck
        before = after = data.table.iloc[rows]
        self.repairer_, levels = None, np.ones(len(rows))
        if repaired:
            plan = Plan(given, repaired, fixed_leak, self.group_aware, self.epochs)
            generator = torch.Generator().manual_seed(data.seed)
            with progress.span(0.1, 0.65):
                self.repairer_, guesses, self.history_ = fit_repairer(
                    data.schema, data.tokens, data.groups, data.target, plan, data.folds, generator
                )
            draws = FreshNoise(data.seed).uniform((len(rows), self.repairer_.n_draws), "repair")
            groups = data.groups.index[rows]
            after, levels = self.repairer_.repair(before, groups, draws, 1, guesses.take(rows))
        with progress.span(0.65, 1, "Attacking the repair at every strength"):
            versions = Versions(data.schema.encode(before), data.schema.encode(after), levels)
            self.curve_ = cross_fitted_curve(versions, data.groups.take(rows), data.seed)
        # Nothing can beat the kept columns' own leak, so the others are not spent on trying.
        self.floor_ = float(self.curve_.leaks.min()) + _SLACK * data.margin if fixed_leak else 0.5
        self._set_strength(self._strength_for(self.threshold))

        is_repaired = (levels < self.strength_)[:, None]
        released = np.where(is_repaired, data.schema.tokens(after)[0], data.tokens[rows])
        self.worth_ = data.worth(released, data.all_columns)
