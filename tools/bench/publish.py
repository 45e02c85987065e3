"""Rewrites a page's results, and the chart beside it, from the files of run.py."""

import argparse
import sys
from pathlib import Path

import programs
import results
import results_chart
import results_table

BEGIN = "<!-- Results: written by tools/bench/publish.py -->"
END = "<!-- End of results -->"


def publish(page: Path, files: list[Path]) -> None:
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        raise ValueError(f"{page} needs the line {BEGIN}, and later {END}")
    machines, rows = results.load(files)
    chart = page.with_suffix(".svg")
    blocks = [
        BEGIN,
        f"![Each row's share of the ceiling, and its speed-up]({chart.name})",
        results_table.markdown(machines, rows),
        END,
    ]
    results_chart.draw(rows, chart)
    page.write_text(before + "\n\n".join(blocks) + after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", type=Path, nargs="+", help="later rows replace earlier"
    )
    parser.add_argument(
        "--page",
        type=Path,
        default=programs.ROOT / "docs/performance.md",
        help="default: docs/performance.md",
    )
    options = parser.parse_args()
    try:
        publish(options.page, options.files)
    except (OSError, ValueError) as error:
        sys.exit(f"publish.py: {error}")


if __name__ == "__main__":
    main()
