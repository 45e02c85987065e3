# RUN: %python %s %t
"""Names print as text, never as commands to a terminal, and JSON stays valid."""

import os

import numpy as np
from harness import entry, equal, parse_json, raw_safetensors, tally
from safetensors.numpy import save_file

name = '\x1b[2J\x9b\r\n\0\x7f\u202e"\\ \u00e9\u6743\U000e0001'
shown = (
    r"\u001b[2J\u009b\u000d\u000a\u0000\u007f\u202e" '"\\ \u00e9\u6743' r"\udb40\udc01"
)
os.mkdir("in")
save_file({name: np.array([np.nan])}, "good")
path = os.fsdecode(b"in/\x1b[31m\xff.safetensors")
os.rename("good", path)
raw_safetensors("in/\x07.safetensors", {name: entry(name, [1], 0, 1)}, b"\0")


def output(*words, status):
    done = tally(*words, status=status)
    assert (done.stdout + done.stderr).replace("\n", "").isprintable(), done
    return done


done = output("scan", "in", status=2)
assert f"NaN or Inf: in/\\u001b[31m\ufffd.safetensors: '{shown}'\n" in done.stdout
equal(
    done.stderr,
    f"tally: error: in/\\u0007.safetensors: tensor '{shown}': "
    f"has the type '{shown}', which Tally does not know\n",
)
assert f"\n{shown}  nan\n" in output("run", "sum", path, "each=true", status=0).stdout

report = parse_json(output("scan", "in", "--json", status=2).stdout)
equal(report["tensors"][0]["file"], "in/\x1b[31m\ufffd.safetensors")
equal(report["tensors"][0]["name"], name)
equal(report["not_scanned"][0]["name"], name)
report = parse_json(output("run", "sum", path, "each=true", "--json", status=0).stdout)
equal(report["tensors"][0]["name"], name)
