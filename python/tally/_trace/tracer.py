"""Runs a function once, for one combination of argument types."""

import enum
import inspect
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from tally._native import DType, Wiring
from tally._trace import results
from tally._trace.arguments import (
    NumberArgument,
    RangeArgument,
    RowArgument,
    ScalarArgument,
)
from tally._trace.expr import Expr, as_expr
from tally._trace.recording import (
    LIBRARIES,
    Names,
    Place,
    Recording,
    fail,
    find_users_line,
    package_of,
)


class Kind(enum.Enum):
    """What a call passed. The dispatcher's keys hold these and the types."""

    NOTHING, NUMBER, SCALAR, ROW, RANGE = range(5)


class Trace(NamedTuple):
    """The dispatcher reads these by position."""

    wiring: Wiring
    pack: Callable[[results.Results], Any]
    place: Callable[[Any], dict[str, Any]]


def find_head(function: Callable[..., object]) -> Place:
    inner = inspect.unwrap(function)
    if not hasattr(inner, "__code__") or package_of(inner.__globals__) in LIBRARIES:
        return find_users_line()
    return inner.__code__.co_filename, inner.__code__.co_firstlineno


class Tracer:
    def __init__(
        self, function: Callable[..., object], name: str, scalars: frozenset[str]
    ) -> None:
        self.function = function
        self.name = name
        self.scalars = scalars
        self.signature = inspect.signature(function)

    def call(self, arguments: Collection[object]) -> object:
        """Calls the function with a value for each parameter."""
        bound = self.signature.bind_partial()
        bound.arguments.update(zip(self.signature.parameters, arguments, strict=True))
        return self.function(*bound.args, **bound.kwargs)

    def trace(self, key: bytes) -> Trace:
        head = find_head(self.function)
        recording = Recording(self.name, self.signature.parameters, head)
        kinds, types = list(map(Kind, key[::2])), list(map(DType, key[1::2]))

        def record() -> Trace:
            arguments = [
                _declare(recording, position, kind, types[position])
                for position, kind in enumerate(self._settle(kinds))
            ]
            return _finish(recording, arguments, self.call(arguments))

        return recording.run(record)

    def _settle(self, kinds: list[Kind]) -> list[Kind]:
        """Decides which arrays are rows. With no others, those of rank 0 are."""
        settled = list(kinds)
        free = []
        for i, name in enumerate(self.signature.parameters):
            if name in self.scalars and kinds[i] is Kind.ROW:
                settled[i] = Kind.SCALAR
            elif name not in self.scalars and kinds[i] is Kind.SCALAR:
                free.append(i)
        if Kind.ROW in settled or Kind.RANGE in settled:
            return settled
        if not free:
            fail(f"kernel '{self.name}' needs an array among its arguments")
        return [Kind.ROW if i in free else kind for i, kind in enumerate(settled)]


def _declare(
    recording: Recording, position: int, kind: Kind, dtype: DType
) -> Expr | None:
    match kind:
        case Kind.NOTHING:
            return None
        case Kind.NUMBER:
            return NumberArgument(recording, position, dtype)
        case Kind.SCALAR:
            return ScalarArgument(recording, position, dtype)
        case Kind.ROW:
            return RowArgument(recording, position, dtype)
        case Kind.RANGE:
            return RangeArgument(recording, position)


def _finish(
    recording: Recording, arguments: list[Expr | None], returned: object
) -> Trace:
    builder, head = recording.builder, recording.head
    names = Names()
    slots: list[results.Slot] = []
    in_place: dict[int, results.Slot] = {}

    def add_slot(wish: str) -> results.Slot:
        slots.append(results.Slot(len(slots), names.make(wish)))
        return slots[-1]

    def add_result(value: object, wish: str) -> results.Slot:
        if id(value) in in_place:
            return in_place[id(value)]
        expr = as_expr(value, "a result")
        builder.result(add_slot(wish).name, expr._as(expr.dtype), head)
        return slots[-1]

    for argument in arguments:
        if isinstance(argument, RowArgument) and argument.written is not None:
            builder.result_in_place(argument.argument, argument.written, head)
            in_place[id(argument)] = add_slot(argument.name)
    with recording.building():
        form = results.map_values(add_result, returned)
    if not slots:
        fail(f"kernel '{recording.name}' neither returns nor writes anything")
    return Trace(
        Wiring(builder.finish(head), recording.sources),
        results.packer(form),
        results.placer(recording.name, form),
    )
