"""What the censors that take and return a data frame share."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors.base import (
    BaseCensor,
    number_classes,
    reads_as_amount,
    target_series,
    unpack_validation,
    warn_of_protected_columns,
)
from fairviz.censors.repair.screening import Target
from fairviz.censors.repair.tokens import is_unique_text
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.censors.shared.search import nearest_threshold, warn_of_miss
from fairviz.data.floats import holds_numbers
from fairviz.data.reading.people import names_people
from fairviz.errors import InputError
from fairviz.evaluation.cross_rows import released_id
from fairviz.evaluation.verdict import NOT_MET
from fairviz.groups import Groups

_FEWEST_ROWS = 15  # of each group, so that every fold has some
_MOST_ROWS = 120_000  # to learn from; more change nothing


class TableCensor(BaseCensor):
    """Takes a data frame of any types, and returns one."""

    threshold: float
    keep: Sequence[Any] | None
    columns_: list[Any]
    dropped_: list[Any]
    column_sets_ = 0  # that were in question, for a censor that learns nothing but which to keep
    transform: Callable[..., pd.DataFrame]

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        validation: tuple[Any, ...] | None = None,
        split_by: Any = None,
    ) -> Self:
        """Learn to hide `sensitive_features` in `X`.

        Parameters
        ----------
        X : data frame
            Numbers, labels, dates and missing cells, without the protected column.
        y : array-like of shape (n_rows,), optional
            The target to stay useful for: classes or amounts. NaN is unknown.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        validation : tuple, optional
            More rows, as ``(X, sensitive_features)``, then `y` and `split_by` if any. Every
            choice is cross-fitted, so they are used like the others.
        split_by : array-like of shape (n_rows,), optional
            Each row's person, or any unit whose rows are not independent evidence.

        Returns
        -------
        self
        """
        return self.fit_on(self.read(X, y, sensitive_features, validation, split_by))

    def read(
        self,
        X: Any,
        y: Any,
        sensitive_features: Any,
        validation: Any,
        split_by: Any,
        *,
        has_kinds: bool = False,
    ) -> TrainingTable:
        """The first half of `fit`. Several censors can share its result.

        `has_kinds` says that identifiers are out already, and that the user has confirmed the rest.
        """
        self.check_settings()
        check_row_order(X=X, y=y, sensitive_features=sensitive_features, split_by=split_by)
        table = _as_table(X)
        self.columns_ = table.columns.tolist()
        labels, targets = (
            [(sensitive_features, len(table), split_by)],
            [target_series(y, len(table))],
        )
        if validation is not None:
            rows, row_groups, row_targets, row_units = unpack_validation(validation, split_by)
            extra = self._matched(rows)[self.columns_]
            table = pd.concat([table, extra])
            labels.append((row_groups, len(extra), row_units))
            targets.append(target_series(row_targets, len(extra)))
        groups = Groups.of_parts(labels)
        groups.require_rows(_FEWEST_ROWS, "to learn from")

        names = [name for name in self.columns_ if self._is_modelled(table[name])]
        if not has_kinds:
            each_group = groups.categories.iloc[groups.index]
            names = [name for name in names if not self._is_people(table[name], each_group)]
        seed = self._draw_seed()
        rows = np.random.default_rng(seed).permutation(len(table))[:_MOST_ROWS]
        target = _target(pd.concat(targets))
        fixed = [number for number, name in enumerate(names) if name in self.fixed_names]
        data = TrainingTable(
            self.columns_,
            table[names].iloc[rows].reset_index(drop=True).infer_objects(),
            groups.take(rows),
            target.take(rows) if target else None,
            fixed,
            seed,
            np.argsort(rows),
            released_id(table[self.fixed_names], groups.units) is not None,
            has_ids=split_by is not None,
        )
        warn_of_protected_columns(data.tokens, np.array(names, object), data.groups)
        self._warn_of_fixed_columns(data)
        return data

    def fit_on(self, data: TrainingTable) -> Self:
        """The second half of `fit`."""
        self._start(data)
        self._fit(data)
        assert self.validation_report_ is not None
        self._record_audit(self.validation_report_)
        warn_of_miss(self.validation_report_)
        return self

    def _start(self, data: TrainingTable) -> None:
        self.columns_, self.modelled_ = data.names, data.table.columns.tolist()
        self.n_features_in_, self.schema_, self.history_ = len(data.names), data.schema, []
        self.validation_report_ = None
        self._renew_secret()
        if all(isinstance(name, str) for name in data.names):
            self.feature_names_in_ = np.array(data.names, object)
        elif hasattr(self, "feature_names_in_"):  # from an earlier fit
            del self.feature_names_in_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([name for name in self.columns_ if name not in self.dropped_], dtype=object)

    @property
    @abstractmethod
    def changes_nothing(self) -> bool:
        """Whether the table met the threshold as it was."""

    @abstractmethod
    def _fit(self, data: TrainingTable) -> None:
        """Train, and set `validation_report_` last."""

    @property
    def fixed_names(self) -> list[Any]:
        names = (
            [self.keep] if isinstance(self.keep, str) else [] if self.keep is None else self.keep
        )
        if unknown := [name for name in names if name not in self.columns_]:
            raise InputError(f"Got {unknown[0]!r} in keep, but X has no such column.")
        return list(names)

    def _is_modelled(self, values: pd.Series) -> bool:
        if values.dtype == object and values.head(100).map(pd.api.types.is_list_like).any():
            raise InputError(f"The column {values.name!r} holds lists; expected single values.")
        if holds_numbers(values.infer_objects()) or not is_unique_text(values):
            return True
        if values.name not in self.fixed_names:
            raise InputError(
                f"Nearly every cell of {values.name!r} is different, as in an identifier or free "
                "text. Drop it, or name it in keep to copy it unprotected. The app and `fairviz "
                "censor` embed free text, and dates need pandas.to_datetime."
            )
        return False

    def _is_people(self, values: pd.Series, groups: pd.DataFrame) -> bool:
        if not names_people(values, groups):
            return False
        if values.name not in self.fixed_names:
            raise InputError(
                f"The column {values.name!r} names people, so its cells cannot be given to other "
                "rows. Drop it, or name it in keep to copy it unprotected. If a person has several "
                "rows, also give it as split_by."
            )
        return True

    def _matched(self, X: Any) -> pd.DataFrame:
        """New rows, with the training columns in any order."""
        table = _as_table(X)
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] != len(self.columns_):
                raise InputError(
                    f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{len(self.columns_)} features as input."
                )
            return table.set_axis(self.columns_, axis=1)
        if absent := [name for name in self.columns_ if name not in table]:
            raise InputError(f"X lacks the column(s) {', '.join(map(repr, absent))}.")
        if extra := [name for name in table if name not in self.columns_]:
            raise InputError(
                f"X has the column(s) {', '.join(map(repr, extra))}, which fit never saw and which "
                "would pass unprotected. Drop them first."
            )
        return table

    def _warn_of_fixed_columns(self, data: TrainingTable) -> None:
        if data.fixed and data.floor > self.threshold - data.margin:
            report = data.audit(data.fixed).at(self.threshold)
            if report.verdict == NOT_MET:
                names = ", ".join(map(repr, data.table.columns[data.fixed]))
                progress.warn(
                    f"The kept columns ({names}) alone leak {report.leakage:.3f}, so no threshold "
                    f"below about {nearest_threshold(report)} can be met."
                )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = []  # an array comes back as a data frame
        return tags


def _as_table(X: Any) -> pd.DataFrame:
    table = X if isinstance(X, pd.DataFrame) else _from_array(X)
    if table.columns.has_duplicates:
        raise InputError(
            f"X has two columns named {table.columns[table.columns.duplicated()][0]!r}."
        )
    if not table.shape[1]:
        raise InputError("X has no columns.")
    if names := table.select_dtypes("complex").columns.tolist():
        raise InputError(f"The column {names[0]!r} holds complex numbers; expected real ones.")
    return table


def _from_array(X: Any) -> pd.DataFrame:
    dtype = None if hasattr(X, "dtype") else object  # or a list's numbers would become text
    try:
        rows = check_array(X, dtype=dtype, ensure_all_finite=False, ensure_min_samples=0)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a data frame or an array of rows. {error}") from error
    return pd.DataFrame(rows).infer_objects()


def _target(values: pd.Series) -> Target | None:
    if values.nunique() < 2:
        return None
    if reads_as_amount(values):
        amounts = values.astype(float).replace([np.inf, -np.inf], np.nan)
        return Target(number_classes(amounts), amounts.to_numpy())
    return Target(number_classes(values), None)
