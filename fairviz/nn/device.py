"""Choosing where to train, and in what precision."""

import shutil
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch

from fairviz import progress
from fairviz.errors import InputError
from fairviz.nn.preference import preferred_device

_mps_owner: list[threading.Thread] = []
_CLAIMING = threading.Lock()


def pick_device(name: str = "auto") -> torch.device:
    """By default the preferred one, or else a GPU that works, or else the CPU."""
    present = _present()
    name = preferred_device() if name == "auto" else str(name)
    if name == "auto":
        name = present[0]
    elif name.partition(":")[0] not in present:
        raise InputError(f"Got the device {name!r}; expected auto or one of {', '.join(present)}.")
    if (name.startswith("mps") and not _claim_mps()) or _fault(name):
        return torch.device("cpu")
    return torch.device(name)


def _present() -> list[str]:
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*(kind for kind in found if found[kind]), "cpu"]


@cache
def _fault(name: str) -> str | None:
    """An old card, or MPS in a virtual machine, is listed and yet cannot compute."""
    try:
        ones = torch.ones(2, 2, device=name)
        (ones @ ones).relu().sum().item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        progress.warn(f"The device {name} failed a test, so the CPU is used: {cause}", UserWarning)
        return cause
    return None


def _claim_mps() -> bool:
    """It crashes the process if two threads use it."""
    with _CLAIMING:
        if not (_mps_owner and _mps_owner[0].is_alive()):
            _mps_owner[:] = [threading.current_thread()]
        return _mps_owner[0] is threading.current_thread()


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(device)})"
    if device.type == "cpu" and preferred_device() != "cpu":
        if _fault(_present()[0]):
            return "CPU, because the GPU failed a test"
        # NVIDIA's driver brings nvidia-smi, and PyPI's PyTorch for Windows has no CUDA.
        if shutil.which("nvidia-smi") and not torch.backends.cuda.is_built():
            return (
                "CPU, because this PyTorch has no CUDA. To use your NVIDIA GPU, install a build "
                "with CUDA from pytorch.org"
            )
    return {"mps": "Apple GPU", "cpu": "CPU"}[device.type]


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Multiplies in bfloat16 where that is faster."""
    return torch.autocast(device.type, torch.bfloat16) if has_bfloat16(device) else nullcontext()
