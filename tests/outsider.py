"""An attacker that reads a written file as text. It shares no code with fairviz's audit."""

import itertools

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold, cross_val_predict


def outside_leak(table, groups):
    """The best balanced accuracy of one look-up, or of a forest, for two groups."""
    cells = table.astype("str").fillna("").reset_index(drop=True).rename(columns=str)
    truth, folds = pd.factorize(np.asarray(groups))[0], KFold(4, shuffle=True, random_state=1)
    numbers = cells.apply(lambda each: pd.to_numeric(each.str.replace(",", ""), errors="coerce"))
    numbers = numbers.dropna(axis=1, how="all")
    labels = [pd.Series(np.arange(len(cells)) * 10 // len(cells))]
    for name, each in cells.items():
        labels += [each, each.str[-2:], each.str[:2], each.str.replace(r"\d", "0", regex=True)]
        if each.str.match(r"\d{4}-\d\d-\d\d").mean() > 0.9:
            days = pd.to_datetime(each.str[:10], errors="coerce")
            labels.append(days.dt.day_of_week)
            numbers[name] = (days - days.min()).dt.days
    for a, b, c in itertools.permutations(list(numbers)[:6], 3):
        labels.append((numbers[a] * numbers[b] - numbers[c]).abs() < 0.006)

    def score(chances):
        return balanced_accuracy_score(truth, chances > truth.mean())

    def looked_up(label):
        values, shares = pd.factorize(label, use_na_sentinel=False)[0], np.zeros(len(truth))
        for known, asked in folds.split(values):
            counts = np.bincount(values[known], minlength=len(values))[values[asked]]
            hits = np.bincount(values[known], truth[known], len(values))[values[asked]]
            shares[asked] = np.where(counts, hits / counts.clip(1), truth.mean())
        return shares

    words = cells.drop(columns=list(numbers)).assign(one="")
    encoded = pd.get_dummies(words.loc[:, words.nunique() < 30])
    forest = ExtraTreesClassifier(60, min_samples_leaf=10, max_features=0.5, random_state=0)
    inputs = pd.concat([numbers.fillna(-1e9), encoded], axis=1).to_numpy(float)
    chances = cross_val_predict(forest, inputs, truth, cv=folds, method="predict_proba")[:, 1]
    return max(score(chances), *(score(looked_up(label)) for label in labels))
