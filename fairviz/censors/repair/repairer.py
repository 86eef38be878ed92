"""The trained repair: from a table's tokens to their repaired version, at full strength."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor

from fairviz import progress
from fairviz.censors.repair import exposure
from fairviz.censors.repair.chain import Chain
from fairviz.censors.repair.chain_training import chain_width, train_chain
from fairviz.censors.repair.exposure import Assignment, Bands
from fairviz.censors.repair.labels import LabelColumn
from fairviz.censors.repair.numbers import NumberColumn
from fairviz.censors.repair.predictor import Ensemble, fit_classifier, fit_regressor
from fairviz.censors.repair.schema import Column, Schema
from fairviz.censors.repair.screening import Target
from fairviz.censors.repair.transport import impossible_pairs, transport
from fairviz.groups import Groups

_LEAD_BINS = 16
_LEAST_DOUBT = 0.05
_STOPPING_SHARE = 0.08
_BLOCK_ROWS = 4_096  # few enough to stay in the cache


@dataclass(frozen=True)
class Lead:
    """A prediction of the target. As a hidden first column, it lets rows keep their rank in it."""

    model: Ensemble
    cuts: np.ndarray | None  # none if the target has several classes: the likeliest is the token
    column: Column

    def tokens(self, outputs: Tensor) -> np.ndarray:
        return self.column.tokens(pd.Series(_binned(outputs, self.cuts)))[0]


def _binned(outputs: Tensor, cuts: np.ndarray | None) -> np.ndarray:
    return outputs.argmax(1).numpy() if cuts is None else np.searchsorted(cuts, _score(outputs))


def _score(outputs: Tensor) -> np.ndarray:
    return (outputs[:, 0] if outputs.shape[1] == 1 else outputs[:, 1] - outputs[:, 0]).numpy()


@dataclass(frozen=True)
class Guesses:
    """What the predictors make of each row."""

    exposure: np.ndarray | None  # (rows, groups); none if the true groups are used
    lead: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Guesses":
        return Guesses(*(None if each is None else each[rows] for each in vars(self).values()))


@dataclass(frozen=True)
class Repairer:
    schema: Schema
    given: list[int]  # the columns that are copied
    repaired: list[int]  # the others, in the chain's order
    shares: np.ndarray  # of the groups
    gate: Ensemble | None
    given_gate: Ensemble | None  # what the columns that must stay give away by themselves
    bands: Bands | None
    lead: Lead | None
    weights: dict[str, Tensor]  # the chain's
    impossible: list[Tensor]

    @property
    def n_draws(self) -> int:
        return 2 + 3 * (len(self.schema.columns) + 1)

    @cached_property
    def _chain(self) -> Chain:
        n_conditions, width = self.weights["conditions"].shape
        chain = Chain(self._chain_schema, len(self.given), n_conditions, width, torch.Generator())
        chain.load_state_dict(self.weights)
        return chain.requires_grad_(False)

    @property
    def _chain_schema(self) -> Schema:
        given, repaired = (self.schema.take(part).columns for part in (self.given, self.repaired))
        return Schema([*given, self.lead.column, *repaired] if self.lead else given + repaired)

    def _in_chain_order(self, cells: np.ndarray, lead: np.ndarray | None) -> np.ndarray:
        ordered = cells[:, self.given + self.repaired]
        return ordered if lead is None else np.insert(ordered, len(self.given), lead, axis=1)

    def guess(self, tokens: np.ndarray) -> Guesses:
        features = self.schema.features(tokens)
        lead = self.lead.tokens(self.lead.model.predict(features)) if self.lead else None
        if not self.gate:
            return Guesses(None, lead)
        usual = None
        if self.given_gate:
            usual = self.given_gate.predict(_given_features(self.schema, self.given, tokens))
        return Guesses(_exposure(self.gate.predict(features), usual, self.shares), lead)

    def assign(self, guesses: Guesses, groups: np.ndarray | None, draws: np.ndarray) -> Assignment:
        if self.bands and guesses.exposure is not None:
            return self.bands.assign(guesses.exposure, draws)
        assert groups is not None
        return exposure.by_group(groups, draws)

    def repair(
        self,
        table: pd.DataFrame,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float,
        guesses: Guesses | None = None,
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The table, repaired where a row's level is below `strength`, and each row's level."""
        old, is_new = self.schema.tokens(table)
        guesses = guesses or self.guess(old)
        assignment = self.assign(guesses, groups, draws)
        moved, new = np.flatnonzero(assignment.level < strength), old.copy()
        cell_draws = draws[:, 2:].reshape(len(table), -1, 3)
        for start in range(0, len(moved), _BLOCK_ROWS):
            rows = moved[start : start + _BLOCK_ROWS]
            lead = guesses.take(rows).lead
            cells = self._in_chain_order(old[rows], lead)
            must_stay = self._in_chain_order(is_new[rows], None if lead is None else lead < 0)
            part = Assignment(*(each[rows] for each in vars(assignment).values()))
            by_rank = len(self.given) if self.lead and self.lead.cuts is not None else None
            result = transport(
                self._chain, self.impossible, cells, must_stay, part, cell_draws[rows], by_rank
            )
            new[rows[:, None], self.repaired] = result[:, -len(self.repaired) :]

        repaired, cells_of = table.copy(), self.schema.cells(table)
        for number in self.repaired:
            (column, values), before = cells_of[number], old[:, number].copy()
            if isinstance(column, LabelColumn):
                # The chain cannot see which rare label a cell has, so it must not survive.
                is_rare = (before == column.rare) & ~is_new[:, number]
                before[moved[is_rare[moved]]] = -1
            if (before != new[:, number]).any():
                draw = cell_draws[:, number, 2]
                repaired.isetitem(
                    number, column.rewrite(values, before, new[:, number], draw).array
                )
        return repaired, assignment.level


def _given_features(schema: Schema, given: list[int], tokens: np.ndarray) -> Tensor:
    return schema.take(given).features(tokens[:, given])


def _exposure(logits: Tensor, usual_logits: Tensor | None, shares: np.ndarray) -> np.ndarray:
    """Nothing is spent on hiding what the columns that must stay give away."""
    usual = shares if usual_logits is None else usual_logits.softmax(1).numpy()
    return (logits.softmax(1).numpy() - usual) / shares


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
                given_features = _given_features(schema, plan.given, tokens)
                given_gate, usual = fit_classifier(given_features, groups.index, folds, generator)
        exposures = _exposure(logits, usual, shares)
        bands = Bands.fit(exposures, seed)
    with progress.span(0.18, 0.3):
        lead, lead_tokens = (
            _fit_lead(features, target, folds, generator) if target else (None, None)
        )
    del features

    repairer = Repairer(
        schema, plan.given, plan.repaired, shares, gate, given_gate, bands, lead, {}, []
    )
    guesses = Guesses(exposures, lead_tokens)
    draws = np.random.default_rng(seed).random((len(tokens), 2))
    cells = repairer._in_chain_order(tokens, lead_tokens)
    n_conditions = bands.n_conditions if bands else 1 + len(shares)
    chain = Chain(
        repairer._chain_schema, len(plan.given), n_conditions, chain_width(len(cells)), generator
    )
    with progress.span(0.3, 1, "Training: learning which values fit a row"):
        chain, history = train_chain(
            chain,
            cells,
            repairer.assign(guesses, groups.index, draws),
            groups.split((1 - _STOPPING_SHARE, _STOPPING_SHARE), seed),
            plan.epochs,
            generator,
        )
    impossible = impossible_pairs(cells, chain.sizes)
    trained = replace(repairer, weights=dict(chain.state_dict()), impossible=impossible)
    return trained, guesses, history


def _fit_lead(
    features: Tensor, target: Target, folds: list[np.ndarray], generator: torch.Generator
) -> tuple[Lead, np.ndarray]:
    if target.amounts is not None:
        ranks = pd.Series(target.amounts).rank(pct=True).to_numpy()  # so that outliers cannot rule
        model, outputs = fit_regressor(features, (ranks - 0.5) * 12**0.5, folds, generator)
    else:
        model, outputs = fit_classifier(features, target.classes, folds, generator)
    cuts = None
    if outputs.shape[1] <= 2:
        scores = np.sort(_score(outputs))
        # Finest where the outcome is most in doubt, since decisions are made there.
        doubt = _LEAST_DOUBT + expit(-np.abs(scores)) if outputs.shape[1] == 2 else None
        places = np.arange(1, _LEAD_BINS) / _LEAD_BINS
        cuts = np.quantile(scores, places, weights=doubt, method="inverted_cdf")
    binned = pd.Series(_binned(outputs, cuts))
    lead = Lead(model, cuts, (LabelColumn if cuts is None else NumberColumn).fit(binned))
    return lead, lead.tokens(outputs)
