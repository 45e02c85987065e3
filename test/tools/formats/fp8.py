# RUN: %python %s %t
"""fp8 in .safetensors files, in scalars and in a scan, for every bit pattern."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
from harness import entry, equal, fails, raw_safetensors, run, scan

PATTERNS = bytes(range(256))

for stored, name, dtype in [
    ("F8_E4M3", "f8e4m3fn", ml_dtypes.float8_e4m3fn),
    ("F8_E5M2", "f8e5m2", ml_dtypes.float8_e5m2),
]:
    header = {"w": entry(stored, [256], 0, 256)}
    path = raw_safetensors("all.safetensors", header, PATTERNS)
    values = np.frombuffer(PATTERNS, dtype).astype("f8")
    finite = values[np.isfinite(values)]
    [found] = scan(path, status=1)["tensors"]
    equal(
        [found[field] for field in ("dtype", "nan", "inf", "zeros", "max")],
        [name, np.isnan(values).sum(), np.isinf(values).sum(), 2, finite.max()],
    )

    run("scale_check", path, "scale=1", "--out", "out")
    written = Path("out/x.safetensors").read_bytes()
    equal((json.loads(written[8:-256]), written[-256:]), (header, PATTERNS))

    zero = raw_safetensors(f"{name}.safetensors", {"w": entry(stored, [], 0, 1)}, b"\0")
    equal(run("max", zero, "init=3.3"), {"result": float(dtype(3.3))})
    fails(f"whose largest value is {finite.max()}", "run", "max", zero, "init=1e6")

equal(run("max", "f8e5m2.safetensors", "init=inf"), {"result": "inf"})
fails("f8e4m3fn has no infinity", "run", "max", "f8e4m3fn.safetensors", "init=inf")
