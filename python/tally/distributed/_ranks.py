"""The ranks that take part in a call, and the all-gathers between them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import ProcessGroup
from torch.distributed._functional_collectives import AsyncCollectiveTensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor

from tally._native import Error

T = TypeVar("T")

# PyTorch 2.13 renamed it, and warns of the old name.
_all_gather = getattr(dist, "all_gather_single", dist.all_gather_into_tensor)


class MeshView(NamedTuple):
    """A mesh, as a rank within it sees it."""

    ranks: list[int]
    """In row-major order."""
    place: int
    """Where this rank is in `ranks`."""
    coordinate: tuple[int, ...]
    lines: list[list[int]]
    """For each dimension, the ranks along it that include this one."""


# Asking a mesh for its ranks takes longer than a small kernel.
_views: WeakKeyDictionary[DeviceMesh, MeshView | None] = WeakKeyDictionary()


def view_of(mesh: DeviceMesh) -> MeshView | None:
    """None if this rank is not in the mesh."""
    if mesh not in _views:
        view = None
        if (found := mesh.get_coordinate()) is not None:
            at, grid = tuple(found), np.array(mesh.mesh.tolist())
            ranks = grid.flatten().tolist()
            lines = [
                np.moveaxis(grid, d, -1)[at[:d] + at[d + 1 :]].tolist()
                for d in range(mesh.ndim)
            ]
            view = MeshView(ranks, ranks.index(dist.get_rank()), at, lines)
        _views[mesh] = view
    return _views[mesh]


def local_part(tensor: DTensor) -> Tensor:
    local = tensor.to_local()
    return local.wait() if isinstance(local, AsyncCollectiveTensor) else local


class Ranks:
    """A process group, or a mesh, which has a group for each dimension.

    What is gathered comes in the order of `ranks`, the same on all of them.
    """

    def __init__(
        self, ranks: list[int], lines: list[tuple[ProcessGroup, list[int]]]
    ) -> None:
        self.ranks = ranks
        self.place = ranks.index(dist.get_rank())
        # A group's own order need not be that of its line of the mesh.
        self._steps = []
        for group, line in reversed(lines):
            places = {r: i for i, r in enumerate(dist.get_process_group_ranks(group))}
            self._steps.append((group, [places[rank] for rank in line]))

    @classmethod
    def of_group(cls, group: ProcessGroup | None) -> Self:
        group = dist.group.WORLD if group is None else group
        if group is None:
            raise Error("torch.distributed has no process group yet")
        if dist.get_rank(group) < 0:
            raise Error(f"rank {dist.get_rank()} is not in the process group")
        ranks = dist.get_process_group_ranks(group)
        return cls(ranks, [(group, ranks)])

    @classmethod
    def of_mesh(cls, mesh: DeviceMesh) -> Self:
        view = view_of(mesh)
        if view is None:
            raise Error(f"rank {dist.get_rank()} is not in {mesh}")
        return cls(
            view.ranks, list(zip(mesh.get_all_groups(), view.lines, strict=True))
        )

    def device_for(self, wanted: torch.device | None) -> torch.device:
        """Where to gather: on `wanted`, if the backend can."""
        config = dist.get_backend_config(self._steps[0][0] if self._steps else None)
        backends = dict(entry.split(":") for entry in config.split(","))
        if wanted is not None and wanted.type in backends:
            return wanted
        if backends.get("cuda") == "nccl":
            return torch.device("cuda", torch.cuda.current_device())
        return torch.device("cpu")

    def gather(self, vector: Tensor) -> Tensor:
        """A row from each rank. With NCCL, the host does not wait."""
        for group, order in self._steps:
            gathered = vector.new_empty(len(order) * len(vector))
            _all_gather(gathered, vector, group=group)
            if order != sorted(order):
                rows = gathered.chunk(len(order))
                gathered = torch.cat([rows[i] for i in order])
            vector = gathered
        return vector.view(len(self.ranks), -1)

    def exchange(self, step: Callable[[], T]) -> list[T]:
        """What `step` returns on each rank. If it raises on one, all raise."""
        try:
            mine = step()
        except Exception as error:
            self._gather_objects((f"{type(error).__name__}: {error}", None))
            raise
        outcomes = self._gather_objects((None, mine))
        for rank, (failure, _) in zip(self.ranks, outcomes, strict=True):
            if failure is not None:
                raise Error(f"the call failed on rank {rank}: {failure}")
        return [value for _, value in outcomes]

    def _gather_objects(self, mine: Any) -> list[Any]:
        values = [mine]
        for group, order in self._steps:
            gathered: list[Any] = [None] * len(order)
            dist.all_gather_object(gathered, values, group=group)
            values = [value for i in order for value in gathered[i]]
        return values
