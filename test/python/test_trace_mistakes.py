"""Mistakes in a traced function, which are blamed on its own line."""

import math

import numpy as np
import pytest
import torch

import tally

X = np.float32([1, 2, 3])
T = torch.ones(3)


def add(a, b):
    return a + b


MISTAKES = [
    (lambda x: x if x > 0 else -x, "neither true nor false.*tally.where"),
    (lambda x: max(x, 0), "tally.maximum"),
    (lambda x: 0 < x < 1, r"& \| ~"),
    (lambda x: math.exp(x), "no Python number"),
    (lambda x: float(tally.sum(x)), "no Python number"),
    (lambda x: sum(x), "cannot loop.*tally.sum"),
    (lambda x: x / len(x), "tally.length"),
    (lambda x: x[0], "no single elements"),
    (lambda x: x[1:], "no single elements"),
    (lambda x: x[x > 0], "no single elements"),
    (lambda x: x + x.astype(tally.f16), r"\+ mixes f32 and f16.*astype"),
    (lambda x: tally.where(x > 0, x, tally.index()), "where mixes f32 and i64"),
    (lambda x: tally.where(x, 1, 0), "condition of tally.where must be bool"),
    (lambda x: tally.index() * 0.5, "float cannot take the type i64"),
    (lambda x: tally.index() / 2, "/ takes floats, not i64; use //"),
    (lambda x: x // 2, "// takes integers, not f32"),
    (lambda x: x & x, "& takes integers or bools, not f32; convert with astype"),
    (lambda x: tally.round(tally.index()), "round takes floats, not i64"),
    (lambda x: x.astype(tally.u8) + 300, "300 does not fit in u8$"),
    (lambda x: x.astype("complex64"), "no type 'complex64'"),
    (lambda x: x.bitcast(tally.f64), "cannot bitcast f32 to f64"),
    (lambda x: x**x, "exponent of"),
    (lambda x: x**1.5, "exponent of"),
    (lambda x: round(x, 2), "takes no digits"),
    (lambda x: x + "1", "a traced value or a number, not str"),
    (lambda x: np.exp(x), r"NumPy's exp cannot.*use tally.exp\(\)"),
    (lambda x: np.sum(x), r"NumPy's sum cannot.*use tally.sum\(\)"),
    (lambda x: np.sin(x), "NumPy's sin cannot take a traced value$"),
    (lambda x: np.asarray(x), "is no array"),
    (lambda x: torch.exp(x), r"PyTorch's exp cannot.*use tally.exp\(\)"),
    (lambda x: torch.nn.functional.relu(x), "PyTorch's relu cannot"),
    (lambda x: x * X, "pass it as an argument"),
    (lambda x: X * x, "pass it as an argument"),
    (lambda x: np.array(2.0) * x, "pass it as an argument"),
    (lambda x: tally.sum([x, x]), "member 0 of argument 'x' is a traced value"),
    (lambda x: tally.Kernel.from_library("sum", tally.f32)(x), "is a traced value"),
    (lambda x: x * T, "pass it as an argument"),
    (lambda x: T * x, "pass it as an argument"),
    (lambda x: x * T[0], "pass it as an argument"),
    (lambda x: tally.sum(X, init=tally.sum(x)), "pass it as an argument"),
    (lambda x: (x, X), "pass it as an argument"),
    (lambda x: x @ x, "for a dot product"),
    (lambda x: f"{tally.sum(x):.3f}", "no digits yet"),
    (lambda x: tally.sum(x, axis=0), "no axis= inside a kernel"),
    (lambda x: tally.has_inf(x, each=True), "no each= inside a kernel"),
    (lambda x: tally.sum(tally.sum(x)), "given a scalar; tally.broadcast"),
    (lambda x: tally.sum(x, init=x), "init must be a scalar"),
    (lambda x: tally.sum(x, dtype=tally.f16), "of f32 cannot add up in f16"),
    (lambda x: tally.health(x), "is a whole kernel"),
    (lambda x: tally.has_nan(tally.index()), "i64 has no NaN"),
    (lambda x: tally.reduce(x, lambda a, b: a + x), "cannot use an element"),
    (lambda x: tally.reduce(x, lambda a, b: a < b), "returns must be f32, not bool"),
    (lambda x: tally.reduce((x, x), lambda a, b: a[0]), "returns must be a tuple of 2"),
    (lambda x: tally.reduce((x, x), add, init=0), "init must be a tuple of 2"),
    (lambda x: tally.as_stored(x, x + 1), "array arguments itself"),
    (lambda x: tally.require_nonnegative(x), "scalars itself"),
    (lambda x: None, "neither returns nor writes"),
    (lambda x: "x", "not str"),
]


def line_of(function, offset=0):
    return f"{__file__}:{function.__code__.co_firstlineno + offset}: "


@pytest.mark.parametrize(("function", "cause"), MISTAKES)
def test_a_mistake_names_its_line_and_cause(function, cause):
    with pytest.raises(tally.Error, match=cause) as raised:
        tally.kernel(function)(X)
    assert str(raised.value).startswith(line_of(function))


def test_the_line_may_be_in_a_helper():
    with pytest.raises(tally.Error) as raised:
        tally.kernel(lambda x: add(x, tally.index()))(X)
    assert str(raised.value).startswith(line_of(add, 1))


@pytest.mark.parametrize(
    ("name", "advice"), [("sum", "tally.sum"), ("shape", "length"), ("to", "astype")]
)
def test_an_arrays_attribute_has_advice(name, advice):
    with pytest.raises(AttributeError, match=f"has no '{name}'; use .*{advice}"):
        tally.kernel(lambda x: getattr(x, name))(X)


def test_a_leaked_value_is_refused_everywhere():
    leaked = []
    tally.kernel(lambda x, s: leaked.extend([x, s]) or x)(X, 1.0)
    row, number = leaked
    for use in (
        lambda: row + 1,
        lambda: 1 + number,
        lambda: row.astype(tally.f64),
        lambda: tally.sum(row),
        lambda: tally.kernel(lambda x: x * number)(
            X,
        ),
        lambda: tally.kernel(lambda x: row)(X),
    ):
        with pytest.raises(tally.Error, match="is used outside that trace"):
            use()


def test_a_value_cannot_leave_its_combiner():
    def leak(x):
        kept = []
        return tally.reduce(x, lambda a, b: kept.append(a) or a + b) + kept[0]

    with pytest.raises(tally.Error, match="a value is used outside the combiner"):
        tally.kernel(leak)(X)


def test_functions_of_elements_need_a_kernel():
    for use in lambda: tally.exp(X), tally.index, lambda: tally.reduce(X, add):
        with pytest.raises(tally.Error, match=r"only inside a function marked @tally"):
            use()


def test_the_users_own_exception_passes_through_and_nothing_is_kept():
    pending = [KeyError("in the combiner")]

    def join(a, b):
        if pending:
            raise pending.pop()
        return a + b

    total = tally.kernel(lambda x: tally.reduce(x, join))
    with pytest.raises(KeyError, match="in the combiner"):
        total(X)
    assert total(X) == 6


def test_wrong_writes():
    def narrow(x, s):
        x[...] = x.astype(tally.f64)

    def scalar(x, s):
        s += tally.sum(x)

    for function, cause in (narrow, "must be f32, not f64"), (scalar, "as out="):
        with pytest.raises(tally.Error, match=cause) as raised:
            tally.kernel(function)(X, np.zeros((), np.float32))
        assert str(raised.value).startswith(line_of(function, 1))


@pytest.mark.parametrize(
    ("function", "scalars", "cause"),
    [
        (lambda *xs: 0, (), r"cannot take \*xs"),
        (lambda x, axis: 0, (), "cannot have a parameter 'axis'"),
        (lambda x: 0, "bias", "no parameter 'bias'"),
    ],
)
def test_wrong_parameters(function, scalars, cause):
    with pytest.raises(tally.Error, match=cause):
        tally.kernel(function, scalars=scalars)


def test_wrong_calls_write_nothing():
    @tally.kernel
    def add_up(x, step, limit=1.0):
        tally.require_nonnegative(limit)
        x += step

    x = np.uint8([1])
    for arguments, cause in [
        ((x, 300), "300 does not fit in u8.*'step'"),
        ((x, 0.5), "float cannot take the type u8"),
        ((x, 1, -1), "'limit'.*negative"),
        ((x, "1"), "'step'"),
        ((1, 1), "needs an array"),
    ]:
        with pytest.raises(tally.Error, match=cause):
            add_up(*arguments)
    assert x == 1


def test_a_result_that_needs_a_gradient_is_refused():
    total = tally.kernel(lambda x: tally.sum(x))
    weight = torch.nn.Parameter(torch.ones(3))
    with pytest.raises(tally.Error, match="grad"):
        total(weight)
    with torch.no_grad():
        assert total(weight) == 3
