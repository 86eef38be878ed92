"""Texts with the words that give the group away masked."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fairviz import progress
from fairviz.alignment import check_row_order
from fairviz.censors.shared.search import warn_of_miss
from fairviz.censors.text.base import TextCensor, Texts
from fairviz.censors.text.leanings import SHARES, Leanings
from fairviz.censors.text.masking_curve import MaskingCurve
from fairviz.data.dataset import DEFAULT_TEXT_MODEL
from fairviz.data.words import masked, words_of
from fairviz.evaluation.bounds import standard_error
from fairviz.evaluation.verdict import check_threshold
from fairviz.groups import FEWEST_SCORED_ROWS, Groups

_STAGES = (5, 15, 25, 35, 50)  # places in `SHARES`
# In standard errors of all the rows. A run's verdict rests on fewer, and must prove the limit.
_RUN_MARGIN = 4.0


class Redact(TextCensor, method="redact"):
    """Masks the words that give the group away, the most telling first, with █.

    There is no noise: a word is masked wherever it stands. It never masks much more than half of
    the words, and warns if that is not enough, as is usual for sentiment.

    A word is telling if the groups use it at different rates, counting each person once. Its
    meaning counts too, so a first name that was never seen can be masked. A word of fewer than five
    people is judged by its meaning alone, and is not stored. To find how many words must go, half
    of the texts choose the words and the others are attacked.

    Length, punctuation and the masks themselves can still give the group away, and a name that
    points to no group stays.

    Parameters
    ----------
    threshold : float, default=0.7
        The highest balanced accuracy allowed to an attacker, from 0.5 to 1.
    text_model : str, default="sentence-transformers/all-MiniLM-L6-v2"
        The sentence model, as a name or a folder. It should know the texts' language.
    random_state : int, optional
        Fixes which texts are used to check the leak.

    Attributes
    ----------
    share_ : float
        About how many of the words are masked, from 0 to 0.5.
    validation_report_ : AuditReport
        An estimate of the leak at that share, from attacks at a few shares on half of the texts.
        The aim is an `upper` bound under the threshold. Its `lowest_met` is a little higher, since
        it allows for stronger attackers. For a verdict, `audit` texts that `fit` did not see.

    References
    ----------
    .. [1] B. Monroe, M. Colaresi and K. Quinn, "Fightin' Words", 2008.

    Examples
    --------
    >>> import fairviz
    >>> redact = fairviz.Redact(0.7).fit(notes, sensitive_features=sex)  # doctest: +SKIP
    >>> censored = redact.transform(new_notes)  # doctest: +SKIP
    >>> stricter = redact.at(0.6).transform(new_notes)  # doctest: +SKIP
    """

    def __init__(
        self,
        threshold: float = 0.7,
        *,
        text_model: str = DEFAULT_TEXT_MODEL,
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.text_model = text_model
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any = None, *, sensitive_features: Any = None, split_by: Any = None
    ) -> Self:
        """Learn which words give `sensitive_features` away, and how many must go.

        Parameters
        ----------
        X : list or series of texts, or a data frame of one column
            In any script, and of any length.
        y : ignored
            Masking follows no target.
        sensitive_features : array-like, data frame or dict of columns
            Each row's group. Several columns form their intersections.
        split_by : array-like of shape (n_rows,), optional
            Each row's person, or any unit whose rows are not independent evidence.

        Returns
        -------
        self
        """
        check_row_order(X=X, sensitive_features=sensitive_features, split_by=split_by)
        texts = Texts.of(X, self.text_model)
        return self._fit(texts, Groups.of(sensitive_features, len(texts), split_by), 0.0)

    def learn(self, texts: Texts, labels: pd.DataFrame, units: np.ndarray | None) -> Self:
        groups = Groups.of(labels, len(texts), units)
        return self._fit(texts, groups, _RUN_MARGIN * standard_error(groups.independent_counts))

    def _fit(self, texts: Texts, groups: Groups, margin: float) -> Self:
        self.check_settings()
        groups.require_rows(2 * FEWEST_SCORED_ROWS + 1, "to learn from")
        words, model = [words_of(text) for text in texts.texts], self.text_model
        with progress.span(0, 0.95):
            seed = self._draw_seed()
            self.curve_ = MaskingCurve.of(texts.name, texts.texts, words, groups, model, seed)
        self.leanings_ = Leanings.of(words, groups, model)
        self.column_, self.margin_, self.history_ = texts.name, margin, []
        self._aim()
        return self

    def at(self, threshold: float) -> Self:
        """The same fit for another threshold, with no new training.

        A stricter one masks the same words, and more.

        Parameters
        ----------
        threshold : float
            From 0.5 to 1.

        Returns
        -------
        A copy, with its own `validation_report_`.
        """
        check_is_fitted(self, "share_")
        check_threshold(threshold)
        other = copy.copy(self)
        other.threshold = threshold
        other._aim()
        return other

    def transform(self, X: Any) -> Any:
        """The texts, with each run of telling words replaced by one █.

        Parameters
        ----------
        X : list or series of texts, or a data frame of one column
            A missing text stays missing.

        Returns
        -------
        A series or a data frame like `X`, or else an array.
        """
        check_is_fitted(self, "share_")
        cells = X.iloc[:, 0] if isinstance(X, pd.DataFrame) and X.shape[1] == 1 else X
        is_blank = isinstance(cells, pd.Series) and cells.isna().all()
        texts = [""] * len(X) if is_blank else self.rewrite(Texts.of(X, self.text_model))
        is_missing = pd.isna(np.asarray(X, object)).ravel()
        written = np.where(is_missing, np.array(None), np.array(texts, object))
        if not isinstance(cells, pd.Series):
            return written
        column = pd.Series(written, cells.index, "str", cells.name)
        return column.to_frame() if isinstance(X, pd.DataFrame) else column

    def rewrite(self, texts: Texts) -> list[str]:
        hidden = self._hidden(texts)
        return [masked(text, hidden) for text in texts.texts]

    def words_left(self, texts: Texts) -> float:
        hidden = self._hidden(texts)
        is_left = [word not in hidden for text in texts.texts for word in words_of(text)]
        return float(np.mean(is_left or [True]))

    def stages(self) -> dict[str, Self]:
        own = int(np.searchsorted(SHARES, self.share_))
        nearest = min(_STAGES, key=lambda step: abs(step - own))
        stages = []
        for step in _STAGES:
            if own and step == nearest:
                stages.append(self)
            else:
                stages.append(copy.copy(self))
                stages[-1]._set_step(step)
        return {f"{stage.share_:.0%} masked": stage for stage in stages}

    def _hidden(self, texts: Texts) -> set[str]:
        if not self.share_:
            return set()
        words = sorted({word for text in texts.texts for word in words_of(text)})
        levels = self.leanings_.levels(words, self.text_model)
        return {word for word, level in zip(words, levels, strict=True) if level <= self.share_}

    def _aim(self) -> None:
        self._set_step(self.curve_.weakest(self.threshold, self.margin_))
        if self.validation_report_ and self.validation_report_.upper > self.threshold:
            warn_of_miss(self.validation_report_)

    def _set_step(self, step: int) -> None:
        self.share_ = float(SHARES[step])
        self.validation_report_ = self.curve_.report(step).at(self.threshold)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([self.column_], object)
