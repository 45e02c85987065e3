# RUN: %python %s %t
"""`tally compile` refuses a bad kernel or option, and then writes nothing."""

from harness import EXAMPLES, KERNELS, equal, fails, files_under, write

source = (EXAMPLES / "unscale.mlir").read_bytes()
write("good.mlir", source)
write("typo.mlir", source.replace(b"arith.mulf", b"arith.mulx"))
write("empty.mlir", b"")
write("binary.mlir", b"\x1b[2J\xff\0")
write("out.s", b"earlier output")
before = files_under(".")


def refused(message, *words):
    fails(message, "compile", *words, "-o", "out.s")


refused("'summ' is neither a .mlir file nor a library kernel: ", "summ")
refused("gone.mlir: cannot read: No such file or directory", "gone.mlir")
refused("typo.mlir:7:", "typo.mlir")
refused("empty.mlir: holds no tally.kernel", "empty.mlir")
refused("binary.mlir: is a binary file", "binary.mlir")
refused("holds several kernels; name one of subtract, narrow", KERNELS)
refused("good.mlir: has no kernel 'other'", "good.mlir:other")

refused("dtype: unknown type 'float'", "sum", "dtype=float")
refused("accumulator: unknown type ''", "sum", "accumulator=")
refused("dtype= is given twice", "sum", "dtype=f32", "dtype=f16")
refused("has_nan takes floats, not i32", "has_nan", "dtype=i32")
refused("sum of f32 accumulates in f32 or f64, not f16", "sum", "accumulator=f16")
refused("compile does not take dtype=", "good.mlir", "dtype=f32")
refused("compile does not take scale=", "scale_check", "scale=2")
refused("takes one kernel and no data, but was also given 'x.npy'", "sum", "x.npy")

refused("unknown target 'sm_70'", "sum", "--target", "sm_70")
refused("--emit ptx needs a GPU target", "sum", "--emit", "ptx")
refused(
    "--emit takes source|mlir|llvm|ptx|asm|poplar|plan|report|executable, not 'c'",
    "sum",
    "--emit=c",
)
refused("--alignment takes vector|element|byte, not '0'", "sum", "--alignment=0")
refused("expected a #tally.schedule", "sum", "--schedule", "1")

fails(
    "./good.mlir: would replace the input good.mlir",
    *["compile", "good.mlir", "-o", "./good.mlir"],
)
fails("no/out.s: cannot write: No such file", "compile", "sum", "-o", "no/out.s")
fails(".: cannot write: Is a directory", "compile", "sum", "-o", ".")
equal(files_under("."), before)

# MLIR's own parser would crash on these.
OPERANDS = "ins(%dimensions : tensor<2xf32>) outs(%y : tensor<f32>)"
for op, keyword in [
    ("reduce {arith.addf}", "dimensions"),
    ("broadcast", "dimensions"),
    ("transpose", "permutation"),
]:
    for axes in ("0", "[0 1]", "[0,]", "[i]", '["0"]', "[0", f"[{2**64}]"):
        text = f"// A comment.\n%0 = linalg.{op} {OPERANDS}{keyword} = {axes}"
        refused(
            f"axes.mlir: needs a list such as [0, 2] after `{keyword} =` on line 2",
            write("axes.mlir", text.encode()),
        )
