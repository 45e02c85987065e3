"""What cpu_peers.py and gpu_peers.py share: adding times to tally-bench's report."""

import argparse
import json
from pathlib import Path
from typing import Any

import results

Row = dict[str, Any]


class Report:
    """The file that the command line names. Each addition rewrites it."""

    def __init__(self, description: str, processor: str, **libraries: str) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("report", type=Path, help="output of tally-bench --json")
        self.path = parser.parse_args().report
        try:
            self.fields = json.loads(self.path.read_text())
        except (OSError, ValueError) as error:
            parser.error(f"cannot read {self.path}: {error}")
        self.fields["libraries"] = libraries
        self.rows: list[Row] = [
            row
            for row in self.fields["rows"]
            if row["name"].startswith(processor)
            and row["status"] == "ok"
            and "schedule" not in row
        ]

    def add(self, row: Row, seconds: dict[str, float]) -> None:
        row["peers"] += [{"name": name, "seconds": s} for name, s in seconds.items()]
        self.path.write_text(json.dumps(self.fields))
        print(results.describe(results.from_bench(row)), flush=True)
