# RUN: %python %s %t
"""Options for tile machines are refused where they are wrong or mean nothing."""

from pathlib import Path

import numpy as np
from harness import TINY, fails, fails_exactly, save, write, write_json
from safetensors.numpy import save_file

x = save("x.npy", np.ones(20), "f4")
mapping = write_json("m.json", [[[0, 20]]])
TILE = ["--device", "tile"]


def refused(message, *words, target=TINY):
    fails_exactly(message, "compile", "sum", "--target", target, *words)


for option, words in {
    "--mapping": ["--mapping", mapping],
    "--emit poplar": ["--emit=poplar"],
    "--emit plan": ["--emit=plan"],
    "--emit report": ["--emit=report"],
}.items():
    for target in ("cpu", "sm_90"):
        message = f"{option} needs a tile target, such as --target ipu-mk2"
        refused(message, *words, target=target)

refused("a tile target needs shape=, such as shape=1024,768, or --mapping")
for shape in ("", "4,", "-4", "4x4", "0x10", "1.5", str(2**64)):
    refused(f"shape= takes sizes such as 1024,768, not '{shape}'", f"shape={shape}")
for shape in (f"{2**32},{2**32}", f"{2**61}"):
    refused(f"shape={shape} is too large to address", f"shape={shape}")
refused("--json needs --emit report", "shape=4", "--emit=mlir", "--json")
refused(
    "--emit ptx needs a GPU target, such as --target sm_90", "shape=4", "--emit=ptx"
)
refused(
    "--alignment is not for a tile target, which lays out its own memory",
    *["shape=4", "--alignment=vector"],
)

for device in ("auto", "cpu", "cuda"):
    for command in (["run", "sum", x], ["scan", x]):
        words = [*command, "--device", device]
        fails_exactly("--machine needs --device tile", *words, "--machine", "ipu-mk2")
        fails_exactly("--check needs --device tile", *words, "--check")
    fails_exactly(
        "--mapping needs --device tile",
        *["run", "sum", x, "--device", device, "--mapping", mapping],
    )


def refused_mapping(message, text):
    refused(message, "--mapping", write("bad.json", text.encode()))


refused("gone.json: cannot read: No such file or directory", "--mapping", "gone.json")
refused_mapping(
    "bad.json: is not valid JSON, and looks cut off: [1:2, byte=2]: Unexpected EOF",
    "[[",
)
refused_mapping("bad.json: nests more than 64 levels deep", "[" * 100_000)
refused_mapping(
    "bad.json: is not a JSON list, with a list of intervals for each tile", "{}"
)
refused_mapping("bad.json: tile 1: is not a list of intervals", "[[], 4]")
for interval in ("4", "[4]", "[4, 8, 9]", "[-1, 8]", "[8, 4]", "[4, 8.5]", '[4, "8"]'):
    refused_mapping(
        "bad.json: tile 0: interval 1 is not [begin, end], two integers with "
        "0 <= begin <= end",
        f"[[[0, 4], {interval}]]",
    )

refused_mapping("the mapping has a gap: element 0 lies on no tile", "[[[1, 5]]]")
refused_mapping(
    "the mapping has an overlap: element 4 lies in two intervals",
    "[[[0, 5]], [[4, 8]]]",
)
refused_mapping(
    "the mapping has 5 tiles, but the machine has 4", "[[], [], [], [], []]"
)
refused(
    "the mapping covers 20 elements, but the row has 21",
    "shape=21",
    "--mapping",
    mapping,
)
refused_mapping(
    f"the mapping is too large: it has {2**62} elements, "
    "and the machine 114688 bytes of memory for data",
    f"[[[0, {2**62}]]]",
)

# An error of the launch names the file, and nothing is written.
save_file({"a": np.ones(20, "f4"), "b": np.ones(3, "f4")}, "list.safetensors")
fails_exactly(
    "list.safetensors: the mapping is for one row, so it cannot be used with axes, "
    "segments or lists",
    *["run", "sum", "list.safetensors", *TILE, "--mapping", mapping, "--out", "out"],
)
assert not Path("out").exists()

refused(
    "a schedule cannot be forced on a tile machine",
    "shape=4",
    "--schedule=#tally.schedule<step = [loop 10], edge = [loop 10], groups = 2>",
)
refused(
    f"{10**15} elements take too many rounds on this machine for one plan",
    f"shape={10**15}",
)
fails(
    "kernel 'sum' uses bf16, but a tile machine has no bf16",
    *["compile", "sum", "dtype=bf16", "shape=4", "--target", TINY],
)
fails(
    "kernel 'mean' uses f64, but a tile machine has no f64",
    *["run", "mean", save("ids.npy", [1, 2], "i4"), *TILE],
)
fails(
    "expected the machine ipu-mk1, ipu-mk2 or ipu<", "scan", x, *TILE, "--machine=mk2"
)
fails(
    "the machine is too small: kernel 'sum' needs ",
    *["run", "sum", x, *TILE, "--machine", TINY.replace("32768", "4100")],
)
