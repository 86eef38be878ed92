"""What the rows can prove, known before any training."""

from fairviz.data.prepared import Split
from fairviz.evaluation.bounds import lowest_provable
from fairviz.evaluation.certificate import lowest_certifiable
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
