"""One rank's part in a call, and where it lies among the others'."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Shard

from tally._native import Error
from tally._partial import Function, KernelCall, resolve
from tally.distributed._ranks import Ranks, local_part, view_of


class Piece(NamedTuple):
    """What a rank holds of a row, or of one member of a list."""

    holder: int
    """The place of the first rank that holds these elements. Others have copies."""
    size: int


def members_of(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def dtensors_in(arguments: Sequence[Any], options: dict[str, Any]) -> Iterator[DTensor]:
    for value in (*arguments, *options.values()):
        yield from (m for m in members_of(value) if isinstance(m, DTensor))


class Share:
    def __init__(
        self,
        function: Function,
        arguments: Sequence[Any],
        options: dict[str, Any],
        ranks: Ranks,
        mesh: DeviceMesh | None,
    ) -> None:
        self._place = ranks.place
        self._mesh = mesh
        # By the id of the local tensor, which the call keeps alive.
        self._dtensors: dict[int, DTensor] = {}
        self.call = resolve(
            function,
            [self._to_local(value) for value in arguments],
            {k: v if k == "out" else self._to_local(v) for k, v in options.items()},
        )
        self._name = self.call.kernel.name
        self._tensors: dict[int, Any] = {}
        given = zip(self.call.kernel.arguments, self.call.arguments, strict=False)
        for i, (parameter, value) in enumerate(given):
            if parameter.is_tensor and value is not None:
                self._tensors[i] = value
            elif (scalar := self._dtensors.get(id(value))) is not None and not all(
                placement.is_replicate() for placement in scalar.placements
            ):
                raise self._error(f"the scalar {parameter.name!r} must be replicated")
        if not self._tensors:
            raise self._error("the call has no array")

        self.is_list = any(isinstance(v, list | tuple) for v in self._tensors.values())
        # A wrong number of members is left to the kernel to report.
        members = list(zip(*map(members_of, self._tensors.values()), strict=False))
        self._axes: list[int] = []
        self._rows_shape: tuple[int, ...] = ()
        self._layouts = [self._layout_of(arrays) for arrays in members]
        if mesh is not None and all(layout is None for layout in self._layouts):
            raise self._error(
                "a scalar or out= is a DTensor, but no array is; pass its to_local()"
            )
        self.pieces = [
            Piece(self._holder_of(layout), self._count(arrays))
            for arrays, layout in zip(members, self._layouts, strict=True)
        ]

    def description(self) -> str:
        """What must be the same on all ranks."""
        kernel = self.call.kernel
        types = ", ".join(f"{p.name}: {p.dtype.name}" for p in kernel.arguments)
        rows = "a list" if self.is_list else "one row"
        if self.call.axis is not None:
            rows = f"axes {self._axes}, with rows of shape {list(self._rows_shape)}"
        return f"{self._name}({types}) on {'each of ' * self.call.each}{rows}"

    def require_ranges(self) -> None:
        """Refuses a DTensor whose shards are not contiguous ranges of its rows."""
        for layout in self._layouts:
            if layout is None:
                continue
            axes = self._row_axes(layout.dim())
            for size, placement in zip(
                layout.device_mesh.shape, layout.placements, strict=True
            ):
                if size == 1 or placement.is_replicate():
                    continue
                if type(placement) is not Shard or any(
                    axis < placement.dim and layout.shape[axis] > 1 for axis in axes
                ):
                    raise self._error(
                        f"{placement!r} does not cut the rows into contiguous ranges; "
                        "use sharded_call, or redistribute the DTensor"
                    )

    def require_tensors(self) -> None:
        """Refuses a call whose records PyTorch could not gather."""
        if not self.pieces:
            raise self._error(
                "an empty list has no type or device; list an empty tensor"
            )
        arrays = [members_of(value)[0] for value in self._tensors.values()]
        if not any(isinstance(array, torch.Tensor) for array in arrays):
            raise self._error("sharded_call takes PyTorch tensors; use cut_call")

    def has_copies(self) -> bool:
        return any(piece.holder != self._place for piece in self.pieces)

    def without_copies(self) -> KernelCall:
        """The call on the elements that count here."""
        arguments = list(self.call.arguments)
        for i, value in self._tensors.items():
            members = [
                member if piece.holder == self._place else self._emptied(member)
                for member, piece in zip(members_of(value), self.pieces, strict=True)
            ]
            arguments[i] = members if self.is_list else members[0]
        return self.call._replace(arguments=tuple(arguments), out=None)

    def returned(self, results: tuple[Any, ...]) -> Any:
        """The function's value, with DTensors for the arrays if it took them."""
        if self._mesh is None:
            return self.call.pack(results)
        values = list(results)
        for i, result in enumerate(self.call.kernel.results):
            if not result.is_tensor:
                continue
            members = [
                self._to_dtensor(local, layout)
                for local, layout in zip(
                    members_of(values[i]), self._layouts, strict=True
                )
            ]
            values[i] = members if self.is_list else members[0]
        return self.call.pack(tuple(values))

    def _to_local(self, value: Any) -> Any:
        if not isinstance(value, DTensor):
            if any(isinstance(member, DTensor) for member in members_of(value)):
                return [self._to_local(member) for member in value]
            return value
        if value.device_mesh != self._mesh:
            raise Error(
                f"one DTensor is on {self._mesh}, and one on {value.device_mesh}"
            )
        if any(placement.is_partial() for placement in value.placements):
            raise Error(
                f"a DTensor with the placements {value.placements} holds terms, not "
                "its elements; redistribute it first"
            )
        local = local_part(value)
        self._dtensors[id(local)] = value
        return local

    def _to_dtensor(self, local: Any, layout: DTensor | None) -> Any:
        if (written := self._dtensors.get(id(local))) is not None:
            torch.autograd.graph.increment_version(written)
            return written
        if layout is None:
            return local
        strides = torch.empty(layout.shape, device="meta").stride()
        return DTensor.from_local(
            local, self._mesh, layout.placements, shape=layout.shape, stride=strides
        )

    def _layout_of(self, arrays: Sequence[Any]) -> DTensor | None:
        """One of the DTensors that a member's arrays are, if they are."""
        found = [self._dtensors.get(id(array)) for array in arrays]
        if len({None if t is None else (t.shape, t.placements) for t in found}) > 1:
            raise self._error(
                "arrays that go with a DTensor must be DTensors of its shape and "
                "placements"
            )
        return found[0]

    def _holder_of(self, layout: DTensor | None) -> int:
        if self._mesh is None:
            return self._place
        # Beside DTensors, a plain tensor is the same on all ranks.
        if layout is None:
            return 0
        view = view_of(self._mesh)
        assert view is not None
        first = list(view.coordinate)
        for i, placement in enumerate(layout.placements):
            shard: Any = placement
            if placement.is_replicate():
                first[i] = 0
            elif shard.dim not in self._row_axes(layout.dim()):
                raise self._error(
                    f"the DTensor is sharded on axis {shard.dim}, which the call does "
                    "not reduce; pass its local tensor"
                )
        return int(np.ravel_multi_index(first, self._mesh.shape))

    def _count(self, arrays: Sequence[Any]) -> int:
        """The elements that these arrays have of each row."""
        shapes = [(len(a),) if isinstance(a, range) else np.shape(a) for a in arrays]
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            listed = " and ".join(str(list(shape)) for shape in shapes)
            raise self._error(f"the shapes {listed} do not broadcast") from None
        self._axes = self._row_axes(len(shape))
        self._rows_shape = tuple(n for i, n in enumerate(shape) if i not in self._axes)
        return math.prod(shape[axis] for axis in self._axes)

    def _row_axes(self, rank: int) -> list[int]:
        if self.call.axis is None:
            return list(range(rank))
        axes = [operator.index(axis) for axis in members_of(self.call.axis)]
        for axis in axes:
            if not -rank <= axis < rank:
                raise self._error(f"an array of rank {rank} has no axis {axis}")
        return sorted({axis % rank for axis in axes})

    def _emptied(self, tensor: torch.Tensor) -> torch.Tensor:
        """The same rows, with no elements."""
        shape = list(tensor.shape) or [1]
        for axis in self._row_axes(len(shape)):
            shape[axis] = 0
        return tensor.new_empty(shape)

    def _error(self, cause: str) -> Error:
        return Error(f"{self._name}: {cause}")
