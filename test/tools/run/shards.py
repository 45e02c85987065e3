# RUN: %python %s %t
"""`tally run` takes a sharded checkpoint as one list."""

import os

import numpy as np
from harness import entry, equal, fails, raw_safetensors, run, same_array, write_json
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

INDEX = "model/model.safetensors.index.json"

random = np.random.default_rng(0)
tensors = {name: random.standard_normal(3000, np.float32) for name in "abc"}
shards = {"a": "x.safetensors", "b": "2.safetensors", "c": "x.safetensors"}
write_json(INDEX, {"weight_map": shards})
for shard in set(shards.values()):
    own = {name: tensors[name] for name in shards if shards[name] == shard}
    save_file(own, f"model/{shard}", metadata={"format": "pt"})
save_file(tensors, "whole.safetensors")

# The order of the names decides the bits, not that of the shards.
equal(run("sum", INDEX), run("sum", "whole.safetensors"))
run("scale_check", INDEX, "scale=2", "--out", "out")
written = load_file("out/x.safetensors")
equal(sorted(written), sorted(tensors))
for name, tensor in tensors.items():
    same_array(written[name], tensor * 2)
equal(safe_open("out/x.safetensors", "np").metadata(), {"format": "pt"})
fails(
    "would replace the input model/x.safetensors",
    *["run", "scale_check", INDEX, "scale=2", "--out", "model"],
)

raw_safetensors("model/odd.safetensors", {"d": entry("C64", [0], 0, 0)})
for shard, message in [
    ("gone.safetensors", f"{INDEX}: model/gone.safetensors: cannot read"),
    ("2.safetensors", f"model/2.safetensors: lacks tensor 'd', which {INDEX} puts"),
    ("odd.safetensors", f"{INDEX}: tensor 'd': has the type 'C64'"),
]:
    write_json(INDEX, {"weight_map": shards | {"d": shard}})
    fails(message, "run", "sum", INDEX)

# What a file holds counts for more than its name.
os.link("whole.safetensors", "whole.json")
equal(run("sum", "whole.json"), run("sum", "whole.safetensors"))
