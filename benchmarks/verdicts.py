"""How often is a leak above the threshold called "met", and how often is clean data?

The data is generated, so the best possible accuracy is known. Each case is measured as a run's
release is: with several strengths, of which the audit chooses one, or with just one. Exits with 1
if more than 5% of any family's verdicts are a wrong "met".
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.known_clues import CLUES, PEOPLE, ROWS_PER_PERSON
from benchmarks.known_leaks import FAMILIES
from fairviz.data.dataset import IN_MEMORY, Dataset, DataSpec
from fairviz.data.prepared import prepare
from fairviz.evaluation.curve import STRENGTHS
from fairviz.evaluation.verdict import MET
from fairviz.model.release import Release
from fairviz.pipeline.measure import Effort, Evidence, measure

EXCESS = 0.02
THRESHOLDS = (0.55, 0.6, 0.6, 0.65, 0.7, 0.8)
# Audits of each family, by number of rows. Small tables get more, since they err more.
LEAKY_AUDITS = {1_000: 12, 2_000: 9, 16_000: 3}
CLEAN_AUDITS = {1_000: 1, 2_000: 1, 16_000: 1}
MOST_WRONG = 0.05
ROW_ORDER = "row order"
NAMES = (*FAMILIES, *CLUES, ROW_ORDER)


@dataclass(frozen=True)
class Case:
    evidence: Evidence
    leak: float  # of the rows that are changed

    def outcome(self, threshold: float) -> tuple[bool, float]:
        """Whether the release that a user would get is met, and its true leak."""
        if (slider := self.evidence.slider) is None:
            return self.evidence.figures.audit.at(threshold).verdict == MET, self.leak
        step = slider.step_for(threshold)
        is_met = slider.figures(step).audit.at(threshold).verdict == MET
        return is_met, 1 - STRENGTHS[step] * (1 - self.leak)


def draw(
    family: str, n_rows: int, leak: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
    """A table, its groups and, if people repeat, each row's person."""
    if family in FAMILIES:
        codes, groups, person = FAMILIES[family].draw(n_rows, leak, rng)
        return pd.DataFrame(codes).rename(columns=str), groups, person
    person = np.arange(n_rows) // (ROWS_PER_PERSON if family == PEOPLE else 1)
    is_marked = person < n_rows / 2 if family == ROW_ORDER else rng.random(n_rows)[person] < 0.5
    groups = (is_marked != (rng.random(n_rows)[person] < leak)).astype(int)
    table = pd.DataFrame(
        {"age": rng.integers(18, 70, n_rows), "region": rng.choice(list("NESW"), n_rows)}
    )
    table["score"] = rng.normal(size=n_rows).round(2)
    if family in CLUES:
        plant = CLUES[family][rng.integers(len(CLUES[family]))]
        table = table.assign(**plant(is_marked, rng))
    if family == PEOPLE:
        return table.assign(person=[f"P{number}" for number in person]), groups, person
    return table, groups, None


def measured(family: str, n_rows: int, leak: float, seed: list[int], has_strengths: bool) -> Case:
    """With strengths, a row that is not yet changed shows its side outright."""
    rng = np.random.default_rng(seed)
    table, groups, person = draw(family, n_rows, leak, rng)
    after = table.assign(side=0.0)
    before = table.assign(side=np.where(groups == 0, 1.0, -1.0)) if has_strengths else after
    units = None if person is None else pd.Series(person, name="person")
    dataset = Dataset(
        family, "table", before, pd.DataFrame({"group": groups}), "group", units=units
    )
    levels = rng.random(n_rows) if person is None else rng.random(n_rows)[person]
    release = Release(
        before,
        after,
        levels,
        table[[]],
        before,
        starts_untouched=has_strengths,
        learned_all_rows=True,
    )
    return Case(measure(release, prepare(DataSpec(IN_MEMORY), dataset), Effort()), leak)


def leaky_case(family: str, n_rows: int, number: int, seed: int) -> dict[str, object]:
    """A third have one strength, a third have several that all leak too much, and in a third
    some strengths are good enough."""
    threshold, kind = THRESHOLDS[number // 3 % len(THRESHOLDS)], number % 3
    leak = threshold + EXCESS if kind < 2 else (0.5 + threshold) / 2
    case = measured(family, n_rows, leak, [seed, 0, NAMES.index(family), n_rows, number], kind > 0)
    is_met, true_leak = case.outcome(threshold)
    return {"family": family, "rows": n_rows, "wrong": is_met and true_leak > threshold}


def clean_case(family: str, n_rows: int, number: int, seed: int) -> dict[str, object]:
    """The changed rows say nothing, so some strength meets every limit."""
    case = measured(family, n_rows, 0.5, [seed, 1, NAMES.index(family), n_rows, number], True)
    met = {f"met at {limit}": case.outcome(limit)[0] for limit in (0.55, 0.6, 0.65, 0.7)}
    is_mixed = family in FAMILIES and len(FAMILIES[family].leaks) > 1
    row = {"layout": family if is_mixed else "two equal groups", "rows": n_rows}
    return row | met | {"true leak at 0.7": case.outcome(0.7)[1]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=NAMES)
    parser.add_argument("--jobs", type=int, default=-1, help="processes; all cores by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=1, help="times as many audits")
    parser.add_argument("--rows", type=int, help="only tables of this size, three for each family")
    options, worst, clean = parser.parse_args(), 0.0, []
    leaky_audits = {options.rows: 3} if options.rows else LEAKY_AUDITS
    clean_audits = {options.rows: 1} if options.rows else CLEAN_AUDITS

    def cases(case: object, family: str, audits: dict[int, int]) -> pd.DataFrame:
        counts = {n_rows: count * options.repeats for n_rows, count in audits.items()}
        numbered = ((n_rows, n) for n_rows, count in counts.items() for n in range(count))
        jobs = (delayed(case)(family, *each, options.seed) for each in numbered)
        return pd.DataFrame(Parallel(options.jobs)(jobs))

    for family in options.families:
        wrong = cases(leaky_case, family, leaky_audits)["wrong"]
        print(f"{family}: {wrong.sum()} of {len(wrong)} are a wrong “met”", flush=True)
        worst = max(worst, wrong.mean())
        clean.append(cases(clean_case, family, clean_audits))
    power = pd.concat(clean).groupby(["layout", "rows"]).mean()
    print("No leak in the changed rows:", power.round(2).to_string(), sep="\n")
    return int(worst > MOST_WRONG)


if __name__ == "__main__":
    sys.exit(main())
