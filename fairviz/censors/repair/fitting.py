"""Training a repair: the gate, the lead, the chain, and how many passes it needs."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from fairviz import progress
from fairviz.censors.repair.chain import Chain
from fairviz.censors.repair.chain_training import chain_width, train_chain
from fairviz.censors.repair.exposure import Bands
from fairviz.censors.repair.lead import fit_lead
from fairviz.censors.repair.predictor import fit_classifier
from fairviz.censors.repair.repairer import (
    Guesses,
    Repairer,
    exposure_of,
)
from fairviz.censors.repair.schema import Schema
from fairviz.censors.repair.screening import Target
from fairviz.censors.repair.transport import CARRIED, impossible_pairs
from fairviz.groups import Groups

MOST_PASSES = 3
_PROBED_ROWS = (6_000, 20_000)  # with fewer, luck would decide; a small table's are repeated
_TOLERATED, _WORTH_A_PASS = 0.05, 0.025  # of the exposure; each pass changes more cells


@dataclass(frozen=True)
class Plan:
    """What to repair, and how."""

    given: list[int]
    repaired: list[int]
    given_leak: bool  # whether the given columns say anything about the groups
    group_aware: bool
    epochs: int | None


def fit_repairer(
    schema: Schema,
    tokens: np.ndarray,
    groups: Groups,
    target: Target | None,
    plan: Plan,
    folds: list[np.ndarray],
    generator: torch.Generator,
) -> tuple[Repairer, Guesses, list[dict[str, float]]]:
    """Also the cross-fitted guesses, which are like those for new rows, and the history."""
    seed, features = generator.initial_seed(), schema.features(tokens)
    shares, gate, given_gate, bands, exposures = groups.counts / len(tokens), None, None, None, None
    if not plan.group_aware:
        with progress.span(0, 0.12, "Finding the rows that give the attribute away"):
            gate, logits = fit_classifier(features, groups.index, folds, generator)
        usual = None
        if plan.given_leak:
            with progress.span(0.12, 0.18):
                inputs = schema.take(plan.given).features(tokens[:, plan.given])
                given_gate, usual = fit_classifier(inputs, groups.index, folds, generator)
        exposures = exposure_of(logits, usual, shares)
        bands = Bands.fit(exposures, seed)
    with progress.span(0.18, 0.3):
        lead, lead_tokens = (
            fit_lead(features, target, exposures, folds, generator) if target else (None, None)
        )
    del features

    repairer = Repairer(
        schema, plan.given, plan.repaired, shares, gate, given_gate, bands, lead, {}, []
    )
    guesses = Guesses(exposures, lead_tokens)
    draws = np.random.default_rng(seed).random((len(tokens), 2))
    cells = repairer.in_chain_order(tokens, lead_tokens)
    n_conditions = bands.n_conditions if bands else 1 + len(shares)
    chain = Chain(
        repairer.chain_schema, len(plan.given), n_conditions, chain_width(len(cells)), generator
    )
    with progress.span(0.3, 0.95, "Training: learning which values fit a row"):
        history = train_chain(
            chain,
            cells,
            repairer.assign(guesses, groups.index, draws),
            plan.epochs,
            generator,
        )
    impossible = impossible_pairs(cells, chain.sizes)
    trained = replace(
        repairer, weights=dict(chain.state_dict()), impossible=impossible, redraws_unknown=True
    )
    with progress.span(0.95, 1):
        return _with_enough_passes(trained, tokens, seed), guesses, history


def _with_enough_passes(repairer: Repairer, tokens: np.ndarray, seed: int) -> Repairer:
    """Another pass, for as long as it takes away much of the rows' original exposure."""
    tokens = np.resize(tokens, (np.clip(len(tokens), *_PROBED_ROWS), tokens.shape[1]))
    guesses = repairer.guess(tokens)
    if guesses.exposure is None:  # a repaired row is no longer like its true group
        return repairer
    original = guesses.exposure - guesses.exposure.mean(axis=0)
    rng, fates, left = np.random.default_rng(seed), np.full(tokens.shape, CARRIED), math.inf
    for passes in range(1, MOST_PASSES + 1):
        draws = rng.random((len(tokens), repairer.n_draws), np.float32)
        tokens, _ = repairer.repair_tokens(tokens, fates, None, draws, 1, guesses)
        guesses, before = repairer.guess(tokens), left
        left = np.sum(original * guesses.exposure) / (np.square(original).sum() + 1e-12)
        if before - left < _WORTH_A_PASS:
            return replace(repairer, passes=passes - 1)
        if left <= _TOLERATED:
            break
    return replace(repairer, passes=passes)
