# RUN: %python %s %t
"""A library kernel can be printed, edited in any editor, and run."""

from pathlib import Path

from harness import equal, run, save, tally, write

save("x.npy", [2, 3, 4], "f4")
tally("compile", "sum", "--emit", "source", "-o", "sum.mlir")
equal(run("sum.mlir", "x.npy"), {"result": 9.0})

edited = Path("sum.mlir").read_bytes().replace(b"arith.addf", b"arith.mulf")
for text in (edited, edited.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + edited):
    equal(run(write("my:kernel.mlir", text), "x.npy", "init=1"), {"result": 24.0})
