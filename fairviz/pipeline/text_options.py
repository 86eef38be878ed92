"""The ways to censor a run's free text, from the least change to the greatest."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from fairviz import progress
from fairviz.censors.registry import METHODS, TOPICS
from fairviz.censors.text.base import TextCensor, Texts
from fairviz.censors.text.leanings import leak_at_most_masking
from fairviz.censors.text.neutral_topics import NeutralTopics
from fairviz.censors.text.redact import Redact
from fairviz.data.dataset import AS_IT_IS, MASKED, TOPIC
from fairviz.data.encoding import Encoding
from fairviz.data.prepared import Prepared
from fairviz.evaluation.reading import Reading
from fairviz.model.text_model import TextCensors, texts_in
from fairviz.pipeline.outlook import few_of_each_group, quick_audit
from fairviz.store.figures import TextChange
from fairviz.store.model_file import censor_class
from fairviz.store.spec import RunSpec

_FEWEST_WORDS_LEFT = 0.5  # with fewer, a topic tells a reader more
_TEXTS_PER_TOPIC, _FEWEST_TOPICS, _MOST_TOPICS = 150, 10, 20
_SCREENED_ROWS = 2_500
_STRICTEST = 0.51  # topics are then merged until the groups' shares differ only by chance
_MASKING = "redact"
_LOOSE = 0.85  # what the lightest masking of a table's trade-off aims at


def text_options(spec: RunSpec, data: Prepared, threshold: float | None) -> Iterator[TextCensors]:
    """Each is fitted only when it is asked for. `threshold` is for all the texts together.

    They are chosen on the rows that shape a censor. The audit of a release has the last word.
    """
    columns = _columns(data, data.split.seen)
    if threshold is not None:
        threshold = _shared(threshold, len(columns))
    if METHODS[spec.method].returns_text:
        yield {n: _fitted(spec.method, spec, data, t, threshold) for n, t in columns.items()}
        return
    assert threshold is not None
    ladders = {name: _ladder(spec, data, texts, threshold) for name, texts in columns.items()}
    current = {name: next(ladder) for name, ladder in ladders.items()}
    while True:
        yield current
        # The audit cannot say which column failed, so those that are changed least move on.
        least = min(map(_rank, current.values()))
        if least == _rank(NeutralTopics()):
            return
        current = {n: next(ladders[n]) if _rank(c) == least else c for n, c in current.items()}


def every_option(spec: RunSpec, data: Prepared) -> Iterator[tuple[str, TextCensors]]:
    """For a trade-off: the texts as they are, and masked at a few strengths, and as topics."""
    columns = _columns(data, data.split.seen)
    yield "", dict.fromkeys(columns)
    stages = {n: _fitted(_MASKING, spec, data, t, None).stages() for n, t in columns.items()}
    for number, label in enumerate(next(iter(stages.values()))):
        yield label, {name: list(own.values())[number] for name, own in stages.items()}
    labels = set()
    for threshold in (None, _STRICTEST):
        censors: TextCensors = {
            n: _fitted(TOPICS, spec, data, t, threshold) for n, t in columns.items()
        }
        n_topics = sum(change.n_topics for change in text_changes(censors, data))
        if (label := f"{n_topics} in all") not in labels:
            labels.add(label)
            yield label, censors


def options_beside_cells(
    spec: RunSpec, data: Prepared, threshold: float, still_leaks: Callable[[], bool]
) -> Iterator[TextCensors]:
    """For a table's trade-off, the least change first. Each is fitted only when it is asked for.

    A column that seems to say nothing is changed only if the last option `still_leaks`.
    """
    columns = _columns(data, data.split.seen)
    threshold, plain = _shared(threshold, len(columns)), dict.fromkeys(columns)
    yield plain
    telling = {n: t for n, t in columns.items() if not _may_say_nothing(data, n, threshold)}
    if not (telling or still_leaks()):
        return
    telling = telling or columns
    yield from (plain | masking for masking in _maskings(spec, data, telling))
    topics = {n: _fitted(TOPICS, spec, data, t, threshold) for n, t in telling.items()}
    yield plain | topics
    if (spared := [name for name in columns if name not in telling]) and still_leaks():
        others = {n: _fitted(TOPICS, spec, data, columns[n], threshold) for n in spared}
        yield plain | topics | others


def _maskings(spec: RunSpec, data: Prepared, columns: dict[str, Texts]) -> Iterator[TextCensors]:
    """From one fit for each column, up to three strengths that differ and can still be read."""
    strengths = []
    for number, texts in enumerate(columns.values()):
        with progress.span(number / len(columns), (number + 1) / len(columns)):
            censor = _fitted(_MASKING, spec, data, texts, _STRICTEST)
        assert isinstance(censor, Redact)
        # The heavier one is for when the audit finds more than the censor's own attackers did.
        heavier = (each for each in censor.stages().values() if each.share_ > censor.share_)
        strengths.append([censor.at(_shared(_LOOSE, len(columns))), censor, next(heavier, censor)])
    tried = [[1.0] * len(columns)]
    for alike in zip(*strengths, strict=True):
        censors = dict(zip(columns, alike, strict=True))
        left = {name: censor.words_left(columns[name]) for name, censor in censors.items()}
        if list(left.values()) not in tried and min(left.values()) >= _FEWEST_WORDS_LEFT:
            tried.append(list(left.values()))
            yield {name: censor if left[name] < 1 else None for name, censor in censors.items()}


def _shared(threshold: float, n_columns: int) -> float:
    """Each column's. Independent leaks add roughly in squares."""
    return 0.5 + (threshold - 0.5) / math.sqrt(n_columns)


def text_changes(censors: TextCensors, data: Prepared) -> list[TextChange]:
    changes = []
    for name, texts in _columns(data, data.sample_rows).items():
        if (censor := censors[name]) is None:
            changes.append(TextChange(name, AS_IT_IS, 1.0))
        elif isinstance(censor, NeutralTopics):
            changes.append(TextChange(name, TOPIC, 0.0, censor.n_components_))
        else:
            changes.append(TextChange(name, MASKED, censor.words_left(texts)))
    return changes


def leading_censor(censors: TextCensors) -> TextCensor:
    """An unfitted one of the method that changes most, which names the fit."""
    censor = max(censors.values(), key=_rank) or NeutralTopics()
    return type(censor)(**censor.get_params())


def _rank(censor: TextCensor | None) -> int:
    return 0 if censor is None else 2 if isinstance(censor, NeutralTopics) else 1


def _columns(data: Prepared, rows: np.ndarray) -> dict[str, Texts]:
    table, encoding = data.dataset.features.iloc[rows], Encoding(list(data.encoding.texts))
    return texts_in(table, data.text_features[rows], encoding)


def _ladder(
    spec: RunSpec, data: Prepared, texts: Texts, threshold: float
) -> Iterator[TextCensor | None]:
    """Those worth an audit. The last is always the topic."""
    if _may_say_nothing(data, texts.name, threshold):
        yield None
    progress.report(0, f"Checking whether masking words in “{texts.name}” could be enough")
    groups = data.groups.take(data.split.seen)
    if leak_at_most_masking(texts.texts, groups, texts.model, spec.seed).leakage <= threshold:
        censor = _fitted(_MASKING, spec, data, texts, threshold)
        assert censor.validation_report_ is not None
        is_hidden = censor.validation_report_.leakage <= threshold
        if is_hidden and _FEWEST_WORDS_LEFT <= censor.words_left(texts) < 1:
            yield censor
    yield _fitted(TOPICS, spec, data, texts, threshold)


def _may_say_nothing(data: Prepared, name: str, threshold: float) -> bool:
    """By the embeddings, which the run has already."""
    progress.report(0, f"Checking what “{name}” gives away")
    rows = few_of_each_group(data, data.split.seen, _SCREENED_ROWS)
    report = quick_audit(Reading(_columns(data, rows)[name].vectors), data.groups.take(rows))
    return report.leakage <= threshold or report.lower <= 0.5


def _fitted(
    key: str, spec: RunSpec, data: Prepared, texts: Texts, threshold: float | None
) -> TextCensor:
    censor, rows = censor_class(key)(), data.split.seen
    assert isinstance(censor, TextCensor)
    censor.set_params(text_model=texts.model, random_state=spec.seed)
    if threshold is not None:
        censor.set_params(threshold=threshold)
    if key == TOPICS and (spec.sweep or spec.method != TOPICS):
        n_topics = np.clip(len(rows) // _TEXTS_PER_TOPIC, _FEWEST_TOPICS, _MOST_TOPICS)
        censor.set_params(n_topics=int(n_topics))
    if key == spec.method:
        censor.set_params(**spec.settings)
    return censor.learn(texts, data.labels(rows), data.groups.take(rows).units)
