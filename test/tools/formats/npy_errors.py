# RUN: %python %s %t
"""A .npy that cannot be read is refused with its cause."""

import struct
from pathlib import Path

import ml_dtypes
import numpy as np
from harness import fails, save, write


def refused(message, contents):
    fails(f"bad.npy: {message}", "run", "sum", write("bad.npy", contents))


def with_header(text):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


def with_shape(text):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {text}}}")


def saved(array):
    return Path(save("saved.npy", array)).read_bytes()


good = saved(np.ones((2, 3), np.float32))
refused("is cut off: it has only 0 bytes", b"")
refused("is cut off: it has only 3 bytes", good[:3])
for size in (6, 9, 10, 127):
    refused(f"is cut off within its header, after {size} bytes", good[:size])
refused("is cut off: f32[2, 3] needs 24 bytes, but the file has 23", good[:-1])
refused("has 152 more bytes after its array, f32[2, 3]", good + good)
refused("has .npy version 4; Tally reads versions 1 to 3", good[:6] + b"\4" + good[7:])

refused("its header is damaged: expected '{' at 'descr'", with_header("descr"))
refused("its header is damaged: expected ''' at ''", with_header("{'descr"))
refused("its header has the unknown key 'strides'", with_header("{'strides': 1}"))
refused("its header lacks one of 'descr',", with_header("{'shape': ()}"))
refused(
    "its header is damaged: expected True or False at '0}'",
    with_header("{'fortran_order': 0}"),
)
refused("its header is damaged: expected a size at '-1,)}'", with_shape("(-1,)"))
refused("its header is damaged: expected a size", with_shape(f"({2**64},)"))
refused(f"the size of f32[{2**62}] overflows 64 bits", with_shape(f"({2**62},)"))
refused("has 65 dimensions; the limit is 64", with_shape(str((1,) * 65)))
refused(
    "has a header of 1048577 bytes; the limit is 1048576",
    b"\x93NUMPY\2\0" + struct.pack("<I", 2**20 + 1),
)

refused("holds a structured array", saved(np.zeros(2, "f4,i4")))
for dtype, message in [
    (np.complex64, "'c8', a float type that Tally cannot read"),
    (ml_dtypes.bfloat16, "'V2', raw bytes, as NumPy saves bf16 and fp8"),
    (object, "'O', pickled Python objects"),
    ("U3", "'U3', which is text"),
    ("M8[s]", "'M8[s]', which is dates or times"),
]:
    refused(f"has the NumPy type {message}", saved(np.zeros(2, dtype)))
