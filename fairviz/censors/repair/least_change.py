"""The other way to change a table little: dropping the columns that a repair would rewrite."""

from collections.abc import Iterator

from fairviz.censors.repair.drop_proxies import DropProxies, choose_columns
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.training_table import TrainingTable

_MARGINS = (0.4, 1.0)  # shares of the usual margin; the audit of the release has the last word


def light_droppings(
    repair: TableRepair, data: TrainingTable, least: float
) -> Iterator[DropProxies]:
    """Those that keep more than this share of the columns, each more careful than the last."""
    n_too_few = least * len(data.free)
    if sum(data.screen.leak_alone(each) <= repair.threshold for each in data.free) <= n_too_few:
        return
    tried = [data.all_columns]
    for share in _MARGINS:
        columns = sorted(choose_columns(data, repair.threshold - share * data.margin))
        if columns not in tried and len(columns) - len(data.fixed) > max(0, n_too_few):
            tried.append(columns)
            yield _like(repair).keeping(data, columns)


def full_dropping(repair: TableRepair, data: TrainingTable) -> Iterator[DropProxies]:
    """What the user gets by asking for it, unless that is every column or none."""
    dropping = _like(repair).fit_on(data)
    if 0 < len(dropping.dropped_) < len(data.free):
        yield dropping


def _like(repair: TableRepair) -> DropProxies:
    return DropProxies(repair.threshold, keep=repair.keep, random_state=repair.random_state)
