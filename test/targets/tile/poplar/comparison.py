# RUN: %python %s %t
# The runner executes the source and follows the plan, so a fault in either shows.
import re
from pathlib import Path

from harness import equal
from runner import Program, noise

Path("affine.mlir").write_text("""
tally.kernel @affine(%x: tensor<?xf32>, %a: f32) -> (y: tensor<?xf32>) {
  %y = tally.map (%v = %x : tensor<?xf32>) -> tensor<?xf32> {
    %product = arith.mulf %v, %a : f32
    %sum = arith.addf %product, %v : f32
    tally.yield %sum : f32
  }
  tally.return %y : tensor<?xf32>
}""")
row = noise(1001, "f32")


def differences(program):
    return list(program.differences(row, a=0.3))


program = Program("affine.mlir", row.size)
equal(differences(program), [])

# Without the product's rounding, some results change in their last bit.
fused = r"std::fma(\1, \2, \3);"
program.source, count = re.subn(r"(v\d+) \* (v\d+) \+ (v\d+);", fused, program.source)
assert count > 0
equal(differences(program), ["y"])

program = Program("affine.mlir", row.size)
program.vertices()[0]["fields"]["sizeIn8BytesPerWorker"]["value"] -= 1
equal(differences(program), ["y"])
