# RUN: %python %s %t
"""`tally run` takes all tensors of a .safetensors file as one row."""

import os

import ml_dtypes
import numpy as np
from harness import equal, fails, parse_json, run, same_array, tally
from safetensors.numpy import load_file, save_file


def saved(**tensors):
    save_file(tensors, "list.safetensors")
    return "list.safetensors"


grads = {
    "a": np.array([[2, 4]], np.float16),
    "b": np.zeros(0, np.float32),
    "c": np.array([-4, 8], ml_dtypes.bfloat16),
}
equal(run("norm", saved(**grads)), {"result": 10})
equal(run("argmax", saved(**grads), "each=false"), {"result": 3})
equal(run("norm", saved()), {"result": 0})

# The kernel has the narrowest type that holds every value.
for types, widest in [("f2 f4", "f4"), ("u1 i1", "i2"), ("? u2", "u2")]:
    a, b = (np.ones(1, name) for name in types.split())
    run("max", saved(a=a, b=b), "--out", "max")
    same_array(np.load("max/result.npy"), np.array(1, widest))
for other, names in [("f4", "u64, f32"), ("i1", "i8, u64")]:
    fails(
        f"a list of {names} has no one type for its result; each=true",
        *["run", "sum", saved(a=np.ones(1, "u8"), b=np.ones(1, other))],
    )

# A new tensor has its input's type.
run("combine_sum", saved(**grads), "list.safetensors", "--out", "sums")
for name, tensor in load_file("sums/result.safetensors").items():
    same_array(tensor, grads[name] * grads[name].dtype.type(2))

clip = ["unscale_clip", "list.safetensors", "inv_scale=0.5", "max_norm=2.5"]
report = parse_json(tally("run", *clip, "--json", "--out", "out").stdout)
equal(report["results"], {"found": False, "norm": 5, "bad_tensor": -1, "bad_index": -1})
equal(
    [(tensor["name"], tensor["results"]["x"]["head"]) for tensor in report["tensors"]],
    [("a", [0.5, 1]), ("b", []), ("c", [-1, 2])],
)
equal(len(os.listdir("out")), 5)
same_array(np.load("out/norm.npy"), np.array(5, "f4"))
same_array(load_file("out/x.safetensors")["a"], np.array([[0.5, 1]], "f2"))

grads["c"][1] = np.inf
saved(**grads)
results = run(*clip, "--out", "out")
equal([results[name] for name in ("found", "bad_tensor", "bad_index")], [True, 2, 1])
for name, tensor in load_file("out/x.safetensors").items():
    same_array(tensor, grads[name])
fails("'max_norm' must not be negative", "run", *clip[:3], "max_norm=-1")
