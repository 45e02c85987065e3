"""What traced kernels compute."""

import math
import operator
from typing import NamedTuple

import ml_dtypes
import numpy as np
import pytest
import torch
from kinds import KINDS

import tally

F32 = np.float32
X = np.random.default_rng(0).standard_normal(3000).astype(F32)


@pytest.fixture
def put(device):
    """Copies an array to the device."""
    return lambda array: torch.tensor(np.asarray(array), device=device)


def assert_same(actual, expected):
    """Compares types, shapes and values."""
    actual, expected = (
        x.cpu().numpy() if isinstance(x, torch.Tensor) else np.asarray(x)
        for x in (actual, expected)
    )
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_all_same(actual, expected):
    for a, b in zip(actual, expected, strict=True):
        assert_same(a, b)


@tally.kernel
def step(grads, inv_scale):
    g = grads.astype(tally.f32) * inv_scale
    return tally.has_nan_or_inf(g), tally.sum(g * g), tally.max(abs(g))


def test_the_gradient_step_reads_a_mixed_list_once(device):
    model = torch.nn.Sequential(torch.nn.Linear(40, 50), torch.nn.Linear(50, 3))
    model.to(device)[1].bfloat16()
    for p in model.parameters():
        p.grad = torch.randn_like(p)
    grads = [p.grad for p in model.parameters()]
    scaled = [g.float() * 0.25 for g in grads]
    in_memory = torch.tensor([0.25], device=device)
    for inv_scale in 0.25, in_memory, in_memory[0]:
        found, squares, peak = step(grads, inv_scale)
        assert found.device.type == device and not found
        assert_same(squares, tally.sum([g * g for g in scaled]))
        assert_same(peak, max(g.abs().max() for g in scaled))
        assert step.cost(grads, inv_scale).passes == 1
    grads[3][1] = math.inf
    assert step(grads, 0.25)[0]


@pytest.mark.parametrize("make_kind", KINDS)
def test_results_are_the_callers_kind_of_array(make_kind):
    kind = make_kind()
    grads = [kind.make(F32([2, -6])), kind.make(np.float16([4]))]
    assert [kind.read(result) for result in step(grads, 0.5)] == [False, 14, 3]


def test_float_operators_match_numpy(put):
    def compute(a, b, m):
        arithmetic = a + b, a - b, a * b, a / b, -a, +a, abs(a), a**2, a**-1, a**0
        reflected = 2 + a, 2 - a, 2 * a, 2 / a, F32(3) - a, F32(0) < a, abs(a) ** 0.5
        order = a < b, a <= b, a > b, a >= b, a == b, a != b, ~(a < 0) ^ (b < 0)
        unary = m.floor, m.ceil, m.trunc, m.round, m.isnan, m.isinf, m.isfinite, m.abs
        binary = m.minimum, m.maximum, m.copysign
        return (
            *(*arithmetic, *reflected, *order),
            *(f(a) for f in unary),
            *(f(a, b) for f in binary),
            m.sqrt(abs(a)),
            m.where(a < b, a, 7),
        )

    a = F32([1.5, -2.5, 0.5, np.inf, np.nan, 3, -0.3])
    b = F32([2, -2.5, -1, 4, 1, np.nan, 7])
    actual = tally.kernel(lambda a, b: compute(a, b, tally))(put(a), put(b))
    assert_all_same(actual, compute(a, b, np))


def test_other_functions(put):
    @tally.kernel
    def functions(x):
        close = tally.exp(x), tally.log(x), tally.tanh(x), tally.rsqrt(x), x**-0.5, x**5
        rounded = round(x), math.floor(x), math.ceil(x), math.trunc(-x)
        nan = tally.constant(0xFFC00123, tally.u32).bitcast(tally.f32)
        bits = tally.canonical_nan(nan).bitcast(tally.i32)
        return close, rounded, tally.fma(x, x, -(x * x)), bits

    x = F32([0.1, 2.5, 7.7])
    close, rounded, error, bits = functions(put(x))
    expected = np.exp(x), np.log(x), np.tanh(x), x**-0.5, x**-0.5, x**5
    for a, b in zip(close, expected, strict=True):
        np.testing.assert_allclose(a.cpu(), b, rtol=1e-6)
    assert_all_same(rounded, (np.round(x), np.floor(x), np.ceil(x), np.trunc(-x)))
    assert_same(error, F32(x.astype(float) ** 2 - x * x))
    assert bits == 0x7FC00000


@pytest.mark.parametrize("dtype", [np.int32, np.uint8])
def test_integer_operators_match_numpy(put, dtype):
    def compute(a, b):
        names = "add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lt"
        both = [getattr(operator, name) for name in names]
        return (
            *(f(a, b) for f in both),
            *(f(100, b) for f in both),
            *(a << 2, a >> 1, 1 << (b & 3), 64 >> (b & 3), ~a, a**3),
        )

    a = np.array([7, -7, 7, -7, 6, -6, 0]).astype(dtype)
    b = np.array([2, 2, -2, -2, -3, 3, -5]).astype(dtype)
    assert_all_same(tally.kernel(compute)(put(a), put(b)), compute(a, b))


def test_integer_division_never_traps():
    least = np.iinfo(np.int32).min
    a, b = np.int32([5, -5, least]), np.int32([0, 0, -1])
    quotient, remainder = tally.kernel(lambda a, b: (a // b, a % b))(a, b)
    assert quotient.tolist() == [-1, -1, least]
    assert remainder.tolist() == [5, -5, 0]


def test_casts():
    @tally.kernel
    def casts(x):
        return (
            x.astype(np.float16),
            x.astype(torch.int8),
            x.astype("f8e4m3fn", saturate=True),
            x.bitcast(tally.u32),
        )

    x = F32([1.75, -1e6])
    half, byte, fp8, bits = casts(x)
    assert_same(half, np.float16([1.75, -np.inf]))
    assert_same(byte, np.int8([1, -128]))
    assert fp8.dtype == ml_dtypes.float8_e4m3fn and fp8.tolist() == [1.75, -448]
    assert_same(bits, x.view(np.uint32))


@pytest.mark.parametrize("dtype", [np.float16, np.int16])
def test_reductions_have_the_bits_of_the_library(put, dtype):
    def reductions(x):
        names = "sum prod min max any all argmin argmax mean var norm"
        return [
            *(getattr(tally, name)(x) for name in names.split()),
            *(f(x, init=3) for f in (tally.sum, tally.prod, tally.min, tally.max)),
            tally.any(x, init=True),
            tally.all(x, init=False),
            tally.var(x, ddof=1),
            tally.var(x, ddof=5000),
            tally.mean(x, dtype=tally.f64 if dtype is np.float16 else None),
            tally.combine_max(x, tally.combine_sum(x, x)),
        ]

    x = put((X * 2).astype(dtype))
    assert_all_same(tally.kernel(reductions)(x), reductions(x))


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1, "FFF"), (np.nan, "TFT"), (-np.inf, "FTT")],
)
def test_checks(put, value, expected):
    def checks(x, carried):
        functions = tally.has_nan, tally.has_inf, tally.has_nan_or_inf
        return [check(x, init=carried) for check in functions]

    x = put(F32([0, value]))
    for run in checks, tally.kernel(checks):
        assert "".join("FT"[bool(flag)] for flag in run(x, False)) == expected
        assert all(run(x, True))


def test_has_inf_takes_a_numpy_scalar():
    assert tally.has_inf(np.float64(np.inf)) and not tally.has_inf(F32(1))


def test_a_float_flag_carries_over(put):
    found = put(F32(0))
    for value, expected in (1, 0), (np.inf, 1), (1, 1):
        tally.has_inf(put(F32([value])), init=found, out=found)
        assert found == expected


class Peak(NamedTuple):
    value: tally.Expr
    count: tally.Expr


@tally.kernel
def peak(x, floor=-math.inf):
    def join(a, b):
        most = tally.maximum(a.value, b.value)
        counts = (tally.where(s.value == most, s.count, 0) for s in (a, b))
        return Peak(most, sum(counts))

    return tally.reduce(Peak(x, 1), join, init=(floor, 0))


def test_a_tuple_combiner_and_its_init(put):
    x = put(F32([3, 9, 1, 9, 9]))
    result = peak(x)
    assert type(result) is Peak
    assert_all_same(result, (F32(9), np.int64(3)))
    assert_all_same(peak(x, floor=10.0), (F32(10), np.int64(0)))
    assert_all_same(peak(x[:0]), (F32(-np.inf), np.int64(0)))


def test_a_combiner_may_be_the_first_to_use_a_number(put):
    @tally.kernel
    def total(x, modulus):
        return tally.reduce(x, lambda a, b: (a + b) % modulus)

    x = put(np.arange(100, dtype=np.int32) % 7)
    assert [total(x, m) for m in (7, 11)] == [295 % 7, 295 % 11]
    assert total(x[:0], 7) == 0


def test_where_elements_lie(put):
    @tally.kernel
    def places(x):
        whole = tally.index(), tally.member(), tally.member_start()
        return *whole, tally.broadcast(tally.length()), tally.sum(x) / tally.length()

    *rows, mean = places([put(F32([1, 2])), put(F32([3, 4, 10]))])
    assert [torch.cat(row).tolist() for row in rows] == [
        [0, 1, 2, 3, 4],
        [0, 0, 1, 1, 1],
        [0, 0, 2, 2, 2],
        [5] * 5,
    ]
    assert_same(mean, F32(4))


def test_a_range_is_a_row_without_memory():
    assert tally.kernel(lambda i: tally.sum(i * i))(range(1000)) == 332833500


@tally.kernel
def softmax(x):
    e = tally.exp(x - tally.max(x))
    x[...] = e / tally.sum(e)


def test_stages_in_place_along_an_axis(put):
    x = put(X.reshape(30, 100))
    expected = x.softmax(1)
    assert softmax(x, axis=1) is None
    torch.testing.assert_close(x, expected)
    assert softmax.cost(x, axis=1).passes == 3
    assert x._version > 0


def test_writes_follow_numpy(put):
    def update(x, y):
        alias, before = x, +x
        alias *= 2
        x[x < 0] = 0
        temporary = same = y + 1
        temporary += x
        y[:] = before
        return x, same

    x, y = put(X), put(-X)
    expected_x, expected_y = X.copy(), -X
    returned, same = tally.kernel(update)(x, y)
    assert returned is x
    assert_same(same, update(expected_x, expected_y)[1])
    assert_all_same((x, y), (expected_x, expected_y))


def test_a_written_list_reads_back_as_stored(put):
    @tally.kernel
    def scale(x, factor):
        foreseen = tally.has_inf(tally.as_stored(x * factor, x))
        x *= factor
        return foreseen, tally.has_inf(x)

    x = [put(F32([300])), put(np.float16([300]))]
    for flags in scale(x, 300.0, each=True):
        assert flags.tolist() == [False, True]
    assert [member.item() for member in x] == [90000, math.inf]


@tally.kernel
def squares(x):
    return tally.sum(x * x)


def test_rows_are_found_as_by_the_library(put):
    x, offsets = put(X.reshape(6, 500)), put([0, 10, 10, 3000])
    for options in {"axis": 0}, {"axis": -1, "keepdims": True}, {"offsets": offsets}:
        assert_same(squares(x, **options), tally.sum(x * x, **options))
    assert_same(squares(list(x), each=True), tally.sum(x * x, axis=1))
    assert squares(x[0, 0]) == x[0, 0] * x[0, 0]


def test_named_scalars_give_each_row_its_own(put):
    @tally.kernel(scalars=["shift"])
    def shifted(x, shift, weight):
        return tally.sum((x - shift) * weight)

    x = put(F32([[1, 2], [3, 4]]))
    result = shifted(x, put(F32([1, 3])), put(F32([1, 10])), axis=1)
    assert result.tolist() == [10, 10]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_numbers_are_weak_as_in_numpy(put, dtype):
    def blend(x, beta, n, flag):
        pick = tally.where if isinstance(x, tally.Expr) else np.where
        wide = x.astype(np.float64)
        weak = x * beta, x * (1 - beta), x + n, x * (n / 2), wide * beta, x * flag
        return *weak, pick(flag, x, beta)

    x = X[:9].astype(dtype)
    actual = tally.kernel(blend)(put(x), 0.999, 3, True)
    assert_all_same(actual, blend(x, 0.999, 3, True))


def test_a_number_brings_no_f64_into_an_f32_kernel():
    masked = tally.kernel(lambda x, s: x * tally.where(x > 0, s, 0.5))
    assert "f64" not in masked.source(X, 0.1)
    assert_same(masked(X, 0.1), X * np.where(X > 0, F32(0.1), F32(0.5)))


def test_a_returned_number_has_pythons_type():
    results = tally.kernel(lambda x, n, s: (n, s, 2, tally.sum(x) > 0))(X[:1], 3, 0.1)
    assert_all_same(results, (np.int64(3), 0.1, np.int64(2), np.True_))


def test_a_kernel_inside_a_kernel_is_inlined():
    outer = tally.kernel(lambda x: squares(x + 1) + peak(x).value)
    assert outer(F32([1, 2])) == 15
    assert outer.cost(X).passes == 1
