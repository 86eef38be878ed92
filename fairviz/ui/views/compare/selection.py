"""Which runs are compared, and on what terms."""

from collections import defaultdict
from contextlib import suppress

import streamlit as st

from fairviz.pipeline.choice import Terms
from fairviz.report.labels import numbered, variant_labels
from fairviz.store.runs import DONE, DamagedRunError, Run
from fairviz.ui.shared.current_run import run_in_view
from fairviz.ui.shared.result_choice import terms_in_view
from fairviz.ui.shared.view import view

_WHOLE_LABELS = """<style>
.st-key-compared [data-tag], .st-key-compared [data-tag] * {
  max-width: none; height: auto; white-space: normal
}
</style>"""


def comparable(runs: list[Run]) -> list[Run]:
    """The finished ones on the same rows as the newest."""
    by_rows: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        with suppress(DamagedRunError):
            if run.state.status == DONE and run.fits():
                by_rows[run.data().fingerprint].append(run)
    return next(iter(by_rows.values()), [])


def choose_runs(runs: list[Run]) -> list[tuple[str, Run]]:
    """Each with a label that only its other seeds share. By default, no repeat is among them."""
    labelled, variants = _labelled(runs), set(variant_labels([run.spec for run in runs]))
    options = {run.id: f"{label}, seed {run.spec.seed}" for label, run in labelled}
    usual = [run.id for label, run in labelled if label in variants]
    shown = [each for each in dict.fromkeys(view().get_all("compared")) if each in options] or usual
    with st.expander("Choose the runs").container(key="compared"):
        st.html(_WHOLE_LABELS)
        key = view().bind("compared", shown, depends_on=options)
        st.multiselect("Runs on these rows", list(options), shown, options.__getitem__, key)
    return _labelled([run for run in runs if run.id in shown])


def _labelled(runs: list[Run]) -> list[tuple[str, Run]]:
    """A repeat of one seed is numbered."""
    seeds: dict[int, list[tuple[str, Run]]] = defaultdict(list)
    for label, run in zip(variant_labels([run.spec for run in runs]), runs, strict=True):
        seeds[run.spec.seed].append((label, run))
    entries: list[tuple[str, Run]] = []
    for own in seeds.values():
        labels, own_runs = zip(*own, strict=True)
        entries += zip(numbered(labels), own_runs, strict=True)
    return sorted(entries, key=lambda entry: (entry[0], entry[1].spec.seed))


def approvals_in_view(run: Run) -> Terms:
    """What was said on Threshold about who is approved, if it was said of this run's rows."""
    with suppress(DamagedRunError):
        if (asked := run_in_view()) and asked.data().fingerprint == run.data().fingerprint:
            terms = terms_in_view()
            return Terms(outcome=terms.outcome, rate=terms.rate)
    return Terms()
