# RUN: %python %s %t
"""`tally run --device tile`, on any machine and mapping, gives the CPU's bits."""

import numpy as np
from harness import EXAMPLES, TINY, equal, run, same_array, save, tally, write_json

TILE = ["--device", "tile"]
CHECKED = [*TILE, "--machine", TINY, "--check"]

small = save("small.npy", [1.5, -2, 4], "f4")
equal(
    tally("run", "sum", small, "init=100", *TILE).stdout,
    "device: tile (simulated ipu-mk2)\nresult = 103.5\n",
)
equal(
    tally("run", "argmin", small, *TILE, "--machine", "ipu-mk1").stdout,
    "device: tile (simulated ipu-mk1)\nresult = 1\n",
)
assert tally("run", "sum", small, "--device", "auto").stdout.startswith("device: cpu")

# More than the machine holds at once.
values = np.random.default_rng(0).normal(size=100_003).astype("f2")
values[-1] = np.inf
unscale = [EXAMPLES / "unscale.mlir", save("grads.npy", values), "inv_scale=0.5"]
equal(run(*unscale, *CHECKED, "--out", "out")["found"], True)
same_array(np.load("out/grads.npy"), (values.astype("f4") * 0.5).astype("f2"))

x = save("x.npy", np.random.default_rng(1).normal(size=(3, 1000)), "f4")
mapping = write_json("m.json", [[[0, 7], [2000, 3000]], [], [[7, 2000]]])
for kernel in ("var", "argmax"):
    expected = run(kernel, x)
    equal(run(kernel, x, *TILE), expected)
    equal(run(kernel, x, *CHECKED, "--mapping", mapping), expected)
