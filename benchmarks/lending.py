"""A lender's job: approve evenly by sex, with a plain model trained on 6,000 rows of Adult.

Every entrant is scored by its own predictions for all the other rows. Exits with 1 if `hide` misses
a mean impact ratio of 0.77, or a mean accuracy of 0.835.
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import demographic_parity_ratio
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairviz
from fairviz.data.catalog import load
from fairviz.data.dataset import DataSpec

N_ROWS, MIN_RATIO = 6_000, 0.8
OURS, LEAST_RATIO, LEAST_ACCURACY = "hide(min_ratio=0.8)", 0.77, 0.835
MODELS = {"trees": HistGradientBoostingClassifier, "logistic": LogisticRegression}


def encoded(known: pd.DataFrame, new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer(
        (labels, make_column_selector(dtype_exclude="number")), remainder=StandardScaler()
    )
    return encoder.fit_transform(known), encoder.transform(new)


def predictions(
    own: pd.DataFrame, others: pd.DataFrame, model: Any, seed: int
) -> Iterator[tuple[str, np.ndarray]]:
    sex, is_rich = own["sex"], own["is rich"]
    result = fairviz.hide(
        own,
        "sex",
        target="is rich",
        favourable=True,
        min_ratio=MIN_RATIO,
        key=f"{seed}",
        random_state=seed,
    )
    columns = own.columns.drop(["sex", "is rich"])
    known, new = encoded(own[columns], others[columns])
    yield "Sex dropped", model().fit(known, is_rich).predict(new)

    censored, later = encoded(result.data, result.apply(others))
    yield OURS, model().fit(censored, is_rich).predict(later)

    reduction = ExponentiatedGradient(model(), DemographicParity(ratio_bound=MIN_RATIO))
    reduction.fit(known, is_rich, sensitive_features=sex)
    yield "ExponentiatedGradient, ratio", reduction.predict(new, random_state=seed)

    reduction = ExponentiatedGradient(model(), DemographicParity())
    reduction.fit(known, is_rich, sensitive_features=sex)
    yield "ExponentiatedGradient, parity", reduction.predict(new, random_state=seed)

    optimizer = ThresholdOptimizer(estimator=model(), predict_method="predict_proba")
    optimizer.fit(known, is_rich, sensitive_features=sex)
    decisions = optimizer.predict(new, sensitive_features=others["sex"], random_state=seed)
    yield "ThresholdOptimizer", decisions


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--model", choices=list(MODELS), default="trees")
    options, found = parser.parse_args(), {}
    warnings.simplefilter("ignore")
    adult = load(DataSpec("adult"))
    assert adult.target is not None
    is_rich = adult.target == adult.target.value_counts().idxmin()
    whole = adult.features.assign(sex=adult.protected.iloc[:, 0], **{"is rich": is_rich})
    for seed in options.seeds:
        shuffled = whole.sample(frac=1, random_state=seed, ignore_index=True)
        own, others = shuffled[:N_ROWS], shuffled[N_ROWS:]
        truth, sex = others["is rich"], others["sex"]
        for name, approved in predictions(own, others, MODELS[options.model], seed):
            found[name, seed] = {
                "accuracy": np.mean(approved == truth),
                "impact ratio": demographic_parity_ratio(truth, approved, sensitive_features=sex),
                "approved": approved.mean(),
            }
    table = pd.DataFrame(found).T.groupby(level=0, sort=False).agg(["mean", "min", "max"])
    print(table.round(3).to_string())
    ours = table.loc[OURS].xs("mean", level=1)
    return int(ours["impact ratio"] < LEAST_RATIO or ours["accuracy"] < LEAST_ACCURACY)


if __name__ == "__main__":
    sys.exit(main())
