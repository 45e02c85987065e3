"""Spells results as Markdown. Rows that differ in a type or a size share a line."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from results import GROUPS, Machines, Row, spell_ratio, spell_time

# A line with more rows than this gives ranges.
MOST_LISTED = 3
# The rows whose ceilings stand for each kind of traffic.
CEILINGS = {
    "sum/f32": "reading",
    "scale_check/f32": "updating in place",
    "combine_sum/f32": "two reads and a write",
}


def table(header: list[str], lines: Iterable[list[str]]) -> str:
    cells = [header, ["---"] * len(header), *lines]
    return "\n".join("| " + " | ".join(line) + " |" for line in cells)


def figures(values: list[float], spell: Callable[[float], str], listed: bool) -> str:
    if listed:
        return ", ".join(map(spell, values))
    return " to ".join(dict.fromkeys([spell(min(values)), spell(max(values))]))


def variant(row: Row) -> str:
    return row.name.rpartition("/")[2]


def work_cell(rows: list[Row]) -> str:
    path = rows[0].name.partition("/")[2]
    if len(rows) == 1:
        return f"`{path}`"
    variants = [variant(row) for row in rows]
    if len(rows) > MOST_LISTED and variants[0][0].isdigit():
        variants = [f"{len(rows)} sizes from {variants[0]} to {variants[-1]}"]
    return f"`{path.rpartition('/')[0]}` {', '.join(variants)}"


def tally_cell(rows: list[Row]) -> str:
    listed = len(rows) <= MOST_LISTED
    times = [row.seconds for row in rows if row.seconds]
    shares = [row.share for row in rows if row.share]
    notes = []
    if times and (not shares or rows[0].id in ("G2", "G10", "large", "stages")):
        notes.append(figures(times, spell_time, listed))
    if shares and rows[0].id != "G2":
        notes.append(figures(shares, "{:.1%}".format, listed))
    for row in rows:
        notes += [f"{name} {spell_time(part)}" for name, part in row.parts.items()]
        if row.id == "large" and row.scratch_bytes is not None:
            notes.append(f"scratch {row.scratch_bytes / 1024:.1f} KiB")
    return "; ".join(notes)


def peers_cell(rows: list[Row]) -> str:
    notes = []
    for peer in dict.fromkeys(name for row in rows for name in row.peers):
        if peer.startswith("Tally"):
            continue
        timed = [row for row in rows if peer in row.speed_ups]
        speed_ups = [row.speed_ups[peer] for row in timed]
        note = f"{figures(speed_ups, spell_ratio, len(timed) <= MOST_LISTED)} {peer}"
        if len(timed) < len(rows):
            note += f" ({', '.join(map(variant, timed))})"
        notes.append(note)
    return "; ".join(notes)


def targets_cell(targets: Iterable[str]) -> str:
    return re.sub(r"\.00x", "x", ", ".join(targets)).replace(" us ", " µs ")


def verdict_cell(rows: list[Row]) -> str:
    counts = Counter(row.verdict for row in rows)
    notes = [
        f"**{verdict}**"
        if count == len(rows)
        else f"**{count} of {len(rows)} {verdict}**"
        for verdict, count in counts.items()
        if verdict not in ("met", "no target")
    ]
    return ", ".join(notes) or ("met" if counts["met"] else "")


def results_table(rows: list[Row]) -> str:
    families: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        # Rows that failed have no figures to list beside the others'.
        key = (row.id, row.name.rpartition("/")[0], str(not row.seconds), *row.targets)
        families.setdefault(key, []).append(row)
    lines, shown = [], set()
    for family in families.values():
        group = family[0].id
        title = f"{group} {GROUPS[group]}" if group[0].isupper() else GROUPS[group]
        cells = [work_cell(family), tally_cell(family), peers_cell(family)]
        cells += [targets_cell(family[0].targets), verdict_cell(family)]
        lines.append(["" if group in shown else title, *cells])
        shown.add(group)
    return table(["Group", "Work", "Tally", "Speed-up", "Target", "Verdict"], lines)


def misses_table(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        missed = targets_cell(text for text, met in row.targets.items() if met is False)
        return [work_cell([row]), tally_cell([row]), peers_cell([row]), missed]

    return table(["Work", "Tally", "Speed-up", "Missed"], map(line, rows))


def machine_list(machine: dict[str, str], rows: list[Row]) -> str:
    facts = dict(machine)
    hardware = f"{facts.pop('device', 'unknown')}; host: {facts.pop('host')}"
    versions = [v if k == "peer_versions" else f"{k} {v}" for k, v in facts.items()]
    ceilings = [
        f"{row.moved_bytes / row.ceiling / 1e9:,.0f} GB/s for {CEILINGS[path]}"
        for row in rows
        if (path := row.name.partition("/")[2]) in CEILINGS
        and row.moved_bytes
        and row.ceiling
    ]
    items = {"Device": [hardware], "Software": versions, "Ceilings": ceilings}
    return "\n".join(f"- {key}: {', '.join(v)}" for key, v in items.items() if v)


def markdown(machines: Machines, rows: list[Row]) -> str:
    blocks = []
    for processor in dict.fromkeys(row.processor for row in rows):
        own = [row for row in rows if row.processor == processor]
        judged = [row for row in own if row.verdict != "no target"]
        met = sum(row.verdict == "met" for row in judged)
        blocks += [
            f"## {processor.upper()}",
            machine_list(machines[processor], own),
            f"{met} of the {len(judged)} rows that have a target meet it.",
            results_table(own),
        ]
        if missed := [row for row in own if row.verdict == "missed"]:
            blocks += [f"### Missed on the {processor.upper()}", misses_table(missed)]
    return "\n\n".join(blocks)
