"""Hiding the groups by changing as few cells as possible, to values that fit their row."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.preparation import Preparation, prepare_table
from fairviz.censors.repair.procedure import Procedure, Step, Training
from fairviz.censors.repair.repairer import MOST_PASSES, Predictions, Repairer
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.censors.shared.noise import FreshNoise, Noise
from fairviz.censors.shared.strength import AnyStrength
from fairviz.data.columnwise import Columns, columns_of, rows_of, table_of
from fairviz.errors import InputError
from fairviz.evaluation.curve import STRENGTHS
from fairviz.evaluation.reading import read
from fairviz.evaluation.snapshots import Snapshots
from fairviz.evaluation.steering import cross_fitted_curve
from fairviz.groups import known_groups

_SLACK = 0.2  # of the margin; a smaller gain is not worth changing more rows for
_BLOCK_ROWS = 50_000
_FEWEST_DRAWS = 100  # of different rows; with fewer, the luck of each draw shows in the whole


class TableRepair(AnyStrength, TableCensor, method="table-repair"):
    """Changes as few cells as it can, each to a value that fits the rest of its row.

    The result has the same types and index, and keeps the table's sums, products and orders. A
    column with a clue that is too fine to repair, such as amounts that end in 00, is made coarser
    or dropped. Nobody can tell which cells were changed, so a cell is no longer a fact about that
    person.

    It learns from up to 120,000 rows, and tells the commonest 200 labels of a column apart. A row
    that would break a rule is drawn up to four times, and then left as it was. Used alone, it aims
    about three standard errors under the threshold.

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
    rules_ : list of str
        The rules that were found and are kept, such as "pay = rate × hours".
    coarsened_ : dict
        What is done to each column that is made coarser.
    dropped_ : list of column names
        Those whose labels give the group away, and are too many to repair.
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
    preparation_: Preparation
    repairer_: Repairer | None
    second_step_: Step | None
    twin_chance_ = 0.0  # that two people's rows are equal, apart from the kept columns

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
        table = self._matched(X)
        if not self.strength_:
            self._noise(table, ids, key)  # bad ids are refused at every strength
            return table.copy()
        if ids is None and self.noise_seed is None:
            self.check_without_ids(len(table))
        return self.both_versions(table, sensitive_features, ids, key, self.strength_)[1]

    def check_without_ids(self, n_rows: int) -> None:
        """Equal rows share their draws from call to call, so many small calls would leak."""
        if not (self.strength_ and self.twin_chance_ > 1 / _FEWEST_DRAWS and n_rows):
            return
        message = (
            "Many people have equal rows in this table, so a call with few rows needs each "
            "person's id, in an id column or in ids. Without it, equal rows are changed alike in "
            "every call, which gives the group away."
        )
        if n_rows == 1:
            raise InputError(message)
        if n_rows < _FEWEST_DRAWS:
            progress.warn(message, UserWarning)

    def both_versions(
        self, table: pd.DataFrame, labels: Any, ids: Any, key: Any, strength: float = 1.0
    ) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
        """The rows before and after they are repaired, and their levels.

        Both have any coarsening. Rows whose level is not below `strength` are not repaired.
        """
        censored = [name for name in self.modelled_ if name not in self.fixed_names]
        # In one order, and without the kept columns, which may differ from call to call.
        noise, groups = self._noise(table[censored], ids, key), None
        if self.group_aware:
            groups = known_groups(labels, len(table), self.protected_columns_, self.group_names_)
        columns, blocks = self.schema_.typed([table[name] for name in self.modelled_]), []
        starts = range(0, max(1, len(table)), _BLOCK_ROWS)
        for number, start in enumerate(starts):
            rows = slice(start, min(start + _BLOCK_ROWS, len(table)))
            own = None if groups is None else groups[rows]
            with progress.span(number / len(starts), (number + 1) / len(starts)):
                blocks.append(
                    self.repair_block(
                        rows_of(columns, rows), rows.stop - start, own, noise.take(rows), strength
                    )
                )
        before, after, levels = zip(*blocks, strict=True)
        return self._filled(table, before), self._filled(table, after), np.concatenate(levels)

    def repair_block(
        self,
        columns: Columns,
        n_rows: int,
        groups: np.ndarray | None,
        noise: Noise,
        strength: float,
    ) -> tuple[Columns, Columns, np.ndarray]:
        """`both_versions` of the modelled columns. One that is not changed is handed back."""
        procedure = self._procedure
        draws = noise.uniform((n_rows, procedure.n_draws), "repair")
        return procedure.carry_out(columns, groups, draws, strength)

    def _filled(self, table: pd.DataFrame, blocks: Sequence[Columns]) -> pd.DataFrame:
        result = table.copy(deep=False)
        for name, parts in zip(self.modelled_, zip(*blocks, strict=True), strict=True):
            result.isetitem(table.columns.get_loc(name), pd.concat(parts).array)
        return result.drop(columns=self._too_fine)

    @property
    def _procedure(self) -> Procedure:
        inputs = self.preparation_.inputs or list(range(len(self.modelled_)))
        first = self.repairer_ and Step(self.repairer_, inputs)
        return Procedure([step for step in (first, self.second_step_) if step], self.preparation_)

    @property
    def _too_fine(self) -> list[Any]:
        coarsenings = self.preparation_.coarsenings
        return [self.modelled_[each.column] for each in coarsenings if each.is_dropping]

    @property
    def dropped_(self) -> list[Any]:  # type: ignore[override]
        return self._too_fine if self.strength_ else []

    @property
    def rules_(self) -> list[str]:
        return self.preparation_.rules.texts

    @property
    def coarsened_(self) -> dict[Any, str]:
        return self.preparation_.descriptions(self.modelled_) if self.strength_ else {}

    @property
    def can_change(self) -> bool:
        """Whether any strength does something."""
        return self.repairer_ is not None or bool(self.preparation_.coarsenings)

    @property
    def repaired_columns(self) -> list[Any]:
        return [self.modelled_[n] for step in self._procedure.steps for n in step.repaired]

    def going_further(self, data: TrainingTable) -> Self:
        """A copy that is trained to hide more at full strength, and changes more cells for it."""
        other = copy.copy(self)
        other.train(replace(data, copies_faint_columns=False))
        if other.repairer_:
            other.repairer_ = replace(other.repairer_, passes=MOST_PASSES)
        if second := other.second_step_:
            other.second_step_ = Step(replace(second.repairer, passes=MOST_PASSES), second.inputs)
        return other

    def count_unknown(self, X: pd.DataFrame | Mapping[Any, pd.Series]) -> dict[Any, int]:
        """In each repaired column, the values that are unlike any that it holds."""
        if not (self.strength_ and self.repairer_):
            return {}
        table = self.preparation_.plain(self.schema_.typed([X[name] for name in self.modelled_]))
        basis, counts = self.preparation_.basis(table), dict[Any, int]()
        for step in self._procedure.steps:
            own = [basis[number] for number in step.repaired]
            schema = step.repairer.schema.take(step.repairer.repaired)
            totals = schema.unknown_cells(own, schema.tokens(own)[1]).sum(axis=0).tolist()
            counts |= zip((self.modelled_[n] for n in step.repaired), totals, strict=True)
        return counts

    def fit_transform(self, X: Any, y: Any = None, **parameters: Any) -> pd.DataFrame:
        groups = parameters.get("sensitive_features")
        return self.fit(X, y, **parameters).transform(X, sensitive_features=groups)

    def train(self, data: TrainingTable) -> tuple[TrainingTable, Predictions | None]:
        """`fit_on` less the choice of a strength, for a caller that audits the release itself.

        Returns the rows as the repairer sees them, and its cross-fitted guesses for them.
        """
        self._start(data)
        self.protected_columns_ = list(data.groups.categories.columns)
        self.group_names_, self.margin_ = data.groups.names, data.margin
        self.repairer_, self.second_step_, self.strength_ = None, None, 1.0
        self.twin_chance_ = _twin_chance(data.table.drop(columns=self.fixed_names, errors="ignore"))
        with progress.span(0, 0.15, "Finding the table's rules, and the columns that say nothing"):
            self.preparation_, seen = prepare_table(data, self.threshold)
        if not seen.telling:
            return seen, None
        inputs = self.preparation_.inputs or seen.all_columns
        training = Training(seen, inputs, self.group_aware, self.epochs)
        with progress.span(0.15, 1):
            (first, *others), guesses, self.history_ = training.steps()
        self.repairer_, self.second_step_ = first.repairer, next(iter(others), None)
        self.preparation_ = replace(
            self.preparation_, inputs=first.inputs, is_by_person=training.is_by_person
        )
        return seen, guesses

    def _fit(self, data: TrainingTable) -> None:
        with progress.span(0, 0.65):
            seen, guesses = self.train(data)
        with progress.span(0.65, 1, "Attacking the repair at every strength"):
            rows, groups = data.audited, data.groups.take(data.audited)
            draws = FreshNoise(data.seed).uniform((len(rows), self._procedure.n_draws), "repair")
            table = data.table.iloc[rows]
            *versions, levels = self._procedure.carry_out(
                columns_of(table), groups.index, draws, 1, guesses and guesses.take(rows)
            )
            reading = read(
                pd.concat(table_of(each, table) for each in versions).rename(columns=str)
            )
            self.curve_ = cross_fitted_curve(Snapshots.of(reading, groups, levels), data.seed)
            is_altered = bool(self.preparation_.coarsenings)  # then the curve does not start raw
            needs_audit = is_altered or data.meets(self.threshold)
            self.untouched_ = data.audit(data.all_columns) if needs_audit else None
        # Nothing can beat the fixed columns' own leak, so the others are not spent on trying.
        lowest = float(self.curve_.leaks.min()) + _SLACK * data.margin
        self.floor_ = lowest if seen.fixed_leak else 0.5
        self._set_strength(self._strength_for(self.threshold))

    def _strength_for(self, threshold: float) -> float:
        strength = super()._strength_for(threshold)
        is_needed = self.preparation_.coarsenings and self._report_at(0).lowest_met > threshold
        return max(strength, float(STRENGTHS[1])) if is_needed else strength


def _twin_chance(table: pd.DataFrame) -> float:
    if not table.shape[1]:
        return 0.0
    counts = pd.util.hash_pandas_object(table, index=False).value_counts().to_numpy()
    return float(counts @ (counts - 1) / len(table) ** 2)
