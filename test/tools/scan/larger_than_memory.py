# RUN: %python %s %t
# UNSUPPORTED: asan
"""A scan takes memory for a piece, not for the file."""

import os
import subprocess

import numpy as np
from harness import entry, equal, parse_json, raw_safetensors

SIZE = 2**28
COUNT = SIZE // 8


def sparse_npy(path, dtype, count=COUNT):
    np.lib.format.open_memmap(path, "w+", dtype, (count,))[-1] = np.inf
    return path


def sparse_safetensors(path, tensors):
    size = SIZE // tensors
    header = {
        f"{i:03}": entry("F64", [size // 8], i * size, (i + 1) * size)
        for i in range(tensors)
    }
    with open(raw_safetensors(path, header), "r+b") as file:
        file.seek(SIZE - 8, os.SEEK_END)
        file.write(np.float64(np.inf).tobytes())
    return path


def peak_memory(path, count=COUNT):
    options = ["--json", "--device=cpu", "--threads=2", f"--piece-bytes={2**23}"]
    command = ["tally", "scan", path, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        tensors = parse_json(process.stdout.read())["tensors"]
        _, status, usage = os.wait4(process.pid, 0)
    os.remove(path)
    equal(os.waitstatus_to_exitcode(status), 1)
    equal(sum(tensor["zeros"] for tensor in tensors), count - 1)
    equal(tensors[-1]["first_bad"], count // len(tensors) - 1)
    return usage.ru_maxrss * 1024


least = peak_memory(sparse_npy("small.npy", "<f8", 1), 1)
for path in [
    sparse_npy("little.npy", "<f8"),
    sparse_npy("big.npy", ">f8"),
    sparse_safetensors("many.safetensors", 128),
]:
    growth = peak_memory(path) - least
    assert growth < SIZE // 4, (path, growth)
