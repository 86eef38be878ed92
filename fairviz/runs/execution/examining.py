"""A closer look at each of the test images that a run keeps."""

import numpy as np

from fairviz import progress
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.flow.field import N_STEPS
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.panel import NETWORK
from fairviz.evaluation.audit import Fold, guess
from fairviz.runs.execution.measuring import audited_rows, quick_rows
from fairviz.runs.execution.task_model import fit_scorer
from fairviz.runs.release.run_data import data_of
from fairviz.runs.release.run_model import model_of
from fairviz.runs.results import Point
from fairviz.runs.store import Run

_PATH_STEPS = [quarter * N_STEPS // 4 - 1 for quarter in (1, 2, 3)]


def examine(run: Run, point: Point) -> dict[str, np.ndarray]:
    """An attacker's confidence in each group `before` and `after`, and if they are known, the
    class that each image `became` and its `path` there."""
    data, model, stored = data_of(run), model_of(run, point), run.arrays_of(point)
    sample, few = data.sample_rows, quick_rows(data, data.split.training)
    audited = audited_rows(data, data.split.test)
    known = audited.all[audited.n_scored :]
    with progress.span(0, 0.3):
        found = {"before": _confidence(data, data.features[sample], data.features[few], few)}
    with progress.span(0.3, 0.7):
        model = model.reseeded(run.spec.seed) if model.adds_noise else model
        codes = model.codes(model.prepared_inputs(data))[known]
        found["after"] = _confidence(data, stored["codes"], codes, known)
    if data.outcomes is not None:
        with progress.span(0.7, 1):
            classify = fit_scorer(data, data.features[few], few)
            found["became"] = classify(stored["restored"]).argmax(axis=1)
    if isinstance(censor := model._censor, LatentFlow):
        steps = censor._paths_of(data.features, sample)[_PATH_STEPS]
        found["path"] = np.array([censor.inverse_transform(each) for each in steps], np.float16)
    return found


def _confidence(
    data: Prepared, shown: np.ndarray, learned: np.ndarray, learned_rows: np.ndarray
) -> np.ndarray:
    """(sample rows, groups), as if the groups were of one size."""
    groups = data.groups.take(np.r_[data.sample_rows, learned_rows])
    scored, known = np.split(np.arange(len(groups.index)), [len(shown)])
    view = views.view(np.vstack([shown, learned]))
    (likelihoods,) = guess(view, groups, [Fold(known, scored)], [NETWORK], 0)
    confidence: np.ndarray = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    return confidence
