"""The passes over all the gradients of some parameters."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

import tally
from tally.torch._batch import Batch, Member
from tally.torch._findings import Findings, Site

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup


class Gradients:
    """Gradients in batches, each of which is one kernel call.

    A subclass for sharded parameters overrides `local`, `combine` and `exist`.
    Every pass calls `combine` exactly once, even if there is no batch, unless
    `clip` finds a `plain` batch.
    """

    def __init__(self, parameters: list[Tensor], plain: Batch | None = None) -> None:
        """`plain` is a batch that is known to hold all the gradients."""
        self.parameters = parameters
        self.plain = plain
        self.batches = [plain] if plain else self._group()

    def local(self, parameter: Tensor, gradient: Tensor) -> tuple[Tensor, bool]:
        """The part of a gradient that is here, and whether it adds to the norm."""
        return gradient, True

    def exist(self) -> bool:
        return bool(self.batches)

    def combine(self, parts: list[Findings], norm_type: float | None) -> Findings:
        """Joins the batches' findings. There is a norm if there is a `norm_type`."""
        device = self.batches[0].device if self.batches else torch.device("cpu")
        if len(parts) == 1 and norm_type is None:
            return parts[0]

        def locate() -> Site | None:
            return min(filter(None, (part.locate() for part in parts)), default=None)

        flags = [move(part.found, device) for part in parts]
        zero = torch.zeros((), dtype=torch.float32, device=device)
        found = torch.stack(flags).amax() if flags else zero
        if norm_type is None:
            return Findings(found, None, locate)
        norms = [move(part.norm, device) for part in parts if part.norm is not None]
        norm = join_norms(torch.stack(norms), norm_type) if norms else zero
        return Findings(found.maximum(~norm.isfinite()), norm, locate)

    def refuse_f16(self) -> None:
        if any(batch.has_f16 for batch in self.batches):
            raise ValueError(
                "Attempting to unscale FP16 gradients. They would underflow: keep "
                "the parameters in float32 and use autocast."
            )

    def check(self) -> Findings:
        return self.combine([batch.check() for batch in self.batches], None)

    def unscale(self, scale: Tensor) -> Findings:
        parts = [batch.unscale(move(scale, batch.device)) for batch in self.batches]
        return self.combine(parts, None)

    def clip(self, scale: Tensor | None, max_norm: float, norm_type: float) -> Findings:
        """Unscales, if there is a scale, and clips unless something is found."""
        if self.plain and norm_type == 2:
            divisor = 1.0 if scale is None else move(scale, self.plain.device)
            return self.plain.unscale_and_clip(divisor, max_norm)

        if self._coalesce():
            self.batches = self._group()
        divisors = [
            1.0 if scale is None else move(scale, b.device) for b in self.batches
        ]
        parts = []
        for i, batch in enumerate(self.batches):
            if norm_type == 2:
                part = batch.measure(divisors[i])
            else:
                # The powers of scaled gradients could overflow.
                part = batch.check() if scale is None else batch.unscale(divisors[i])
                part = part._replace(norm=self._measure_with_torch(batch, norm_type))
                divisors[i] = 1.0
            parts.append(part if batch.counts else part._replace(norm=None))

        findings = self.combine(parts, norm_type)
        assert findings.norm is not None
        for batch, divisor in zip(self.batches, divisors, strict=True):
            norm, found = (
                move(t, batch.device) for t in (findings.norm, findings.found)
            )
            batch.apply(divisor, max_norm, norm, found)
        return findings

    def _group(self) -> list[Batch]:
        groups: dict[tuple[torch.device, bool], list[Member]] = defaultdict(list)
        for position, parameter in enumerate(self.parameters):
            gradient = parameter.grad
            if gradient is None:
                continue
            # As in PyTorch: these may overflow only once repeated rows are summed.
            if gradient.is_sparse and gradient.dtype is torch.float16:
                gradient = parameter.grad = gradient.coalesce()
            gradient, counts = self.local(parameter, gradient)
            groups[gradient.device, counts].append(Member.of(position, gradient))
        return [Batch.of(members, key[1]) for key, members in groups.items()]

    def _coalesce(self) -> bool:
        """Sums the repeated rows of sparse gradients, and says if there were any."""
        sparse = [self.parameters[i] for batch in self.batches for i in batch.indices]
        for parameter in sparse:
            assert parameter.grad is not None
            parameter.grad = parameter.grad.coalesce()
        return bool(sparse)

    def _measure_with_torch(self, batch: Batch, norm_type: float) -> Tensor | None:
        tensors = [t.detach() for t in batch.tensors]
        for i, position in enumerate(batch.positions):
            if self.parameters[position].is_complex():
                tensors[i] = torch.view_as_complex(tensors[i]).abs()
            elif tensors[i].element_size() == 1:
                # PyTorch has no norm of fp8.
                tensors[i] = tensors[i].half()
        tensors = [t for t in tensors if t.numel()]
        if not tensors:
            return None
        norms = torch._foreach_norm(tensors, norm_type, dtype=batch.accumulator)
        total: Tensor = torch.linalg.vector_norm(torch.stack(norms), norm_type)
        return total


def gather(
    parameters: list[Tensor],
    group: "ProcessGroup | None" = None,
    replicated: Sequence[Tensor] = (),
) -> Gradients:
    """The gradients that these parameters have now."""
    plain = Batch.of_plain_gradients(parameters) if group is None else None
    # A DTensor's gradient is never plain, so the search can often be spared.
    if plain and len(plain.tensors) == len(parameters):
        return Gradients(parameters, plain)
    if group is not None or _has_dtensor(parameters):
        from tally.torch._sharded import ShardedGradients

        return ShardedGradients(parameters, group, replicated)
    return Gradients(parameters, plain)


def _has_dtensor(parameters: list[Tensor]) -> bool:
    # That module is slow to import, and there is no DTensor without it.
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and any(
        issubclass(kind, module.DTensor) for kind in set(map(type, parameters))
    )


def join_norms(norms: Tensor, norm_type: float) -> Tensor:
    """The norm of a whole, from those of its parts."""
    if norms.numel() == 1:
        return norms.reshape(())
    if norm_type == 0:
        return norms.sum()
    total: Tensor = (
        tally.norm(norms)
        if norm_type == 2
        else torch.linalg.vector_norm(norms, norm_type)
    )
    return total


def move(scalar: Tensor, device: torch.device) -> Tensor:
    if scalar.device == device:
        return scalar
    # The host would read a copy that it had not waited for.
    return scalar.to(device, non_blocking=device.type != "cpu")
