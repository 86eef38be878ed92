"""Leakage as a scikit-learn score."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from fairviz.censors.base import BaseCensor
from fairviz.errors import InputError
from fairviz.evaluation.table_audit import audit


class LeakageScorer:
    """Minus the leakage of a censor's codes on held-out rows, so that greater is better.

    Use it as ``fairviz.leakage_scorer``, with metadata routing on. A search on the task's score
    alone always picks the loosest threshold. The attackers learn from the held-out rows only, so
    audit the winner with ``known=`` before you rely on it.

    Parameters
    ----------
    estimator : censor, or a Pipeline that holds one
        Fitted. A pipeline is scored on the output of its last censor.
    X : array-like of shape (n_rows, n_columns)
        Rows that it was not fitted on.
    y : ignored
    sensitive_features, split_by : array-like of shape (n_rows,)
        As in `audit`. A search routes them here.

    Returns
    -------
    float
        From -1 to -0.5, which is chance.

    Examples
    --------
    >>> import fairviz, numpy as np, sklearn
    >>> from sklearn.model_selection import GridSearchCV
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.integers(2, size=200)
    >>> X = rng.normal(size=(200, 3)) + 2 * sex[:, None]
    >>> censor, grid = fairviz.TableRepair(random_state=0), {"threshold": [0.8, 1.0]}
    >>> with sklearn.config_context(enable_metadata_routing=True):
    ...     search = GridSearchCV(censor, grid, scoring=fairviz.leakage_scorer, cv=2, refit=False)
    ...     search.fit(X, sensitive_features=sex).best_params_
    {'threshold': 0.8}
    """

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        split_by: Any = None,
    ) -> float:
        if sensitive_features is None:
            raise InputError(
                "leakage_scorer got no sensitive_features. Pass them to the search's fit, after "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        *earlier, censor = _steps_to_censor(estimator)
        for step in earlier:
            X = step.transform(X)
        needs_groups = getattr(censor, "needs_sensitive_features", False)
        groups = {"sensitive_features": sensitive_features} if needs_groups else {}
        codes = censor.transform(X, **groups)
        return -audit(codes, sensitive_features, split_by=split_by, ordered=False).leakage

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        for name in ("sensitive_features", "split_by"):
            request.score.add_request(param=name, alias=True)
        return request

    def __repr__(self) -> str:
        return "leakage_scorer"


def _steps_to_censor(estimator: Any) -> list[Any]:
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    steps = [step for step in steps if step not in (None, "passthrough")]
    ends = [number + 1 for number, step in enumerate(steps) if isinstance(step, BaseCensor)]
    if not ends:
        raise InputError(f"leakage_scorer found no fairviz censor in {type(estimator).__name__}.")
    return steps[: ends[-1]]


leakage_scorer = LeakageScorer()
