"""Draws results as an SVG with a dot for each row. Equal results give equal bytes."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, PercentFormatter

from results import GROUPS, Row

# By verdict. The shapes differ too, for readers who cannot tell the colours apart.
STYLES: dict[str, dict[str, Any]] = {
    "met": {"color": "#0072b2", "marker": "o", "zorder": 3},
    "missed": {"color": "#d55e00", "marker": "X", "zorder": 4},
    "no target": {"color": "#555555", "marker": "s", "zorder": 3},
}
PEER_STYLE: dict[str, Any] = {"color": "#aaaaaa", "marker": "o", "fillstyle": "none"}
DOT: dict[str, Any] = {"linestyle": "none", "markersize": 4.5, "markeredgewidth": 0.7}


def over_fastest_peer(row: Row) -> float | None:
    """Leaves out the peers that run Tally's own code."""
    own = ("Tally", "aligned", "bare launches")
    rivals = [x for name, x in row.speed_ups.items() if not name.startswith(own)]
    return min(rivals, default=None)


def draw_group(shares: Any, speed_ups: Any, place: int, rows: list[Row]) -> None:
    for i, row in enumerate(rows):
        y = place + 0.7 * ((i + 0.5) / len(rows) - 0.5)
        style = STYLES.get(row.verdict, STYLES["no target"]) | DOT
        speed_up = over_fastest_peer(row)
        if row.share:
            shares.plot(row.share, y, **style)
        if row.share and speed_up:
            shares.plot(row.share / speed_up, y, **PEER_STYLE, **DOT)
        if speed_up:
            speed_ups.plot(speed_up, y, **style)


def draw(rows: list[Row], path: Path) -> None:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        if row.share or over_fastest_peer(row):
            label = f"{row.processor.upper()}: {GROUPS[row.id].lower()}"
            groups.setdefault(label.replace("python", "Python"), []).append(row)

    matplotlib.rcdefaults()
    matplotlib.rcParams.update({"svg.hashsalt": "tally", "svg.fonttype": "none"})
    figure = Figure(figsize=(10, 1.3 + 0.32 * len(groups)), layout="constrained")
    shares, speed_ups = figure.subplots(1, 2, sharey=True)
    for place, members in enumerate(groups.values()):
        draw_group(shares, speed_ups, place, members)
    for axes in (shares, speed_ups):
        axes.axvline(1, color="black", linewidth=0.8)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        for place in range(0, len(groups), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="#f3f3f3", zorder=0)

    shares.set_yticks(range(len(groups)), list(groups))
    shares.set(ylim=(len(groups) - 0.5, -0.5), xlabel="Share of the ceiling")
    shares.set_xlim(left=0)
    shares.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    speed_ups.set_xscale("log", base=2)
    speed_ups.set_xlabel("Speed-up over the fastest peer")
    speed_ups.xaxis.set_major_formatter("{x:g}x")
    speed_ups.xaxis.set_minor_locator(NullLocator())

    legend = {f"Tally, {verdict}": style for verdict, style in STYLES.items()}
    legend["Fastest peer"] = PEER_STYLE
    handles = [Line2D([], [], label=k, **style, **DOT) for k, style in legend.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
