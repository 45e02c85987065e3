"""The form of what a function returned: one value, or nested containers of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from tally._native import Error

Results = tuple[Any, ...]


@dataclass(frozen=True)
class Slot:
    """Stands for one of the kernel's results."""

    position: int
    name: str


def _items(form: Any) -> list[tuple[Any, Any]]:
    if isinstance(form, dict):
        return list(form.items())
    return list(zip(getattr(form, "_fields", range(len(form))), form, strict=True))


def map_values(convert: Callable[[Any, str], Any], form: Any, name: str = "") -> Any:
    """The same containers, around `convert(value, a name for it)`. None stays."""
    if form is None:
        return None
    if not isinstance(form, tuple | list | dict):
        return convert(form, name or "result")
    values = [
        map_values(convert, value, _name_within(name, key))
        for key, value in _items(form)
    ]
    return _maker(form)(values)


def _name_within(name: str, key: object) -> str:
    return key if isinstance(key, str) and not name else f"{name or 'result'}_{key}"


def _maker(form: Any) -> Callable[[Sequence[Any]], Any]:
    """What puts new values in a container like this one."""
    if isinstance(form, dict):
        keys = list(form)
        return lambda values: dict(zip(keys, values, strict=True))
    return getattr(form, "_make", list if isinstance(form, list) else tuple)


def packer(form: Any) -> Callable[[Results], Any]:
    """What gives a call's results this form. It runs in every call."""
    if form is None:
        return lambda results: None
    if isinstance(form, Slot):
        return itemgetter(form.position)
    parts, make = [part for _, part in _items(form)], _maker(form)
    if len(parts) > 1 and all(isinstance(part, Slot) for part in parts):
        pick = itemgetter(*(part.position for part in parts))
        return pick if make is tuple else lambda results: make(pick(results))
    packers = [packer(part) for part in parts]
    return lambda results: make([pack(results) for pack in packers])


def placer(kernel: str, form: Any) -> Callable[[Any], dict[str, Any]]:
    """What finds the place for each result in an `out` of this form."""

    def match(form: Any, out: Any) -> Iterator[tuple[str, Any]]:
        if out is None:
            return
        if isinstance(form, Slot) and not isinstance(out, tuple | dict):
            yield form.name, out
            return
        if form is None:
            raise Error(f"{kernel}: out has a place where nothing is returned")
        parts = {form.name: form} if isinstance(form, Slot) else dict(_items(form))
        if isinstance(out, tuple) and len(out) == len(parts):
            out = dict(zip(parts, out, strict=True))
        if not isinstance(out, dict) or not out.keys() <= parts.keys():
            raise Error(
                f"{kernel}: out must be a tuple of {len(parts)}, or a dict with "
                f"keys among {list(parts)}"
            )
        for key, place in out.items():
            yield from match(parts[key], place)

    def place(out: Any) -> dict[str, Any]:
        if isinstance(form, Slot) and not isinstance(out, tuple | dict):
            return {form.name: out}
        return dict(match(form, out))

    return place
