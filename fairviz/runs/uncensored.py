"""The full audit of the uncensored rows.

Most runs begin with a brief one, which shows the raw leak. Its attackers learn from few rows, so
their own figures are too low to set beside those after censoring.
"""

from contextlib import suppress

from fairviz.evaluation.report import AuditReport
from fairviz.runs.release.drawing import data_of, untouched
from fairviz.runs.results import Figures
from fairviz.runs.spec import Form
from fairviz.runs.store import DamagedRunError, Run, runs_on


def is_brief(report: AuditReport) -> bool:
    """A full audit also cross-fits attackers on the scored rows alone."""
    return all(contest.used_known for contest in report.contests)


def find_uncensored(run: Run) -> Figures | None:
    """The same for all runs on its rows. A table repair makes one anyway, which comes first."""
    own, added = [], []
    for other in reversed(runs_on(run.data().fingerprint)):
        with suppress(DamagedRunError):
            if _what_matters(other) != _what_matters(run):
                continue
            if is_brief((baseline := other.baseline()).audit):
                added.append(other.record("uncensored", Figures))
            else:
                own.append(baseline)
    return next(iter(own + added), None)


def measure_uncensored(run: Run) -> Figures:
    """It is stored with the run."""
    from fairviz.runs.execution.measuring import Effort, measure  # loads torch

    data = data_of(run)
    release = untouched(data, run.key(), Form(is_shuffled=run.data().is_shuffled))
    figures = measure(release, data, Effort(0, run.spec.thorough)).test
    run.write_record("uncensored", figures)
    return figures


def _what_matters(run: Run) -> tuple[object, ...]:
    data = run.data()
    return data.carried, data.is_shuffled, run.spec.thorough, run.versions
