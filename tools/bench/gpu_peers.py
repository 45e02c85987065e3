"""Times PyTorch on the work of the GPU rows in a report of `tally-bench --json`.

Covers the sums over an axis, softmax, RMS normalisation and the first call, and
prints Tally's speed-up. Run it right after tally-bench, on the same GPU.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

# As in tally-bench: a sample is one graph replay, with a launch on each of the
# copies in a buffer, after a read that evicts the L2 cache.
BUFFER_ELEMENTS = 1 << 29
EVICTING_ELEMENTS = 1 << 27
SAMPLES = 7
EPSILON = 1e-3

Row = dict[str, Any]


def peer_for(row: Row) -> Callable[[Any], Any]:
    if row["kernel"] == "sum":
        return lambda x: x.sum(row["axis"])
    if row["kernel"] == "softmax":
        return lambda x: x.softmax(row["axis"])
    weight = torch.rand(row["columns"], device="cuda")
    return lambda x: torch.rms_norm(x, weight.shape, weight.to(x.dtype), EPSILON)


def replay_seconds(graph: Any, unrelated: Any) -> float:
    event: Any = torch.cuda.Event
    start, stop = event(enable_timing=True), event(enable_timing=True)
    unrelated.sum()
    start.record()
    graph.replay()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) / 1e3


def device_seconds(row: Row, buffer: Any, unrelated: Any) -> float:
    """The time of one launch. The launches that were timed are then checked."""
    peer, elements = peer_for(row), row["elements"]
    slot = -(-elements // 128) * 128
    copies = [
        buffer[first : first + elements].view(-1, row["columns"])
        for first in range(0, len(buffer) - slot + 1, slot)
    ]
    right = peer(copies[-1].double())
    peer(copies[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [peer(x) for x in copies]
    results[-1].fill_(float("nan"))
    samples = [replay_seconds(graph, unrelated) for _ in range(SAMPLES)]
    if not (results[-1] - right).norm() <= 1e-4 * right.norm():
        sys.exit(f"{row['name']}: PyTorch gave wrong results")
    return statistics.median(samples) / len(copies)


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


def first_call_seconds(x: Any) -> float:
    right = [value.item() for value in six_statistics(x)]
    # Wrapping imports the compiler, which is not counted.
    compiled = torch.compile(six_statistics)
    start = time.perf_counter()
    results = [value.item() for value in compiled(x)]
    seconds = time.perf_counter() - start
    torch.testing.assert_close(results, right, rtol=1e-4, atol=0)
    return seconds


def print_line(row: Row, theirs: float) -> None:
    ours = row["tally"]["seconds"]
    line = (
        f"{row['name']:31}{ours * 1e6:11.1f}{theirs * 1e6:11.1f}{theirs / ours:8.2f}x"
    )
    if row["kernel"] == "sum":
        line += "  met" if ours <= theirs else "  missed"
    print(line, flush=True)


def compare(rows: list[Row]) -> None:
    buffer = torch.empty(BUFFER_ELEMENTS, device="cuda").uniform_(-1, 3)
    unrelated = torch.ones(EVICTING_ELEMENTS, device="cuda")
    print(
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in us\n"
        f"{'row':31}{'Tally':>11}{'PyTorch':>11}{'speed-up':>9}  target 1x"
    )
    for row in rows:
        if row["axis"] is not None:
            print_line(row, device_seconds(row, buffer, unrelated))
        elif row["name"] == "gpu/first_call/cold":
            print_line(row, first_call_seconds(buffer[: row["elements"]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the output of tally-bench --json")
    rows = [
        row
        for row in json.loads(parser.parse_args().report.read_text())["rows"]
        if row["name"].startswith("gpu/")
        and row["status"] == "ok"
        and "schedule" not in row
    ]
    if not rows:
        sys.exit("the report has no GPU row that passed")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        # These are read when CUDA starts, and when the compilers are imported.
        os.environ["CUDA_CACHE_DISABLE"] = "1"
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = empty
        os.environ["TRITON_CACHE_DIR"] = empty
        compare(rows)


if __name__ == "__main__":
    main()
