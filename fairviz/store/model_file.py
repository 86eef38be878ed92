"""The model file that users take away: one safetensors file, with no pickle."""

import copy
import json
import os
import zlib
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from safetensors import SafetensorError, safe_open

import fairviz
from fairviz.censors.base import BaseCensor, Censor
from fairviz.censors.bottleneck.code import Code, Swap
from fairviz.censors.flow.autoencoder import Coder
from fairviz.censors.flow.field import Field
from fairviz.censors.flow.gate import Gate
from fairviz.censors.registry import find_method
from fairviz.censors.repair.base import TableCensor
from fairviz.censors.repair.coarsening import Coarsening
from fairviz.censors.repair.exposure import Bands
from fairviz.censors.repair.predictor import Ensemble, Lead
from fairviz.censors.repair.preparation import Preparation
from fairviz.censors.repair.procedure import Step
from fairviz.censors.repair.repairer import Repairer
from fairviz.censors.repair.rules import Order, Rules
from fairviz.censors.repair.tokens import LabelColumn, NumberColumn, Schema
from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.censors.text.base import TextCensor
from fairviz.censors.text.leanings import Leanings
from fairviz.censors.text.masking_curve import MaskingCurve
from fairviz.data.encoding import ALL_DECIMALS, Category, Encoding, Number, Text
from fairviz.data.formulas import Formula
from fairviz.data.reading.columns import Notation
from fairviz.data.reading.roles import Grouping
from fairviz.data.writing.files import check_destination
from fairviz.errors import InputError
from fairviz.evaluation.curve import LeakCurve
from fairviz.evaluation.report import AuditReport
from fairviz.files import write_bytes
from fairviz.model.keys import read_key
from fairviz.model.model import Layout, Model
from fairviz.model.table_model import TableModel
from fairviz.model.text_model import TextModel
from fairviz.nn.networks import Network, SmoothNetwork
from fairviz.records import parse
from fairviz.store import legacy

_SAVED = Notation(None, divides_percent=True)  # of a censor that never read a file

FORMAT = 4
# Whoever holds a seed can replay the noise, and a device belongs to one computer.
_NEVER_STORED = ("noise_seed", "device")
_PARTS: dict[str, Any] = {
    "feature_map": FeatureMap,
    "swap": Swap,
    "code": Code,
    "schema": Schema,
    "number_column": NumberColumn,
    "label_column": LabelColumn,
    "repairer": Repairer,
    "step": Step,
    "preparation": Preparation,
    "rules": Rules,
    "formula": Formula,
    "order": Order,
    "coarsening": Coarsening,
    "ensemble": Ensemble,
    "bands": Bands,
    "lead": Lead,
    "leak_curve": LeakCurve,
    "coder": Coder,
    "gate": Gate,
    "field": Field,
    "leanings": Leanings,
    "masking_curve": MaskingCurve,
}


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


def load(path: str | os.PathLike[str], *, key: str | bytes | Path | None = None) -> Model:
    """Open a model file made by the app, `fairviz censor --model` or `save`.

    Parameters
    ----------
    path : str or path-like
        The model file. It holds no pickle.
    key : str, bytes or pathlib.Path, optional
        The secret behind its draws, such as `Result.key`, or the path of a file that holds it.
        A pickle of the model, or of a pipeline with it, then holds the key too.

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
    model = _model_in(Path(path))
    if isinstance(key, str) and os.path.isfile(key):  # noqa: PTH113  Path fails on a long key
        raise InputError(f"The key “{key}” is the name of a file. To read it, give key=Path(...).")
    if key is not None:
        model.use_key(read_key(key) if isinstance(key, Path) else key)
    return model


def _model_in(path: Path) -> Model:
    censor, stored = load_censor(path)
    try:
        extras = parse(stored, _Extras)
        encoding = Encoding.from_list(extras.encoding)
        read = encoding, extras.groups, extras.by_position, extras.layout
        names = [text.name for text in encoding.texts]
        texts = dict(zip(names, getattr(censor, "text_censors_", []), strict=False))
        if isinstance(censor, TableCensor):
            return TableModel(censor, *read, texts, censor.text_censor_)
        return TextModel(censor, *read, texts) if texts else Model(censor, *read)
    except (KeyError, ValueError) as error:
        raise InputError(f"{path.name} is damaged: its encoding is unreadable.") from error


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
            f"Got a {type(censor).__name__} to save; expected a fairviz censor. A Result has "
            "its own `save`. Of a pipeline, save the censor's step and prepare its columns "
            "yourself."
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
        return TableModel(censor, Encoding(), groupings, _layout=Layout(order, carried, _SAVED))
    if isinstance(censor, TextCensor) and censor.column_ is not None:
        text = Text(censor.column_, censor.text_model, 0, 1.0)
        named = type(censor)(**censor.get_params())
        layout = Layout(notation=_SAVED)
        return TextModel(
            named,
            Encoding([text]),
            groupings,
            _by_position=True,
            _layout=layout,
            text_censors={text.name: censor},
        )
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


@dataclass(frozen=True)
class _Header:
    format: int
    method: str
    parameters: dict[str, Any]
    fitted: dict[str, dict[str, Any]]
    extras: dict[str, Any]


def censor_class(method: str) -> type[BaseCensor]:
    found: type[BaseCensor] = getattr(fairviz, find_method(method).class_name)
    return found


def stored_parameters(censor: BaseCensor) -> dict[str, Any]:
    parameters = {k: v for k, v in censor.get_params().items() if k not in _NEVER_STORED}
    if isinstance(censor.random_state, np.random.RandomState):  # spent, and not JSON
        parameters["random_state"] = None
    return parameters


def dump_censor(censor: BaseCensor, extras: dict[str, Any] | None = None) -> bytes:
    """`extras` is any JSON to carry along."""
    tensors: dict[str, np.ndarray] = {}
    header = _describe(censor, extras or {}, tensors)
    stored = vars(header) | {"checksum": _checksum(tensors)}
    return safetensors.numpy.save(tensors, {"fairviz": json.dumps(stored, default=_plain)})


def _checksum(tensors: dict[str, np.ndarray]) -> int:
    return zlib.crc32(b"".join(tensors[name].tobytes() for name in sorted(tensors)))


def _check_weights(tensors: dict[str, np.ndarray], checksum: int | None) -> None:
    is_whole = legacy.seems_whole(tensors) if checksum is None else checksum == _checksum(tensors)
    if not is_whole:
        raise ValueError("its weights have changed since it was saved")


def _describe(
    censor: BaseCensor, extras: dict[str, Any], tensors: dict[str, np.ndarray]
) -> _Header:
    fitted = {k: _pack(value, tensors) for k, value in vars(censor).items() if k.endswith("_")}
    return _Header(FORMAT, censor.method.key, stored_parameters(censor), fitted, extras)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise InputError(
            f"A model file cannot hold the {type(value).__name__} {value!r}. Give labels and "
            "column names as text or numbers, or pickle the censor."
        )
    return value.tolist()


def _rebuild(header: _Header, tensors: dict[str, np.ndarray]) -> BaseCensor:
    censor = censor_class(header.method)(**header.parameters)
    censor.check_settings()
    fitted = _unpack({"dict": header.fitted}, tensors)
    for name, value in legacy.upgraded_attributes(type(censor).__name__, fitted).items():
        setattr(censor, name, value)
    return censor


def load_censor(path: Path) -> tuple[BaseCensor, dict[str, Any]]:
    """The censor and its extras."""
    try:
        with safe_open(path, framework="numpy") as file:
            stored = json.loads(file.metadata()["fairviz"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if stored["format"] > FORMAT:
            raise InputError(
                f"{path.name} is in model format {stored['format']}, and this fairviz reads up to "
                f"{FORMAT}. Upgrade fairviz to open it."
            )
        _check_weights(tensors, stored.get("checksum"))
        header = parse(stored, _Header)
        return _rebuild(header, tensors), header.extras
    except InputError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path.name} is damaged or is not a fairviz model ({error}).") from error


def _pack(value: Any, tensors: dict[str, np.ndarray]) -> dict[str, Any]:
    if isinstance(value, Network):
        kind = "smooth_network" if isinstance(value, SmoothNetwork) else "network"
        return {kind: {k: _pack(v.numpy(), tensors) for k, v in value.state_dict().items()}}
    if isinstance(value, torch.Tensor):
        return {"tensor": _pack(value.numpy(), tensors)}
    for kind, part in _PARTS.items():
        if isinstance(value, part):
            return {kind: {f.name: _pack(getattr(value, f.name), tensors) for f in fields(part)}}
    if isinstance(value, BaseCensor):
        return {"censor": vars(_describe(value, {}, tensors))}
    if isinstance(value, dict) and any(isinstance(each, torch.Tensor) for each in value.values()):
        return {"dict": {name: _pack(each, tensors) for name, each in value.items()}}
    if isinstance(value, AuditReport):
        return {"report": asdict(value)}
    if isinstance(value, list):
        return {"list": [_pack(item, tensors) for item in value]}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"names": value.tolist()}
    if isinstance(value, np.ndarray):
        name = str(len(tensors))
        tensors[name] = np.ascontiguousarray(value)
        return {"array": name}
    return {"value": value}


def _unpack(packed: dict[str, Any], tensors: dict[str, np.ndarray]) -> Any:
    ((kind, content),) = packed.items()
    kind = legacy.new_name(kind)
    match kind:
        case "network" | "smooth_network":
            weights = {k: torch.tensor(_unpack(v, tensors)) for k, v in content.items()}
            return (Network if kind == "network" else SmoothNetwork).from_tensors(weights)
        case "tensor":
            return torch.tensor(_unpack(content, tensors))
        case _ if kind in _PARTS:
            part, stored = _PARTS[kind], _unpack({"dict": content}, tensors)
            return part(**legacy.upgraded_attributes(part.__name__, stored))
        case "dict":
            return {name: _unpack(each, tensors) for name, each in content.items()}
        case "censor":
            return _rebuild(parse(content, _Header), tensors)
        case "report":
            return AuditReport.from_dict(content)
        case "list":
            return [_unpack(item, tensors) for item in content]
        case "names":
            return np.array(content, dtype=object)
        case "array":
            return tensors[content]
    return content
