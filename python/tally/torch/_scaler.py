"""PyTorch's loss scaler, with its passes over the gradients replaced."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.amp.grad_scaler import OptState
from torch.optim import Optimizer

from tally.torch._clip import require_finite, to_limit
from tally.torch._findings import Findings, Named, Overflow, named_parameters
from tally.torch._gradients import Gradients, gather

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup


class GradScaler(torch.amp.GradScaler):
    """Replaces `torch.amp.GradScaler`.

    It adds `unscale_and_clip_`, and `find_overflow` to ask why a step was skipped.

    The ranks of a `process_group` hold different shards or parameters, but for the
    `replicated` ones, and skip a step together. DTensors need no group.
    """

    def __init__(
        self,
        device: str | None = None,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
        *,
        process_group: "ProcessGroup | None" = None,
        replicated: Iterable[Tensor] = (),
    ) -> None:
        device = "cuda" if device is None else device
        super().__init__(
            device, init_scale, growth_factor, backoff_factor, growth_interval, enabled
        )
        self._process_group = process_group
        self._replicated = list(replicated)
        # This iteration's passes, by the id of their first optimizer. They are kept
        # after update(), until the next iteration has one of its own.
        self._passes: dict[int, _Pass] = {}
        self._passes_are_old = False

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divides the optimizer's gradients by the scale, and checks them."""
        if not self._enabled:
            return
        optimizers = [optimizer]
        gradients = self._gather(optimizers)
        scale = self._begin_unscale(optimizers, gradients)
        self._end_unscale(optimizers, gradients, gradients.unscale(scale))

    def unscale_and_clip_(
        self,
        optimizer: Optimizer | Iterable[Optimizer],
        max_norm: float,
        norm_type: float | str = 2.0,
        error_if_nonfinite: bool = False,
    ) -> Tensor:
        """Does the work of `unscale_` and `clip_grad_norm_`, and returns the norm.

        Several optimizers are clipped by their joint norm, and skip a step together.
        A scaler that is not enabled still clips.
        """
        optimizers = _list_optimizers(optimizer)
        gradients = self._gather(optimizers)
        scale = self._begin_unscale(optimizers, gradients) if self._enabled else None
        findings = gradients.clip(scale, to_limit(max_norm), float(norm_type))
        self._end_unscale(optimizers, gradients, findings)
        if error_if_nonfinite:
            require_finite(findings, gradients.parameters, _names_in(optimizers))
        assert findings.norm is not None
        return findings.norm

    def find_overflow(self, model: Named = ()) -> Overflow | None:
        """The first NaN or Inf of the latest iteration. It waits for the device.

        The answer holds until the next iteration unscales, whatever happens to the
        gradients. The name comes from `model`, which is a module or its named
        parameters, or else from an optimizer that was given named parameters.
        """
        if not self._enabled and not self._passes:
            raise RuntimeError(
                "A scaler that is not enabled checks gradients only in "
                "unscale_and_clip_(). tally.torch.find_overflow() reads them as they "
                "are now."
            )
        names = named_parameters(model)
        for optimizers, parameters, findings in self._passes.values():
            known = [*names, *_names_in(optimizers)]
            if overflow := findings.overflow(parameters, known):
                return overflow
        return None

    def update(self, new_scale: float | Tensor | None = None) -> None:
        if self._enabled and len(self._per_optimizer_states) > 1:
            # PyTorch sums all flags into the first, which `find_overflow` still reads.
            for state in self._per_optimizer_states.values():
                flags = state["found_inf_per_device"].items()
                state["found_inf_per_device"] = {d: flag.clone() for d, flag in flags}
        super().update(new_scale)
        if not self._enabled and self._passes_are_old:
            self._passes = {}
        self._passes_are_old = True

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_passes": {}}

    def _check_scale_growth_tracker(self, funcname: str) -> tuple[Tensor, Tensor]:
        # A stage of a pipeline, or a rank that holds nothing, has no loss to scale.
        if self._scale is None and self._process_group is not None:
            self._lazy_init_scale_growth_tracker(torch.device(self._device))
        return super()._check_scale_growth_tracker(funcname)

    def _check_inf_per_device(self, optimizer: Optimizer) -> dict[str, Any]:
        """What `step` calls for a fused optimizer, which unscales by itself."""
        self._check_scale_growth_tracker("_check_inf_per_device")
        gradients = self._gather([optimizer])
        self._record([optimizer], gradients, gradients.check())
        return self._found_inf_per_device(optimizer)

    def _gather(self, optimizers: list[Optimizer]) -> Gradients:
        parameters: list[Tensor] = []
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                parameters += group["params"]
        return gather(parameters, self._process_group, self._replicated)

    def _begin_unscale(
        self, optimizers: list[Optimizer], gradients: Gradients
    ) -> Tensor:
        """Refuses what PyTorch's `unscale_` does, and returns the scale."""
        scale, _ = self._check_scale_growth_tracker("unscale_")
        for optimizer in optimizers:
            stage = self._per_optimizer_states[id(optimizer)]["stage"]
            if stage is OptState.UNSCALED:
                raise RuntimeError(
                    "unscale_() has already been called on this optimizer since the "
                    "last update()."
                )
            if stage is OptState.STEPPED:
                raise RuntimeError("unscale_() is being called after step().")
        gradients.refuse_f16()
        return scale

    def _end_unscale(
        self, optimizers: list[Optimizer], gradients: Gradients, findings: Findings
    ) -> None:
        self._record(optimizers, gradients, findings)
        if self._enabled:
            for optimizer in optimizers:
                self._per_optimizer_states[id(optimizer)]["stage"] = OptState.UNSCALED

    def _record(
        self, optimizers: list[Optimizer], gradients: Gradients, findings: Findings
    ) -> None:
        if self._passes_are_old:
            self._passes, self._passes_are_old = {}, False
        self._passes[id(optimizers[0])] = optimizers, gradients.parameters, findings
        if self._enabled:
            # One flag for all devices: fused optimizers skip only if the sum is 1.
            found = findings.found
            flags = {found.device: found} if gradients.exist() else {}
            for optimizer in optimizers:
                self._per_optimizer_states[id(optimizer)]["found_inf_per_device"] = (
                    flags
                )


_Pass = tuple[list[Optimizer], list[Tensor], Findings]


def _list_optimizers(given: Any) -> list[Optimizer]:
    # Wrappers of optimizers need not derive from Optimizer.
    if hasattr(given, "param_groups"):
        return [given]
    optimizers = list(given) if isinstance(given, Iterable) else [given]
    if not optimizers:
        raise ValueError("unscale_and_clip_() needs at least one optimizer")
    for optimizer in optimizers:
        if not hasattr(optimizer, "param_groups"):
            kind = type(optimizer).__name__
            raise TypeError(f"unscale_and_clip_() takes optimizers, not a {kind}")
    return optimizers


def _names_in(optimizers: list[Optimizer]) -> Iterator[tuple[str, Tensor]]:
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            yield from zip(group.get("param_names", ()), group["params"], strict=False)
