"""Each figure of a result, with its name, format, direction and sentence.

`--json`, `Result.trade_off`, the pages and the report all walk `METRICS`. To add a figure, write a
`Metric` here and list it there.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from fairviz.data.dataset import MASKED
from fairviz.decisions.findings import ratio_text
from fairviz.decisions.rates import Rates
from fairviz.evaluation.wording import coin, in_100, range_in_100
from fairviz.pipeline.approvals import Policy
from fairviz.pipeline.choice import Choice
from fairviz.store.figures import Changes, DataSummary, Figures


@dataclass(frozen=True)
class Side:
    """The rows before censoring, or after it."""

    data: DataSummary
    figures: Figures
    is_censored: bool
    policy: Policy | None = None

    @property
    def approvals(self) -> Rates | None:
        if self.policy is None:
            return None
        return self.policy.after if self.is_censored else self.policy.before


def sides(choice: Choice) -> tuple[Side, Side]:
    """Before and after."""
    judged = replace(choice.after, audit=choice.report)
    return (
        Side(choice.data, choice.before, is_censored=False, policy=choice.policy),
        Side(choice.data, judged, is_censored=True, policy=choice.policy),
    )


@dataclass(frozen=True)
class Headline:
    """One of the large figures that a result leads with."""

    label: str
    before: str
    after: str
    unit: str
    note: str


class Metric(ABC):
    key: str  # in --json and in data frames
    title: str
    higher_is_better = True
    unit = "in 100"  # of a share. A figure with no unit is shown as it is
    decimals = 1

    @abstractmethod
    def value(self, side: Side) -> float | None:
        """None if it was not measured."""

    def suits(self, after: Side) -> bool:
        """Whether it is one of the few figures that sum this result up."""
        return self.value(after) is not None

    def number(self, side: Side) -> str:
        value = self.value(side) or 0.0
        return in_100(value) if self.unit else f"{value:.{self.decimals}f}"

    @property
    def heading(self) -> str:
        """Of its column in a table of results. Figures with the same one share a cell."""
        return self.title

    def cell(self, side: Side) -> str:
        return f"{self.value(side):.1%}" if self.unit else self.number(side)

    def sentence(self, before: Side, after: Side) -> str:
        """For the account of what censoring cost. Empty if it has no place there."""
        return f"{self.title}: {self.cell(after)}, from {self.cell(before)}."

    def question(self, after: Side) -> str:
        """The label of its headline."""
        return self.title

    def note(self, before: Side, after: Side) -> str:
        """The small print of its headline."""
        return ""

    def headline(self, before: Side, after: Side) -> Headline:
        figures = self.number(before), self.number(after)
        return Headline(self.question(after), *figures, self.unit, self.note(before, after))

    def points_lost(self, before: Side, after: Side) -> float | None:
        """Unrounded, since a user can ask for a cost of “at most” so many."""
        then, now = self.value(before), self.value(after)
        if then is None or now is None:
            return None
        return 100 * (then - now if self.higher_is_better else now - then)

    def _change(self, before: Side, after: Side) -> str:
        if self.number(before) == self.number(after):
            return "as before"
        has_fallen = (self.value(after) or 0.0) < (self.value(before) or 0.0)
        return f"{'down' if has_fallen else 'up'} from {self.number(before)}"


class Leakage(Metric):
    key, title = "leakage", "Attacker's right guesses"
    higher_is_better = False

    def value(self, side: Side) -> float:
        return side.figures.audit.leakage

    def cell(self, side: Side) -> str:
        return side.figures.audit.interval

    def sentence(self, before: Side, after: Side) -> str:
        """The verdict gives the figure after."""
        clue = before.figures.audit.clue
        ending = f", and its best clue was “{clue}”" if clue else ""
        return f"Before censoring, the attacker got {self.number(before)}{ending}."

    def question(self, after: Side) -> str:
        return f"How often {after.data.attribute} is guessed"

    def note(self, before: Side, after: Side) -> str:
        report = after.figures.audit
        return f"A {coin(report)}. The true figure could be {range_in_100(report)}."


class Explained(Metric):
    key, title = "task_r2", "Outcome explained (R²)"

    def value(self, side: Side) -> float | None:
        return side.figures.task.r2 if side.figures.task else None

    def sentence(self, before: Side, after: Side) -> str:
        return (
            f"A model explains {self.number(after)}% of the variation in {after.data.target} "
            f"(R²), {self._change(before, after)}."
        )

    def question(self, after: Side) -> str:
        return f"How much of {after.data.target} is explained"

    def note(self, before: Side, after: Side) -> str:
        return "Of its variation (R²). Always giving the average gets 0."


class Accuracy(Metric):
    key, title = "task_accuracy", "Outcome predicted right"

    def value(self, side: Side) -> float | None:
        return side.figures.task.accuracy if side.figures.task else None

    def suits(self, after: Side) -> bool:
        """Of an amount, it only tells high from low."""
        return super().suits(after) and not EXPLAINED.suits(after)

    def sentence(self, before: Side, after: Side) -> str:
        target = after.data.target or ""
        return (
            f"{target[:1].upper()}{target[1:]} is predicted right {self.number(after)} times in "
            f"100, {self._change(before, after)}."
        )

    def question(self, after: Side) -> str:
        return f"How often {after.data.target} is predicted right"

    def note(self, before: Side, after: Side) -> str:
        assert after.figures.task
        note = f"The commonest answer gets {in_100(after.figures.task.majority)}."
        if AUC.value(before) and AUC.value(after):
            note += f" Ranking (AUC): {AUC.number(before)} → {AUC.number(after)}."
        return note


class Ranking(Metric):
    key, title = "task_auc", "AUC"
    unit, decimals = "", 3

    def value(self, side: Side) -> float | None:
        return side.figures.task.auc if side.figures.task else None

    def suits(self, after: Side) -> bool:
        return super().suits(after) and ACCURACY.suits(after)

    def sentence(self, before: Side, after: Side) -> str:
        return ""


class _Kept(Metric):
    @property
    def heading(self) -> str:
        return "Kept"


class CellsKept(_Kept):
    key, title = "cells_kept", "Cells kept"

    def value(self, side: Side) -> float | None:
        if side.figures.changes:
            return side.figures.changes.cells_left
        return 1.0 if side.data.kind == "table" and not side.is_censored else None

    def cell(self, side: Side) -> str:
        return f"{super().cell(side)} of cells"

    def sentence(self, before: Side, after: Side) -> str:
        assert after.figures.changes
        changed = _what_changed(after.figures.changes, after.data.text_columns)
        return changed if after.figures.texts else f"{changed} {text_note(after)}".strip()

    def question(self, after: Side) -> str:
        return "How many cells are kept"

    def note(self, before: Side, after: Side) -> str:
        if text_note(after) and not after.figures.texts:
            return text_note(after)
        return "All of them." if self.value(after) == 1 else "The rest are changed or dropped."


class DetailKept(_Kept):
    key, title = "kept", "Detail kept"

    def value(self, side: Side) -> float | None:
        return side.figures.kept

    def suits(self, after: Side) -> bool:
        """Cells and words say more, where there are any."""
        return super().suits(after) and not (after.figures.changes or after.figures.texts)

    def cell(self, side: Side) -> str:
        return f"{super().cell(side)} of detail"

    def sentence(self, before: Side, after: Side) -> str:
        return f"{self.number(after)}% of the data's detail is kept."

    def question(self, after: Side) -> str:
        return "How much detail is kept"

    def note(self, before: Side, after: Side) -> str:
        return "Giving everyone the average row would keep 0."


class WordsKept(_Kept):
    """The mean of the columns of free text. Its headline and its loss are those of the worst."""

    key, title = "words_kept", "Words kept"

    def value(self, side: Side) -> float | None:
        if side.figures.texts:
            return side.figures.words_left
        return 1.0 if side.data.text_columns and not side.is_censored else None

    def cell(self, side: Side) -> str:
        if side.figures.changes:
            return "; ".join(text.summary for text in side.figures.changed_texts)
        kept = [
            f"{text.n_topics} topics" if text.n_topics else f"{text.words_left:.1%} of words"
            for text in side.figures.texts
        ]
        return ", ".join(kept) or f"{super().cell(side)} of words"

    def sentence(self, before: Side, after: Side) -> str:
        return " ".join(f"“{text.column}” is {text.description}." for text in after.figures.texts)

    def headline(self, before: Side, after: Side) -> Headline:
        text = min(after.figures.texts, key=lambda each: each.words_left)
        label = f"How many words of “{text.column}” are kept"
        note = text_note(after) or "The free text is left as it is."
        return Headline(label, in_100(1), in_100(text.words_left), self.unit, note)

    def points_lost(self, before: Side, after: Side) -> float | None:
        return max((100 * (1 - text.words_left) for text in after.figures.texts), default=None)


class NeighboursKept(Metric):
    key, title = "neighbours_kept", "Ten nearest neighbours kept"

    def value(self, side: Side) -> float | None:
        return side.figures.neighbours

    def number(self, side: Side) -> str:
        return super().number(side) if side.is_censored else in_100(1)

    def cell(self, side: Side) -> str:
        return f"{self.number(side)}%"

    def sentence(self, before: Side, after: Side) -> str:
        return f"A search still finds {self.cell(after)} of a row's ten nearest neighbours."

    def question(self, after: Side) -> str:
        return "How many nearest neighbours are kept"

    def note(self, before: Side, after: Side) -> str:
        return "Of each row's ten nearest, by cosine."


class ImpactRatio(Metric):
    key, title = "impact_ratio", "Impact ratio"
    unit, decimals = "", 2

    def value(self, side: Side) -> float | None:
        return side.approvals.ratio.value if side.approvals else None

    def cell(self, side: Side) -> str:
        assert side.approvals
        return ratio_text(side.approvals.ratio)

    def sentence(self, before: Side, after: Side) -> str:
        assert after.policy
        change = f"from {self.cell(before)} to {self.cell(after)}"
        return f"{after.policy.sentence} The impact ratio then goes {change}."

    def question(self, after: Side) -> str:
        return "Lowest approval rate over highest"

    def note(self, before: Side, after: Side) -> str:
        assert after.approvals
        ratio = after.approvals.ratio
        return f"The impact ratio. 1 is equal. It could be {ratio.lower:.2f} to {ratio.upper:.2f}."


class ParityGap(Metric):
    key, title = "parity_gap", "Gap in approval rates"
    higher_is_better, unit = False, "in points"

    def value(self, side: Side) -> float | None:
        return side.approvals.gap.value if side.approvals else None

    def suits(self, after: Side) -> bool:
        """The impact ratio says the same."""
        return False


LEAKAGE, EXPLAINED, ACCURACY, AUC = Leakage(), Explained(), Accuracy(), Ranking()
CELLS_KEPT, DETAIL_KEPT, WORDS_KEPT = CellsKept(), DetailKept(), WordsKept()
NEIGHBOURS_KEPT, IMPACT_RATIO, PARITY_GAP = NeighboursKept(), ImpactRatio(), ParityGap()
METRICS: list[Metric] = [
    LEAKAGE,
    EXPLAINED,
    ACCURACY,
    AUC,
    CELLS_KEPT,
    DETAIL_KEPT,
    WORDS_KEPT,
    NEIGHBOURS_KEPT,
    IMPACT_RATIO,
    PARITY_GAP,
]


def suited_metrics(after: Side) -> list[Metric]:
    return [metric for metric in METRICS if metric.suits(after)]


def outcome_metric(after: Side) -> Metric | None:
    """None among images: the digit decides the group, so hiding one is meant to cost accuracy."""
    return None if after.data.kind == "images" else _first_suited(after, EXPLAINED, ACCURACY)


def kept_metric(after: Side) -> Metric | None:
    if after.figures.changes:
        return CELLS_KEPT
    return None if DETAIL_KEPT.value(after) is None else DETAIL_KEPT


def main_metric(after: Side) -> Metric | None:
    """The one that a cost in points is counted in."""
    return outcome_metric(after) or kept_metric(after)


def points_lost(before: Side, after: Side) -> float | None:
    """Of the main metric or of a text's words, whichever loses more."""
    metrics = filter(None, [main_metric(after), WORDS_KEPT])
    losses = [metric.points_lost(before, after) for metric in metrics]
    return max((loss for loss in losses if loss is not None), default=None)


def headlines(before: Side, after: Side) -> list[Headline]:
    is_masked = any(text.treatment == MASKED for text in after.figures.texts)
    # A masked text's embedding can be far from the original's, while its words say what is left.
    kept = None if is_masked and not after.figures.changes else kept_metric(after)
    leading = [
        LEAKAGE,
        outcome_metric(after),
        _first_suited(after, IMPACT_RATIO) or kept,
        _first_suited(after, WORDS_KEPT, NEIGHBOURS_KEPT),
    ]
    return [metric.headline(before, after) for metric in leading if metric]


def text_note(after: Side) -> str:
    """What was done to free text, which is never folded away. Empty if nothing was."""
    figures = after.figures
    if figures.changes and after.data.text_columns and not figures.texts:
        return "Free text is released as censored numbers."
    return " ".join(f"“{text.column}” is {text.description}." for text in figures.changed_texts)


def _first_suited(after: Side, *metrics: Metric) -> Metric | None:
    return next((metric for metric in metrics if metric.suits(after)), None)


def _what_changed(changes: Changes, text_columns: list[str]) -> str:
    sentences = [
        "No cell is changed outside the free text." if text_columns else "No cell is changed."
    ]
    if changes.cells:
        cells, rows = in_100(changes.cells), in_100(changes.rows)
        sentences = [f"{cells}% of the cells are changed, in {rows}% of the rows."]
    elif not (changes.dropped or text_columns):
        return "The table is left as it is: nothing is changed."
    sentences += [f"“{name}” is {how}." for name, how in changes.coarsened.items()]
    if changes.dropped:
        count, names = len(changes.dropped), ", ".join(f"“{name}”" for name in changes.dropped)
        sentences.append(f"Dropped, of {count + len(changes.columns)} columns: {names}.")
    return " ".join(sentences)
