"""Runs every test suite of a build, and counts their results together.

Usage: tools/run_tests.py BUILD_FOLDER
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

# No more than a suite has tests to share out, since an empty shard is a failure.
CORES = min(len(os.sched_getaffinity(0)), 8)
# The virtual environment that runs this script brings ptxas.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
TESTS = Path(__file__).resolve().parents[1] / "test"
PYTEST = [sys.executable, "-m", "pytest", "--quiet"]
# Each with its number of shards.
GOOGLETEST_PROGRAMS = {
    "tally-conformance": CORES,
    "tally-unit-tests": CORES,
    "tally-api-tests": CORES,
    "tally-deployment-tests": 1,
    "tally-runtime-only-tests": 1,
}


@dataclass
class Job:
    """A command that writes a JUnit report to the path after `report_flag`."""

    name: str
    command: list[str]
    report_flag: str
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Results:
    passed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    # By reason.
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def read(self, report: Path) -> None:
        for case in ElementTree.parse(report).iter("testcase"):
            name = f"{case.get('classname')}.{case.get('name')}"
            skip = case.find("skipped")
            if case.find("failure") is not None or case.find("error") is not None:
                self.failed.append(name)
            elif skip is not None:
                # GoogleTest puts the file and line on a line before the reason.
                reason = skip.get("message", "").strip().split("\n", 1)[-1]
                self.skipped[reason].append(name)
            elif case.get("status") == "notrun":
                self.skipped["disabled"].append(name)
            else:
                self.passed.append(name)


def run(job: Job) -> Results:
    results = Results()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        process = subprocess.run(
            [*job.command, f"{job.report_flag}{report}"],
            env=os.environ | {"PATH": PATH} | job.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        if report.exists():
            results.read(report)

    silent = not (results.passed or results.skipped)
    if not results.failed and (process.returncode != 0 or silent):
        cause = "reported no test" if silent else "failed outside its tests"
        results.failed.append(f"{job.name} {cause}, status {process.returncode}")
    if results.failed:
        print(process.stdout)
    print(f"{job.name}: {'FAILED' if results.failed else 'ok'}", flush=True)
    return results


def list_jobs(build: Path) -> list[Job]:
    lit = ["lit-22", "--verbose", str(build / "test")]
    python = {"PYTHONPATH": str(build.resolve() / "python")}
    scripted = [
        Job("pytest", [*PYTEST, str(TESTS / "python")], "--junit-xml=", python),
        Job("wheel", [*PYTEST, str(TESTS / "wheel")], "--junit-xml="),
        Job("lit", lit, "--xunit-xml-output="),
    ]
    return scripted + [
        Job(
            f"{program} ({shard + 1} of {shards})",
            [str(build / "bin" / program), "--gtest_brief=1"],
            "--gtest_output=xml:",
            {"GTEST_TOTAL_SHARDS": str(shards), "GTEST_SHARD_INDEX": str(shard)},
        )
        for program, shards in GOOGLETEST_PROGRAMS.items()
        for shard in range(shards)
    ]


def summarise(parts: list[Results]) -> int:
    for reason in sorted({reason for part in parts for reason in part.skipped}):
        names = sorted(name for part in parts for name in part.skipped[reason])
        print(f"Skipped: {reason}", *names, sep="\n  ")
    failed = [name for part in parts for name in part.failed]
    if failed:
        print("Failed:", *failed, sep="\n  ")

    passed = sum(len(part.passed) for part in parts)
    skipped = sum(len(names) for part in parts for names in part.skipped.values())
    print(f"{passed} passed, {len(failed)} failed, {skipped} skipped")
    return 1 if failed else 0


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with ThreadPoolExecutor(CORES) as pool:
        return summarise(list(pool.map(run, list_jobs(Path(sys.argv[1])))))


if __name__ == "__main__":
    sys.exit(main())
