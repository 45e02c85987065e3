"""Rows for the time that the host spends on a warm call, beside `torch.sum`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

import tally
from gpu_peers import six_statistics
from python_rows import COMPILED, TALLY, Bench, Outcome, Rows, Sample, check, median_of

# Few enough that the GPU's queue never fills and makes the host wait.
CALLS_A_SAMPLE = 100
TORCH_SUM = "torch.sum"

Function = Callable[[Any], Any]


@tally.kernel
def traced_squares(x: Any) -> Any:
    return tally.sum(x * x)


@tally.kernel
def traced_statistics(x: Any) -> Any:
    finite = tally.isfinite(x)
    terms = tally.where(finite, x, 0.0)
    return (
        tally.sum(tally.isnan(x)),
        tally.sum(tally.isinf(x)),
        tally.min(tally.where(finite, x, float("inf"))),
        tally.max(tally.where(finite, x, float("-inf"))),
        tally.sum(terms),
        tally.sum(terms * terms),
    )


# Tally's function, and the same in PyTorch.
KERNELS: dict[str, tuple[Function, Function]] = {
    "sum": (tally.sum, lambda x: x.sum()),
    "traced_squares": (traced_squares, lambda x: x.dot(x)),
    "traced_statistics": (traced_statistics, six_statistics),
}


def as_tensor(results: Any) -> Tensor:
    scalars = results if isinstance(results, tuple) else (results,)
    return torch.tensor([float(scalar) for scalar in scalars], dtype=torch.float64)


def run(bench: Bench, kernel: str, elements: int) -> Outcome:
    ours, theirs = KERNELS[kernel]
    x = torch.empty(elements, device=bench.device).uniform_(-1, 3)
    array = bench.arrays.from_dlpack(x)
    right, total = as_tensor(theirs(x.double())), as_tensor(x.double().sum())
    contenders = {
        TALLY: (partial(ours, x), right),
        f"Tally on {bench.array_name}": (partial(ours, array), right),
        TORCH_SUM: (partial(torch.sum, x), total),
        f"{bench.array_name} sum": (array.sum, total),
    }
    if kernel != "sum":
        contenders["PyTorch"] = (partial(theirs, x), right)
    if bench.compile:
        compiled = torch.compile(theirs, dynamic=False)
        contenders[COMPILED] = (partial(compiled, x), right)

    # They take turns, so that a drift in the host's speed affects all alike.
    samples: dict[str, list[Sample]] = {name: [] for name in contenders}
    for _ in range(1 + bench.samples):
        for name, (call, _) in contenders.items():
            samples[name].append(bench.sample(call, CALLS_A_SAMPLE))
    for name, (_, expected) in contenders.items():
        check(name, as_tensor(samples[name][-1].result), expected)
    seconds = {name: median_of(taken[1:]) for name, taken in samples.items()}
    return Outcome("host", TORCH_SUM, 1, seconds)


def list_rows(bench: Bench) -> Rows:
    # On a CPU the host also does the work.
    sizes = (1 << 10, 1 << 20) if bench.device == "cuda" else (1 << 10,)
    return {
        f"warm_call/{kernel}/{elements}": partial(run, bench, kernel, elements)
        for kernel in KERNELS
        for elements in sizes
    }
