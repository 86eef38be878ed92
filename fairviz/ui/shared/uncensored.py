"""The uncensored figures that Audit and Compare both show."""

from fairviz.runs.results import Figures
from fairviz.runs.store import Run
from fairviz.runs.uncensored import find_uncensored, measure_uncensored
from fairviz.ui.shared.live import in_background


def uncensored_figures(run: Run) -> Figures | None:
    """Measured once, in the background."""
    return find_uncensored(run) or in_background(
        f"uncensored {run.id}", "Attacking the uncensored data", lambda: measure_uncensored(run)
    )
