"""A closer look at each of the test images that a run keeps."""

import numpy as np

from fairviz import progress
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.flow.field import N_STEPS
from fairviz.data.prepared import Prepared
from fairviz.evaluation.attackers import views
from fairviz.evaluation.attackers.panel import NETWORK
from fairviz.evaluation.guessing import Fold, guess
from fairviz.evaluation.reading import Reading
from fairviz.runs.choosing.candidates import Candidate
from fairviz.runs.execution.outlook import few_of_each_group
from fairviz.runs.execution.task_model import TaskRows, fit_scorer
from fairviz.runs.release.drawing import data_of

_MOST_KNOWN_ROWS = 60_000
_PATH_STEPS = [quarter * N_STEPS // 4 - 1 for quarter in (1, 2, 3)]


def examine(chosen: Candidate) -> dict[str, np.ndarray]:
    """An attacker's confidence in each group `before` and `after`, and if they are known, the
    class that each image `became` and its `path` there."""
    run, model, stored = chosen.run, chosen.model(), chosen.arrays()
    data = data_of(run)
    sample, few = data.sample_rows, few_of_each_group(data, data.split.training)
    known = few_of_each_group(data, data.split.training, _MOST_KNOWN_ROWS)
    with progress.span(0, 0.3):
        found = {"before": _confidence(data, data.features[sample], data.features[few], few)}
    with progress.span(0.3, 0.7):
        codes = model.release(model.inputs_of(data, known), run.key()).after.to_numpy()
        found["after"] = _confidence(data, stored["codes"], codes, known)
    if data.outcomes is not None:
        with progress.span(0.7, 1):
            few = few[data.outcomes[few] >= 0]
            classify = fit_scorer(data, TaskRows(data.features[few]), few)
            found["became"] = classify(TaskRows(stored["restored"])).argmax(axis=1)
    # The stored images of an earlier format were drawn otherwise than the model now draws them.
    if isinstance(censor := model.censor, LatentFlow) and run.holds_release:
        inputs = model.inputs_of(data, sample)
        steps = censor.paths(inputs.features, inputs.ids, run.key())[_PATH_STEPS]
        found["path"] = np.array([censor.inverse_transform(each) for each in steps], np.float16)
    return found


def _confidence(
    data: Prepared, shown: np.ndarray, learned: np.ndarray, learned_rows: np.ndarray
) -> np.ndarray:
    """(sample rows, groups), as if the groups were of one size."""
    groups = data.groups.take(np.r_[data.sample_rows, learned_rows])
    scored, known = np.split(np.arange(len(groups.index)), [len(shown)])
    view = views.view(Reading(np.vstack([shown, learned])))
    likelihoods = guess(view, groups, [Fold(known, scored)], [NETWORK], 0)[0].likelihoods
    confidence: np.ndarray = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    return confidence
