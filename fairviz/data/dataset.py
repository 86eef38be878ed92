"""What a data set is, and how one is asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from fairviz.data.reading.columns import Notation
from fairviz.data.reading.roles import Grouping, Roles, check_has_outcomes, find_outcome

DEFAULT_TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORD_COUNTS = "word-counts"  # in place of a sentence model
IN_MEMORY = "a data frame"  # as a source; nothing of it is stored
ALL_REVIEWS = 25_000
_WIDEST_TABLE = 200  # columns; more are an embedding

Kind = Literal["images", "text", "table"]
AS_IT_IS, MASKED, TOPIC = "as it is", "masked", "topic"  # how a column of free text is given


@dataclass(frozen=True)
class DataSpec:
    """Everything that decides which rows a run sees."""

    source: str
    protected: tuple[str, ...] = ()  # the source's default when empty
    digit: int = 8
    reviews: int = 10_000
    text_model: str = DEFAULT_TEXT_MODEL
    split_seed: int = 0
    roles: Roles | None = None  # for a user's file
    carry_target: bool = False  # of a built-in set; a file's roles say what is carried
    favourable: str | None = None  # of a built-in set, in place of its own


@dataclass(frozen=True)
class Shape:
    """What decides which methods suit a data set."""

    kind: Kind
    n_columns: int = 0
    has_text: bool = False
    is_embedding: bool = False

    @property
    def has_cells(self) -> bool:
        """Whether a person would read its columns one by one."""
        return self.kind == "table" and self.n_columns <= _WIDEST_TABLE and not self.is_embedding


@dataclass(frozen=True)
class Dataset:
    title: str
    kind: Kind
    features: pd.DataFrame  # in their own units; never holds a protected column or the target
    protected: pd.DataFrame  # NaN where unknown
    attribute: str  # completes "the attacker guesses ..."
    target: pd.Series | None = None
    favourable: str | None = None  # the outcome that people want; never guessed
    text_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # reports hold them, so they quote no cell
    groupings: list[Grouping] = field(default_factory=list)  # how `protected` was made
    # The protected columns that hold numbers, before they were cut into bands.
    protected_numbers: pd.DataFrame = field(default_factory=pd.DataFrame)
    units: pd.Series | None = None  # rows with equal values stay in one part of the split
    amounts: pd.Series | None = None  # of a numeric target; `target` then says high or low
    ids: pd.Series | None = None  # each row's person, for repeatable noise
    carried: pd.DataFrame = field(default_factory=pd.DataFrame)  # copied into downloads as typed
    carried_values: pd.DataFrame = field(
        default_factory=pd.DataFrame
    )  # the same, read if it can be
    carried_texts: list[str] = field(default_factory=list)  # those that are free text
    carried_identifiers: list[str] = field(default_factory=list)  # those that no model may learn
    image_shape: tuple[int, ...] = ()  # height, width and channels
    file_names: pd.Series | None = None  # of a user's images
    is_embedding: bool = False  # its columns mean nothing one by one
    notation: Notation = field(default_factory=Notation)  # how its file was read
    column_order: list[str] = field(default_factory=list)  # in the user's file
    cells: Callable[[str], pd.Series] | None = None  # a column of `features`, as it came
    row_labels: pd.Series | None = None  # handed over with the rows: file names, or an index
    tones: tuple[float, ...] = ()  # the values that became black and white, in deep images

    @property
    def shape(self) -> Shape:
        return Shape(self.kind, self.features.shape[1], bool(self.text_columns), self.is_embedding)

    def favouring(self, wanted: str | None) -> "Dataset":
        """With the favourable outcome that the user names, if any."""
        if wanted is None:
            return self
        check_has_outcomes(self.kind, has_target=self.target is not None)
        assert self.target is not None
        names, is_amount = sorted(self.target.dropna().unique()), self.amounts is not None
        found = find_outcome(wanted, str(self.target.name), names, is_amount=is_amount)
        return replace(self, favourable=found)
