# RUN: %python %s %t
"""Functions of linalg ops run with nothing but their data, and agree with NumPy."""

import shutil
from pathlib import Path

import numpy as np
from harness import KERNELS, equal, fails, run, same_array, save, tally

FILE = KERNELS.with_name("linalg.mlir")
random = np.random.default_rng(0)


def call(kernel, *arrays, words=()):
    files = [save(f"arg{i}.npy", array) for i, array in enumerate(arrays)]
    shutil.rmtree("out", ignore_errors=True)
    names = run(kernel, *files, *words, "--out", "out")
    return [np.load(f"out/{name}.npy") for name in names]


def close(actual, expected):
    equal((actual.dtype, actual.shape), (np.float32, expected.shape))
    np.testing.assert_allclose(actual, expected, rtol=2e-5, atol=1e-6)


x = random.normal(size=(7, 1500)).astype("f4")
powers = np.exp(x.astype("f8") - x.max(1, keepdims=True))
[softmax] = call(f"{FILE}:softmax", x)
close(softmax * 1000, 1000 * powers / powers.sum(1, keepdims=True))
same_array(call(f"{FILE}:softmax", x, words=["--device", "tile"])[0], softmax)

# The converted kernel says all that the function did.
tally("compile", f"{FILE}:softmax", "--emit", "source", "-o", "softmax.mlir")
assert "linalg" not in Path("softmax.mlir").read_text()
same_array(call("softmax.mlir", np.asfortranarray(x))[0], softmax)
assert ".entry" in tally("compile", "softmax.mlir", "--target", "sm_90").stdout

x, gain = random.normal(size=(6, 5)).astype("f4"), np.arange(6, dtype="f4")
y, mean = call(f"{FILE}:layer_norm", x, gain, words=["arg2=0.5"])
close(y, (x - x.mean(0)) / np.sqrt(x.var(0) + 0.5) * gain[:, None])
close(mean, x.mean(0))

x, bias = random.integers(1, 999, (4, 3), "i4"), np.array([7, 0, 2], "i4")
quotient, placed = call(f"{FILE}:shuffle", x, bias)
same_array(quotient, np.where(bias, x // np.maximum(bias, 1), -1).T.astype("i4"))
same_array(placed, (x + 100 * np.arange(3) + np.arange(4)[:, None]).astype("i4"))

x, init = random.normal(size=(4, 3, 5)).astype("f4"), np.array([0, 20, 40], "f4")
close(call(f"{FILE}:channel_mean", x, init)[0], x.mean((0, 2)) + init / 20)

a, b = np.array([200, 3, 1], "u1"), np.array([5, 250, 7], "u1")
equal(call(f"{FILE}:difference", a, b), [2 * 204 - 250])
equal(call(f"{FILE}:single", np.array([True]), np.float32(3)), [-4])


def best_in_order(row, start):
    """The loop of @best, one element at a time."""
    high, first, low, last, number = start, -1, start, -1, start
    for j, v in enumerate(row):
        first = j if v > high else first
        high = np.maximum(v, high)
        low, last = (v, j) if low >= v else (low, last)
        number = np.fmax(number, v)
    return high, first, low, last, number


x = random.integers(-20, 20, (40, 70)).astype("f4")
x[random.random(x.shape) < 0.01] = np.nan
x[0], x[1, 0] = np.nan, np.nan
start = np.resize(np.array([0, 19, -20, np.nan, 99, -np.inf], "f4"), 40)
for rows in (x, x[:, :0]):
    results = call(f"{FILE}:best", rows, start, np.full(40, -1))
    expected = [best_in_order(*pair) for pair in zip(rows, start, strict=True)]
    np.testing.assert_array_equal(np.transpose(results), expected)
[positions] = call(f"{FILE}:argmax", x, start, np.full(40, -1))
same_array(positions, np.column_stack([start, x]).argmax(1) - 1)


def refused(message, name, *words):
    fails(message, "run", f"{FILE}:{name}", *words)


flat, matrix = save("flat.npy", np.ones(4, "f4")), save("m.npy", np.ones((6, 5), "f4"))
refused("'arg0' has the shape [4], but needs [?, ?]", "softmax", flat)
refused("'arg1' has the shape [4], but needs [6]", "layer_norm", matrix, flat, "arg2=1")
refused("takes 3 files (arg0, arg1, arg2), but was given 1", "layer_norm", matrix)
refused("finds its own rows, so it does not take axis=", "softmax", matrix, "axis=0")
refused(
    "'arg1' has the shape [2], but needs [3]",
    *["difference", save("a.npy", a), save("b.npy", b[:2])],
)

source = Path("softmax.mlir").read_text()
for old, new, message in [
    ("row_rank = 1", "row_rank = 3", "needs a row_rank within its rank"),
    ("row_rank", "rank", "needs its tally.space to be"),
    ("-> (d0, d1)", "-> (d0, d0)", "needs other axes for argument 'arg0'"),
]:
    Path("edited.mlir").write_text(source.replace(old, new))
    fails(message, "run", "edited.mlir", matrix)
Path("sine.mlir").write_text(FILE.read_text().replace("math.exp", "math.sin"))
fails("sine.mlir:40:14: error: 'math.sin' op", "run", "sine.mlir:softmax", matrix)
