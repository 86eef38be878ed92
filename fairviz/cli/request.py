"""Command-line options turned into a description of the data."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from fairviz.cli.terminal import tell
from fairviz.data.catalog import SOURCES, load, resolved
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, MULTILINGUAL_MODEL, Dataset, DataSpec
from fairviz.data.reading.albums import FILE
from fairviz.data.reading.columns import KINDS, Notation, find_name
from fairviz.data.reading.grid import name_key
from fairviz.data.reading.identifiers import with_people
from fairviz.data.reading.images import check_shrinking
from fairviz.data.reading.roles import Grouping, Roles, check_has_outcomes, find_answer
from fairviz.data.reading.table import Table
from fairviz.data.uploads import Upload
from fairviz.data.writing.files import check_destination
from fairviz.errors import InputError
from fairviz.model.keys import keep_key

_PUBLISHED_NAMES = {"marital": "marital status", "y": "subscription", "two_year_recid": "rearrest"}


def sentence_model(option: str | None) -> str:
    return MULTILINGUAL_MODEL if option == "multilingual" else option or DEFAULT_TEXT_MODEL


def notation(
    decimal: str | None, dates: str | None, not_missing: list[str] | None = None
) -> Notation:
    day_first = None if dates is None else dates == "day-first"
    mark = {"point": ".", "comma": ","}.get(decimal or "")
    return Notation(mark, day_first, tuple(not_missing or ()))


def assignments(texts: list[str] | None, option: str) -> list[tuple[str, str]]:
    if bad := [text for text in texts or [] if "=" not in text]:
        raise InputError(f"Got {option} {bad[0]}; expected NAME=VALUE.")
    return [(text.rpartition("=")[0], text.rpartition("=")[2].strip()) for text in texts or []]


def key_from(path: Path | None) -> bytes | None:
    """The file is made if it is absent."""
    if path and not path.exists():
        check_destination(path)
        tell([f"Making the key {path}. Keep it secret, and give it to `fairviz apply`."])
    return keep_key(path) if path else None


def favourable_hint(dataset: Dataset) -> list[str]:
    if dataset.target is None or dataset.favourable is not None or dataset.kind == "images":
        return []
    name = dataset.target.name
    return [f"To see how each group would fare, say which “{name}” people want (--favourable)."]


def _check_one_level(table: Table, levels: list[str]) -> None:
    if len(levels) > 1:
        choices = (f'--protected "{name}" for {table.folder_levels[name]}' for name in levels)
        raise InputError(
            f"More than one level of folders in {table.name} could be the groups. "
            f"Give {'; or '.join(choices)}."
        )


@dataclass(frozen=True)
class Request:
    notation: Notation
    protected: list[str] | None = None
    target: str | None = None
    text: list[str] | None = None
    drop: list[str] | None = None
    keep: list[str] | None = None
    kind: list[str] | None = None
    cut: list[str] | None = None
    merge: list[str] | None = None
    split_by: str | None = None
    id: str | None = None
    favourable: str | None = None
    shrink: bool | None = None  # whether images may come back smaller; None if none come back

    def data_spec(
        self,
        source: str,
        sheet: str | None,
        groups: Path | None = None,
        text_model: str | None = None,
    ) -> DataSpec:
        """A file is copied among the uploads, so that its runs open in the app."""
        spec = self._built_in(source) if source in SOURCES else self._file(source, sheet, groups)
        return replace(spec, text_model=sentence_model(text_model))

    def _file(self, source: str, sheet: str | None, groups: Path | None) -> DataSpec:
        if not Path(source).exists():
            raise InputError(f"{source} is neither a file nor one of {', '.join(SOURCES)}.")
        upload = Upload.add(Path(source), sheet, groups)
        table = upload.table()
        roles = with_people(table, self._for_groups_beside(table).roles(table))
        if roles.favourable is not None:  # so that a mistyped one is not kept for the app
            check_has_outcomes(table.holds, has_target=bool(roles.target))
            find_answer(roles.favourable, roles.target or "", table.favourable_answers(roles))
        check_shrinking(table.shrinking, is_accepted=self.shrink is not False)
        if roles.protected and (self.shrink or not table.shrinking):  # or else the app asks
            upload.confirm(roles)
        return DataSpec(upload.source, roles=roles)

    def _for_groups_beside(self, table: Table) -> "Request":
        """A lone column of groups needs no naming. Named subfolders are hidden among the rest."""
        others = [name for name in table.beside if name not in (FILE, self.target)]
        others = [name for name in others if not table.is_index(name)]
        levels = table.folder_levels
        others = [name for name in others if name not in levels] or others
        if not self.protected:
            _check_one_level(table, [name for name in others if name in levels])
            return replace(self, protected=others) if len(others) == 1 else self
        named = set(self.protected)
        folders = {level: set(table.cells(level)) - {""} for level in levels}
        holding = [level for level in levels if named < folders[level] - set(table.profiles)]
        if not holding:
            return self
        _check_one_level(table, holding)
        rest = ",".join(sorted(folders[holding[0]] - named))
        return replace(self, protected=holding, merge=[f"{holding[0]}={rest}"])

    def roles(self, table: Table) -> Roles:
        kinds = {table.find(name): kind for name, kind in assignments(self.kind, "--kind")}
        kinds |= {table.find(name): "text" for name in self.text or []}
        if bad := set(kinds.values()) - set(KINDS):
            raise InputError(f"Got the kind {bad.pop()!r}; expected one of {', '.join(KINDS)}.")
        roles = Roles(
            target=self.target and table.find(self.target),
            left_out=tuple(map(table.find, self.drop or [])),
            carried=tuple(map(table.find, self.keep or [])),
            split_by=self.split_by and table.find(self.split_by),
            id=self.id and table.find(self.id),
            kinds=tuple(kinds.items()),
            favourable=self.favourable,
        ).reading(self.notation)
        groupings = {
            n: table.default_grouping(n, roles) for n in map(table.find, self.protected or [])
        }
        for name, points in assignments(self.cut, "--cut"):
            name = find_name(name, groupings, "The list of protected columns")
            groupings[name] = groupings[name].cut_at(points.split(","))
        for name, labels in assignments(self.merge, "--merge"):
            name = find_name(name, groupings, "The list of protected columns")
            groupings[name] = Grouping.merging(name, [*groupings[name].sets, labels.split(",")])
        is_amount = table.is_amount(roles.target, roles)
        return replace(roles, protected=tuple(groupings.values()), target_is_amount=is_amount)

    def audit_roles(
        self, table: Table, groups_file: Table | None
    ) -> tuple[Roles, pd.DataFrame, pd.Series | None]:
        """The table's roles, and each row's groups and unit, from their own file if any."""
        if groups_file is None:
            roles = self.roles(table)
            return roles, table.groups(roles), table.units(roles)
        is_own = name_key(self.split_by) in map(name_key, table.profiles)
        own = replace(self, protected=None, cut=None, merge=None, split_by=None)
        theirs = Request(self.notation, self.protected, cut=self.cut, merge=self.merge)
        if is_own:
            own = replace(own, split_by=self.split_by)
        else:
            theirs = replace(theirs, split_by=self.split_by)
        if not self.protected:
            names = [
                n for n in groups_file.only_columns() if name_key(n) != name_key(self.split_by)
            ]
            theirs = replace(theirs, protected=names)
        roles, their_roles = own.roles(table), theirs.roles(groups_file)
        units = table.units(roles) if is_own else groups_file.units(their_roles)
        return roles, groups_file.groups(their_roles), units

    def _built_in(self, source: str) -> DataSpec:
        for option in ("text", "drop", "kind", "cut", "merge", "split_by", "id"):
            if getattr(self, option):
                raise InputError(f"--{option.replace('_', '-')} is for files, not built-in sets.")
        protected = tuple(_PUBLISHED_NAMES.get(name, name) for name in self.protected or [])
        is_digit = (
            SOURCES[source].kind == "images" and len(protected) == 1 and protected[0].isdigit()
        )
        spec = (
            DataSpec(source, digit=int(protected[0])) if is_digit else DataSpec(source, protected)
        )
        for name in filter(None, [self.target, *(self.keep or [])]):
            target = load(spec).target
            if target is None or target.name != _PUBLISHED_NAMES.get(name, name):
                expected = "it has none" if target is None else f"expected “{target.name}”"
                raise InputError(f"Got “{name}” as the target of {source}; {expected}.")
        return replace(resolved(spec), carry_target=bool(self.keep), favourable=self.favourable)
