"""Rows and columns that come back in another order, and rows that belong to one person."""

import numpy as np
import pandas as pd
import pytest

import fairviz
from tests.samples import planted, repeated_people

pytestmark = pytest.mark.filterwarnings("ignore::fairviz.ThresholdWarning")

_X, _GROUPS, _Y = planted(300)
X, GROUPS, Y = pd.DataFrame(_X).add_prefix("x"), pd.Series(_GROUPS), pd.Series(_Y)
SHUFFLED = GROUPS.sample(frac=1, random_state=0)


def cells(**parameters):
    return fairviz.CertifiedCells(epochs=3, random_state=0, **parameters)


@pytest.mark.parametrize(
    "call",
    [
        lambda: fairviz.audit(X, SHUFFLED),
        lambda: fairviz.audit(X, GROUPS, known=(X, SHUFFLED)),
        lambda: fairviz.audit(X, GROUPS, split_by=SHUFFLED),
        lambda: fairviz.audit(X.set_axis(X.index + 5), GROUPS.set_axis(X.index + 6)),
        lambda: fairviz.Leace().fit(X, sensitive_features=SHUFFLED),
        lambda: cells().fit(X, Y[::-1], sensitive_features=GROUPS),
        lambda: cells().fit(X, sensitive_features=GROUPS, validation=(X, SHUFFLED)),
        lambda: cells().fit(X, sensitive_features=GROUPS).certify(X, sensitive_features=SHUFFLED),
    ],
)
def test_an_index_in_another_order_is_refused(call):
    with pytest.raises(fairviz.InputError, match="another order"):
        call()


@pytest.mark.plumbing
def test_a_frame_made_from_an_array_goes_with_a_part_of_a_series():
    part = SHUFFLED[:200]
    assert fairviz.audit(pd.DataFrame(_X[part.index]), part).leakage > 0.85


@pytest.mark.plumbing
def test_known_columns_are_matched_by_name():
    groups = pd.DataFrame({"a": GROUPS, "b": np.where(Y, "a", "b")})
    scored = X[:100], groups[:100]
    straight = fairviz.audit(*scored, known=(X[100:], groups[100:]))
    assert fairviz.audit(*scored, known=(X.iloc[100:, ::-1], groups.iloc[100:, ::-1])) == straight
    with pytest.raises(fairviz.InputError, match="expected x0, x1"):
        fairviz.audit(*scored, known=(X.iloc[100:, ::-1].rename(columns={"x7": "z"}), groups[100:]))


def test_a_censor_matches_its_columns_by_name():
    groups = pd.DataFrame({"a": GROUPS, "b": np.where(Y, "a", "b")})
    censor = fairviz.Vfae(epochs=1, noise_seed=0).set_output(transform="pandas")
    codes = censor.fit_transform(X, sensitive_features=groups)
    turned = censor.transform(X.iloc[:, ::-1], sensitive_features=groups.iloc[:, ::-1])
    pd.testing.assert_frame_equal(turned, codes)
    restored = censor.inverse_transform(codes)
    np.testing.assert_allclose(censor.inverse_transform(codes.iloc[:, ::-1]), restored, atol=1e-5)


def test_the_audit_keeps_a_person_on_one_side():
    rows, groups, person = repeated_people()
    assert fairviz.audit(rows, groups).leakage > 0.9
    assert fairviz.audit(rows, groups, split_by=person).leakage < 0.65
    first, others = np.arange(600) % 5 == 0, np.arange(600) % 5 > 0
    known = rows[others], groups[others], person[others]
    assert fairviz.audit(rows[first], groups[first], known=known[:2]).leakage > 0.9
    assert (
        fairviz.audit(rows[first], groups[first], known=known, split_by=person[first]).lower < 0.55
    )


def test_a_censors_own_search_keeps_a_person_on_one_side():
    rows, groups, person = repeated_people()
    censor = fairviz.AlfrDS(threshold=0.6, n_stages=1, epochs=2, n_components=8, random_state=0)
    assert censor.fit(rows, sensitive_features=groups).validation_report_.lower > 0.75
    assert (
        censor.fit(rows, sensitive_features=groups, split_by=person).validation_report_.lower < 0.6
    )
    with pytest.raises(fairviz.InputError, match="y, split_by"):
        censor.fit(rows, sensitive_features=groups, split_by=person, validation=(rows, groups))


def test_repeating_rows_does_not_tighten_the_certificate():
    censor = cells().fit(_X, sensitive_features=_GROUPS)
    once, person = censor.certify(_X, sensitive_features=_GROUPS), np.repeat(np.arange(300), 9)
    repeated = {"X": _X[person], "sensitive_features": _GROUPS[person]}
    assert censor.certify(**repeated, split_by=person) == pytest.approx(once)
    assert censor.certify(**repeated) < once - 0.05
