"""Names for the values that kernels take."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

# Of NumPy, PyTorch, CuPy or JAX, which share no type and need not be installed.
Array: TypeAlias = Any
Arrays: TypeAlias = Array | Sequence[Array]
Scalar: TypeAlias = bool | int | float | Array
Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Out: TypeAlias = Arrays | tuple[Arrays | None, ...] | dict[str, Arrays] | None
