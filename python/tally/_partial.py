"""One call of a kernel whose rows are spread over several processes."""

import functools
import inspect
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from tally import _library, _native
from tally._dtypes import to_dtype
from tally._kernel import Kernel
from tally._native import DType, Error
from tally._trace.kernel import TracedKernel, _has_inf, has_inf
from tally._typing import Array, Axis, Out

Function = Callable[..., Any]

_RESULT_TUPLES = {
    "health": _library.Health,
    "scale_check": _library.ScaleCheck,
    "unscale_clip": _library.UnscaleClip,
}


class KernelCall(NamedTuple):
    """A call of any kind of kernel, in the terms of the native one."""

    kernel: _native.Kernel
    arguments: tuple[Any, ...]
    axis: Axis
    keepdims: bool
    offsets: Array | None
    each: bool
    out: Out
    pack: Callable[[tuple[Any, ...]], Any]
    """Gives all the kernel's results the form in which the function returns them."""


def resolve(
    function: Function, arguments: Sequence[Any], options: dict[str, Any]
) -> KernelCall:
    """What `function(*arguments, **options)` would launch."""
    if function is has_inf:
        named = inspect.signature(has_inf).bind(*arguments, **options).arguments
        return resolve(_has_inf, (), {"init": None, **named})
    if isinstance(function, TracedKernel):
        trace, values, options = function._bind(tuple(arguments), options)
        kernel = Kernel(trace.wiring.kernel)
        return KernelCall(
            kernel._native, *kernel._match(*values, **options), trace.pack
        )

    if isinstance(function, Kernel):
        kernel, several = function, function._several
    elif inspect.isfunction(function) and function.__module__ == _library.__name__:
        name = function.__name__
        options = inspect.signature(function).bind(*arguments, **options).arguments
        wide = options.pop("dtype", None)
        dtype = _native.dtype_of(name, *next(iter(options.items())))
        kernel = _library_kernel(name, dtype, None if wide is None else to_dtype(wide))
        arguments, several = (), _RESULT_TUPLES.get(name)
    else:
        raise Error(
            f"{function!r} is not a function of Tally's library, a tally.Kernel, or "
            "marked @tally.kernel"
        )

    def pack(results: tuple[Any, ...]) -> Any:
        pairs = zip(results, kernel.results, strict=True)
        returned = [value for value, result in pairs if result.in_place_of is None]
        return several._make(returned) if several else next(iter(returned), None)

    return KernelCall(kernel._native, *kernel._match(*arguments, **options), pack)


@functools.cache
def _library_kernel(name: str, dtype: DType, accumulator: DType | None) -> Kernel:
    return Kernel.from_library(name, dtype, accumulator)


class _SplitCall:
    _split: _native.SplitCall
    _pack: Callable[[tuple[Any, ...]], Any]

    @property
    def rounds_left(self) -> int:
        """How often states must still be exchanged: at first, once for each pass."""
        return self._split.rounds_left

    def finish(self) -> Any:
        """What the function returns, with this process's share of each array.

        Call it once no round is left. Nothing is written before it.
        """
        return self._pack(self._split.finish())


class CutCall(_SplitCall):
    """`function(*arguments, **options)` on rows that are cut into contiguous ranges.

    `cut` is `(first, length)`: these arrays are the elements from `first` on, of rows
    of that length. Lists take a list with one for each member. The results have the
    bits of one call on the whole rows.
    """

    _split: _native.CutCall

    def __init__(
        self,
        function: Function,
        /,
        *arguments: Any,
        cut: tuple[int, int] | list[tuple[int, int]],
        **options: Any,
    ) -> None:
        cuts = [
            _counts(pair, "a cut is (first, length)", 2)
            for pair in (cut if isinstance(cut, list) else [cut])
        ]
        *call, self._pack = resolve(function, arguments, options)
        self._split = _native.CutCall(tuple(call), cuts)

    def reduce(self) -> bytes:
        """The partial state of this range, which suits any process and device."""
        return self._split.reduce()

    def merge(self, partials: Iterable[bytes]) -> bytes:
        """One partial for all of these, which are in any order and do not overlap."""
        return self._split.merge(_as_bytes(partials))

    def advance(self, partials: Iterable[bytes]) -> None:
        """Merges partials that cover every element, and so ends the round."""
        self._split.advance(_as_bytes(partials))


class ShardedCall(_SplitCall):
    """`function(*arguments, **options)` on rows that are shared out in any way.

    The shares count as laid end to end, and their lists as one list. `shard` is
    `(first, length)`, as for a cut; for lists, the number of members that come before
    these may follow. The results agree with one call to rounding. Nothing waits for
    the device.
    """

    _split: _native.ShardedCall

    def __init__(
        self,
        function: Function,
        /,
        *arguments: Any,
        shard: tuple[int, int] | tuple[int, int, int],
        **options: Any,
    ) -> None:
        form = "a shard is (first, length) or (first, length, first_member)"
        first, length, first_member, *_ = *_counts(shard, form, 2, 3), 0
        *call, self._pack = resolve(function, arguments, options)
        self._split = _native.ShardedCall(tuple(call), first, length, first_member)

    def reduce(self) -> Array:
        """This share's record: a u8 array on the call's device, of one size for all."""
        return self._split.reduce()

    def advance(self, records: Array) -> None:
        """Joins one record from each share, side by side, and so ends the round.

        All who join the same records in the same order get the same bits.
        """
        self._split.advance(records)


def _counts(given: Any, form: str, *sizes: int) -> tuple[int, ...]:
    try:
        counts = tuple(map(operator.index, given))
    except TypeError:
        counts = ()
    if len(counts) not in sizes or not all(0 <= count < 2**63 for count in counts):
        raise Error(f"{form}, which are integers from 0 up, not {given!r}")
    return counts


def _as_bytes(partials: Iterable[bytes]) -> list[bytes]:
    if isinstance(partials, bytes | bytearray | memoryview):
        raise Error("partials come in a list, even if there is only one")
    return [memoryview(partial).tobytes() for partial in partials]
