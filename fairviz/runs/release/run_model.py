"""The model behind one of a run's results."""

from fairviz.evaluation.curve import STRENGTHS
from fairviz.runs.release.model import Model
from fairviz.runs.release.model_file import load, to_bytes
from fairviz.runs.results import Point
from fairviz.runs.store import Run


def model_of(run: Run, point: Point) -> Model:
    model = load(run.model_path(point.number))
    if point.step is None:
        return model
    return model.at_strength(float(STRENGTHS[point.step]), point.parameters["threshold"])


def model_file_of(run: Run, point: Point) -> bytes:
    if point.step is None:
        return run.model_path(point.number).read_bytes()
    return to_bytes(model_of(run, point))
