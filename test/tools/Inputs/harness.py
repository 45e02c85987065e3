"""Calls `tally` as a script would. Importing this enters an empty folder."""

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
KERNELS = Path(__file__).resolve().parent / "kernels.mlir"
TINY = "ipu<tiles = 4, workers = 6, memory = 32768, reserve = 4096>"

DTYPES = {
    "bool": np.bool_,
    "i8": np.int8,
    "u8": np.uint8,
    "i16": np.int16,
    "u16": np.uint16,
    "i32": np.int32,
    "u32": np.uint32,
    "i64": np.int64,
    "u64": np.uint64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}

shutil.rmtree(sys.argv[1], ignore_errors=True)
os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])


def equal(actual, expected):
    assert actual == expected, f"\n     got {actual!r}\nexpected {expected!r}"


def same_array(actual, expected):
    equal((actual.dtype, actual.shape), (expected.dtype, expected.shape))
    assert actual.tobytes() == expected.tobytes(), (actual, expected)


def tally(*words, status=0, **options):
    """Checks the exit status, and that only an error writes to stderr."""
    command = ["tally", *map(os.fspath, words)]
    if command[1:2] in (["run"], ["scan"]) and "--device" not in command:
        command.insert(2, "--device=cpu")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run(command, encoding="utf-8", check=False, **options)
    assert done.returncode == status, done
    assert bool(done.stderr) == (status == 2), done
    return done


def fails(message, *words, **options):
    """Checks for one error that contains `message`, and for no other output."""
    done = tally(*words, status=2, **options)
    assert done.stderr.startswith("tally: error: "), done
    assert done.stderr.count("tally: error: ") == 1, done
    assert message in done.stderr, (message, done)
    assert not done.stdout, done


def fails_exactly(message, *words):
    done = tally(*words, status=2)
    equal((done.stdout, done.stderr), ("", f"tally: error: {message}\n"))


def parse_json(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def run(*words):
    """The results for an array or a whole list."""
    return parse_json(tally("run", "--json", *words).stdout).get("results")


def run_each(*words):
    """The results for each tensor of a list, as (name, results)."""
    report = parse_json(tally("run", "--json", *words, "each=true").stdout)
    return [(tensor["name"], tensor["results"]) for tensor in report["tensors"]]


def scan(*words, status=0):
    """The report. Each error in it must be on stderr too, once."""
    done = tally("scan", "--json", *words, status=status)
    report = parse_json(done.stdout)
    errors = [entry["message"] for entry in report["not_scanned"] if entry["error"]]
    equal(done.stderr, "".join(f"tally: error: {error}\n" for error in errors))
    return report


def write(path, contents):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(contents)
    return path


def write_json(path, value):
    return write(path, json.dumps(value).encode())


def save(path, values, dtype=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.asarray(values, dtype))
    return path


def entry(dtype, shape, begin, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def raw_safetensors(path, header, data=b""):
    """Writes a header as given: bytes, or an object to spell as JSON."""
    if not isinstance(header, bytes):
        header = json.dumps(header).encode()
    return write(path, struct.pack("<Q", len(header)) + header + data)


def files_under(folder):
    return {str(p): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}
