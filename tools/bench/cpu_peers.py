"""Adds NumPy's and PyTorch's times to the CPU rows in a report of tally-bench.

Needs numpy, ml_dtypes and torch. A shared CPU changes its speed, so Tally is timed
again here, in turn with them. It and PyTorch get as many cores as Tally had threads;
NumPy uses one.
"""

import importlib
import itertools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np
import torch

import programs
from peers import Report

sys.path.insert(0, str(programs.BUILT / "python"))
tally = importlib.import_module("tally")

# As in tally-bench: each sample works on the next of a gigabyte of copies.
ROTATION_BYTES = 1 << 30
SAMPLES = 15
# Longer than PyTorch's threads spin after their work, and so hold a core.
SECONDS_TO_SETTLE = 0.03
SCALE = -1.0

# By Tally's name: PyTorch's type, and NumPy's.
TYPES: dict[str, tuple[Any, Any]] = {
    "f32": (torch.float32, np.float32),
    "f16": (torch.float16, np.float16),
    "bf16": (torch.bfloat16, ml_dtypes.bfloat16),
}

# Takes a, b and out. Returns the scalar results, or the tensor that it wrote.
Peer = Callable[[Any, Any, Any], Any]


def numpy_health(x: Any) -> tuple[Any, ...]:
    finite = np.isfinite(x)
    nan = np.count_nonzero(np.isnan(x))
    bad = x.size - np.count_nonzero(finite)
    zeros = np.count_nonzero(x == 0)
    first_bad, x = (finite.argmin(), x[finite]) if bad else (-1, x)
    norm = np.linalg.norm(x)
    return nan, bad - nan, zeros, first_bad, x.min(), x.max(), x.mean(), norm


def torch_health(x: Any) -> tuple[Any, ...]:
    finite = x.isfinite()
    nan = x.isnan().count_nonzero()
    bad = x.numel() - finite.count_nonzero()
    zeros = x.numel() - x.count_nonzero()
    first_bad, x = (finite.byte().argmin(), x[finite]) if bad else (-1, x)
    norm = x.dot(x).sqrt()
    return nan, bad - nan, zeros, first_bad, *x.aminmax(), x.mean(), norm


def numpy_scale_check(x: Any) -> Any:
    np.isfinite(x).all()
    return np.multiply(x, x.dtype.type(SCALE), out=x)


def torch_scale_check(x: Any) -> Any:
    found, scale = torch.zeros(1), torch.tensor([SCALE])
    torch._amp_foreach_non_finite_check_and_unscale_([x], found, scale)
    return x


def elementwise(function: Any) -> list[Peer]:
    return [lambda a, b, out: function(a, b, out=out)]


def unary(*functions: Callable[[Any], Any]) -> list[Peer]:
    def on_first(function: Callable[[Any], Any]) -> Peer:
        return lambda a, b, out: function(a)

    return [on_first(function) for function in functions]


# Where there are several ways to write a kernel, the fastest counts.
NUMPY: dict[str, list[Peer]] = {
    "sum": unary(lambda x: x.sum(dtype=np.float32)),
    "max": unary(np.max),
    "argmax": unary(np.argmax),
    "has_nan": unary(lambda x: np.isnan(x).any(), lambda x: np.isnan(x.max())),
    "has_nan_or_inf": unary(lambda x: not np.isfinite(x).all()),
    "scale_check": unary(numpy_scale_check),
    "combine_sum": elementwise(np.add),
    "combine_prod": elementwise(np.multiply),
    "combine_min": elementwise(np.minimum),
    "combine_max": elementwise(np.maximum),
    "health": unary(numpy_health),
    "var": unary(np.var),
}
PYTORCH: dict[str, list[Peer]] = {
    # Asking for f32 copies a narrower tensor, and one f16 sum would overflow.
    "sum": unary(
        lambda x: x.sum(dtype=torch.float32),
        lambda x: x.view(-1, 4096).sum(1).sum(dtype=torch.float32),
    ),
    "max": unary(torch.max, torch.amax),
    "argmax": unary(torch.argmax),
    "has_nan": unary(lambda x: x.isnan().any(), lambda x: x.amax().isnan()),
    "has_nan_or_inf": unary(
        lambda x: not x.isfinite().all(),
        lambda x: not torch.stack(x.aminmax()).isfinite().all(),
    ),
    "scale_check": unary(torch_scale_check),
    "combine_sum": elementwise(torch.add),
    "combine_prod": elementwise(torch.mul),
    "combine_min": elementwise(torch.minimum),
    "combine_max": elementwise(torch.maximum),
    "health": unary(torch_health),
    "var": unary(lambda x: x.var(correction=0)),
}


def numpy_softmax(x: Any, out: Any) -> Any:
    np.subtract(x, x.max(1, keepdims=True), out=out)
    np.exp(out, out=out)
    return np.divide(out, out.sum(1, keepdims=True), out=out)


def tally_scale_check(x: Any) -> Any:
    tally.scale_check(x, SCALE)
    return x


def tally_for(row: dict[str, Any]) -> Peer:
    """The row's own kernel, on NumPy's flat arrays."""
    kernel, shape, axis = row["kernel"], (-1, row["columns"]), row["axis"]
    if kernel == "softmax":
        source = (programs.ROOT / "examples/softmax.mlir").read_text()
        softmax = tally.Kernel.from_source(source)
        return lambda a, b, out: softmax(
            a.reshape(shape), axis=1, out=out.reshape(shape)
        )
    if axis is not None:
        return lambda a, b, out: tally.sum(a.reshape(shape), axis)
    if row["segments"]:
        offsets = offsets_of(row).numpy()
        return lambda a, b, out: tally.sum(a, offsets=offsets)
    function = tally_scale_check if kernel == "scale_check" else getattr(tally, kernel)
    return (elementwise if kernel.startswith("combine") else unary)(function)[0]


def offsets_of(row: dict[str, Any]) -> Any:
    return torch.arange(row["segments"] + 1) * row["elements"] // row["segments"]


def peers_for(row: dict[str, Any]) -> tuple[list[Peer], list[Peer]]:
    """NumPy's and PyTorch's, which take flat arrays."""
    shape, axis = (-1, row["columns"]), row["axis"]
    if row["kernel"] == "softmax":
        return (
            [lambda a, b, out: numpy_softmax(a.reshape(shape), out.reshape(shape))],
            [lambda a, b, out: torch.softmax(a.view(shape), 1, out=out.view(shape))],
        )
    if axis is not None:
        sums = unary(lambda x: x.reshape(shape).sum(axis))
        return sums, sums
    if row["segments"]:
        offsets = offsets_of(row)
        return (
            unary(lambda x: np.add.reduceat(x, offsets.numpy()[:-1])),
            unary(lambda x: torch.segment_reduce(x, "sum", offsets=offsets)),
        )
    return NUMPY[row["kernel"]], PYTORCH[row["kernel"]]


class Arrays:
    """Random operands of one type, which both libraries see without a copy."""

    def __init__(self, dtype: str, elements: int) -> None:
        torch_type, self.numpy_type = TYPES[dtype]
        copies = ROTATION_BYTES // (elements * torch_type.itemsize)
        self.tensors = [
            torch.empty(elements).uniform_(-1, 3).to(torch_type).repeat(copies, 1)
            for _ in ("a", "b", "out")
        ]

    def for_pytorch(self) -> list[tuple[Any, ...]]:
        return list(zip(*self.tensors, strict=True))

    def for_numpy(self) -> list[tuple[Any, ...]]:
        views = [
            t.view(torch.uint8).numpy().view(self.numpy_type) for t in self.tensors
        ]
        return list(zip(*views, strict=True))


def sample(peer: Peer, copies: list[tuple[Any, ...]], turns: Iterator[int]) -> float:
    """The time of the last of some calls, when the threads before have gone quiet."""
    settled = time.perf_counter() + SECONDS_TO_SETTLE
    while True:
        operands = copies[next(turns) % len(copies)]
        start = time.perf_counter()
        peer(*operands)
        if (end := time.perf_counter()) >= settled:
            return end - start


def result_of(peer: Peer, operands: tuple[Any, ...], arrays: Arrays) -> Any:
    """Runs a peer on the first copy, and leaves that as it was."""
    a, _, out = (tensor[0] for tensor in arrays.tensors)
    before = a.clone()
    out.zero_()
    result = peer(*operands)
    if getattr(result, "shape", ()) == operands[0].shape:
        result = (a if result is operands[0] else out).clone()
    elif getattr(result, "shape", ()):
        result = torch.as_tensor(result).clone()
    else:
        scalars = result if isinstance(result, tuple) else (result,)
        result = torch.tensor([float(s) for s in scalars], dtype=torch.float64)
    a.copy_(before)
    return result


def time_libraries(row: dict[str, Any], arrays: Arrays) -> dict[str, float]:
    """Returns each library's best time. All their results must agree."""
    numpy_peers, pytorch_peers = peers_for(row)
    contenders = [
        ("Tally", tally_for(row), arrays.for_numpy()),
        *(("PyTorch", peer, arrays.for_pytorch()) for peer in pytorch_peers),
        *(("NumPy", peer, arrays.for_numpy()) for peer in numpy_peers),
    ]
    first, *others = (
        result_of(peer, copies[0], arrays) for _, peer, copies in contenders
    )
    # Some of their float sums are far less accurate than Tally's.
    sums = row["kernel"] in ("sum", "health", "var", "softmax")
    tolerances = (1e-2, 1e-6) if sums else (0, 0)
    if not all(torch.allclose(other, first, *tolerances) for other in others):
        sys.exit(f"{row['name']}: the libraries disagree: {first}, {others}")

    turns = itertools.count()
    rounds = [
        [sample(peer, copies, turns) for _, peer, copies in contenders]
        for _ in range(SAMPLES)
    ]
    best: dict[str, float] = {}
    for (name, _, _), *samples in zip(contenders, *rounds, strict=True):
        best[name] = min(best.get(name, float("inf")), statistics.median(samples))
    return dict(sorted(best.items()))


def main() -> None:
    report = Report(__doc__, "cpu", NumPy=np.__version__, PyTorch=torch.__version__)
    cores = sorted(os.sched_getaffinity(0))[: report.fields["cpu_threads"]]
    # From Python, Tally has a thread for each core that it may use.
    os.sched_setaffinity(0, cores)
    torch.set_num_threads(len(cores))
    for dtype in TYPES:
        rows = [
            row
            for row in report.rows
            if row["dtype"] == dtype
            and row["kernel"] in (*NUMPY, "softmax")
            and row["id"] not in ("odd", "large")
        ]
        if rows:
            arrays = Arrays(dtype, rows[0]["elements"])
        for row in rows:
            seconds = time_libraries(row, arrays)
            row["beside_peers"] = seconds.pop("Tally")
            report.add(row, seconds)


if __name__ == "__main__":
    main()
