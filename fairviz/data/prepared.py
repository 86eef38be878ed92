"""A data set split three ways and turned into numbers."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairviz.data import embedding
from fairviz.data.catalog import load
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, IN_MEMORY, Dataset, DataSpec
from fairviz.data.encoding import Encoding, Text, embed_columns, texts_of
from fairviz.errors import InputError
from fairviz.groups import FEWEST_GROUP_ROWS, FEWEST_SCORED_ROWS, Groups, can_set_aside, named_sizes

SHARES = (0.60, 0.15, 0.25)
_MOST_NUMBERS = 1_000_000_000
_MOST_COSTED_ROWS = 100_000


@dataclass(frozen=True)
class Split:
    """Row numbers, in random order."""

    training: np.ndarray  # fit the features and the censor
    validation: np.ndarray  # steer a censor's training
    test: np.ndarray  # are kept from any censor that could learn rows by heart

    @property
    def seen(self) -> np.ndarray:
        """The rows that shape the censor."""
        return np.r_[self.training, self.validation]

    @property
    def all(self) -> np.ndarray:
        return np.r_[self.seen, self.test]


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
    text_model: str = DEFAULT_TEXT_MODEL

    @property
    def costed_rows(self) -> np.ndarray:
        """Those whose costs and approvals are measured: all, or very many. Test rows come first."""
        return np.r_[self.split.test, self.split.seen][:_MOST_COSTED_ROWS]

    @property
    def sample_rows(self) -> np.ndarray:
        """The test rows that a run keeps to show. Topics need more."""
        return self.split.test[: 6_500 if self.dataset.text_columns else 1_500]

    @property
    def small_groups(self) -> dict[str, int]:
        """Those that are censored but not judged, with their rows."""
        dataset = self.dataset
        is_small = (self.groups.index < 0) & dataset.protected.notna().all(axis=1)
        people = dataset.units if dataset.ids is None else dataset.ids
        return named_sizes(
            dataset.protected[is_small], None if people is None else people[is_small]
        )

    @property
    def amounts(self) -> np.ndarray | None:
        return None if self.dataset.amounts is None else self.dataset.amounts.to_numpy(float)

    @property
    def text_features(self) -> np.ndarray:
        places = [place for column, place in self.encoding.blocks() if isinstance(column, Text)]
        return np.hstack([self.features[:, :0], *(self.features[:, place] for place in places)])

    def labels(self, rows: np.ndarray | slice) -> pd.DataFrame:
        """The rows' groups, as a censor takes them. A row with none counts as the largest."""
        index = self.groups.index[rows]
        labels = self.groups.categories.iloc[
            np.where(index < 0, self.groups.counts.argmax(), index)
        ]
        return labels.reset_index(drop=True)

    def targets(self, rows: np.ndarray) -> np.ndarray | None:
        """The rows' target, as a censor takes it."""
        if self.amounts is not None:
            return self.amounts[rows]
        if self.outcomes is None:
            return None
        return np.where(self.outcomes[rows] < 0, np.nan, self.outcomes[rows])


def split_rows(dataset: Dataset, spec: DataSpec) -> tuple[Groups, Split]:
    """Rows with no protected value, or of a small group, get the group -1 and are in no part."""
    n_known = int(dataset.protected.notna().all(axis=1).sum())
    if n_known < 2 * FEWEST_GROUP_ROWS:
        raise InputError(
            f"{dataset.title} has {n_known} rows with a protected value, too few to use; "
            f"expected at least {2 * FEWEST_GROUP_ROWS}, and thousands for a firm verdict."
        )
    for name, labels in dataset.protected.items():
        if (most := labels.value_counts().max()) < FEWEST_GROUP_ROWS:
            raise InputError(
                f"Every value of “{name}” is rare: the commonest has {most} row(s), and a group "
                f"needs {FEWEST_GROUP_ROWS}. Choose another column, or merge values into groups."
            )
    groups = Groups.where_known(_without_small_groups(dataset.protected), dataset.units)
    groups.require_rows(FEWEST_GROUP_ROWS, "to train on and audit")
    known = np.flatnonzero(groups.index >= 0)
    parts = [known[part] for part in groups.take(known).split(SHARES, spec.split_seed)]
    if (
        dataset.units is not None
        and min(groups.take(part).counts.min() for part in parts) < FEWEST_SCORED_ROWS
    ):
        raise InputError(
            f"“{dataset.units.name}” has too few different values to split the rows three ways "
            "with every group in each part."
        )
    return groups, Split(*parts)


def _without_small_groups(labels: pd.DataFrame) -> pd.DataFrame:
    counts, judged = labels.value_counts(), labels.copy()
    is_small = counts.to_numpy() < FEWEST_GROUP_ROWS
    if is_small.any() and can_set_aside(counts, is_small, FEWEST_GROUP_ROWS):
        judged.loc[pd.MultiIndex.from_frame(labels).isin(counts.index[is_small])] = None
    return judged


def _number_outcomes(dataset: Dataset) -> tuple[np.ndarray | None, list[str]]:
    """A favourable class comes last, where methods expect the positive one. So do high amounts."""
    if dataset.target is None:
        return None, []
    amounts = dataset.amounts
    last = dataset.favourable if amounts is None else dataset.target[amounts.idxmax()]
    names = sorted(dataset.target.dropna().unique(), key=lambda name: (name == last, name))
    return pd.Index(names).get_indexer(dataset.target), [str(name) for name in names]


def is_embedded(dataset: Dataset, spec: DataSpec) -> bool:
    cache = embedding.cache_folder(spec.source)
    return all(
        embedding.is_cached(texts_of(dataset.features[name]), spec.text_model, cache)
        for name in dataset.text_columns
    )


def text_notes(dataset: Dataset, spec: DataSpec) -> list[str]:
    """What the sentence model could not read of texts that have been embedded."""
    notes, cache = [], embedding.cache_folder(spec.source)
    for name in dataset.text_columns:
        cut, lost = embedding.share_cut(texts_of(dataset.features[name]), spec.text_model, cache)
        if cut:
            notes.append(
                f"“{name}”: {cut:.{0 if cut >= 0.01 else 2}%} of the texts are too long for the "
                f"sentence model, which skipped the last {lost:.0%} of those."
            )
    if spec.roles and dataset.text_columns and spec.text_model == DEFAULT_TEXT_MODEL:
        notes.append(
            "The sentence model knows only English. For other languages, choose the multilingual "
            "one (--text-model)."
        )
    return notes


def prepare(
    spec: DataSpec, dataset: Dataset | None = None, encoding: Encoding | None = None
) -> Prepared:
    """Download, embed, split and encode. The last two are for a caller that has them already."""
    dataset = dataset or load(spec)
    groups, split = split_rows(dataset, spec)
    table = dataset.features
    cache = None if spec.source == IN_MEMORY else embedding.cache_folder(spec.source)
    vectors = embed_columns(table, dataset.text_columns, spec.text_model, cache)
    if cache:
        dataset = replace(dataset, notes=dataset.notes + text_notes(dataset, spec))
    encoding = encoding or Encoding.fit(
        table.iloc[split.training],
        {name: rows[split.training] for name, rows in vectors.items()},
        spec.text_model,
        groups.take(split.training).people,
        standardize=dataset.kind != "images",
    )
    if len(table) * encoding.width > _MOST_NUMBERS:
        raise InputError(
            f"{len(table):,} rows of {encoding.width:,} encoded columns are more than the limit of "
            f"{_MOST_NUMBERS:,} numbers. Leave out columns with many categories, or use fewer rows."
        )
    features = encoding.encode(table, vectors)
    outcomes, names = _number_outcomes(dataset)

    digest = hashlib.sha256(repr([spec.source, groups.names, names]).encode())
    for part in (features, groups.index, split.training, split.test, outcomes, dataset.amounts):
        if part is not None:
            digest.update(np.ascontiguousarray(part).data)
    return Prepared(
        dataset,
        groups,
        split,
        encoding,
        features,
        outcomes,
        names,
        digest.hexdigest()[:20],
        spec.text_model,
    )
