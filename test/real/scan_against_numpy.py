"""Checks every field of `tally scan --json` on a checkpoint against NumPy."""

import argparse
import json
import math
import subprocess
import sys
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

# A sum by Tally's tree is off by at most about u * log2(n) * sum(|x|), so
# these hold up to 2^32 elements.
F32_TOLERANCE = 32 * 2.0**-24
F64_TOLERANCE = 32 * 2.0**-53


def dtype_name(dtype: np.dtype[Any]) -> str:
    if dtype == np.bool_:
        return "bool"
    if dtype == ml_dtypes.bfloat16:
        return "bf16"
    return f"{dtype.kind}{dtype.itemsize * 8}"


def relative_error(actual: float, expected: float, scale: float) -> float:
    if actual == expected or (math.isnan(actual) and math.isnan(expected)):
        return 0.0
    error = abs(actual - expected) / scale if scale > 0 else math.inf
    return math.inf if math.isnan(error) else error


def compare(
    found: dict[str, Any], tensor: NDArray[Any]
) -> tuple[list[str], dict[str, float]]:
    """Returns the fields that are wrong, and the errors of the rounded ones."""
    x = tensor.astype(np.float64).ravel()
    is_finite = np.isfinite(x)
    finite = x[is_finite]
    exact = {
        "dtype": dtype_name(tensor.dtype),
        "shape": list(tensor.shape),
        "nan": int(np.isnan(x).sum()),
        "inf": int(np.isinf(x).sum()),
        "zeros": int((x == 0).sum()),
        "first_bad": -1 if is_finite.all() else int(is_finite.argmin()),
        "min": float(finite.min()) if finite.size else "inf",
        "max": float(finite.max()) if finite.size else "-inf",
    }
    mean = float(finite.mean()) if finite.size else math.nan
    magnitude = float(np.abs(finite).mean()) if finite.size else 0.0
    norm = math.sqrt(np.square(finite).sum())
    errors = {
        "mean, relative to mean(|x|)": relative_error(
            float(found["mean"]), mean, magnitude
        ),
        "norm": relative_error(float(found["norm"]), norm, norm),
    }

    in_f32 = exact["dtype"] in ("f16", "bf16", "f32")
    tolerance = F32_TOLERANCE if in_f32 else F64_TOLERANCE
    wrong = [
        f"{key} is {found[key]}, not {value}"
        for key, value in exact.items()
        if found[key] != value
    ]
    wrong += [
        f"{key} is off by {error:.3g}"
        for key, error in errors.items()
        if error > tolerance
    ]
    # Only reported: where the elements cancel, no bound holds.
    errors["mean, relative to itself"] = relative_error(
        float(found["mean"]), mean, abs(mean)
    )
    return wrong, errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tally", help="the tally program")
    parser.add_argument("checkpoint", help="a .safetensors file")
    parser.add_argument("device", choices=["cpu", "cuda", "tile"])
    options = parser.parse_args()

    words = ["scan", options.checkpoint, "--json", "--device", options.device]
    done = subprocess.run([options.tally, *words], stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"tally scan ended with status {done.returncode}")
    report = json.loads(done.stdout)
    tensors = load_file(options.checkpoint)
    listed = [(found["file"], found["name"]) for found in report["tensors"]]
    if listed != [(options.checkpoint, name) for name in sorted(tensors)]:
        sys.exit("tally scan did not list the checkpoint's tensors, sorted by name")

    failures = []
    worst: dict[str, tuple[float, str]] = {}
    for found in report["tensors"]:
        name = found["name"]
        wrong, errors = compare(found, tensors[name])
        failures += [f"{name}: {message}" for message in wrong]
        for key, error in errors.items():
            worst[key] = max(worst.get(key, (0.0, "")), (error, name))
    if done.returncode != any(t["nan"] or t["inf"] for t in report["tensors"]):
        failures.append(f"the exit status is {done.returncode}")
    if report["device"] != options.device:
        failures.append(f"it ran on {report['device']}")

    elements = sum(tensor.size for tensor in tensors.values())
    print(f"{len(tensors)} tensors, {elements} elements, on {report['device_name']}")
    for key, (error, name) in worst.items():
        print(f"worst relative error of {key}: {error:.3g} ({name})")
    if failures:
        sys.exit("\n".join(failures))
    print("every other field is exact")


if __name__ == "__main__":
    main()
