"""What each way of censoring a table leaks and how real it leaves it, beside two other libraries.

Every entrant learns from the same rows, with the target, and is judged by fairviz's audit on the
test rows. AIF360 is needed for its entrant: pip install aif360 BlackBoxAuditing.
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from fairlearn.preprocessing import CorrelationRemover

import fairviz
from benchmarks.fidelity import fidelity
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import Prepared, prepare
from fairviz.evaluation.reading import as_numbers
from fairviz.pipeline.task_model import TaskRows, fit_scorer, task_on

THRESHOLDS = {"adult": 0.55, "bank": 0.58}

Entrant = Callable[[Prepared, float], pd.DataFrame]


def untouched(data: Prepared, threshold: float) -> pd.DataFrame:
    return data.dataset.features


def _fitted(censor: fairviz.TableRepair | fairviz.DropProxies, data: Prepared) -> pd.DataFrame:
    table, rows = data.dataset.features, data.split.seen
    known = table.iloc[rows].reset_index(drop=True)
    censor.fit(known, data.targets(rows), sensitive_features=data.labels(rows))
    if isinstance(censor, fairviz.TableRepair):
        return censor.transform(table, sensitive_features=data.labels(slice(None)))
    return censor.transform(table)


def repair(data: Prepared, threshold: float) -> pd.DataFrame:
    return _fitted(fairviz.TableRepair(threshold, noise_seed=0, random_state=0), data)


def repair_by_group(data: Prepared, threshold: float) -> pd.DataFrame:
    censor = fairviz.TableRepair(threshold, group_aware=True, noise_seed=0, random_state=0)
    return _fitted(censor, data)


def drop_proxies(data: Prepared, threshold: float) -> pd.DataFrame:
    return _fitted(fairviz.DropProxies(threshold, random_state=0), data)


def bottleneck(data: Prepared, threshold: float) -> pd.DataFrame:
    censor, rows = fairviz.NoisyBottleneck(threshold, noise_seed=0, random_state=0), data.split.seen
    censor.fit(data.features[rows], data.targets(rows), sensitive_features=data.labels(rows))
    return data.encoding.decode(censor.inverse_transform(censor.transform(data.features)))


def correlation_remover(data: Prepared, threshold: float) -> pd.DataFrame:
    """It returns numbers, which are turned back into a table as the bottleneck's are."""
    groups = np.eye(data.groups.n_groups)[data.groups.index][:, 1:]
    rows = np.hstack([groups, data.features])
    remover = CorrelationRemover(sensitive_feature_ids=list(range(groups.shape[1])))
    return data.encoding.decode(remover.fit(rows[data.split.seen]).transform(rows))


def disparate_impact_remover(data: Prepared, threshold: float) -> pd.DataFrame:
    """It has no separate transform, so it sees every row."""
    from aif360.algorithms.preprocessing import DisparateImpactRemover
    from aif360.datasets import StructuredDataset

    rows = pd.DataFrame(data.features).rename(columns=str).assign(group=data.groups.index, label=0)
    dataset = StructuredDataset(rows, ["label"], ["group"])
    repaired = DisparateImpactRemover(sensitive_attribute="group").fit_transform(dataset)
    return data.encoding.decode(repaired.features[:, :-1])


ENTRANTS: tuple[Entrant, ...] = (
    untouched,
    repair,
    repair_by_group,
    drop_proxies,
    bottleneck,
    correlation_remover,
    disparate_impact_remover,
)


def figures(data: Prepared, released: pd.DataFrame) -> dict[str, float]:
    table, test, training = data.dataset.features, data.split.test, data.split.training
    shown, groups = TaskRows(as_numbers(released)), data.groups.index
    known = released.iloc[training], groups[training]
    report = fairviz.audit(released.iloc[test], groups[test], known=known)
    scores = fit_scorer(data, shown.take(training), training)(shown.take(test))
    task = task_on(data, scores, test, np.zeros(len(test), int))
    found = {"leakage": report.leakage, "task accuracy": task.accuracy, "AUC": task.quality}
    return found | fidelity(table.iloc[training], table.iloc[test], released.iloc[test])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=list(THRESHOLDS))
    warnings.simplefilter("ignore", fairviz.ThresholdWarning)
    for source in parser.parse_args().sources:
        data = prepare(DataSpec(source))
        for entrant in ENTRANTS:
            found = figures(data, entrant(data, THRESHOLDS.get(source, 0.6)))
            cells = ", ".join(f"{name} {value:.3f}" for name, value in found.items())
            print(f"{source}, {entrant.__name__}: {cells}", flush=True)


if __name__ == "__main__":
    main()
