"""Each quick way must give what the plain way gives."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn.functional import normalize

from fairviz.censors.repair.chain import Chain
from fairviz.censors.repair.predictor import fit_classifier
from fairviz.censors.repair.tokens import Schema
from fairviz.censors.repair.transport import Transport
from fairviz.data.builtin.loans import make_loans
from fairviz.data.columnwise import columns_of
from fairviz.evaluation.attackers import neighbours as search
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.trees import Folding, fit_boosted_trees
from fairviz.evaluation.contests import Contest, contest_curves, guessing_contests
from fairviz.groups import Groups


@pytest.mark.parametrize("has_people", [False, True])
def test_running_sums_give_each_steps_own_contests(has_people):
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({"sex": rng.choice(["f", "m"], 400), "age": rng.integers(3, size=400)})
    groups = Groups.of(labels, 400, rng.integers(50, size=400) if has_people else None)
    before, after = rng.random((2, 400, groups.n_groups))
    firsts = rng.integers(7, size=400)  # some rows never change
    contest, both = partial(Contest, "any", 1, False), np.array([before, after])
    curves = list(contest_curves(contest, both, firsts[None], 5, groups))
    for step in range(5):
        shown = np.where((firsts <= step)[:, None], after, before)
        alone = guessing_contests("any", 1, False, shown, groups)
        assert [each.hits[step].tolist() for each in curves] == [each.hits for each in alone]
        assert [each.accuracies[step] for each in curves] == [each.accuracy for each in alone]
    assert [each.contest for each in curves] == guessing_contests(
        "any", 1, False, np.where((firsts == 0)[:, None], after, before), groups
    )


@pytest.mark.parametrize(("spread", "is_shortlisted"), [(0.2, True), (100, False)])
def test_shortlists_find_the_neighbours_or_give_way_to_a_full_search(
    spread, is_shortlisted, monkeypatch
):
    generator = torch.Generator().manual_seed(0)
    centres = torch.randn(40, 24, generator=generator).repeat(300, 1)
    rows, known = normalize(centres + spread * torch.randn(12_000, 24, generator=generator)).chunk(
        2
    )
    full_search, calls = search._among_all, []
    monkeypatch.setattr(search, "_among_all", lambda *given: calls.append(1) or full_search(*given))
    found, true = search.nearest(rows, known, 48)[1], full_search(rows, known, 48)[1]
    assert (found[:, :, None] == true[:, None]).any(2).float().mean() > 0.95
    assert bool(calls) != is_shortlisted


def test_shortlists_that_are_cut_short_keep_the_close_neighbours(monkeypatch):
    monkeypatch.setattr(search, "_MOST_PAIRS", 6_000 * 720)
    generator = torch.Generator().manual_seed(0)
    known = normalize(torch.randn(6_000, 60, generator=generator))
    rows = normalize(known + 0.1 * torch.randn(6_000, 60, generator=generator))
    assert (search.nearest(rows, known, 48)[1][:, 0] == torch.arange(6_000)).float().mean() > 0.9


def test_trees_find_a_leak_in_two_folded_labels_together():
    rng = np.random.default_rng(0)
    first, second = rng.integers(6, size=(2, 8_000))
    rows = np.c_[np.eye(6)[first], rng.normal(size=8_000), np.eye(6)[second][:, 1:]]
    labels = (first + second) % 2
    known = Examples(rows[:6_000], labels[:6_000])
    assert Folding.of(known)(rows).shape == (8_000, 3)
    assert np.mean(fit_boosted_trees(known, 0)(rows[6_000:]).argmax(1) == labels[6_000:]) > 0.99


def test_reading_tokens_gives_the_networks_mean():
    table, columns = make_loans(200), [1, 3, 4]
    schema = Schema.fit(table)
    tokens = schema.tokens(columns_of(table))[0]
    features = schema.take(columns).features(tokens[:, columns])
    folds, labels = np.split(np.arange(200), 2), tokens[:, 3] % 3
    ensemble, _ = fit_classifier(features, labels, folds, torch.Generator().manual_seed(0))
    mean = torch.stack([network.predict(features) for network in ensemble.networks]).mean(0)
    assert np.allclose(ensemble.reading(schema, columns)(tokens), mean, atol=1e-4)


def test_the_chain_in_numpy_gives_the_chances_that_it_was_trained_on():
    table, rng = make_loans(200), torch.Generator().manual_seed(0)
    schema = Schema.fit(table)
    tokens = torch.from_numpy(schema.tokens(columns_of(table))[0])
    chain, conditions = Chain(schema, 1, 3, 16, rng).requires_grad_(False), tokens[:, 1] % 3
    chain.start_from(tokens)
    for weights in chain.parameters():
        weights += 0.05 * torch.randn(weights.shape, generator=rng)
    nothing = [np.zeros((sum(chain.sizes[:j]), size), bool) for j, size in enumerate(chain.sizes)]
    transport, cells = Transport(chain, nothing, None), tokens.numpy()
    state, scores = transport.starts[conditions], chain.scores[tokens + chain.offsets].numpy()
    surprises = []
    for j, conditional in transport.conditionals.items():
        state = state + transport.reading[j - 1][cells[:, j - 1]]
        chances = conditional.chances(state, cells, scores, conditions.numpy())
        surprises.append(-np.log(chances[np.arange(200), cells[:, j]]))
    assert np.mean(surprises) == pytest.approx(float(chain.loss(tokens, conditions)), rel=1e-5)
