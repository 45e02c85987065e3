"""What the native module asks about arrays, other than on its fastest paths.

An array library is imported only once one of its arrays has been seen. An Error from
here is worded to follow an operand's name.
"""

import functools
import importlib
import sys
from typing import Any

from tally._dtypes import BY_NAME, LONG_NAMES
from tally._native import DType, Error
from tally._typing import Array

# In place of a GPU's ordinal.
HOST = -1

# DLPack's device types.
_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13


def _derives(kind: type, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return base in kind.__mro__


def library_of(kind: type) -> str:
    """The library whose arrays have this type, or "" if they are no arrays."""
    if _derives(kind, "numpy.ma", "MaskedArray"):
        raise Error("is a masked array; pass its filled() or compressed()")
    if _derives(kind, "numpy", "ndarray") or _derives(kind, "numpy", "generic"):
        return "numpy"
    if _derives(kind, "torch", "Tensor"):
        plain = sys.modules["torch"].Tensor.__torch_dispatch__
        if getattr(kind, "__torch_dispatch__", plain) is not plain:
            raise Error(
                f"is a {kind.__name__}, a tensor whose values are not in its own "
                "memory; pass the plain tensor that it wraps"
            )
        return "torch"
    if _derives(kind, "cupy", "ndarray"):
        return "cupy"
    if _derives(kind, "jax", "Array") or _derives(kind, "jax.core", "Tracer"):
        return "jax"
    return "dlpack" if hasattr(kind, "__dlpack__") else ""


def _find_dtype(name: str) -> DType:
    if name not in BY_NAME:
        raise Error(f"has the type {name}, which Tally lacks")
    return BY_NAME[name]


@functools.cache
def from_numpy_dtype(dtype: Any) -> DType:
    if not getattr(dtype, "isnative", True):
        raise Error(
            "has a byte order that is not this machine's; convert it with "
            "astype(dtype.newbyteorder())"
        )
    return _find_dtype(dtype.name)


@functools.cache
def to_numpy_dtype(dtype: DType) -> Any:
    if dtype in (DType.bf16, DType.f8e4m3fn, DType.f8e5m2):
        # This registers their names with NumPy.
        importlib.import_module("ml_dtypes")
    return importlib.import_module("numpy").dtype(LONG_NAMES[dtype])


def dtype_of_tensor(tensor: Array) -> DType:
    return _find_dtype(str(tensor.dtype).removeprefix("torch."))


def to_torch_dtype(dtype: DType) -> Any:
    return getattr(sys.modules["torch"], LONG_NAMES[dtype])


def explain_tensor(tensor: Array) -> str:
    """Why a PyTorch tensor cannot be read."""
    if tensor.is_nested:
        return "is a nested tensor; pass its unbind()"
    if tensor.layout != sys.modules["torch"].strided:
        return f"has the layout {tensor.layout}; pass its values() or to_dense()"
    if tensor.device.type not in ("cpu", "cuda") or sys.modules["torch"].version.hip:
        return f"is on the device {tensor.device}, not on the CPU or an NVIDIA GPU"
    dtype_of_tensor(tensor)
    return "has no memory of its own, like any tensor inside torch.func's transforms"


def empty_cupy(device: int, shape: tuple[int, ...], dtype: Any) -> Array:
    cupy = sys.modules["cupy"]
    with cupy.cuda.Device(device):
        return cupy.empty(shape, dtype)


def describe_jax(array: Array) -> tuple[int, DType, tuple[int, ...]]:
    """Its device, type and shape."""
    jax = sys.modules["jax"]
    if isinstance(array, jax.core.Tracer):
        raise Error("is being traced by JAX; call Tally outside jit, grad and vmap")
    devices = array.devices()
    if len(devices) != 1:
        raise Error("is on several devices; pass one of its addressable_shards")
    (device,) = devices
    if device.platform not in ("cpu", "gpu", "cuda"):
        raise Error(f"is on the device {device}, not on the CPU or an NVIDIA GPU")
    number = HOST if device.platform == "cpu" else device.local_hardware_id
    return number, from_numpy_dtype(array.dtype), array.shape


def dlpack_device(array: Array) -> int:
    kind, ordinal = array.__dlpack_device__()
    if kind in (_CPU, _CUDA_HOST):
        return HOST
    if kind not in (_CUDA, _CUDA_MANAGED) or ordinal < 0:
        raise Error(
            f"is on DLPack's device {ordinal} of type {int(kind)}, not on the CPU or "
            "an NVIDIA GPU"
        )
    return int(ordinal)


def export_dlpack(array: Array, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 3))
    except TypeError:
        # The standard's way to find a producer that is older than version 1.
        return array.__dlpack__(stream=stream)
