"""Everything that a recipient gets."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairviz.data.dataset import AS_IT_IS, TOPIC
from fairviz.data.embedding import embed
from fairviz.data.encoding import texts_of
from fairviz.data.reading.grid import unique_names
from fairviz.data.writing.spelling import Spelling

TRAINED_ON = "fairviz_trained_on"


@dataclass(frozen=True)
class TextColumn:
    """A column that was free text, and is given as cells."""

    treatment: str
    model: str  # the sentence model
    known: dict[str, np.ndarray]  # cells' embeddings; a topic's is its centre

    def vectors(self, cells: pd.Series) -> np.ndarray:
        texts = texts_of(cells)
        if new := [text for text in dict.fromkeys(texts) if text not in self.known]:
            self.known.update(zip(new, embed(new, self.model), strict=True))
        return np.array([self.known[text] for text in texts])


@dataclass(frozen=True)
class Release:
    """Each row is given as `after` at any strength above its level, and else as `before`.

    Those are the censor's output: a table's values, or codes. A censor with one strength gives
    the same table as both.
    """

    before: pd.DataFrame
    after: pd.DataFrame
    levels: np.ndarray
    carried: pd.DataFrame  # copied as they came
    original: pd.DataFrame | None = None  # the values that were read, if cells are returned
    starts_untouched: bool = False  # strength 0 is `original`
    is_untouched: bool = False  # its one strength is `original`
    learned_all_rows: bool = False  # its censor was trained on the test rows too
    column_sets: int = 0  # if columns are only dropped, how many sets of them were in question
    coarsened: dict[str, str] = field(default_factory=dict)  # what is done to a whole column
    restore: Callable[[np.ndarray], np.ndarray] | None = None  # codes to their features
    rebuild: Callable[[np.ndarray], pd.DataFrame] | None = None  # codes to the table that is given
    # From that table, its codes and their rows: the same, with what a code cannot carry put right.
    mend: Callable[[pd.DataFrame, np.ndarray, np.ndarray], pd.DataFrame] | None = None
    cells: Callable[[str], pd.Series] | None = None  # a column of `original`, as it came
    uniform: tuple[str, ...] = ()  # columns whose cells are all spelled one way
    column_order: tuple[str, ...] = ()  # other columns come last
    shuffle: np.ndarray | None = None  # the rows in the order in which they are written
    labels: pd.Series | None = None  # that go with the rows: file names, or a data frame's index
    cell_numbers: np.ndarray | None = None  # each row's, if the output is one of a few cells
    texts: dict[str, TextColumn] = field(default_factory=dict)
    shows_words: bool = False  # of the uncensored rows: their free text is read, besides embedded
    _spellings: dict[str, Spelling] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_spellings": {}}  # they hold closures, and are worked out again

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def has_strengths(self) -> bool:
        return self.before is not self.after

    @property
    def holds_rows_out(self) -> bool:
        """Whether its censor was trained on some rows, and never saw the test rows."""
        return not (self.learned_all_rows or self.is_untouched)

    @property
    def text_columns(self) -> list[str]:
        """Those that are still free text."""
        return [name for name, text in self.texts.items() if text.treatment != TOPIC]

    @property
    def topic_columns(self) -> list[str]:
        return [name for name, text in self.texts.items() if text.treatment == TOPIC]

    @property
    def row_order(self) -> np.ndarray:
        return np.arange(len(self)) if self.shuffle is None else self.shuffle

    def at(self, strength: float) -> "Release":
        """With that one strength."""
        if not self.has_strengths:
            return self
        if self.starts_untouched and not strength:
            assert self.original is not None
            plain = replace(
                self, uniform=(), coarsened={}, starts_untouched=False, is_untouched=True
            )
            return replace(plain, before=self.original, after=self.original)
        output = self.output(np.arange(len(self)), strength)
        return replace(self, before=output, after=output, starts_untouched=False)

    def output(self, rows: np.ndarray, strength: float) -> pd.DataFrame:
        if not self.has_strengths:
            return self.after.iloc[rows].reset_index(drop=True)
        places = np.arange(len(rows)) + len(rows) * (self.levels[rows] < strength)
        return self.versions(rows)[0].iloc[places].reset_index(drop=True)

    def versions(self, rows: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """The output of these rows in each of their versions in turn, and the row of each line."""
        tables = [self.before, self.after] if self.has_strengths else [self.after]
        output = pd.concat([table.iloc[rows] for table in tables], ignore_index=True)
        return output, np.tile(rows, len(tables))

    def values(self, output: pd.DataFrame) -> pd.DataFrame:
        """The censored columns that are given."""
        return self.rebuild(output.to_numpy()) if self.rebuild else output

    def own_cells(self, output: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
        """Those columns as they are written."""
        cells = self.values(output).copy(deep=False)
        if self.mend:
            return self.mend(cells, output.to_numpy(), rows)
        for name in cells:
            if spelling := self.spelling(name):
                cells[name] = spelling.rewritten(rows, cells[name], is_uniform=name in self.uniform)
        return cells

    def spelling(self, name: str) -> Spelling | None:
        """None for a column that is written as its values."""
        if self.cells is None or self.original is None or name not in self.original:
            return None
        if name in self.texts and self.texts[name].treatment != AS_IT_IS:
            return None
        if name not in self._spellings:
            self._spellings[name] = Spelling(self.cells(name), self.original[name])
        return self._spellings[name]

    def table(self, rows: np.ndarray, *, is_typed: bool = False) -> pd.DataFrame:
        """These rows of a release with one strength, with every column.

        `is_typed` is for a format that stores numbers and dates as such, and not their spelling.
        """
        output = self.output(rows, 1)
        own = self.own_cells(output, rows)
        if is_typed and self.cells:
            for name, values in output.select_dtypes(["number", "datetime", "timedelta"]).items():
                spelling = self.spelling(name)
                own[name] = spelling.exactly(own[name], values) if spelling else values
        elif is_typed and _is_embedding(own):
            own = own.astype(np.float32)  # which is all that a code holds
        table = pd.concat([own, self.carried.iloc[rows].reset_index(drop=True)], axis=1)
        places = {name: place for place, name in enumerate(self.column_order)}
        table = table.iloc[
            :, np.argsort([places.get(n, len(places)) for n in table], kind="stable")
        ]
        if table.columns.has_duplicates:  # a kept column can be named like a code
            table.columns = unique_names(list(table), [])
        return table

    def carrying(self, column: pd.Series) -> "Release":
        """With one more column."""
        if column.name in self.carried:
            return self
        return replace(self, carried=self.carried.assign(**{str(column.name): column.array}))


def _is_embedding(table: pd.DataFrame) -> bool:
    kinds = {dtype.kind for dtype in table.dtypes}
    is_numbered = all(str(name).rpartition(" ")[2].isdigit() for name in table)
    return is_numbered and kinds in ({"f"}, {"f", "i"})
