# RUN: %python %s %t
"""The cache on disk, between processes."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import EXAMPLES, equal, fails, parse_json, run, save, tally, write

here = Path.cwd()
save("x.npy", [1, 2, 4], np.int32)
save("m.npy", [[1, 2], [4, 8]], np.int32)
save("g.npy", [2], np.float16)


def total(**environment):
    done = tally("run", "--json", "sum", "x.npy", env=os.environ | environment)
    equal(list(parse_json(done.stdout)["results"].values()), [7])


def entries(folder):
    """A file that is written again has another inode."""
    return {path: path.stat().st_ino for path in Path(folder).rglob("llvmcache-*")}


del os.environ["TALLY_CACHE_DIR"]
os.environ.pop("XDG_CACHE_HOME", None)
os.environ["HOME"] = str(here / "home")
total(TALLY_CACHE_SIZE="0")
total(TALLY_CACHE_DIR="")
total(XDG_CACHE_HOME=str(here / "xdg"))
assert entries("xdg/tally") and not Path("home").exists()
total(XDG_CACHE_HOME="relative", TALLY_CACHE_SIZE="1M")
assert entries("home/.cache/tally") and not Path("relative").exists()
fails(
    "TALLY_CACHE_SIZE takes a size such as 500M",
    *["run", "sum", "x.npy"],
    env=os.environ | {"TALLY_CACHE_SIZE": "-1"},
)

# Several at once leave a signature and a variant, which the next one only reads.
os.environ["TALLY_CACHE_DIR"] = "shared"
with ThreadPoolExecutor(6) as pool:
    list(pool.map(lambda _: total(), range(6)))
first = entries("shared")
equal(len(first), 2)
total()
equal(entries("shared"), first)

for path in first:
    path.write_bytes(path.read_bytes()[:-1])
total()
assert all(first[path] != inode for path, inode in entries("shared").items())


def new_entries(*words):
    before = len(entries("shared"))
    run(*words)
    return len(entries("shared")) - before


# What changes the code changes the key, and nothing else does.
equal(new_entries("sum", "m.npy"), 0)
equal(new_entries("sum", "m.npy", "axis=0"), 1)
equal(
    new_entries("sum", "x.npy", "--schedule=#tally.schedule<step = [], edge = []>"), 1
)
equal(new_entries("sum", "g.npy"), 2)
equal(new_entries("sum", "g.npy", "accumulator=f64"), 2)

source = (EXAMPLES / "unscale.mlir").read_bytes()
equal(run(write("k.mlir", source), "g.npy", "inv_scale=3")["grads"]["head"], [6])
equal(new_entries(write("copy.mlir", source), "g.npy", "inv_scale=5"), 0)
write("k.mlir", source.replace(b"mulf", b"addf"))
equal(run("k.mlir", "g.npy", "inv_scale=3")["grads"]["head"], [5])
