# RUN: %python %s %t
"""On a terminal a bar follows the scan, and leaves no trace among the output."""

import contextlib
import os
import pty
import re
import subprocess

import numpy as np
from harness import equal, save, tally, write
from safetensors.numpy import save_file

save("in/a.npy", np.ones(2**17, np.float32))
write("in/b.npy", b"not a tensor")
save_file({f"w{i}": np.ones(2**13, np.float32) for i in range(16)}, "in/c.safetensors")


def on_terminal(command):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(command, stdout=theirs, stderr=theirs)
    os.close(theirs)
    sent = b""
    with contextlib.suppress(OSError):  # How a terminal says that it has closed.
        while block := os.read(ours, 65536):
            sent += block
    equal(process.wait(), 2)
    return sent.decode()


def as_shown(sent):
    lines = []
    for line in sent.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return "\n".join(lines)


for options in ([], ["--json"]):
    words = ["scan", "in", "--device", "cpu", "--piece-bytes=65536", *options]
    sent = on_terminal(["tally", *words])
    percents = [int(n) for n in re.findall(r"\r\[#* *\] +(\d+)% of 1\.0 MB", sent)]
    # Eight pieces of one tensor, and then eight batches of two.
    equal(percents, sorted(percents))
    assert len(set(percents)) >= 17 and percents[0] == 0 and percents[-1] >= 99, sent

    piped = tally(*words, status=2)
    equal(piped.stderr.count("\n"), 1)
    assert "\r" not in piped.stdout + piped.stderr
    equal(as_shown(sent).replace(piped.stderr, ""), piped.stdout)
