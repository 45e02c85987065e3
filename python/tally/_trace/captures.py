"""The globals, closure variables and their fields that a function reads.

A trace holds their values as constants, so it is stale once one is bound anew.
"""

import dis
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from tally._trace.recording import LIBRARIES, package_of

_UNBOUND = object()


class Capture(NamedTuple):
    holder: dict[Any, Any] | CellType
    name: str
    value: object

    def current(self) -> object:
        return _read(self.holder, self.name)

    def is_equal_number(self) -> bool:
        """Whether it is now another object for the same number."""
        now, then = self.current(), self.value
        is_number = type(now) is type(then) and type(now) in (int, float)
        return is_number and repr(now) == repr(then)


def _read(holder: dict[Any, Any] | CellType, name: str) -> object:
    if isinstance(holder, dict):
        return dict.get(holder, name, _UNBOUND)
    try:
        return holder.cell_contents
    except ValueError:
        return _UNBOUND


def _is_fixed(namespace: dict[str, Any]) -> bool:
    package = package_of(namespace)
    return package in LIBRARIES or package in sys.stdlib_module_names


def _fields_of(value: object) -> dict[Any, Any] | None:
    fields = getattr(value, "__dict__", None)
    if not isinstance(fields, dict):
        return None
    return None if isinstance(value, ModuleType) and _is_fixed(fields) else fields


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _read_by(function: FunctionType) -> Iterator[Capture]:
    """Follows `name`, `name.field` and `name["key"]`, to any depth."""
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    value: object = _UNBOUND
    for step in _instructions(code):
        holder: dict[Any, Any] | CellType | None = None
        match step.opname:
            case "LOAD_GLOBAL":
                holder = function.__globals__
            case "LOAD_DEREF":
                holder = cells.get(step.argval)
            case "LOAD_ATTR" | "LOAD_METHOD":
                holder = _fields_of(value)
            case "LOAD_CONST" if isinstance(value, dict):
                holder = value
            case "BINARY_SUBSCR" | "BINARY_OP" | "EXTENDED_ARG":
                continue
        value = _UNBOUND if holder is None else _read(holder, step.argval)
        if holder is not None and value is not _UNBOUND:
            yield Capture(holder, step.argval, value)


def find_captures(root: object) -> list[Capture]:
    """Those of a function, and of the user's functions that it names."""
    found: dict[tuple[int, str], Capture] = {}
    pending, seen = [root], set()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, MethodType):
            pending.append(value.__func__)
        if wrapped := (_fields_of(value) or {}).get("__wrapped__"):
            pending.append(wrapped)
        if isinstance(value, FunctionType) and not _is_fixed(value.__globals__):
            for capture in _read_by(value):
                found[id(capture.holder), capture.name] = capture
                pending.append(capture.value)
    return list(found.values())
