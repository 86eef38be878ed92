"""What the rows can prove, known before any training."""

import numpy as np

from fairviz.data.prepared import Prepared, Split
from fairviz.evaluation.bounds import lowest_provable
from fairviz.evaluation.certificate import lowest_certifiable
from fairviz.evaluation.report import AuditReport
from fairviz.evaluation.wording import limit_in_100
from fairviz.groups import Groups


def lowest_limit(groups: Groups, split: Split, method: str) -> float:
    """The strictest threshold that even a perfect censor can expect to meet on the test rows."""
    scored, known = (groups.take(rows).independent_counts for rows in (split.test, split.training))
    return (
        lowest_certifiable(scored)
        if method == "certified-cells"
        else lowest_provable(scored, known)
    )


def unprovable(threshold: float | None, lowest: float) -> str | None:
    """A warning if the threshold is out of reach."""
    if threshold is None or threshold >= lowest:
        return None
    return (
        f"These rows are too few to prove a limit of {threshold * 100:.4g} in 100, however well "
        f"the attribute is hidden. They can prove about {limit_in_100(lowest)} at the lowest. "
        "Choose a looser limit, merge small groups, or add rows."
    )


def carried_leak(data: Prepared) -> AuditReport | None:
    """What the carried columns give away by themselves."""
    if data.dataset.carried.empty:
        return None
    from fairviz.runs.execution import measuring  # loads torch

    rows = measuring.quick_rows(data, data.split.seen)
    return measuring.quick_audit(np.hstack(measuring.carried_numbers(data, rows)), data, rows)


def out_of_reach(threshold: float | None, leak: AuditReport | None, names: list[str]) -> str | None:
    """A warning if the carried columns alone break the threshold."""
    if leak is None or threshold is None or leak.leakage <= threshold or leak.lower <= 0.5:
        return None
    return (
        f"The columns that must stay ({', '.join(f'“{name}”' for name in names)}) alone let an "
        f"attacker guess right {leak.leakage * 100:.0f} times in 100, so a limit of "
        f"{threshold * 100:.4g} cannot be met whatever is done to the others. The lowest limit "
        f"that is possible is about {limit_in_100(leak.lowest_met)}."
    )
