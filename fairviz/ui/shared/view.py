"""What a session is looking at: the choices that its address holds.

The session owns them, because the address that comes with a request can be out of date: a progress
bar's poll carries the one that the browser had when it was sent. So the address is read only when
the user arrives, and is written once at the top of each full run. For the same reason, nothing
assigns to a widget's key. A widget that must show another value is replaced by a new one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from fairviz.report.samples import count_pages, mixed_rows

Value = TypeVar("Value")
Address = dict[str, list[str]]


@dataclass
class _Binding:
    key: str
    shown: object
    depends_on: object
    follows: dict[str, object]  # what else an edit changes
    spell: Callable[[Any], object] | None


@dataclass
class View:
    page: str = ""
    values: Address = field(default_factory=dict)
    notes: dict[str, object] = field(default_factory=dict)  # not in the address; gone on leaving
    _held: list[Address] = field(default_factory=list)  # since arriving: a request may echo any
    _bindings: dict[str, _Binding] = field(default_factory=dict)
    _n_widgets: int = 0

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def get(self, name: str) -> str | None:
        return self.values[name][-1] if name in self else None

    def get_all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def parsed(self, name: str, parse: Callable[[str], Value], default: Value) -> Value:
        try:
            return parse(self.values[name][-1])
        except (KeyError, ValueError):
            return default

    def changed(self, changes: Mapping[str, object]) -> Address:
        """The values with these changes. None, False and an empty list remove one."""
        values = dict(self.values)
        for name, value in changes.items():
            if value is None or value is False or value == []:
                values.pop(name, None)
            else:
                values[name] = list(map(str, value if isinstance(value, list) else [value]))
        return values

    def update(self, **changes: object) -> None:
        """If this changes anything, the page starts again, so that all of it follows."""
        if (values := self.changed(changes)) != self.values:
            self.values = values
            st.rerun()

    def bind(
        self,
        name: str,
        shown: object,
        resets: tuple[str, ...] = (),
        *,
        pins: Mapping[str, object] | None = None,
        depends_on: object = None,
        spell: Callable[[Any], object] | None = None,
    ) -> str:
        """The key for a widget whose default is `shown`, and whose edits go into the view.

        An edit removes the values named in `resets`, and writes down those in `pins`, whose
        defaults it would change. `spell` turns the edit into the address's form.
        """
        old = self._bindings.get(name)
        if old and (old.shown, old.depends_on) == (shown, depends_on):
            key = old.key
        else:
            self._n_widgets += 1
            key = f"view-{name}-{self._n_widgets}"
        follows = dict.fromkeys(resets) | dict(pins or {})
        self._bindings[name] = _Binding(key, shown, depends_on, follows, spell)
        return key

    def begin(self, page: str) -> None:
        """Start a full run: take in the user's arrival or edits, and write the address."""
        address = {name: st.query_params.get_all(name) for name in st.query_params}
        if page != self.page or address not in self._held or _is_back_or_forward():
            self.page, self.values = page, address
            self.notes, self._held, self._bindings = {}, [], {}
        self._take_edits()
        self.hold(self.values)
        st.query_params.from_dict(self.values)

    def hold(self, values: Address) -> None:
        self.values = values
        if values not in self._held:
            self._held.append(values)

    def expect(self, address: Address) -> None:
        """A link on this page leads to `address`, so a request for it is no echo."""
        if address != self.values and address in self._held:
            self._held.remove(address)

    def _take_edits(self) -> None:
        changes: dict[str, object] = {}
        follows: dict[str, object] = {}
        # Read first: Streamlit can end a run at any read, and an edit must not be half taken.
        now = {name: st.session_state.get(b.key, b.shown) for name, b in self._bindings.items()}
        for name, value in now.items():
            binding = self._bindings[name]
            if value != binding.shown:
                binding.shown = value
                changes[name] = binding.spell(value) if binding.spell else value
                follows |= binding.follows
        self.values = self.changed(changes | follows)


def _is_back_or_forward() -> bool:
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def view() -> View:
    current: View = st.session_state.setdefault("view", View())
    return current


def select(
    label: str,
    name: str,
    options: Mapping[Any, str],
    shown: object,
    resets: tuple[str, ...] = (),
    place: DeltaGenerator | None = None,
    **arguments: Any,
) -> None:
    """A select box for one of the view's values. `options` gives each value's label."""
    # The browser answers with a label, which means nothing once the labels have changed.
    key = view().bind(name, shown, resets, depends_on=options)
    index = None if shown is None else list(options).index(shown)
    (place or st).selectbox(
        label, list(options), index, lambda value: options.get(value, value), key, **arguments
    )


def select_several(
    label: str,
    name: str,
    options: Mapping[str, str],
    resets: tuple[str, ...] = (),
    pins: Mapping[str, object] | None = None,
    **arguments: Any,
) -> list[str]:
    shown = [each for each in dict.fromkeys(view().get_all(name)) if each in options]
    key = view().bind(name, shown, resets, pins=pins, depends_on=options)
    st.multiselect(label, list(options), shown, options.__getitem__, key, **arguments)
    return shown


@dataclass(frozen=True)
class KeptAnswers:
    prefix: str  # of their names in the address
    about: Mapping[str, object]  # what they are answers about, written down with any of them

    def under(self, name: str, value: str) -> "KeptAnswers":
        """Those that lapse when this answer changes."""
        return KeptAnswers(f"{self.prefix}{name}-", {**self.about, self.prefix + name: value})

    def names(self) -> tuple[str, ...]:
        return tuple(name for name in view().values if name.startswith(self.prefix))

    def get(self, name: str) -> str | None:
        return view().get(self.prefix + name)

    def get_all(self, name: str) -> list[str]:
        return view().get_all(self.prefix + name)

    def keep(self, changes: Mapping[str, object]) -> None:
        """For answers from widgets that know nothing of the view."""
        named = {self.prefix + name: value for name, value in changes.items()}
        if view().changed(named) != view().values:
            view().update(**named, **self.about)

    def key(self, name: str, shown: object, **arguments: Any) -> str:
        return view().bind(self.prefix + name, shown, pins=self.about, **arguments)

    def select(
        self,
        label: str,
        name: str,
        options: Sequence[str],
        default: str | None = None,
        **arguments: Any,
    ) -> str | None:
        shown = self.get(name) if self.get(name) in options else default
        index = None if shown is None else options.index(shown)
        key = self.key(name, shown, resets=self.under(name, "").names(), depends_on=options)
        st.selectbox(label, options, index, key=key, **arguments)
        return shown

    def select_several(
        self, label: str, name: str, options: Sequence[str], **arguments: Any
    ) -> list[str]:
        shown = [each for each in dict.fromkeys(self.get_all(name)) if each in options]
        key = self.key(name, shown, depends_on=options)
        st.multiselect(label, options, shown, key=key, **arguments)
        return shown

    def radio(
        self,
        label: str,
        name: str,
        options: Mapping[str, str],
        default: str | None = None,
        **arguments: Any,
    ) -> str | None:
        """`options` gives the label of each answer."""
        shown = self.get(name) if self.get(name) in options else default
        index = None if shown is None else list(options).index(shown)
        key = self.key(name, shown, depends_on=options)
        st.radio(label, list(options), index, options.__getitem__, key, **arguments)
        return shown


def choose_page(groups: np.ndarray, count: int, name: str) -> np.ndarray:
    """The rows on the chosen page. A box with another `name` starts at the first page."""
    last = count_pages(groups, count)
    page = st.number_input(f"Page, of {last:,}", 1, last, key=f"page-{name}-{last}", width=140)
    return mixed_rows(groups, count, page - 1)
