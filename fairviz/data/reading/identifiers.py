"""The roles that a table's people give it: which columns name them, and which rows are theirs."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from fairviz.data.reading import people
from fairviz.data.reading.columns import present
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Table

_MOST_MIXED_ROWS = 10  # for each value; with more, and of several groups, it is a shop or a clerk
_NEARLY_ALL = 0.9  # different values for each row, since a few people are listed twice


def with_people(table: Table, roles: Roles) -> Roles:
    """With what the user did not say. It is stored with a run, which is thus always read alike."""
    roles = with_identifiers(roles, hidden_identifiers(table, roles))
    roles = with_unit(table, roles, roles.split_by or proposed_unit(table, roles))
    return replace(roles, id=roles.id or proposed_id(table, roles))


def hidden_identifiers(table: Table, roles: Roles) -> list[str]:
    """The columns that name people, though they were proposed as labels or numbers."""
    if not roles.protected:
        return []
    chosen = dict(roles.kinds)
    names = [n for n in _free_columns(table, roles) if n not in chosen and _could_name(table, n)]
    groups = table.groups(roles) if names else None
    return [name for name in names if people.names_people(table.cells(name), groups)]


def with_identifiers(roles: Roles, names: list[str]) -> Roles:
    return replace(roles, kinds=(*roles.kinds, *((name, "identifier") for name in names)))


def proposed_unit(table: Table, roles: Roles) -> str | None:
    """The identifier that best shows which rows are one person's, if any has several."""
    if not roles.protected or (roles.id and _repeats(table, roles.id)):
        return None
    ranks = {
        name: rank
        for name in _free_columns(table, roles)
        if table.kind(name, roles) == "identifier" and _repeats(table, name)
        if (rank := _rank_as_unit(table, roles, name))
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _rank_as_unit(table: Table, roles: Roles, name: str) -> tuple[int, int] | None:
    """Lowest first. To split by what is no person, such as a school, would hide its leak."""
    if people.names_things(name):
        return None
    cells, profile = present(table.cells(name)), table.profiles[name]
    is_personal = people.looks_personal(cells)
    is_own = not people.is_shared_name(cells) and people.keeps_to_one_group(
        cells, table.groups(roles)
    )
    if name in roles.carried and not (is_own and (is_personal or profile.kind == "identifier")):
        return None
    if is_own:
        return 0, profile.distinct  # a customer comes before each of their orders
    is_fine = profile.distinct >= max(people.FEWEST_UNNAMED, len(cells) / _MOST_MIXED_ROWS)
    return (1, -profile.distinct) if is_fine and (is_personal or name.lower() == "id") else None


def with_unit(table: Table, roles: Roles, name: str | None) -> Roles:
    nobody: list[str] = []
    if name and roles.protected and table.kind(name, roles) == "identifier":
        cells = table.parse(name, roles, "category").values.dropna()
        nobody = people.placeholders(cells, table.groups(roles))
    return replace(roles, split_by=name, nobody=tuple(nobody))


def proposed_id(table: Table, roles: Roles) -> str | None:
    """The column that tells whose each row is: that of their rows, or else one that is released."""
    if not roles.protected or table.holds == "images":
        return None
    unit = roles.split_by
    is_whole = unit and _names_every_row(table, roles, unit) and not roles.nobody
    if unit and is_whole and people.keeps_to_one_group(table.cells(unit), table.groups(roles)):
        return unit
    return next((name for name in roles.carried if _tells_rows_apart(table, roles, name)), None)


def likely_key(table: Table, roles: Roles) -> str | None:
    """Such as a staff number, by which a download can be joined to its owner's other tables."""
    names = (n for n in _free_columns(table, roles) if n not in roles.left_out)
    distinct = (name for name in names if _tells_rows_apart(table, roles, name))
    keys = (name for name in distinct if people.is_key(table.cells(name)))
    return next(keys, None) if table.holds != "images" else None


def _names_every_row(table: Table, roles: Roles, name: str) -> bool:
    return table.kind(name, roles) == "identifier" and not table.profiles[name].missing


def _tells_rows_apart(table: Table, roles: Roles, name: str) -> bool:
    is_distinct = table.profiles[name].distinct >= _NEARLY_ALL * table.n_rows
    return is_distinct and _names_every_row(table, roles, name)


def _free_columns(table: Table, roles: Roles) -> Iterator[str]:
    taken = {roles.target, *(grouping.name for grouping in roles.protected)}
    return (name for name in table.choosable if name not in taken)


def _could_name(table: Table, name: str) -> bool:
    """Without reading the column, since a table may have thousands."""
    profile = table.profiles[name]
    if profile.distinct < people.FEWEST_NAMED:
        return False
    if profile.kind == "number":
        return people.could_number_people(name, pd.Series(profile.examples, dtype="str"))
    return profile.kind == "category"


def _repeats(table: Table, name: str) -> bool:
    profile = table.profiles[name]
    return profile.distinct < table.n_rows - profile.missing
