"""Calls on JAX's arrays.

JAX has no current stream, and reuses memory in the order of XLA's own. So XLA makes
the call: it lends the arrays, allocates the results and gives its stream, and the host
waits for nothing.
"""

import functools
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from tally._arrays import HOST, dlpack_device, to_numpy_dtype
from tally._native import Kernel
from tally._typing import Array

Shape: TypeAlias = tuple[int, ...]


@functools.partial(jax.jit, static_argnums=(0, 1, 2, 3, 4))
def _call(
    kernel: Kernel,
    results: tuple[Any, ...],
    ranges: tuple[range | None, ...],
    axes: tuple[int, ...] | None,
    each: bool,
    arrays: list[Any],
    offsets: Array | None,
) -> Any:
    def run(context: Any, out: Any, arrays: list[Any], offsets: Array | None) -> None:
        pairs = zip(ranges, arrays, strict=True)
        arguments = tuple(array if r is None else r for r, array in pairs)
        is_host = dlpack_device(jax.tree.leaves(out)[0]) == HOST
        stream = None if is_host else context.stream
        kernel.launch(arguments, axes, False, offsets, each, out, stream)

    return buffer_callback(run, results)(arrays, offsets)


def launch(
    kernel: Kernel,
    arguments: list[Any],
    shapes: list[Shape | list[Shape]],
    axes: tuple[int, ...] | None,
    offsets: Array | None,
    each: bool,
) -> list[Any]:
    """Queues a call that has been checked, and gives its results."""
    arrays: list[Any] = []
    for argument, parameter in zip(arguments, kernel.arguments, strict=False):
        if argument is None or isinstance(argument, range):
            arrays.append(None)
        elif parameter.is_tensor or isinstance(argument, jax.Array):
            arrays.append(argument)
        else:
            # As an operand, so that a new value compiles nothing.
            arrays.append(np.asarray(argument, to_numpy_dtype(parameter.dtype)))
    ranges = tuple(a if isinstance(a, range) else None for a in arguments)

    results: list[Any] = []
    # Some releases of JAX give this no types.
    describe: Any = jax.ShapeDtypeStruct
    for shape, parameter in zip(shapes, kernel.results, strict=True):
        dtype = to_numpy_dtype(parameter.dtype)
        if isinstance(shape, list):
            results.append(tuple(describe(s, dtype) for s in shape))
        else:
            results.append(describe(shape, dtype))

    # Counts and indices have 64 bits, which JAX would otherwise cut to 32.
    with jax.enable_x64(True):
        values = _call(kernel, tuple(results), ranges, axes, each, arrays, offsets)
    return [list(value) if isinstance(value, tuple) else value for value in values]
