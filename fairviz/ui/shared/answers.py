"""The questions of a form whose answers are kept in the view, and so survive a reload."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from fairviz.ui.shared.view import view


@dataclass(frozen=True)
class Answers:
    prefix: str  # of their names in the address
    about: Mapping[str, object]  # what they are answers about, written down with any of them

    def under(self, name: str, value: str) -> "Answers":
        """Those that lapse when this answer changes."""
        return Answers(f"{self.prefix}{name}-", {**self.about, self.prefix + name: value})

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
