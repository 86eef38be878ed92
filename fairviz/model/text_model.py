"""Free text in a release: as it is, masked, or replaced by its topic."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairviz.censors.text.base import TextCensor, Texts
from fairviz.censors.text.neutral_topics import NeutralTopics
from fairviz.data.dataset import AS_IT_IS, MASKED, TOPIC
from fairviz.data.encoding import Encoding, texts_of
from fairviz.data.reading.columns import Notation, parse_column
from fairviz.errors import InputError
from fairviz.model.model import Inputs, Model
from fairviz.model.release import Release, TextColumn
from fairviz.store.legacy import Upgraded

TextCensors = dict[str, TextCensor | None]  # by column; None leaves it as it is


@dataclass(repr=False)
class TextModel(Model, Upgraded):
    """Of free text alone. `_censor` only names the method: each column has a censor of its own."""

    text_censors: TextCensors = field(default_factory=dict)

    @property
    def free_texts(self) -> list[str]:
        return [n for n, each in self.text_censors.items() if not isinstance(each, NeutralTopics)]

    @property
    def can_restore(self) -> bool:
        return True

    def inverse_transform(self, codes: object) -> pd.DataFrame:
        """What `transform` gives is the table already."""
        if not isinstance(codes, pd.DataFrame):
            raise InputError(f"Got a {type(codes).__name__}; expected the table from transform.")
        return codes

    def _output(self, inputs: Inputs, key: bytes) -> pd.DataFrame:
        return self.release(inputs, key).table(np.arange(len(inputs.table)))

    def _parse(
        self,
        found: dict[str, pd.Series],
        carried: pd.DataFrame,
        notation: Notation,
        notes: Counter[str],
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """With no features: a censor embeds its texts only if it needs to."""
        names = [text.name for text in self._encoding.texts]
        parsed = {name: parse_column(found[name], "text", notation).values for name in names}
        return pd.DataFrame(parsed, carried.index), np.empty((len(carried), 0), np.float32)

    def release(
        self, inputs: Inputs, key: bytes, *, as_codes: bool = False, every_strength: bool = False
    ) -> Release:
        if as_codes:
            raise InputError("This model gives texts or their topics, and has no codes (--codes).")
        nothing, levels = inputs.table[[]], np.zeros(len(inputs.table))
        plain = Release(nothing, nothing, levels, inputs.carried, nothing, is_untouched=True)
        plain = replace(plain, cells=inputs.cells, column_order=self._layout.order)
        return self._with_texts(plain, inputs)

    def _with_texts(self, release: Release, inputs: Inputs) -> Release:
        """That release of the other columns, with the free text beside them."""
        assert release.original is not None
        original, given, columns = inputs.table[list(self.text_censors)], {}, {}
        for name, texts in texts_in(inputs.table, inputs.features, self._encoding).items():
            censor = self.text_censors[name]
            given[name], columns[name] = _rewritten(original[name], texts, censor)
        after = release.after.assign(**given)
        release = replace(
            release,
            before=release.before.assign(**given) if release.has_strengths else after,
            after=after,
            original=pd.concat([release.original, original], axis=1),
            texts=columns,
        )
        if not any(self.text_censors.values()):
            return release
        release = replace(release, starts_untouched=False, is_untouched=False, column_sets=0)
        if after.shape[1] == 1 and release.topic_columns:
            return replace(release, cell_numbers=pd.factorize(after.iloc[:, 0])[0])
        return release


def texts_in(table: pd.DataFrame, features: np.ndarray, encoding: Encoding) -> dict[str, Texts]:
    """Each column of an encoding that holds only free text. `features` may have no columns."""
    found = {}
    for text, (_, place) in zip(encoding.texts, encoding.blocks(), strict=True):
        known = features[:, place] / text.scale if features.shape[1] else None
        found[text.name] = Texts(texts_of(table[text.name]), text.model, known, text.name)
    return found


def _rewritten(
    values: pd.Series, texts: Texts, censor: TextCensor | None
) -> tuple[pd.Series, TextColumn]:
    known = {} if texts.known is None else dict(zip(texts.texts, texts.known, strict=True))
    if censor is None:
        return values, TextColumn(AS_IT_IS, texts.model, known)
    cells = pd.Series(censor.rewrite(texts), values.index, "str")
    if not isinstance(censor, NeutralTopics):
        return cells.where(values.notna()), TextColumn(MASKED, texts.model, known)
    centres = censor.unclipped(np.eye(censor.n_components_))
    return cells, TextColumn(TOPIC, texts.model, dict(zip(censor.names_, centres, strict=True)))
