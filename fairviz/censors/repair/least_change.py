"""The most useful of leaving a table alone, dropping its proxies, and repairing it."""

from fairviz import progress
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.drop_proxies import DropProxies, choose_columns
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.training_table import TrainingTable
from fairviz.evaluation.verdicts import NOT_MET


def fit_least_change(repair: TableRepair, data: TrainingTable) -> TableCensor:
    """`repair` gives the settings."""
    threshold = repair.threshold
    dropping = DropProxies(threshold, keep=repair.keep, random_state=repair.random_state)
    with progress.span(0, 0.05, "Checking whether anything needs to change"):
        if data.meets(threshold):
            return dropping.fit_on(data)
    with progress.span(0.05, 0.9):
        repair.fit_on(data)
    with progress.span(0.9, 1, "Comparing that with dropping columns"):
        columns = choose_columns(data, threshold - data.margin)
        if len(columns) == len(data.fixed):
            return repair
        tokens, repair_fails = data.tokens[data.audited], _fails(repair)
        if not repair_fails and repair.worth_ >= data.worth(tokens, columns):
            return repair
        dropping.fit_on(data)
        columns = [n for n, name in enumerate(dropping.modelled_) if name not in dropping.dropped_]
        if len(columns) == len(data.fixed) or _fails(dropping):
            return repair
        return dropping if repair_fails or data.worth(tokens, columns) > repair.worth_ else repair


def _fails(censor: TableCensor) -> bool:
    report = censor.validation_report_
    assert report is not None
    return NOT_MET in (report.verdict, report.likely_verdict)
