"""Traced values and their operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, TypeAlias

from tally._dtypes import DTypeLike, to_dtype
from tally._native import DType, Error, Node
from tally._trace import mistakes
from tally._trace.recording import Recording, active_recording, fail

_SIGNED = frozenset({DType.i8, DType.i16, DType.i32, DType.i64})
# The types of Python's numbers, from the narrowest.
_NUMBER_TYPES = {bool: DType.bool, int: DType.i64, float: DType.f64}


def _binary(name: str, least: DType = DType.bool) -> Callable[[Expr, Operand], Expr]:
    return lambda a, b: apply(name, a, b, least=least)


def _reflected(
    operator: Callable[[Expr, Operand], Expr],
) -> Callable[[Expr, Operand], Expr]:
    return lambda b, a: operator(b._beside(a), b)


def _augmented(
    operator: Callable[[Expr, Operand], Expr],
) -> Callable[[Expr, Operand], Expr]:
    return lambda a, b: a._updated(operator(a, b))


class Expr(mistakes.NoArray):
    """A value inside a kernel: a scalar, or an element of a row.

    Whatever is computed from a row is a row. Like NumPy's arrays, rows can be
    changed in place, and like its scalars, scalars cannot.
    """

    __slots__ = ("_node", "_recording")

    def __init__(self, recording: Recording, node: Node) -> None:
        self._recording = recording
        self._node = node

    @property
    def dtype(self) -> DType:
        return self._node.dtype

    @property
    def is_row(self) -> bool:
        return self._node.is_row

    def astype(self, dtype: DTypeLike, *, saturate: bool = False) -> Expr:
        """Converts, rounding once. Integers wrap, and a float saturates an integer.

        With `saturate`, what lies past a float's greatest finite value becomes that.
        """
        convert = Node.convert_saturating if saturate else Node.convert
        return self._converted(convert, dtype)

    def bitcast(self, dtype: DTypeLike) -> Expr:
        """The same bits, as another type of the same size."""
        return self._converted(Node.bitcast, dtype)

    def __repr__(self) -> str:
        return f"<traced {self.dtype.name} {'row' if self.is_row else 'scalar'}>"

    def __pos__(self) -> Expr:
        return self.astype(self.dtype)

    def __neg__(self) -> Expr:
        return apply("-", self, least=DType.i64)

    def __abs__(self) -> Expr:
        return apply("abs", self, least=DType.i64)

    def __invert__(self) -> Expr:
        return apply("!" if self.dtype == DType.bool else "~", self)

    def __floor__(self) -> Expr:
        return apply("floor", self, least=DType.f64)

    def __ceil__(self) -> Expr:
        return apply("ceil", self, least=DType.f64)

    def __trunc__(self) -> Expr:
        return apply("trunc", self, least=DType.f64)

    def __round__(self, digits: None = None) -> Expr:
        if digits is not None:
            fail("round() of a traced value takes no digits; scale it first")
        return apply("round", self, least=DType.f64)

    def __truediv__(self, other: Operand) -> Expr:
        return promote("/", _divide, (self, other), DType.f64)

    def __floordiv__(self, other: Operand) -> Expr:
        return promote("//", _floor_divide, (self, other), DType.i64)

    def __mod__(self, other: Operand) -> Expr:
        return promote("%", _modulo, (self, other), DType.i64)

    def __pow__(self, exponent: Operand) -> Expr:
        for operand in self, exponent:
            as_expr(operand, "**")
        if isinstance(exponent, Expr) or (exponent % 1 and abs(exponent) != 0.5):
            fail(
                "the exponent of ** must be a whole constant or ±0.5; for any "
                "other, write tally.exp(exponent * tally.log(base))"
            )
        is_integral = isinstance(exponent, int) and exponent >= 0
        return promote(
            "**",
            lambda base: _power(base, exponent),
            (self,),
            DType.i64 if is_integral else DType.f64,
        )

    __add__ = _binary("+", DType.i64)
    __sub__ = _binary("-", DType.i64)
    __mul__ = _binary("*", DType.i64)
    __lshift__ = _binary("<<", DType.i64)
    __rshift__ = _binary(">>", DType.i64)
    __and__ = _binary("&")
    __or__ = _binary("|")
    __xor__ = _binary("^")
    __lt__ = _binary("<")
    __le__ = _binary("<=")
    __gt__ = _binary(">")
    __ge__ = _binary(">=")

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return apply("==", self, other)

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return apply("!=", self, other)

    __radd__, __iadd__ = _reflected(__add__), _augmented(__add__)
    __rsub__, __isub__ = _reflected(__sub__), _augmented(__sub__)
    __rmul__, __imul__ = _reflected(__mul__), _augmented(__mul__)
    __rtruediv__, __itruediv__ = _reflected(__truediv__), _augmented(__truediv__)
    __rfloordiv__, __ifloordiv__ = _reflected(__floordiv__), _augmented(__floordiv__)
    __rmod__, __imod__ = _reflected(__mod__), _augmented(__mod__)
    __rpow__, __ipow__ = _reflected(__pow__), _augmented(__pow__)
    __rlshift__, __ilshift__ = _reflected(__lshift__), _augmented(__lshift__)
    __rrshift__, __irshift__ = _reflected(__rshift__), _augmented(__rshift__)
    __rand__, __iand__ = _reflected(__and__), _augmented(__and__)
    __ror__, __ior__ = _reflected(__or__), _augmented(__or__)
    __rxor__, __ixor__ = _reflected(__xor__), _augmented(__xor__)

    def __getitem__(self, key: EllipsisType | slice) -> Expr:
        if not _is_everything(key):
            mistakes.refuse_indexing()
        return self

    def __setitem__(self, key: EllipsisType | slice | Expr, value: Operand) -> None:
        if not self.is_row or isinstance(self, Number):
            fail("only a row with a type of its own can be written")
        if isinstance(key, Expr) and key.dtype == DType.bool:
            value = select(key, value, self)
        elif not _is_everything(key):
            mistakes.refuse_indexing()
        if value is not self:
            self._write(node_of(value, self.dtype, "what is written to this row"))

    def __tally_function__(
        self, name: str, arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Expr:
        """What the library's function of this name gives for a traced value."""
        from tally._trace.reductions import call_library

        return call_library(name, arguments, options)

    def _as(self, dtype: DType) -> Node:
        """The node for an operation in this type."""
        return self._node

    def _converted(self, convert: Callable[..., Node], dtype: DTypeLike) -> Expr:
        node, to = self._as(self.dtype), parse_dtype(dtype)
        with self._recording.building() as place:
            return Expr(self._recording, convert(node, to, place))

    def _beside(self, other: Operand) -> Expr:
        self._recording.check_active()
        return as_expr(other, "an operator")

    def _updated(self, value: Expr) -> Expr:
        if not self.is_row:
            return value
        self[...] = value
        return self

    def _write(self, node: Node) -> None:
        with self._recording.building() as place:
            self._node = self._recording.builder.apply("broadcast", [node], place)


Operand: TypeAlias = Expr | float


class Number(Expr):
    """What would be a Python number: it takes the type of the other operand.

    It gets a node only then, so that an f32 kernel has no f64 in it.
    """

    __slots__ = ("_dtype", "_is_row", "_make")

    def __init__(
        self,
        recording: Recording,
        dtype: DType,
        make: Callable[[DType], Node],
        is_row: bool = False,
    ) -> None:
        self._recording = recording
        self._dtype = dtype
        self._make = make
        self._is_row = is_row

    @staticmethod
    def computed(value: Expr) -> Number:
        return Number(
            value._recording,
            value.dtype,
            lambda dtype: value._converted(Node.convert, dtype)._node,
            value.is_row,
        )

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def is_row(self) -> bool:
        return self._is_row

    def __pos__(self) -> Expr:
        return self

    def _as(self, dtype: DType) -> Node:
        if self.dtype.is_float and not dtype.is_float:
            fail(
                f"a Python float cannot take the type {dtype.name}; convert one "
                "of the values with astype()"
            )
        return self._make(dtype)

    def _updated(self, value: Expr) -> Expr:
        return value


def parse_dtype(dtype: DTypeLike) -> DType:
    try:
        return to_dtype(dtype)
    except Error as error:
        cause = str(error)
    fail(cause)


def as_expr(value: object, user: str) -> Expr:
    if isinstance(value, Expr):
        value._recording.check_active()
        return value
    recording = active_recording(user)
    number = mistakes.to_number(value)

    def make(dtype: DType) -> Node:
        with recording.building() as place:
            return recording.builder.constant(dtype, number, place)

    own = next(t for kind, t in _NUMBER_TYPES.items() if isinstance(number, kind))
    return Number(recording, own, make)


def _widest(types: Sequence[DType]) -> DType:
    return max(types, key=list(_NUMBER_TYPES.values()).index)


def node_of(value: object, dtype: DType, role: str) -> Node:
    """The node of a value that must have this type, or be a number."""
    expr = as_expr(value, role)
    if not isinstance(expr, Number) and expr.dtype != dtype:
        fail(
            f"{role} must be {dtype.name}, not {expr.dtype.name}; "
            "convert it with astype()"
        )
    return expr._as(dtype)


def _own_type(name: str, operands: Sequence[Expr]) -> DType | None:
    """The one type of the operands that are no numbers."""
    types = [x.dtype for x in operands if not isinstance(x, Number)]
    for other in types:
        if other != types[0]:
            fail(
                f"{name} mixes {types[0].name} and {other.name}, and nothing is "
                "promoted; convert one with astype()"
            )
    return types[0] if types else None


def promote(
    name: str, compute: Callable[..., Expr], operands: Sequence[object], least: DType
) -> Expr:
    """Calls `compute` on operands of one type.

    Numbers alone are computed as in Python, in `least` or wider, and give a number.
    """
    exprs = [as_expr(operand, name) for operand in operands]
    own = _own_type(name, exprs)
    dtype = _widest([least, *(x.dtype for x in exprs)]) if own is None else own
    result = compute(*(Expr(x._recording, x._as(dtype)) for x in exprs))
    return Number.computed(result) if own is None else result


def apply(name: str, *operands: object, least: DType = DType.bool) -> Expr:
    """The builder's operation of this name."""
    label = f"tally.{name}" if name.isidentifier() else name
    return promote(label, lambda *exprs: _build(name, *exprs), operands, least)


def _build(name: str, *operands: Expr) -> Expr:
    recording = operands[0]._recording
    with recording.building() as place:
        nodes = [operand._node for operand in operands]
        return Expr(recording, recording.builder.apply(name, nodes, place))


def select(condition: object, if_true: object, if_false: object) -> Expr:
    name = "tally.where"
    test = node_of(condition, DType.bool, f"the condition of {name}")
    choices = [as_expr(if_true, name), as_expr(if_false, name)]
    recording = choices[0]._recording

    def make(dtype: DType) -> Node:
        nodes = [test, *(choice._as(dtype) for choice in choices)]
        return _build("select", *(Expr(recording, node) for node in nodes))._node

    if (own := _own_type(name, choices)) is not None:
        return Expr(recording, make(own))
    is_row = test.is_row or any(choice.is_row for choice in choices)
    return Number(recording, _widest([x.dtype for x in choices]), make, is_row)


def _is_everything(key: object) -> bool:
    parts = (key.start, key.stop, key.step) if isinstance(key, slice) else (key,)
    return key is ... or (len(parts) == 3 and all(part is None for part in parts))


def _divide(a: Expr, b: Expr) -> Expr:
    if not a.dtype.is_float:
        fail(f"/ takes floats, not {a.dtype.name}; use //, or convert with astype()")
    return _build("/", a, b)


def _is_cut_upward(remainder: Expr, divisor: Expr) -> Expr:
    """Whether C's division, which the builder's is, gives more than Python's."""
    return (remainder != 0) & (divisor != 0) & ((remainder ^ divisor) < 0)


def _floor_divide(a: Expr, b: Expr) -> Expr:
    if a.dtype.is_float or a.dtype == DType.bool:
        fail(f"// takes integers, not {a.dtype.name}; convert with astype()")
    quotient = _build("/", a, b)
    if a.dtype not in _SIGNED:
        return quotient
    return select(_is_cut_upward(a - quotient * b, b), quotient - 1, quotient)


def _modulo(a: Expr, b: Expr) -> Expr:
    remainder = _build("%", a, b)
    if a.dtype not in _SIGNED:
        return remainder
    return select(_is_cut_upward(remainder, b), remainder + b, remainder)


def _power(base: Expr, exponent: float) -> Expr:
    if not base.dtype.is_float and (exponent < 0 or isinstance(exponent, float)):
        fail(f"** {exponent} takes floats, not {base.dtype.name}")
    if abs(exponent) == 0.5:
        return _build("sqrt" if exponent > 0 else "rsqrt", base)
    if exponent < 0:
        return 1 / _power(base, -exponent)
    if exponent == 0:
        one = Expr(base._recording, node_of(1, base.dtype, "**"))
        return _build("broadcast", one) if base.is_row else one
    if exponent == 1:
        return base
    half = _power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half
