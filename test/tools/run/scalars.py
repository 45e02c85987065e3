# RUN: %python %s %t
"""NAME=VALUE is read exactly, and printed values read back the same."""

import numpy as np
from harness import DTYPES, equal, fails, run_each, tally
from safetensors.numpy import save_file

for name, dtype in DTYPES.items():
    save_file({"x": np.zeros(0, dtype)}, name)


def parsed(dtype, text):
    """The least of no elements is `init`, in the elements' own type."""
    [(_, results)] = run_each("min", dtype, f"init={text}")
    return results["result"]


def printed(dtype, text):
    return tally("run", "min", dtype, f"init={text}").stdout.split()[-1]


def refused(dtype, text, message):
    fails(f"argument 'init': {message}", "run", "min", dtype, f"init={text}")


for name in ("i8", "u8", "i64", "u64"):
    least, most = np.iinfo(DTYPES[name]).min, np.iinfo(DTYPES[name]).max
    for value in (least, most):
        equal(parsed(name, value), value)
    for value in (least - 1, most + 1, 10**30):
        limits = f"which holds {least} to {most}"
        refused(name, value, f"{value} is out of range for {name}, {limits}")
equal(parsed("i16", "+010"), 10)
equal(parsed("i16", "-1"), -1)
for text in ("1.0", "1e3", "0x10", "", "-", "+-1", "1,000"):
    refused("i32", text, f"'{text}' is not a whole number, which i32 needs")

for text, value in [("true", True), ("False", False), ("1", True), ("0", False)]:
    assert parsed("bool", text) is value
refused("bool", "2", "'2' is neither true nor false")

# Just over a tie. Rounded to f64 first, each would become the tie, and then 1.
equal(parsed("f16", "1.00048828125000000000001"), 1 + 2**-10)
equal(parsed("bf16", "1.00390625000000000000001"), 1 + 2**-7)
equal(parsed("f32", "1.00000005960464477539062500001"), 1 + 2**-23)
equal(parsed("f16", "1.00048828125"), 1.0)
equal(parsed("f16", "65519"), 65504.0)
equal(parsed("f32", "1e-45"), 2**-149)
equal(parsed("f32", "+.5E1"), 5.0)
equal(parsed("f32", "0e-999"), 0.0)
equal(repr(parsed("f32", "-0")), "-0.0")
for text, value in [("nan", "nan"), ("NaN", "nan"), ("+Inf", "inf"), ("-inf", "-inf")]:
    equal(parsed("bf16", text), value)
refused("f16", "65520", "65520 is out of range for f16, whose largest value is 65504.0")
refused("f64", "-1e999", "-1e999 is out of range for f64")
refused("f32", "1e99999999999999999999", "1e99999999999999999999 is out of range")
refused("f32", "1e-50", "1e-50 is out of range for f32, where it would round to zero")
for text in ("", "1e", "0,5", "1/2", "1.0f", " 1", ".", "--1"):
    refused("f32", text, f"'{text}' is not a number such as 0.5")

for dtype, text in [
    ("f32", "0.1"),
    ("f32", "16777216.0"),
    ("f32", "3.4028235e+38"),
    ("f32", "1e-45"),
    ("f64", "0.30000000000000004"),
    ("f64", "-2.2250738585072014e-308"),
    ("f64", "5e-324"),
    ("f16", "0.099975586"),
]:
    equal(printed(dtype, text), text)
    equal(parsed(dtype, text), float(DTYPES[dtype](text)))
