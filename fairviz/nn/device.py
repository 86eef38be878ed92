"""Choosing where to train, and in what precision."""

import torch

from fairviz.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """CUDA or MPS when present, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    available = [kind for kind, found in present.items() if found]
    if name == "auto":
        return torch.device(available[0])
    if str(name).partition(":")[0] not in available:
        raise InputError(f"Got device={name!r}; expected auto or one of {', '.join(available)}.")
    return torch.device(name)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    return {"mps": "Apple GPU", "cpu": "CPU"}[device.type]


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
