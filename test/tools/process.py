# RUN: %python %s %t
"""Bad usage and failures of the system end with a message and status 2."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from harness import equal, fails, save, tally

x = save("x.npy", np.full(100_000, np.nan, np.float32))

assert "Exit status" in tally("--help").stdout
assert "--piece-bytes" in tally("scan", "--help").stdout
assert "scale_check" in tally("run", "--help").stdout
assert tally("--version").stdout.startswith("tally 0.")

fails("name a command: compile, run or scan")
fails("not expected: check", "check")
fails("KERNEL is required", "run")
fails("PATH is required", "scan")
fails("not expected: --fast", "scan", x, "--fast")
fails("--threads: 1 required", "scan", x, "--threads")
fails("--device takes auto|cpu|cuda|tile, not 'ipu'", "scan", x, "--device", "ipu")
fails("cannot use a GPU: ", "scan", x, "--device", "cuda")
for count in ("0", "-1", "4097", "two"):
    fails(
        f"--threads takes a number from 1 to 4096, not '{count}'",
        *["scan", x, f"--threads={count}"],
    )

# An error outranks the NaN that scan finds.
commands = [["--help"], ["compile", "sum"], ["run", "sum", x], ["scan", x]]
reader, writer = os.pipe()
os.close(reader)
for words in commands:
    fails("cannot write to standard output: Broken pipe", *words, stdout=writer)
    with open("/dev/full", "w") as full:
        fails("standard output: No space left on device", *words, stdout=full)
    with open("report", "w") as report:
        fails(
            "cannot write to standard output: File too large",
            *words,
            stdout=report,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5)),
        )
equal(subprocess.call(["tally", "scan", "gone.npy"], stdout=writer, stderr=writer), 2)

# The first file is mapped by the time that the pipe opens, and then shrinks.
contents = Path(x).read_bytes()
os.mkfifo("pipe")
command = ["tally", "run", "combine_sum", x, "pipe", "--device=cpu", "--threads=1"]
process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
with open("pipe", "wb") as pipe:
    os.truncate(x, 0)
    pipe.write(contents)
assert "an input file shrank" in process.communicate()[1]
equal(process.returncode, 2)
