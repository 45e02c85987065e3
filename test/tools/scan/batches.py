# RUN: %python %s %t
"""A tensor's statistics do not depend on the batch or the pieces that it is in."""

import numpy as np
from harness import equal, run, save, scan
from safetensors.numpy import save_file

random = np.random.default_rng(0)
tensors = {
    f"t{i:04}": random.normal(size=random.integers(0, 40)).astype(["f2", "f4"][i % 2])
    for i in range(3000)
}
tensors["t1501"] = random.normal(size=(50, 101)).astype("f4")
tensors["t1501"][49, 3] = np.nan
save_file(tensors, "many.safetensors")

whole = scan("many.safetensors", status=1)
equal(scan("many.safetensors", "--piece-bytes", "5000", status=1), whole)
equal(
    [(found["name"], found["max"]) for found in whole["tensors"]],
    [(name, np.nanmax(x) if x.size else "-inf") for name, x in tensors.items()],
)

alone = run("health", save("alone.npy", tensors["t1501"]))
save("fortran.npy", np.asfortranarray(tensors["t1501"]))
for found in [
    whole["tensors"][1501],
    *scan("fortran.npy", status=1)["tensors"],
    *scan("fortran.npy", "--piece-bytes", "5000", status=1)["tensors"],
]:
    equal({field: found[field] for field in alone}, alone)
