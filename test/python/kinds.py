"""Makes the same array in each library, and reads results back as NumPy's."""

import ml_dtypes
import numpy as np
import pytest

DTYPES = {
    "bool": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "f8e4m3fn": ml_dtypes.float8_e4m3fn,
    "f8e5m2": ml_dtypes.float8_e5m2,
}


class NumPy:
    def make(self, array):
        return array.copy()

    def read(self, result):
        assert isinstance(result, np.ndarray | np.generic)
        return np.asarray(result)


class PyTorch:
    def __init__(self, device):
        self.torch = pytest.importorskip("torch")
        self.device = device

    def make(self, array):
        dtype = getattr(self.torch, array.dtype.name)
        bits = self.torch.from_numpy(array.copy().view(f"i{array.itemsize}"))
        return bits.to(self.device).view(dtype)

    def read(self, result):
        assert type(result) is self.torch.Tensor
        assert result.device.type == self.device
        bits = result.view(getattr(self.torch, f"int{8 * result.itemsize}"))
        return bits.cpu().numpy().view(str(result.dtype).removeprefix("torch."))


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")

    def make(self, array):
        bits = self.cupy.asarray(array.view(f"i{array.itemsize}"))
        return bits.view(array.dtype)

    def read(self, result):
        assert type(result) is self.cupy.ndarray
        return result.view(f"i{result.itemsize}").get().view(result.dtype)


class Jax:
    def __init__(self, device):
        self.jax = pytest.importorskip("jax")
        self.device = self.jax.devices(device)[0]

    def make(self, array):
        with self.jax.enable_x64(True):
            return self.jax.device_put(array.copy(), self.device)

    def read(self, result):
        assert isinstance(result, self.jax.Array)
        assert result.devices() == {self.device}
        return np.asarray(result)


def _kind(name, make, is_cuda=False):
    return pytest.param(make, id=name, marks=[pytest.mark.cuda] if is_cuda else [])


WRITABLE_KINDS = [
    _kind("numpy", NumPy),
    _kind("torch-cpu", lambda: PyTorch("cpu")),
    _kind("torch-cuda", lambda: PyTorch("cuda"), is_cuda=True),
    _kind("cupy", CuPy, is_cuda=True),
]
KINDS = [
    *WRITABLE_KINDS,
    _kind("jax-cpu", lambda: Jax("cpu")),
    _kind("jax-cuda", lambda: Jax("cuda"), is_cuda=True),
]


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
