"""The HTML templates, which escape all that they are given, and the report on past decisions."""

from datetime import date
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairviz.decisions.file import CheckedDecisions
from fairviz.decisions.findings import NO_LEGAL_CONCLUSION, gap_text, rate_text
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


def approvals_report(checked: CheckedDecisions) -> str:
    return TEMPLATES.get_template("approvals_report.html").render(
        checked=checked,
        audit=checked.audit,
        verdict=checked.audit.verdict,
        caveat=NO_LEGAL_CONCLUSION,
        today=date.today(),
    )
