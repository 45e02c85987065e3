"""Checks the code of the kernels in a table. Usage: check.py ROOT TABLE

A line of the table is `| call | passes | loads | stores | registers | local |`.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGET = "sm_90"
# These functions take states, not tensors, and are too short to need occupancy.
ON_STATES = re.compile(r"_(merge|join|epilogue)\d*$")


def run(*words, text=None):
    done = subprocess.run(words, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)}: {done.stderr}")
    return done.stdout + done.stderr


def functions_of(ptx):
    _, *parts = re.split(r"\.entry (\w+)", ptx)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def widest(op, ptx):
    """The bytes of the widest `ld` or `st` in global memory."""
    found = re.findall(rf"\b{op}\.global\S*?(?:\.v(\d))?\.[bfsu](\d+)\s", ptx)
    return max((int(count or 1) * int(bits) // 8 for count, bits in found), default=0)


def faults_of(call, passes, loads, stores, registers, local):
    command = ["tally", "compile", *call.split(), "--target", TARGET, "--emit"]
    made = re.search(r"\bpasses = (\d+)", run(*command, "mlir"))[1]
    if made != passes:
        yield f"makes {made} passes, not {passes}"

    ptx = run(*command, "ptx")
    bodies = functions_of(ptx)
    sweeps = [name for name in bodies if not ON_STATES.search(name)]
    if not sweeps:
        yield f"has no function that reads tensors among {', '.join(bodies)}"
    for name in sweeps:
        if (width := widest("ld", bodies[name])) < int(loads or 0):
            yield f"{name} loads {width} bytes at once, not {loads}"
    if (width := max(widest("st", bodies[n]) for n in sweeps)) < int(stores or 0):
        yield f"stores {width} bytes at once, not {stores}"

    log = run("ptxas", "-v", "-arch", TARGET, "-o", os.devnull, "/dev/stdin", text=ptx)
    for name in bodies:
        pattern = rf"properties for {name}\n\s*(\d+) bytes stack.*\n.*Used (\d+) reg"
        stack, used = map(int, re.search(pattern, log).groups())
        if stack > int(local or 0):
            yield f"{name} keeps {stack} bytes in local memory, not {local or 0}"
        if name in sweeps and used > int(registers):
            yield f"{name} uses {used} registers, more than {registers}"


def read_table(path):
    """A list in braces, as in `dtype={f16,f32}`, stands for a line with each."""

    def expand(call):
        if not (match := re.search(r"\{(.*?)\}", call)):
            return [call]
        choices = (call.replace(match[0], each, 1) for each in match[1].split(","))
        return [each for choice in choices for each in expand(choice)]

    lines = re.findall(r"^\|(.*)\|$", path.read_text(), re.MULTILINE)
    rows = [[cell.strip() for cell in line.split("|")] for line in lines[1:]]
    return [(each, *limits) for call, *limits in rows for each in expand(call)]


def main():
    rows = read_table(Path(sys.argv[2]))
    os.chdir(sys.argv[1])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(lambda row: [f"{row[0]}: {f}" for f in faults_of(*row)], rows)
        faults = [fault for some in found for fault in some]
    sys.exit("\n".join(faults) or (None if rows else "the table is empty"))


if __name__ == "__main__":
    main()
