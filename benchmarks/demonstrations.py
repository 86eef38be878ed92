"""Whether Home's demonstrations, or Train's untouched forms, end on a limit that is met."""

import argparse
from dataclasses import replace

import torch
from threadpoolctl import threadpool_limits

from fairviz.censors.registry import method_for, recommended
from fairviz.data.catalog import SOURCES
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import prepare
from fairviz.decisions.rates import FOUR_FIFTHS
from fairviz.evaluation.verdict import MET
from fairviz.jobs.experiment import carry_out
from fairviz.model.keys import new_key
from fairviz.pipeline.choice import Choice, choose
from fairviz.report.limits import loosest_with_ratio
from fairviz.report.metrics import ACCURACY, sides
from fairviz.store.record import MemoryRecord
from fairviz.store.spec import (
    ADULT_DEMONSTRATION,
    DIGITS_DEMONSTRATION,
    SLIDER_DEMONSTRATION,
    RunSpec,
)
from fairviz.ui.shared.data_choice import shape_of
from fairviz.ui.views.train import first_limit

DEMONSTRATIONS = {
    spec.data.source: spec
    for spec in (DIGITS_DEMONSTRATION, SLIDER_DEMONSTRATION, ADULT_DEMONSTRATION)
}
_LOOSEST = 0.8  # a run that seeks its strictest limit always meets some limit


def demonstrate(spec: RunSpec) -> Choice:
    """With a new key, as a click gives. The other methods of a sweep do not affect its slider."""
    record = MemoryRecord(spec, new_key())
    carry_out(record, prepare(spec.data), fits=[spec])
    return choose(record)


def untouched_form(name: str) -> RunSpec:
    source = SOURCES[name]
    data = DataSpec(name) if source.kind == "images" else DataSpec(name, source.attributes[:1])
    choice = recommended(shape_of(data))
    limit = first_limit(data, method_for(choice).key)
    return RunSpec.choosing(data, choice, threshold=limit, use_target=source.kind == "table")


def described(choice: Choice) -> str:
    report = choice.report
    parts = [
        f"{report.verdict} at {choice.threshold}",
        f"strictest limit met {choice.strictest_met}",
        f"leakage {choice.before.audit.leakage:.3f} to {report.leakage:.3f}",
    ]
    if policy := choice.policy:
        before, after = policy.before.ratio.value, policy.after.ratio.value
        parts += [f"impact ratio {before:.2f} to {after:.2f}", _cost_of_four_fifths(choice)]
    return ", ".join(parts)


def _cost_of_four_fifths(choice: Choice) -> str:
    limit = loosest_with_ratio(choice, FOUR_FIFTHS).limit
    if limit is None:
        return "four fifths is not reached"
    before, after = map(ACCURACY.value, sides(choice.at(limit)))
    return f"four fifths at {limit} takes accuracy from {before:.3f} to {after:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--data", nargs="+", choices=SOURCES, default=["digits", "mortgages"])
    parser.add_argument("--forms", action="store_true", help="in place of the demonstrations")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    missed = 0
    for name in arguments.data:
        spec = untouched_form(name) if arguments.forms else DEMONSTRATIONS[name]
        for seed in range(arguments.seeds):
            with threadpool_limits(1):
                choice = demonstrate(replace(spec, seed=seed))
            print(f"{name}, seed {seed}: {described(choice)}", flush=True)
            missed += choice.report.verdict != MET or (choice.threshold or 1) > _LOOSEST
    if missed:
        raise SystemExit(f"{missed} did not meet their limit.")


if __name__ == "__main__":
    main()
