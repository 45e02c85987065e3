# RUN: %python %s %t
"""A damaged .safetensors is refused with its cause, and the tensor at fault."""

import json
from pathlib import Path

from harness import entry, fails, raw_safetensors, tally, write


def refused(message, header, size=4):
    path = raw_safetensors("bad.safetensors", header, bytes(size))
    fails(f"bad.safetensors: {message}", "run", "sum", path)


def refused_entry(message, value):
    refused(f"tensor 'w': {message}", {"w": value})


one = entry("F32", [1], 0, 4)
refused_entry(
    "f32[1000, 1000] needs 4000000 bytes, but its data_offsets span 4",
    entry("F32", [1000, 1000], 0, 4),
)
done = tally("scan", "bad.safetensors", status=2)
assert "bad.safetensors: tensor 'w': f32[1000, 1000] needs" in done.stderr, done
refused_entry("u8[] needs 1 byte, but its data_offsets span 4", entry("U8", [], 0, 4))
# Modulo 2^64, this size would be 4.
refused_entry(
    f"the size of f32[{2**62 + 1}] overflows 64 bits", entry("F32", [2**62 + 1], 0, 4)
)
for shape in ([-1], [1.5], ["1"], [2**64], [2**70], 1, None):
    refused_entry("needs 'shape', a list of whole numbers", {**one, "shape": shape})
refused_entry("has 65 dimensions; the limit is 64", {**one, "shape": [1] * 65})
refused_entry("needs 'data_offsets'", {"dtype": "F32", "shape": [1]})
refused_entry("needs 'data_offsets'", entry("F32", [1], -4, 0))
for offsets in ([4, 0], [0], [0, 4, 8]):
    refused_entry(
        f"its data_offsets {offsets} are not a start and an end",
        {**one, "data_offsets": offsets},
    )
refused_entry("needs 'dtype'", {**one, "dtype": 4})
refused_entry("needs 'dtype'", [])
for name in ("F8_E8M0", "F4", "C64"):
    refused_entry(
        f"has the type '{name}', a float type that Tally cannot read",
        {**one, "dtype": name},
    )
refused_entry("has the type 'Q4', which Tally does not know", {**one, "dtype": "Q4"})

refused(
    "is cut off: tensor 'w' ends at byte 4 of the data, but the file has 3",
    {"w": one},
    size=3,
)
refused(
    f"is cut off: tensor 'w' ends at byte {2**64 - 1}",
    {"w": entry("F32", [1], 2**64 - 5, 2**64 - 1)},
)
refused("tensor 'b' overlaps tensor 'a'", {"a": one, "b": one})
refused("tensor 'a' overlaps tensor 'b'", {"a": entry("U8", [1], 3, 4), "b": one})
refused("has a gap of 3 bytes before tensor 'w'", {"w": entry("U8", [1], 3, 4)})
refused("has 1 more byte after its last tensor", {"w": one}, size=5)
# Only zeros are padding.
raw_safetensors("gap.safetensors", {"w": one}, bytes(7) + b"\1")
fails("has 4 more bytes after its last tensor", "run", "sum", "gap.safetensors")

text = json.dumps(one)
refused("its header: 'w' appears twice", f'{{"w": {text}, "\\u0077": {text}}}'.encode())
refused("its header: is not valid JSON", b'{"w": ')
refused("its header: is not valid JSON", b'{"w\\')
refused("its header: is not valid JSON", b'{"\xff": 1}')
refused("its header: nests more than 64 levels deep", b'{"w": ' + b"[" * 10**6)

whole = Path(raw_safetensors("whole.safetensors", {"w": one}, bytes(4))).read_bytes()
write("part.safetensors", whole[:20])
fails("is cut off within its header, after 20 bytes", "run", "sum", "part.safetensors")
write("huge.safetensors", (10**8 + 1).to_bytes(8, "little") + b'{"w": ')
fails(
    "has a header of 100000001 bytes; the limit is 100000000",
    *["run", "sum", "huge.safetensors"],
)
