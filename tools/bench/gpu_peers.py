"""Adds PyTorch's times to the GPU rows in a report of `tally-bench --json`.

Covers sums over an axis, softmax, RMS normalisation, the first call, and some
checks and statistics. Run it right after tally-bench, on the same GPU.
"""

import os
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from typing import Any

import torch

from peers import Report, Row

# As in tally-bench: a sample is one graph replay, with a launch on each of the
# copies in a buffer, after a read that evicts the L2 cache.
BUFFER_ELEMENTS = 1 << 29
EVICTING_ELEMENTS = 1 << 27
SAMPLES = 7
EPSILON = 1e-3

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}

Function = Callable[[Any], Any]


def six_statistics(x: Any) -> tuple[Any, ...]:
    """As examples/statistics.mlir."""
    finite = x.isfinite()
    terms = torch.where(finite, x, 0)
    return (
        x.isnan().sum(),
        x.isinf().sum(),
        torch.where(finite, x, float("inf")).amin(),
        torch.where(finite, x, float("-inf")).amax(),
        terms.sum(),
        (terms * terms).sum(),
    )


def widened_statistics(x: Any) -> tuple[Any, ...]:
    return six_statistics(x.float() if x.dtype == torch.bfloat16 else x)


def peer_for(row: Row) -> Function | None:
    kernel, axis = row["kernel"], row["axis"]
    if kernel == "sum" and axis is not None:
        return lambda x: x.sum(axis)
    if kernel == "softmax":
        return lambda x: x.softmax(axis)
    if kernel == "rms_norm":
        weight = torch.rand(row["columns"], device="cuda")
        return lambda x: torch.rms_norm(x, weight.shape, weight.to(x.dtype), EPSILON)
    if row["id"] not in ("G1", "G4", "G7") or row["dtype"] not in TYPES:
        return None
    flat: dict[str, Function] = {
        "argmax": torch.argmax,
        "has_nan_or_inf": lambda x: ~x.isfinite().all(),
        "statistics": widened_statistics,
    }
    return flat.get(kernel)


def replay_seconds(graph: Any, unrelated: Any) -> float:
    event: Any = torch.cuda.Event
    start, stop = event(enable_timing=True), event(enable_timing=True)
    unrelated.sum()
    start.record()
    graph.replay()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def device_seconds(
    peer: Function, copies: list[Any], right: Any, unrelated: Any
) -> float:
    """The time of one launch. The launches that were timed are then checked."""
    peer(copies[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [peer(x) for x in copies]
    last = as_tuple(results[-1])
    for result in last:
        result.fill_(1)
    samples = [replay_seconds(graph, unrelated) for _ in range(SAMPLES)]
    for result, expected in zip(last, as_tuple(right), strict=True):
        error = (result.double() - expected.double()).norm()
        if not error <= 1e-4 * expected.double().norm():
            raise RuntimeError(f"PyTorch gave {result}, not {expected}")
    return statistics.median(samples) / len(copies)


def first_call_seconds(x: Any) -> float:
    right = [value.item() for value in six_statistics(x)]
    # Wrapping imports the compiler, which is not counted.
    compiled = torch.compile(six_statistics)
    start = time.perf_counter()
    results = [value.item() for value in compiled(x)]
    seconds = time.perf_counter() - start
    torch.testing.assert_close(results, right, rtol=1e-4, atol=0)
    return seconds


def time_peers(row: Row, buffer: Any, unrelated: Any) -> dict[str, float]:
    elements = row["elements"]
    if row["name"] == "gpu/first_call/cold":
        return {"torch.compile": first_call_seconds(buffer[:elements])}
    peer = peer_for(row)
    if peer is None:
        return {}
    data = buffer.to(TYPES[row["dtype"]])
    slot = -(-elements // 128) * 128
    shape = (-1, row["columns"]) if row["columns"] else (-1,)
    copies = [
        data[first : first + elements].view(shape)
        for first in range(0, len(data) - slot + 1, slot)
    ]
    right = peer(copies[-1].double())
    peers = {"PyTorch": peer}
    if row["kernel"] == "statistics":
        peers["torch.compile"] = torch.compile(peer, dynamic=False)
    return {
        name: device_seconds(function, copies, right, unrelated)
        for name, function in peers.items()
    }


def compare(report: Report) -> bool:
    """Returns whether every peer worked."""
    buffer = torch.empty(BUFFER_ELEMENTS, device="cuda").uniform_(-1, 3)
    unrelated = torch.ones(EVICTING_ELEMENTS, device="cuda")
    worked = True
    # The first call must come before anything else is compiled.
    for row in sorted(report.rows, key=lambda row: row["id"] != "G11"):
        try:
            if seconds := time_peers(row, buffer, unrelated):
                report.add(row, seconds)
        except (RuntimeError, AssertionError):
            print(f"{row['name']}: {traceback.format_exc()}", file=sys.stderr)
            worked = False
    return worked


def main() -> int:
    report = Report(__doc__, "gpu", PyTorch=torch.__version__)
    if not report.rows:
        sys.exit("the report has no GPU row that passed")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        # These are read when CUDA starts, and when the compilers are imported.
        os.environ["CUDA_CACHE_DISABLE"] = "1"
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = empty
        os.environ["TRITON_CACHE_DIR"] = empty
        return not compare(report)


if __name__ == "__main__":
    sys.exit(main())
