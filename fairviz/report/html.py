"""The HTML templates. They escape everything that they are given."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairviz.decisions.findings import gap_text, rate_text
from fairviz.decisions.rates import FOUR_FIFTHS

TEMPLATES = Environment(
    loader=PackageLoader("fairviz.report"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
TEMPLATES.globals |= {"rate_text": rate_text, "gap_text": gap_text, "FOUR_FIFTHS": FOUR_FIFTHS}


def part(name: str, *arguments: Any) -> str:
    """One macro of `parts.html`, as HTML."""
    return str(getattr(TEMPLATES.get_template("parts.html").module, name)(*arguments))
