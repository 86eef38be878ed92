"""A prediction of the target, which leads the chain as a hidden column.

Rows keep their rank in it, and their cells are repaired to match, so the target stays predictable.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from fairviz.censors.repair.labels import LabelColumn
from fairviz.censors.repair.numbers import NumberColumn
from fairviz.censors.repair.predictor import Ensemble, fit_classifier, fit_regressor
from fairviz.censors.repair.schema import Column
from fairviz.censors.repair.screening import Target

_BINS = 28
_LEAST_DOUBT = 0.05
_SOFTNESS = 0.03  # of the decision, in probability, so that the penalties can be solved for


@dataclass(frozen=True)
class Lead:
    model: Ensemble
    penalties: np.ndarray | None  # (groups,): what each unit of exposure takes off the score
    cuts: np.ndarray | None  # none if the target has several classes: the likeliest is the token
    column: Column

    def tokens(self, outputs: Tensor, exposure: np.ndarray | None) -> np.ndarray:
        return self.column.tokens(_binned(outputs, exposure, self.penalties, self.cuts))[0]


def fit_lead(
    features: Tensor,
    target: Target,
    exposure: np.ndarray | None,
    folds: list[np.ndarray],
    generator: torch.Generator,
) -> tuple[Lead, np.ndarray]:
    """Also each row's cross-fitted token."""
    if target.amounts is not None:
        ranks = pd.Series(target.amounts).rank(pct=True).to_numpy()  # so that outliers cannot rule
        model, outputs = fit_regressor(features, (ranks - 0.5) * 12**0.5, folds, generator)
    else:
        model, outputs = fit_classifier(features, target.classes, folds, generator)
    penalties = cuts = None
    if outputs.shape[1] <= 2:
        is_decision = outputs.shape[1] == 2
        if is_decision and exposure is not None:
            penalties = _parity_penalties(_score(outputs, None, None), exposure)
        scores = _score(outputs, exposure, penalties)
        # Finest where the outcome is most in doubt, since decisions are made there.
        doubt = _LEAST_DOUBT + (0.5 - np.abs(scores - 0.5)).clip(0) if is_decision else None
        cuts = np.quantile(
            scores, np.arange(1, _BINS) / _BINS, weights=doubt, method="inverted_cdf"
        )
    cells = _binned(outputs, exposure, penalties, cuts)
    lead = Lead(model, penalties, cuts, (LabelColumn if cuts is None else NumberColumn).fit(cells))
    return lead, lead.tokens(outputs, exposure)


def _parity_penalties(chances: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """The most accurate decision with equal rates approves where chance − penalty > ½.

    The penalties are that problem's Lagrange multipliers (Menon and Williamson, 2018).
    """
    centred = (exposure - exposure.mean(axis=0)).astype(float)

    def dual(penalties: np.ndarray) -> tuple[float, np.ndarray]:
        margins = (chances - 0.5 - centred @ penalties) / _SOFTNESS
        slope = -expit(margins) @ centred / len(centred)
        return _SOFTNESS * np.logaddexp(0, margins).mean(), slope

    penalties: np.ndarray = minimize(dual, np.zeros(exposure.shape[1]), jac=True).x
    return penalties


def _score(
    outputs: Tensor, exposure: np.ndarray | None, penalties: np.ndarray | None
) -> np.ndarray:
    score = (outputs[:, 0] if outputs.shape[1] == 1 else outputs.softmax(1)[:, 1]).numpy()
    return score if exposure is None or penalties is None else score - exposure @ penalties


def _binned(
    outputs: Tensor,
    exposure: np.ndarray | None,
    penalties: np.ndarray | None,
    cuts: np.ndarray | None,
) -> pd.Series:
    if cuts is None:
        return pd.Series(outputs.argmax(1).numpy())
    return pd.Series(np.searchsorted(cuts, _score(outputs, exposure, penalties)))
