"""Fused maps, reductions and NaN checks on NumPy, PyTorch, CuPy and JAX arrays."""

from tally._kernel import Cost, Kernel
from tally._library import (
    Health,
    ScaleCheck,
    UnscaleClip,
    all,
    any,
    argmax,
    argmin,
    combine_max,
    combine_min,
    combine_prod,
    combine_sum,
    has_nan,
    has_nan_or_inf,
    health,
    max,
    mean,
    min,
    norm,
    prod,
    scale_check,
    sum,
    unscale_clip,
    var,
)
from tally._native import DType, Error, Parameter, synchronize
from tally._partial import CutCall, ShardedCall
from tally._trace.expr import Expr
from tally._trace.functions import (
    abs,
    as_stored,
    broadcast,
    canonical_nan,
    ceil,
    constant,
    copysign,
    exp,
    floor,
    fma,
    index,
    isfinite,
    isinf,
    isnan,
    length,
    log,
    maximum,
    member,
    member_start,
    minimum,
    require_nonnegative,
    round,
    rsqrt,
    sqrt,
    tanh,
    trunc,
    where,
)
from tally._trace.kernel import TracedKernel, has_inf, kernel
from tally._trace.reductions import reduce

bool = DType.bool
i8 = DType.i8
u8 = DType.u8
i16 = DType.i16
u16 = DType.u16
i32 = DType.i32
u32 = DType.u32
i64 = DType.i64
u64 = DType.u64
f16 = DType.f16
bf16 = DType.bf16
f32 = DType.f32
f64 = DType.f64
f8e4m3fn = DType.f8e4m3fn
f8e5m2 = DType.f8e5m2

__all__ = [
    "Cost",
    "CutCall",
    "DType",
    "Error",
    "Expr",
    "Health",
    "Kernel",
    "Parameter",
    "ScaleCheck",
    "ShardedCall",
    "TracedKernel",
    "UnscaleClip",
    "abs",
    "all",
    "any",
    "argmax",
    "argmin",
    "as_stored",
    "bf16",
    "bool",
    "broadcast",
    "canonical_nan",
    "ceil",
    "combine_max",
    "combine_min",
    "combine_prod",
    "combine_sum",
    "constant",
    "copysign",
    "exp",
    "f8e4m3fn",
    "f8e5m2",
    "f16",
    "f32",
    "f64",
    "floor",
    "fma",
    "has_inf",
    "has_nan",
    "has_nan_or_inf",
    "health",
    "i8",
    "i16",
    "i32",
    "i64",
    "index",
    "isfinite",
    "isinf",
    "isnan",
    "kernel",
    "length",
    "log",
    "max",
    "maximum",
    "mean",
    "member",
    "member_start",
    "min",
    "minimum",
    "norm",
    "prod",
    "reduce",
    "require_nonnegative",
    "round",
    "rsqrt",
    "scale_check",
    "sqrt",
    "sum",
    "synchronize",
    "tanh",
    "trunc",
    "u8",
    "u16",
    "u32",
    "u64",
    "unscale_clip",
    "var",
    "where",
]
