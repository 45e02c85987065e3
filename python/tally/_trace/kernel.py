"""The decorator, and the functions that it makes."""

import functools
import sys
import threading
import warnings
from collections.abc import Callable, Collection
from typing import Any, overload

from tally._kernel import Cost, Format, Kernel
from tally._native import Dispatcher
from tally._trace import reductions
from tally._trace.captures import Capture, find_captures
from tally._trace.expr import Expr
from tally._trace.recording import fail, find_users_line
from tally._trace.tracer import Trace, Tracer
from tally._typing import Array, Arrays, Axis, Out, Scalar

Function = Callable[..., object]

_OPTIONS = {
    "axis": None,
    "keepdims": False,
    "offsets": None,
    "each": False,
    "out": None,
}


class Traces:
    """A function's traces. The dispatcher reads `known` while `captures` hold."""

    __slots__ = ("_lock", "_tracer", "captures", "known")

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._lock = threading.RLock()
        self.known: dict[bytes, Trace] = {}
        self.captures: list[Capture] = []

    def find(self, key: bytes) -> Trace:
        with self._lock:
            self._drop_stale()
            if key not in self.known:
                captures = find_captures(self._tracer.function)
                trace = self._tracer.trace(key)
                # What tracing itself changes, such as a counter, is no constant.
                self.captures = [c for c in captures if c.current() is c.value]
                self.known[key] = trace
            return self.known[key]

    def _drop_stale(self) -> None:
        changed = [c for c in self.captures if c.current() is not c.value]
        different = [c for c in changed if not c.is_equal_number()]
        if different:
            self.known = {}
        self.captures = [
            c._replace(value=c.current()) for c in self.captures if not different
        ]
        for capture in different:
            if isinstance(capture.value, int | float):
                warnings.warn_explicit(
                    f"kernel '{self._tracer.name}' is traced and compiled again "
                    f"because {capture.name!r} changed; pass a number that changes "
                    "as an argument",
                    RuntimeWarning,
                    *find_users_line(),
                )


class TracedKernel(Dispatcher):
    """A function marked `@tally.kernel`. Any thread may call it."""

    def __init__(self, function: Function, scalars: Collection[str] = ()) -> None:
        """Private: use `tally.kernel`."""
        functools.update_wrapper(self, function, updated=())
        name = getattr(function, "__name__", "kernel")
        self._tracer = Tracer(function, name, _as_names(scalars))
        self._traces = Traces(self._tracer)
        _check_parameters(self._tracer)

        parameters = self._tracer.signature.parameters.values()
        # The dispatcher reads these: for each parameter, its default if it has one.
        self._defaults = tuple(
            () if p.default is p.empty else (p.default,) for p in parameters
        )
        super().__init__(
            name,
            [p.name for p in parameters],
            sum(p.kind is p.POSITIONAL_ONLY for p in parameters),
            sum(p.kind is not p.KEYWORD_ONLY for p in parameters),
        )

    def source(self, /, *arguments: Any, **named: Any) -> str:
        """The MLIR for these arguments' types."""
        return self._specialize(arguments, named)[0].source

    def emit(
        self,
        format: Format,
        /,
        *arguments: Any,
        target: str | None = None,
        **named: Any,
    ) -> str:
        """The code that this call runs.

        With a `target` such as "sm_90", its code for one dense row of these types.
        """
        kernel, values, options = self._specialize(arguments, named)
        if target is not None:
            return kernel.emit(format, target=target)
        return kernel.emit(format, *values, **options)

    def cost(self, /, *arguments: Any, **named: Any) -> Cost:
        """How often this call goes over the arrays, and in how many launches."""
        kernel, values, options = self._specialize(arguments, named)
        return kernel.cost(*values, **options)

    def preload(self, /, *arguments: Any, **named: Any) -> None:
        """Traces and compiles all that this call needs, and runs nothing."""
        kernel, values, options = self._specialize(arguments, named)
        kernel.preload(*values, **options)

    def __repr__(self) -> str:
        return f"<tally.kernel {self._tracer.name}{self._tracer.signature}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickles by name as functions do, and without the traces."""
        name: str = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is self:
            return name
        return TracedKernel, (self._tracer.function, self._tracer.scalars)

    def _inline(self, values: tuple[Any, ...], named: dict[str, Any]) -> object:
        """Inside another kernel, the dispatcher makes this a plain function."""
        given = [k for k, v in _OPTIONS.items() if named.get(k, v) is not v]
        reductions.refuse_call_options(self._tracer.name, given)
        return self._tracer.call(values)

    def _explain(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> str:
        """Why the dispatcher could not match a call with the parameters."""
        own = {name: value for name, value in named.items() if name not in _OPTIONS}
        try:
            self._tracer.signature.bind(*arguments, **own)
        except TypeError as error:
            is_method = "self" in self._tracer.signature.parameters
            advice = "; a kernel is no method, so it gets no self" if is_method else ""
            return f"{self._tracer.name}(): {error}{advice}"
        raise AssertionError("the dispatcher refused a call that fits")

    def _specialize(
        self, arguments: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[Kernel, list[Any], dict[str, Any]]:
        """This call as one of a `Kernel`."""
        trace, values, options = self._bind(arguments, named)
        return Kernel(trace.wiring.kernel), values, options

    def _bind(
        self, arguments: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[Trace, list[Any], dict[str, Any]]:
        options = {name: named[name] for name in _OPTIONS if name in named}
        trace, arguments = self._find(*arguments, **named)
        values = [arguments[source] for source in trace.wiring.sources]
        if options.get("out") is not None:
            options["out"] = trace.place(options["out"])
        return trace, values, options


def _as_names(names: Collection[str]) -> frozenset[str]:
    return frozenset([names] if isinstance(names, str) else names)


def _check_parameters(tracer: Tracer) -> None:
    kernel, parameters = f"kernel '{tracer.name}'", tracer.signature.parameters
    for name, parameter in parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            fail(f"{kernel} cannot take {parameter}; one parameter can take a list")
        if name in _OPTIONS:
            fail(f"{kernel} cannot have a parameter '{name}': every call takes that")
    for name in sorted(tracer.scalars.difference(parameters)):
        fail(f"{kernel} has no parameter {name!r} to make a scalar")


@overload
def kernel(function: Function, /, *, scalars: Collection[str] = ()) -> TracedKernel: ...
@overload
def kernel(*, scalars: Collection[str] = ()) -> Callable[[Function], TracedKernel]: ...
def kernel(
    function: Function | None = None, /, *, scalars: Collection[str] = ()
) -> TracedKernel | Callable[[Function], TracedKernel]:
    """Makes a function of one row into a kernel.

    The function runs once for each combination of argument types, on values that
    record what is done to them. A call takes arrays, lists of arrays, numbers and
    None, and `axis`, `keepdims`, `offsets`, `each` and `out` as `tally.sum` does.

    An array of rank 0 is a scalar. So is any array for a parameter that `scalars`
    names, which can then give each row its own value.
    """
    if function is None:
        return functools.partial(TracedKernel, scalars=scalars)
    return TracedKernel(function, scalars)


def _check_inf(x: Expr, init: Expr | None) -> Expr:
    return reductions.check("has_inf", x, init)


_check_inf.__name__ = "has_inf"
_has_inf = kernel(_check_inf, scalars=["init"])


def has_inf(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """Whether `init` is true or any element is infinite."""
    if isinstance(x, float) and hasattr(x, "__array__"):
        x = x.__array__()  # NumPy's float64, which a kernel takes for a number.
    return _has_inf(
        x, init, axis=axis, keepdims=keepdims, offsets=offsets, each=each, out=out
    )
