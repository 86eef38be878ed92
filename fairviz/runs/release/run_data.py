"""The rows that a run was trained on, read again."""

from fairviz.data.prepared import Prepared, prepare
from fairviz.errors import InputError
from fairviz.runs.store import Run


def data_of(run: Run) -> Prepared:
    data = prepare(run.spec.data)
    if data.fingerprint != run.data().fingerprint:
        raise InputError("The data has changed since this run. Train again to use it.")
    return data
