"""The passes over gradients that are spread over several ranks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import ProcessGroup
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Replicate

from tally._native import Error
from tally.distributed._ranks import Ranks, local_part, view_of
from tally.torch import _records
from tally.torch._findings import Findings
from tally.torch._gradients import Gradients


class ShardedGradients(Gradients):
    """This rank's part. Each pass all-gathers one record from each rank.

    The ranks of the largest mesh, `peers`, list the same parameters, and hold copies
    of whatever is not sharded over them. A process group joins sets of peers that hold
    different parameters, but for the `replicated` ones. A rank with no mesh is such a
    set by itself.
    """

    def __init__(
        self,
        parameters: list[Tensor],
        group: ProcessGroup | None,
        replicated: Sequence[Tensor],
    ) -> None:
        self._meshes = meshes = meshes_of(parameters)
        self._mesh = max(meshes, key=DeviceMesh.size, default=None)
        self._peers = _ranks_in(self._mesh) if self._mesh else [dist.get_rank()]
        if group is not None:
            self._ranks = Ranks.of_group(group)
        elif self._mesh:
            self._ranks = Ranks.of_mesh(self._mesh)
        else:
            self._ranks = Ranks(self._peers, [])
        self._device = self._ranks.device_for(
            parameters[0].device if parameters else None
        )
        is_first = self._ranks.ranks[0] in self._peers
        self._counted_elsewhere = set() if is_first else set(map(id, replicated))
        self._has_gathered = False
        with self._gathering_anyway():
            self._check_meshes()
            _lay_out_as_parameters(parameters)
            super().__init__(parameters)

    def local(self, parameter: Tensor, gradient: Tensor) -> tuple[Tensor, bool]:
        counts = id(parameter) not in self._counted_elsewhere
        if not isinstance(gradient, DTensor):
            return gradient, counts and dist.get_rank() == self._peers[0]
        with torch.no_grad():
            local = local_part(gradient)
        mesh = gradient.device_mesh
        view = view_of(mesh)
        if view is None:
            return local, False
        # Each slice of a larger mesh has its own copy.
        if mesh._get_root_mesh() is not mesh:
            counts &= self._peers[0] in view.ranks
        for placement, coordinate in zip(
            gradient.placements, view.coordinate, strict=True
        ):
            counts &= coordinate == 0 or not placement.is_replicate()
        return local, counts

    def exist(self) -> bool:
        return True

    def combine(self, parts: list[Findings], norm_type: float | None) -> Findings:
        here = super().combine(parts, norm_type)
        if all(part.norm is None for part in parts):
            here = here._replace(norm=None)
        is_wide = any(p.dtype in _WIDE_TYPES for p in self.parameters)
        dtype = torch.float64 if is_wide else torch.float32
        sites = [
            _records.describe_site(batch, part, self.parameters, self._device)
            for batch, part in zip(self.batches, parts, strict=True)
        ]
        largest = torch.finfo(dtype).max
        record = _records.write(here, norm_type, largest, sites, self._device)
        self._has_gathered = True
        records = self._ranks.gather(record)
        found, norm = _records.join(records, norm_type)
        locate = _records.Locator(
            records, self._ranks.ranks, self._peers, self.parameters, here.locate
        )
        return Findings(found, None if norm is None else norm.to(dtype), locate)

    def refuse_f16(self) -> None:
        with self._gathering_anyway():
            super().refuse_f16()

    def check(self) -> Findings:
        with self._gathering_anyway():
            return super().check()

    def unscale(self, scale: Tensor) -> Findings:
        with self._gathering_anyway():
            return self._mark_written(super().unscale(scale))

    def clip(self, scale: Tensor | None, max_norm: float, norm_type: float) -> Findings:
        with self._gathering_anyway():
            if norm_type == 0:
                raise ValueError(
                    "norm_type=0 counts tensors, so it cannot be joined from shards"
                )
            return self._mark_written(super().clip(scale, max_norm, norm_type))

    @contextmanager
    def _gathering_anyway(self) -> Iterator[None]:
        """The other ranks wait for this one's record, even if it fails first."""
        try:
            yield
        except Exception:
            if not self._has_gathered:
                self._has_gathered = True
                self._ranks.gather(_records.write_failure(self._device))
            raise

    def _mark_written(self, findings: Findings) -> Findings:
        """A DTensor has a version apart from its local tensor's."""
        gradients = (parameter.grad for parameter in self.parameters)
        torch.autograd.graph.increment_version(
            [gradient for gradient in gradients if isinstance(gradient, DTensor)]
        )
        return findings

    def _check_meshes(self) -> None:
        for mesh in self._meshes:
            if not set(_ranks_in(mesh)) <= set(self._peers):
                raise Error(
                    f"the parameters lie on {self._mesh} and on {mesh}; one mesh must "
                    "include the ranks of all the others"
                )
        if not set(self._peers) <= set(self._ranks.ranks):
            raise Error(f"process_group lacks some ranks of {self._mesh}")


_WIDE_TYPES = torch.float64, torch.complex128


def meshes_of(parameters: list[Tensor]) -> list[DeviceMesh]:
    """Those of the DTensors that this rank has a part in."""
    meshes = {
        id(p.device_mesh): p.device_mesh for p in parameters if isinstance(p, DTensor)
    }
    return [mesh for mesh in meshes.values() if view_of(mesh)]


def _ranks_in(mesh: DeviceMesh) -> list[int]:
    view = view_of(mesh)
    assert view is not None
    return view.ranks


def _lay_out_as_parameters(parameters: list[Tensor]) -> None:
    """Above all, sums Partial gradients: their terms say nothing of the norm."""
    for position, parameter in enumerate(parameters):
        gradient = parameter.grad
        if not isinstance(gradient, DTensor):
            continue
        if not isinstance(parameter, DTensor) or (
            parameter.device_mesh != gradient.device_mesh
        ):
            raise Error(f"parameter {position} is not on the mesh of its gradient")
        wanted = tuple(
            Replicate() if placement.is_partial() else placement
            for placement in parameter.placements
        )
        if gradient.placements != wanted:
            with torch.no_grad():
                parameter.grad = gradient.redistribute(placements=wanted)
