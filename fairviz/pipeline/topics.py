"""A run's topics, before and after censoring."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data.encoding import texts_of
from fairviz.data.prepared import Prepared
from fairviz.explore.regrouping import Authors, Regrouping, by_clustering, by_release
from fairviz.explore.topics import usual_count
from fairviz.groups import Groups
from fairviz.pipeline.candidates import Candidate
from fairviz.store.record import Record

_NUMBERS = "protected-numbers"


@dataclass(frozen=True)
class _Released:
    columns: dict[str, Regrouping]


def store_numbers(run: Record, data: Prepared) -> None:
    """Of the texts that the run keeps, so that a topic can have a mean."""
    if data.dataset.text_columns and not (numbers := data.dataset.protected_numbers).empty:
        run.write_sample(numbers.iloc[data.sample_rows], _NUMBERS)


def store_released(run: Record, number: int, released: pd.DataFrame, data: Prepared) -> None:
    """Tabulate every text while the data is at hand. `released` has each row's topics."""
    sample = data.sample_rows
    others = np.setdiff1d(np.arange(len(released)), sample)
    rows = np.r_[sample, np.random.default_rng(0).permutation(others)]
    numbers = data.dataset.protected_numbers.reindex(data.dataset.features.index)
    authors = _authors(data.groups.take(rows), numbers.iloc[rows])
    places = {column.name: place for column, place in data.encoding.blocks()}
    found = {
        name: by_release(
            texts_of(data.dataset.features[name].iloc[rows]),
            data.features[rows, places[name]],
            released[name].iloc[rows],
            authors,
            len(sample),
        )
        for name in released
    }
    run.write_record(_record_name(number), _Released(found))


def released_regrouping(chosen: Candidate, column: str) -> Regrouping | None:
    """Over all the texts, if this column was replaced by its topic."""
    run, name = chosen.run, _record_name(chosen.fit.number)
    return run.record(name, _Released).columns.get(column) if run.has(f"{name}.json") else None


def regrouping_of(chosen: Candidate, column: str, n_topics: int | None = None) -> Regrouping:
    """The released topics, or else those that K-Means finds in the test rows that the run keeps."""
    if released := released_regrouping(chosen, column):
        return released
    run = chosen.run
    texts = texts_of(run.sample()[column])
    numbers = run.sample(_NUMBERS) if run.has(f"{_NUMBERS}.parquet") else pd.DataFrame()
    return by_clustering(
        texts,
        embeddings_of(run, None, column),
        censored_rows(chosen, column),
        _authors(run.test_groups().take(slice(len(texts))), numbers),
        n_topics or usual_count(len(texts)),
    )


def censored_rows(chosen: Candidate, column: str) -> np.ndarray:
    """Rebuilt embeddings where there are any, since a narrow code has lost the geometry."""
    arrays = chosen.arrays()
    return embeddings_of(chosen.run, chosen, column) if "restored" in arrays else arrays["codes"]


def embeddings_of(run: Record, censored: Candidate | None, column: str) -> np.ndarray:
    """With no candidate, the uncensored ones."""
    blocks = run.encoding().blocks()
    rows = censored.arrays()["restored"] if censored else run.arrays("test")["original"]
    return rows[:, next(place for each, place in blocks if each.name == column)]


def _authors(groups: Groups, numbers: pd.DataFrame) -> Authors:
    people = np.arange(len(groups.index)) if groups.people is None else groups.people
    return Authors(groups.index, groups.names, people, numbers.reset_index(drop=True))


def _record_name(number: int) -> str:
    return f"points/{number}-regrouping"
