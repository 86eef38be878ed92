"""The report on decisions that were already made."""

from datetime import date

from fairviz.evaluation.decisions import NO_LEGAL_CONCLUSION
from fairviz.runs.release.decision_file import CheckedDecisions
from fairviz.runs.reporting.templates import TEMPLATES


def approvals_report(checked: CheckedDecisions) -> str:
    return TEMPLATES.get_template("approvals_report.html").render(
        checked=checked,
        audit=checked.audit,
        verdict=checked.audit.verdict,
        caveat=NO_LEGAL_CONCLUSION,
        today=date.today(),
    )
