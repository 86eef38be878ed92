"""Which runs are compared, and on what terms."""

from collections import defaultdict
from contextlib import suppress

import streamlit as st

from fairviz.runs.choosing.choice import Terms
from fairviz.runs.choosing.labels import numbered, variant_label
from fairviz.runs.store import DONE, DamagedRunError, Run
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
    seeds: dict[int, list[Run]] = defaultdict(list)
    for run in runs:
        seeds[run.spec.seed].append(run)
    entries = [
        (label, seed, run)
        for seed, own in seeds.items()
        for label, run in zip(numbered([variant_label(r.spec) for r in own]), own, strict=True)
    ]
    entries.sort(key=lambda entry: entry[:2])
    options = {run.id: f"{label}, seed {seed}" for label, seed, run in entries}
    usual = [run.id for label, _, run in entries if label == variant_label(run.spec)]
    shown = [each for each in dict.fromkeys(view().get_all("compared")) if each in options] or usual
    with st.expander("Choose the runs").container(key="compared"):
        st.html(_WHOLE_LABELS)
        key = view().bind("compared", shown, depends_on=options)
        st.multiselect("Runs on these rows", list(options), shown, options.__getitem__, key)
    return [(label, run) for label, _, run in entries if run.id in shown]


def approvals_in_view(run: Run) -> Terms:
    """What was said on Threshold about who is approved, if it was said of this run's rows."""
    with suppress(DamagedRunError):
        if (asked := run_in_view()) and asked.data().fingerprint == run.data().fingerprint:
            terms = terms_in_view()
            return Terms(outcome=terms.outcome, rate=terms.rate)
    return Terms()
