"""What a traced value says when it is taken for an array or a Python number."""

import sys
from typing import TYPE_CHECKING, Any, NoReturn

from tally._trace.recording import fail, find_users_line

_COMPARISONS = {
    "equal": "__eq__",
    "not_equal": "__ne__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "greater": "__lt__",
    "greater_equal": "__le__",
}

# An operator with a NumPy scalar on its left arrives as one of these.
_REFLECTIONS = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "floor_divide": "__rfloordiv__",
    "remainder": "__rmod__",
    "power": "__rpow__",
    "left_shift": "__rlshift__",
    "right_shift": "__rrshift__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    **_COMPARISONS,
}

_ADVICE = {
    **dict.fromkeys(["shape", "size", "numel", "ndim"], "tally.length()"),
    **dict.fromkeys(["to", "type", "float", "double", "half"], "astype()"),
    **dict.fromkeys(["clip", "clamp"], "tally.minimum() and tally.maximum()"),
    "view": "bitcast()",
}


def _is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__")


def _is_numpy(value: object, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), kind, ()))


def _advice_for(name: str) -> str:
    import tally

    if name in _ADVICE:
        return f"; use {_ADVICE[name]}"
    return f"; use tally.{name}()" if name in tally.__all__ else ""


def to_number(value: Any) -> float:
    """The Python number for an operand that is not traced."""
    number = value.item() if _is_numpy(value, "generic") else value
    if not isinstance(number, int | float):
        _refuse_operand(value)
    return number


def _refuse_operand(value: object) -> NoReturn:
    if _is_array(value) or (isinstance(value, list) and any(map(_is_array, value))):
        fail(
            "this array is no argument of the kernel, which would never see it "
            "change; pass it as an argument"
        )
    fail(f"expected a traced value or a number, not {type(value).__name__}")


def refuse_indexing() -> NoReturn:
    fail(
        "a traced row has no single elements or slices; choose them with "
        "tally.where() and tally.index()"
    )


def _refuse_function(library: str, function: object, args: tuple[Any, ...]) -> NoReturn:
    for argument in filter(_is_array, args):
        _refuse_operand(argument)
    name = getattr(function, "__name__", "function")
    if library == "NumPy" and name == "shape":  # Which is what JAX asks first.
        fail("a traced value has no shape, so NumPy and JAX cannot take it")
    fail(f"{library}'s {name} cannot take a traced value{_advice_for(name)}")


class NoArray:
    __slots__ = ()

    def __bool__(self) -> NoReturn:
        fail(
            "a traced value is neither true nor false until the kernel runs; use "
            "tally.where() for if, & | ~ for and, or, not, and tally.minimum() "
            "and tally.maximum() for Python's min and max"
        )

    def __index__(self) -> NoReturn:
        fail(
            "a traced value is no Python number until the kernel runs; use "
            "astype(), and tally's functions in place of math's"
        )

    def __iter__(self) -> NoReturn:
        fail(
            "Python cannot loop over a traced value; use tally.sum(), tally.max() "
            "and the like, or tally.reduce()"
        )

    def __len__(self) -> NoReturn:
        fail("a traced value has no len(); use tally.length()")

    def __matmul__(self, other: object) -> NoReturn:
        fail("a kernel has no @; for a dot product, write tally.sum(a * b)")

    def __format__(self, spec: str) -> str:
        if spec:
            fail("a traced value has no digits yet; return it, and format the result")
        return repr(self)

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        fail("a traced value is no array; return it from the kernel to get one")

    def __array_ufunc__(
        self, ufunc: Any, method: str, *args: Any, **kwargs: object
    ) -> Any:
        if ufunc.__name__ in _REFLECTIONS and method == "__call__" and not kwargs:
            left = args[0]
            # A scalar's comparisons make an array of it first.
            if ufunc.__name__ in _COMPARISONS and _is_numpy(left, "ndarray"):
                left = left[()]
            if _is_numpy(left, "generic"):
                return getattr(self, _REFLECTIONS[ufunc.__name__])(left)
        _refuse_function("NumPy", ufunc, args)

    def __array_function__(
        self, function: object, types: object, args: tuple[Any, ...], kwargs: object
    ) -> NoReturn:
        _refuse_function("NumPy", function, args)

    @classmethod
    def __torch_function__(
        cls,
        function: object,
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: object = None,
    ) -> NoReturn:
        _refuse_function("PyTorch", function, args)

    if not TYPE_CHECKING:  # Type checkers would take any name for an attribute.

        def __getattr__(self, name):
            file, line = find_users_line()
            raise AttributeError(
                f"{file}:{line}: a traced value has no '{name}'{_advice_for(name)}"
            )
