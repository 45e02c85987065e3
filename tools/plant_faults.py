"""Plants faults in the lowerings, and shows which conformance test catches each.

Usage: tools/plant_faults.py BUILD_FOLDER [FAULT...]

The build must be current. Each fault gets its own libtally.so in a temporary folder,
so neither the checkout nor the build changes. The status is 1 if a fault survives or
its patch no longer applies.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

COMPILER = Path(__file__).resolve().parents[1] / "compiler"
QUICK_SUITE = "*/cpu:*/tile-Huge*"


class Fault(NamedTuple):
    file: str
    right: str
    wrong: str
    # These run before the quick suite, only to save time.
    first_tests: str = "Random.*/cpu"


FAULTS = {
    "columns-join-before-lines": Fault(
        "lowering/Joins.cpp",
        "order.begin() + std::min(bits, leafBits)",
        "order.begin() + columns",
    ),
    "edge-joins-one-too-many": Fault(
        "lowering/StepAccess.cpp",
        "b.broadcast(remaining,",
        "b.broadcast(b.add(remaining, 1),",
    ),
    "last-trip-loses-its-mask": Fault(
        "lowering/Step.cpp", "back() + slots - 1", "back() + slots - 2"
    ),
    "last-join-loses-its-mask": Fault(
        "lowering/Step.cpp", "first + slotsLeft - 1", "first + slotsLeft - 2"
    ),
    "whole-trips-pass-the-end": Fault(
        "lowering/Step.cpp", "access.remaining, -trip)", "access.remaining, -trip / 2)"
    ),
    "steps-pass-the-line-start": Fault(
        "lowering/Team.cpp", "next = b.min(next, limit);", ";", "Memory.*/cpu"
    ),
    "trips-recalled-in-reverse": Fault(
        "lowering/TripBuffer.cpp",
        "b.add(first, trip)",
        "b.add(first, trips - 1 - trip)",
        "Corpus.*/cpu",
    ),
    "columns-taken-to-ascend": Fault(
        "lowering/Joins.cpp", "ascending = bit >= lineBits", "ascending = true"
    ),
    "finite-witness-forgets": Fault(
        "lowering/Witness.cpp",
        "b.zero(trace.getType()), trace)",
        "b.zero(trace.getType()), b.zero(trace.getType()))",
        "Corpus.*Tests*/cpu",
    ),
    "finite-steps-write-regardless": Fault(
        "lowering/Step.cpp",
        "b.when(isRight, storeResults);",
        "storeResults();",
        "Check.*InPlace*/cpu",
    ),
    "any-sum-taken-for-a-witness": Fault(
        "lowering/Witness.cpp", "spoils(assumed, term)", "term", "Corpus.*Tests*/cpu"
    ),
    "constants-stay-constant-in-joins": Fault(
        "lowering/StateFields.cpp",
        "reach(use.getOperandNumber());",
        "continue;",
        "Corpus.*BySize*/cpu",
    ),
    "subtrees-left-on-the-stack": Fault(
        "lowering/SubtreeStack.cpp",
        "b.select(hasMore, b.sub(getDepth(after), 1), 0)",
        "b.sub(getDepth(after), 1)",
    ),
    "bf16-ties-round-away": Fault(
        "lowering/Casts.cpp", "b.bitAnd(b.shr(bits, 16), 1)", "1"
    ),
    "f64-rounds-twice": Fault(
        "lowering/Casts.cpp",
        "isF64 ? roundToOddF32(value)",
        "isF64 ? floatToFloat(value, b.getF32Type(), false)",
        "Scalar.*Cast*/cpu",
    ),
    "ordered-bits-misplace-nans": Fault(
        "lowering/Casts.cpp", "nanIsGreatest ? -nansOfOneSign : nansOfOneSign", "0"
    ),
    "fp8-always-saturates": Fault(
        "lowering/Float8.cpp", "if (!saturate)", "if (false)"
    ),
    "i32-sums-in-32-bits": Fault(
        "lowering/StateFields.cpp",
        "getBitWidth(from) <= 16",
        "getBitWidth(from) <= 32",
        "Library.*sum*/cpu",
    ),
    "ranking-ties-go-last": Fault(
        "lowering/Ranking.cpp",
        "isRightLater == ranking.wantsLater",
        "isRightLater != ranking.wantsLater",
        "Library.*argmax*/cpu",
    ),
    "screening-cuts-a-trip-short": Fault(
        "lowering/Screening.cpp",
        "b.add(from, tripSize)",
        "b.add(from, tripSize - 1)",
        "Screening.*",
    ),
    "unsigned-members-widen-signed": Fault(
        "lowering/Element.cpp",
        "wide, stored.isUnsignedInteger()",
        "wide, false",
        "RowsAnswers.*",
    ),
    "window-skips-a-row-from-before": Fault(
        "lowering/Windows.cpp", "return b.sub(b.max(first, 1), 1);", "return first;"
    ),
    "quotient-one-short": Fault(
        "lowering/Unravelling.cpp",
        "b.less(rest, extents[i])",
        "b.less(rest, b.add(extents[i], 1))",
    ),
    "cpu-tasks-share-a-number": Fault(
        "targets/cpu/TallyToCpu.cpp", "? group : zero", "? b.bitAnd(group, 1) : zero"
    ),
    "empty-members-lose-their-place": Fault(
        "targets/tile/Merger.cpp",
        "stage.isOrdered ? place : places.size()",
        "places.size()",
        "Random.*/tile",
    ),
    "spans-all-count-from-the-first": Fault(
        "targets/tile/Codelets.cpp",
        "b.add(first, starts.load(b, position))",
        "first",
        "Mapping.*",
    ),
}


def run_with_output(build: Path, command: list[str], output: Path, *first: str) -> None:
    """Runs a command of the build, with all that it writes moved to `output`."""
    command = [re.sub("(--dependency-file=).*", rf"\1{output}.d", w) for w in command]
    command[command.index("-o") + 1] = str(output)
    subprocess.run([command[0], *first, *command[1:]], cwd=build, check=True)


def plant(fault: Fault, build: Path, link: list[str], library: Path) -> None:
    source = COMPILER / fault.file
    copy, patched = library.with_name(source.name), library.with_name("patched.o")
    library.parent.mkdir()
    copy.write_text(source.read_text().replace(fault.right, fault.wrong))
    entries = json.loads((build / "compile_commands.json").read_text())
    command = next(e["command"] for e in entries if e["file"] == str(source))
    words = [str(copy) if w == str(source) else w for w in shlex.split(command)]
    run_with_output(build, words, patched, "-w")
    # With its symbols defined, the linker leaves the right object in its archive.
    run_with_output(build, link, library, str(patched))


def find_failure(program: Path, libraries: Path, tests: str) -> str | None:
    """The first of the tests that fails or crashes."""
    done = subprocess.run(
        [program, "--gtest_fail_fast", "--gtest_color=no", f"--gtest_filter={tests}"],
        env=os.environ | {"LD_LIBRARY_PATH": str(libraries), "TALLY_CACHE_DIR": ""},
        capture_output=True,
        errors="replace",
    )
    if done.returncode == 0:
        return None
    failed = re.findall(r"^\[  FAILED  \] (\S+)", done.stdout, re.MULTILINE)
    started = re.findall(r"^\[ RUN      \] (\S+)", done.stdout, re.MULTILINE)
    if not started:
        sys.exit(f"{program.name} did not start: {done.stderr}")
    return str(failed[0] if failed else started[-1])


def main() -> int:
    if len(sys.argv) < 2 or not FAULTS.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}\nFaults:\n  " + "\n  ".join(FAULTS))
    build = Path(sys.argv[1]).resolve()
    faults = {name: FAULTS[name] for name in sys.argv[2:] or FAULTS}
    for name, fault in faults.items():
        if (COMPILER / fault.file).read_text().count(fault.right) != 1:
            sys.exit(f"{name}: {fault.file} must have '{fault.right}' exactly once")

    library = (build / "lib" / "libtally.so").resolve()
    query = ["ninja", "-t", "commands", "-s", str(library.relative_to(build))]
    words = shlex.split(subprocess.check_output(query, cwd=build, text=True))
    link = [word for word in words if word not in (":", "&&")]
    soname = (build / "lib" / "libtally.so").readlink().name

    caught = 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # All is taken from the build first, so that it may change while tests run.
        program = Path(shutil.copy(build / "bin" / "tally-conformance", folder))
        shutil.copy(library, folder / soname)
        for name, fault in faults.items():
            plant(fault, build, link, folder / name / soname)
        for name, fault in faults.items():
            test = find_failure(program, folder / name, fault.first_tests)
            test = test or find_failure(program, folder / name, QUICK_SUITE)
            if test and find_failure(program, folder, test):
                sys.exit(f"{test} fails even without a fault")
            print(f"{name}: {f'caught by {test}' if test else 'SURVIVED'}", flush=True)
            caught += test is not None
    print(f"{caught} of {len(faults)} faults caught")
    return 0 if caught == len(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
