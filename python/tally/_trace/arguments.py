"""The values that stand for a call's arguments."""

from typing import NoReturn

from tally._native import DType, Node
from tally._trace.expr import Expr, Number
from tally._trace.recording import Recording, Undeclared, fail


class RowArgument(Expr):
    """An array or a list. What is written to it becomes a result in place."""

    __slots__ = ("argument", "name", "written")

    def __init__(self, recording: Recording, position: int, dtype: DType) -> None:
        self.name = recording.parameter_names[position]
        with recording.building() as place:
            self.argument = recording.builder.row(self.name, dtype, place)
        recording.sources.append(position)
        super().__init__(recording, self.argument)
        self.written: Node | None = None

    def _write(self, node: Node) -> None:
        with self._recording.building() as place:
            self._node = self._recording.builder.as_stored(node, self.argument, place)
        self.written = node


class RangeArgument(Expr):
    __slots__ = ()

    def __init__(self, recording: Recording, position: int) -> None:
        with recording.building() as place:
            node = recording.builder.indices(recording.parameter_names[position], place)
        recording.sources.append(position)
        super().__init__(recording, node)


def _declare_scalar(
    recording: Recording, position: int, name: str, dtype: DType
) -> Node:
    with recording.building() as place:
        node = recording.builder.scalar(name, dtype, place)
    recording.sources.append(position)
    return node


class ScalarArgument(Expr):
    """An array that holds one value for each row."""

    __slots__ = ()

    def __init__(self, recording: Recording, position: int, dtype: DType) -> None:
        name = recording.parameter_names[position]
        super().__init__(recording, _declare_scalar(recording, position, name, dtype))

    def _updated(self, value: Expr) -> NoReturn:
        fail(
            "a scalar argument cannot be changed in place; return its new value, "
            "and pass the same array as out="
        )


class NumberArgument(Number):
    """A Python number. The kernel gets an argument for each type that it takes.

    So each call checks that it fits there, as the builder checks a constant.
    """

    __slots__ = ()

    def __init__(self, recording: Recording, position: int, own: DType) -> None:
        nodes: dict[DType, Node] = {}

        def make(dtype: DType) -> Node:
            if dtype not in nodes:
                recording.check_active()
                if recording.is_in_combiner:
                    raise Undeclared(lambda: make(dtype))
                name = recording.parameter_names[position]
                if nodes:
                    name = recording.names.make(f"{name}_{dtype.name}")
                nodes[dtype] = _declare_scalar(recording, position, name, dtype)
            return nodes[dtype]

        super().__init__(recording, own, make)
