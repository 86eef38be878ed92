"""The other way to change a table little: dropping the columns that a repair would rewrite."""

from collections.abc import Iterator

from fairviz.censors.repair.drop_proxies import DropProxies, choose_columns
from fairviz.censors.repair.table_repair import TableRepair
from fairviz.censors.repair.training_table import TrainingTable

_MARGINS = (0.4, 1.0)  # shares of the usual margin; the audit of the release has the last word


def droppings(repair: TableRepair, data: TrainingTable) -> Iterator[DropProxies]:
    """With the repair's settings, each more careful than the one before."""
    tried = [data.fixed, data.all_columns]
    for share in _MARGINS:
        columns = sorted(choose_columns(data, repair.threshold - share * data.margin))
        if columns not in tried:
            tried.append(columns)
            dropping = DropProxies(
                repair.threshold, keep=repair.keep, random_state=repair.random_state
            )
            yield dropping.keeping(data, columns)
