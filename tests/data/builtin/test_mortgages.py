import numpy as np
from sklearn.linear_model import LogisticRegression

from fairviz.data.prepared import prepare
from fairviz.pipeline.outlook import lowest_limit
from fairviz.store.spec import SLIDER_DEMONSTRATION


def accuracy_and_ratio(data, features):
    training, test = data.split.training, data.split.test
    is_good = data.outcomes == data.outcome_names.index(data.dataset.favourable)
    approved = LogisticRegression().fit(features[training], is_good[training]).predict(features)
    rates = [approved[test][data.groups.index[test] == group].mean() for group in (0, 1)]
    return (approved == is_good)[test].mean(), min(rates) / max(rates)


def test_the_demonstration_holds_a_dilemma_and_enough_rows_for_its_limit():
    data = prepare(SLIDER_DEMONSTRATION.data)
    groups, features = data.groups.index, data.features
    means = np.array([features[groups == group].mean(axis=0) for group in (0, 1)])
    accuracy, ratio = accuracy_and_ratio(data, features)
    fair_accuracy, fair_ratio = accuracy_and_ratio(data, features - means[groups])
    assert 0.45 < ratio < 0.55 < 0.9 < fair_ratio
    assert 0.02 < accuracy - fair_accuracy < 0.07
    lowest = lowest_limit(data.groups, data.split, SLIDER_DEMONSTRATION.method)
    assert lowest + 0.05 < SLIDER_DEMONSTRATION.threshold
