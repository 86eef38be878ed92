"""A pretend "cuda" device. It shows that tensors are in the right place, and nothing about speed.

Everything is computed on the CPU. The storage of a tensor that is "on the GPU" carries a mark, and
operations refuse what CUDA refuses.
"""

from contextlib import contextmanager

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from fairviz.nn import device

_NEED_THE_CPU = ("numpy", "__array__")
_CROSS_DEVICES = ("device", "copy_", "__set__", "_has_compatible_shallow_copy_type")


class WrongDeviceError(AssertionError):
    """Not a RuntimeError, so that no fallback of fairviz's can swallow it."""


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        generator = super().__new__(cls)
        generator.pretended = torch.device(device)
        return generator

    def __init__(self, device="cpu"):
        pass

    @property
    def device(self):
        return self.pretended


def is_on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "is_on_gpu", False)


def _tensors(*nested):
    return [each for each in tree_leaves(nested) if isinstance(each, torch.Tensor)]


def _names_gpu(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


def _destination(name, args, kwargs):
    """Whether the call asks for the GPU, or None if it names no device."""
    if name in ("cpu", "cuda"):
        return name == "cuda"
    for value in (kwargs.get("device"), *(args[1:2] if name == "to" else ())):
        if isinstance(value, torch.Tensor):
            return is_on_gpu(value)
        if isinstance(value, str | torch.device):
            return _names_gpu(value)
    return None


def _check_inputs(name, args, kwargs):
    """Whether they are on the GPU. A single number may come from the CPU, and so may an index."""
    inputs = _tensors(args, kwargs)
    if name in ("__getitem__", "__setitem__") and is_on_gpu(args[0]):
        inputs = _tensors(args[0], args[2:])
    on_gpu = any(map(is_on_gpu, inputs))
    if on_gpu and name in _NEED_THE_CPU:
        raise WrongDeviceError(f"{name} of a tensor on the GPU")
    if on_gpu and any(each.numel() and each.dim() and not is_on_gpu(each) for each in inputs):
        raise WrongDeviceError(f"{name} got tensors on the CPU and on the GPU")
    return on_gpu


class StandIn(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.n_operations = 0  # on the GPU

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        if function == torch.Tensor.device.__get__ and is_on_gpu(args[0]):
            return torch.device("cuda")
        if name in _CROSS_DEVICES:
            return function(*args, **kwargs)
        to_gpu = _destination(name, args, kwargs)
        is_move = to_gpu is not None
        to_gpu = to_gpu if is_move else _check_inputs(name, args, kwargs)
        if (generator := kwargs.get("generator")) and _names_gpu(generator.device) != to_gpu:
            raise WrongDeviceError(f"{name} got a generator of another device")

        args, kwargs = tree_map(lambda each: "cpu" if _names_gpu(each) else each, (args, kwargs))
        result = args[0] if name == "cuda" else function(*args, **kwargs)
        if is_move and isinstance(result, torch.Tensor) and is_on_gpu(result) != to_gpu:
            result = result.clone()
        for tensor in _tensors(result) if to_gpu else []:
            tensor.untyped_storage().is_on_gpu = True
        self.n_operations += to_gpu
        return result


@contextmanager
def stand_in_gpu():
    with pytest.MonkeyPatch.context() as patch, StandIn() as mode:
        patch.setattr(device, "_present", lambda: ["cuda", "cpu"])
        patch.setattr(device, "_fault", lambda name: None)
        patch.setattr(torch.cuda, "is_bf16_supported", lambda **options: False)
        patch.setattr(torch, "Generator", Generator)
        yield mode
