# RUN: %python %s %t
"""`tally run` on .npy files: values, and the files that --out writes."""

import os

import ml_dtypes
import numpy as np
from harness import (
    EXAMPLES,
    KERNELS,
    equal,
    files_under,
    parse_json,
    run,
    same_array,
    save,
    tally,
)
from safetensors.numpy import load_file

x = np.random.default_rng(0).standard_normal((300, 700)).astype(np.float32)
x[1, 2] = np.inf
save("in/x.npy", x)
before = files_under("in")

results = run("scale_check", "in/x.npy", "scale=0.001", "--out", "100%/new/")
scaled = x * np.float32(0.001)
head = {"dtype": "f32", "shape": [300, 700], "head": scaled[0, :8].tolist()}
equal(results, {"x": head, "found": True, "overflowed": False})
equal(sorted(os.listdir("100%/new")), ["found.npy", "overflowed.npy", "x.npy"])
same_array(np.load("100%/new/x.npy"), scaled)
same_array(np.load("100%/new/found.npy"), np.array(True))
same_array(np.load("100%/new/overflowed.npy"), np.array(False))
equal(files_under("in"), before)

save("grads.npy", [1, 40000], "f2")
results = run(EXAMPLES / "unscale.mlir", "grads.npy", "inv_scale=2")
equal((results["grads"]["head"], results["found"]), ([2.0, "inf"], True))

# Files fill the tensor arguments in order, wherever the settings stand.
save("a.npy", [[10, 20]], "f8")
save("step=1.npy", [[1, 2]], "f4")
run(f"{KERNELS}:subtract", "bias=0.5", "a.npy", "--out", "two", "step=1.npy")
same_array(np.load("two/difference.npy"), np.array([[9.5, 18.5]]))
same_array(np.load("two/b.npy"), np.array([[-1, -2]], np.float32))

# A .npy cannot hold bf16.
words = [f"{KERNELS}:narrow", "step=1.npy", "axis=2", "accumulator=1"]
report = parse_json(tally("run", *words, "--out", "narrow", "--json").stdout)
equal(report["written"], ["narrow/y.safetensors"])
same_array(
    load_file("narrow/y.safetensors")["y"], np.array([[3, 5]], ml_dtypes.bfloat16)
)

save("x.npy", [2**24, 1], "f4")
equal(run("sum", "x.npy"), {"result": 2**24})
equal(run("sum", "x.npy", "accumulator=f64"), {"result": 2**24 + 1})

# Neither threads nor a schedule change a bit.
x[1, 2] = 0
save("x.npy", x)
total = run("sum", "x.npy", "--threads", "1")
assert abs(total["result"] - x.sum(dtype=np.float64)) < 1e-3, total
equal(run("sum", "x.npy", "--threads", "5"), total)
schedule = "#tally.schedule<step = [vector 3, unroll 3, loop 4], edge = [loop 10], "
equal(run("sum", "x.npy", "--schedule", schedule + "groups = 2>"), total)

report = parse_json(tally("run", "sum", "x.npy", "--device", "auto", "--json").stdout)
equal((report["device"], report["results"]), ("cpu", total))
