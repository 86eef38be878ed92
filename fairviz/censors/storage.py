"""A fitted censor as the bytes of one safetensors file, with no pickle."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from fairviz.censors.base import Censor
from fairviz.censors.bottleneck.code import Code, Swap
from fairviz.censors.registry import METHODS, find_method
from fairviz.censors.shared.feature_map import Intake
from fairviz.errors import InputError
from fairviz.evaluation.report import AuditReport
from fairviz.nn.networks import Network

FORMAT = 1
# Whoever holds a seed can replay the noise, and a device belongs to one computer.
_NEVER_STORED = ("noise_seed", "device")
_PARTS: dict[str, type] = {"intake": Intake, "swap": Swap, "code": Code}


def stored_parameters(censor: Censor) -> dict[str, Any]:
    return {k: v for k, v in censor.get_params().items() if k not in _NEVER_STORED}


def dump_censor(censor: Censor, extras: dict[str, Any] | None = None) -> bytes:
    """`extras` is any JSON to carry along."""
    tensors: dict[str, np.ndarray] = {}
    fitted = {name: value for name, value in vars(censor).items() if name.endswith("_")}
    header = {
        "format": FORMAT,
        "method": next(k for k, m in METHODS.items() if m.class_name == type(censor).__name__),
        "parameters": stored_parameters(censor),
        "fitted": {name: _pack(value, tensors) for name, value in fitted.items()},
        "extras": extras or {},
    }
    return save(tensors, {"fairviz": json.dumps(header, default=lambda number: number.item())})


def load_censor(path: Path) -> tuple[Censor, dict[str, Any]]:
    """The censor and its extras."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["fairviz"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] > FORMAT:
            raise InputError(
                f"{path.name} is in model format {header['format']}, and this fairviz reads up to "
                f"{FORMAT}. Upgrade fairviz to open it."
            )
        censor = find_method(header["method"]).load()(**header["parameters"])
        for name, packed in header["fitted"].items():
            setattr(censor, name, _unpack(packed, tensors))
        return censor, header["extras"]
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
        return {"report": value.to_dict()}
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
    match kind:
        case "network":
            weights = {k: torch.tensor(_unpack(v, tensors)) for k, v in content.items()}
            return Network.from_tensors(weights)
        case "tensor":
            return torch.tensor(_unpack(content, tensors))
        case "intake" | "swap" | "code":
            return _PARTS[kind](**{k: _unpack(v, tensors) for k, v in content.items()})
        case "report":
            return AuditReport.from_dict(content)
        case "list":
            return [_unpack(item, tensors) for item in content]
        case "names":
            return np.array(content, dtype=object)
        case "array":
            return tensors[content]
    return content
