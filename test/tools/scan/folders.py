# RUN: %python %s %t
"""`tally scan` reads each file once, and lists all that it did not scan."""

import os
import pickle

import numpy as np
from harness import entry, equal, raw_safetensors, save, scan, tally, write
from safetensors.numpy import save_file


def scanned(report):
    return [(tensor["file"], tensor["name"]) for tensor in report["tensors"]]


def omitted(report):
    return [(entry["message"], entry["error"]) for entry in report["not_scanned"]]


save("run/b.npy", [1.0])
save("run/deep/er/a.npy", [2.0])
save("run/labels.npy", ["cat"])
save("run/.hidden/c.npy", [np.nan])
save("elsewhere/d.npy", [3.0])
write("run/optimizer.pt", pickle.dumps({}))
os.symlink("..", "run/deep/loop")
os.symlink("../elsewhere", "run/linked")
os.symlink("b.npy", "run/soft.npy")
os.link("run/b.npy", "run/hard.npy")
os.symlink("gone", "run/latest")
os.mkfifo("run/pipe.npy")
# As in a download cache, the named file is a link to one without an extension.
save_file({"w": np.ones(1)}, "run/0123abcd")
os.symlink("0123abcd", "run/model.safetensors")

report = scan("run", "run/deep", "./run/b.npy")
equal(
    scanned(report),
    [
        ("run/b.npy", "b"),
        ("run/deep/er/a.npy", "a"),
        ("run/linked/d.npy", "d"),
        ("run/model.safetensors", "w"),
    ],
)
equal(
    omitted(report),
    [
        ("run/.hidden: is hidden", False),
        ("run/latest: is a broken link", False),
        ("run/optimizer.pt: is a Python pickle; save it as .safetensors", False),
        ("run/pipe.npy: is not a regular file", False),
        ("run/labels.npy: has the NumPy type 'U3', which is text", False),
    ],
)
equal(scanned(scan("run/.hidden", status=1)), [("run/.hidden/c.npy", "c")])

# It goes on past a bad file or tensor, and an error outranks a NaN.
write("bad/a.safetensors", b"")
raw_safetensors(
    "bad/b.safetensors",
    {"fp8": entry("F8_E8M0", [4], 0, 4), "scale": entry("F32", [], 4, 8)},
    bytes(8),
)
os.symlink("gone", "bad/c.npy")
save("bad/d.npy", [np.nan])
report = scan("gone.npy", "run/optimizer.pt", "bad", status=2)
equal(scanned(report), [("bad/b.safetensors", "scale"), ("bad/d.npy", "d")])
fp8 = "tensor 'fp8': has the type 'F8_E8M0', a float type that Tally cannot read"
equal(
    omitted(report),
    [
        ("gone.npy: cannot read: No such file or directory", True),
        ("bad/c.npy: cannot read: No such file or directory", True),
        ("run/optimizer.pt: is a Python pickle; save it as .safetensors", True),
        ("bad/a.safetensors: is cut off: it has only 0 bytes", True),
        (f"bad/b.safetensors: {fp8}", True),
    ],
)
equal(report["not_scanned"][-1]["name"], "fp8")
assert tally("scan", "bad", status=2).stdout.endswith("1 with NaN or Inf; 3 errors\n")

os.mkdir("empty")
write("pickled/pytorch_model.bin", pickle.dumps({}))
raw_safetensors("none.safetensors", {})
for path in ("empty", "pickled", "none.safetensors"):
    equal(
        tally("scan", path, status=2).stderr,
        f"tally: error: nothing to scan: no tensor of numbers in '{path}'\n",
    )
