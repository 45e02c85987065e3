"""Writes a folder of seeds for each fuzzer. Usage: seeds.py FOLDER

A seed's name says whether it is good, bad or either. `tally` and `tally-opt` must
be on the PATH.
"""

import io
import json
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

ROOT = Path(__file__).resolve().parents[3]


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def npy(array, version=(1, 0)):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_size(header):
    return struct.pack("<Q", len(header)) + header


def files():
    x = np.arange(6).reshape(2, 1, 3)
    tensors = {"a\U00020000": x.astype("f2"), "b": x[:0], "c": np.array(True)}
    shards = {"a": "1.safetensors", "b": "parts/2.safetensors"}
    yield "good", npy(x.astype("<f4"))
    yield "good", npy(np.asfortranarray(x, ">i2"), (2, 0))
    yield "good", npy(np.array(1, "u1"), (3, 0))
    yield "good", npy(np.zeros((3, 0), "c8"))
    yield "good", safetensors.numpy.save(tensors, {"format": "pt"})
    empty = {"dtype": "F8_E4M3", "shape": [2**63, 0], "data_offsets": [0, 0]}
    yield "good", with_size(json.dumps({"\U00020000\x1b": empty}).encode())
    yield "good", json.dumps({"metadata": {"size": 1.5}, "weight_map": shards})
    yield "good", "[[[0, 50]], [], [[50, 100]]]"
    yield "bad", npy(np.zeros(1, "f4,i4"))
    yield "bad", b"PK\3\4" + bytes(22) + b"\5\0\0\0x.npy"
    yield "bad", b"\x80\2}q\0."
    yield "bad", "version https://git-lfs.github.com/spec/v1\n"


def partial(length, ranges, states):
    """Of a sum of f32. The fuzzer fills in the size, fingerprint and checksum."""
    words = [1, 0, 0, 0, 0, 0, 1, length, len(ranges) // 2, *ranges]
    header = struct.pack(f"<8s{len(words)}Q", b"\x89TALPRT\n", *words)
    return header + bytes(8 * states + 8)


def without_code(executable):
    """Cuts each PTX text to its first word, so that mutations fall elsewhere."""
    while found := re.search(
        rb"([\x80-\xff]{1,2}[\1-\x7f])//\n// Generated", executable
    ):
        size = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(found[1]))
        executable = (
            executable[: found.start()] + b"\3PTX" + executable[found.end(1) + size :]
        )
    return executable


def encoded():
    golden = (ROOT / "test/deployment/Inputs/version1.tally").read_bytes()
    yield "good", without_code(golden)
    options = ["--emit=executable", "--target=sm_90", "--alignment=element"]
    for words in [
        ["scale_check", "--form=list mixes=f16:f16", "--form=grid floatFlags=2,5"],
        ["argmax", "--form=segments rowRank=1", "--form=grid rowRank=1"],
        [f"{ROOT}/test/tools/Inputs/linalg.mlir:softmax"],
    ]:
        yield "good", without_code(output("tally", "compile", *words, *options))
    yield "bad", golden[:100]
    yield "good", partial(5000, [0, 2], 2)
    yield "good", partial(5000, [2, 3, 4096, 5000], 2)
    yield "bad", partial(5000, [4, 5], 1)


def words():
    for text in [
        "scalar bool true",
        "scalar i8 -128",
        "scalar u64 +18446744073709551615",
        "scalar f8e4m3fn nan",
        "scalar bf16 -inf",
        "scalar f16 6e-8",
        "scalar f64 1.7976931348623157E+308",
        "form grid rowRank=1 elementRank=2 steppings=across,strided,across",
        "form segments rowRank=1 offsets=u32",
        "form each rowRank=1 mixes=f16,bf16",
        "settings shape=4096,64,3 axis=0,-1",
        "settings shape=100 offsets=i32",
        "settings list=f16,f32 each=true",
        "schedule cpu #tally.schedule<step = [vector 3, loop 7], edge = [loop 10]>",
        "schedule sm_90 #tally.schedule<step = [unroll 2, lane 3, unroll 3, lane 2], "
        "edge = [lane 5, unroll 3, loop 2], workers = 8, groups = 4096>",
        "machine ipu-mk1",
        "machine ipu<tiles = 4, workers = 6, memory = 32768, reserve = 4096>",
        "mapping [[[0, 33], [90, 100]], [], [[33, 90]]]",
        "cache 500M",
    ]:
        yield "good", text
    for text in [
        "scalar f32 1e",
        "form grid floatFlags=0,1",
        "settings shape=2 axis=1",
        "schedule x86-64-v3 #tally.schedule<step = [], edge = [], rows = [vector 2]>",
        "mapping [[[0, 101]]]",
    ]:
        yield "bad", text


def split(path):
    """The parts of a lit test, each op with the aliases before it, less comments."""
    for part in path.read_text().split("// -----"):
        part = re.sub(r"(?m)^\s*//.*\n", "", part)
        aliases = "".join(re.findall(r"(?m)^[#!].*\n", part))
        for op in re.findall(r"(?ms)^[a-z].*?^}\n", part):
            yield aliases * ("#" in op) + op


def mlir():
    for path in sorted(ROOT.glob("examples/*.mlir")):
        yield from (("good", text) for text in split(path))
    for pattern in ("dialect/*", "linalg/*", "conformance/corpus/*", "tools/Inputs/*"):
        for path in sorted(ROOT.glob(f"test/{pattern}.mlir")):
            yield from (("either", text) for text in split(path))
    # The generic form gets past the custom parsers, to the verifiers of all levels.
    for kernel, passes in [
        ("softmax", []),
        ("softmax", ["--tally-fuse"]),
        ("unscale", ["--tally-to-tile=length=9"]),
    ]:
        path = ROOT / f"examples/{kernel}.mlir"
        yield "either", output("tally-opt", path, *passes, "--mlir-print-op-generic")
    yield "bad", "linalg.transpose permutation = [x, 0]"
    yield "bad", "#a = [1]\n!t = tuple<i1>\n#b = [#a, !t, affine_set<(d) : (d >= 0)>]"


for make in (files, encoded, words, mlir):
    folder = Path(sys.argv[1], make.__name__)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, (kind, seed) in enumerate(make()):
        data = seed.encode() if isinstance(seed, str) else seed
        (folder / f"{kind}-{number}").write_bytes(data)
