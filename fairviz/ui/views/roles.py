"""Saying what the columns of a file are for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import split_rows
from fairviz.data.reading import identifiers
from fairviz.data.reading.columns import KINDS
from fairviz.data.reading.people import is_key
from fairviz.data.reading.roles import Grouping, Roles, find_answer
from fairviz.data.reading.table import Table
from fairviz.data.uploads import Upload
from fairviz.errors import InputError
from fairviz.groups import FEWEST_GROUP_ROWS, MOST_OUTCOMES
from fairviz.jobs.queue import delete_upload
from fairviz.store.runs import runs_of
from fairviz.ui.shared.layout import go_to, showing_errors
from fairviz.ui.shared.text import for_page, literal
from fairviz.ui.shared.view import view
from fairviz.ui.views.upload import choose_notation

_FOLD = "More about the columns"


def edit_roles(upload: Upload) -> None:
    table, saved = upload.table(), upload.roles()
    with st.expander("What each column is for", expanded=saved is None), showing_errors():
        _offer_form(upload, table, saved)
    with st.popover("Delete this data set", icon=":material/delete:"), showing_errors():
        count = len(runs_of(upload.source))
        st.markdown(f"This removes fairviz's copy of the file, its caches and its {count} run(s).")
        if st.button("Delete them for good", type="primary"):
            delete_upload(upload.source)
            st.cache_resource.clear()
            go_to("Data", data=None, run=None)


def _offer_form(upload: Upload, table: Table, saved: Roles | None) -> None:
    key, notes = upload.source, view().notes
    top = st.container()  # the roles depend on the kinds, but matter more to the reader
    problem = st.container()  # above the fold, which is long
    is_open = bool(notes.get(f"unfolded-{key}"))
    fold = st.expander(_FOLD, expanded=is_open)
    others, is_confirmed = fold.container(), False
    try:
        with fold:
            roles = _choose_kinds(table, saved or Roles(), key)
        roles = _choose_roles(table, roles, key, top)
        with others:
            roles = _choose_other_roles(table, roles, key)
            roles = _choose_people(table, roles, saved, key)
            roles = _choose_id(table, roles, saved, key)
        top.caption(literal(_summary(table, roles)))
        is_ready = _accepts_size(table, saved, key) and roles.protected
        is_confirmed = st.button("Confirm the columns", type="primary", disabled=not is_ready)
        if is_confirmed or notes.pop("confirm-again", False):
            with st.spinner("Checking the columns…"):
                split_rows(table.dataset(roles), DataSpec(key))
            upload.confirm(roles)
            st.rerun()
    except InputError as error:
        names_a_box = for_page(error) != error.message
        if names_a_box and not is_open:  # say it again, with the box in sight
            notes.update({f"unfolded-{key}": True, "confirm-again": is_confirmed})
            st.rerun()
        with problem if is_open else st.container(), showing_errors():
            raise


def _summary(table: Table, roles: Roles) -> str:
    """What the fold holds that the user would not expect."""
    if not roles.protected:
        return "Choose at least one column to hide."
    used = {roles.target, *roles.carried, *(grouping.name for grouping in roles.protected)}
    unused = [
        name
        for name in table.choosable
        if name not in used and (name in roles.left_out or table.kind(name, roles) == "identifier")
    ]
    parts = {"Left out": unused, "Carried through": roles.carried}
    sentences = [f"{what}: {', '.join(names)}." for what, names in parts.items() if names]
    if roles.id:
        sentences.append(f"The same “{roles.id}” always gets the same answer.")
    if roles.split_by:
        sentences.append(f"Rows with the same “{roles.split_by}” are kept together.")
    return " ".join(sentences)


def _accepts_size(table: Table, saved: Roles | None, key: str) -> bool:
    """Roles are saved only once it is accepted."""
    if not table.shrinking:
        return True
    st.warning(table.shrinking, icon=":material/photo_size_select_small:")
    return st.checkbox("Shrink larger images to that size", bool(saved), key=f"{key}-shrink")


def _choose_kinds(table: Table, roles: Roles, key: str) -> Roles:
    st.markdown("Check the kind of each column. Identifiers are left out.")
    proposed = pd.DataFrame(
        {
            "Column": name,
            "Kind": table.kind(name, roles),
            "Missing": profile.missing,
            "Different values": profile.distinct,
            "Examples": " · ".join(profile.examples),
        }
        for name, profile in table.profiles.items()
        if name in table.choosable
    )
    edited = st.data_editor(
        proposed,
        hide_index=True,
        height=min(320, 38 + 35 * len(proposed)),
        disabled=[name for name in proposed if name != "Kind"],
        column_config={"Kind": st.column_config.SelectboxColumn(options=KINDS, required=True)},
        key=f"{key}-kinds",
    )
    pairs = zip(edited["Column"], edited["Kind"], strict=True)
    earlier = dict(roles.kinds)  # such a choice stands, even where it is the proposed kind
    kinds = tuple((n, kind) for n, kind in pairs if n in earlier or kind != table.profiles[n].kind)
    return replace(roles, kinds=kinds).reading(choose_notation(roles.notation, key))


def _choose_roles(table: Table, roles: Roles, key: str, place: DeltaGenerator) -> Roles:
    """What to hide, and what to predict."""
    earlier = {grouping.name: grouping for grouping in roles.protected}
    left, right = place.columns(2, gap="large")
    with left:
        hidden = _choose_hidden(table, list(earlier), key)
        groupings = tuple(choose_grouping(table, roles, n, earlier.get(n), key) for n in hidden)
    with right:
        help = "The target: labels or amounts. Optional."
        target = _choose_column(table, "Outcome to predict", roles.target, help, key)
        roles = _with_target(table, roles, target, key)
    return replace(roles, protected=groupings)


def _choose_column(
    table: Table, label: str, current: str | None, help: str, key: str
) -> str | None:
    names = table.choosable
    index = names.index(current) if current else None
    return st.selectbox(label, names, index, placeholder="None", help=help, key=f"{key}-{label}")


def _choose_other_roles(table: Table, roles: Roles, key: str) -> Roles:
    def several(label: str, current: tuple[str, ...], help: str) -> tuple[str, ...]:
        shown = st.multiselect(
            label, table.choosable, current, placeholder="None", help=help, key=f"{key}-{label}"
        )
        return tuple(shown)

    left, right = st.columns(2, gap="large")
    with left:
        left_out = several("Columns to leave out", roles.left_out, "Neither used nor downloaded.")
    with right:
        carried = several(
            "Columns to carry through",
            tuple(name for name in roles.carried if name != roles.id),
            "Copied into downloads, uncensored. A table's other columns are repaired around them.",
        )
    return replace(roles, left_out=left_out, carried=carried)


def _choose_id(table: Table, roles: Roles, saved: Roles | None, key: str) -> Roles:
    """A key, such as a staff number, is put in the download. A name or an address is not."""
    proposed = roles.id or identifiers.proposed_id(table, roles)
    if not (proposed or saved):
        proposed = identifiers.likely_key(table, roles)
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    with left:
        person = _choose_column(
            table,
            "Give the same answer to the same",
            proposed,
            "A column that names each row's person. Random changes then follow from it and from "
            "a secret key kept with the run, so a second release of a row equals the first.",
            f"{key}-{proposed}",
        )
    roles = replace(roles, id=person)
    if not person or person in (*roles.left_out, *roles.carried):
        return roles
    if saved and person == saved.id:
        is_shown = person in saved.carried
    else:
        is_shown = person != proposed or is_key(table.cells(person))
    label = literal(f"Put {person} in the download")
    if right.checkbox(label, is_shown, key=f"{key}-shows-{person}"):
        return replace(roles, carried=(*roles.carried, person))
    return roles


def _choose_hidden(table: Table, current: list[str], key: str) -> list[str]:
    levels = table.folder_levels
    return st.multiselect(
        "Columns to hide" + (": which folders are the groups?" if len(levels) > 1 else ""),
        table.choosable,
        current,
        format_func=lambda name: f"{name} ({levels[name]})" if name in levels else name,
        placeholder="None",
        help="Several form their intersections.",
        key=f"{key}-Columns to hide",
    )


def _with_target(table: Table, roles: Roles, target: str | None, key: str) -> Roles:
    """Asks which outcome is favourable. Only the user's own earlier answer is filled in."""
    earlier = roles.favourable if target == roles.target else None
    is_amount = table.is_amount(target, roles)
    roles = replace(roles, target=target, target_is_amount=is_amount, favourable=None)
    answers, index = table.favourable_answers(roles), None
    if not (target and 2 <= len(answers) <= MOST_OUTCOMES):
        return roles
    with suppress(InputError):
        index = answers.index(find_answer(earlier, target, answers)) if earlier else None
    favourable = st.selectbox(
        literal(f"Which {target} do people want?"),
        answers,
        index,
        placeholder="None, or not sure",
        help="With an answer, you also see how often each group would get a yes.",
        key=f"{key}-favourable-{target}-{is_amount}",
    )
    return replace(roles, favourable=favourable)


def _choose_people(table: Table, roles: Roles, saved: Roles | None, key: str) -> Roles:
    """What is proposed here depends on the groups, so it is part of each box's key."""
    left, right = st.columns(2, gap="large")
    if found := identifiers.hidden_identifiers(table, roles):
        named = right.multiselect(
            "Columns that name people",
            found,
            found,
            placeholder="None",
            help="Each value seems to belong to one person, so these are left out unless carried.",
            key=f"{key}-people-{found}",
        )
        others = [(name, table.profiles[name].kind) for name in found if name not in named]
        roles = identifiers.with_identifiers(replace(roles, kinds=(*roles.kinds, *others)), named)
    is_settled = saved and (saved.split_by or saved.protected == roles.protected)
    unit = roles.split_by if is_settled else identifiers.proposed_unit(table, roles)
    names = [None, *table.choosable]
    unit = left.selectbox(
        "Keep rows together by",
        names,
        names.index(unit),
        help="Such as a customer number, so that nobody is both trained and tested on.",
        key=f"{key}-unit-{unit}",
    )
    return identifiers.with_unit(table, roles, unit)


def choose_grouping(
    table: Table, roles: Roles, name: str, earlier: Grouping | None, key: str
) -> Grouping:
    grouping, key = earlier or table.default_grouping(name, roles), f"{key}-grouping-{name}"
    has_bands = bool(grouping.cuts) and table.kind(name, roles) == grouping.kind
    # A few numbers, such as stars, are the groups themselves unless they are cut.
    is_optional = table.is_scale(name, roles) and not table.default_grouping(name, roles).cuts
    if has_bands or is_optional:
        typed = st.text_input(
            literal(f"Cut {name} at"),
            "; ".join(grouping.typed_cuts) if has_bands else "",
            placeholder="Not cut: each number is a group" if is_optional else None,
            help="Each number or date starts a new group. Separate them with semicolons or spaces.",
            key=f"{key}-cuts",
        )
        cuts = [part.rstrip(",") for part in typed.replace(";", " ").split()]
        if cuts or not is_optional:
            return (grouping if has_bands else Grouping(name)).cut_at(cuts)
    counts = table.parse(name, roles, "category").values.value_counts().head(200)
    if len(counts) < 3:
        return Grouping(name)
    small = counts[counts < FEWEST_GROUP_ROWS]
    proposed = grouping.sets or [tuple(small.index)] * (1 < len(small) < len(counts))

    def ask(number: int, label: str, options: list[str]) -> list[str]:
        shown = [each for each in next(iter(proposed[number:]), ()) if each in options]
        return st.multiselect(
            label,
            options,
            shown,
            format_func=lambda label: f"{label} ({counts[label]:,} rows)",
            placeholder="None",
            help=f"A group needs at least {FEWEST_GROUP_ROWS} rows, and far more to prove a limit.",
            key=f"{key}-merged{number or ''}",
        )

    return choose_merging(name, list(counts.index), ask)


def choose_merging(
    name: str, labels: list[str], ask: Callable[[int, str, list[str]], list[str]]
) -> Grouping:
    """`ask` shows one box, from its number, label and options. Each full box brings another."""
    sets: list[list[str]] = []
    while len(labels) > 1:
        title = f"{'Other groups' if sets else 'Groups'} of {name} to merge into one"
        title += f" ({len(sets) + 1})" if len(sets) > 1 else ""
        if len(chosen := ask(len(sets), literal(title), labels)) < 2:
            break
        sets.append(chosen)
        labels = [label for label in labels if label not in chosen]
    return Grouping.merging(name, sets)
