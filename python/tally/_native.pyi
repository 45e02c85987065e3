import builtins
import enum
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

from tally._typing import Axis

class Error(RuntimeError): ...

class DType(enum.Enum):
    bool = 0
    i8 = 1
    u8 = 2
    i16 = 3
    u16 = 4
    i32 = 5
    u32 = 6
    i64 = 7
    u64 = 8
    f16 = 9
    bf16 = 10
    f32 = 11
    f64 = 12
    f8e4m3fn = 13
    f8e5m2 = 14

    @property
    def itemsize(self) -> int: ...
    @property
    def is_float(self) -> builtins.bool: ...

class Parameter:
    @property
    def name(self) -> str: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def is_tensor(self) -> bool: ...
    @property
    def has_default(self) -> bool: ...
    @property
    def in_place_of(self) -> int | None: ...

class Format(enum.Enum):
    mlir = 0
    llvm = 1
    asm = 2
    poplar = 3

class Kernel:
    @classmethod
    def from_source(cls, text: str, file_name: str, name: str) -> Self: ...
    @classmethod
    def from_library(
        cls, name: str, dtype: DType, accumulator: DType | None
    ) -> Self: ...
    @classmethod
    def from_file(cls, path: bytes, name: str, dtype: DType | None) -> Self: ...
    @property
    def name(self) -> str: ...
    @property
    def arguments(self) -> list[Parameter]: ...
    @property
    def results(self) -> list[Parameter]: ...
    @property
    def source(self) -> str: ...
    def emit(self, target: str, format: Format) -> str: ...
    def launch(
        self,
        arguments: tuple[Any, ...],
        axis: Axis,
        keepdims: bool,
        offsets: Any,
        each: bool,
        out: Any,
        stream: int | None = None,
    ) -> Any: ...
    def preload(
        self,
        arguments: tuple[Any, ...],
        axis: Axis,
        keepdims: bool,
        offsets: Any,
        each: bool,
        out: Any,
    ) -> None: ...
    def cost(
        self,
        arguments: tuple[Any, ...],
        axis: Axis,
        keepdims: bool,
        offsets: Any,
        each: bool,
        out: Any,
    ) -> tuple[int, int]: ...
    def emit_call(
        self,
        arguments: tuple[Any, ...],
        axis: Axis,
        keepdims: bool,
        offsets: Any,
        each: bool,
        out: Any,
        format: Format,
    ) -> str: ...

class LibraryFunction:
    def __init__(
        self, name: str, argument_names: Sequence[str], ignores_sign: bool
    ) -> None: ...
    def launch(
        self,
        arguments: tuple[Any, ...],
        axis: Axis,
        keepdims: bool,
        offsets: Any,
        each: bool,
        out: Any,
        accumulator: DType | None,
    ) -> Any: ...

class SplitCall:
    @property
    def rounds_left(self) -> int: ...
    def finish(self) -> tuple[Any, ...]: ...

class CutCall(SplitCall):
    def __init__(
        self, call: tuple[Any, ...], cuts: Sequence[tuple[int, ...]], /
    ) -> None: ...
    def reduce(self) -> bytes: ...
    def merge(self, partials: Sequence[bytes], /) -> bytes: ...
    def advance(self, partials: Sequence[bytes], /) -> None: ...

class ShardedCall(SplitCall):
    def __init__(
        self, call: tuple[Any, ...], first: int, length: int, first_member: int, /
    ) -> None: ...
    @property
    def writes_by_position(self) -> bool: ...
    def reduce(self) -> Any: ...
    def advance(self, records: Any, /) -> None: ...

def dtype_of(kernel: str, argument: str, arrays: Any) -> DType: ...
def synchronize(array: Any) -> None: ...

class GradientPass(enum.Enum):
    check = 0
    unscale = 1
    measure = 2
    apply = 3
    unscale_and_clip = 4
    watch = 5

class Numbering:
    def locate(self, number: int, /) -> tuple[int, list[int]]: ...
    @property
    def positions(self) -> list[int]: ...

class GradientList:
    def __init__(self, tensors: list[Any], positions: list[int], /) -> None: ...
    @staticmethod
    def gather(parameters: list[Any], /) -> GradientList | None: ...
    def launch(self, kernel: GradientPass, /, *scalars: Any) -> list[Any]: ...
    @property
    def tensors(self) -> list[Any]: ...
    @property
    def numbering(self) -> Numbering: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def has_f16(self) -> bool: ...

_Line: TypeAlias = tuple[str, int]

class Node:
    @property
    def dtype(self) -> DType: ...
    @property
    def is_row(self) -> bool: ...
    def convert(self, to: DType, line: _Line, /) -> Node: ...
    def convert_saturating(self, to: DType, line: _Line, /) -> Node: ...
    def bitcast(self, to: DType, line: _Line, /) -> Node: ...

class Builder:
    def __init__(self, name: str, line: _Line, /) -> None: ...
    def row(self, name: str, dtype: DType, line: _Line, /) -> Node: ...
    def scalar(self, name: str, dtype: DType, line: _Line, /) -> Node: ...
    def indices(self, name: str, line: _Line, /) -> Node: ...
    def require_nonnegative(self, argument: Node, line: _Line, /) -> None: ...
    def constant(self, dtype: DType, number: float, line: _Line, /) -> Node: ...
    def as_stored(self, value: Node, argument: Node, line: _Line, /) -> Node: ...
    def locate(self, name: str, line: _Line, /) -> Node: ...
    def apply(self, name: str, operands: list[Node], line: _Line, /) -> Node: ...
    def summarize(self, name: str, row: Node, line: _Line, /) -> Node: ...
    def check(self, name: str, row: Node, init: Node, line: _Line, /) -> Node: ...
    def reduce(
        self,
        rows: list[Node],
        init: list[Node],
        combine: Callable[[list[Node], list[Node]], list[Node]],
        line: _Line,
        /,
    ) -> list[Node]: ...
    def result(self, name: str, value: Node, line: _Line, /) -> None: ...
    def result_in_place(self, argument: Node, value: Node, line: _Line, /) -> None: ...
    def finish(self, line: _Line, /) -> Kernel: ...

class Wiring:
    def __init__(self, kernel: Kernel, sources: list[int], /) -> None: ...
    @property
    def kernel(self) -> Kernel: ...
    @property
    def sources(self) -> list[int]: ...

class Dispatcher:
    def __init__(
        self, name: str, parameters: list[str], unnamed: int, positional: int, /
    ) -> None: ...
    def _find(
        self, /, *arguments: Any, **named: Any
    ) -> tuple[Any, tuple[Any, ...]]: ...
    def __call__(
        self,
        /,
        *arguments: Any,
        axis: Axis = None,
        keepdims: bool = False,
        offsets: Any = None,
        each: bool = False,
        out: Any = None,
        **named: Any,
    ) -> Any: ...
