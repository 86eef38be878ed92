"""How often is a leak just above the threshold called "met", and how often is clean data?

The data is generated, so the best possible accuracy is known. Exits with 1 if more than 5% of any
family's verdicts are a wrong "met". With --slider, the audit is the one behind the slider.
"""

import argparse
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fairviz
from benchmarks.known_leaks import FAMILIES
from fairviz.evaluation.attackers.panel import STANDARD
from fairviz.evaluation.curve import STRENGTHS, LeakCurve, Versions, step_of
from fairviz.evaluation.curve_audit import audit_strengths
from fairviz.groups import Groups

EXCESS = 0.02
THRESHOLDS = (0.55, 0.6, 0.6, 0.65, 0.7, 0.8)
# Audits of each family, by number of rows. Small tables get more, since they err more.
LEAKY_AUDITS = {300: 40, 600: 34, 1_000: 32, 2_000: 20, 5_000: 12, 20_000: 5}
CLEAN_AUDITS = {300: 4, 600: 4, 1_000: 4, 2_000: 4, 5_000: 2, 20_000: 1}
MOST_WRONG = 0.05
UNCHANGED_SHARES = (0, 0.3, 0.7)  # of a slider's leak, which lies in the rows not yet changed
SCORED = 0.3  # of a slider's rows, about as in a run

Audit = Callable[[str, int, float, list[int]], fairviz.AuditReport]


def audit_of(family: str, n_rows: int, leak: float, seed: list[int]) -> fairviz.AuditReport:
    codes, groups, person = FAMILIES[family].draw(n_rows, leak, np.random.default_rng(seed))
    report: fairviz.AuditReport = fairviz.audit(codes, groups, split_by=person)
    return report


def slider_audit_of(family: str, n_rows: int, leak: float, seed: list[int]) -> fairviz.AuditReport:
    """A row that is not yet changed shows its side outright, and the others hold the rest."""
    rng = np.random.default_rng(seed)
    strength = STRENGTHS[step_of(1 - rng.choice(UNCHANGED_SHARES) * (2 * leak - 1))]
    after, labels, person = FAMILIES[family].draw(n_rows, max(0.5, 1 - (1 - leak) / strength), rng)
    side = np.where(labels == 0, 1.0, -1.0)
    versions = Versions(np.c_[after, side], np.c_[after, 0 * side], rng.random(n_rows))
    repeats = FAMILIES[family].repeats
    n_scored, groups = int(SCORED * n_rows / repeats) * repeats, Groups.of(labels, split_by=person)
    reports = audit_strengths(versions, groups, n_scored, 0, STANDARD, is_sampled=False)
    return LeakCurve.of(reports).in_fixed_order().report(strength)


def leaky_case(
    family: str, n_rows: int, number: int, seed: int, audit: Audit = audit_of
) -> dict[str, object]:
    threshold = THRESHOLDS[number % len(THRESHOLDS)]
    key = [seed, 0, list(FAMILIES).index(family), n_rows, number]
    verdict = audit(family, n_rows, threshold + EXCESS, key).at(threshold).verdict
    return {"family": family, "rows": n_rows, "met": verdict == "met"}


def clean_case(
    family: str, n_rows: int, number: int, seed: int, audit: Audit = audit_of
) -> dict[str, object]:
    report = audit(family, n_rows, 0.5, [seed, 1, list(FAMILIES).index(family), n_rows, number])
    met = {f"met at {limit}": report.at(limit).verdict == "met" for limit in (0.55, 0.6, 0.7)}
    layout = family if len(FAMILIES[family].leaks) > 1 else "two equal groups"
    return {"layout": layout, "rows": n_rows, **met}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1, help="processes; all cores by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slider", action="store_true")
    options = parser.parse_args()
    audit = slider_audit_of if options.slider else audit_of
    leaky, clean = (
        pd.DataFrame(
            Parallel(options.jobs)(
                delayed(case)(family, n_rows, number, options.seed, audit)
                for family in FAMILIES
                for n_rows, count in audits.items()
                for number in range(count)
            )
        )
        for case, audits in ((leaky_case, LEAKY_AUDITS), (clean_case, CLEAN_AUDITS))
    )
    wrong = leaky.groupby("family", sort=False)["met"].agg(["size", "sum", "mean"])
    print(f"True leak {EXCESS} above the threshold, yet met:", wrong.round(3), sep="\n")
    print(leaky.groupby("rows")["met"].agg(["size", "sum"]))
    print("No leak, and met:", clean.groupby(["layout", "rows"]).mean().round(2), sep="\n")
    return int(wrong["mean"].max() > MOST_WRONG)


if __name__ == "__main__":
    sys.exit(main())
