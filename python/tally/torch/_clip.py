"""Clipping and checking gradients that are not scaled."""

import types
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from torch import Tensor

from tally.torch._findings import Findings, Named, Names, Overflow, named_parameters
from tally.torch._gradients import gather

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
    *,
    process_group: "ProcessGroup | None" = None,
    replicated: Iterable[Tensor] = (),
) -> Tensor:
    """Replaces `torch.nn.utils.clip_grad_norm_`, and returns the norm as it does.

    Gradients with a NaN or an Inf are left as they are, for `find_overflow`.
    `foreach` has no effect: the gradients are always taken together.
    `process_group` and `replicated` are as for `GradScaler`.
    """
    listed = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    if not listed and isinstance(parameters, types.GeneratorType):
        warnings.warn(
            "`parameters` is an empty generator, so nothing is clipped", stacklevel=2
        )
    gradients = gather(listed, process_group, list(replicated))
    findings = gradients.clip(None, to_limit(max_norm), float(norm_type))
    if error_if_nonfinite:
        require_finite(findings, listed, ())
    assert findings.norm is not None
    return findings.norm


def find_overflow(model: Named) -> Overflow | None:
    """The first NaN or Inf in the present gradients. It waits for the device.

    `model` is a module, or its parameters, with or without their names.
    """
    named = named_parameters(model)
    parameters = [parameter for _, parameter in named]
    return gather(parameters).check().overflow(parameters, named)


def to_limit(max_norm: float) -> float:
    limit = float(max_norm)
    if not limit >= 0:
        raise ValueError(f"max_norm must be zero or more, not {limit}")
    return limit


def require_finite(findings: Findings, parameters: list[Tensor], names: Names) -> None:
    if overflow := findings.overflow(parameters, names):
        raise RuntimeError(
            f"The total norm is non-finite, so it cannot be clipped: {overflow}. "
            "Set `error_if_nonfinite=False` to go on without clipping."
        )
