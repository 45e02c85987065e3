# RUN: %python %s %t
"""Checkpoints as PyTorch's users save them, and whole or cut off."""

from pathlib import Path

import torch
from harness import equal, fails, save, scan, tally, write, write_json
from safetensors import safe_open
from safetensors.torch import load_file, save_file, save_model

TYPES = {
    "bool": torch.bool,
    **{f"i{bits}": getattr(torch, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": getattr(torch, f"uint{bits}") for bits in (8, 16, 32, 64)},
    "f8e4m3fn": torch.float8_e4m3fn,
    "f8e5m2": torch.float8_e5m2,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}

# Every type, in shards with the index that Hugging Face's libraries write.
tensors = {name: torch.arange(6).reshape(2, 3).to(own) for name, own in TYPES.items()}
shards = {
    name: f"model-0000{1 + i % 2}-of-00002.safetensors" for i, name in enumerate(TYPES)
}
index = {"metadata": {"total_size": 0}, "weight_map": shards}
write_json("model/model.safetensors.index.json", index)
for shard in set(shards.values()):
    own = {name: tensors[name] for name in shards if shards[name] == shard}
    save_file(own, f"model/{shard}", metadata={"format": "pt"})
equal(
    {
        found["name"]: (found["dtype"], found["shape"], found["max"], found["zeros"])
        for found in scan("model/model.safetensors.index.json")["tensors"]
    },
    {name: (name, [2, 3], 1 if name == "bool" else 5, 1) for name in TYPES},
)

# PyTorch reads what Tally writes. Tied weights are in the metadata.
model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 3)).bfloat16()
model[1].weight = model[0].weight
save_model(model, "tied.safetensors")
tally("run", "scale_check", "tied.safetensors", "scale=2", "--out", "out")
saved, doubled = load_file("tied.safetensors"), load_file("out/x.safetensors")
equal(sorted(doubled), sorted(saved))
assert all(torch.equal(doubled[name], saved[name] * 2) for name in saved)
equal(safe_open("out/x.safetensors", "pt").metadata(), {"1.weight": "0.weight"})

# A float type that Tally lacks is an error, and the rest is still scanned.
for other in (torch.float8_e4m3fnuz, torch.float8_e8m0fnu, torch.float4_e2m1fn_x2):
    odd = torch.zeros(2, dtype=torch.uint8).view(other)
    save_file({"odd": odd, "u8": tensors["u8"]}, "odd.safetensors")
    report = scan("odd.safetensors", status=2)
    equal([found["name"] for found in report["tensors"]], ["u8"])
    assert "a float type that Tally cannot read" in report["not_scanned"][0]["message"]

torch.save(model.state_dict(), "model.pt")
fails("model.pt: is a zip archive, as torch.save writes", "run", "sum", "model.pt")
torch.save(model.state_dict(), "old.bin", _use_new_zipfile_serialization=False)
fails("old.bin: is a Python pickle", "run", "sum", "old.bin")

# A download may stop after any byte.
for path in ("tied.safetensors", save("turned.npy", tensors["f32"].T.numpy())):
    whole = Path(path).read_bytes()
    parts = [write(f"cut/{size}", whole[:size]) for size in range(len(whole))]
    omitted = scan(*parts, status=2)["not_scanned"]
    equal([entry["file"] for entry in omitted if "cut off" in entry["message"]], parts)
