# RUN: %python %s %t
# Users' kernels, and plans with more than one pass, round or stage of merging.
from harness import EXAMPLES, equal
from runner import SCATTERED, Program, noise

CORPUS = EXAMPLES.parent / "test/conformance/corpus"

Program(EXAMPLES / "statistics.mlir", 5000).check(noise(5000, "f32"))
Program(EXAMPLES / "unscale.mlir", 5001).check(noise(5001, "f16"), inv_scale=0.375)
Program(CORPUS / "Rule4_TwoStages.mlir", 5002).check(
    noise(5002, "f32"), noise(5002, "f32", seed=1), bias=0.75
)

program = Program("sum", 1301, "f32", mapping=SCATTERED)
assert program.runs("leaves")
program.check(noise(1301, "f32"), init=2.5)

equal(Program("sum", 0, "f32").check(noise(0, "f32"), init=2.5)["result"], 2.5)
Program("sum", 100001, "f32", machine="ipu-mk2").check(noise(100001, "f32"))

# The greatest element is in the last round, which must know its first number.
row = noise(200003, "f32")
row[199999] = 1e9
for kernel in ["sum", "argmax"]:
    program = Program(kernel, row.size, "f32")
    assert program.plan["rounds"] > 2
    results = program.check(row)
equal(results["result"], 199999)

# Rows that share the tiles, are cut between them, and take several rounds.
program = Program(EXAMPLES / "softmax.mlir", 2500, rows=21)
assert program.runs("run") and program.runs("spans") and program.plan["rounds"] > 1
program.check(noise(21 * 2500, "f32").reshape(21, 2500))
Program("argmax", 5, "f16", rows=300).check(noise(1500, "f16").reshape(300, 5))
