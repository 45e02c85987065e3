"""Element types, and their names in the array libraries."""

from typing import Any, TypeAlias

from tally._native import DType, Error

# One of Tally's, its name, or a type of NumPy, PyTorch, CuPy or JAX.
DTypeLike: TypeAlias = DType | str | Any

# NumPy with ml_dtypes, PyTorch, CuPy and JAX agree on these.
LONG_NAMES = {
    DType.bool: "bool",
    DType.i8: "int8",
    DType.u8: "uint8",
    DType.i16: "int16",
    DType.u16: "uint16",
    DType.i32: "int32",
    DType.u32: "uint32",
    DType.i64: "int64",
    DType.u64: "uint64",
    DType.f16: "float16",
    DType.bf16: "bfloat16",
    DType.f32: "float32",
    DType.f64: "float64",
    DType.f8e4m3fn: "float8_e4m3fn",
    DType.f8e5m2: "float8_e5m2",
}
BY_NAME = {name: dtype for dtype, name in LONG_NAMES.items()} | DType.__members__


def to_dtype(dtype: DTypeLike) -> DType:
    """Tally's type for one of any library."""
    if isinstance(dtype, DType):
        return dtype
    if dtype is float or dtype is int:  # As NumPy reads them.
        return DType.f64 if dtype is float else DType.i64
    name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
    if name not in BY_NAME:
        known = ", ".join(DType.__members__)
        raise Error(f"there is no type {dtype!r} in Tally, only {known}")
    return BY_NAME[name]
