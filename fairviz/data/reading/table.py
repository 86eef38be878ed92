"""A user's table, and the data set that it makes once its columns have roles."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from fairviz.data.dataset import Dataset
from fairviz.data.reading.albums import (
    FILE,
    album_table,
    folder_columns,
    is_album,
    joined,
    open_album,
)
from fairviz.data.reading.arrays import ARRAYS
from fairviz.data.reading.columns import (
    ORDERED_KINDS,
    ColumnKind,
    Notation,
    Parsed,
    find_name,
    parse_column,
)
from fairviz.data.reading.dates import days
from fairviz.data.reading.grid import UNNAMED, CellError, naming_rows, row_name
from fairviz.data.reading.images import Tones, as_features, read_pixels
from fairviz.data.reading.profile import Profile, doubts, infer_notation, profile_column
from fairviz.data.reading.reader import Reader
from fairviz.data.reading.roles import HIGH, LOW, Grouping, Roles, default_cuts
from fairviz.errors import InputError
from fairviz.groups import MOST_CODED_OUTCOMES, MOST_OUTCOMES

Holds = Literal["cells", "embeddings", "images"]


@dataclass(frozen=True)
class Table:
    name: str
    n_rows: int
    profiles: dict[str, Profile]
    notation: Notation
    notes: list[str]
    cells: Callable[[str], pd.Series]  # one column, as text
    beside: tuple[str, ...] = ()  # columns that are not themselves censored, such as the groups'
    holds: Holds = "cells"
    pixels: Callable[[], np.ndarray] | None = None  # of the images
    row_numbers: Callable[[], np.ndarray | None] | None = None  # as a spreadsheet shows them
    tones: Tones = ()
    shrinking: str = ""  # says which images lost detail, which the user must accept

    @classmethod
    def read(cls, path: Path, sheet: str | None = None, groups: Path | None = None) -> "Table":
        """`groups` is a second file with more columns on the same rows or images."""
        if is_album(path):
            return cls._read_images(path, groups)
        reader = Reader(path, sheet)
        own = reader.table()
        text = joined(own, path.name, groups, reader.notes) if groups else own
        table = cls.of(path.name, text, reader.usual_decimal, reader.notes)
        table = replace(table, notation=replace(table.notation, delimiter=reader.delimiter))
        if not groups:  # two files may number their rows differently
            table = replace(table, row_numbers=reader.row_numbers)
        if path.suffix.lower() not in ARRAYS:
            return replace(table, beside=tuple(text.columns[own.shape[1] :]))
        vectors = [name for name in own if name.rpartition(" ")[2].isdigit() and " " in name]
        numeric = {name: replace(table.profiles[name], kind="number") for name in vectors}
        beside = tuple(text.columns.drop(vectors)) if vectors else ()
        return replace(table, profiles=table.profiles | numeric, beside=beside, holds="embeddings")

    @classmethod
    def _read_images(cls, path: Path, groups: Path | None) -> "Table":
        notes: list[str] = []
        with open_album(path) as album:
            text = album_table(album, groups, notes)
            if list(text) == [FILE]:
                raise InputError(
                    f"{album.name} does not say which group each image is in. Put each group in a "
                    "subfolder, or give a table of file names and groups (--groups)."
                )
            pixels = read_pixels(album, notes)
        table = cls.of(album.name, text, ".", notes)
        kinds: dict[str, ColumnKind] = dict.fromkeys(folder_columns(text), "category")
        kinds[FILE] = "identifier"
        profiles = {n: replace(p, kind=kinds.get(n, p.kind)) for n, p in table.profiles.items()}
        return replace(
            table,
            profiles=profiles,
            beside=tuple(text),
            holds="images",
            pixels=lambda: pixels.values,
            tones=pixels.tones,
            shrinking=pixels.shrinking,
        )

    @classmethod
    def of(cls, name: str, text: pd.DataFrame, decimal: str | None, notes: list[str]) -> "Table":
        profiles = {name: profile_column(cells) for name, cells in text.items()}
        notation = replace(infer_notation(text, decimal), divides_percent=True)
        return cls(
            name, len(text), profiles, notation, list(dict.fromkeys(notes)), text.__getitem__
        )

    @property
    def choosable(self) -> list[str]:
        """The columns that a user would give a role. An embedding's own are only numbered."""
        return list(self.beside if self.beside and self.holds != "cells" else self.profiles)

    @property
    def folder_levels(self) -> dict[str, str]:
        """Each column that a level of folders gives, with its first few names."""
        levels = {}
        for level in folder_columns(self.beside if self.holds == "images" else ()):
            names = sorted(set(self.cells(level).dropna()) - {""})
            levels[level] = ", ".join(names[:3]) + (", …" if names[3:] else "")
        return levels

    def find(self, name: str) -> str:
        return find_name(name, self.profiles, self.name)

    def only_columns(self) -> list[str]:
        """Every column, in a file that plainly holds nothing but groups."""
        names = [name for name in self.profiles if not self.is_index(name)]
        if len(names) > 3:
            raise InputError(f"Say which columns of {self.name} are protected (--protected).")
        return names

    def is_index(self, name: str) -> bool:
        """Such as pandas saves: it has no name, and tells the rows apart."""
        return name.startswith(UNNAMED) and self.profiles[name].distinct == self.n_rows

    def kind(self, name: str, roles: Roles) -> str:
        return dict(roles.kinds).get(name, self.profiles[name].kind)

    def notation_for(self, roles: Roles) -> Notation:
        return roles.notation.over(self.notation)

    def parse(self, name: str, roles: Roles, kind: str | None = None) -> Parsed:
        with naming_rows(self.row_name):
            return parse_column(
                self.cells(name), kind or self.kind(name, roles), self.notation_for(roles)
            )

    def row_name(self, position: int) -> str:
        if self.holds == "images":
            return f"the row for “{self.cells(FILE)[position]}”"
        return row_name(position, self.row_numbers() if self.row_numbers else None)

    def default_grouping(self, name: str, roles: Roles) -> Grouping:
        kind = self.kind(name, roles)
        if kind not in ("number", "date"):
            return Grouping(name)
        values = self.parse(name, roles).values
        cuts = default_cuts(days(values) // 1 if kind == "date" else values)
        return Grouping(name, cuts, cuts_dates=kind == "date" and bool(cuts))

    def groups(self, roles: Roles) -> pd.DataFrame:
        """Each row's label for each protected column, or NaN."""
        if not roles.protected:
            raise InputError("Choose at least one column to hide (--protected).")
        notation = self.notation_for(roles)
        for grouping in roles.protected:
            if grouping.merged:
                grouping.check(self.cells(grouping.name), notation)
        with naming_rows(self.row_name):
            return pd.DataFrame(
                {g.name: g.label(self.cells(g.name), notation) for g in roles.protected}
            )

    def units(self, roles: Roles) -> pd.Series | None:
        """An id that repeats keeps its rows together too."""
        if roles.split_by:
            labels = self.parse(roles.split_by, roles, "category").values
            return labels.mask(labels.isin(roles.nobody))
        return ids if roles.id and (ids := self._ids(roles.id)).duplicated().any() else None

    def values(self, name: str, roles: Roles) -> pd.Series:
        """Numbers, dates or times if the column reads as such, and else its cells as typed."""
        if self.kind(name, roles) in ORDERED_KINDS:
            with suppress(InputError):
                return self.parse(name, roles).values
        return self.cells(name)

    def is_scale(self, name: str, roles: Roles) -> bool:
        """Whether a column holds numbers that can be averaged or cut, and not a yes or no."""
        return self.kind(name, roles) == "number" and self.profiles[name].distinct > 2

    def is_amount(self, name: str | None, roles: Roles) -> bool:
        if not name or self.kind(name, roles) != "number":
            return False
        return self.profiles[name].distinct > MOST_CODED_OUTCOMES

    def favourable_answers(self, roles: Roles) -> list[str]:
        """What the user can name as the outcome that people want."""
        if not roles.target or self.holds == "images":
            return []
        if roles.target_is_amount:
            return [HIGH, LOW]
        return sorted(self.parse(roles.target, roles, "category").values.dropna().unique())

    def _ids(self, name: str) -> pd.Series:
        ids = self.cells(name).str.strip()
        if (is_empty := ids.fillna("") == "").any():
            with naming_rows(self.row_name):
                raise CellError(
                    f"{is_empty.sum():,} row(s) have no “{name}”, and the first is",
                    is_empty.argmax(),
                    ". Each row needs its person's id.",
                )
        return ids

    def dataset(self, roles: Roles) -> Dataset:
        protected = self.groups(roles)
        _check_roles(roles)
        parsed = [self.parse(grouping.name, roles, grouping.kind) for grouping in roles.protected]
        notes = [note for each in parsed for note in each.report_notes]
        if count := int(protected.isna().any(axis=1).sum()):
            notes.append(f"{count:,} row(s) with no protected value are not trained on or audited.")
        if roles.split_by:
            fate = "carried as it is" if roles.split_by in roles.carried else "left out"
            notes.append(
                f"Rows with the same “{roles.split_by}” stay together, so that nobody is both "
                f"trained and tested on. That column is {fate}."
            )
        scales = {n: self.values(n, roles) for n in protected if self.is_scale(n, roles)}
        rows = self._images(protected) if self.pixels else self._rows(roles, protected)
        dataset = replace(
            rows,
            notes=self.notes + notes + rows.notes,
            groupings=list(roles.protected),
            protected_numbers=pd.DataFrame(scales).select_dtypes("number"),
            units=self.units(roles),
            ids=self._ids(roles.id) if roles.id else None,
            carried=pd.DataFrame({name: self.cells(name) for name in roles.carried}),
            carried_values=pd.DataFrame({name: self.values(name, roles) for name in roles.carried}),
            carried_texts=[name for name in roles.carried if self.kind(name, roles) == "text"],
            carried_identifiers=[
                name
                for name in roles.carried
                if name == roles.id or self.kind(name, roles) == "identifier"
            ],
            column_order=list(self.profiles),
            notation=self.notation_for(roles),
        )
        dataset = self._with_target(dataset, roles) if roles.target else dataset
        return dataset.favouring(roles.favourable)

    def _images(self, protected: pd.DataFrame) -> Dataset:
        assert self.pixels
        pixels, attribute = self.pixels(), " and ".join(protected)
        return Dataset(
            self.name,
            "images",
            as_features(pixels),
            protected,
            "an image's group" if folder_columns([attribute]) else attribute,
            image_shape=pixels.shape[1:],
            tones=self.tones,
            file_names=self.cells(FILE),
            row_labels=self.cells(FILE).rename("a file's name"),
        )

    def _rows(self, roles: Roles, protected: pd.DataFrame) -> Dataset:
        taken = {*protected, roles.target, roles.split_by, roles.id, *roles.left_out}
        taken |= {*roles.carried, *self.beside}
        kinds = {name: self.kind(name, roles) for name in self.profiles if name not in taken}
        parsed = {n: self.parse(n, roles) for n, kind in kinds.items() if kind != "identifier"}
        parsed = {name: column for name, column in parsed.items() if column.values.notna().any()}
        if not parsed:
            raise InputError(
                "No columns are left to censor. Leave fewer out, or check their kinds."
            )
        notes = [note for each in parsed.values() for note in each.report_notes]
        if unused := [name for name in kinds if name not in parsed]:
            notes.append(f"Left out as identifiers or empty: {', '.join(unused)}.")
        if self.holds == "cells":
            numeric = (name for name in parsed if kinds[name] == "number")
            notes += doubts({name: parsed[name].values for name in numeric}, dict(roles.kinds))
        texts = [name for name in parsed if kinds[name] == "text"]
        return Dataset(
            self.name,
            "text" if len(texts) == len(parsed) else "table",
            pd.DataFrame({name: column.values for name, column in parsed.items()}, copy=False),
            protected,
            " and ".join(protected),
            text_columns=texts,
            notes=notes,
            is_embedding=self.holds == "embeddings",
            cells=self.cells,
        )

    def _with_target(self, dataset: Dataset, roles: Roles) -> Dataset:
        assert roles.target
        amounts = self.parse(roles.target, roles).values if roles.target_is_amount else None
        if amounts is None:
            target = self.parse(roles.target, roles, "category").values
        else:
            halves = Grouping(roles.target, default_cuts(amounts) or (amounts.max(),))
            target = halves.label(amounts, Notation())
        labelled = target[dataset.protected.notna().all(axis=1)].dropna()
        if not 2 <= labelled.nunique() <= MOST_OUTCOMES:
            raise InputError(
                f"The target “{target.name}” has {labelled.nunique():,} different value(s); "
                f"expected 2 to {MOST_OUTCOMES} classes, or numbers."
            )
        for name, groups in dataset.protected.items():
            pairs = pd.DataFrame({"target": labelled, "group": groups}).dropna().drop_duplicates()
            if len(pairs) == pairs["target"].nunique() == pairs["group"].nunique():
                raise InputError(
                    f"The target “{target.name}” is the same as the protected column “{name}”, "
                    "so one cannot be hidden and the other kept."
                )
        count = int(target.isna().sum())
        notes = [f"{count:,} row(s) with no target still count for the audit."] if count else []
        return replace(dataset, target=target, amounts=amounts, notes=dataset.notes + notes)


def _check_roles(roles: Roles) -> None:
    protected = [grouping.name for grouping in roles.protected]
    if roles.target in protected:
        raise InputError(f"“{roles.target}” cannot be both the target and a protected column.")
    if roles.split_by in protected:
        raise InputError(f"“{roles.split_by}” is protected, so rows cannot be split by it.")
    if roles.id in protected:
        raise InputError(f"“{roles.id}” is protected, so it cannot be the id.")
    if both := set(protected) & set(roles.carried):
        raise InputError(f"“{both.pop()}” is protected, so it cannot be carried into downloads.")
    if both := set(roles.left_out) & set(roles.carried):
        raise InputError(f"“{both.pop()}” cannot be both left out and carried into downloads.")
