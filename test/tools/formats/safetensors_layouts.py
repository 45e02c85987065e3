# RUN: %python %s %t
"""Valid .safetensors files are read, and the reference library reads ours."""

import json

import numpy as np
from harness import DTYPES, entry, equal, raw_safetensors, run_each, same_array, tally
from safetensors.numpy import load_file, save_file

random = np.random.default_rng(0)
tensors = {
    name: random.integers(-100, 100, (3, 5)).astype(dtype)
    for name, dtype in DTYPES.items()
}
tensors |= {
    "": np.array(1.5, np.float32),
    'a "b"\\/../\n\u00e9\U0001f600': np.zeros((2, 0), np.float32),
    "dtype": np.ones(1, np.float32),
}
save_file(tensors, "all.safetensors", metadata={"format": "pt", "f32": "{[:"})
results = run_each("combine_max", "all.safetensors", "all.safetensors", "--out", "out")
equal([name for name, _ in results], sorted(tensors))
written = load_file("out/result.safetensors")
equal(sorted(written), sorted(tensors))
for name, tensor in tensors.items():
    same_array(written[name], tensor)

# Padding puts the data at every alignment. The file is large enough to be
# mapped, and its tensors are not in the order of their names.
x = np.arange(5000, dtype=np.float64)
header = {"x": entry("F64", [5000], 1, 40001), "y": entry("U8", [1], 0, 1)}
for padding in range(8):
    text = json.dumps(header).encode() + b" " * padding
    raw_safetensors("padded.safetensors", text, b"\7" + x.tobytes())
    equal(
        run_each("sum", "padded.safetensors"),
        [("x", {"result": x.sum()}), ("y", {"result": 7})],
    )

# Some writers align each tensor, and the end, with zeros.
for alignment in (8, 64, 4096):
    aligned = header | {"x": entry("F64", [5000], alignment, alignment + 40000)}
    data = b"\7".ljust(alignment, b"\0") + x.tobytes() + bytes(-40000 % alignment)
    raw_safetensors("aligned.safetensors", aligned, data)
    equal(
        run_each("sum", "aligned.safetensors"),
        [("x", {"result": x.sum()}), ("y", {"result": 7})],
    )

# A header of 0x280 bytes makes the file start like a pickle. No name is needed.
text = json.dumps({"__metadata__": None, "y": header["y"]}, indent=1).encode()
raw_safetensors("blob", text.ljust(0x280), b"\7")
equal(run_each("sum", "blob"), [("y", {"result": 7})])

# Python's json escapes a name that the reference library writes as UTF-8.
for name in ("\U0001f600\U00020000\U0010ffff", "\\ud840\\udc00", "\\\U00020000"):
    raw_safetensors("escaped.safetensors", {name: header["y"]}, b"\7")
    equal(run_each("sum", "escaped.safetensors"), [(name, {"result": 7})])

# No elements, though the other sizes would overflow.
raw_safetensors("empty.safetensors", {"x": entry("F32", [2**63, 2**63, 0], 0, 0)})
assert f"[{2**63}, {2**63}, 0]" in tally("scan", "empty.safetensors").stdout
