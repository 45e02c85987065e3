# RUN: %python %s %t
"""`tally scan --device tile` gives the CPU's output, and lists what it cannot scan."""

import ml_dtypes
import numpy as np
from harness import TINY, equal, save, scan, tally
from safetensors.numpy import save_file

TILE = ["--device", "tile"]

x = np.random.default_rng(0).normal(size=(7, 9001)).astype("f4")
x[1, :5], x[4, 100], x[6, -1] = 0, -np.inf, np.nan
tensors = {"single": x, "half": x.astype("f2"), "empty": x[:0], "scalar": x[:1, 0]}
save_file(tensors, "floats.safetensors")

expected = scan("floats.safetensors", status=1)
equal(expected["tensors"][-1]["first_bad"], 4 * 9001 + 100)
for machine, words in [
    ("ipu-mk2", []),
    (TINY, ["--machine", TINY, "--check"]),
    (TINY, ["--machine", TINY, "--piece-bytes", "25000"]),
]:
    report = scan("floats.safetensors", *TILE, *words, status=1)
    # The device that ran says this, not the command line.
    equal(report.pop("checked", False), "--check" in words)
    equal(report, {**expected, "device": "tile", "device_name": f"simulated {machine}"})


def scan_beside_f32(dtype, status):
    save_file({"a": np.ones(3, dtype), "b": np.ones(3, "f4")}, "m.safetensors")
    report = scan("m.safetensors", *TILE, status=status)
    equal([(found["name"], found["mean"]) for found in report["tensors"]], [("b", 1)])
    [omission] = report["not_scanned"]
    equal((omission["name"], omission["error"]), ("a", status == 2))
    return omission["message"].removeprefix("m.safetensors: tensor 'a': ")


LACKS = "which a tile machine lacks"
equal(scan_beside_f32("f8", status=2), f"holds f64, {LACKS}")
equal(scan_beside_f32(ml_dtypes.bfloat16, status=2), f"holds bf16, {LACKS}")
equal(scan_beside_f32("?", status=0), f"holds bool, whose statistics need f64, {LACKS}")

done = tally("scan", save("ids.npy", [1, 2], "i4"), *TILE, status=2)
equal(
    done.stdout,
    f"not scanned: ids.npy: holds i32, whose statistics need f64, {LACKS}\n"
    "scanned 0 tensors on tile (simulated ipu-mk2): 0 with NaN or Inf\n",
)
equal(
    done.stderr,
    "tally: error: nothing to scan: no tensor of f16 or f32 in 'ids.npy'\n",
)
