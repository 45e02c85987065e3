# RUN: %python %s %t
"""Every way of storing an array in a .npy gives the same elements."""

import struct

import numpy as np
from harness import DTYPES, equal, run, same_array, save, scan, tally, write


def read_back(path):
    tally("run", "combine_max", path, path, "--out", "out")
    return np.load("out/result.npy")


random = np.random.default_rng(0)

# Each type, big-endian and in Fortran order at once.
for name, dtype in DTYPES.items():
    if name != "bf16":
        x = random.integers(-100, 100, (3, 1, 5, 7)).astype(dtype)
        stored = np.asfortranarray(x.astype(x.dtype.newbyteorder(">")))
        same_array(read_back(save("x.npy", stored)), x)

# Elements are numbered in row-major order, so even the rounding is the same.
x = random.standard_normal((37, 11, 13)).astype("<f4")
x[2, 3, 4] = np.nan
x[30, 0, 0] = np.inf
forms = {"c": x, "fortran": np.asfortranarray(x), "big": x.astype(">f4")}
paths = []
for form, array in forms.items():
    for version in (1, 2, 3):
        paths.append(f"{form}{version}.npy")
        with open(paths[-1], "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
tensors = scan(*paths, status=1)["tensors"]
equal([tensor["file"] for tensor in tensors], paths)
equal(tensors[0]["first_bad"], 2 * 11 * 13 + 3 * 13 + 4)
for tensor in tensors:
    equal({**tensor, "file": "c1.npy", "name": "c1"}, tensors[0])

for shape in [(), (0,), (3, 0, 2), (1,) * 64]:
    x = np.full(shape, 2.5, np.float32)
    same_array(read_back(save("x.npy", x)), x)
    equal(run("sum", "x.npy"), {"result": 2.5 * x.size})

# Other writers order, quote and pad the header in their own ways.
for header in [
    b"{'descr': '<i4', 'fortran_order': False, 'shape': (1L, 3L), }\n",
    b'{"shape":(1,3),"fortran_order":False,"descr":"=i4"}',
    b"{ 'fortran_order' : True , 'descr' : 'i4' , 'shape' : ( 1 , 3 , ) }  \n",
]:
    x = np.array([[1, -2, 3]], np.int32)
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header))
    same_array(read_back(write("x.npy", start + header + x.tobytes())), x)

# The longest header.
header = b"{'descr': '<i4', 'fortran_order': False, 'shape': (1, 3)}".ljust(2**20)
start = b"\x93NUMPY\2\0" + struct.pack("<I", len(header))
same_array(read_back(write("x.npy", start + header + x.tobytes())), x)

# Big-endian elements are swapped for settings too, and a piece at a time.
x = np.arange(6000).reshape(2, 3000)
offsets = save("offsets.npy", [0, 2, 5], ">i4")
sums = run("sum", save("x.npy", x, ">i2"), f"offsets={offsets}")
equal(sums["result"]["values"], [1, 9])
whole = scan(save("x.npy", x, "<f8"))
for stored in (x.astype(">f8"), np.asfortranarray(x, ">f8")):
    equal(scan(save("x.npy", stored), "--piece-bytes=10000"), whole)

# Any byte but zero is true.
save("x.npy", np.array([0, 1, 2, 255], np.uint8).view(np.bool_))
equal(run("sum", "x.npy"), {"result": 3})
