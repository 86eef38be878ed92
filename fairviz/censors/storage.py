"""A fitted censor as the bytes of one safetensors file, with no pickle."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from fairviz.censors.base import Censor
from fairviz.censors.bottleneck.code import Code, Swap
from fairviz.censors.registry import find_method
from fairviz.censors.shared.feature_map import FeatureMap
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.moved import with_new_names
from fairviz.nn.networks import Network
from fairviz.records import parse

FORMAT = 2
# Whoever holds a seed can replay the noise, and a device belongs to one computer.
_NEVER_STORED = ("noise_seed", "device")
_PARTS: dict[str, type] = {"feature_map": FeatureMap, "swap": Swap, "code": Code}


@dataclass(frozen=True)
class _Header:
    format: int
    method: str
    parameters: dict[str, Any]
    fitted: dict[str, dict[str, Any]]
    extras: dict[str, Any]


def stored_parameters(censor: Censor) -> dict[str, Any]:
    parameters = {k: v for k, v in censor.get_params().items() if k not in _NEVER_STORED}
    if isinstance(censor.random_state, np.random.RandomState):  # spent, and not JSON
        parameters["random_state"] = None
    return parameters


def dump_censor(censor: Censor, extras: dict[str, Any] | None = None) -> bytes:
    """`extras` is any JSON to carry along."""
    tensors: dict[str, np.ndarray] = {}
    fitted = {name: value for name, value in vars(censor).items() if name.endswith("_")}
    packed = {name: _pack(value, tensors) for name, value in fitted.items()}
    header = _Header(FORMAT, censor.method.key, stored_parameters(censor), packed, extras or {})
    return save(tensors, {"fairviz": json.dumps(vars(header), default=lambda value: value.item())})


def load_censor(path: Path) -> tuple[Censor, dict[str, Any]]:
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
        header = parse(stored, _Header)
        censor = find_method(header.method).load()(**header.parameters)
        censor.check_settings()
        for name, packed in with_new_names(header.fitted).items():
            setattr(censor, name, _unpack(packed, tensors))
        return censor, header.extras
    except InputError:
        raise
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path.name} is damaged or is not a fairviz model ({error}).") from error


def _pack(value: Any, tensors: dict[str, np.ndarray]) -> dict[str, Any]:
    if isinstance(value, Network):
        return {"network": {k: _pack(v.numpy(), tensors) for k, v in value.state_dict().items()}}
    if isinstance(value, torch.Tensor):
        return {"tensor": _pack(value.numpy(), tensors)}
    for kind, part in _PARTS.items():
        if isinstance(value, part):
            return {kind: {name: _pack(each, tensors) for name, each in vars(value).items()}}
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
        case "network":
            weights = {k: torch.tensor(_unpack(v, tensors)) for k, v in content.items()}
            return Network.from_tensors(weights)
        case "tensor":
            return torch.tensor(_unpack(content, tensors))
        case _ if kind in _PARTS:
            fields = with_new_names(content)
            return _PARTS[kind](**{name: _unpack(each, tensors) for name, each in fields.items()})
        case "report":
            return AuditReport.from_dict(content)
        case "list":
            return [_unpack(item, tensors) for item in content]
        case "names":
            return np.array(content, dtype=object)
        case "array":
            return tensors[content]
    return content
