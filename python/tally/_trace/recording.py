"""One run of a user's function, and the errors that it raises."""

import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn, TypeVar

from tally._native import Builder, Error

T = TypeVar("T")
Place = tuple[str, int]

# Code in these is never what a user has to change.
LIBRARIES = frozenset({"tally", "numpy", "torch", "jax", "cupy", "contextlib"})

# The builder's errors name its C++ API.
_PYTHON_WORDS = {
    "with as()": "with astype()",
    "asSaturated converts": "astype(saturate=True) converts",
    "minimum() and maximum()": "tally.minimum() and tally.maximum()",
    "broadcast() makes": "tally.broadcast() makes",
    "an Expr is used": "a value is used",
    "of select": "of tally.where",
    ", the type of the constant": "",
    "roundEven takes": "round takes",
    "copySign takes": "copysign takes",
    "canonicalNaN takes": "canonical_nan takes",
    "requireNonNegative takes": "require_nonnegative takes",
}


class _Active(threading.local):
    recording: "Recording | None" = None


_active = _Active()


def find_users_line() -> Place:
    frame: FrameType = sys._getframe()
    while frame.f_back and package_of(frame.f_globals) in LIBRARIES:
        if frame.f_code is Recording.run.__code__ and _active.recording:
            # The user's function is not running, so its head is to blame.
            return _active.recording.head
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def package_of(namespace: dict[str, object]) -> str:
    return str(namespace.get("__name__")).partition(".")[0]


def fail(cause: str) -> NoReturn:
    file, line = find_users_line()
    raise Error(f"{file}:{line}: {cause}")


def active_recording(user: str) -> "Recording":
    if _active.recording is None:
        fail(f"{user} works only inside a function marked @tally.kernel")
    return _active.recording


class Names:
    """Makes distinct names of the kind that the builder takes."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def make(self, wish: str) -> str:
        name = re.sub(r"\W|^(?=\d)|^$", "_", wish, flags=re.ASCII)
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


class Undeclared(BaseException):
    """Leaves a combiner that needs an argument, which it may not declare."""

    def __init__(self, declare: Callable[[], object]) -> None:
        self.declare = declare


class Recording:
    def __init__(self, name: str, parameters: Iterable[str], head: Place) -> None:
        self.name = name
        self.head = head
        self.builder = Builder(Names().make(name), head)
        self.names = Names()
        self.parameter_names = [self.names.make(name) for name in parameters]
        # For each of the kernel's arguments, the parameter that feeds it.
        self.sources: list[int] = []
        self.is_in_combiner = False

    def run(self, action: Callable[[], T]) -> T:
        """Runs `action` with this as the thread's recording."""
        outer, _active.recording = _active.recording, self
        try:
            return action()
        finally:
            _active.recording = outer

    def check_active(self) -> None:
        if _active.recording is not self:
            fail(
                f"a value traced in kernel '{self.name}' is used outside that "
                "trace; return it from the kernel to get an array"
            )

    @contextmanager
    def building(self) -> Iterator[Place]:
        """Gives the line that calls of the builder are to blame."""
        self.check_active()
        place = find_users_line()
        try:
            yield place
        except Error as error:
            file, colon, cause = str(error).rpartition(f":{place[1]}: ")
            for cpp, python in _PYTHON_WORDS.items():
                cause = cause.replace(cpp, python)
            error.args = (file + colon + cause,)
            raise
