"""A closer look at each of the test images that a run keeps."""

import numpy as np

from fairviz import progress
from fairviz.censors.flow.censor import LatentFlow
from fairviz.censors.flow.field import N_STEPS
from fairviz.jobs.image_probe import image_attackers
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.outlook import few_of_each_group
from fairviz.pipeline.release import data_of
from fairviz.pipeline.task_model import TaskRows, fit_scorer

_PATH_STEPS = [quarter * N_STEPS // 4 - 1 for quarter in (1, 2, 3)]


def examine(chosen: Candidate) -> dict[str, np.ndarray]:
    """An attacker's confidence in each group `before` and `after`, and if they are known, the
    class that each image `became` and its `path` there."""
    run, model, stored = chosen.run, chosen.model(), chosen.arrays()
    data = data_of(run)
    sample = data.sample_rows
    with progress.span(0, 0.7):
        before, after = image_attackers(model, data, run.key())
    found = {
        "before": before.confidence(data.features[sample]),
        "after": after.confidence(stored["codes"]),
    }
    if data.outcomes is not None:
        with progress.span(0.7, 1):
            few = few_of_each_group(data, data.split.training)
            few = few[data.outcomes[few] >= 0]
            classify = fit_scorer(data, TaskRows(data.features[few]), few)
            found["became"] = classify(TaskRows(stored["restored"])).argmax(axis=1)
    # The stored images of an earlier format were drawn otherwise than the model now draws them.
    if isinstance(censor := model.censor, LatentFlow) and run.holds_release:
        inputs = model.inputs_of(data, sample)
        steps = censor.paths(inputs.features, inputs.ids, run.key())[_PATH_STEPS]
        found["path"] = np.array([censor.inverse_transform(each) for each in steps], np.float16)
    return found
