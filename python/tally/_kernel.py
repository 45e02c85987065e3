"""Kernels from MLIR text, the library or a compiled file."""

import os
from collections import namedtuple
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from tally import _native
from tally._dtypes import DTypeLike, to_dtype
from tally._native import Error, Parameter
from tally._typing import Array, Axis, Out

Format: TypeAlias = Literal["mlir", "llvm", "asm", "ptx", "poplar"]

_FORMATS = {**_native.Format.__members__, "ptx": _native.Format.asm}
_Call: TypeAlias = tuple[tuple[Any, ...], Axis, bool, Array | None, bool, Out]


class Cost(NamedTuple):
    """The work that one call queues."""

    passes: int
    launches: int


class Kernel:
    """A kernel for fixed types, which compiles itself on first use.

    A call takes the arguments in order or by name, and `axis`, `keepdims`, `offsets`,
    `each` and `out` as the library's functions do. It returns the results that are
    not in place: None, the only one, or a named tuple. Any thread may call it.
    """

    def __init__(self, native: _native.Kernel) -> None:
        """Private: use `from_source`, `from_library` or `from_file`."""
        self._native = native
        self._positions = {p.name: i for i, p in enumerate(native.arguments)}
        names = [p.name for p in native.results if p.in_place_of is None]
        self._several: Any = (
            namedtuple("Results", names, rename=True) if len(names) > 1 else None
        )

    @classmethod
    def from_source(
        cls, text: str, name: str | None = None, *, file_name: str = "<source>"
    ) -> Self:
        """Parses MLIR text. `name` picks a kernel if the text holds several."""
        return cls(_native.Kernel.from_source(text, file_name, name or ""))

    @classmethod
    def from_library(
        cls, name: str, dtype: DTypeLike, accumulator: DTypeLike | None = None
    ) -> Self:
        """A library kernel for one element type."""
        wide = None if accumulator is None else to_dtype(accumulator)
        return cls(_native.Kernel.from_library(name, to_dtype(dtype), wide))

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        name: str | None = None,
        dtype: DTypeLike | None = None,
    ) -> Self:
        """A kernel that `tally compile --emit executable` wrote. It never compiles.

        `name` and `dtype` pick one of several. The file holds machine code, so trust
        it as you would a shared library.
        """
        wanted = None if dtype is None else to_dtype(dtype)
        return cls(_native.Kernel.from_file(os.fsencode(path), name or "", wanted))

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def arguments(self) -> list[Parameter]:
        return self._native.arguments

    @property
    def results(self) -> list[Parameter]:
        return self._native.results

    @property
    def source(self) -> str:
        """MLIR text that `from_source` reads back."""
        return self._native.source

    def __repr__(self) -> str:
        arguments = ", ".join(f"{p.name}: {p.dtype.name}" for p in self.arguments)
        return f"<tally.Kernel {self.name}({arguments})>"

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        results = self._native.launch(*self._match(*arguments, **options))
        return self._several._make(results) if self._several else results

    def preload(self, /, *arguments: Any, **options: Any) -> None:
        """Compiles all that this call needs, and runs nothing."""
        self._native.preload(*self._match(*arguments, **options))

    def cost(self, /, *arguments: Any, **options: Any) -> Cost:
        """How often this call goes over the arrays, and in how many launches."""
        return Cost(*self._native.cost(*self._match(*arguments, **options)))

    def emit(
        self,
        format: Format,
        /,
        *arguments: Any,
        target: str | None = None,
        **options: Any,
    ) -> str:
        """The code that this call runs.

        With a `target` such as "cpu" or "sm_90" in place of a call, the code for one
        dense, aligned row.
        """
        if format not in _FORMATS:
            known = ", ".join(_FORMATS)
            raise Error(f"{self.name}: there is no format {format!r}, only {known}")
        if (target is None) != bool(arguments or options):
            raise Error(f"{self.name}: emit takes either a call or a target")
        if target is not None:
            text = self._native.emit(target, _FORMATS[format])
        else:
            call = self._match(*arguments, **options)
            text = self._native.emit_call(*call, _FORMATS[format])
        if format == "ptx" and "\n.target sm_" not in text:
            raise Error(
                f'{self.name}: only a GPU has PTX; pass target="sm_90" or use "asm"'
            )
        return text

    def _match(
        self,
        /,
        *arguments: Any,
        axis: Axis = None,
        keepdims: bool = False,
        offsets: Array | None = None,
        each: bool = False,
        out: Out = None,
        **named: Any,
    ) -> _Call:
        """The call as the native kernel takes it, with its arguments in order."""
        if named:
            for name in named:
                if name not in self._positions:
                    known = ", ".join(self._positions)
                    raise Error(f"{self.name}: has no argument {name!r}, only {known}")
                if self._positions[name] < len(arguments):
                    raise Error(f"{self.name}: argument {name!r} is given twice")
            arguments += tuple(map(named.get, list(self._positions)[len(arguments) :]))
        return arguments, axis, keepdims, offsets, each, out
