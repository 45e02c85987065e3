"""Finds the layer in which a NaN or an Inf first appears."""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Self

import torch
from torch import Tensor, nn
from torch.autograd.graph import Node
from torch.func import debug_unwrap

from tally.torch._batch import Batch, Member, is_readable
from tally.torch._gradients import move

Phase = Literal["forward", "backward", "loss"]

# A device holds the least stamp of the checks that failed on it. From the top bit
# down, a stamp is the check's turn, its layer, its phase, and whether it saw a NaN.
_PHASES: tuple[Phase, ...] = ("forward", "backward", "loss")
_CLEAN = 2**63 - 1


@dataclasses.dataclass(frozen=True)
class BadLayer:
    """Where a NaN or an Inf first appeared.

    `phase` is "forward" for the layer's output, "backward" for a gradient that the
    layer computed, and "loss" for one that was bad when it reached the model.
    `kind` is "nan" if there was any, and else "inf".
    """

    name: str
    phase: Phase
    kind: Literal["nan", "inf"]
    module: nn.Module = dataclasses.field(repr=False, compare=False)

    def __str__(self) -> str:
        value = "NaN" if self.kind == "nan" else "Inf"
        place = {
            "forward": "the output of",
            "backward": "a gradient computed by",
            "loss": "the gradient that the loss gave to",
        }[self.phase]
        layer = self.name or "the model"
        return f"{value} in {place} {layer} ({type(self.module).__name__})"


class _Callers(threading.local):
    """The layers whose forward is running on this thread."""

    def __init__(self) -> None:
        self.layers: list[int] = []


class Watcher:
    """Checks the outputs and gradients of all of a model's layers, without waiting.

    The outputs of the modules in `ignore` are not checked: a mask's, say.
    """

    def __init__(self, model: nn.Module, ignore: Iterable[nn.Module] = ()) -> None:
        if not isinstance(model, nn.Module):
            raise TypeError(f"a Watcher takes a module, not a {type(model).__name__}")
        self._layers = list(model.named_modules())
        self._ignored = set(ignore)
        for stranger in self._ignored.difference(model.modules()):
            raise ValueError(
                f"ignore has {stranger!r}, which is no module of the model"
            )
        self._callers = _Callers()
        self._turns = itertools.count()
        self._stamps: dict[torch.device, Tensor] = {}
        self._handles = [
            handle
            for layer, (_, module) in enumerate(self._layers)
            for handle in (
                module.register_forward_pre_hook(
                    self._hook(self._enter, layer), with_kwargs=True
                ),
                module.register_forward_hook(
                    self._hook(self._leave, layer), always_call=True
                ),
            )
        ]

    def check(self) -> BadLayer | None:
        """The first layer that went bad since the last call. It waits once."""
        stamps, self._stamps = self._stamps, {}
        self._turns = itertools.count()
        if not stamps:
            return None
        device = max(stamps, key=lambda device: device.type != "cpu")
        stamp = min(torch.stack([move(s, device) for s in stamps.values()]).tolist())
        if stamp == _CLEAN:
            return None
        rest, is_nan = divmod(stamp, 2)
        rest, phase = divmod(rest, len(_PHASES))
        name, module = self._layers[rest % len(self._layers)]
        return BadLayer(name, _PHASES[phase], "nan" if is_nan else "inf", module)

    def remove(self) -> None:
        """Stops watching. `check` still reports what was seen until now."""
        for handle in self._handles:
            handle.remove()
        self._handles = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def _hook(self, method: Callable[..., None], layer: int) -> Any:
        # A closure, so that a deep copy of the model does not copy the watcher.
        def hook(_: nn.Module, first: object, second: object) -> None:
            if self._handles:
                method(layer, first, second)

        untraced: Callable[[object], object] = torch.compiler.disable
        return untraced(hook)

    def _enter(self, layer: int, args: object, kwargs: object) -> None:
        callers = self._callers.layers
        self._claim(_tensors_in((args, kwargs)), callers[-1] if callers else None)
        callers.append(layer)

    def _leave(self, layer: int, _: object, output: object) -> None:
        callers = self._callers.layers
        # An earlier hook that raised has kept `_enter` from running.
        if callers and callers[-1] == layer:
            callers.pop()
        outputs = list(_tensors_in(output))
        if self._layers[layer][1] not in self._ignored:
            self._inspect(outputs, layer, "forward")
        self._claim(outputs, layer)
        if not callers:
            for tensor in outputs:
                if tensor.grad_fn is not None:
                    hook = self._inspector([tensor.output_nr], layer, "loss")
                    tensor.grad_fn.register_prehook(hook)

    def _claim(self, tensors: Iterable[Tensor], layer: int | None) -> None:
        """Gives a layer the autograd nodes behind these tensors that have no owner.

        The gradients that leave those nodes are the layer's work. A module's own
        backward hooks would forbid in-place operations, and miss its parameters.
        """
        mark = object()
        key = id(self)
        claimed: list[Node] = []
        pending = [tensor.grad_fn for tensor in tensors]
        while pending:
            node = pending.pop()
            # A parameter's node has no inputs, and may last for many iterations.
            if node is None or not node.next_functions or key in _notes_of(node):
                continue
            _notes_of(node)[key] = mark
            claimed.append(node)
            pending += [source for source, _ in node.next_functions]
        if layer is None:
            return
        for node in claimed:
            exits = [
                i
                for i, (source, _) in enumerate(node.next_functions)
                if source is not None and _notes_of(source).get(key) is not mark
            ]
            if exits:
                node.register_hook(self._inspector(exits, layer, "backward"))

    def _inspector(self, picks: list[int], layer: int, phase: Phase) -> Any:
        def hook(gradients: tuple[Tensor | None, ...], *_: object) -> None:
            if self._handles:
                self._inspect(_tensors_in([gradients[i] for i in picks]), layer, phase)

        return hook

    def _inspect(self, tensors: Iterable[Tensor], layer: int, phase: Phase) -> None:
        for whole in tensors:
            # Under vmap, the whole batch; and of a DTensor, this rank's part.
            tensor = debug_unwrap(whole)
            tensor = getattr(tensor, "_local_tensor", tensor)
            if not is_readable(tensor):
                continue
            stamp = next(self._turns) * len(self._layers) + layer
            stamp = stamp * len(_PHASES) + _PHASES.index(phase)
            batch = Batch.of([Member.of(0, tensor)])
            least = self._stamps.get(batch.device, _CLEAN)
            self._stamps[batch.device] = batch.watch(2 * stamp, least)


def _notes_of(node: Any) -> dict[int, object]:
    notes: dict[int, object] = node.metadata
    return notes


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Mapping):
        yield from _tensors_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors_in(item)
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from _tensors_in(getattr(value, field.name, None))
