"""Training and embedding, side by side with the usual way. Name parts to run only those."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from fairlearn.adversarial import AdversarialFairnessClassifier
from torch import nn

import fairviz
from benchmarks.textbook import Textbook
from fairviz.data import embedding
from fairviz.data.catalog import load
from fairviz.data.dataset import DEFAULT_TEXT_MODEL, DataSpec
from fairviz.data.prepared import prepare
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.panel import NEIGHBOURS, NETWORK
from fairviz.evaluation.reading import Reading
from fairviz.evaluation.steering import attack_briefly
from fairviz.evaluation.task import fit_task_model, variance_kept

# At this pressure fairviz keeps as much as the textbook loop. It costs no time either way.
MATCHING_WEIGHT = 0.5


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(works: list[Callable[[], object]], rounds: int) -> np.ndarray:
    """They take turns, so that a slow spell hits all alike."""
    return np.median([[seconds(work) for work in works] for _ in range(rounds)], axis=0)


def race_on_mnist(entrants: dict[str, Any], rounds: int) -> None:
    """The first entrant is the one to beat."""
    data = prepare(DataSpec("mnist"))
    training, test = data.split.training, data.split.validation
    features, groups = data.features[training], data.groups.index[training]
    for censor in (Textbook(1, 1, 128), fairviz.AlfrDS(epochs=1)):
        censor.fit(features[:999], sensitive_features=groups[:999])  # warms up
    times = median_seconds(
        [partial(each.fit, features, sensitive_features=groups) for each in entrants.values()],
        rounds,
    )
    for (name, censor), took in zip(entrants.items(), times, strict=True):
        rows = np.r_[test, training[:15_000]]
        codes = censor.transform(data.features[rows])
        report = attack_briefly(
            Reading(codes), data.groups.take(rows), len(test), 0, [NETWORK, NEIGHBOURS]
        )
        kept = variance_kept(data.features[test], censor.inverse_transform(codes[: len(test)]))
        ratio = times[0] / took
        print(f"{name}: {took:.1f} s, {ratio:.2f}×, leak {report.leakage:.3f}, kept {kept:.3f}")


def same_layers() -> None:
    shared: dict[str, Any] = {"n_stages": 3, "epochs": 9, "batch_size": 128}
    ours = fairviz.AlfrDS(
        adversary_weight=MATCHING_WEIGHT,
        stabilize=False,
        compress=False,
        learning_rate=1e-3,
        random_state=0,
        **shared,
    )
    race_on_mnist({"textbook": Textbook(**shared), "fairviz": ours}, rounds=3)


def same_result() -> None:
    ours = partial(fairviz.AlfrDS, random_state=0)
    quick = ours(epochs=12, adversary_weight=MATCHING_WEIGHT)
    race_on_mnist({"textbook": Textbook(3, 30, 128), "quick": quick, "defaults": ours()}, 1)


@dataclass
class Fairlearn:
    """Its first layer is its code, as for `DomainAdversarial`."""

    epochs: int
    batch_size: int
    random_state: int

    def fit(self, x: np.ndarray, y: np.ndarray, sensitive_features: np.ndarray) -> None:
        torch.manual_seed(self.random_state)
        self.encoder = nn.Sequential(nn.Linear(x.shape[1], 100), nn.Tanh())
        head = nn.Sequential(nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 1), nn.Sigmoid())
        AdversarialFairnessClassifier(
            backend="torch",
            predictor_model=nn.Sequential(self.encoder, head),
            adversary_model=[100, nn.ReLU()],
            epochs=self.epochs,
            batch_size=self.batch_size,
            random_state=self.random_state,
        ).fit(x, y, sensitive_features=sensitive_features)

    def transform(self, x: np.ndarray) -> np.ndarray:
        codes: np.ndarray = self.encoder(torch.tensor(x)).detach().numpy()
        return codes


def against_fairlearn() -> None:
    """The codes are judged by the same fresh attackers and task model."""
    data = prepare(DataSpec("adult"))
    assert data.outcomes is not None
    training, test = data.split.training, data.split.validation
    x, y, s = data.features[training], data.outcomes[training], data.groups.index[training]
    rows = np.r_[test, training]
    for epochs in (10, 3, 1):
        both = [
            kind(epochs=epochs, batch_size=256, random_state=0)
            for kind in (Fairlearn, fairviz.DomainAdversarial)
        ]
        fits = [partial(each.fit, x, y, sensitive_features=s) for each in both]
        times = median_seconds([*fits], rounds=7)
        for censor, took in zip(both, times, strict=True):
            codes = censor.transform(data.features[rows])
            leak = attack_briefly(Reading(codes), data.groups.take(rows), len(test), 0).leakage
            predict = fit_task_model(Examples(codes[len(test) :], y), 2, 0)
            right = np.mean(predict(codes[: len(test)]).argmax(1) == data.outcomes[test])
            print(
                f"{type(censor).__name__}, {epochs} epoch(s): {took:.2f} s, "
                f"{times[0] / took:.2f}×, leak {leak:.3f}, task {right:.3f}"
            )


def embed_reviews() -> None:
    from sentence_transformers import SentenceTransformer

    texts = list(load(DataSpec("imdb", reviews=400)).features["review"])
    usual = SentenceTransformer(DEFAULT_TEXT_MODEL)
    usual.encode(texts[:8])  # warms up
    found: list[np.ndarray] = []
    theirs, ours = median_seconds(
        [
            lambda: found.append(usual.encode(texts)),
            lambda: found.append(embedding.embed(texts, DEFAULT_TEXT_MODEL)),
        ],
        rounds=3,
    )
    cosine = (found[0] * found[1]).sum(axis=1) / np.prod(np.linalg.norm(found[:2], axis=2), axis=0)
    print(f"default: {theirs:.1f} s")
    print(f"fairviz: {ours:.1f} s, {theirs / ours:.2f}×, least cosine {cosine.min():.4f}")


if __name__ == "__main__":
    torch.optim.Adam([torch.zeros(1)])  # its first use spends seconds on imports
    for part in (same_layers, same_result, against_fairlearn, embed_reviews):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__name__, flush=True)
            part()
