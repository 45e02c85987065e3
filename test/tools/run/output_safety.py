# RUN: %python %s %t
"""Inputs never change, and outputs appear whole or not at all."""

import os
import resource
from pathlib import Path

import numpy as np
from harness import equal, fails, files_under, same_array, save, tally, write

x = np.ones(100_000, np.float32)
scale = ["run", "scale_check", save("in/x.npy", x), "scale=2", "--out"]
os.symlink("in", "linked_folder")
os.mkdir("soft")
os.symlink("../in/x.npy", "soft/x.npy")
os.mkdir("hard")
os.link("in/x.npy", "hard/found.npy")
os.makedirs("blocked/overflowed.npy")
os.mkdir("full")
os.symlink("/dev/full", "full/overflowed.npy")
write("full/x.npy", b"earlier result")
write("old/x.npy", b"earlier result")
before = files_under(".")

for folder in ("in", "in/../in/", "linked_folder", "soft", "hard"):
    fails(".npy: would replace the input in/x.npy", *scale, folder)
fails("--out 'in/x.npy': cannot create the folder", *scale, "in/x.npy")
fails("--out '': cannot create the folder", *scale, "")
# The last of the three files fails.
fails("blocked/overflowed.npy: cannot write: Is a directory", *scale, "blocked")
fails("full/overflowed.npy: cannot write: No space left on device", *scale, "full")


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


fails(
    "old/x.npy: cannot write: File too large", *scale, "old", preexec_fn=fill_the_disk
)
equal(files_under("."), before)

# A result with another name may lie beside the input.
tally("run", "sum", "in/x.npy", "--out", "in")
same_array(np.load("in/result.npy"), np.array(100_000, np.float32))

# A private file stays private, and a name may be as long as any.
os.chmod("in/result.npy", 0o600)
tally("run", "sum", "in/x.npy", "--out", "in")
equal(os.stat("in/result.npy").st_mode & 0o777, 0o600)
longest = "%" * 255
tally("compile", "sum", "--emit=source", "-o", longest)
assert "tally.kernel @sum" in Path(longest).read_text()

# A link and a pipe are written through, not replaced.
os.mkdir("through")
os.symlink("../old/x.npy", "through/x.npy")
os.mkfifo("through/found.npy")
reader = os.open("through/found.npy", os.O_RDONLY | os.O_NONBLOCK)
tally(*scale, "through")
same_array(np.load("old/x.npy"), x * 2)
same_array(np.load(write("piped.npy", os.read(reader, 1000))), np.array(False))
assert Path("through/x.npy").is_symlink() and Path("through/found.npy").is_fifo()

# A link may lead to a file that is not there yet, but not to itself.
os.symlink("later.mlir", "through/first.mlir")
os.symlink("../made.mlir", "through/later.mlir")
tally("compile", "sum", "--emit=source", "-o", "through/first.mlir")
equal(Path("made.mlir").read_text(), Path(longest).read_text())
os.symlink("loop.mlir", "loop.mlir")
fails("Too many levels of symbolic links", "compile", "sum", "-o", "loop.mlir")

# A descriptor is written where it stands, even if the shell gave it a file.
source = Path(longest).read_text()
for mode in "wa":
    with open(f"log.{mode}", mode) as log:
        number = log.fileno()
        os.symlink(f"/dev/fd/{number}", f"through/{mode}")
        names = "/dev/stdout", f"/proc/self/fd/{number}", f"through/{mode}"
        for name in names:
            print(name, file=log, flush=True)
            words = "compile", "sum", "--emit=source", "-o", name
            tally(*words, stdout=log, pass_fds=[number])
    equal(Path(f"log.{mode}").read_text(), "".join(f"{n}\n{source}" for n in names))
with open(longest) as kept:
    fails("/dev/stdin: cannot write", "compile", "sum", "-o", "/dev/stdin", stdin=kept)
equal(Path(longest).read_text(), source)
