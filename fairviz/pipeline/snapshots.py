"""What a release shows: to attackers, to a model of the target, and beside the original rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fairviz.data.encoding import Text, texts_of
from fairviz.data.prepared import Prepared
from fairviz.evaluation.clues import Clue, column_clues, name_clues, order_clues
from fairviz.evaluation.reading import Reading, as_numbers, read, read_texts, values_of
from fairviz.evaluation.snapshots import Snapshots
from fairviz.model.release import Release

_MOST_FITTED_ROWS = 10_000


def snapshots_of(release: Release, data: Prepared, rows: np.ndarray) -> Snapshots:
    """All that a recipient of the whole release can read of these rows, at every strength."""
    levels = release.levels[rows] if release.has_strengths else None
    snapshots = Snapshots.of(reading_of(release, data, rows), data.groups.take(rows), levels)
    carried = values_of(release.carried, data.dataset.carried_texts, data.dataset.notation)
    carried = carried.reset_index(drop=True)

    def table_at(strength: float) -> pd.DataFrame:
        if not data.dataset.shape.has_cells:
            return carried
        own = release.values(release.output(np.arange(len(release)), strength))
        return pd.concat([own, carried.drop(columns=own.columns, errors="ignore")], axis=1)

    return snapshots.across_rows(table_at, rows, release.row_order, data.groups.units)


def reading_of(release: Release, data: Prepared, rows: np.ndarray) -> Reading:
    """All that is written of these rows, in each of their versions in turn."""
    output, lines = release.versions(rows)
    if _shows_cells(release, data):
        cells = release.own_cells(output, lines)
        reading = read(cells, release.text_columns, data.text_model, data.dataset.notation)
    else:
        reading = Reading(_vectors(release, output))
    if release.shows_words:
        for words in _words_of(data, lines):
            reading = reading.beside(words)
    if release.carried.shape[1]:
        carried = carried_reading(release.carried, data, rows)
        reading = reading.beside(carried.take(np.arange(len(lines)) % len(rows)))
    if release.shuffle is not None:
        return reading
    return reading.with_clues(placing_clues(release.labels, lines, len(release)))


def _words_of(data: Prepared, rows: np.ndarray) -> Iterator[Reading]:
    """Each free text, less its embeddings as numbers, which the release holds already."""
    for column, place in data.encoding.blocks():
        if isinstance(column, Text):
            texts = texts_of(data.dataset.features[column.name].iloc[rows])
            vectors = data.features[rows, place]
            reading = read_texts(column.name, texts, vectors)
            yield replace(reading, numbers=reading.numbers[:, vectors.shape[1] :])


def carried_reading(carried: pd.DataFrame, data: Prepared, rows: np.ndarray) -> Reading:
    dataset = data.dataset
    return read(carried.iloc[rows], dataset.carried_texts, data.text_model, dataset.notation)


def placing_clues(labels: pd.Series | None, rows: np.ndarray, n_rows: int) -> list[Clue]:
    """Those in the order of the rows, and in any file names or index that go with it."""
    clues = order_clues(rows, n_rows)
    if labels is None:
        return clues
    own = labels.iloc[rows]
    return clues + column_clues(own, own) + name_clues(own)


def numbers_of(release: Release, data: Prepared, output: pd.DataFrame) -> np.ndarray:
    """The censored columns, for a model of the target."""
    if not _shows_cells(release, data):
        return _vectors(release, output)
    numbers = as_numbers(release.values(output).drop(columns=release.text_columns))
    vectors = [release.texts[name].vectors(output[name]) for name in release.text_columns]
    return np.hstack([numbers, *vectors]) if vectors else numbers


def features_of(release: Release, data: Prepared, output: pd.DataFrame) -> np.ndarray | None:
    """In the run's own encoding, which all methods are compared in. None if there is no decoder."""
    if release.original is None:
        return release.restore(output.to_numpy()) if release.restore else None
    # A dropped column is its mean.
    features = np.tile(data.features[data.sample_rows].mean(axis=0), (len(output), 1))
    for column, place in data.encoding.blocks():
        if isinstance(column, Text) and column.name in release.texts:
            vectors = release.texts[column.name].vectors(output[column.name])
            features[:, place] = vectors * column.scale
        elif isinstance(column, Text):
            features[:, place] = output[column.decoded_names].to_numpy() * column.scale
        elif column.name in output:
            features[:, place] = column.encode(output[column.name])
    return features


def _shows_cells(release: Release, data: Prepared) -> bool:
    return release.original is not None or (bool(release.rebuild) and data.dataset.shape.has_cells)


def _vectors(release: Release, output: pd.DataFrame) -> np.ndarray:
    """The codes, or the pixels or embeddings that are rebuilt from them."""
    codes: np.ndarray = output.to_numpy()
    if not (release.rebuild and release.restore):
        return codes
    rebuilt = release.restore(codes)
    # They follow from the few numbers of a code, so twice as many directions hold what they show.
    width = 2 * codes.shape[1]
    if width >= min(rebuilt.shape):
        return rebuilt
    some = rebuilt[:: len(rebuilt) // _MOST_FITTED_ROWS + 1]
    axes = np.linalg.eigh(np.cov(some, rowvar=False))[1][:, -width:]
    principal: np.ndarray = rebuilt @ axes.astype(rebuilt.dtype)
    return principal
