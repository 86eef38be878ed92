"""How often does "met" become "not met" under the thorough audit on other rows?

Each censor is audited on several separate blocks of rows. Every block's verdict is taken at the
lowest threshold that it calls met, which is the easiest verdict to overturn.
"""

import warnings

import numpy as np
import pandas as pd

import fairviz
from fairviz.data.dataset import DataSpec
from fairviz.data.prepared import prepare

SEEDS = {"adult": 2, "bank": 2, "imdb": 2}
THRESHOLDS = (0.6, 0.68, 0.76)
TRAINING, OTHER, BLOCKS, BLOCK = 3_000, 2_800, 6, 700


def verdicts(source: str, threshold: float, seed: int) -> list[dict[str, object]]:
    data = prepare(DataSpec(source))
    order = np.random.default_rng([seed, round(100 * threshold)]).permutation(len(data.features))
    rows = order[: TRAINING + OTHER + BLOCKS * BLOCK]
    features, groups = data.features[rows], data.groups.index[rows]
    censor = fairviz.NoisyBottleneck(threshold, epochs=40, noise_seed=seed, random_state=seed)
    codes = censor.fit(features[:TRAINING], sensitive_features=groups[:TRAINING]).transform(
        features
    )

    def audit(start: int, count: int, *, thorough: bool) -> fairviz.AuditReport:
        part, known = slice(start, start + count), (codes[:TRAINING], groups[:TRAINING])
        return fairviz.audit(codes[part], groups[part], known=known, thorough=thorough)

    second = audit(TRAINING, OTHER, thorough=True)
    firsts = [audit(TRAINING + OTHER + n * BLOCK, BLOCK, thorough=False) for n in range(BLOCKS)]
    return [
        {"data": source, "second opinion": second.at(first.lowest_met).verdict} for first in firsts
    ]


def main() -> None:
    warnings.simplefilter("ignore", fairviz.ThresholdWarning)
    found = []
    for source, n_seeds in SEEDS.items():
        for seed in range(n_seeds):
            for threshold in THRESHOLDS:
                found += verdicts(source, threshold, seed)
        table = pd.DataFrame(found)
        print(pd.crosstab(table["data"], table["second opinion"], margins=True), flush=True)


if __name__ == "__main__":
    main()
