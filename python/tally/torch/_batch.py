"""Tensors of one device, and the kernel calls that take them all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from tally._native import DType, Error, GradientList, GradientPass, Numbering
from tally.torch._findings import Findings, Site

_FLOATS = {
    torch.float8_e4m3fn,
    torch.float8_e5m2,
    torch.float16,
    torch.bfloat16,
    torch.float32,
    torch.float64,
}


def is_readable(tensor: Tensor) -> bool:
    """Whether `Member.of` takes this tensor."""
    return (
        (tensor.is_cuda or tensor.is_cpu)
        and (tensor.dtype in _FLOATS or tensor.is_complex())
        and tensor.layout in (torch.strided, torch.sparse_coo)
        and not tensor.is_nested
        # The memory of such a subclass need not hold its values.
        and type(tensor).__torch_dispatch__ is Tensor.__torch_dispatch__
    )


class Member(NamedTuple):
    """The real numbers that a gradient is stored as."""

    position: int
    values: Tensor
    indices: Tensor | None
    """Those of a sparse gradient."""

    @classmethod
    def of(cls, position: int, gradient: Tensor) -> Self:
        if not is_readable(gradient):
            raise TypeError(
                f"the gradient of parameter {position} is a {type(gradient).__name__} "
                f"of {gradient.dtype} on {gradient.device}, with the layout "
                f"{gradient.layout}; Tally takes dense and sparse COO tensors of "
                "floats, on the CPU and on CUDA"
            )
        values, indices = gradient, None
        if gradient.is_sparse:
            values, indices = gradient._values(), gradient._indices()
        if values.is_complex():
            # A lazy conjugate matters to no norm, check or product.
            values = torch.view_as_real(values.conj() if values.is_conj() else values)
        return cls(position, values, indices)


@dataclass(slots=True)
class Locator:
    """Finds the first bad element of a pass, when it is called."""

    code: Tensor
    """An i64: -1, or twice the element's number in the batch, plus 1 for a NaN."""
    numbering: Numbering
    indices: dict[int, Tensor]

    def __call__(self) -> Site | None:
        return self.decode(int(self.code))

    def decode(self, code: int) -> Site | None:
        if code < 0:
            return None
        position, element = self.numbering.locate(code >> 1)
        if position in self.indices:
            element[:1] = self.indices[position][:, element[0]].tolist()
        return Site(position, tuple(element), bool(code & 1))


class Batch:
    """`counts` says whether these gradients add to the norm."""

    def __init__(
        self, native: GradientList, indices: dict[int, Tensor], counts: bool
    ) -> None:
        self._native = native
        self.indices = indices
        """Those of the sparse gradients, by position."""
        self.counts = counts
        self.tensors = native.tensors
        self.device = self.tensors[0].device
        self.has_f16 = native.has_f16

    @classmethod
    def of(cls, members: Sequence[Member], counts: bool = True) -> Self:
        native = GradientList(
            [m.values for m in members], [m.position for m in members]
        )
        indices = {m.position: m.indices for m in members if m.indices is not None}
        return cls(native, indices, counts)

    @classmethod
    def of_plain_gradients(cls, parameters: list[Tensor]) -> Self | None:
        """All the gradients, if there are some and none needs `Member.of`."""
        native = GradientList.gather(parameters)
        return None if native is None else cls(native, {}, True)

    @property
    def accumulator(self) -> torch.dtype:
        return torch.float64 if self._native.dtype is DType.f64 else torch.float32

    @property
    def positions(self) -> list[int]:
        return self._native.numbering.positions

    def check(self) -> Findings:
        return self._find(GradientPass.check)

    def unscale(self, scale: Tensor | float) -> Findings:
        return self._find(GradientPass.unscale, scale)

    def measure(self, scale: Tensor | float) -> Findings:
        return self._find(GradientPass.measure, scale)

    def unscale_and_clip(self, scale: Tensor | float, max_norm: float) -> Findings:
        return self._find(GradientPass.unscale_and_clip, scale, max_norm)

    def apply(
        self, scale: Tensor | float, max_norm: float, norm: Tensor, found: Tensor
    ) -> None:
        self._launch(
            GradientPass.apply, scale, max_norm, norm.to(self.accumulator), found
        )

    def watch(self, stamp: int, least: Tensor | int) -> Tensor:
        return self._launch(GradientPass.watch, stamp, least)[0][0]

    def _find(self, kernel: GradientPass, *scalars: Tensor | float) -> Findings:
        (found, fault, *norm), numbering = self._launch(kernel, *scalars)
        locate = Locator(fault, numbering, self.indices)
        return Findings(found, norm[0] if norm else None, locate)

    def _launch(
        self, kernel: GradientPass, *scalars: Tensor | float
    ) -> tuple[list[Tensor], Numbering]:
        try:
            return self._native.launch(kernel, *scalars), self._native.numbering
        except Error:
            # A call that is refused has written nothing.
            shared = _find_shared(self.tensors)
            if not shared:
                raise

        # Every copy of an element gets the same value, so it is scaled once.
        with torch.no_grad():
            copies = [
                _copy(t) if i in shared else t for i, t in enumerate(self.tensors)
            ]
            native = GradientList(copies, self.positions)
            results = native.launch(kernel, *scalars)
            for i in shared:
                tensor = self.tensors[i]
                once = tuple(slice(None if step else 1) for step in tensor.stride())
                tensor.detach()[once].copy_(copies[i][once])
        return results, native.numbering


def order_axes(tensor: Tensor) -> list[int]:
    """How `Numbering` counts elements: as they lie if they are dense, else by rows."""
    axes = sorted(range(tensor.dim()), key=tensor.stride, reverse=True)
    return axes if tensor.permute(axes).is_contiguous() else sorted(axes)


def _copy(tensor: Tensor) -> Tensor:
    """A dense copy, whose elements have the same numbers."""
    return torch.empty_permuted(
        tensor.shape, order_axes(tensor), dtype=tensor.dtype, device=tensor.device
    ).copy_(tensor)


def _find_shared(tensors: list[Tensor]) -> set[int]:
    """Which tensors may overlap themselves or others. Those left are all apart."""
    shared = set()
    reached = 0
    for start, i in sorted(
        (t.data_ptr(), i) for i, t in enumerate(tensors) if t.numel()
    ):
        tensor = tensors[i]
        span, overlaps = 1, start < reached
        for step, extent in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
            overlaps |= extent > 1 and step < span
            span += step * (extent - 1)
        if overlaps:
            shared.add(i)
        else:
            reached = start + span * tensor.element_size()
    return shared
