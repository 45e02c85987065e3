"""The globals, closure variables and their fields that a function reads.

A trace holds their values as constants, so it is stale once one is bound anew.
"""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from types import (
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

from tally._trace.recording import LIBRARIES, package_of

_UNBOUND = object()


class Capture(NamedTuple):
    holder: object
    """A dict, a cell, or another object, of which `name` is an attribute."""
    name: str
    value: object

    def current(self) -> object:
        return _read(self.holder, self.name)

    def is_equal_number(self) -> bool:
        """Whether it is now another object for the same number."""
        now, then = self.current(), self.value
        is_number = type(now) is type(then) and type(now) in (int, float)
        return is_number and repr(now) == repr(then)


def _read(holder: object, name: str) -> object:
    if isinstance(holder, dict):
        return dict.get(holder, name, _UNBOUND)
    if not isinstance(holder, CellType):
        return getattr(holder, name, _UNBOUND)
    try:
        return holder.cell_contents
    except ValueError:
        return _UNBOUND


def _is_fixed(namespace: dict[str, Any]) -> bool:
    package = package_of(namespace)
    return package in LIBRARIES or package in sys.stdlib_module_names


def _fields_of(value: object) -> dict[Any, Any]:
    fields = getattr(value, "__dict__", None)
    if not isinstance(fields, dict):
        return {}
    return {} if isinstance(value, ModuleType) and _is_fixed(fields) else fields


def _holder_of(value: object, name: str) -> object:
    """Where an attribute can be watched. None if reading it runs code."""
    if name in (fields := _fields_of(value)):
        return fields
    if isinstance(value, dict | ModuleType):
        return None
    found = inspect.getattr_static(value, name, _UNBOUND)
    is_slot = isinstance(found, MemberDescriptorType) and hasattr(value, "__slots__")
    is_plain = found is not _UNBOUND and not hasattr(found, "__get__")
    return value if is_slot or is_plain else None


def _method_of(value: object, name: str) -> object:
    """What a method or a property of that name runs, if it is written in Python."""
    found = inspect.getattr_static(value, name, None)
    if isinstance(found, property) and found.fget:
        return MethodType(found.fget, value)
    if isinstance(found, FunctionType | staticmethod | classmethod):
        is_class = isinstance(value, type)
        return found.__get__(*((None, value) if is_class else (value, type(value))))
    return _UNBOUND


def _steps(code: CodeType) -> Iterator[tuple[str, Any]]:
    """Each instruction's name and argument, with a fused pair as two."""
    for step in dis.get_instructions(code):
        if "_FAST" in step.opname and isinstance(step.argval, tuple):
            first, second = step.argval
            yield step.opname, first
            yield "STORE_FAST" if "_STORE" in step.opname else "LOAD_FAST", second
        else:
            yield step.opname, step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _steps(constant)


class _Search:
    def __init__(self) -> None:
        self.found: dict[tuple[int, str], Capture] = {}
        self.pending: list[tuple[FunctionType, dict[str, object]]] = []
        self._seen: set[tuple[int, ...]] = set()

    def enter(self, value: object, /, *first: object, **named: object) -> None:
        """Queues what a call runs, with those of its arguments that are known."""
        if value is _UNBOUND:
            return
        if isinstance(value, MethodType):
            return self.enter(value.__func__, value.__self__, *first, **named)
        if isinstance(value, functools.partial):
            return self.enter(value.func, *value.args, *first, **value.keywords | named)
        key = tuple(map(id, (value, *first, *named.values())))
        if key in self._seen:
            return
        self._seen.add(key)
        self.enter(_fields_of(value).get("__wrapped__", _UNBOUND), *first, **named)
        if not isinstance(value, FunctionType):
            self.enter(_method_of(value, "__call__"), *first, **named)
        elif not _is_fixed(value.__globals__):
            parameters = value.__code__.co_varnames[: value.__code__.co_argcount]
            known = dict(zip(parameters, first, strict=False)) | named
            self.pending.append((value, known))

    def scan(self, function: FunctionType, known: dict[str, object]) -> None:
        """Follows `name`, `name.field` and `name["key"]`, through local names too."""
        code = function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        value: object = _UNBOUND
        for step, name in _steps(code):
            if step in ("BINARY_SUBSCR", "BINARY_OP", "EXTENDED_ARG"):
                continue
            if step == "LOAD_GLOBAL":
                value = self._watch(function.__globals__, name)
            elif step == "LOAD_DEREF" and name in cells:
                value = self._watch(cells[name], name)
            elif step.startswith(("LOAD_FAST", "LOAD_DEREF")):
                value = known.get(name, _UNBOUND)
            elif step in ("LOAD_ATTR", "LOAD_METHOD") and value is not _UNBOUND:
                value = self._follow_attribute(value, name)
            elif step == "LOAD_CONST" and isinstance(value, dict):
                value = self._watch(value, name)
            else:
                if step.startswith(("STORE_FAST", "STORE_DEREF")):
                    known[name] = value
                value = _UNBOUND

    def _follow_attribute(self, value: object, name: str) -> object:
        holder = _holder_of(value, name)
        if holder is not None:
            return self._watch(holder, name)
        self.enter(_method_of(value, name))
        return _UNBOUND

    def _watch(self, holder: object, name: str) -> object:
        value = _read(holder, name)
        if value is not _UNBOUND:
            self.found[id(holder), name] = Capture(holder, name, value)
            self.enter(value)
        return value


def find_captures(root: object) -> list[Capture]:
    """Those of a function, and of the user's functions and methods that it names."""
    search = _Search()
    search.enter(root)
    while search.pending:
        search.scan(*search.pending.pop())
    return list(search.found.values())
