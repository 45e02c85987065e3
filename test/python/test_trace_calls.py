"""How a traced kernel is called, and when it is traced."""

import copy
import functools
import gc
import inspect
import pickle
import sys
import threading
import time
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest

import tally

X = np.float32([1, 2, 3])


class Bounds(NamedTuple):
    low: tally.Expr
    high: tally.Expr


@tally.kernel
def affine(x, scale=2.0, *, bias=None):
    """Sums a scaled row."""
    return tally.sum(x * scale if bias is None else x * scale + bias)


def test_one_trace_for_each_combination_of_types():
    seen = []

    @tally.kernel
    def scaled(x, s):
        seen.append((x.dtype, s.dtype, s.is_row))
        return tally.sum(x * s)

    assert [scaled(X, s) for s in (1.0, 0.5, np.float64(-2))] == [6, 3, -12]
    assert scaled(np.ones((2, 2), np.float32), 2.0) == 8
    assert scaled([X, X], 1.0) == 12
    assert len(seen) == 1
    assert [scaled(X, s) for s in (1, 2**63, 2**70)] == [6, 6 * 2.0**63, 6 * 2.0**70]
    assert scaled(X, np.float32(2)) == 12
    assert scaled(X, X) == 14
    assert seen[1:] == [
        (tally.f32, tally.i64, False),
        (tally.f32, tally.f32, False),
        (tally.f32, tally.f32, True),
    ]


def test_defaults_and_keywords():
    assert affine(X) == 12
    assert affine(X, 3.0) == affine(scale=3.0, x=X) == 18
    assert affine(X, bias=1.0) == 15
    for arguments, named, cause in [
        ((), {}, "missing a required argument: 'x'"),
        ((X, 1.0, 1.0), {}, "too many positional"),
        ((X,), {"x": X}, "multiple values"),
        ((X,), {"shift": 1}, "unexpected keyword argument 'shift'"),
    ]:
        with pytest.raises(TypeError, match=rf"affine\(\): .*{cause}"):
            affine(*arguments, **named)


def test_a_positional_only_parameter_takes_no_keyword():
    total = tally.kernel(lambda x, /, y=1.0: tally.sum(x * y))
    assert total(X, y=2.0, axis=0, out=None) == 12
    for call in total, total.cost:
        with pytest.raises(TypeError, match=r"positional.only"):
            call(x=X, axis=0)


def test_a_kernel_is_no_method():
    class Model:
        total = tally.kernel(lambda self, x: tally.sum(x))

    with pytest.raises(TypeError, match="no method"):
        Model().total(X)


def test_a_warm_call_runs_no_python():
    bounds = tally.kernel(lambda x, y=1.0: (tally.min(x * y), tally.max(x)))
    bounds(X, axis=0)
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        result = bounds(X, axis=0)
    finally:
        sys.setprofile(None)
    assert result == (1, 3)
    assert "call" not in events


def test_unused_arguments_and_any_names():
    @tally.kernel
    def größe(länge, l_nge, unused, self):
        return {"ä": tally.sum(länge), "ö": tally.sum(l_nge), 3: self, "": 1}

    assert größe(X, X * 2, 0.5, self=7) == {"ä": 6, "ö": 12, 3: 7, "": 1}


@pytest.mark.parametrize(
    "form",
    [
        lambda a, b: a,
        lambda a, b: (a,),
        lambda a, b: (a, b),
        lambda a, b: [b, a, b],
        lambda a, b: Bounds(a, b),
        lambda a, b: {"x": a, "rest": (None, Bounds(a, b), {}), "none": None},
    ],
)
def test_results_have_the_form_that_was_returned(form):
    result = tally.kernel(lambda x: form(tally.min(x), tally.max(x)))(X)
    assert repr(result) == repr(form(tally.min(X), tally.max(X)))


def test_out_has_that_form_too():
    bounds = tally.kernel(lambda x: Bounds(tally.min(x), tally.max(x)))
    low, high, total = (np.zeros((), np.float32) for _ in range(3))
    assert affine(X, out=total) is total and total == 12
    assert bounds(X, out=(low, None)).low is low
    assert bounds(X, out={"high": high}).high is high
    assert (low, high) == (1, 3)
    for out in low, (low,), {"middle": low}:
        with pytest.raises(tally.Error, match="out must be a tuple of 2, or a dict"):
            bounds(X, out=out)


def test_a_total_carries_over_through_out():
    add = tally.kernel(lambda x, total: tally.sum(x, init=total))
    total = np.zeros((), np.float32)
    add(X, total, out=total)
    add(X, total, out=total)
    assert total == 12


SCALE = 2.0


def scaled_by_global(x):
    return x * SCALE


def test_a_changed_global_of_a_helper_traces_again(monkeypatch):
    total = tally.kernel(lambda x: tally.sum(scaled_by_global(x)))
    assert total(X) == 12
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    with pytest.warns(RuntimeWarning, match="'SCALE' changed") as warned:
        assert total(X) == 18
    assert warned[0].filename == __file__
    monkeypatch.setitem(globals(), "scaled_by_global", lambda x: x)
    assert total(X) == 6


@pytest.mark.filterwarnings("ignore:kernel 'total' is traced")
def test_closures_fields_and_items_are_followed():
    shift, traces = 0.0, 0
    config = types.SimpleNamespace(gains={"x": 1.0}, other=1)

    @tally.kernel
    def total(x):
        nonlocal traces
        traces += 1
        return tally.sum(x * config.gains["x"] + shift)

    assert total(X) == total(X.astype(float)) == total(X) == 6
    shift, config.other = float("0"), 2
    assert (total(X), traces) == (6, 2)
    shift = 1.0
    assert total(X) == total(X.astype(float)) == 9
    config.gains["x"] = 2.0
    assert (total(X), total(X), traces) == (15, 15, 5)


class Gain:
    factor = 1.0

    def __call__(self, x):
        return self.apply(x)

    def apply(self, x):
        return tally.sum(x * self.doubled) / 2

    @property
    def doubled(self):
        return self.factor * 2

    @classmethod
    def of_class(cls, x):
        return tally.sum(x * cls.factor)


class SlottedGain:
    __slots__ = ("factor",)


def times_factor(gain, x):
    same = gain
    return tally.sum(x * same.factor)


@pytest.mark.filterwarnings("ignore:kernel .* is traced")
@pytest.mark.parametrize("changed", ["object", "class"])
@pytest.mark.parametrize(
    "make",
    [
        lambda gain: gain,
        lambda gain: gain.apply,
        lambda gain: lambda x: gain(x),
        lambda gain: lambda x: gain.apply(x),
        lambda gain: functools.partial(times_factor, gain),
    ],
)
def test_methods_partials_and_class_defaults_are_followed(make, changed, monkeypatch):
    gain = Gain()
    total = tally.kernel(make(gain))
    assert total(X) == 6
    monkeypatch.setattr(gain if changed == "object" else Gain, "factor", 3.0)
    assert total(X) == 18


@pytest.mark.filterwarnings("ignore:kernel .* is traced")
def test_slots_and_class_methods_are_followed(monkeypatch):
    slotted = SlottedGain()
    slotted.factor = 1.0
    total = tally.kernel(lambda x: Gain.of_class(x) * slotted.factor)
    assert total(X) == 6
    slotted.factor = 2.0
    assert total(X) == 12
    monkeypatch.setattr(Gain, "factor", 3.0)
    assert total(X) == 36
    del slotted.factor
    with pytest.raises(AttributeError, match="factor"):
        total(X)


def test_threads_share_one_trace_and_keep_their_own_apart():
    traces, start = [], threading.Barrier(4)

    def make(k):
        def times(x):
            traces.append(k)
            time.sleep(0.01)
            return tally.sum(x) * tally.length() * k

        return tally.kernel(times)

    kernels = make(1), make(2)

    def call(i):
        start.wait()
        return {kernels[i % 2](X * i).item() for _ in range(50)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(4))) == [{0}, {36}, {36}, {108}]
    assert sorted(traces) == [1, 2]


def test_it_looks_like_the_function():
    assert (affine.__name__, affine.__module__) == ("affine", __name__)
    assert affine.__doc__ == "Sums a scaled row."
    assert str(inspect.signature(affine)) == "(x, scale=2.0, *, bias=None)"
    assert repr(affine) == "<tally.kernel affine(x, scale=2.0, *, bias=None)>"


def test_wrapped_and_partial_functions():
    @functools.wraps(scaled_by_global)
    def summed(*args, **kwargs):
        return tally.sum(scaled_by_global(*args, **kwargs))

    assert tally.kernel(summed)(X) == 12
    assert tally.kernel(functools.partial(affine.__wrapped__, scale=1.0))(X) == 6


def test_pickling():
    assert pickle.loads(pickle.dumps(affine)) is affine
    assert copy.deepcopy(affine) is affine
    unnamed = tally.kernel(scaled_by_global)
    unnamed(X)
    assert pickle.loads(pickle.dumps(unnamed))(X).tolist() == [2, 4, 6]


def test_a_dropped_kernel_is_collected():
    def make():
        @tally.kernel
        def total(x):
            assert total is not None
            return tally.sum(x)

        total(X)
        return weakref.ref(total)

    reference = make()
    gc.collect()
    assert reference() is None


def test_looking_inside():
    source = affine.source(X, 0.5)
    assert tally.Kernel.from_source(source)(X, 0.5) == 3
    assert ".entry" in affine.emit("ptx", X, target="sm_90")
    assert "fmul" in affine.emit("llvm", np.ones((4, 4), np.float32), axis=0)
    with pytest.raises(tally.Error, match="only a GPU has PTX"):
        affine.emit("ptx", X)
    total = np.zeros((), np.float32)
    affine.preload(X, out=total)
    assert total == 0
