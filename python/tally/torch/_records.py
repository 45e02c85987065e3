"""What one rank tells the others of a pass over its gradients.

A record is a short f64 vector, which holds every f32 and every index exactly. It is
written and joined on the device. It says enough of the first bad element that any rank
can name it later, alone: a report that needed all ranks would hang a program that asks
on rank 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.tensor import DTensor

from tally._native import Error
from tally.distributed._ranks import view_of
from tally.torch import _batch
from tally.torch._findings import Findings, Site
from tally.torch._gradients import join_norms, move


class Record(NamedTuple):
    found: float
    norm: float
    largest: float
    """The largest finite value of the type in which the rank returns the norm."""
    position: float
    """Of the parameter with the first bad element, or one of the values below."""
    place: float
    """The rank's, in that parameter's mesh."""
    axes: float
    """The gradient's, as `_encode_axes` gives them."""
    code: float
    """Twice the element's number in the local tensor's memory, plus 1 for a NaN."""


_FOUND, _NORM, _LARGEST = range(3)
_ALL_FINITE, _FAILED = math.inf, -1
_NO_SITE = [_ALL_FINITE, 0, 0, 0]


def write(
    here: Findings,
    norm_type: float | None,
    largest: float,
    sites: list[Tensor],
    device: torch.device,
) -> Tensor:
    """`sites` has a row from `describe_site` for each batch of `here`."""
    # The norm that changes no other when it is joined.
    no_norm = math.inf if norm_type is not None and norm_type < 0 else 0
    record = _upload([0, no_norm, largest, *_NO_SITE], device)
    if sites:
        record[_FOUND].copy_(move(here.found, device))
        if here.norm is not None:
            record[_NORM].copy_(move(here.norm, device))
        rows = torch.cat(sites)
        first = rows.index_select(0, rows[:, 0].argmin(0, keepdim=True))
        record[_LARGEST + 1 :].copy_(first[0])
    return record


def write_failure(device: torch.device) -> Tensor:
    return _upload(Record(1, math.nan, 0, _FAILED, 0, 0, 0), device)


def describe_site(
    batch: _batch.Batch, part: Findings, parameters: list[Tensor], device: torch.device
) -> Tensor:
    """A row with a record's last four fields, for the batch's first bad element."""
    rows, start = [_NO_SITE], 0
    for position, values in zip(batch.positions, batch.tensors, strict=True):
        parameter = parameters[position]
        view = (
            view_of(parameter.device_mesh) if isinstance(parameter, DTensor) else None
        )
        is_plain = position not in batch.indices and not parameter.is_complex()
        axes = _encode_axes(values) if is_plain else -1
        rows.append([position, view.place if view else 0, axes, start])
        start += 2 * values.numel()
    table = _upload(rows, device)

    assert isinstance(part.locate, _batch.Locator)
    code = move(part.locate.code, device).double().reshape(1)
    row = torch.bucketize(code, table[1:, 3].contiguous(), right=True)
    site = table.index_select(0, row)
    site[:, 3].neg_().add_(code)
    return site


def join(records: Tensor, norm_type: float | None) -> tuple[Tensor, Tensor | None]:
    """Whether to skip the step, and the norm: the same bits on every rank."""
    greatest = records.amax(0)
    if norm_type is None:
        return greatest[_FOUND].float(), None
    norm = join_norms(records[:, _NORM], norm_type)
    overflows = ~(norm <= greatest[_LARGEST])
    return greatest[_FOUND].maximum(overflows).float(), norm


@dataclass(frozen=True)
class Locator:
    """Finds the first bad element on any rank, when it is called."""

    records: Tensor
    ranks: list[int]
    peers: list[int]
    """The ranks whose parameters are this one's."""
    parameters: list[Tensor]
    locate_here: Callable[[], Site | None]

    def __call__(self) -> Site | None:
        records = zip(map(Record._make, self.records.tolist()), self.ranks, strict=True)
        record, rank = min(records, key=lambda pair: pair[0].position)
        if record.position == _FAILED:
            raise Error(f"the gradient step failed on rank {rank}")
        if record.position == _ALL_FINITE:
            return None
        position, place, axes, code = map(int, record[_LARGEST + 1 :])
        is_nan = bool(code & 1)
        if rank not in self.peers:
            return Site(None, None, is_nan, rank)

        held = _coordinates_held(self.parameters[position], place)
        if rank == dist.get_rank():
            here = self.locate_here()
            assert here is not None
            local = here.element
        else:
            local = _unravel(code >> 1, list(map(len, held)), axes)
        if local is None:
            return Site(position, None, is_nan, rank)
        element = tuple(int(along[i]) for along, i in zip(held, local, strict=False))
        return Site(position, element, is_nan, rank)


def _upload(values: Any, device: torch.device) -> Tensor:
    host = torch.from_numpy(np.array(values, np.float64))
    if device.type == "cpu":
        return host
    # A copy from pageable memory may wait for the stream.
    return host.pin_memory().to(device, non_blocking=True)


def _encode_axes(values: Tensor) -> int:
    """0 for row-major order, else the axes, outermost first, as hex digits, or -1."""
    if values.is_contiguous():
        return 0
    if values.dim() > 13:
        return -1
    return sum(axis << 4 * i for i, axis in enumerate(_batch.order_axes(values)))


def _unravel(number: int, shape: list[int], axes: int) -> tuple[int, ...] | None:
    if axes < 0:
        return None
    element = [0] * len(shape)
    for i in reversed(range(len(shape))):
        axis = axes >> 4 * i & 15 if axes else i
        number, element[axis] = divmod(number, shape[axis])
    return tuple(element)


def _coordinates_held(parameter: Tensor, place: int) -> list[Any]:
    """For each axis, the global coordinates that the rank at this place holds."""
    held: list[Any] = [range(extent) for extent in parameter.shape]
    if not isinstance(parameter, DTensor):
        return held
    mesh = parameter.device_mesh
    coordinate = np.unravel_index(place, mesh.shape)
    for dimension, placement in enumerate(parameter.placements):
        if placement.is_replicate() or placement.is_partial():
            continue
        # Only the placement knows its pattern, which is strided under FSDP with TP.
        shard: Any = placement
        along = torch.as_tensor(held[shard.dim]).view(*[1] * shard.dim, -1)
        parts, _ = shard._split_tensor(along, mesh.size(dimension), with_padding=False)
        held[shard.dim] = parts[coordinate[dimension]].flatten()
    return held
