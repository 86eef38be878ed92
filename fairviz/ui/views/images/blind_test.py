"""Can the room tell which images were hidden?"""

import html
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from fairviz.evaluation.wording import in_100
from fairviz.report.charts import AFTER, LIMIT
from fairviz.report.samples import as_address
from fairviz.ui.shared.text import literal
from fairviz.ui.shared.view import view
from fairviz.ui.views.images.gallery import Findings, Gallery

_OF_EACH_KIND = 12
_ANSWERS_STYLE = f"""<style>
.fv-answers {{display: flex; flex-wrap: wrap; gap: 4px}}
.fv-answers figure {{margin: 0; padding: 3px; border: 3px solid {AFTER}; border-radius: 6px}}
.fv-answers .fv-wrong {{border: 3px dashed {LIMIT}}}
.fv-answers img {{width: 64px; display: block}}
.fv-answers figcaption {{font-size: 12px; text-align: center; white-space: nowrap}}
</style>"""


@dataclass(frozen=True)
class _Round:
    """Kept in the address, so that it outlasts a reload."""

    rows: np.ndarray
    marks: list[int]
    is_over: bool

    @classmethod
    def in_view(cls, gallery: Gallery) -> "_Round | None":
        def numbers(text: str) -> list[int]:
            return [n for n in map(int, text.split("-")) if n < len(gallery.groups)]

        rows, marks = (view().parsed(name, numbers, list[int]()) for name in ("dealt", "marks"))
        if view().get("round") != gallery.chosen.name or not rows:
            return None
        return cls(pd.unique(np.array(rows)), [n for n in marks if n in rows], "revealed" in view())


def _spelled(rows: Iterable[int]) -> str | None:
    return "-".join(map(str, rows)) or None


def show_blind_test(gallery: Gallery) -> None:
    current = _Round.in_view(gallery)
    # An open round is spoiled once another view has shown one of its answers.
    if current is None or not (current.is_over or gallery.seen.isdisjoint(current.rows)):
        _deal(gallery)
    elif not current.is_over:
        _ask(gallery, current)
    else:
        _reveal(gallery, current)
        if st.button("Another round"):
            _deal(gallery)


def _deal(gallery: Gallery) -> None:
    if len(rows := unseen_rows(gallery.groups == gallery.hidden, gallery.seen)):
        view().update(round=gallery.chosen.name, dealt=_spelled(rows), marks=None, revealed=None)
    st.info("You have seen too many of this run's images for a fair test. Try a new tab.")


def unseen_rows(is_hidden: np.ndarray, seen: set[int]) -> np.ndarray:
    """As many of the hidden group as of the rest, in a random order."""
    is_new = ~np.isin(np.arange(len(is_hidden)), list(seen))
    kinds = np.flatnonzero(is_new & is_hidden), np.flatnonzero(is_new & ~is_hidden)
    count = min(_OF_EACH_KIND, *map(len, kinds))
    rng = np.random.default_rng()  # unseeded, so that a new tab does not repeat a revealed round
    return rng.permutation(np.concatenate([rng.permutation(rows)[:count] for rows in kinds]))


def _ask(gallery: Gallery, current: _Round) -> None:
    name = gallery.data.group_names[gallery.hidden]
    label = literal(
        f"You have not seen these censored images. Half of them were “{name}”: click those that "
        "you suspect."
    )
    key = view().bind("marks", current.marks, depends_on=view().get("dealt"), spell=_spelled)
    options = {"selection_mode": "multi", "default": current.marks, "key": key}
    gallery.pick(label, current.rows, [gallery.censored], **options)
    if st.button("Show the answer", type="primary"):
        view().update(revealed=True)


def _reveal(gallery: Gallery, current: _Round) -> None:
    gallery.note_seen(rows := current.rows)
    is_hidden, is_marked = gallery.groups[rows] == gallery.hidden, np.isin(rows, current.marks)
    yours, theirs = st.columns(2)
    yours.metric("You were right about", f"{np.sum(is_marked == is_hidden)} of {len(rows)}")
    with theirs:
        if findings := gallery.findings():
            _show_attacker(gallery, findings, rows)
    tiles = (_answer(gallery, row, is_marked=row in current.marks) for row in rows)
    st.html(f'{_ANSWERS_STYLE}<div class="fv-answers">{"".join(tiles)}</div>')
    st.caption(
        "Censored above, original below. A coin gets half. So few images prove nothing: the "
        "verdict rests on many more."
    )


def _show_attacker(gallery: Gallery, findings: Findings, rows: np.ndarray) -> None:
    is_hidden = gallery.groups == gallery.hidden
    is_suspected = findings["after"][:, gallery.hidden] > 1 / len(gallery.data.group_names)
    is_right = is_suspected == is_hidden
    st.metric("The attacker was right about", f"{is_right[rows].sum()} of {len(rows)}")
    score = (is_right[is_hidden].mean() + is_right[~is_hidden].mean()) / 2
    st.caption(
        f"It is the best of three of the audit's attackers. On {len(is_right):,} test images it "
        f"guesses right {in_100(score)} times in 100."
    )


def _answer(gallery: Gallery, row: int, *, is_marked: bool) -> str:
    group = gallery.groups[row]
    is_right = is_marked == (group == gallery.hidden)
    if is_marked:
        remark = "✓ caught" if is_right else "✗ accused"
    else:
        remark = "✓ cleared" if is_right else "✗ missed"
    picture = as_address(gallery.painter.strip(gallery.censored[[row]], gallery.originals[[row]]))
    name = html.escape(gallery.data.group_names[group])
    return (
        f'<figure class="{"fv-right" if is_right else "fv-wrong"}" title="{name}">'
        f'<img src="{picture}" alt="{name}"><figcaption>{remark}</figcaption></figure>'
    )
