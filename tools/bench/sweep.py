"""Searches for better schedules than the defaults, for rows on one flat array.

Each round varies some fields of a row's best schedule so far. The last one times
the winner again beside the default, since the least of many times is too low.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import programs
import results

Row = dict[str, Any]
Fields = dict[str, Any]

LEAF_BITS = 10
LANE_BITS = 5
SCRATCH_LIMIT = 1 << 20
# Longer groups leave most of a processor idle, and take long to time.
MOST_ELEMENTS_A_GROUP = 1 << 22
BOOLEANS = ("false", "true")
# For each processor: the fields to start from, and the values that each round tries.
STARTS: dict[str, Fields] = {
    "gpu": {"workers": 8, "groups": 4096},
    "cpu": {"groups": 256, "grain": 32768},
}
ROUNDS: dict[str, list[dict[str, tuple[Any, ...]]]] = {
    "gpu": [
        {"finite": BOOLEANS, "relay": BOOLEANS, "screen": BOOLEANS},
        {
            "workers": (2, 4, 8, 16, 32),
            "groups": (1, 1024, 4096, 16384, 65536, 1 << 20),
        },
        {"grain": (1, 1024, 4096, 16384), "prefetch": (0, 1024, 4096)},
    ],
    "cpu": [
        {"finite": BOOLEANS, "screen": BOOLEANS, "prefetch": (0, 512, 1024, 4096)},
        {"groups": (16, 256, 1024), "streams": (1, 2, 4, 8)},
        {"grain": (1 << 15, 1 << 20), "bypass": (0, 32 << 20)},
    ],
}


def layout(*runs: tuple[str, int]) -> str:
    return "[" + ", ".join(f"{role} {bits}" for role, bits in runs if bits > 0) + "]"


def gpu_steps(element_bits: int) -> Iterator[Fields]:
    """Steps under a leaf suit only kernels whose order of joins does not matter."""
    access = 4 - element_bits
    leaf_edge = layout(("lane", LANE_BITS), ("unroll", 2), ("loop", 3))
    for loads in range(4):
        # Each access of a warp is contiguous.
        runs = (("unroll", access), ("lane", LANE_BITS), ("unroll", loads))
        rest = LEAF_BITS - access - LANE_BITS - loads
        if rest > 0:
            yield {"step": layout(*runs), "edge": layout(("lane", LANE_BITS))}
        yield {"step": layout(*runs, ("loop", rest)), "edge": leaf_edge}
    for loads in range(1, LANE_BITS - access + 1):
        # Lanes span a line, and each takes consecutive lines.
        runs = (("unroll", access), ("lane", LANE_BITS - access), ("unroll", loads))
        rest = LANE_BITS - access - loads
        step = layout(*runs, ("loop", rest), ("lane", access))
        yield {"step": step, "edge": leaf_edge}


def cpu_steps(element_bits: int) -> Iterator[Fields]:
    for byte_bits, unrolled in itertools.product((5, 6), range(1, 5)):
        slots = byte_bits - element_bits
        rest = LEAF_BITS - slots - unrolled
        step = layout(("vector", slots), ("unroll", unrolled), ("loop", rest))
        yield {"step": step, "edge": layout(("loop", LEAF_BITS))}
    for unrolled in range(2, 5):
        # Long enough for the tree to read in streams.
        step = layout(("vector", 4), ("unroll", unrolled), ("loop", 10 - unrolled))
        yield {"step": step, "edge": layout(("vector", 4), ("loop", 6)), "streams": 4}


def candidates(row: Row, best: Fields, turn: int) -> list[Fields]:
    """The first and the last turn choose the step."""
    processor = row["name"].partition("/")[0]
    best = best or STARTS[processor]
    if 0 < turn <= len(ROUNDS[processor]):
        choices = ROUNDS[processor][turn - 1]
        values = itertools.product(*choices.values())
        varied = [best | dict(zip(choices, each, strict=True)) for each in values]
        least = min(row["elements"] // MOST_ELEMENTS_A_GROUP, best["groups"])
        return [fields for fields in varied if fields["groups"] >= least]
    steps = gpu_steps if processor == "gpu" else cpu_steps
    return [best | step for step in steps(row["element_bytes"].bit_length() - 1)]


def spell(fields: Fields) -> str:
    pairs = ", ".join(f"{key} = {value}" for key, value in fields.items())
    return f"#tally.schedule<{pairs}>"


def time_schedules(
    trials: dict[str, list[Fields]], failures: list[str]
) -> dict[tuple[str, str], Row]:
    """By name and schedule, which is empty for the default. Leaves out the refused."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "schedules.txt")
        with path.open("w") as file:
            for name, schedules in trials.items():
                for fields in schedules:
                    print(programs.exactly(name), spell(fields), sep="\t", file=file)
        words = ["--filter", programs.exactly(*trials), "--schedules", str(path)]
        rows = programs.tally_bench("--no-peers", *words, quiet=True)["rows"]
    timed = {}
    for row in rows:
        key = row["name"], row.get("schedule", "")
        if row["status"] == "ok":
            timed[key] = row
        elif not key[1]:
            sys.exit(f"{row['name']}: {row['reason']}")
        elif row["status"] == "failed":
            failures.append(f"{' '.join(key)}: {row['reason']}")
    return timed


def share(row: Row) -> float:
    """Steadier than the time, since the ceiling drifts with the machine."""
    return float(row["tally"]["percent_of_ceiling"])


def search(rows: list[Row], failures: list[str]) -> dict[str, Fields]:
    best: dict[str, Fields] = {row["name"]: {} for row in rows}
    for turn in range(len(ROUNDS["gpu"]) + 2):
        trials = {row["name"]: candidates(row, best[row["name"]], turn) for row in rows}
        timed = time_schedules(trials, failures)
        for name, tried in trials.items():
            keys = {(name, spell(fields)): fields for fields in tried}
            taken = [
                key
                for key in keys
                if key in timed and timed[key]["scratch_bytes"] < SCRATCH_LIMIT
            ]
            if not taken:
                sys.exit(f"{name}: no candidate worked\n" + "\n".join(failures))
            best[name] = keys[max(taken, key=lambda key: share(timed[key]))]
        print(f"Round {turn + 1} timed {len(timed)} schedules", file=sys.stderr)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", type=programs.pattern, help="as for run.py")
    flat = ("G1", "G2", "G4", "G5", "G6", "G7", "C1", "C2", "odd", "fused", "large")
    rows = programs.list_rows(parser.parse_args().filter)
    rows = [row for row in rows if row["id"] in flat]
    if not rows:
        parser.error(f"the filter matches no row in the groups {', '.join(flat)}")

    failures: list[str] = []
    best = search(rows, failures)
    timed = time_schedules({name: [fields] for name, fields in best.items()}, failures)
    print(f"{'row':35}{'default':>18}{'best found':>18}  schedule")
    for name, fields in best.items():
        cells = "".join(
            f"{results.spell_time(row['tally']['seconds']):>10}{share(row):7.1f}%"
            for row in (timed[name, ""], timed.get((name, spell(fields))))
            if row
        )
        print(f"{name:35}{cells}  {spell(fields)}")
    if failures:
        sys.exit("\n".join(["These schedules failed:", *failures]))


if __name__ == "__main__":
    main()
