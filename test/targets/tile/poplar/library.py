# RUN: %python %s %t
import numpy as np
from harness import equal
from runner import SCATTERED, Program, noise

LENGTH = 7301

for kernel, dtype in [
    ("sum", "f16"),
    ("argmax", "f32"),
    ("var", "f32"),
    ("sum", "i8"),
    ("prod", "u16"),
    ("argmin", "i64"),
    ("all", "bool"),
]:
    Program(kernel, LENGTH, dtype).check(noise(LENGTH, dtype))

# The greatest of zeros is +0 if there is one.
program = Program("max", LENGTH, "f16")
program.check(noise(LENGTH, "f16"))
zeros = np.full(LENGTH, -0.0, np.float16)
equal(np.signbit(program.check(zeros)["result"]), True)
zeros[5000] = 0
equal(np.signbit(program.check(zeros)["result"]), False)

damaged = noise(LENGTH, "f16")
damaged[[17, 2000, 4097, 7300]] = 0, np.inf, np.nan, -np.inf
equal(Program("health", LENGTH, "f16").check(damaged)["first_bad"], 2000)

results = Program("scale_check", 1301, "f16", mapping=SCATTERED).check(
    damaged[-1301:], scale=1024.5
)
equal((results["found"], results["overflowed"]), (True, True))

for kernel, dtype in [("combine_sum", "f16"), ("combine_min", "i8")]:
    program = Program(kernel, 1301, dtype, mapping=SCATTERED)
    program.check(noise(1301, dtype), noise(1301, dtype, seed=1))
