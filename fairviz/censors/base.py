"""What every censor shares: scikit-learn's conventions, scaling, and validation rows."""

import math
import secrets
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from fairviz import progress
from fairviz.alignment import check_row_order, in_column_order
from fairviz.censors.registry import METHODS, Method
from fairviz.censors.shared.noise import FreshNoise, KeyedNoise, Noise, content_ids
from fairviz.censors.shared.rows import BatchStep, Rows
from fairviz.data.blending import outer_bounds
from fairviz.data.columnwise import columns_of
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.verdict import check_threshold
from fairviz.groups import FEWEST_SCORED_ROWS, MOST_CODED_OUTCOMES, MOST_OUTCOMES, Groups
from fairviz.nn import training as loop
from fairviz.nn.device import pick_device
from fairviz.store.legacy import upgraded_attributes

_FLOATS = [np.float64, np.float32]
_VALIDATION_SHARE = 0.2
_BLOCK_VALUES = 100_000  # scaling in blocks spares a float64 copy of the rows

_EPOCHS = 30
_FEWEST_STEPS = 300

_BANDS = 10  # an amount's decile holds 95% of its variance, if it is roughly normal

_SAMPLE_ROWS = 5_000
_FEWEST_ROWS = 20  # in fewer, a column can follow the groups by chance
_DEFAULT_NAME = "group"


class BaseCensor(TransformerMixin, BaseEstimator, ABC):
    """A transformer whose output hides the groups that were given to `fit`."""

    method: ClassVar[Method]  # its line in the registry, which the next two repeat
    adds_noise: bool
    needs_sensitive_features: bool

    # Every fit needs the groups, so pipelines route them without being asked.
    __metadata_request__fit: ClassVar = {"sensitive_features": True, "split_by": True}

    random_state: int | None
    validation_report_: AuditReport | None
    history_: list[dict[str, float]]

    def __init_subclass__(cls, method: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if method:
            cls.method = METHODS[method]
            cls.adds_noise = cls.method.adds_noise
            if "needs_sensitive_features" not in vars(cls):  # it may depend on a parameter
                cls.needs_sensitive_features = cls.method.needs_sensitive_features

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgraded_attributes(type(self).__name__, state))

    def check_settings(self) -> None:
        for name, setting in self.method.settings.items():
            setting.check(name, getattr(self, name))
        check_threshold(getattr(self, "threshold", None))
        if self.method.needs_threshold and getattr(self, "threshold", None) is None:
            raise InputError(f"{type(self).__name__} needs a threshold, such as 0.6.")

    def stages(self) -> dict[str, Self]:
        """By label, the censor as it stood after each stage. The one kept is `self`."""
        return {"Result": self}

    def _record_audit(self, report: AuditReport, stage: int = 1) -> None:
        figures = {"leakage": report.leakage, "lower": report.lower, "upper": report.upper}
        progress.record("audits", {"stage": stage, "epoch": len(self.history_), **figures})

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    @cached_property
    def _secret(self) -> bytes:
        """Behind the draws when no key is given. A pickle holds it, and a model file does not."""
        return secrets.token_bytes(32)

    def _renew_secret(self) -> None:
        self._secret = secrets.token_bytes(32)

    def _noise(self, rows: Any, ids: Any, key: str | bytes | None) -> Noise:
        if ids is None and key is None:
            if (seed := getattr(self, "noise_seed", None)) is not None:
                return FreshNoise(seed)
            if not self.adds_noise:
                return FreshNoise()
            ids, key = (
                content_ids(columns_of(pd.DataFrame(rows)), len(rows), Counter()),
                self._secret,
            )
        return KeyedNoise.of(ids, key, len(rows))


class Censor(ClassNamePrefixFeaturesOutMixin, BaseCensor):
    """Takes numbers, and returns codes.

    A method implements `_fit`, which gets scaled rows and sets `n_components_` last, and
    `_encode`. `_decode`, if present, enables `inverse_transform`. Fitted attributes end in `_`,
    live on the CPU, and are arrays, tensors, `Network`s or plain JSON. A method that changes some
    rows and leaves the others gets `at` from `AnyStrength`.
    """

    device: str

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
        X : array-like of shape (n_rows, n_columns)
            Numbers, without the protected column.
        y : array-like of shape (n_rows,), optional
            The target, for the methods that use one: classes or amounts. NaN is unknown.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        validation : tuple, optional
            ``(X, sensitive_features)``, then `y` and `split_by` if any: the rows on which choices
            are made. By default a fifth of the rows is set aside when needed.
        split_by : array-like of shape (n_rows,), optional
            Each row's person, or any unit whose rows are not independent evidence.

        Returns
        -------
        self
        """
        validates = self.needs_validation()
        self._fit(*self._start(X, y, sensitive_features, validation, split_by, validates=validates))
        return self

    def _start(
        self,
        X: Any,
        y: Any,
        sensitive_features: Any,
        validation: tuple[Any, ...] | None,
        split_by: Any,
        *,
        validates: bool,
    ) -> tuple[Rows, Rows | None, torch.Generator]:
        """Check and scale what `fit` was given. Returns the arguments of `_fit`."""
        self.check_settings()
        seed = self._draw_seed()
        generator = torch.Generator(pick_device(self.device)).manual_seed(seed)
        check_row_order(X=X, y=y, sensitive_features=sensitive_features, split_by=split_by)
        features = self._check_features(X, reset=True)
        labels = [(sensitive_features, len(features), split_by)]
        targets = (
            [target_series(y, len(features))] if self.method.uses_target and y is not None else []
        )
        parts: Sequence[slice | np.ndarray] = [slice(len(features))]  # a slice makes no copy
        if validation is not None:
            rows, row_groups, row_targets, row_units = unpack_validation(validation, split_by)
            extra = self._check_features(rows, reset=False)
            parts = [*parts, slice(len(features), None)]
            features = np.vstack([features, extra])
            labels.append((row_groups, len(extra), row_units))
            if targets:
                targets.append(target_series(row_targets, len(extra)))
        groups = Groups.of_parts(labels)
        if self.method.needs_target and not (targets and targets[0].nunique() > 1):
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None or has "
                "only one class. It learns a code for predicting that target."
            )
        if validation is None and validates:
            parts = groups.split((1 - _VALIDATION_SHARE, _VALIDATION_SHARE), seed)
        outcomes = number_classes(pd.concat(targets)) if targets else None

        warn_of_protected_columns(features, getattr(self, "feature_names_in_", None), groups)
        self._fit_scaling(features[parts[0]], groups.take(parts[0]).people)
        training, *held_out = (
            Rows(
                self._scale(features[rows]).to(generator.device),
                groups.take(rows),
                None if outcomes is None else outcomes[rows],
            )
            for rows in parts
        )
        training.groups.require_rows(1, "to train on")
        for part in held_out:
            part.groups.require_rows(FEWEST_SCORED_ROWS, "among the validation rows")
        self.validation_report_, self.history_ = None, []
        self._renew_secret()
        return training, held_out[0] if held_out else None, generator

    def transform(self, X: Any, *, ids: Any = None, key: str | bytes | None = None) -> np.ndarray:
        """The censored codes, e(X).

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Numbers. Named columns are matched by name.
        ids : array-like of shape (n_rows,), optional
            Each row's person, given with `key`. Without them, a row's noise follows from its
            contents and from a secret that `fit` made.
        key : str or bytes, optional
            A secret. Whoever holds it can replay the noise, and so remove it.

        Returns
        -------
        ndarray of shape (n_rows, n_components_)
        """
        check_is_fitted(self, "n_components_")
        check_row_order(X=X, ids=ids)
        features = self._scale(self._check_features(X, reset=False))
        return self._encode(features, self._noise(features.numpy(), ids, key)).numpy()

    @available_if(lambda self: hasattr(self, "_decode"))
    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rows rebuilt from their codes, in the original units and about the range seen.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components_)
            Codes.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
        """
        restored = self.unclipped(X)
        return restored.clip(self.low_, self.high_, out=restored)

    def unclipped(self, X: Any) -> np.ndarray:
        """`inverse_transform`, however far out its numbers lie."""
        check_is_fitted(self, "n_components_")
        codes = check_array(in_column_order(X, self.get_feature_names_out()), dtype=np.float32)
        if codes.shape[1] != self.n_components_:
            raise InputError(
                f"Got codes of {codes.shape[1]} columns; expected {self.n_components_}."
            )
        restored: np.ndarray = self._decode(torch.tensor(codes)).numpy() * self.scale_ + self.mean_
        return restored

    @abstractmethod
    def _fit(self, training: Rows, validation: Rows | None, generator: torch.Generator) -> None:
        """Train, and set `n_components_` last."""

    @abstractmethod
    def _encode(self, features: Tensor, noise: Noise) -> Tensor:
        """Scaled rows to codes, on the CPU."""

    def needs_validation(self) -> bool:
        return getattr(self, "threshold", None) is not None

    def _check_features(self, X: Any, *, reset: bool) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            words = X.select_dtypes(include=["string", "category", "datetime"]).columns
            if len(words):
                raise InputError(
                    f"The column {words[0]!r} does not hold numbers. Encode it first, "
                    "for example with pandas.get_dummies."
                )
        if not reset and hasattr(self, "feature_names_in_"):
            X = in_column_order(X, self.feature_names_in_)
        features: np.ndarray = validate_data(self, X, reset=reset, dtype=_FLOATS)
        return features

    def _fit_scaling(self, features: np.ndarray, people: np.ndarray | None) -> None:
        # One scale for all columns keeps the geometry of images and embeddings.
        self.mean_ = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
        blocks = np.array_split(features, features.size // _BLOCK_VALUES + 1)
        squares = sum(np.square(block - self.mean_, dtype=np.float64).sum() for block in blocks)
        self.scale_ = float(np.sqrt(squares / features.size)) or 1.0
        self.low_, self.high_ = outer_bounds(features, people)

    def _scale(self, features: np.ndarray) -> Tensor:
        scaled = features - self.mean_
        scaled /= self.scale_
        return torch.from_numpy(np.ascontiguousarray(scaled, np.float32))

    def _previewing(self, redraw: Callable[[Tensor], Tensor]) -> AbstractContextManager[None]:
        """`redraw` takes and gives scaled rows, on the CPU."""
        return progress.previewing(
            lambda rows: redraw(self._scale(rows)).numpy() * self.scale_ + self.mean_
        )

    @property
    def _n_features_out(self) -> int:
        width: int = self.n_components_
        return width

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.target_tags.required = self.method.needs_target
        return tags


def unpack_validation(validation: tuple[Any, ...], split_by: Any) -> tuple[Any, Any, Any, Any]:
    if len(validation) not in (2, 3, 4):
        raise InputError("Expected validation=(X, sensitive_features), then y and split_by if any.")
    X, groups, y, units = (*validation, None, None)[:4]
    if split_by is not None and units is None:
        raise InputError("With split_by, expected validation=(X, sensitive_features, y, split_by).")
    check_row_order(validation_X=X, validation_groups=groups, y=y, split_by=units)
    return X, groups, y, units


class GradientCensor(Censor):
    epochs: int | None
    batch_size: int
    learning_rate: float

    def _train(
        self, step: BatchStep, training: Rows, generator: torch.Generator, stage: int = 1
    ) -> None:
        take_step = training.in_batches(step, self.batch_size, generator)
        steps = loop.steps_per_epoch(len(training), self.batch_size)
        epochs = self.epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
        with progress.span(0, 1, "Training"):
            self.history_ += loop.train(
                take_step, epochs, steps, stage=stage, first_epoch=len(self.history_)
            )


def target_series(y: Any, n_rows: int) -> pd.Series:
    """With no target, all unknown."""
    values = pd.Series(np.asarray([None] * n_rows if y is None else y, dtype=object).ravel())
    if len(values) != n_rows:
        raise InputError(
            f"Got {len(values):,} target values for {n_rows:,} rows; expected one each."
        )
    return values


def reads_as_amount(values: pd.Series) -> bool:
    is_number = pd.api.types.infer_dtype(values) in ("integer", "floating", "mixed-integer-float")
    return is_number and values.nunique() > MOST_CODED_OUTCOMES


def number_classes(values: pd.Series) -> np.ndarray:
    """From 0, with -1 where unknown. An amount of too many values is cut into bands."""
    if values.nunique() > MOST_OUTCOMES:
        if not reads_as_amount(values):
            raise InputError(
                f"The target has {values.nunique():,} different labels; expected numbers, or at "
                f"most {MOST_OUTCOMES} classes."
            )
        values = np.ceil(values.astype(float).rank(pct=True) * _BANDS)
    classes: np.ndarray = pd.factorize(values, sort=True)[0]
    return classes


def warn_of_protected_columns(
    features: np.ndarray, names: np.ndarray | None, groups: Groups
) -> None:
    """By its name, or because the group alone decides its value, as with a one-hot column."""
    sample = slice(None, None, len(features) // _SAMPLE_ROWS + 1)
    rows, index = features[sample], groups.index[sample]
    _, first, group = np.unique(index, return_index=True, return_inverse=True)
    is_copy = (rows == rows[first][group]).all(axis=0) & (rows != rows[0]).any(axis=0)
    is_copy &= len(rows) >= _FEWEST_ROWS
    if names is not None:
        is_copy |= np.isin(names, groups.categories.columns.drop(_DEFAULT_NAME, errors="ignore"))
    if is_copy.any():
        number = int(is_copy.argmax())
        progress.warn(
            f"Column {number if names is None else repr(names[number])} of X is the protected "
            "attribute itself. Drop it first: hiding it costs detail in the other columns, and "
            "new rows would need it.",
            UserWarning,
        )
