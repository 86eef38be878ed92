"""The tables of topics, as the Topics page and the report draw them."""

import math

from fairviz.explore.regrouping import USUAL_WORDS, Regrouping, Trait
from fairviz.groups import FEWEST_PEOPLE
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.topics import regrouping_of
from fairviz.report.html import TEMPLATES

TOO_LITTLE_LEFT = (
    "This result keeps too little of the texts for topics to mean anything. Its clusters are "
    "mostly noise, so they are not shown."
)


def topic_tables(found: Regrouping, shown: list[int], *, for_report: bool = False) -> str:
    """As HTML. `shown` picks among the measures. A report leaves out very small topics."""
    return TEMPLATES.get_template("topic_tables.html").render(
        found=found,
        shown=shown,
        for_report=for_report,
        figure=_figure,
        place=_place,
        FEWEST_PEOPLE=FEWEST_PEOPLE,
        TOO_LITTLE_LEFT=TOO_LITTLE_LEFT,
    )


def report_tables(chosen: Candidate) -> dict[str, str]:
    """For each column of text."""
    data, tables = chosen.run.data(), {}
    for column in data.text_columns:
        found = regrouping_of(chosen, column).with_words(USUAL_WORDS)
        shown = list(range(len(found.measures)))
        if len(data.group_names) == 2:
            del shown[-2]  # one share gives the other
        tables[column] = topic_tables(found, shown, for_report=True)
    return tables


def _figure(value: float, measure: Trait) -> str:
    if measure.is_share:
        return f"{value:.0%}"
    spread = measure.highest - measure.lowest
    decimals = max(0, 1 - math.floor(math.log10(spread))) if spread else 1
    return f"{min(max(value, measure.lowest), measure.highest):,.{decimals}f}"


def _place(value: float, measure: Trait) -> float:
    """Along a track, in percent."""
    share = (value - measure.lowest) / (measure.highest - measure.lowest or 1)
    return round(100 * min(max(share, 0), 1), 1)
