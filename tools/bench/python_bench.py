"""Times Tally from Python, beside PyTorch, CuPy and NumPy, and checks each result.

The table goes to standard error. The targets are for a GPU. The exit status is 1
if a result is wrong, and does not depend on the targets.
"""

import argparse
import dataclasses
import json
import re
import sys
from collections.abc import Callable
from typing import Any

import torch

import python_calls
import python_clip
from python_rows import Bench, Outcome, Rows, WrongResult

SAMPLES = 31


def show(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def show_outcome(name: str, outcome: Outcome, has_target: bool) -> None:
    summary = f"{outcome.clock} time, {outcome.speed_up(outcome.peer):.2f}x"
    target = f"{outcome.least_speed_up:g}x {outcome.peer}"
    if outcome.share:
        summary += f", {outcome.share:.0%} of stream"
    if outcome.least_share:
        target += f" or {outcome.least_share:.0%}"
    if has_target:
        summary += f"; target {target}: {'met' if outcome.met() else 'missed'}"
    show(f"{name}: {summary}")
    for contender, seconds in outcome.seconds.items():
        times = f"{seconds['host'] * 1e6:11.1f}{seconds['wall'] * 1e6:11.1f}"
        show(f"  {contender:24}{times}{outcome.speed_up(contender):9.2f}x")


def list_rows(bench: Bench) -> Rows:
    return python_calls.list_rows(bench) | python_clip.list_rows(bench)


def setting_of(bench: Bench) -> dict[str, str]:
    return {
        "device": torch.cuda.get_device_name() if bench.device == "cuda" else "CPU",
        "PyTorch": torch.__version__,
        bench.array_name: bench.arrays.__version__,
    }


def run_row(
    name: str, measure: Callable[[], Outcome], *, has_target: bool, verbose: bool
) -> dict[str, Any]:
    try:
        outcome = measure()
    except WrongResult as wrong:
        show(f"{name}: WRONG: {wrong}")
        return {"name": name, "status": "wrong"}
    if verbose:
        show_outcome(name, outcome, has_target)
    verdict = {"status": "ok", "met": outcome.met() if has_target else None}
    return {"name": name, **verdict, **dataclasses.asdict(outcome)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--filter", default=".", help="a regular expression for rows")
    parser.add_argument("--samples", type=int, default=SAMPLES, help="for each median")
    parser.add_argument(
        "--compile", action="store_true", help="add torch.compile, which takes minutes"
    )
    parser.add_argument("--json", action="store_true", help="print a report")
    options = parser.parse_args()
    if options.samples < 1:
        parser.error("--samples needs a positive number")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU; --device cpu needs none")
    try:
        options.filter = re.compile(options.filter)
    except re.error as error:
        parser.error(f"--filter is no regular expression: {error}")
    return options


def main() -> int:
    options = parse_options()
    bench = Bench(options.device, options.compile, options.samples)
    rows = list_rows(bench)
    chosen = list(filter(options.filter.search, rows))
    if not chosen:
        sys.exit(f"--filter matches none of {', '.join(rows)}")

    on_gpu = bench.device == "cuda"
    setting = setting_of(bench)
    show(", ".join(f"{key} {value}" for key, value in setting.items()))
    show(f"{'':26}{'host, us':>11}{'wall, us':>11}{'/ Tally':>10}")
    report = [
        run_row(name, rows[name], has_target=on_gpu, verbose=True) for name in chosen
    ]

    if options.json:
        print(json.dumps({**setting, "rows": report}))
    return any(row["status"] == "wrong" for row in report)


if __name__ == "__main__":
    sys.exit(main())
