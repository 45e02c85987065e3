# RUN: %python %s %t
"""`tally run` names a wrong argument before it writes anything."""

import os

import numpy as np
from harness import EXAMPLES, KERNELS, fails, save
from safetensors.numpy import save_file


def refused(message, *words):
    fails(message, "run", *words, "--out", "out")
    assert not os.path.exists("out")


x = save("x.npy", np.ones((2, 3), "f4"))
save("turned.npy", np.ones((3, 2), "f4"))
save("wide.npy", np.ones((2, 3), "f8"))
one, mixed = "one.safetensors", "mixed.safetensors"
save_file({"w": np.ones(2, "f4")}, one)
save_file({"w": np.ones(2, "f4"), "z": np.ones(2, "i8")}, mixed)

refused("'x.npy' is neither a .mlir file nor a library kernel", x)
refused("run needs a .npy or .safetensors file", "sum")
refused("sum takes 1 file (x), but was given 2", "sum", x, x)
refused("combine_sum takes 2 files (a, b), but was given 1", "combine_sum", x)
refused("argument 'b' is a tensor: give its file", "combine_sum", x, "b=x.npy")
refused("wide.npy: holds f64, but argument 'b' takes f32", "combine_sum", x, "wide.npy")
refused(
    "x.npy: holds f32, but argument 'grads' takes f16",
    *[EXAMPLES / "unscale.mlir", x, "inv_scale=1"],
)
refused(
    "with a=x.npy, b=turned.npy: combine_sum: argument 'b' has shape [3, 2]",
    *["combine_sum", x, "turned.npy"],
)

refused("scale_check needs argument 'scale': add scale=VALUE", "scale_check", x)
refused(
    "scale_check has no argument 'scal'; its scalars are: scale, found, overflowed",
    *["scale_check", x, "scal=2"],
)
refused("norm has no argument 'init'; it takes no scalars", "norm", x, "init=1")
refused("init= is given twice", "sum", x, "init=1", "init=2")
refused("run does not take dtype=", "sum", x, "dtype=f16")
refused(
    "accumulator= is for library kernels",
    *[f"{KERNELS}:subtract", "wide.npy", x, "accumulator=f64"],
)
refused("each: 'all' is neither true nor false", "sum", one, "each=all")

refused(
    f"{mixed}: holds 2 tensors, but pairing it with x.npy needs one array",
    *["combine_sum", x, mixed],
)
for pair in ([one, mixed], [mixed, one]):
    refused(
        f"{mixed}: tensor 'z': has no tensor of that name in {one}",
        *["combine_sum", *pair],
    )
refused(
    f"{mixed}: tensor 'z': scale_check takes floats", "scale_check", mixed, "scale=2"
)
refused(
    f"{mixed}: tensor 'z': argument 'init': '0.5' is not a whole number",
    *["sum", mixed, "init=0.5", "each=true"],
)

refused("cannot use a GPU: ", "sum", x, "--device", "cuda")
refused("expected a #tally.schedule", "sum", x, "--schedule", "1")
