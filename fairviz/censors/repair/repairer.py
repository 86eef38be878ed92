"""The trained repair: from a table's tokens to their repaired version, at full strength."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairviz import progress
from fairviz.censors.repair import exposure
from fairviz.censors.repair.chain import (
    Chain,
    chain_width,
    impossible_pairs,
    train_chain,
)
from fairviz.censors.repair.exposure import Assignment, Bands
from fairviz.censors.repair.predictor import Ensemble, Lead, TokenReader, fit_classifier, fit_lead
from fairviz.censors.repair.screening import Target
from fairviz.censors.repair.tokens import LabelColumn, Schema
from fairviz.censors.repair.transport import CARRIED, REDRAWN, STAYS, Transport, softmax
from fairviz.data.columnwise import Columns
from fairviz.evaluation.parallel import side_by_side
from fairviz.groups import Groups
from fairviz.store.legacy import Upgraded

_ATTEMPTS, _NEAR_ENOUGH = 3, 2  # the second in bins of the lead
_DRAWS_PER_CELL = 2 * _ATTEMPTS + 1  # and one for its place in a new bin
_BLOCK_ROWS = 4_096  # few enough to stay in the cache

MOST_PASSES = 3
_PROBED_ROWS = (6_000, 20_000)  # with fewer, luck would decide; a small table's are repeated
_TOLERATED, _WORTH_A_PASS = 0.05, 0.025  # of the exposure; each pass changes more cells


@dataclass(frozen=True)
class Predictions:
    """What the predictors make of each row."""

    exposure: np.ndarray | None  # (rows, groups); none if the true groups are used
    lead: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions(*(None if each is None else each[rows] for each in vars(self).values()))


@dataclass(frozen=True)
class Repairer(Upgraded):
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
    passes: int = 1  # a chain that learned from few rows leaves a share of the leak at each
    redraws_unknown: bool = False  # only older ones do; a value unlike any that it knows stays

    @property
    def n_draws(self) -> int:
        return self.passes * (2 + _DRAWS_PER_CELL * (len(self.schema.columns) + 1))

    @cached_property
    def _transport(self) -> Transport:
        n_conditions, width = self.weights["conditions"].shape
        chain = Chain(self.chain_schema, len(self.given), n_conditions, width, torch.Generator())
        chain.load_state_dict(self.weights)
        impossible = [pairs.numpy() for pairs in self.impossible]
        return Transport(chain.requires_grad_(False), impossible, self._ranked_place)

    @property
    def chain_schema(self) -> Schema:
        given, repaired = (self.schema.take(part).columns for part in (self.given, self.repaired))
        return Schema([*given, self.lead.column, *repaired] if self.lead else given + repaired)

    def in_chain_order(self, cells: np.ndarray, lead: np.ndarray | None) -> np.ndarray:
        ordered = cells[:, self.given + self.repaired]
        if lead is None:
            return ordered
        n_given = len(self.given)
        return np.concatenate([ordered[:, :n_given], lead[:, None], ordered[:, n_given:]], axis=1)

    def guess(self, tokens: np.ndarray) -> Predictions:
        exposures = lead = None
        gate, given_gate, lead_model = self._readers
        if gate:
            usual = given_gate(tokens) if given_gate else None
            exposures = exposure_of(gate(tokens), usual, self.shares)
        if self.lead and lead_model:
            lead = self.lead.tokens(lead_model(tokens), exposures)
        return Predictions(exposures, lead)

    @cached_property
    def _readers(self) -> tuple[TokenReader | None, ...]:
        every = list(range(len(self.schema.columns)))
        return (
            self.gate.reading(self.schema, every) if self.gate else None,
            self.given_gate.reading(self.schema, self.given) if self.given_gate else None,
            self.lead.model.reading(self.schema, every) if self.lead else None,
        )

    def assign(
        self, guesses: Predictions, groups: np.ndarray | None, draws: np.ndarray
    ) -> Assignment:
        if self.bands and guesses.exposure is not None:
            return self.bands.assign(guesses.exposure, draws)
        assert groups is not None
        return exposure.by_group(groups, draws)

    def repair(
        self,
        table: Columns,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float | np.ndarray,
        guesses: Predictions | None = None,
    ) -> tuple[Columns, np.ndarray]:
        """The table, repaired where a row's level is below `strength`, and each row's level."""
        old, fates = self._read(table)
        new, level = self.repair_tokens(old, fates, groups, draws, strength, guesses)
        is_moved, cell_draws = level < strength, _cell_draws(self._of_pass(draws, 0))
        repaired = list(table)
        for number in self.repaired:
            column, is_hidden = self.schema.columns[number], fates[:, number] == REDRAWN
            if isinstance(column, LabelColumn):
                is_hidden |= (old[:, number] == column.rare) & (fates[:, number] != STAYS)
            # The chain cannot see what such a cell holds, so it must not survive.
            before = np.where(is_hidden & is_moved, -1, old[:, number])
            if (before != new[:, number]).any():
                draw = cell_draws[:, number, -1]
                repaired[number] = column.rewrite(table[number], before, new[:, number], draw)
        return repaired, level

    def _read(self, table: Columns) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's token and fate. A gap that no training row had is never filled."""
        tokens, is_new = self.schema.tokens(table)
        if not self.redraws_unknown:
            return tokens, np.where(is_new, STAYS, CARRIED)
        is_blank = np.column_stack([pd.isna(values.array) for values in table])
        fates = np.where(is_new & is_blank, STAYS, CARRIED)
        fates[self.schema.unknown_cells(table, is_new)] = REDRAWN
        return tokens, fates

    def repair_tokens(
        self,
        tokens: np.ndarray,
        fates: np.ndarray,
        groups: np.ndarray | None,
        draws: np.ndarray,
        strength: float | np.ndarray,
        guesses: Predictions | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        guesses = guesses or self.guess(tokens)
        level = self.assign(guesses, groups, draws).level.copy()
        level[(fates[:, self.repaired] == REDRAWN).any(axis=1)] = 0  # no audit has seen its like
        moved, repaired = np.flatnonzero(level < strength), tokens.copy()

        def repair_block(rows: np.ndarray) -> None:
            own_groups, own_fates = None if groups is None else groups[rows], fates[rows]
            for number in range(self.passes):
                current = self.guess(repaired[rows]) if number else guesses.take(rows)
                own_draws = self._of_pass(draws[rows], number)
                repaired[rows[:, None], self.repaired] = self._carry(
                    repaired[rows], own_fates, own_groups, own_draws, current
                )
                own_fates = np.where(own_fates == REDRAWN, CARRIED, own_fates)

        blocks = [moved[start : start + _BLOCK_ROWS] for start in range(0, len(moved), _BLOCK_ROWS)]
        side_by_side([partial(repair_block, rows) for rows in blocks], [1] * len(blocks))
        return repaired, level

    def _of_pass(self, draws: np.ndarray, number: int) -> np.ndarray:
        width = draws.shape[1] // self.passes
        return draws[:, number * width : (number + 1) * width]

    def _carry(
        self,
        tokens: np.ndarray,
        fates: np.ndarray,
        groups: np.ndarray | None,
        draws: np.ndarray,
        guesses: Predictions,
    ) -> np.ndarray:
        """One pass. Returns the tokens of the repaired columns.

        The chain only roughly knows which cells give a prediction of the target. So a row whose
        new cells miss the prediction that was aimed at is drawn again, and the nearest is taken.
        """
        assignment = self.assign(guesses, groups, draws)
        result, misses = tokens.copy(), np.full(len(tokens), np.inf)
        for attempt in range(_ATTEMPTS):
            rows = np.flatnonzero(misses > _NEAR_ENOUGH)
            if not len(rows):
                break
            found, miss = self._attempt(
                tokens[rows],
                fates[rows],
                guesses.take(rows).lead,
                assignment.take(rows),
                self._draws_of_attempt(draws[rows], attempt),
            )
            is_better = miss < misses[rows]
            result[rows[is_better]] = found[is_better]
            misses[rows[is_better]] = miss[is_better]
        return result[:, self.repaired]

    @property
    def _ranked_place(self) -> int | None:
        """The lead's place in the chain, if it is a score in which rows keep their rank."""
        return len(self.given) if self.lead and self.lead.cuts is not None else None

    def _draws_of_attempt(self, draws: np.ndarray, attempt: int) -> np.ndarray:
        """(rows, columns, 2). The lead's are the same each time, so that the aim stays."""
        cell_draws = _cell_draws(draws)
        own = cell_draws[:, :, 2 * attempt : 2 * attempt + 2].copy()
        if self._ranked_place is not None:
            own[:, self._ranked_place] = cell_draws[:, self._ranked_place, :2]
        return own

    def _attempt(
        self,
        tokens: np.ndarray,
        fates: np.ndarray,
        lead: np.ndarray | None,
        assignment: Assignment,
        draws: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows' new tokens, and how many bins their prediction lies from the one aimed at."""
        cells = self.in_chain_order(tokens, lead)
        fates = self.in_chain_order(fates, None if lead is None else np.full(len(lead), CARRIED))
        place = self._ranked_place
        carried = self._transport(cells, fates, assignment, draws)
        found = tokens.copy()
        found[:, self.repaired] = carried[:, -len(self.repaired) :]
        if place is None:
            return found, np.zeros(len(tokens))
        return found, np.abs(self.guess(found).lead - carried[:, place])


def _cell_draws(draws: np.ndarray) -> np.ndarray:
    """(rows, columns and lead, draws), after the two that place the row."""
    return draws[:, 2:].reshape(
        len(draws), (draws.shape[1] - 2) // _DRAWS_PER_CELL, _DRAWS_PER_CELL
    )


def exposure_of(
    logits: np.ndarray, usual_logits: np.ndarray | None, shares: np.ndarray
) -> np.ndarray:
    """Nothing is spent on hiding what the columns that must stay give away."""
    usual = shares if usual_logits is None else softmax(usual_logits)
    exposures: np.ndarray = (softmax(logits) - usual) / shares
    return exposures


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
) -> tuple[Repairer, Predictions, list[dict[str, float]]]:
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
    guesses = Predictions(exposures, lead_tokens)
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
    trained = replace(repairer, weights=dict(chain.state_dict()), impossible=impossible)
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
