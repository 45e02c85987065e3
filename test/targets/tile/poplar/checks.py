# RUN: %python %s %t
# Both forms of the check, with a bad element wherever the code takes a new path.
import itertools

import numpy as np
from harness import equal
from runner import SCATTERED, Program, noise

LENGTH = 1301

for kernel, dtype, mapping in itertools.product(
    ["has_nan", "has_nan_or_inf"], ["f16", "f32"], [None, SCATTERED]
):
    program = Program(kernel, LENGTH, dtype, mapping=mapping)
    assert program.runs("grains")
    equal(program.runs("spans"), mapping is not None)

    good = noise(LENGTH, dtype)
    equal(program.check(good)["result"], False)
    for value, position in [(np.nan, 36), (-np.inf, 700)]:
        row = good.copy()
        row[position] = value
        expected = np.isnan(value) or kernel == "has_nan_or_inf"
        equal(program.check(row)["result"], expected)

    equal(program.run(good, init=True)["result"], True)
    for position in [*range(80), *range(LENGTH - 40, LENGTH)]:
        row = good.copy()
        row[position] = np.nan
        assert program.run(row)["result"], (kernel, dtype, position)
