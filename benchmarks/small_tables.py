"""What `hide` gives on samples of the size that most people bring.

The other rows of each table are censored alike. They teach an attacker that knows far more than the
audit's, and they test a model of the target. Exits with 1 if that attacker shows a "met" to be
wrong, by more than its own standard error.
"""

import argparse
import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import fairviz
from fairviz.data.catalog import load
from fairviz.data.dataset import DataSpec
from fairviz.evaluation.bounds import standard_error
from fairviz.evaluation.reading import as_numbers

SAMPLES = ("adult:1500", "bank:1500", "compas:1500", "adult:3000")
MOST_OTHER_ROWS = 12_000


def chances(learned: pd.DataFrame, labels: pd.Series, asked: pd.DataFrame) -> np.ndarray:
    """Of the second label, as if both were equally common."""
    known, new = np.split(as_numbers(pd.concat([learned, asked])), [len(learned)])
    model = HistGradientBoostingClassifier(
        learning_rate=0.05, max_leaf_nodes=8, class_weight="balanced", random_state=0
    )
    found: np.ndarray = model.fit(known, labels).predict_proba(new)[:, 1]
    return found


def figures(source: str, n_rows: int, seed: int, threshold: float) -> dict[str, float]:
    dataset = load(DataSpec(source))
    whole = dataset.features.assign(group=dataset.protected.iloc[:, 0], target=dataset.target)
    whole = whole[whole["group"].isin(whole["group"].value_counts().index[:2])]
    whole = whole.sample(frac=1, random_state=seed, ignore_index=True)
    own, others = whole[:n_rows], whole[n_rows : n_rows + MOST_OTHER_ROWS]
    raw, raw_others = (rows[dataset.features.columns] for rows in (own, others))

    start = time.process_time()
    result = fairviz.hide(
        own, "group", target="target", threshold=threshold, key=f"{seed}", random_state=seed
    )
    seconds = time.process_time() - start
    released, later = result.data, result.apply(others)
    is_second = own["group"] == own["group"].max()
    leak = balanced_accuracy_score(is_second, chances(later, others["group"], released) > 0.5)
    is_met = result.verdict == "met"
    return {
        "met": is_met,
        "wrong": is_met and leak > threshold + standard_error(is_second.value_counts().to_numpy()),
        "informed attacker": leak,
        "columns kept": released.shape[1] / raw.shape[1],
        "cells kept": (released.astype(str) == raw[released.columns].astype(str)).sum().sum()
        / raw.size,
        "AUC": roc_auc_score(others["target"], chances(released, own["target"], later)),
        "AUC before": roc_auc_score(others["target"], chances(raw, own["target"], raw_others)),
        "CPU seconds": seconds,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", default=SAMPLES, help="each as data set:rows")
    parser.add_argument("--threshold", type=float, default=0.6)
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12, 13, 14])
    options, found = parser.parse_args(), {}
    warnings.simplefilter("ignore", UserWarning)  # a limit that is missed is in the table
    for sample in options.samples:
        source, n_rows = sample.split(":")
        for seed in options.seeds:
            found[sample, seed] = figures(source, int(n_rows), seed, options.threshold)
    table = pd.DataFrame(found).T.astype(float)
    means = table.groupby(level=0, sort=False).mean()
    means.loc["all"] = table.mean()
    print(means.round(3).to_string())
    return int(table["wrong"].any())


if __name__ == "__main__":
    sys.exit(main())
