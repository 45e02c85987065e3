# RUN: %python %s %t
"""`tally run` on .safetensors files, with each=true, gives a result for each tensor."""

import os

import ml_dtypes
import numpy as np
from harness import KERNELS, equal, fails, run, run_each, same_array, save
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

grads = {
    "layer.2": np.array([[1, np.nan]], np.float32),
    "layer.10": np.array([1, 40000], np.float16),
    "bias": np.array([3, -4], ml_dtypes.bfloat16),
    "unused": np.zeros(0, np.float32),
}
save_file(grads, "grads.safetensors", metadata={"step": "7"})

equal(
    run_each("norm", "grads.safetensors"),
    [
        ("bias", {"result": 5.0}),
        ("layer.10", {"result": 40000.0}),
        ("layer.2", {"result": "nan"}),
        ("unused", {"result": 0.0}),
    ],
)

# Scalar results are stacked in the order of the names.
run_each("scale_check", "grads.safetensors", "scale=2", "--out", "out")
equal(sorted(os.listdir("out")), ["found.npy", "overflowed.npy", "x.safetensors"])
same_array(np.load("out/found.npy"), np.array([False, False, True, False]))
same_array(np.load("out/overflowed.npy"), np.array([False, True, False, False]))
with safe_open("out/x.safetensors", "np") as written, np.errstate(over="ignore"):
    equal(written.metadata(), {"step": "7"})
    equal(sorted(written.keys()), sorted(grads))
    for name, tensor in grads.items():
        same_array(written.get_tensor(name), tensor + tensor)

# Scalars of several types cannot be stacked, so they keep their names.
run_each("max", "grads.safetensors", "--out", "out")
largest = load_file("out/result.safetensors")
same_array(largest["bias"], np.array(3, ml_dtypes.bfloat16))
same_array(largest["layer.10"], np.array(40000, np.float16))
same_array(largest["unused"], np.array(-np.inf, np.float32))

# Files pair up by name, and an argument in place keeps its own metadata.
a = {"p": np.array([10.0]), "q": np.array([20.0, 30.0])}
b = {"q": np.array([2, 3], np.float32), "p": np.array([1], np.float32)}
save_file(a, "a.safetensors", metadata={"from": "a"})
save_file(b, "b.safetensors", metadata={"from": "b"})
run_each(f"{KERNELS}:subtract", "a.safetensors", "b.safetensors", "--out", "out")
for name in a:
    same_array(load_file("out/difference.safetensors")[name], a[name] - b[name])
    same_array(load_file("out/b.safetensors")[name], -b[name])
equal(safe_open("out/b.safetensors", "np").metadata(), {"from": "b"})

# Integers mix with floats, and each tensor gives the bits that it gives alone.
random = np.random.default_rng(0)
mixed = {
    f"t{i}": (random.normal(size=1100 + i) * 1000).astype(dtype)
    for i, dtype in enumerate(["f4", "i8", "f8", "f4", "i8", "f8"])
}
save_file(mixed, "mixed.safetensors")
equal(
    run_each("sum", "mixed.safetensors"),
    [(name, run("sum", save("alone.npy", x))) for name, x in mixed.items()],
)

# A file gives a scalar for each tensor, whatever their types.
scales = save("scales.npy", [1, 0.5, 2, 3], "f4")
equal(
    [
        results["x"]["head"]
        for _, results in run_each(
            "scale_check", "grads.safetensors", f"scale={scales}"
        )
    ],
    [[3, -4], [0.5, 20000], [2, "nan"], []],
)
fails(
    "has the shape [3], but each=true needs one value, or one for each of 4 tensors",
    *["run", "scale_check", "grads.safetensors", "each=true"],
    f"scale={save('few.npy', [1, 2, 3], 'f4')}",
)
