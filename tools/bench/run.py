"""Runs every row of the benchmark beside its peers and ceiling, and judges it.

Needs PyTorch, with NumPy and ml_dtypes for the CPU, and CuPy for the GPU. The
exit status is 1 if a row or a peer failed, and does not depend on the targets.
"""

import argparse
import importlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import programs
import results
from results import Row


def show(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def host_name() -> str:
    text = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", text, re.MULTILINE)
    vectors = ", AVX-512" if "avx512f" in text else ", AVX2" if "avx2" in text else ""
    return (model[1] if model else "an unknown processor") + vectors


def gpu_driver() -> dict[str, str]:
    if not shutil.which("nvidia-smi"):
        return {}
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    return {"driver": done.stdout.split()[0]} if done.returncode == 0 else {}


class Run:
    """Rewrites its file after each part, so that a run which is cut short has one."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.machines: results.Machines = {}
        self.rows: list[Row] = []
        self.failures: list[str] = []
        self.last = time.monotonic()

    def add(self, processor: str, machine: dict[str, str], rows: list[Row]) -> None:
        known = self.machines.get(processor, {"host": host_name()})
        self.machines[processor] = known | machine
        self.rows += rows
        results.save(self.options.out, self.machines, self.rows)

    def lap(self, part: str) -> None:
        before, self.last = self.last, time.monotonic()
        show(f"== {part} took {self.last - before:.0f} s")

    def time_native_rows(self, processor: str, names: list[str]) -> bool:
        """Returns whether the machine has this processor."""
        words = ["--filter", programs.exactly(*names)]
        if self.options.threads is not None:
            words += ["--threads", str(self.options.threads)]
        reports = [
            programs.tally_bench(*words, quiet=not self.options.verbose)
            for _ in range(self.options.runs)
        ]
        by_row = zip(*(each["rows"] for each in reports), strict=True)
        report = reports[0] | {"rows": [results.median_run(runs) for runs in by_row]}
        self.lap(f"{len(names)} rows of tally-bench")
        if report["rows"][0]["status"] == "skipped":
            show(f"No {processor.upper()} rows: {report['rows'][0]['reason']}")
            return False
        for row in report["rows"]:
            if row["status"] != "ok":
                show(f"{row['name']}: {row['reason']}")

        # In a process of their own, since they need caches that are empty.
        script = Path(__file__).with_name(f"{processor}_peers.py")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.json")
            path.write_text(json.dumps(report))
            output = sys.stderr if self.options.verbose else subprocess.DEVNULL
            if subprocess.call([sys.executable, script, path], stdout=output) != 0:
                self.failures.append(script.name)
            report = json.loads(path.read_text())
        self.lap(script.name)

        machine = gpu_driver() if processor == "gpu" else {}
        for row in report["rows"]:
            machine |= {k: row[k] for k in ("device", "peer_versions") if row.get(k)}
        rows = [results.from_bench(row) for row in report["rows"]]
        self.add(processor, machine | report.get("libraries", {}), rows)
        return True

    def time_python_rows(self) -> bool:
        """Returns whether PyTorch finds a GPU."""
        if not importlib.import_module("torch").cuda.is_available():
            show("No GPU rows from Python: PyTorch finds no GPU")
            return False
        sys.path.insert(0, str(programs.BUILT / "python"))
        python_bench = importlib.import_module("python_bench")
        bench = python_bench.Bench("cuda", self.options.compile, python_bench.SAMPLES)
        for label, measure in python_bench.list_rows(bench).items():
            group = "G12" if label.startswith("warm_call") else "G10"
            name = f"gpu/python/{label}"
            if programs.matches(self.options.filter, group, name):
                fields = python_bench.run_row(
                    label, measure, has_target=True, verbose=self.options.verbose
                )
                row = results.from_python(group, name, fields)
                self.add("gpu", python_bench.setting_of(bench), [row])
        self.lap("python_bench.py")
        return True

    def time(self, processor: str) -> None:
        listed = programs.list_rows(self.options.filter)
        names = [row["name"] for row in listed if row["name"].startswith(processor)]
        present = not names or self.time_native_rows(processor, names)
        if present and processor == "gpu":
            present = self.time_python_rows()
        if not present and self.options.processor:
            self.failures.append(f"finding the {processor.upper()}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("processor", nargs="?", choices=results.PROCESSORS, help="default: all present")
    add("--out", type=Path, default="results.json", help="default: %(default)s")
    add(
        "--filter",
        type=programs.pattern,
        default="",
        help="a regular expression for a group, as G1, or for part of a row's name",
    )
    add("--threads", type=int, help="for the CPU; by default one a core")
    add("--runs", type=int, default=1, help="of tally-bench; a row keeps its median")
    add("--compile", action="store_true", help="add torch.compile to G10 and G12: slow")
    add("--verbose", action="store_true", help="show each part's own output too")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs needs a positive number")
    if options.out.is_dir() or not options.out.parent.is_dir():
        parser.error(f"--out cannot write {options.out}")
    return options


def main() -> int:
    options = parse_options()
    run = Run(options)
    for processor in [options.processor] if options.processor else results.PROCESSORS:
        run.time(processor)
    if not run.rows:
        sys.exit("no row was run; tally-bench --list has the groups and names")

    for row in results.in_order(run.rows):
        print(results.describe(row))
    verdicts = Counter(row.verdict for row in run.rows)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    for failure in run.failures:
        show(f"Failed: {failure}")
    return bool(run.failures or verdicts["failed"])


if __name__ == "__main__":
    sys.exit(main())
