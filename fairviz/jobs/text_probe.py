"""An attacker that can be asked about any one text, as it was typed and as it is masked."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from fairviz import progress
from fairviz.censors.text.base import TextCensor, Texts
from fairviz.data import embedding
from fairviz.data.encoding import texts_of
from fairviz.evaluation.attackers.examples import Examples
from fairviz.evaluation.attackers.readers import fit_reader
from fairviz.evaluation.prose import words_and_pairs
from fairviz.model.text_model import TextModel
from fairviz.pipeline.candidates import Candidate
from fairviz.pipeline.outlook import few_of_each_group
from fairviz.pipeline.release import data_of

_MOST_KNOWN_ROWS = 1_000


class _Attacker:
    """Reads words and meaning."""

    def __init__(self, texts: list[str], groups: np.ndarray, model: str) -> None:
        self._model, self._sizes = model, np.bincount(groups)
        self._words = TfidfVectorizer(analyzer=words_and_pairs, sublinear_tf=True).fit(texts)
        self._predict = fit_reader(Examples(self._read(texts), groups), 0)

    def confidence(self, texts: list[str]) -> np.ndarray:
        """(texts, groups), as if the groups were of one size."""
        likelihoods = self._predict(self._read(texts)) / self._sizes
        confidence: np.ndarray = likelihoods / likelihoods.sum(axis=1, keepdims=True)
        return confidence

    def _read(self, texts: list[str]) -> sparse.csr_array:
        meaning = sparse.csr_array(normalize(embedding.embed_whole(texts, self._model)))
        return sparse.hstack([self._words.transform(texts), meaning], format="csr")


@dataclass(frozen=True)
class TextAnswer:
    masked: str
    before: np.ndarray  # the attacker's confidence in each group
    after: np.ndarray


@dataclass(frozen=True)
class TextProbe:
    """The attacker of masked texts has learned from masked texts, as a recipient would."""

    censor: TextCensor
    before: _Attacker
    after: _Attacker

    @classmethod
    def of(cls, chosen: Candidate, column: str) -> "TextProbe":
        model, data = chosen.model(), data_of(chosen.run)
        assert isinstance(model, TextModel)
        censor = model.text_censors[column]
        assert censor is not None
        rows = few_of_each_group(data, data.split.training, _MOST_KNOWN_ROWS)
        texts, groups = texts_of(data.dataset.features[column].iloc[rows]), data.groups.index[rows]
        with progress.span(0, 0.5):
            before = _Attacker(texts, groups, censor.text_model)
        with progress.span(0.5, 1):
            masked = censor.rewrite(Texts(texts, censor.text_model))
            return cls(censor, before, _Attacker(masked, groups, censor.text_model))

    def ask(self, texts: list[str]) -> list[TextAnswer]:
        masked = self.censor.rewrite(Texts(texts, self.censor.text_model))
        guesses = self.before.confidence(texts), self.after.confidence(masked)
        return [TextAnswer(*each) for each in zip(masked, *guesses, strict=True)]
