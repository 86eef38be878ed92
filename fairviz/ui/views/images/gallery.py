"""The test images that a run keeps, and a grid to pick among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from fairviz.pipeline.candidates import Candidate
from fairviz.report.pictures import Painter, as_markdown, mixed_rows
from fairviz.store.figures import DataSummary
from fairviz.ui.shared.live import in_background

STRIP_LENGTH = 14
Findings = dict[str, np.ndarray]  # see `examining.examine`
_GRID_STYLE = """<style>
[class*=st-key-grid] button {height: auto; padding: 3px; border-radius: 6px; border-width: 3px}
[class*=st-key-grid] button img {max-height: none !important; width: 64px; display: block}
</style>"""


@dataclass(frozen=True)
class Gallery:
    chosen: Candidate
    data: DataSummary
    originals: np.ndarray
    censored: np.ndarray
    groups: np.ndarray
    classes: np.ndarray | None
    painter: Painter

    @classmethod
    def of(cls, chosen: Candidate) -> "Gallery":
        data, test = chosen.run.data(), chosen.run.arrays("test")
        originals, censored = test["original"], chosen.arrays()["restored"]
        groups = test["groups"][: len(originals)]
        classes = test["outcomes"][: len(originals)] if "outcomes" in test else None
        painter = Painter.of(data.image_shape, originals)
        return cls(chosen, data, originals, censored, groups, classes, painter)

    @property
    def hidden(self) -> int:
        """The smallest group."""
        return int(np.argmin(self.data.group_rows["test"]))

    @property
    def seen(self) -> set[int]:
        """The rows whose originals this session has been shown, by any run on these images."""
        key = f"seen-{self.data.fingerprint}"
        if key not in st.session_state:  # Train, Threshold and the report show the first ones
            st.session_state[key] = set(mixed_rows(self.groups, STRIP_LENGTH).tolist())
        seen: set[int] = st.session_state[key]
        return seen

    def note_seen(self, rows: np.ndarray) -> None:
        self.seen.update(rows.tolist())

    def findings(self) -> Findings | None:
        """Worked out once, in the background."""
        run, name = self.chosen.run, f"points/{self.chosen.name}-findings"
        if run.has(f"{name}.safetensors"):
            return run.arrays(name)

        def work() -> None:
            from fairviz.jobs.examining import examine  # loads torch

            run.write_arrays(name, examine(self.chosen))

        in_background(f"{run.id} {name}", "Asking an attacker about each image", work)
        return None

    def pick(self, label: str, rows: np.ndarray, lines: list[np.ndarray], **options: Any) -> Any:
        """A button for each row, which shows its image from each of `lines`, one above another."""

        def picture(row: int) -> str:
            return as_markdown(self.painter.strip(*(line[[row]] for line in lines)), f"Image {row}")

        st.html(_GRID_STYLE)
        with st.container(key="grid"):
            return st.pills(label, rows.tolist(), format_func=picture, **options)
