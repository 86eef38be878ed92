"""The report on decisions that were already made."""

from datetime import date

from fairviz.decisions.file import CheckedDecisions
from fairviz.decisions.findings import NO_LEGAL_CONCLUSION
from fairviz.report.html import TEMPLATES


def approvals_report(checked: CheckedDecisions) -> str:
    return TEMPLATES.get_template("approvals_report.html").render(
        checked=checked,
        audit=checked.audit,
        verdict=checked.audit.verdict,
        caveat=NO_LEGAL_CONCLUSION,
        today=date.today(),
    )
