# RUN: %python %s %t
"""`tally scan` follows a shard index, and holds the shards to it."""

import json
import os

import numpy as np
from harness import equal, scan, write
from safetensors.numpy import save_file

INDEX = "model/model.safetensors.index.json"


def write_index(shards, encoding="utf-8"):
    text = json.dumps({"metadata": {"total_size": 24}, "weight_map": shards})
    write(INDEX, text.encode(encoding))


def outcome(*paths, status):
    report = scan(*paths, status=status)
    return (
        [(tensor["name"], tensor["max"]) for tensor in report["tensors"]],
        [entry["message"] for entry in report["not_scanned"]],
    )


shards = {"a": "1.safetensors", "b": "1.safetensors", "c": "parts/2.data"}
everything = [("a", 1.0), ("b", 2.0), ("c", 3.0)]
os.makedirs("model/parts")
save_file({"a": np.array(1.0), "b": np.array(2.0)}, "model/1.safetensors")
save_file({"c": np.array(3.0)}, "model/parts/2.data")

for encoding in ("utf-8", "utf-8-sig"):
    write_index(shards, encoding)
    for paths in ([INDEX], ["model"], [INDEX, "model", "model/1.safetensors"]):
        equal(outcome(*paths, status=0), (everything, []))

write_index({**shards, "d": "3.safetensors", "e": "3.safetensors"})
missing = f"is a missing shard of {INDEX}: No such file or directory"
equal(
    outcome(INDEX, "model", status=2),
    (everything, [f"model/3.safetensors: {missing}"]),
)

write_index({**shards, "d": "1.safetensors"})
lacking = f"model/1.safetensors: lacks tensor 'd', which {INDEX} puts there"
equal(outcome("model", status=2), (everything, [lacking]))

for contents, message in [
    (b"{}", "is not a shard index: it has no 'weight_map' object"),
    (b"[]", "is not a JSON object"),
    (b'{"weight_map": {"a": 1}}', "tensor 'a': needs the name of a shard"),
    (b'{"weight_map": {"a": "1", "a": "2"}}', "'a' appears twice"),
    (b'{"weight_map": {"a"', "is not valid JSON, and looks cut off"),
    (b"", "is not valid JSON, and looks cut off"),
    (b'{"weight_map": {"a"}}', "is not valid JSON: "),
    (b'{"weight_map": {"a": "1.safetensors\\u0000"}}', "tensor 'a': needs the name"),
    (b"version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer"),
]:
    tensors, [error] = outcome(write(INDEX, contents), "model/1.safetensors", status=2)
    equal(tensors, everything[:2])
    assert error.startswith(f"{INDEX}: {message}"), error

os.truncate(write("data.json", b"["), 10**8 + 1)
equal(
    outcome("data.json", status=2),
    ([], ["data.json: has 100000001 bytes; the limit for JSON is 100000000"]),
)
os.remove("data.json")
