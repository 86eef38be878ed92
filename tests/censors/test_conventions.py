"""What holds for every method."""

import inspect
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from torch.utils._python_dispatch import TorchDispatchMode

import fairviz
from fairviz.censors import registry
from fairviz.censors.shared import rows
from fairviz.evaluation.attackers.panel import LOGISTIC
from fairviz.nn import training
from fairviz.store.model_file import censor_class, dump_censor, load_censor
from tests.samples import planted

pytestmark = pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")

# The methods that take no numbers have tests of their own.
METHODS = {
    key: method
    for key, method in registry.METHODS.items()
    if not method.returns_table and key != "redact"
}
X, GROUPS, Y = planted(300, n_groups=3)
_QUICK = {"epochs": 2, "noise_seed": 0, "random_state": 0, "weight": 1.0}


def quick(key, kind=None, **extra):
    censor = (kind or censor_class(key))()
    parameters = _QUICK | extra
    return censor.set_params(**{k: v for k, v in parameters.items() if k in censor.get_params()})


@cache
def fitted(key, seed=0, disturbance=1):
    torch.manual_seed(disturbance)
    return quick(key, random_state=seed).fit(X, Y, sensitive_features=GROUPS)


def codes_of(censor):
    groups = {"sensitive_features": GROUPS} if censor.needs_sensitive_features else {}
    return censor.transform(X, **groups)


@pytest.mark.plumbing
@pytest.mark.parametrize("key", METHODS)
def test_takes_three_groups_and_reopens_with_the_same_codes(key, tmp_path):
    censor = fitted(key)
    (tmp_path / "model").write_bytes(dump_censor(censor))
    reopened, _ = load_censor(tmp_path / "model")
    if censor.adds_noise:
        assert reopened.noise_seed is None
        np.testing.assert_array_equal(codes_of(reopened), codes_of(reopened))
        assert not np.array_equal(codes_of(reopened), codes_of(load_censor(tmp_path / "model")[0]))
        reopened.set_params(noise_seed=0)
    codes = codes_of(censor)
    assert codes.shape == (len(X), len(censor.get_feature_names_out()))
    np.testing.assert_array_equal(codes_of(reopened), codes)
    if hasattr(censor, "inverse_transform"):
        np.testing.assert_array_equal(
            reopened.inverse_transform(codes), censor.inverse_transform(codes)
        )


@pytest.mark.plumbing
@pytest.mark.parametrize("key", METHODS)
def test_the_seed_alone_decides_the_result(key):
    first = codes_of(fitted(key))
    np.testing.assert_array_equal(first, codes_of(fitted(key, disturbance=2)))
    assert np.array_equal(first, codes_of(fitted(key, seed=1))) == (key == "leace")


@pytest.mark.plumbing
@pytest.mark.parametrize("key", [key for key, method in METHODS.items() if method.adds_noise])
def test_with_a_key_a_rows_noise_follows_from_its_id(key):
    censor, ids = fitted(key), np.arange(len(X))

    def release(rows, secret):
        groups = {"sensitive_features": GROUPS[rows]} if censor.needs_sensitive_features else {}
        return censor.transform(X[rows], ids=ids[rows], key=secret, **groups)

    np.testing.assert_allclose(release(ids[::-3], "a"), release(ids, "a")[::-3], atol=1e-4)
    assert not np.allclose(release(ids, "a"), release(ids, "b"), atol=1e-4)


class Waits(TorchDispatchMode):
    """Notes each operation whose result the host needs before it can go on."""

    def __init__(self):
        super().__init__()
        self.found = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tags = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
        waits = bool(tags & set(operation.tags))
        if operation is torch.ops.aten.index.Tensor:  # only a mask leaves the shape open
            waits = any(each is not None and each.dtype == torch.bool for each in args[1])
        self.found |= {str(operation)} if waits else set()
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("key", [key for key in METHODS if key not in ("leace", "neutral-topics")])
def test_a_training_step_never_waits_for_the_device(key, monkeypatch):
    with Waits() as control:
        torch.ones(3)[torch.ones(3) > 0].sum().item()
    assert len(control.found) == 2

    steps, train = [], training.train

    def train_watched(step, *arguments, **options):
        def watched(fraction):
            with Waits() as waits:
                figures = step(fraction)
            steps.extend([waits.found] if fraction else [])  # the first step may set things up
            return figures

        return train(watched, *arguments, **options)

    monkeypatch.setattr(training, "train", train_watched)
    censor = quick(key, batch_size=40).fit(X, Y, sensitive_features=GROUPS)
    trainings = len(censor.history_) // _QUICK["epochs"]
    pauses = 2 * trainings if key == "noisy-bottleneck" else 0  # it steers each by two audits
    assert sum(map(bool, steps)) == pauses < len(steps) / 4


@pytest.mark.parametrize("key", ["domain-adversarial", "noise-module", "laftr"])
def test_a_missing_target_is_refused_before_training(key):
    with pytest.raises(fairviz.InputError, match="requires y"):
        quick(key).fit(X, sensitive_features=GROUPS)


def test_works_in_a_pipeline_with_routing_and_named_output():
    table = pd.DataFrame(X).add_prefix("x")
    with sklearn.config_context(enable_metadata_routing=True):
        steps = make_pipeline(StandardScaler(), fairviz.Leace(), LogisticRegression())
        steps.set_output(transform="pandas").fit(table, Y, sensitive_features=GROUPS)
        assert steps.score(table, Y) > 0.8
        codes = steps[:-1].transform(table)
    assert list(codes)[:2] == ["leace0", "leace1"]
    assert codes.groupby(GROUPS).mean().abs().max().max() < 1e-4


class SuppliesGroups:
    """scikit-learn's checks know nothing of groups, so these alternate."""

    def fit(self, X, y=None):
        return super().fit(X, y, sensitive_features=np.arange(_length(X)) % 2)

    def needs_validation(self):
        return False

    def _fit(self, training, validation, generator):
        """Their tables are too small to set rows aside, so the same rows serve again."""
        again = np.resize(np.arange(len(training)), 20)
        outcomes = None if training.outcomes is None else training.outcomes[again]
        repeated = rows.Rows(training.features[again], training.groups.take(again), outcomes)
        has_threshold = getattr(self, "threshold", None) is not None
        super()._fit(training, repeated if has_threshold else None, generator)


def _length(X):
    return X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))


def checkable(key, **parameters):
    kind = censor_class(key)
    members = {"__module__": __name__, "__signature__": inspect.signature(kind)}
    if kind.needs_sensitive_features:
        members["transform"] = lambda self, X, **_: kind.transform(
            self, X, sensitive_features=np.zeros(_length(X), int)
        )
    name = f"Checked{kind.__name__}{len(parameters)}"
    globals()[name] = type(name, (SuppliesGroups, kind), members)  # so that it can be pickled
    return quick(key, globals()[name], epochs=1, **parameters)


def exemptions(censor):
    reason = "each row gets noise of its own, so its code depends on its place in the batch"
    checks = ("check_methods_sample_order_invariance", "check_methods_subset_invariance")
    return dict.fromkeys(checks if censor.adds_noise else (), reason)


@pytest.mark.plumbing
@parametrize_with_checks(
    [*map(checkable, METHODS), checkable("alfr-ds", threshold=0.99)],
    expected_failed_checks=exemptions,
)
def test_passes_scikit_learns_checks(estimator, check, monkeypatch):
    # The checks fit hundreds of times, and are about the interface, not the attackers.
    monkeypatch.setattr(rows, "STANDARD", [LOGISTIC])
    check(estimator.set_params(threshold=1.0) if estimator.method.needs_threshold else estimator)


@pytest.mark.parametrize("key", registry.METHODS)
def test_the_registry_gives_the_classes_own_defaults(key):
    method = registry.METHODS[key]
    defaults = censor_class(method.key)().get_params()
    assert {
        name: each.default for name, each in method.settings.items()
    }.items() <= defaults.items()
    assert method.needs_threshold == (defaults.get("threshold") is not None)
    assert method.adds_noise == ("noise_seed" in defaults)
