# RUN: %python %s %t
"""`tally run` with axes, segments, broadcasting and a scalar for each row."""

import ml_dtypes
import numpy as np
from harness import equal, fails, run, same_array, save
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

# Small integers, whose sums are exact in any order.
x = np.random.default_rng(0).integers(-9, 9, (3, 11, 5)).astype("f4")
save("x.npy", x)
save("fortran.npy", np.asfortranarray(x))

# JSON has every row, and not just the first few.
values = x.sum((0, 2)).tolist()
expected = {"result": {"dtype": "f32", "shape": [11], "values": values}}
equal(run("sum", "x.npy", "axis=0,2"), expected)
equal(run("sum", "fortran.npy", "axis=-1,0"), expected)
equal(run("sum", "x.npy", "axis=0,2", "--device", "tile"), expected)
equal(run("sum", "x.npy", "axis=0,1,2"), {"result": x.sum()})

init = np.arange(5, dtype="f4")
run("sum", "x.npy", "axis=1", f"init={save('init.npy', init)}", "--out", "out")
same_array(np.load("out/result.npy"), x.sum(1) + init)

offsets = save("offsets.npy", [2, 2, 9, 160], "i4")
flat = x.ravel()
equal(
    run("sum", "x.npy", f"offsets={offsets}", "init=1")["result"]["values"],
    [1, flat[2:9].sum() + 1, flat[9:160].sum() + 1],
)
# A new tensor is zero outside the segments.
run("combine_sum", "x.npy", "x.npy", f"offsets={offsets}", "--out", "out")
same_array(np.load("out/result.npy").ravel(), np.pad(2 * flat[2:160], (2, 5)))

run("combine_sum", save("column.npy", x[0, :, :1]), "fortran.npy", "--out", "out")
same_array(np.load("out/result.npy"), x[0, :, :1] + x)

run("scale_check", "fortran.npy", "scale=2", "--out", "out")
same_array(np.load("out/x.npy"), x * 2)

# A list of one tensor is an array, which is how bf16 has axes.
save_file({"w": x.astype(ml_dtypes.bfloat16)}, "w.safetensors", metadata={"a": "b"})
run("scale_check", "w.safetensors", "axis=1", "scale=init.npy", "--out", "half")
same_array(load_file("half/x.safetensors")["w"], (x * init).astype(ml_dtypes.bfloat16))
equal(safe_open("half/x.safetensors", "np").metadata(), {"a": "b"})
same_array(np.load("half/found.npy"), np.zeros((3, 5), bool))

save_file({"a": x, "b": x}, "two.safetensors")
for message, *words in [
    ("have no axis 3", "x.npy", "axis=3"),
    ("axis 2 is named twice", "x.npy", "axis=2,-1"),
    ("axis= takes numbers such as 0,2 or -1, not '0;1'", "x.npy", "axis=0;1"),
    ("axis= and offsets= are two ways", "x.npy", "axis=0", f"offsets={offsets}"),
    ("holds 2 tensors, but axis= needs one array", "two.safetensors", "axis=0"),
    ("gone.npy: cannot read", "x.npy", "offsets=gone.npy"),
    ("offsets=init.npy: sum: the array of offsets", "x.npy", "offsets=init.npy"),
    ("offsets", "x.npy", f"offsets={save('falling.npy', [5, 3])}"),
    ("but the rows have shape [3, 11]", "x.npy", "axis=2", "init=init.npy"),
    ("holds i32, but argument 'init' takes f32", "x.npy", f"init={offsets}"),
]:
    fails(message, "run", "sum", *words)
fails(
    "would replace the input",
    *["run", "sum", "x.npy", "axis=1", f"init={save('out/result.npy', init)}"],
    *["--out", "out"],
)
