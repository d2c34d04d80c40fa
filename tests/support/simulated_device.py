"""A second device without a GPU, on which a tensor that is left on the CPU fails as it would on CUDA.

Its tensors keep their values on the CPU, and report the device "meta", which every build of torch accepts.
The checks run below autograd, so they cover backward passes too, and whyword's own modes run above them.
"""

from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

import numpy as np
import torch
from torch.utils._device import _device_constructors
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from transformers import PreTrainedModel

DEVICE = torch.device("meta")

_CPU = torch.device("cpu")
_ATEN = torch.ops.aten
_INDEXING = {_ATEN.index, _ATEN.index_put, _ATEN.index_put_, _ATEN._index_put_impl_}
_FROM_PYTHON = {"tensor": torch.tensor, "as_tensor": torch.as_tensor}
_REFUSALS = []


class DeviceError(RuntimeError):
    """What a real device would refuse. It is raised again when the simulation ends, in case it was caught."""

    def __init__(self, message):
        super().__init__(message)
        _REFUSALS.append(self)


class _OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_meta = False  # code takes a meta tensor for one without values

    def __new__(cls, held):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=DEVICE
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return _run(func, args, kwargs or {})

    def __repr__(self):
        return f"on the simulated device: {self.held}"

    def tolist(self):
        return self.held.tolist()

    def numpy(self):
        raise DeviceError("Cannot convert a tensor on the device to NumPy. Copy it to the CPU first.")

    def new_tensor(self, data, **options):
        return torch.tensor(data, **{"dtype": self.dtype, "device": DEVICE} | options)

    # torch would make a meta tensor, without values, of an index that is a list or an array.
    def __getitem__(self, index):
        return super().__getitem__(_as_tensors(index))

    def __setitem__(self, index, value):
        super().__setitem__(_as_tensors(index), value)


def _as_tensors(index):
    if isinstance(index, tuple):
        return tuple(map(_as_tensors, index))
    return torch.as_tensor(index) if isinstance(index, list | np.ndarray) else index


def _mapped(function, value):
    if isinstance(value, torch.Tensor):
        return function(value)
    return type(value)(_mapped(function, each) for each in value) if type(value) in (list, tuple) else value


@cache
def _changes_its_first_operand(func):
    return func.overloadpacket.__name__.endswith("_")


def _run(func, args, kwargs):
    """Runs one of torch's basic operations on the held values, after the checks that CUDA would make."""
    on_device, on_cpu = [], []

    def held(tensor):
        if isinstance(tensor, _OnDevice):
            on_device.append(tensor)
            return tensor.held
        assert not tensor.is_meta, f"{func} got a tensor that was made past the simulation."
        on_cpu.append(tensor)
        return tensor

    plain_args, plain_kwargs = _mapped(held, args), {name: _mapped(held, v) for name, v in kwargs.items()}
    place = kwargs.get("device") or (DEVICE if on_device else _CPU)
    if not on_device and place != DEVICE:
        return func(*args, **kwargs)
    if on_device and on_cpu and func is not _ATEN.copy_.default:
        _require_one_device(func, args, on_cpu)
    if kwargs.get("generator") is not None:
        raise DeviceError(f"{func} expected a generator of the device, but found one of the CPU.")
    result = func(*plain_args, **plain_kwargs | ({"device": _CPU} if "device" in kwargs else {}))
    if _changes_its_first_operand(func) or "out" in kwargs:
        target = kwargs.get("out", args[0])
        if target.shape != result.shape or target.stride() != result.stride():
            with torch._C._DisableTorchDispatch():
                torch.Tensor.as_strided_(target, result.shape, result.stride(), result.storage_offset())
        return target
    return _mapped(_OnDevice, result) if place == DEVICE else result


def _require_one_device(func, args, on_cpu):
    """The CPU may supply single numbers, and the indices into a tensor that is on the device."""
    is_indexing = func.overloadpacket in _INDEXING
    strays = [t for t in on_cpu if t.ndim and not (is_indexing and any(t is index for index in args[1]))]
    if strays or (_changes_its_first_operand(func) and not isinstance(args[0], _OnDevice)):
        raise DeviceError(f"Expected all tensors to be on the same device, but {func} got one on the CPU.")


class _Simulation(TorchDispatchMode):
    """Sees the operations that no tensor of the device takes part in: those that make one."""

    def __init__(self, has_float64):
        super().__init__()
        self._has_float64 = has_float64

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # nothing is compiled here, and the guard against that would slow every operation

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = _run(func, args, kwargs or {})
        if not self._has_float64 and isinstance(result, _OnDevice) and result.dtype == torch.float64:
            raise DeviceError(f"The device has no float64, which {func} asks for.")
        return result


def _made_on_the_cpu(make):
    """Wraps a function that takes its values from Python. For a meta tensor, torch would drop them."""

    def made(*args, device=None, **options):
        tensor = make(*args, **options)
        return tensor if device is None else tensor.to(device)

    return made


def _outside(load):
    """Wraps the class method that reads a checkpoint. It builds the model from real meta tensors."""

    def loaded(*args, **options):
        with _disable_current_modes(), patch.multiple(torch, **_FROM_PYTHON):
            return load(*args, **options)

    return classmethod(loaded)


@contextmanager
def simulated(has_float64=True):
    """Makes `DEVICE` usable inside the block. Without float64, it behaves as Apple's MPS does."""
    _device_constructors()  # torch lists these functions once, and must not find the wrapped ones
    with (
        patch.multiple(torch, **{name: _made_on_the_cpu(make) for name, make in _FROM_PYTHON.items()}),
        patch.object(PreTrainedModel, "from_pretrained", _outside(PreTrainedModel.from_pretrained.__func__)),
        _Simulation(has_float64),
    ):
        _REFUSALS.clear()
        try:
            yield
        finally:
            if _REFUSALS:
                raise _REFUSALS[0]
