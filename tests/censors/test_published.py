"""Each published method beside itself with its defining term switched off."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.nn.functional import cross_entropy, linear

import fairviz
from fairviz.evaluation.task import variance_kept
from fairviz.nn.optimizer import Optimizer
from tests.samples import planted

X, GROUPS, Y = planted(3000)
TRAIN, TEST = slice(2000), slice(2000, None)
LONGER = {"epochs": 100, "learning_rate": 0.004}


def codes(censor, y=Y):
    censor.set_params(random_state=0, **({"noise_seed": 0} if censor.adds_noise else {}))
    censor.fit(X[TRAIN], y[TRAIN], sensitive_features=GROUPS[TRAIN])
    groups = {"sensitive_features": GROUPS[TEST]} if censor.needs_sensitive_features else {}
    return censor.transform(X[TEST], **groups)


def linear_score(rows, labels):
    return cross_val_score(
        make_pipeline(StandardScaler(), LogisticRegression()), rows, labels, cv=3
    ).mean()


def gap(rows, chosen=slice(None)):
    """The distance between the groups' mean codes."""
    rows, groups = rows[chosen], GROUPS[TEST][chosen]
    return np.linalg.norm(rows[groups == "a"].mean(0) - rows[groups == "b"].mean(0))


@pytest.mark.parametrize(
    ("kind", "term", "fixed"),
    [
        (fairviz.DomainAdversarial, "weight", {"n_components": 8, "adversary_steps": 3, **LONGER}),
        (fairviz.Laftr, "weight", {"n_components": 2, **LONGER}),
        (fairviz.Prototypes, "weight", {}),
        (fairviz.Vfae, "beta", {"n_components": 4}),
    ],
)
def test_the_defining_term_brings_the_groups_together(kind, term, fixed):
    without, with_term = codes(kind(**fixed, **{term: 0.0})), codes(kind(**fixed))
    assert linear_score(without, GROUPS[TEST]) > 0.58
    assert gap(with_term) < 0.75 * gap(without)
    assert linear_score(with_term, GROUPS[TEST]) < linear_score(without, GROUPS[TEST])
    assert linear_score(with_term, Y[TEST]) > 0.72


def test_prototypes_keep_detail_when_there_is_no_target():
    rng = np.random.default_rng(0)
    clusters = 0.6 * rng.normal(size=(5, 100))
    rows = clusters[rng.integers(5, size=2000)] + rng.normal(size=(2000, 100))
    rare = rng.random(2000) < 0.1

    def kept(**settings):
        censor = fairviz.Prototypes(random_state=0, **settings).fit(rows, sensitive_features=rare)
        return variance_kept(rows, censor.inverse_transform(censor.transform(rows)))

    assert kept() > 0.2 > kept(rebuilding=0.2)  # the clusters hold about 0.23 of the variance


def test_the_written_out_gradients_are_those_of_gradient_reversal(monkeypatch):
    optimizers = []
    monkeypatch.setattr(Optimizer, "step", lambda self, *_: optimizers.append(self))
    y = np.where(np.arange(50) % 5, Y[:50], np.nan)
    censor = fairviz.NoiseModule(weight=1.5, initial_noise=0.0, epochs=1, device="cpu")
    censor.fit(X[:50], y, sensitive_features=GROUPS[:50])
    opponent, actors, (w1, _) = (optimizer.parameters for optimizer in optimizers)

    def two_layers(rows, first, second, first_bias, second_bias):
        return linear(linear(rows, first, first_bias).relu(), second, second_bias)

    found = linear(censor._scale(X[:50]) * w1, *actors[:2]).tanh()
    outcomes = torch.tensor(np.nan_to_num(y, nan=-1)).long()
    task = cross_entropy(two_layers(found, *actors[2:]), outcomes, ignore_index=-1)
    guess = cross_entropy(two_layers(found, *opponent), torch.tensor(GROUPS[:50] == "b").long())
    expected = torch.autograd.grad(task - 1.5 * guess, [w1, *actors], retain_graph=True)
    expected += torch.autograd.grad(guess, opponent)
    torch.testing.assert_close([each.grad for each in (w1, *actors, *opponent)], list(expected))


def test_the_noise_module_drowns_the_proxies_that_the_same_network_passes_on():
    noisy = fairviz.NoiseModule(weight=2.0, epochs=100)
    assert fairviz.audit(codes(fairviz.DomainAdversarial(epochs=100)), GROUPS[TEST]).leakage > 0.8
    assert fairviz.audit(codes(noisy), GROUPS[TEST]).leakage < 0.7
    ratio = np.abs(noisy.w1_ / noisy.w2_)
    assert ratio[:2].max() < ratio[2:4].min() / 3


def test_the_noise_module_picks_its_weight_on_validation_rows():
    censor = fairviz.NoiseModule(n_components=16)
    codes(censor)
    assert {row["stage"] for row in censor.history_} == {1, 2, 3, 4}
    assert censor.weight_ in (0.5, 1, 2)


def test_laftr_evens_out_only_what_its_criterion_asks():
    y = (X[:, 0] + X[:, 2] > 1).astype(int)  # the outcome itself follows the group
    found = {
        criterion: codes(
            fairviz.Laftr(criterion=criterion, weight=4.0, n_components=2, epochs=100), y
        )
        for criterion in ("parity", "equalized-odds", "equal-opportunity")
    }
    positive = y[TEST] == 1
    assert gap(found["parity"]) < gap(found["equalized-odds"]) / 2
    assert gap(found["equalized-odds"], ~positive) < gap(found["equal-opportunity"], ~positive)
    assert gap(found["equal-opportunity"], positive) < gap(found["equal-opportunity"], ~positive)


def test_vfae_needs_known_groups_and_decodes_with_one():
    censor = fairviz.Vfae(epochs=30, random_state=0).fit(X, sensitive_features=GROUPS)
    restored = censor.inverse_transform(censor.transform(X[TEST], sensitive_features=GROUPS[TEST]))
    assert gap(restored) < gap(X[TEST]) / 4
    with pytest.raises(fairviz.InputError, match="no sensitive_features"):
        censor.transform(X)
    with pytest.raises(fairviz.InputError, match="Got the group “z”"):
        censor.transform(X[:1], sensitive_features=["z"])


def test_leace_stops_a_linear_attacker():
    assert linear_score(X[TEST], GROUPS[TEST]) > 0.85
    assert linear_score(np.round(codes(fairviz.Leace()), 3), GROUPS[TEST]) < 0.56


def test_leace_writes_nothing_into_columns_that_are_all_but_constant():
    dead = np.random.default_rng(0).normal(size=(len(X), 3)) * [1e-33, 1e-20, 1e-8]
    rows = np.column_stack([dead, X]).astype(np.float32)

    def widest_gap(table):
        table = table.astype(float)
        return np.abs(table[GROUPS[0] == GROUPS].mean(axis=0) - table.mean(axis=0)) / table.std(
            axis=0
        )

    assert widest_gap(rows).max() > 0.1
    assert widest_gap(fairviz.Leace().fit_transform(rows, sensitive_features=GROUPS)).max() < 1e-3


def test_several_adversaries_hide_the_group():
    assert (
        linear_score(
            codes(fairviz.AlfrDS(adversary="several", adversary_weight=0.0, epochs=9)), GROUPS[TEST]
        )
        > 0.8
    )
    assert linear_score(codes(fairviz.AlfrDS(adversary="several", epochs=60)), GROUPS[TEST]) < 0.72


def test_a_distilled_encoder_imitates_the_stack_and_is_audited_again():
    censor = fairviz.AlfrDS(distill=True, n_stages=2, epochs=40)
    distilled, versions = codes(censor), censor.stages()
    assert list(versions) == ["Stage 1", "Stage 2", "Distilled"]
    assert 0.97 < variance_kept(versions["Stage 2"].transform(X[TEST]), distilled) < 1
    assert censor.validation_report_ not in censor.stage_reports_


def test_compressing_wide_data_restores_it_as_well():
    wide = X @ np.random.default_rng(0).normal(size=(8, 300))
    for compress in (True, False):
        censor = fairviz.AlfrDS(adversary_weight=0.0, epochs=9, compress=compress, random_state=0)
        restored = censor.inverse_transform(censor.fit_transform(wide, sensitive_features=GROUPS))
        assert variance_kept(wide, restored) > 0.95
