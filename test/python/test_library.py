"""The library's functions, their options and their errors, on NumPy's arrays."""

import traceback

import ml_dtypes
import numpy as np
import pytest
from kinds import assert_same

import tally

X = np.float32([[3, -1, 4], [2, 0, -6]])


@pytest.mark.parametrize(
    "name", ["sum", "prod", "min", "max", "any", "all", "argmin", "argmax"]
)
def test_exact_reductions_are_numpys(name):
    assert_same(getattr(tally, name)(X, axis=1), getattr(np, name)(X, axis=1))


def test_statistics():
    assert tally.mean(X) == pytest.approx(X.mean())
    assert tally.var(X) == pytest.approx(X.var())
    assert tally.var(X, ddof=1) == pytest.approx(X.var(ddof=1))
    assert tally.norm(X) == pytest.approx(np.linalg.norm(X))


def test_checks():
    assert not tally.has_nan(np.float32([1, np.inf]))
    assert tally.has_nan(np.float32([1, np.nan]))
    assert tally.has_nan_or_inf(np.float32([1, np.inf]))
    assert not tally.has_nan_or_inf(X)
    assert tally.has_nan_or_inf(X, init=True)


@pytest.mark.parametrize(
    ("name", "reference"),
    [("sum", np.add), ("prod", np.multiply), ("min", np.minimum), ("max", np.maximum)],
)
def test_combine(name, reference):
    a, b = X[0].copy(), X[1]
    assert getattr(tally, f"combine_{name}")(a, b, out=a) is a
    assert_same(a, reference(X[0], b))


def test_health_names_its_results():
    health = tally.health(np.float32([3, np.inf, 0, np.nan, -4, np.nan]))
    assert health._asdict() == pytest.approx(
        dict(nan=2, inf=1, zeros=1, first_bad=1, min=-4, max=3, mean=-1 / 3, norm=5)
    )


def test_scale_check_carries_a_flag():
    x, found = np.float32([1e38, np.nan]), np.zeros((), np.float32)
    result = tally.scale_check(x, 8, found, out={"found": found})
    assert result.found is found
    assert (found, result.overflowed, x[0]) == (1, True, np.inf)
    result = tally.scale_check(X.copy(), 8, found, out=(found, None))
    assert (found, result.overflowed) == (1, False)


def test_unscale_clip_on_a_mixed_list():
    gradients = [np.float16([6]), np.array([8], ml_dtypes.bfloat16)]
    assert tally.unscale_clip(gradients, 0.5, 2.5) == (False, 5, -1, -1)
    assert [g[0] for g in gradients] == [1.5, 2]
    gradients[1][0] = np.inf
    result = tally.unscale_clip(gradients, 0.5, 2.5)
    assert (result.found, result.bad_tensor, result.bad_index) == (True, 1, 0)
    assert gradients[0][0] == 1.5


def test_empty_lists():
    assert tally.norm([]) == 0
    assert tally.norm([], each=True).shape == (0,)
    assert tally.combine_sum([], []) == []
    assert not tally.scale_check([np.float32([])] * 1000, 2).found


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, np.int8(1), (2, 0), (-1, 1), ()])
def test_axis_and_keepdims_are_numpys(axis, keepdims):
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    assert_same(tally.sum(x, axis, keepdims=keepdims), x.sum(axis, keepdims=keepdims))


def test_init_for_each_row():
    assert_same(tally.sum(X, axis=1, init=np.float32([10, 20])), np.float32([16, 16]))


def test_integers_keep_all_their_bits():
    assert tally.max(np.uint64([1]), init=2**64 - 1) == 2**64 - 1
    assert tally.sum(np.int32([1]), init=-(2**62) - 2) == -(2**62) - 1
    assert tally.sum(X, init=2**70) == 2.0**70


@pytest.mark.parametrize("dtype", [tally.f64, "f64", float, np.float64, np.dtype("f8")])
def test_dtype_widens_the_accumulator(dtype):
    assert_same(tally.sum(np.float32([2**24, 1]), dtype=dtype), np.float64(2**24 + 1))


def test_dtypes_describe_themselves():
    assert (repr(tally.bf16), tally.bf16.itemsize) == ("tally.bf16", 2)
    assert tally.f8e5m2.is_float and not tally.bool.is_float
    assert [getattr(tally, dtype.name) for dtype in tally.DType] == list(tally.DType)


OFFSETS = np.int32([0, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tally.sum(3), "'x' must be an array or a list of arrays, not int"),
        (lambda: tally.sum(None), "'x' must be an array or a list of arrays, not None"),
        (lambda: tally.sum("text"), "argument 'x' must be .* not str"),
        (lambda: tally.sum(iter(X)), r"not iterator; pass list\(\) of it"),
        (lambda: tally.sum({"x": X}), r"not dict; pass list\(\) of its values"),
        (lambda: tally.sum(range(3)), "'x' must be an array; a range suits only"),
        (lambda: tally.sum([X, None]), "member 1 of argument 'x' .* not None"),
        (lambda: tally.sum([1, 2]), "member 0 of argument 'x' must be an array"),
        (lambda: tally.sum(X, axis=2), "axis 2"),
        (lambda: tally.sum(X, axis=2, keepdims=True), "axis 2"),
        (lambda: tally.sum(X, axis=10**30), "axis"),
        (lambda: tally.sum(X, axis=(0, -2)), "axis"),
        (lambda: tally.sum(X, axis=1.0), "axis must be an integer"),
        (lambda: tally.sum(X, axis=True), "axis must be an integer"),
        (lambda: tally.sum(X, axis=0, each=True), "only one of axis, offsets"),
        (lambda: tally.sum(X, offsets=OFFSETS, keepdims=True), "keepdims"),
        (lambda: tally.sum([X], keepdims=True), "keepdims"),
        (lambda: tally.sum(X, offsets=[0, 2]), "offsets must be an array, not list"),
        (lambda: tally.sum(X, init=1j), "argument 'init' .* not complex"),
        (lambda: tally.sum(X, init=10**400), "argument 'init' is too large"),
        (lambda: tally.sum(OFFSETS, init=0.5), "0.5 does not fit .* 'init'"),
        (lambda: tally.max(np.uint8([1]), init=-1), "-1 does not fit .* 'init'"),
        (lambda: tally.sum(X, dtype=complex), "no type .*complex"),
        (lambda: tally.sum(X, out=np.zeros(())), "result 'result' .* f32, not f64"),
        (lambda: tally.sum(X, 0, out=X[:, 0].copy()), "result 'result' .*shape"),
        (lambda: tally.sum(X, out=1.0), "result 'result'"),
        (lambda: tally.sum(X, out={"total": X}), "out names 'total'"),
        (lambda: tally.health(X, out=X), "out has 1 place, but .* nan, inf"),
        (lambda: tally.has_nan(OFFSETS), "has_nan.*i32"),
        (lambda: tally.combine_sum(X, X.astype("f8")), "'b' must have type f32"),
        (lambda: tally.combine_sum(X, 1.0), "argument 'b' must be a tensor"),
        (lambda: tally.combine_sum([X], [X, X]), "argument 'b' is a list of 2"),
        (lambda: tally.combine_sum([X], X), "argument 'b' is no list"),
        (lambda: tally.unscale_clip([X], 1, -1), "'max_norm' must not be negative"),
        (lambda: tally.unscale_clip([X, X], 1, 1), "overlap"),
    ],
)
def test_errors_name_the_cause_and_the_users_line(call, message):
    before = X.copy()
    with pytest.raises(tally.Error, match=message) as raised:
        call()
    assert traceback.extract_tb(raised.tb)[1].name == "<lambda>"
    assert_same(X, before)
