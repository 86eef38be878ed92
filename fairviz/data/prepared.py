"""A data set split three ways and turned into numbers."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.data import embedding
from fairviz.data.catalog import load
from fairviz.data.dataset import Dataset, DataSpec
from fairviz.data.features import Encoding, embed_columns, texts_of
from fairviz.groups import Groups, deal

SHARES = (0.60, 0.15, 0.25)
FEWEST_GROUP_ROWS = 40


@dataclass(frozen=True)
class Split:
    """Row numbers, in random order."""

    training: np.ndarray  # fit the features and the censor
    validation: np.ndarray  # make every choice
    test: np.ndarray  # give the reported figures, and choose nothing


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    groups: Groups
    split: Split
    encoding: Encoding
    features: np.ndarray  # (rows, columns)
    outcomes: np.ndarray | None  # positions in `outcome_names`, with -1 where unknown
    outcome_names: list[str]
    fingerprint: str  # equal for equal rows, groups, outcomes and split


def split_rows(dataset: Dataset, spec: DataSpec) -> tuple[Groups, Split]:
    groups = Groups.of(dataset.protected)
    groups.require_rows(FEWEST_GROUP_ROWS, "to train on and audit")
    return groups, Split(*deal(groups.index, SHARES, spec.split_seed))


def is_embedded(dataset: Dataset, spec: DataSpec) -> bool:
    cache = embedding.cache_folder(spec.source)
    return all(
        embedding.is_cached(texts_of(dataset.features[name]), spec.text_model, cache)
        for name in dataset.text_columns
    )


def prepare(spec: DataSpec) -> Prepared:
    """Download, embed, split and encode."""
    dataset = load(spec)
    groups, split = split_rows(dataset, spec)
    table, cache = dataset.features, embedding.cache_folder(spec.source)
    vectors = embed_columns(table, dataset.text_columns, spec.text_model, cache)
    encoding = Encoding.fit(
        table.iloc[split.training],
        {name: rows[split.training] for name, rows in vectors.items()},
        spec.text_model,
        standardize=dataset.kind != "images",
    )
    features = encoding.encode(table, vectors)
    outcomes, names = (None, []) if dataset.target is None else pd.factorize(dataset.target, True)

    digest = hashlib.sha256()
    for part in (features, groups.index, split.training, split.test, outcomes):
        if part is not None:
            digest.update(np.ascontiguousarray(part).data)
    names = [str(name) for name in names]
    return Prepared(
        dataset, groups, split, encoding, features, outcomes, names, digest.hexdigest()[:20]
    )
