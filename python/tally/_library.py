"""The library's kernels, as functions in NumPy's style.

A reduction covers all of `x`, which is an array or a list of arrays, unless one
of these says otherwise:

    axis      reduce over this axis or these; `keepdims` leaves them as 1
    offsets   n + 1 rising integers, which cut the elements into n segments
    each      give one result for each array of the list

`out` is the place for the result; for several, a tuple or a dict by name.
`dtype=tally.f64` widens a float accumulator. A scalar such as `init` is a
number, or an array with one element or one for each result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from tally._dtypes import DTypeLike, to_dtype
from tally._native import LibraryFunction
from tally._typing import Array, Arrays, Axis, Out, Scalar


class ScaleCheck(NamedTuple):
    """What `scale_check` saw."""

    found: Array
    overflowed: Array


class UnscaleClip(NamedTuple):
    """What `unscale_clip` saw."""

    found: Array
    norm: Array
    bad_tensor: Array
    bad_index: Array


class Health(NamedTuple):
    """The statistics that `health` gives."""

    nan: Array
    inf: Array
    zeros: Array
    first_bad: Array
    min: Array
    max: Array
    mean: Array
    norm: Array


# These are right on the memory of a lazily negated tensor too. To ask a tensor whether
# it is one takes a quarter of the time that a list's member costs.
_IGNORE_SIGN = {"norm", "has_nan", "has_nan_or_inf", "scale_check", "unscale_clip"}


def _launcher(name: str, *argument_names: str) -> Callable[..., Any]:
    return LibraryFunction(name, argument_names, name in _IGNORE_SIGN).launch


_sum = _launcher("sum", "x", "init")
_prod = _launcher("prod", "x", "init")
_min = _launcher("min", "x", "init")
_max = _launcher("max", "x", "init")
_any = _launcher("any", "x", "init")
_all = _launcher("all", "x", "init")
_argmin = _launcher("argmin", "x")
_argmax = _launcher("argmax", "x")
_mean = _launcher("mean", "x")
_var = _launcher("var", "x", "ddof")
_norm = _launcher("norm", "x")
_has_nan = _launcher("has_nan", "x", "init")
_has_nan_or_inf = _launcher("has_nan_or_inf", "x", "init")
_combine_sum = _launcher("combine_sum", "a", "b")
_combine_prod = _launcher("combine_prod", "a", "b")
_combine_min = _launcher("combine_min", "a", "b")
_combine_max = _launcher("combine_max", "a", "b")
_scale_check = _launcher("scale_check", "x", "scale", "found", "overflowed")
_unscale_clip = _launcher("unscale_clip", "x", "inv_scale", "max_norm")
_health = _launcher("health", "x")


def sum(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The sum, plus `init`. Narrow floats give f32, and integers 64 bits."""
    wide = None if dtype is None else to_dtype(dtype)
    return _sum((x, init), axis, keepdims, offsets, each, out, wide)


def prod(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The product, times `init`. Narrow floats give f32, and integers 64 bits."""
    wide = None if dtype is None else to_dtype(dtype)
    return _prod((x, init), axis, keepdims, offsets, each, out, wide)


def min(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """The least of the elements and `init`, or NaN if there is one."""
    return _min((x, init), axis, keepdims, offsets, each, out, None)


def max(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """The greatest of the elements and `init`, or NaN if there is one."""
    return _max((x, init), axis, keepdims, offsets, each, out, None)


def any(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """Whether `init` is true or any element differs from zero."""
    return _any((x, init), axis, keepdims, offsets, each, out, None)


def all(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """Whether `init` is true and every element differs from zero."""
    return _all((x, init), axis, keepdims, offsets, each, out, None)


def argmin(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    out: Out = None,
) -> Array:
    """The index of the first NaN, or else of the first least element; -1 if empty."""
    return _argmin((x,), axis, keepdims, offsets, each, out, None)


def argmax(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    out: Out = None,
) -> Array:
    """The index of the first NaN, or else of the first greatest; -1 if empty."""
    return _argmax((x,), axis, keepdims, offsets, each, out, None)


def mean(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The mean, which is finite if the elements are; NaN if empty."""
    wide = None if dtype is None else to_dtype(dtype)
    return _mean((x,), axis, keepdims, offsets, each, out, wide)


def var(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    ddof: Scalar = 0,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The sum of squared distances from the mean, over n - `ddof`."""
    wide = None if dtype is None else to_dtype(dtype)
    return _var((x, ddof), axis, keepdims, offsets, each, out, wide)


def norm(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The L2 norm, whose squares neither overflow nor underflow."""
    wide = None if dtype is None else to_dtype(dtype)
    return _norm((x,), axis, keepdims, offsets, each, out, wide)


def has_nan(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """Whether `init` is true or any element is NaN."""
    return _has_nan((x, init), axis, keepdims, offsets, each, out, None)


def has_nan_or_inf(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    init: Scalar | None = None,
    out: Out = None,
) -> Array:
    """Whether `init` is true or any element is NaN or infinite."""
    return _has_nan_or_inf((x, init), axis, keepdims, offsets, each, out, None)


def health(
    x: Arrays,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Health:
    """Counts NaNs, infinities and zeros, and sums up the finite elements."""
    wide = None if dtype is None else to_dtype(dtype)
    return Health(*_health((x,), axis, keepdims, offsets, each, out, wide))


def combine_sum(a: Arrays, b: Arrays, *, out: Out = None) -> Arrays:
    """`a + b`, element by element; for bools, `a | b`."""
    return _combine_sum((a, b), None, False, None, False, out, None)


def combine_prod(a: Arrays, b: Arrays, *, out: Out = None) -> Arrays:
    """`a * b`, element by element; for bools, `a & b`."""
    return _combine_prod((a, b), None, False, None, False, out, None)


def combine_min(a: Arrays, b: Arrays, *, out: Out = None) -> Arrays:
    """The lesser of `a` and `b`, element by element, or NaN."""
    return _combine_min((a, b), None, False, None, False, out, None)


def combine_max(a: Arrays, b: Arrays, *, out: Out = None) -> Arrays:
    """The greater of `a` and `b`, element by element, or NaN."""
    return _combine_max((a, b), None, False, None, False, out, None)


def scale_check(
    x: Arrays,
    scale: Scalar,
    found: Scalar | None = None,
    overflowed: Scalar | None = None,
    *,
    axis: Axis = None,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    out: Out = None,
) -> ScaleCheck:
    """Multiplies the finite elements of `x` by `scale`, in place.

    `found` says that an element was NaN or infinite, and `overflowed` that a finite
    one became so. Each is also true if the argument of its name is, and that is
    updated if it is in `out` too.
    """
    arguments = (x, scale, found, overflowed)
    return ScaleCheck(
        *_scale_check(arguments, axis, keepdims, offsets, each, out, None)
    )


def unscale_clip(
    x: Arrays,
    inv_scale: Scalar,
    max_norm: Scalar,
    *,
    axis: Axis = None,
    keepdims: bool = False,
    offsets: Array | None = None,
    each: bool = False,
    out: Out = None,
) -> UnscaleClip:
    """Multiplies `x` by `inv_scale` and clips it to `max_norm`, in place.

    `norm` is that before clipping. If it or a product is not finite, `found` is set
    and `x` is left as it was. `bad_tensor` and `bad_index` then give the first such
    product, and are -1 if there is none.
    """
    arguments = (x, inv_scale, max_norm)
    return UnscaleClip(
        *_unscale_clip(arguments, axis, keepdims, offsets, each, out, None)
    )
