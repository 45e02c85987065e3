# REQUIRES: private-mounts
# RUN: mkdir -p %t
# RUN: unshare --map-root-user --mount %python %s %t
"""The cache and an executable on a file system that fills up."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

os.chdir(sys.argv[1])
np.save("x.npy", np.float32([3, 4]))
disk = Path("disk")
disk.mkdir(exist_ok=True)
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", disk], check=True)
os.environ["TALLY_CACHE_DIR"] = "disk/cache"


def leave_free(pages):
    Path("disk/filler").unlink(missing_ok=True)
    status = os.statvfs(disk)
    Path("disk/filler").write_bytes(bytes((status.f_bavail - pages) * status.f_bsize))


def tally(*words):
    done = subprocess.run(["tally", *words], capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines()[-1:], done.stderr


def check_health(kernel):
    outcome = tally("run", kernel, "x.npy", "--device=cpu")
    assert outcome == (0, ["norm = 5.0"], ""), outcome


def entries():
    return {path.read_bytes() for path in disk.glob("cache/*/llvmcache-*")}


save = ["compile", "health", "--emit=executable", "-o", "disk/health.tally"]
Path("disk/health.tally").write_text("earlier")
kept = set()
for pages in [0, 1, 2]:
    leave_free(pages)
    check_health("health")
    kept |= entries()
    error = "tally: error: disk/health.tally: cannot write: No space left on device\n"
    outcome = tally(*save)
    assert outcome == (2, [], error), (pages, outcome)
    assert Path("disk/health.tally").read_text() == "earlier"
    assert sorted(os.listdir(disk)) == ["cache", "filler", "health.tally"]

Path("disk/filler").unlink()
check_health("health")
assert max(map(len, entries())) > 4096, "no entry was cut short above"
assert kept < entries()
assert tally(*save) == (0, [], "")
check_health("disk/health.tally")
