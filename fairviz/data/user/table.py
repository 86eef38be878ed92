"""A user's table, and the data set that it makes once its columns have roles."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fairviz.data.dataset import Dataset
from fairviz.data.user.columns import Notation, Parsed, find_name, parse_column
from fairviz.data.user.grouping import Grouping, default_cuts
from fairviz.data.user.profile import Profile, infer_notation, profile_column
from fairviz.data.user.reading import Reader
from fairviz.data.user.roles import Roles
from fairviz.errors import InputError
from fairviz.groups import MOST_CODED_OUTCOMES, MOST_OUTCOMES


@dataclass(frozen=True)
class Table:
    name: str
    n_rows: int
    profiles: dict[str, Profile]
    notation: Notation
    notes: list[str]
    cells: Callable[[str], pd.Series]  # one column, as text

    @classmethod
    def read(cls, path: Path, sheet: str | None = None) -> "Table":
        reader = Reader(path, sheet)
        text = reader.table()
        profiles = {name: profile_column(cells) for name, cells in text.items()}
        notation, notes = (
            infer_notation(text, reader.usual_decimal),
            list(dict.fromkeys(reader.notes)),
        )
        return cls(path.name, len(text), profiles, notation, notes, text.__getitem__)

    def find(self, name: str) -> str:
        return find_name(name, self.profiles, self.name)

    def only_columns(self) -> list[str]:
        """Every column, in a file that plainly holds nothing but groups."""
        if len(self.profiles) > 3:
            raise InputError(f"Say which columns of {self.name} are protected (--protected).")
        return list(self.profiles)

    def kind(self, name: str, roles: Roles) -> str:
        return dict(roles.kinds).get(name, self.profiles[name].kind)

    def notation_for(self, roles: Roles) -> Notation:
        return Notation(roles.decimal, roles.day_first).over(self.notation)

    def parse(self, name: str, roles: Roles, kind: str | None = None) -> Parsed:
        return parse_column(
            self.cells(name), kind or self.kind(name, roles), self.notation_for(roles)
        )

    def default_grouping(self, name: str, roles: Roles) -> Grouping:
        if self.kind(name, roles) != "number":
            return Grouping(name)
        return Grouping(name, default_cuts(self.parse(name, roles).values))

    def groups(self, roles: Roles) -> pd.DataFrame:
        """Each row's label for each protected column, or NaN."""
        if not roles.protected:
            raise InputError("Choose at least one column to hide (--protected).")
        notation = self.notation_for(roles)
        for grouping in roles.protected:
            if grouping.merged:
                grouping.check(self.cells(grouping.name), notation)
        return pd.DataFrame(
            {g.name: g.label(self.cells(g.name), notation) for g in roles.protected}
        )

    def units(self, roles: Roles) -> pd.Series | None:
        """An id that repeats keeps its rows together too."""
        if roles.split_by:
            return self.parse(roles.split_by, roles, "category").values
        return ids if roles.id and (ids := self._ids(roles.id)).duplicated().any() else None

    def values(self, name: str, roles: Roles) -> pd.Series:
        """Numbers or dates if the column reads as such, and else its cells as typed."""
        if self.kind(name, roles) in ("number", "date"):
            with suppress(InputError):
                return self.parse(name, roles).values
        return self.cells(name)

    def is_amount(self, name: str | None, roles: Roles) -> bool:
        if not name or self.kind(name, roles) != "number":
            return False
        return self.profiles[name].distinct > MOST_CODED_OUTCOMES

    def _ids(self, name: str) -> pd.Series:
        ids = self.cells(name).str.strip()
        if missing := int((ids.fillna("") == "").sum()):
            raise InputError(
                f"{missing:,} row(s) have no “{name}”. Each row needs its person's id."
            )
        return ids

    def dataset(self, roles: Roles) -> Dataset:
        protected = self.groups(roles)
        _check_roles(roles)
        taken = {
            *protected,
            roles.target,
            roles.split_by,
            roles.id,
            *roles.left_out,
            *roles.carried,
        }
        kinds = {name: self.kind(name, roles) for name in self.profiles if name not in taken}
        parsed = {n: self.parse(n, roles) for n, kind in kinds.items() if kind != "identifier"}
        parsed = {name: column for name, column in parsed.items() if column.values.notna().any()}
        if not parsed:
            raise InputError(
                "No columns are left to censor. Leave fewer out, or check their kinds."
            )

        labels = [
            self.parse(g.name, roles, "number" if g.cuts else "category") for g in roles.protected
        ]
        notes = self.notes + [note for each in (*labels, *parsed.values()) for note in each.notes]
        if unused := [name for name in kinds if name not in parsed]:
            notes.append(f"Left out as identifiers or empty: {', '.join(unused)}.")
        if count := int(protected.isna().any(axis=1).sum()):
            notes.append(f"{count:,} row(s) with no protected value are not trained on or audited.")
        texts = [name for name in parsed if kinds[name] == "text"]
        dataset = Dataset(
            self.name,
            "text" if len(texts) == len(parsed) else "table",
            pd.DataFrame({name: column.values for name, column in parsed.items()}, copy=False),
            protected,
            attribute=" and ".join(protected),
            text_columns=texts,
            notes=notes,
            groupings=list(roles.protected),
            units=self.units(roles),
            ids=self._ids(roles.id) if roles.id else None,
            carried=pd.DataFrame({name: self.cells(name) for name in roles.carried}),
            carried_values=pd.DataFrame({name: self.values(name, roles) for name in roles.carried}),
            carried_texts=[name for name in roles.carried if self.kind(name, roles) == "text"],
            column_order=list(self.profiles),
        )
        return self._with_target(dataset, roles) if roles.target else dataset

    def _with_target(self, dataset: Dataset, roles: Roles) -> Dataset:
        assert roles.target
        amounts = self.parse(roles.target, roles).values if roles.target_is_amount else None
        if amounts is None:
            target = self.parse(roles.target, roles, "category").values
        else:
            halves = Grouping(roles.target, default_cuts(amounts) or (amounts.max(),))
            target = halves.label(amounts, Notation())
            dataset = replace(dataset, amounts=amounts, favourable=target[amounts.idxmax()])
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
        return replace(dataset, target=target, notes=dataset.notes + notes)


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
