"""Writes clean.npy and overflowed.npy: f16 gradients under a loss scale of 1024.

Usage: python3 examples/make_gradients.py FOLDER
"""

import math
import random
import struct
import sys
from pathlib import Path


def write_f16(path: Path, values: list[float]) -> None:
    header = repr({"descr": "<f2", "fortran_order": False, "shape": (len(values),)})
    # The format pads all that comes before the data to a multiple of 64 bytes.
    padded = f"{header:<117}\n".encode()
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(padded))
    path.write_bytes(start + padded + struct.pack(f"<{len(values)}e", *values))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)

    generator = random.Random(0)
    gradients = [1024 * generator.gauss(0, 0.01) for _ in range(100_000)]
    write_f16(folder / "clean.npy", gradients)
    gradients[54_321] = math.inf
    write_f16(folder / "overflowed.npy", gradients)


if __name__ == "__main__":
    main()
