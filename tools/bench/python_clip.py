"""Rows for the wall time of unscaling and clipping a model's gradients."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

import tally
import tally.torch
from python_rows import COMPILED, TALLY, Bench, Outcome, Rows, Sample, check, median_of

SCALE = 1024.0
MAX_NORM = 1.0
WARM_UPS = 2
# Contenders take turns, so that a drift in the host's speed affects all alike.
TURNS = 4
# Larger than any cache.
STREAM_ELEMENTS = 1 << 27
PYTORCH = "PyTorch"

Shapes = list[tuple[int, ...]]


def gpt2_shapes() -> Shapes:
    width = 768
    normalisation: Shapes = [(width,), (width,)]

    def linear(inputs: int, outputs: int) -> Shapes:
        return [(inputs, outputs), (outputs,)]

    attention = normalisation + linear(width, 3 * width) + linear(width, width)
    mlp = normalisation + linear(width, 4 * width) + linear(4 * width, width)
    return [(50257, width), (1024, width), *(attention + mlp) * 12, *normalisation]


def resnet50_shapes() -> Shapes:
    def convolution(inputs: int, outputs: int, size: int) -> Shapes:
        return [(outputs, inputs, size, size), (outputs,), (outputs,)]

    channels = 64
    shapes = convolution(3, channels, 7)
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            shapes += convolution(channels, width, 1)
            shapes += convolution(width, width, 3)
            shapes += convolution(width, 4 * width, 1)
            if block == 0:
                shapes += convolution(channels, 4 * width, 1)
            channels = 4 * width
    return [*shapes, (1000, channels), (1000,)]


# Each with its target: a speed-up over PyTorch, or else a share of the ceiling.
MODELS: dict[str, tuple[Shapes, float, float | None]] = {
    "gpt2": (gpt2_shapes(), 2.4, 0.85),
    "resnet50": (resnet50_shapes(), 8, None),
    "448": ([(16, 4096)] * 448, 8, None),
}


@dataclass
class Contender:
    """`step` takes the gradients, and returns their norm. Only it is timed."""

    step: Callable[[list[Any]], Any]
    wrap: Callable[[Tensor], Any] = lambda gradient: gradient
    finish: Callable[[], None] = lambda: None


def two_passes(gradients: list[Tensor], inv_scale: Tensor) -> Tensor:
    """The least that PyTorch's ops can do. It does not guard against overflow."""
    norm: Tensor = torch.stack(torch._foreach_norm(gradients)).norm() * inv_scale
    factor = inv_scale * (MAX_NORM / (norm + 1e-6)).clamp(max=1)
    torch._foreach_mul_(gradients, factor)
    return norm


def two_passes_in(arrays: Any, gradients: list[Any]) -> Any:
    squares = arrays.stack([arrays.vdot(g, g) for g in gradients])
    norm = arrays.sqrt(squares.sum()) / SCALE
    factor = arrays.minimum(MAX_NORM / (norm + 1e-6), 1) / SCALE
    for gradient in gradients:
        gradient *= factor
    return norm


def on_lists(bench: Bench, parameters: list[Tensor]) -> dict[str, Contender]:
    inv_scale = torch.tensor(1 / SCALE, device=bench.device)
    found = torch.zeros((), device=bench.device)

    def pytorch(gradients: list[Tensor]) -> Tensor:
        torch._amp_foreach_non_finite_check_and_unscale_(gradients, found, inv_scale)
        return torch.nn.utils.clip_grad_norm_(parameters, MAX_NORM, foreach=True)

    contenders = {
        TALLY: Contender(lambda g: tally.unscale_clip(g, inv_scale, MAX_NORM).norm),
        PYTORCH: Contender(pytorch),
        "PyTorch in two passes": Contender(lambda g: two_passes(g, inv_scale)),
        bench.array_name: Contender(
            partial(two_passes_in, bench.arrays), bench.arrays.from_dlpack
        ),
    }
    if bench.compile:
        compiled = torch.compile(two_passes, dynamic=False, fullgraph=True)
        contenders[COMPILED] = Contender(lambda g: compiled(g, inv_scale))
    return contenders


def on_scalers(bench: Bench, parameters: list[Tensor]) -> dict[str, Contender]:
    optimizer = torch.optim.SGD(parameters)
    ours = tally.torch.GradScaler(bench.device, SCALE)
    theirs = torch.amp.GradScaler(bench.device, SCALE)
    for scaler in (ours, theirs):
        scaler.scale(torch.ones((), device=bench.device))

    def two_calls(scaler: Any, clip: Callable[..., Tensor]) -> Contender:
        def step(_: list[Tensor]) -> Tensor:
            scaler.unscale_(optimizer)
            return clip(parameters, MAX_NORM, foreach=True)

        return Contender(step, finish=scaler.update)

    return {
        TALLY: Contender(
            lambda _: ours.unscale_and_clip_(optimizer, MAX_NORM), finish=ours.update
        ),
        "Tally in two calls": two_calls(ours, tally.torch.clip_grad_norm_),
        PYTORCH: two_calls(theirs, torch.nn.utils.clip_grad_norm_),
    }


class Model:
    """Parameters with random scaled gradients, whose norm is far over the limit."""

    def __init__(self, bench: Bench, shapes: Shapes) -> None:
        self.bench = bench
        self.originals = [torch.randn(s, device=bench.device) * SCALE for s in shapes]
        self.parameters = [torch.empty_like(g).requires_grad_() for g in self.originals]
        squares = sum(float(g.double().square().sum()) for g in self.originals)
        self.norm = math.sqrt(squares) / SCALE
        self.unrelated = torch.ones(STREAM_ELEMENTS, device=bench.device)

    def renew_gradients(self) -> list[Tensor]:
        """In a random order, so that no table of addresses can be used again."""
        order = random.sample(range(len(self.originals)), len(self.originals))
        copies = {i: self.originals[i].clone() for i in order}
        gradients = [copies[i] for i in range(len(order))]
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = gradient
        return gradients

    def time(self, name: str, contender: Contender) -> list[Sample]:
        samples = []
        for _ in range(WARM_UPS + math.ceil(self.bench.samples / TURNS)):
            gradients = self.renew_gradients()
            wrapped = [contender.wrap(gradient) for gradient in gradients]
            self.unrelated.sum()  # Evicts the gradients from the cache.
            samples.append(self.bench.sample(partial(contender.step, wrapped)))
            contender.finish()

        check(name, torch.tensor(float(samples[-1].result)), torch.tensor(self.norm))
        for gradient, original in zip(gradients, self.originals, strict=True):
            check(name, gradient, original * (MAX_NORM / self.norm / SCALE))
        return samples[WARM_UPS:]

    def least_seconds(self) -> float:
        """For two reads and a write, at the speed of the fastest plain kernel."""
        source, target = self.unrelated, torch.empty_like(self.unrelated)
        stream = min(
            self.bench.sample(kernel, self.bench.samples).wall
            for kernel in (source.neg_, partial(target.copy_, source)) * 2
        )
        moved = 3 * sum(gradient.nbytes for gradient in self.originals)
        return stream * moved / (2 * source.nbytes)


def run(
    bench: Bench,
    name: str,
    contenders: Callable[[Bench, list[Tensor]], dict[str, Contender]],
) -> Outcome:
    shapes, least_speed_up, least_share = MODELS[name]
    model = Model(bench, shapes)
    entrants = contenders(bench, model.parameters)
    samples: dict[str, list[Sample]] = {label: [] for label in entrants}
    for _ in range(TURNS):
        for label, contender in entrants.items():
            samples[label] += model.time(label, contender)
    seconds = {label: median_of(taken) for label, taken in samples.items()}
    share = model.least_seconds() / seconds[TALLY]["wall"]
    return Outcome("wall", PYTORCH, least_speed_up, seconds, share, least_share)


def list_rows(bench: Bench) -> Rows:
    return {
        f"{entry}/{name}": partial(run, bench, name, contenders)
        for entry, contenders in (("unscale_clip", on_lists), ("scaler", on_scalers))
        for name in MODELS
    }
