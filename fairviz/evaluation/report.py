"""An audit's result, as users get it."""

import html
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fairviz.evaluation import wording
from fairviz.evaluation.contests import Contest  # noqa: F401  pickles look for it here
from fairviz.evaluation.verdict import Judgement
from fairviz.files import write_bytes
from fairviz.records import parse
from fairviz.store.legacy import Upgraded


@dataclass(frozen=True)
class ColumnLeak:
    """What one column gives away by itself."""

    column: str
    leakage: float
    lower: float
    upper: float

    @property
    def interval(self) -> str:
        return f"{self.leakage:.1%} ({wording.in_100(self.lower)} to {wording.in_100(self.upper)})"


@dataclass(frozen=True, repr=False)
class AuditReport(Judgement, Upgraded):
    """How well the best adversary recovers the protected attribute. `audit` makes one.

    In a notebook it shows itself as a table.

    Parameters
    ----------
    contests : list of Contest
        Each adversary's right guesses on each two groups.
    rows : int
        How many rows were scored, each by attackers that had not learned from it.
    majority : float
        The plain accuracy of always guessing the largest group.
    gain : float
        The leakage that twice as many rows would add, where rows are few.
    threshold : float or None
        What the verdict is on.
    choices : int
        How many codes this one could have been picked from. More widen the bounds.
    cells : list of list of float, or None
        Rows in each group and cell, for a certificate.
    column_sets : int
        How many sets of columns could have been kept, if the scored rows helped to pick one. More
        widen the bounds.
    needs_certificate : bool
        Whether the verdict rests on the certificate, if there is one, or on the adversaries.
    coverage : str
        A sentence on which groups the verdict covers, if some had too few rows to be judged.
    telling_columns : list of ColumnLeak, or None
        The columns that surely give the group away alone, the most telling first, each with its
        `column`, `leakage`, `lower` and `upper`. None if they were not tried one by one.

    Attributes
    ----------
    leakage : float
        Balanced accuracy on the two groups that are easiest to tell apart. 0.5 is chance.
    lower, upper : float
        Its 95% bounds.
    verdict : {"met", "not met", "inconclusive"} or None
        None without a threshold.
    lowest_met : float
        The lowest threshold that is met.
    likely_verdict : str or None
        Which way more rows would probably settle an inconclusive verdict.
    rows_needed : int or None
        Roughly how many.
    adversary_rows : int
        How many rows the adversaries learned from.
    accuracy : float
        The best plain accuracy.
    clue : str or None
        What gives the group away, such as "salary ends in 00", if one thing in the cells does.
    remedy : str or None
        What you can do about that clue, such as shuffling the rows, if no censor can.

    References
    ----------
    .. [1] R. Newcombe, "Interval Estimation for the Difference Between Independent Proportions",
       1998.

    Examples
    --------
    >>> import fairviz, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 400)
    >>> height = rng.normal(np.where(sex == "male", 178, 165), 7)
    >>> report = fairviz.audit(height, sex)
    >>> report.lower > 0.7, report.at(0.95).verdict
    (True, 'met')
    """

    telling_columns: list[ColumnLeak] | None = None

    @property
    def interval(self) -> str:
        return f"{self.leakage:.1%} ({wording.range_in_100(self)})"

    @property
    def guarantee(self) -> str | None:
        """The certificate in a plain sentence."""
        if self.certificate is None:
            return None
        gap = math.ceil(self.certificate * 1000) / 10
        return (
            "Certificate: with 95% confidence, any model built on these cells alone says yes to "
            f"the groups at rates at most {gap:g} points apart. Their error rates may differ by "
            "more."
        )

    def summary(self, attribute: str = "the protected attribute") -> str:
        """The result in plain words, with a line for each of several protected columns."""
        return "\n".join([wording.headline(self, attribute), *wording.attribute_lines(self)])

    def report(self, path: str | os.PathLike[str], *, title: str = "the data") -> None:
        """Write one page for a stakeholder: the verdict, and the columns that give the group away.

        It holds none of the rows.

        Parameters
        ----------
        path : str or path-like
            The HTML file to write or replace.
        title : str, default="the data"
            What the heading calls the rows that were audited.
        """
        from fairviz.data.writing.files import check_destination
        from fairviz.report.audit_report import audit_report

        check_destination(Path(path))
        write_bytes(Path(path), audit_report(self, title).encode())

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain values that JSON can hold."""
        derived = [
            "leakage",
            "lower",
            "upper",
            "verdict",
            "adversary_rows",
            "rows_needed",
            "likely_verdict",
            "lowest_met",
            "accuracy",
            "certificate",
            "clue",
            "remedy",
        ]
        attributes = {
            attribute: {name: getattr(part, name) for name in derived[:4]}
            for attribute, part in self.by_attribute().items()
        }
        figures = {name: getattr(self, name) for name in derived} | {"attributes": attributes}
        return figures | asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "AuditReport":
        """The reverse of `to_dict`."""
        return parse(stored, cls)

    def _repr_html_(self) -> str:
        parts = self.by_adversary()
        if len(attributes := self.by_attribute()) > 1:
            parts |= {f"Any attacker, on {name}": part for name, part in attributes.items()}
        figures = {name: (part.leakage, part.lower, part.upper) for name, part in parts.items()}
        table = pd.DataFrame(figures, index=["leakage", "lower", "upper"]).T
        lines = "<br>".join(map(html.escape, self.summary().splitlines()))
        return f"<p>{lines}</p>{table.to_html(float_format='{:.3f}'.format)}"

    def __repr__(self) -> str:
        return (
            f"AuditReport(leakage={self.leakage:.3f}, lower={self.lower:.3f}, "
            f"upper={self.upper:.3f}, verdict={self.verdict!r}, "
            f"adversary_rows={self.adversary_rows})"
        )
