"""What a pass over gradients found, on the device and as a user sees it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from torch import Tensor, nn

Named = nn.Module | Mapping[str, Tensor] | Iterable[tuple[str, Tensor] | Tensor]
Names = Iterable[tuple[str | None, Tensor]]


@dataclass(frozen=True)
class Overflow:
    """The first gradient element that was NaN or Inf.

    If every element was finite but their norm was not, `kind` is "norm" and the
    other fields are None. `name` is also None if the parameter has no known name.

    For sharded gradients, `rank` is the global rank that holds the element. Only the
    ranks that list that rank's parameters can give `name`, `index` and `parameter`.
    """

    kind: Literal["nan", "inf", "norm"]
    name: str | None = None
    index: tuple[int, ...] | None = None
    parameter: Tensor | None = field(default=None, repr=False, compare=False)
    rank: int | None = None

    def __str__(self) -> str:
        if self.kind == "norm":
            return "the gradients are finite, but their norm is not"
        owner = self.name or "an unnamed parameter"
        if self.name is None and self.parameter is not None:
            owner += f" of shape {list(self.parameter.shape)}"
        value = "NaN" if self.kind == "nan" else "Inf"
        at = "" if self.index is None else f" at {list(self.index)}"
        on = "" if self.rank is None else f", on rank {self.rank}"
        return f"{value}{at} in the gradient of {owner}{on}"


class Site(NamedTuple):
    """A bad element. `position` is its parameter's, among all that were given."""

    position: int | None
    element: tuple[int, ...] | None
    is_nan: bool
    rank: int | None = None
    """For sharded gradients. The position and element of another's may be unknown."""


class Findings(NamedTuple):
    """The outcome of a pass. It keeps no gradient alive, so it outlasts them."""

    found: Tensor
    """An f32 1 if the step must be skipped, else 0."""
    norm: Tensor | None
    locate: Callable[[], Site | None]
    """Waits for the device."""

    def overflow(self, parameters: list[Tensor], names: Names) -> Overflow | None:
        if not self.found.item():
            return None
        site = self.locate()
        if site is None:
            return Overflow("norm")
        kind: Literal["nan", "inf"] = "nan" if site.is_nan else "inf"
        if site.position is None:
            return Overflow(kind, rank=site.rank)
        parameter = parameters[site.position]
        name = next((n for n, p in names if n and p is parameter), None)
        # A complex gradient is read as reals, with one more axis.
        index = site.element and site.element[: parameter.dim()]
        return Overflow(kind, name, index, parameter, site.rank)


def named_parameters(names: Named) -> Names:
    """Parameters that come alone get None for a name."""
    if isinstance(names, nn.Module):
        return list(names.named_parameters())
    items: Any = names.items() if isinstance(names, Mapping) else names
    if isinstance(items, Tensor) or not isinstance(items, Iterable):
        items = [items]
    pairs: list[tuple[str | None, Tensor]] = []
    for item in items:
        match item:
            case Tensor():
                pairs.append((None, item))
            case (str() as name, Tensor() as parameter):
                pairs.append((name, parameter))
            case _:
                raise TypeError(
                    "expected a module, its parameters or its named parameters, but "
                    f"found a {type(item).__name__}"
                )
    return pairs
