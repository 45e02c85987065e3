# RUN: %python %s %t
"""An executable runs as its source does, or says what to compile."""

import re
import struct
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np
from harness import EXAMPLES, equal, fails, run, save, tally, write
from safetensors.numpy import save_file


def compile_to(path, *words):
    tally("compile", *words, "--emit=executable", "-o", path)
    return Path(path).read_bytes()


save("i32.npy", [[1, 2, 3], [4, 5, 6]], np.int32)
save("u8.npy", [200, 100], np.uint8)
save("f16.npy", [1, 60000], np.float16)
save("offsets.npy", [0, 1, 6], np.int32)

unscale = EXAMPLES / "unscale.mlir"
data = compile_to("many", "sum", "max", unscale, "dtype=i32,u8")
equal(run("many:sum", "i32.npy"), run("sum", "i32.npy"))
equal(list(run("many:sum", "u8.npy").values()), [300])
equal(list(run("many:max", "u8.npy").values()), [200])
equal(run("many:unscale", "f16.npy", "inv_scale=2")["found"], True)
fails("many: holds several kernels; name one of max (i32), ", "run", "many", "i32.npy")
fails("many: has no kernel 'min', only max (i32), ", "run", "many:min", "i32.npy")
fails("many: has no kernel 'sum' for f16, only ", "run", "many:sum", "f16.npy")
fails("is for CPUs and GPUs", "run", "many:sum", "u8.npy", "--device", "tile")
fails("cannot be compiled again", "run", "many:sum", "u8.npy", "--schedule=x")
fails(
    "cannot be compiled again", "compile", "many:sum", "dtype=u8", "--emit=executable"
)

# The frame is as the manual says.
equal(struct.unpack_from("<8sIQ", data), (b"\x89TALLY\r\n", 1, len(data)))
equal(data[-4:], struct.pack("<I", zlib.crc32(data[:-4])))
fails("cut: is cut short", "run", write("cut", data[:1000]), "u8.npy")
fails("junk: is not a Tally executable", "run", write("junk", b"text"), "u8.npy")
fails("gone.tally: cannot read: No such file", "run", "gone.tally:sum", "u8.npy")

# What an error asks for is enough.
calls = [["i32.npy", "axis=0"], ["i32.npy", "offsets=offsets.npy"]]
errors = [tally("run", "many:sum", *call, status=2).stderr for call in calls]
forms = ["--form=" + re.search(r"with --form '(.*)'", error)[1] for error in errors]
compile_to("rows", "sum", "dtype=i32", "axis=1", "shape=2,3", *forms)
for call in [*calls, ["i32.npy", "axis=1"], ["i32.npy"]]:
    equal(run("rows", *call), run("sum", *call))

# A list takes the narrowest kernel that holds it, and one tensor is an array.
half = np.float16([1, 2])
save_file({"a": half, "b": np.float32([3.5])}, "mixed.safetensors")
save_file({"a": half, "b": half}, "halves.safetensors")
save_file({"a": half.astype(ml_dtypes.bfloat16)}, "one.safetensors")
compile_to("lists", "sum", "list=f16,f32", "dtype=f64,f32")
for name in "mixed.safetensors", "halves.safetensors":
    equal(tally("run", "lists", name).stdout, tally("run", "sum", name).stdout)
fails("has no kernel 'sum' for f16", "run", "lists", "f16.npy")
for dtypes in "dtype=bf16", "dtype=bf16,f32":
    compile_to("arrays", "sum", dtypes)
    equal(run("arrays", "one.safetensors"), {"result": 3})
fails("--form 'list", "run", "arrays", "mixed.safetensors")

data = compile_to("gpu", "has_nan", "dtype=f16", "--target=sm_75,sm_90")
equal([data.count(b".target sm_75"), data.count(b".target sm_90")], [3, 3])
fails("has no code for cpu; compile it with --target cpu", "run", "gpu", "f16.npy")

# A level, and not this machine, decides which registers the code uses.
for level, has_avx512 in [("x86-64-v3", False), ("x86-64-v4", True)]:
    equal("%zmm" in tally("compile", "sum", "--target", level).stdout, has_avx512)
