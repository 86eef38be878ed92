"""Writing and opening the model file that users take away."""

import copy
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fairviz.censors.base import BaseCensor, Censor
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.text.base import TextCensor
from fairviz.data.encoding import ALL_DECIMALS, Category, Encoding, Number, Text
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.grouping import Grouping
from fairviz.data.writing.files import check_destination
from fairviz.errors import InputError
from fairviz.files import write_bytes
from fairviz.model.model import Layout, Model
from fairviz.model.table_model import TableModel
from fairviz.model.text_model import TextModel
from fairviz.records import parse
from fairviz.store.storage import dump_censor, load_censor

_SAVED = Notation(None, divides_percent=True)  # of a censor that never read a file


@dataclass(frozen=True)
class _Extras:
    """What a model file holds beside the censor."""

    encoding: list[dict[str, Any]]
    groups: list[Grouping]
    by_position: bool = False
    layout: Layout = field(default_factory=Layout)


def to_bytes(model: Model) -> bytes:
    extras = _Extras(model._encoding.to_list(), model.groupings, model._by_position, model.layout)
    censor = copy.copy(model._censor)
    if isinstance(model, TextModel):
        censor.text_censors_ = list(model.text_censors.values())
    if isinstance(model, TableModel):
        censor.text_censor_ = model._text_censor
    return dump_censor(censor, asdict(extras))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file made by the app, `fairviz censor --model` or `save`.

    Parameters
    ----------
    path : str or path-like
        The model file. It holds no pickle.

    Returns
    -------
    Model
        Its `transform` censors data frames. Where that gives codes, `inverse_transform` turns
        them into the censored table.

    Examples
    --------
    >>> import fairviz, pandas as pd, tempfile
    >>> table = pd.DataFrame({"height": [160, 170, 175, 185], "age": [30, 50, 40, 20]})
    >>> censor = fairviz.Leace().fit(table, sensitive_features=["f", "f", "m", "m"])
    >>> path = f"{tempfile.mkdtemp()}/model.fairviz"
    >>> fairviz.save(censor, path)
    >>> model = fairviz.load(path)
    >>> list(model.inverse_transform(model.transform(table)))
    ['height', 'age']
    """
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    censor, stored = load_censor(Path(path))
    try:
        extras = parse(stored, _Extras)
        encoding = Encoding.from_list(extras.encoding)
        shared = encoding, extras.groups, extras.by_position, extras.layout
        names = [text.name for text in encoding.texts]
        texts = dict(zip(names, getattr(censor, "text_censors_", []), strict=False))
        if isinstance(censor, TableCensor):
            return TableModel(censor, *shared, texts, censor.text_censor_)
        return TextModel(censor, *shared, texts) if texts else Model(censor, *shared)
    except (KeyError, ValueError) as error:
        raise InputError(f"{Path(path).name} is damaged: its encoding is unreadable.") from error


def save(censor: BaseCensor | Model, path: str | os.PathLike[str]) -> None:
    """Write a fitted censor as a model file, for `load` and `fairviz apply`.

    The file holds no pickle and no noise seed.

    Parameters
    ----------
    censor : censor, or a model from `load`
        If it was fitted on a data frame, new columns are matched by name, and otherwise by
        position.
    path : str or path-like
        The file to write or replace.

    Examples
    --------
    >>> import fairviz, pandas as pd, tempfile
    >>> table = pd.DataFrame({"height": [160, 170, 175, 185], "age": [30, 50, 40, 20]})
    >>> censor = fairviz.Leace().fit(table, sensitive_features=["f", "f", "m", "m"])
    >>> path = f"{tempfile.mkdtemp()}/model.fairviz"
    >>> fairviz.save(censor, path)
    """
    if not isinstance(censor, BaseCensor | Model):
        raise InputError(
            f"Got a {type(censor).__name__} to save; expected a fairviz censor. Of a pipeline, "
            "save the censor's step and prepare its columns yourself."
        )
    model = censor if isinstance(censor, Model) else _as_model(censor)
    check_destination(Path(path))
    write_bytes(Path(path), to_bytes(model))


def _as_model(censor: BaseCensor) -> Model:
    if not hasattr(censor, "history_"):
        raise InputError(f"This {type(censor).__name__} is not fitted. Call fit before saving it.")
    groupings = [Grouping(name) for name in getattr(censor, "protected_columns_", [])]
    if isinstance(censor, TableCensor):
        order, carried = (tuple(map(str, names)) for names in (censor.columns_, censor.fixed_names))
        return TableModel(censor, Encoding(), groupings, False, Layout(order, carried, _SAVED))
    if isinstance(censor, TextCensor) and censor.column_ is not None:
        text = Text(censor.column_, censor.text_model, 0, 1.0)
        named = type(censor)(**censor.get_params())
        layout = Layout(notation=_SAVED)
        return TextModel(named, Encoding([text]), groupings, True, layout, {text.name: censor})
    assert isinstance(censor, Censor)
    censor = copy.copy(censor)
    is_named = hasattr(censor, "feature_names_in_")
    numbered = [f"column {number + 1}" for number in range(censor.n_features_in_)]
    names = censor.feature_names_in_ if is_named else numbered
    if is_named:
        del censor.feature_names_in_  # from here on, the model matches them
    figures = np.column_stack([censor.mean_, censor.low_, censor.high_]).tolist()
    columns: list[Number | Category | Text] = [
        Number(name, 0.0, 1.0, mean, low, high, ALL_DECIMALS)
        for name, (mean, low, high) in zip(names, figures, strict=True)
    ]
    return Model(censor, Encoding(columns), groupings, not is_named, Layout(notation=_SAVED))
