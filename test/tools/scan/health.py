# RUN: %python %s %t
"""`tally scan` agrees with NumPy for every type, whatever the size of a piece."""

import math

import numpy as np
from harness import DTYPES, equal, save, scan
from safetensors.numpy import save_file

random = np.random.default_rng(0)
tensors = {}
for name, dtype in DTYPES.items():
    x = random.uniform(0, 100, (7, 3001)).astype(dtype)
    x[1, :5] = 0
    if "f" in name:
        x[4, 100], x[5, 0], x[6, -1] = -np.inf, np.nan, np.inf
    tensors[name] = x
save_file(tensors, "all.safetensors")

report = scan("all.safetensors", status=1)
equal((report["device"], report["not_scanned"]), ("cpu", []))
equal([found["name"] for found in report["tensors"]], sorted(tensors))
for found in report["tensors"]:
    name = found["name"]
    x = tensors[name].astype(np.float64).ravel()
    finite = x[np.isfinite(x)]
    assert math.isclose(found["mean"], finite.mean(), rel_tol=1e-6), found
    assert math.isclose(found["norm"], np.linalg.norm(finite), rel_tol=1e-6), found
    expected = {
        "file": "all.safetensors",
        "name": name,
        "dtype": name,
        "shape": [7, 3001],
        "nan": np.isnan(x).sum(),
        "inf": np.isinf(x).sum(),
        "zeros": (x == 0).sum(),
        "first_bad": 4 * 3001 + 100 if "f" in name else -1,
        "min": finite.min(),
        "max": finite.max(),
    }
    equal(found, {**expected, "mean": found["mean"], "norm": found["norm"]})

# Pieces of one leaf, and of numbers of leaves that are not powers of two.
for size in ("1", "25000"):
    equal(scan("all.safetensors", "--piece-bytes", size, status=1), report)


def statistics(values, status):
    [found] = scan(save("x.npy", values, "f4"), status=status)["tensors"]
    return [found[key] for key in ("first_bad", "min", "max", "mean", "norm")]


equal(statistics([], status=0), [-1, "inf", "-inf", "nan", 0.0])
equal(statistics([np.nan], status=1), [0, "inf", "-inf", "nan", 0.0])
equal(statistics([-2, np.inf], status=1), [1, -2.0, -2.0, -2.0, 2.0])
equal(statistics(-2, status=0), [-1, -2.0, -2.0, -2.0, 2.0])
