"""What a check of decisions found: who got a yes, and how unevenly."""

import html
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from fairviz.decisions.rates import FOUR_FIFTHS, Estimate, GroupRate, Rates
from fairviz.decisions.yes_or_no import Value
from fairviz.evaluation.verdict import INCONCLUSIVE, MET, NOT_MET
from fairviz.evaluation.wording import VERDICT_WORDS
from fairviz.groups import SMALL_SHARE

NO_LEGAL_CONCLUSION = (
    "These figures describe the rows given. They do not say why the rates differ, or whether that "
    "is lawful."
)
NOT_SHOWN = "not shown"
_WORST_FIRST = (NOT_MET, INCONCLUSIVE, MET, None)
_TWO_INTERVALS = (
    "A group's interval in the table is for that group and the highest alone. The overall interval "
    "differs, because it allows for any pair of groups being the most uneven."
)


@dataclass(frozen=True, repr=False)
class DecisionAudit:
    """Each group's approval rate, and how far they differ. `audit_decisions` makes one.

    In a notebook it shows itself as a table.

    Parameters
    ----------
    rates : dict of Rates
        For the protected columns' intersections, and then each column alone.
    by_outcome : dict of dict of Rates
        The same among the rows of each true outcome.
    min_ratio : float or None
        What the verdict is on.
    min_share : float
        Groups under this share of the people are left out of the ratio, unless they fail it.
    unknown : dict of int
        How many people each table of `rates` leaves out because their group is unknown.
    values : list of Value
        Each `value` among the decisions, with its `rows` and what it was `counted_as`.
    notes : list of str
        Who counts as approved, and what the figures assume.

    Attributes
    ----------
    impact_ratio : float or None
        The lowest approval rate over the highest, in the table that fares worst. None if there
        are no two groups to compare.
    lower, upper : float or None
        Its 95% interval.
    range : tuple of float or None
        If the groups are probabilities, its two estimates. `impact_ratio` is the lower.
    verdict : {"met", "not met", "inconclusive"} or None
        Whether that interval lies above `min_ratio`, below it, or around it.
    groups : list of GroupRate
        Each with `name`, `rows`, `rate`, `lower`, `upper`, `range` and `is_compared`.
    """

    rates: dict[str, Rates]
    by_outcome: dict[str, dict[str, Rates]]
    min_ratio: float | None = None
    min_share: float = SMALL_SHARE
    unknown: dict[str, int] = field(default_factory=dict)
    values: list[Value] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def worst(self) -> Rates:
        """Tables hold different people, so a column alone can fare worse than the intersections."""

        def rank(rates: Rates) -> tuple[int, float]:
            ratio = rates.ratio.value if rates.has_ratio else math.inf
            return _WORST_FIRST.index(self._verdict(rates)), ratio

        return min((each for each in self.rates.values() if len(each.names) > 1), key=rank)

    @property
    def impact_ratio(self) -> float | None:
        return self.worst.ratio.value if self.worst.has_ratio else None

    @property
    def lower(self) -> float | None:
        return self.worst.ratio.lower if self.worst.has_ratio else None

    @property
    def upper(self) -> float | None:
        return self.worst.ratio.upper if self.worst.has_ratio else None

    @property
    def range(self) -> tuple[float, float] | None:
        return self.worst.ratio.range if self.worst.has_ratio else None

    @property
    def verdict(self) -> str | None:
        return self._verdict(self.worst)

    @property
    def groups(self) -> list[GroupRate]:
        return [group for rates in self.rates.values() for group in rates.groups]

    def _verdict(self, rates: Rates) -> str | None:
        if self.min_ratio is None:
            return None
        if not rates.has_ratio:
            return INCONCLUSIVE
        if rates.has_failing_group or rates.ratio.upper < self.min_ratio:
            return NOT_MET
        return MET if rates.ratio.lower >= self.min_ratio else INCONCLUSIVE

    @property
    def headline(self) -> str:
        return self._judged(self.finding)

    @property
    def verdict_line(self) -> str:
        """For a page, which folds `finding` and `details` under it."""
        if self.impact_ratio is None:
            return self.headline
        found = f"lowest approval rate is {_bare_ratio(self.worst.ratio)} of the highest."
        return self._judged(f"the {found}") if self.verdict else f"The {found}"

    @property
    def finding(self) -> str:
        worst = self.worst
        if not worst.has_ratio:
            name = next(name for name, rates in self.rates.items() if rates is worst)
            return f"There is no impact ratio by {name}, because {_why_no_ratio(worst)}."
        lowest, highest = worst.lowest, worst.highest
        return (
            f"“{lowest.name}” is approved {_share_text(lowest)} of the time and "
            f"“{highest.name}” {_share_text(highest)}, an impact ratio of "
            f"{ratio_text(worst.ratio)}."
        )

    def _judged(self, found: str) -> str:
        if self.verdict is None:
            return found
        return f"A ratio of at least {self.min_ratio:g} is {VERDICT_WORDS[self.verdict]}: {found}"

    @property
    def details(self) -> list[str]:
        """The gap, each of several tables, the gaps in errors, and who was left out."""
        worst = self.worst
        lines = [f"The gap in approval rates is {gap_text(worst.gap)}."] if worst.has_gap else []
        for number, (name, rates) in enumerate(self.rates.items() if len(self.rates) > 1 else []):
            title = f"{name} alone" if number else name
            if rates.has_ratio:
                verdict = self._verdict(rates)
                ending = f", {VERDICT_WORDS[verdict]}" if verdict else ""
                lines.append(f"{title}: an impact ratio of {ratio_text(rates.ratio)}{ending}.")
            else:
                lines.append(f"{title}: no impact ratio, because {_why_no_ratio(rates)}.")
        for outcome, parts in self.by_outcome.items():
            lines += [
                f"Among people whose true outcome is “{outcome}”, the gap by {name} is "
                f"{gap_text(rates.gap)}."
                for name, rates in parts.items()
                if rates.has_gap
            ]
        return [*lines, *self._left_out(), *self.warnings]

    def _left_out(self) -> Iterator[str]:
        for name, rates in self.rates.items():
            if unknown := self.unknown.get(name):
                yield f"The rates by {name} leave out {unknown:,} row(s) with an unknown group."
            small = [g for g in rates.groups if not g.is_compared]
            if small:
                why = f"under {self.min_share * 100:g}% of the people" if self.min_share else ""
                yield (
                    f"The ratio by {name} leaves out {len(small)} group(s) of "
                    f"{why or 'one person'}, with {sum(g.rows for g in small):,} row(s) in all."
                )

    @property
    def warnings(self) -> list[str]:
        """Of groups that are too small for the ratio, and are plainly approved less often."""
        return [
            f"“{group.name}” is left out, but its {group.rows:,} people are approved clearly less "
            f"often: {rate_text(group)}."
            for rates in self.rates.values()
            if rates.has_ratio
            for group in rates.groups
            if not group.is_compared and group.rows > 1 and self._is_plainly_low(group, rates)
        ]

    def _is_plainly_low(self, group: GroupRate, rates: Rates) -> bool:
        return group.upper < (self.min_ratio or FOUR_FIFTHS) * rates.highest.lower

    @property
    def table_note(self) -> str:
        note = "In brackets, 95% intervals. A group's impact ratio is its rate over the highest."
        if any(group.rows <= 1 for group in self.groups):
            note += " The rate of one person is not shown."
        has_two = any(
            ratio_text(rates.beside_highest(rates.lowest.name)) != ratio_text(rates.ratio)
            for rates in self.rates.values()
            if rates.has_ratio
        )
        return f"{note} {_TWO_INTERVALS}" if has_two else note

    def summary(self) -> str:
        """The result in plain words."""
        return "\n".join([self.headline, *self.details, *self.notes])

    def table(self) -> pd.DataFrame:
        """A row of text for each group and intersection."""
        rows = []
        for attribute, rates in self.rates.items():
            for group in rates.groups:
                size = f"about {group.rows:,}" if rates.is_range else f"{group.rows:,}"
                row = {"Column": attribute, "Group": group.name, "Rows": size}
                row |= {"Approved": rate_text(group), "Impact ratio": _own_ratio(group, rates)}
                for outcome, parts in self.by_outcome.items():
                    row[f"Approved if truly “{outcome}”"] = _rate_among(group, parts.get(attribute))
                rows.append(row)
        table = pd.DataFrame(rows)
        return table if len(self.rates) > 1 else table.drop(columns="Column")

    def to_dict(self) -> dict[str, Any]:
        def figures(rates: Rates) -> dict[str, Any]:
            gap = asdict(rates.gap) if rates.has_gap else None
            return {"gap": gap, "groups": list(map(_group_dict, rates.groups))}

        def judged(rates: Rates) -> dict[str, Any]:
            ratio = asdict(rates.ratio) if rates.has_ratio else {}
            found = {"impact_ratio": ratio.get("value"), "verdict": self._verdict(rates)}
            return found | {k: ratio.get(k) for k in ("lower", "upper", "range")} | figures(rates)

        return judged(self.worst) | {
            "min_ratio": self.min_ratio,
            "min_share": self.min_share,
            "groups": list(map(_group_dict, self.groups)),
            "attributes": {
                name: judged(rates) | {"unknown": self.unknown.get(name, 0)}
                for name, rates in self.rates.items()
            },
            "error_gaps": {
                outcome: {name: figures(rates) for name, rates in parts.items()}
                for outcome, parts in self.by_outcome.items()
            },
            "values": list(map(asdict, self.values)),
            "notes": self.notes,
        }

    def _repr_html_(self) -> str:
        lines = "<br>".join(map(html.escape, self.summary().splitlines()))
        return f"<p>{lines}</p>{self.table().to_html(index=False)}<p>{self.table_note}</p>"

    def __repr__(self) -> str:
        figures = {"impact_ratio": self.impact_ratio, "lower": self.lower, "upper": self.upper}
        shown = (f"{name}={x if x is None else f'{x:.3f}'}" for name, x in figures.items())
        return f"DecisionAudit({', '.join(shown)}, verdict={self.verdict!r})"


def _why_no_ratio(rates: Rates) -> str:
    if rates.has_gap:
        return "nobody in the compared groups is approved"
    return "no two groups are large enough to compare"


def _own_ratio(group: GroupRate, rates: Rates) -> str:
    if not group.is_compared:
        return "left out: too few"
    if not rates.has_ratio:
        return "none"
    is_highest = group.name == rates.highest.name
    return "1.00, the highest" if is_highest else ratio_text(rates.beside_highest(group.name))


def _rate_among(group: GroupRate, rates: Rates | None) -> str:
    if rates is None:
        return "not estimated"
    found = (rate_text(each) for each in rates.groups if each.name == group.name)
    return next(found, "no rows") if group.rows > 1 else NOT_SHOWN


def _group_dict(group: GroupRate) -> dict[str, Any]:
    return asdict(group) | ({} if group.rows > 1 else dict.fromkeys(["rate", "lower", "upper"]))


def _share_text(group: GroupRate) -> str:
    return " to ".join(f"{end:.1%}" for end in group.range or [group.rate])


def rate_text(group: GroupRate) -> str:
    if group.rows <= 1:
        return NOT_SHOWN
    return f"{_share_text(group)} ({group.lower * 100:.1f} to {group.upper * 100:.1f})"


def gap_text(gap: Estimate) -> str:
    points = " to ".join(f"{end * 100:.1f}" for end in gap.range or [gap.value])
    return f"{points} points ({gap.lower * 100:.1f} to {gap.upper * 100:.1f})"


def ratio_text(ratio: Estimate) -> str:
    return f"{_bare_ratio(ratio)} ({ratio.lower:.2f} to {ratio.upper:.2f})"


def _bare_ratio(ratio: Estimate) -> str:
    return " to ".join(f"{end:.2f}" for end in ratio.range or [ratio.value])
