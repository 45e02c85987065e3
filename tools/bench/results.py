"""Measured rows with their verdicts, and the JSON file that keeps them."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# The groups of rows, in the order in which they are shown.
GROUPS = {
    "G1": "Reductions",
    "G2": "Short sums",
    "G3": "A sum to the host",
    "G4": "Checks",
    "G5": "Scale and check",
    "G6": "Combining",
    "G7": "Statistics",
    "G8": "Axes",
    "G9": "Segments",
    "G10": "Clipping from Python",
    "G11": "First call",
    "G12": "Warm calls",
    "C1": "Library kernels",
    "C2": "Statistics",
    "odd": "Odd and misaligned",
    "fused": "Untuned kernels",
    "large": "Ten times the size",
    "rows": "Axes and segments",
    "stages": "Several stages",
    "first": "First call",
}
PROCESSORS = ("gpu", "cpu")

# What to know of each processor's machine, such as {"gpu": {"PyTorch": "2.11"}}.
Machines = dict[str, dict[str, str]]


@dataclass
class Row:
    id: str
    name: str
    # None if the row failed.
    seconds: float | None = None
    ceiling: float | None = None
    moved_bytes: int | None = None
    scratch_bytes: int | None = None
    # Times in seconds, by name.
    peers: dict[str, float] = field(default_factory=dict)
    parts: dict[str, float] = field(default_factory=dict)
    # Tally's time where the peers had theirs, if that was another process.
    beside_peers: float | None = None
    # Whether each was met, or None if what it refers to was not timed.
    targets: dict[str, bool | None] = field(default_factory=dict)

    @property
    def processor(self) -> str:
        return self.name.partition("/")[0]

    @property
    def verdict(self) -> str:
        if self.seconds is None:
            return "failed"
        if False in self.targets.values():
            return "missed"
        if None in self.targets.values():
            return "not judged"
        return "met" if self.targets else "no target"

    @property
    def share(self) -> float | None:
        return self.ceiling / self.seconds if self.ceiling and self.seconds else None

    @property
    def speed_ups(self) -> dict[str, float]:
        if self.seconds is None:
            return {}
        own = self.beside_peers or self.seconds
        return {name: seconds / own for name, seconds in self.peers.items()}

    def require(self, times: float, *peers: str) -> None:
        """Adds a target: a least speed-up over the fastest of these peers."""
        speed_ups = [self.speed_ups[peer] for peer in peers if peer in self.speed_ups]
        met = min(speed_ups) >= times if len(speed_ups) == len(peers) else None
        self.targets[f"{times:g}x {' and '.join(peers)}"] = met


def from_bench(fields: dict[str, Any]) -> Row:
    """Takes a row of `tally-bench --json`, and adds the targets for peers in Python."""
    shares_first = sorted(fields["targets"].items(), key=lambda t: "%" not in t[0])
    row = Row(fields["id"], fields["name"], targets=dict(shares_first))
    if fields["status"] == "ok":
        row.seconds = fields["tally"]["seconds"]
        row.scratch_bytes = fields["scratch_bytes"]
        row.peers = {peer["name"]: peer["seconds"] for peer in fields["peers"]}
        row.parts = {part["name"]: part["seconds"] for part in fields["parts"]}
        row.beside_peers = fields.get("beside_peers")
        if "ceiling" in fields:
            row.ceiling, row.moved_bytes = fields["ceiling"]["seconds"], fields["bytes"]

    if row.id == "G8":
        row.require(1, "PyTorch")
    elif row.id == "C1":
        row.require(0.97, "NumPy", "PyTorch")
    elif row.id == "C2":
        row.require(10 if fields["kernel"] == "health" else 4, "NumPy", "PyTorch")
    return row


def median_run(runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Picks among runs of one row of tally-bench. A run that failed is never hidden."""
    for fields in runs:
        if fields["status"] != "ok":
            return fields

    def merit(fields: dict[str, Any]) -> float:
        """A ratio is steadier than a time, since the machine's speed drifts."""
        row = from_bench(fields)
        ratio = row.share or next(iter(row.speed_ups.values()), None)
        return ratio or -float(fields["tally"]["seconds"])

    return sorted(runs, key=merit)[(len(runs) - 1) // 2]


def from_python(group: str, name: str, fields: dict[str, Any]) -> Row:
    """Takes a row of python_bench.py's report."""
    row = Row(group, name)
    if fields["status"] != "ok":
        return row
    clock = fields["clock"]
    row.peers = {label: times[clock] for label, times in fields["seconds"].items()}
    row.seconds = seconds = row.peers.pop("Tally")
    if fields["share"]:
        row.ceiling = fields["share"] * seconds
    target = f"{fields['least_speed_up']:g}x {fields['peer']}"
    if fields["least_share"]:
        target += f" or {fields['least_share']:.0%}"
    row.targets[target] = fields["met"]
    return row


def spell_time(seconds: float) -> str:
    value, unit = (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def spell_ratio(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 10 else 0}f}x"


def describe(row: Row) -> str:
    """One line for a terminal."""
    time = spell_time(row.seconds) if row.seconds else ""
    share = f"{row.share:.1%}" if row.share else ""
    marks = {True: "", False: " (missed)", None: " (not timed)"}
    targets = ", ".join(text + marks[met] for text, met in row.targets.items())
    peers = ", ".join(f"{spell_ratio(x)} {name}" for name, x in row.speed_ups.items())
    notes = "; ".join(filter(None, (peers, targets and f"target {targets}")))
    return f"{row.id:7}{row.name:47}{time:>9}{share:>8}  {row.verdict:11}{notes}"


def in_order(rows: list[Row]) -> list[Row]:
    groups = list(GROUPS)
    return sorted(
        rows, key=lambda row: (PROCESSORS.index(row.processor), groups.index(row.id))
    )


def save(path: Path, machines: Machines, rows: list[Row]) -> None:
    """Writes a line for each row, with five digits of each time."""

    def shorten(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: shorten(v) for k, v in value.items()}
        return float(f"{value:.5g}") if isinstance(value, float) else value

    def line(row: Row) -> str:
        given = {
            k: v for k, v in dataclasses.asdict(row).items() if v not in (None, {})
        }
        return json.dumps(shorten(given), separators=(",", ":"))

    lines = ",\n".join(map(line, in_order(rows)))
    path.write_text(f'{{"machines":{json.dumps(machines)},"rows":[\n{lines}\n]}}\n')


def load(paths: list[Path]) -> tuple[Machines, list[Row]]:
    """Merges files. A later row replaces an earlier one from the same machine."""
    machines: Machines = {}
    rows: dict[str, Row] = {}
    for path in paths:
        try:
            report = json.loads(path.read_text())
            given = report["machines"]
            rows |= {fields["name"]: Row(**fields) for fields in report["rows"]}
        except (KeyError, TypeError, json.JSONDecodeError) as error:
            raise ValueError(f"{path} was not written by run.py: {error!r}") from None
        for processor, facts in given.items():
            known = machines.setdefault(processor, {})
            for key, value in facts.items():
                if known.setdefault(key, value) != value:
                    raise ValueError(
                        f"{path} has the {key} '{value}' for the {processor.upper()}, "
                        f"but an earlier file has '{known[key]}'"
                    )
    return machines, in_order(list(rows.values()))
