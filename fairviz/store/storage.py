"""A fitted censor as the bytes of one safetensors file, with no pickle."""

import json
import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

import fairviz
from fairviz.censors.base import BaseCensor
from fairviz.censors.bottleneck.code import Code, Swap
from fairviz.censors.flow.autoencoder import Coder
from fairviz.censors.flow.field import Field
from fairviz.censors.flow.gate import Gate
from fairviz.censors.registry import find_method
from fairviz.censors.repair.coarsening import Coarsening
from fairviz.censors.repair.exposure import Bands
from fairviz.censors.repair.labels import LabelColumn
from fairviz.censors.repair.lead import Lead
from fairviz.censors.repair.numbers import NumberColumn
from fairviz.censors.repair.predictor import Ensemble
from fairviz.censors.repair.preparation import Preparation
from fairviz.censors.repair.repairer import Repairer
from fairviz.censors.repair.rules import Order, Rules
from fairviz.censors.repair.schema import Schema
from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.censors.text.leanings import Leanings
from fairviz.censors.text.masking_curve import MaskingCurve
from fairviz.data.formulas import Formula
from fairviz.errors import InputError
from fairviz.evaluation.curve import LeakCurve
from fairviz.evaluation.report import AuditReport
from fairviz.moved import with_new_names
from fairviz.nn.networks import Network, SmoothNetwork
from fairviz.records import parse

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
    return save(tensors, {"fairviz": json.dumps(stored, default=_plain)})


def _checksum(tensors: dict[str, np.ndarray]) -> int:
    return zlib.crc32(b"".join(tensors[name].tobytes() for name in sorted(tensors)))


def _check_weights(tensors: dict[str, np.ndarray], checksum: int | None) -> None:
    """Format 1 has no checksum, but none of its matrices is all zeros."""
    matrices = (each for each in tensors.values() if each.ndim == 2 and min(each.shape) > 1)
    is_whole = all(map(np.any, matrices)) if checksum is None else checksum == _checksum(tensors)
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
    for name, packed in with_new_names(header.fitted).items():
        setattr(censor, name, _unpack(packed, tensors))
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
    ((kind, content),) = with_new_names(packed).items()
    match kind:
        case "network" | "smooth_network":
            weights = {k: torch.tensor(_unpack(v, tensors)) for k, v in content.items()}
            return (Network if kind == "network" else SmoothNetwork).from_tensors(weights)
        case "tensor":
            return torch.tensor(_unpack(content, tensors))
        case _ if kind in _PARTS:
            return _PARTS[kind](**_unpack({"dict": with_new_names(content)}, tensors))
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
