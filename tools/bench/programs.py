"""Finds and runs tally-bench, in a checkout or in the archive for GPU machines."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT if (ROOT / "bin").is_dir() else ROOT / "build"


def pattern(text: str) -> re.Pattern[str]:
    """For argparse."""
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"no regular expression: {error}") from None


def matches(wanted: re.Pattern[str], group: str, name: str) -> bool:
    return bool(wanted.fullmatch(group) or wanted.search(name))


def tally_bench(*words: str, quiet: bool = False) -> Any:
    """Returns its report, in which rows may have failed."""
    program = BUILT / "bin/tally-bench"
    if not program.exists():
        sys.exit(f"{program} is missing; run 'make python'")
    done = subprocess.run(
        [program, "--json", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if quiet else None,
        text=True,
        check=False,
    )
    if done.returncode not in (0, 1):
        sys.exit(f"{done.stderr or ''}tally-bench ended with status {done.returncode}")
    return json.loads(done.stdout)


def list_rows(wanted: re.Pattern[str]) -> list[dict[str, Any]]:
    rows = tally_bench("--list")["rows"]
    return [row for row in rows if matches(wanted, row["id"], row["name"])]


def exactly(*names: str) -> str:
    """A pattern for tally-bench that matches these rows alone."""
    return "^(" + "|".join(map(re.escape, names)) + ")$"
