"""tally.Kernel, from MLIR text, the library and a compiled file."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from kinds import KINDS, assert_same

import tally

X = np.float32([[1, 2, 3], [4, 5, 6]])


@pytest.fixture(scope="module")
def total():
    return tally.Kernel.from_library("sum", np.float32)


@pytest.mark.parametrize("make_kind", KINDS)
def test_a_kernel_read_from_its_source_runs(total, make_kind):
    kind, kernel = make_kind(), tally.Kernel.from_source(total.source)
    result = kernel(kind.make(X), 10, axis=1)
    assert_same(kind.read(result), np.float32([16, 25]))


def test_arguments_by_name(total):
    assert total(init=1, x=X) == total(X, init=1) == 22
    for arguments, named, message in [
        ((X,), {"start": 1}, "no argument 'start', only x, init"),
        ((X,), {"x": X}, "argument 'x' is given twice"),
        ((X, 1, 2), {}, "takes 2 arguments at most"),
        ((), {"init": 1}, "argument 'x' is missing"),
        ((), {"axis": 0}, "argument 'x' is missing"),
        ((), {"keepdims": True}, "argument 'x' is missing"),
    ]:
        with pytest.raises(tally.Error, match=message):
            total(*arguments, **named)


def test_several_results_have_names_and_those_in_place_are_left_out():
    kernel, x = tally.Kernel.from_library("scale_check", tally.f32), X.copy()
    results = kernel(x, 2, overflowed=True)
    assert results._asdict() == {"found": False, "overflowed": True}
    assert_same(x, 2 * X)
    assert [result.in_place_of for result in kernel.results] == [0, None, None]


def test_a_kernel_describes_itself(total):
    assert repr(total) == "<tally.Kernel sum(x: f32, init: f32)>"
    described = [(p.name, p.is_tensor, p.has_default) for p in total.arguments]
    assert described == [("x", True, False), ("init", False, True)]


def test_preload_cost_and_emit_run_nothing():
    kernel, x = tally.Kernel.from_library("unscale_clip", tally.f32), [X.copy()]
    kernel.preload(x, 2, 1)
    assert kernel.cost(x, 2, max_norm=1).passes == 2
    assert "define" in kernel.emit("llvm", x, 2, 1)
    assert_same(x[0], X)


def test_emit_for_a_target(total):
    assert ".target sm_90" in total.emit("ptx", target="sm_90")
    with pytest.raises(tally.Error, match="no format 'sass'"):
        total.emit("sass", target="sm_90")
    with pytest.raises(tally.Error, match="either a call or a target"):
        total.emit("asm")


def test_a_mistake_in_the_source_names_its_place():
    with pytest.raises(tally.Error, match=r"mine\.mlir:2:") as raised:
        tally.Kernel.from_source("\nnonsense", file_name="mine.mlir")
    # As a worker process would send it.
    assert type(pickle.loads(pickle.dumps(raised.value))) is tally.Error


def test_a_missing_file_is_named_even_if_its_name_is_not_text(tmp_path):
    with pytest.raises(tally.Error, match=r"absent\\xff"):
        tally.Kernel.from_file(tmp_path / "absent\udcff")


def test_a_compiled_file(tmp_path):
    path = tmp_path / "sum.tally"
    options = ["dtype=f32", "--target", "cpu", "--emit", "executable", "-o", path]
    command = [sys.executable, "-m", "tally", "compile", "sum", *options]
    subprocess.run(command, check=True)
    assert tally.Kernel.from_file(path, "sum", tally.f32)(X) == 21
