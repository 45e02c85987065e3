# RUN: %python %s %t
"""`--emit executable` refuses what no file can hold, and then writes nothing."""

from harness import EXAMPLES, equal, fails, files_under, write

write("k.mlir", (EXAMPLES / "unscale.mlir").read_bytes())
write("other.mlir", (EXAMPLES / "unscale.mlir").read_bytes())
write("out", b"earlier output")
before = files_under(".")


def refused(message, *words):
    fails(message, "compile", *words, "--emit=executable", "-o", "out")


refused("unscale (f16) is given twice", "k.mlir", "other.mlir")
refused("sum (f32) is given twice", "sum", "dtype=f32,f32")
refused("dtype: unknown type ''", "sum", "dtype=f32,")
refused("has_nan takes floats, not i32", "has_nan", "dtype=i32")
refused("compile does not take dtype=", "k.mlir", "dtype=f32")
refused("compile does not take scale=", "scale_check", "scale=2")
refused("unknown target 'x86-64-v2'", "sum", "--target=x86-64-v2")
refused("is for CPUs and GPUs, not ipu-mk2", "sum", "--target=ipu-mk2")
refused("--form 'rows': expected grid|segments|each|list", "sum", "--form=rows")
refused("steppings must have one for each", "sum", "--form=grid steppings=dense")
refused("cannot be stored as f64", "sum", "--form=list mixes=f64")
fails("--form needs --emit executable", "compile", "sum", "--form=grid")
fails(
    "other.mlir: would replace the input other.mlir",
    *["compile", "max", "other.mlir", "--emit=executable", "-o", "other.mlir"],
)
equal(files_under("."), before)
