"""Reductions of traced rows: the user's own, and the library's."""

import math
from collections.abc import Callable, Sequence
from typing import Any, overload

from tally._native import DType, Node
from tally._trace import functions
from tally._trace.expr import Expr, Operand, as_expr, node_of, parse_dtype, promote
from tally._trace.recording import Undeclared, active_recording, fail


@overload
def reduce(
    rows: Expr, combine: Callable[[Expr, Expr], Operand], init: Operand | None = None
) -> Expr: ...
@overload
def reduce(
    rows: Sequence[Operand],
    combine: Callable[[Any, Any], Sequence[Operand]],
    init: Sequence[Operand] | None = None,
) -> Any: ...
def reduce(rows: Any, combine: Callable[[Any, Any], Any], init: Any = None) -> Any:
    """Joins a row's elements with `combine(a, b)`.

    With a tuple or a named tuple of rows, `a`, `b` and the result are such tuples.
    `combine` must be associative and commutative up to rounding, and may use
    scalars but no row. `init` is joined once, and is the result for no elements;
    without it, that is zero.
    """
    recording = active_recording("tally.reduce")
    has_fields = isinstance(rows, tuple | list)
    fields = [as_expr(row, "tally.reduce") for row in (rows if has_fields else [rows])]

    def to_state(nodes: list[Node]) -> Any:
        values = [Expr(recording, node) for node in nodes]
        return getattr(rows, "_make", tuple)(values) if has_fields else values[0]

    def to_nodes(state: object, role: str) -> list[Node]:
        if not has_fields:
            return [node_of(state, fields[0].dtype, role)]
        if not isinstance(state, tuple | list) or len(state) != len(fields):
            fail(f"{role} must be a tuple of {len(fields)}, as the state is")
        return [
            node_of(value, field.dtype, f"field {i} of {role}")
            for i, (value, field) in enumerate(zip(state, fields, strict=True))
        ]

    def join(a: list[Node], b: list[Node]) -> list[Node]:
        recording.is_in_combiner = True
        try:
            joined = combine(to_state(a), to_state(b))
            return to_nodes(joined, "what the combiner returns")
        finally:
            recording.is_in_combiner = False

    nodes = [field._as(field.dtype) for field in fields]
    start = [] if init is None else to_nodes(init, "init")
    while True:
        try:
            with recording.building() as place:
                return to_state(recording.builder.reduce(nodes, start, join, place))
        except Undeclared as argument:
            argument.declare()


def _plus(a: Expr, b: Expr) -> Expr:
    return a | b if a.dtype == DType.bool else a + b


def _times(a: Expr, b: Expr) -> Expr:
    return a & b if a.dtype == DType.bool else a * b


_COMBINERS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "sum": _plus,
    "prod": _times,
    "min": functions.minimum,
    "max": functions.maximum,
    "any": _plus,
    "all": _times,
}


def refuse_call_options(name: str, options: Sequence[str]) -> None:
    if options:
        fail(
            f"{name} takes no {options[0]}= inside a kernel; pass that when you "
            "call the kernel"
        )


def _to_flag(init: Operand | None) -> Operand:
    """As for the library's kernels, a flag in memory may be a u8 or an f32."""
    if isinstance(init, Expr) and init.dtype in (DType.u8, DType.f32):
        return init.astype(DType.bool)
    return False if init is None else init


def check(name: str, x: object, init: Operand | None) -> Expr:
    row = as_expr(x, f"tally.{name}")
    recording = row._recording
    start = node_of(_to_flag(init), DType.bool, "init")
    node = row._as(row.dtype)
    with recording.building() as place:
        return Expr(recording, recording.builder.check(name, node, start, place))


def _summarize(name: str, row: Expr) -> Expr:
    recording, node = row._recording, row._as(row.dtype)
    with recording.building() as place:
        return Expr(recording, recording.builder.summarize(name, node, place))


def _widen(name: str, row: Expr, accumulator: DType) -> Expr:
    usual = _summarize(name, row).dtype
    if not row.dtype.is_float or accumulator not in (usual, DType.f64):
        fail(f"tally.{name} of {row.dtype.name} cannot add up in {accumulator.name}")
    return row if accumulator == usual else row.astype(accumulator)


def _correct(variance: Expr, ddof: object) -> Expr:
    dtype, count = variance.dtype, functions.length()
    freedom = count - Expr(variance._recording, node_of(ddof, DType.i64, "ddof"))
    corrected = variance * (count.astype(dtype) / freedom.astype(dtype))
    return functions.where(freedom > 0, corrected, math.nan)


def call_library(
    name: str, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Expr:
    """The library's function of this name, with the same bits, on traced values."""
    label = f"tally.{name}"
    row = as_expr(arguments[0], label)
    second = arguments[1] if len(arguments) > 1 else None
    refuse_call_options(label, [option for option in options if option != "dtype"])
    if name in ("health", "scale_check", "unscale_clip"):
        fail(f"{label} is a whole kernel, and cannot be part of another")
    if name.startswith("combine_"):
        combine = _COMBINERS[name.removeprefix("combine_")]
        return promote(label, combine, arguments, DType.bool)
    if name.startswith("has_"):
        return check(name, row, second)

    if "dtype" in options:
        row = _widen(name, row, parse_dtype(options["dtype"]))
    result = _summarize(name, row)
    if second is None:
        return result
    if name == "var":
        is_zero = isinstance(second, int) and second == 0
        return result if is_zero else _correct(result, second)
    init = _to_flag(second) if name in ("any", "all") else second
    # What is not returned is not computed, so `result` costs nothing.
    return reduce(row.astype(result.dtype), _COMBINERS[name], init)
