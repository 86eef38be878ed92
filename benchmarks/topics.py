"""Neutral and plain topics of IMDb, on 10,000 other reviews: `python -m benchmarks.topics`.

The first run embeds all 25,000 reviews. They stay in the cache that the app uses.
"""

import time

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer

import fairviz
from fairviz.data.dataset import ALL_REVIEWS, DataSpec
from fairviz.data.prepared import prepare

_SCORED = slice(15_000, None)
_SIZES = ((15_000, 20), (1_500, 10))  # reviews and topics
_SEEDS = range(3)
_TOP_WORDS = 10


def leak(topics: np.ndarray, groups: np.ndarray) -> float:
    """The balanced accuracy of the best attacker on these very rows."""
    return float(pd.crosstab(topics, groups, normalize="columns").max(axis=1).sum() / 2)


def coherence(topics: np.ndarray, presence: np.ndarray) -> float:
    """The mean NPMI among the ten words that correlate most with each topic."""
    common, scores = presence.mean(axis=0), []
    for topic in np.unique(topics):
        lift = presence[topics == topic].mean(axis=0) - common
        top = np.argsort(-lift / np.sqrt(common * (1 - common)))[:_TOP_WORDS]
        columns = presence[:, top].astype(float)
        both = columns.T @ columns / len(columns) + 1e-9
        npmi = np.log(both / np.outer(common[top], common[top])) / -np.log(both)
        scores.append(npmi[np.triu_indices(_TOP_WORDS, 1)].mean())
    return float(np.mean(scores))


def compare(texts: list[str], embeddings: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    counter = CountVectorizer(binary=True, stop_words="english", min_df=30, max_df=0.3, dtype=bool)
    presence = counter.fit_transform(texts[_SCORED]).toarray()
    new, new_groups, rows = embeddings[_SCORED], groups[_SCORED], []
    for n_reviews, n_topics in _SIZES:
        known, known_groups = embeddings[:n_reviews], groups[:n_reviews]
        for seed in _SEEDS:
            plain = KMeans(n_topics, n_init=3, random_state=seed).fit(known).predict(new)
            started = time.process_time()
            censor = fairviz.NeutralTopics(n_topics, random_state=seed)
            censor.fit(known, sensitive_features=known_groups)
            seconds, neutral = time.process_time() - started, censor.predict(new)
            rows.append(
                {
                    "reviews": n_reviews,
                    "topics": n_topics,
                    "seed": seed,
                    "plain leak": leak(plain, new_groups),
                    "leak": leak(neutral, new_groups),
                    "certified": (1 + censor.certify(new, sensitive_features=new_groups)) / 2,
                    "plain coherence": coherence(plain, presence),
                    "coherence": coherence(neutral, presence),
                    "CPU seconds": seconds,
                }
            )
    return pd.DataFrame(rows)


def main() -> None:
    data = prepare(DataSpec("imdb", reviews=ALL_REVIEWS))
    table = compare(list(data.dataset.features["review"]), data.features, data.groups.index)
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    main()
