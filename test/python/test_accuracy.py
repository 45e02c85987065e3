"""The library against NumPy, within the error bounds of the specification's rule 11.

The interpreter runs the same programs as the compiler, so it cannot tell that one of
them is wrong.
"""

import ml_dtypes
import numpy as np
import pytest
from kinds import DTYPES, NumPy, PyTorch, assert_same

import tally

FLOATS = ["f8e4m3fn", "f8e5m2", "f16", "bf16", "f32", "f64"]
LENGTHS = [1, 2, 3, 33, 1000, 4097, 100_003]

each_float = pytest.mark.parametrize("types", FLOATS, indirect=True)
each_accumulator = pytest.mark.parametrize(
    "types", [*FLOATS, "f32-in-f64"], indirect=True
)


class Types:
    """An element type and an accumulator, on a device."""

    def __init__(self, name, device):
        self.element = ml_dtypes.finfo(DTYPES[name.removesuffix("-in-f64")])
        self.accumulator = np.finfo(np.float64 if "f64" in name else np.float32)
        # A reference needs more digits, and more range, than what it judges.
        self.wide = np.longdouble if "f64" in name else np.float64
        self.u = self.wide(self.accumulator.eps) / 2
        self.least = self.wide(self.accumulator.smallest_subnormal)
        self.options = {"dtype": tally.f64} if name.endswith("-in-f64") else {}
        self.kind = NumPy() if device == "cpu" else PyTorch(device)

    def store(self, values):
        return np.asarray(values).astype(self.element.dtype)

    def widen(self, x):
        return x.astype(np.float64).astype(self.wide)

    def call(self, name, x, **options):
        make, read = self.kind.make, self.kind.read
        placed = [make(member) for member in x] if isinstance(x, list) else make(x)
        result = getattr(tally, name)(placed, **options, **self.options)
        if isinstance(result, tuple):
            return result._make(map(read, result))
        return read(result)


@pytest.fixture
def types(request, device):
    return Types(request.param, device)


def signs(rng, n):
    return rng.choice([-1.0, 1.0], n)


def hard_rows(types, lengths=LENGTHS):
    """Labelled rows, whose squares are well within the accumulator's range."""
    element, rng = types.element, np.random.default_rng(11)
    top = min(element.maxexp - 2, types.accumulator.maxexp // 2 - 2)
    bottom = max(element.minexp - element.nmant, types.accumulator.minexp // 2 + 30)
    for n in lengths:
        wide = signs(rng, n) * 2 ** rng.uniform(bottom, top, n)
        half = wide[: (n - 1) // 2]
        rows = {
            "normal": rng.normal(size=n),
            # Added one by one, these round the same way every time.
            "tenths": np.full(n, 0.1),
            "one large first": np.r_[2.0 ** min(top, 24), rng.uniform(0.5, 1, n - 1)],
            "cancelling": rng.permutation(np.r_[half, -half, [1] * (2 - n % 2)]),
            "large offset": 2.0**top * (1 + float(element.eps) * rng.integers(0, 4, n)),
            "rising": np.linspace(100, 200, n),
            "wide range": wide,
        }
        for label, values in rows.items():
            yield f"{label}, {n} elements", types.store(values)


def extreme_rows(types):
    """Rows whose plain sums, or sums of squares, overflow or underflow."""
    element, rng = types.element, np.random.default_rng(11)
    greatest, normal = float(element.max), float(element.smallest_normal)
    for n in LENGTHS:
        shares = rng.uniform(0.5, 1, n)
        exponents = rng.uniform(element.minexp - element.nmant, element.maxexp - 1, n)
        rows = {
            "lowest": np.full(n, -greatest),
            "huge, of both signs": signs(rng, n) * shares * greatest,
            "huge norm": shares * greatest / np.sqrt(n),
            "tiny": shares * normal * 4,
            "subnormal": shares * normal / 4,
            "whole range": signs(rng, n) * 2**exponents,
        }
        for label, values in rows.items():
            yield f"{label}, {n} elements", types.store(values)


def spoiled_rows(types):
    """Rows with zeros, NaNs and infinities in them, and one that has only zeros."""
    rng = np.random.default_rng(11)
    yield "zeros", types.store(np.zeros(1000))
    for label, x in hard_rows(types, [33, 4097]):
        for specials in ([0, -0.0], [np.inf, -np.inf], [np.nan, -np.inf, -np.nan]):
            spoiled = x.copy()
            spoiled[rng.choice(x.size, len(specials), False)] = types.store(specials)
            yield f"{label}, with {specials}", spoiled


def levels_of(n):
    return (n - 1).bit_length()


def assert_within(actual, exact, bound, label):
    error = abs(exact.dtype.type(actual) - exact)
    assert error <= bound, f"{label}: {actual} is {error} from {exact}, over {bound}"


def check_sum(types, actual, x, levels, label):
    assert_within(actual, x.sum(), levels * types.u * abs(x).sum(), label)


def check_mean(types, actual, x, levels, label):
    bound = (levels + 3) * types.u * abs(x).mean() + types.least
    assert_within(actual, x.mean(), bound, label)


def check_norm(types, actual, x, levels, label):
    exact = np.sqrt((x * x).sum())
    bound = (levels / 2 + 2) * types.u * exact + types.least
    if actual != np.inf or exact + bound <= types.accumulator.max:
        assert_within(actual, exact, bound, label)


def check_var(types, actual, x, levels, label, ddof=0):
    # NumPy's own mean would lose the spread beside a large offset.
    exact = (x - np.median(x)).var(ddof=ddof)
    relative = 1e-5 if types.accumulator.bits == 32 else 1e-12
    assert_within(actual, exact, relative * exact, label)


CHECKS = {"sum": check_sum, "mean": check_mean, "norm": check_norm, "var": check_var}


@each_accumulator
@pytest.mark.parametrize("name", CHECKS)
def test_hard_rows(types, name):
    for label, x in hard_rows(types):
        actual = types.call(name, x)
        assert actual.dtype == types.accumulator.dtype
        CHECKS[name](types, actual, types.widen(x), levels_of(x.size), label)


@each_accumulator
@pytest.mark.parametrize("name", ["mean", "norm"])
def test_the_ends_of_the_range(types, name):
    for label, x in extreme_rows(types):
        actual = types.call(name, x)
        CHECKS[name](types, actual, types.widen(x), levels_of(x.size), label)


@pytest.mark.parametrize("types", ["f32"], indirect=True)
@pytest.mark.parametrize("name", CHECKS)
def test_a_whole_list(types, name):
    for label, x in hard_rows(types, [20_000]):
        members = np.split(x, [1, 1, 40, 3000, 3001, 11_000])
        levels = levels_of(max(map(len, members))) + levels_of(len(members))
        CHECKS[name](types, types.call(name, members), types.widen(x), levels, label)


@each_accumulator
def test_var_with_ddof(types):
    for label, x in hard_rows(types, [2, 1000]):
        actual = types.call("var", x, ddof=1)
        check_var(types, actual, types.widen(x), None, label, ddof=1)


@pytest.mark.parametrize("types", ["f32", "f64"], indirect=True)
@pytest.mark.parametrize("n", [1 << 10, 1 << 11, 1 << 16, 1 << 20])
def test_var_after_an_outlier(types, n):
    """The outlier is far from every mean, yet is only half of the variance."""
    rng = np.random.default_rng(11)
    for place in (0, 0, 0, 0, n // 2, n - 1):
        x = types.store(np.repeat(rng.uniform([0, 1], [0.2, 1.2]), n // 2))
        x[place] = rng.uniform(0.5, 0.6) * np.sqrt(n)
        check_var(types, types.call("var", x), types.widen(x), None, f"at {place}")


@each_accumulator
def test_prod(types):
    rng = np.random.default_rng(11)
    for n in LENGTHS:
        # Few enough differ from 1 that no partial product leaves the range.
        exponents = rng.uniform(-1, 1, n) * (rng.random(n) < 200 / n)
        x = types.store(signs(rng, n) * 2 ** (exponents + rng.normal(0, 1e-3, n)))
        exact = types.widen(x).prod()
        assert_within(types.call("prod", x), exact, (n - 1) * types.u * abs(exact), n)


@each_accumulator
def test_health(types):
    for label, x in [*hard_rows(types), *extreme_rows(types), *spoiled_rows(types)]:
        health, wide = types.call("health", x), types.widen(x)
        bad = np.flatnonzero(~np.isfinite(wide))
        finite = np.delete(wide, bad)
        assert health[:6] == (
            np.isnan(wide).sum(),
            np.isinf(wide).sum(),
            (wide == 0).sum(),
            bad[0] if bad.size else -1,
            finite.min(),
            finite.max(),
        ), label
        check_mean(types, health.mean, finite, levels_of(x.size), label)
        check_norm(types, health.norm, finite, levels_of(x.size), label)


EXACT = {
    **{name: getattr(np, name) for name in ["min", "max", "argmin", "argmax"]},
    "any": np.any,
    "all": np.all,
    "has_nan": lambda x: np.isnan(x).any(),
    "has_nan_or_inf": lambda x: not np.isfinite(x).all(),
}


@each_float
@pytest.mark.parametrize("name", EXACT)
def test_exact_reductions(types, name):
    for label, x in [*extreme_rows(types), *spoiled_rows(types)]:
        actual = types.call(name, x).astype(np.float64)
        np.testing.assert_equal(actual, EXACT[name](x.astype(np.float64)), label)


@each_float
@pytest.mark.parametrize("scale", [0.001, 3.0])
def test_scale_check(types, scale):
    accumulator = types.accumulator.dtype
    for label, x in [*extreme_rows(types), *spoiled_rows(types)]:
        placed = types.kind.make(x)
        flags = tuple(map(types.kind.read, tally.scale_check(placed, scale)))
        with np.errstate(over="ignore"):
            scaled = types.store(x.astype(accumulator) * accumulator.type(scale))
        finite = np.isfinite(x)
        assert flags == (not finite.all(), not np.isfinite(scaled[finite]).all()), label
        expected = np.where(finite, scaled, x)
        assert_same(types.widen(types.kind.read(placed)), types.widen(expected))


@each_float
@pytest.mark.parametrize("max_norm", [1.0, np.inf])
def test_unscale_clip(types, max_norm):
    accumulator, element = types.accumulator.dtype, types.element
    inv_scale = accumulator.type(0.3)
    for label, x in hard_rows(types):
        placed = types.kind.make(x)
        result = tally.unscale_clip(placed, float(inv_scale), max_norm)
        found, norm, *bad = map(types.kind.read, result)
        assert (found, bad) == (False, [-1, -1]), label
        g, levels = types.widen(x.astype(accumulator) * inv_scale), levels_of(x.size)
        check_norm(types, norm, g, levels, label)

        exact = g * min(1, max_norm / (np.sqrt((g * g).sum()) + 1e-6))
        bound = (levels / 2 + 6) * types.u * abs(exact)
        if element.bits < types.accumulator.bits:
            # Narrowing adds up to half of the gap between two values.
            size = np.maximum(abs(exact) + bound, float(element.smallest_normal))
            bound += size * float(element.eps) / 2
        errors = abs(types.widen(types.kind.read(placed)) - exact)
        is_normal = abs(exact) >= types.accumulator.smallest_normal
        assert (errors <= bound)[is_normal].all(), label
        assert (errors[~is_normal] < types.accumulator.smallest_normal).all(), label
