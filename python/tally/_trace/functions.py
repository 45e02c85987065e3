"""The functions that exist only inside a kernel."""

from tally._dtypes import DTypeLike
from tally._native import DType
from tally._trace.arguments import NumberArgument, RowArgument, ScalarArgument
from tally._trace.expr import (
    Expr,
    Number,
    Operand,
    apply,
    as_expr,
    node_of,
    parse_dtype,
    select,
)
from tally._trace.recording import active_recording, fail


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Expr:
    """One of two values, with all its bits. Both are computed."""
    return select(condition, if_true, if_false)


def minimum(a: Operand, b: Operand) -> Expr:
    """The lesser, or NaN if either is. -0 is below +0."""
    return apply("minimum", a, b)


def maximum(a: Operand, b: Operand) -> Expr:
    """The greater, or NaN if either is. +0 is above -0."""
    return apply("maximum", a, b)


def abs(x: Operand) -> Expr:
    """The magnitude, as Python's `abs` gives it too."""
    return apply("abs", x, least=DType.i64)


def sqrt(x: Operand) -> Expr:
    """The square root."""
    return apply("sqrt", x, least=DType.f64)


def rsqrt(x: Operand) -> Expr:
    """The reciprocal of the square root."""
    return apply("rsqrt", x, least=DType.f64)


def exp(x: Operand) -> Expr:
    """e to the power of `x`."""
    return apply("exp", x, least=DType.f64)


def log(x: Operand) -> Expr:
    """The natural logarithm."""
    return apply("log", x, least=DType.f64)


def tanh(x: Operand) -> Expr:
    """The hyperbolic tangent."""
    return apply("tanh", x, least=DType.f64)


def floor(x: Operand) -> Expr:
    """The next whole float toward -inf."""
    return apply("floor", x, least=DType.f64)


def ceil(x: Operand) -> Expr:
    """The next whole float toward +inf."""
    return apply("ceil", x, least=DType.f64)


def trunc(x: Operand) -> Expr:
    """The next whole float toward zero."""
    return apply("trunc", x, least=DType.f64)


def round(x: Operand) -> Expr:
    """The nearest whole float; of two, the even one."""
    return apply("round", x, least=DType.f64)


def copysign(magnitude: Operand, sign: Operand) -> Expr:
    """`magnitude` with the sign bit of `sign`."""
    return apply("copysign", magnitude, sign, least=DType.f64)


def fma(a: Operand, b: Operand, addend: Operand) -> Expr:
    """`a * b + addend`, rounded once."""
    return apply("fma", a, b, addend, least=DType.f64)


def canonical_nan(x: Operand) -> Expr:
    """Replaces any NaN with the positive quiet one."""
    return apply("canonical_nan", x, least=DType.f64)


def isnan(x: Operand) -> Expr:
    """Whether `x` is NaN."""
    return apply("isnan", x)


def isinf(x: Operand) -> Expr:
    """Whether `x` is an infinity of either sign."""
    return apply("isinf", x)


def isfinite(x: Operand) -> Expr:
    """Whether `x` is neither NaN nor infinite."""
    return apply("isfinite", x)


def broadcast(x: Operand) -> Expr:
    """The row in which every element is `x`."""
    return apply("broadcast", x)


def constant(number: float, dtype: DTypeLike) -> Expr:
    """A scalar of this type, in which the number must fit."""
    recording = active_recording("tally.constant")
    return Expr(recording, node_of(number, parse_dtype(dtype), "the constant"))


def _locate(name: str) -> Expr:
    recording = active_recording(f"tally.{name}")
    with recording.building() as place:
        return Expr(recording, recording.builder.locate(name, place))


def length() -> Expr:
    """The number of elements in the row. It mixes with any type, as `len` does."""
    return Number.computed(_locate("length"))


def index() -> Expr:
    """The i64 number of each element within its row, from 0."""
    return _locate("index")


def member() -> Expr:
    """Over a whole list, the position of each element's array. Otherwise 0."""
    return _locate("member")


def member_start() -> Expr:
    """Over a whole list, the index at which each element's array starts, or else 0."""
    return _locate("member_start")


def as_stored(value: Operand, argument: Expr) -> Expr:
    """What `value` would read back as, once written to this array argument.

    That rounds it for a member of a list whose type is narrower than the kernel's.
    """
    recording = as_expr(argument, "tally.as_stored")._recording
    if not isinstance(argument, RowArgument):
        fail("tally.as_stored needs one of the kernel's array arguments itself")
    node = node_of(value, argument.dtype, f"a value for '{argument.name}'")
    with recording.building() as place:
        stored = recording.builder.as_stored(node, argument.argument, place)
    return Expr(recording, stored)


def require_nonnegative(argument: Expr) -> None:
    """Refuses a call that passes this scalar as a negative number or a NaN."""
    recording = as_expr(argument, "tally.require_nonnegative")._recording
    if not isinstance(argument, NumberArgument | ScalarArgument):
        fail("tally.require_nonnegative needs one of the kernel's scalars itself")
    node = argument._as(DType.f64)
    with recording.building() as place:
        recording.builder.require_nonnegative(node, place)
