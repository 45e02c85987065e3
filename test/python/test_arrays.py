"""Each library's arrays go in as they are, and results come back as that kind."""

import gc
import sys
import weakref

import numpy as np
import pytest
from kinds import DTYPES, KINDS, WRITABLE_KINDS, Jax, assert_same

import tally

MATRIX = np.arange(24, dtype=np.float32).reshape(4, 6)


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param()


@pytest.fixture(params=WRITABLE_KINDS)
def writable(request):
    return request.param()


@pytest.mark.parametrize("name", DTYPES)
def test_every_type_goes_in_and_comes_back(kind, name):
    values = np.array([1, 0, 6, 3]).astype(DTYPES[name])
    result = kind.read(tally.max(kind.make(values)))
    assert_same(result, np.asarray(values[2]))


def test_rows_of_each_kind(kind):
    x = kind.make(MATRIX)
    assert_same(kind.read(tally.sum(x, axis=1)), MATRIX.sum(1))
    assert_same(kind.read(tally.sum(x, -1, keepdims=True)), MATRIX.sum(1)[:, None])
    offsets = kind.make(np.array([0, 2, 2, 5], np.int32))
    assert_same(kind.read(tally.sum(x, offsets=offsets)), np.float32([1, 0, 9]))
    both = [x, kind.make(MATRIX[0])]
    assert_same(kind.read(tally.sum(both, each=True)), np.float32([276, 15]))
    assert kind.read(tally.sum(both)) == 291


def test_scalars_by_value_and_in_memory(kind):
    x = kind.make(MATRIX)
    for init in (4, 4.0, np.float64(4), np.array(4, np.int8), tally.sum(x, init=-272)):
        assert kind.read(tally.sum(x, init=init)) == 280


def test_results_of_64_bits_are_not_cut(kind):
    x = kind.make(np.full(4, 2**30, np.int32))
    assert_same(kind.read(tally.sum(x)), np.asarray(2**32))


def test_several_scalar_results_are_apart(writable):
    x, place = writable.make(MATRIX), writable.make(np.zeros((), np.float32))
    health = tally.health(x, out={"max": place})
    assert health.max is place
    assert [writable.read(field) for field in health] == list(tally.health(MATRIX))


def test_array_results(kind):
    x, row = kind.make(MATRIX), kind.make(MATRIX[0])
    assert_same(kind.read(tally.combine_sum(x, row)), MATRIX + MATRIX[0])
    first, second = tally.combine_sum([x, row], [x, row])
    assert_same(kind.read(first), 2 * MATRIX)
    assert_same(kind.read(second), 2 * MATRIX[0])


def test_empty_arrays(kind):
    x = kind.make(np.zeros((0, 6), np.float32))
    assert kind.read(tally.sum(x)) == 0
    assert kind.read(tally.sum(x, axis=1)).shape == (0,)
    assert kind.read(tally.combine_sum(x, x)).shape == (0, 6)


def test_a_view_is_written_where_it_lies(writable):
    x = writable.make(MATRIX)
    tally.scale_check(x.T[1::2], 2)
    expected = MATRIX.copy()
    expected[:, 1::2] *= 2
    assert_same(writable.read(x), expected)


def test_out_is_filled_and_returned(writable):
    out = writable.make(np.zeros(4, np.float32))
    assert tally.sum(writable.make(MATRIX), axis=1, out=out) is out
    assert_same(writable.read(out), MATRIX.sum(1))


def test_wrong_offsets_are_reported(writable):
    x = writable.make(MATRIX)
    with pytest.raises(tally.Error, match="offsets"):
        tally.sum(x, offsets=writable.make(np.array([0, 2, 99], np.int32)))
        tally.synchronize(x)
    assert writable.read(tally.sum(x)) == 276


def test_calls_keep_no_array_alive(writable):
    x, out = writable.make(MATRIX), writable.make(np.zeros((), np.float32))
    counts = sys.getrefcount(x), sys.getrefcount(out)
    tally.sum([x, x], out=out)
    with pytest.raises(tally.Error):
        tally.sum([x, "text"], out=out)
    gc.collect()
    assert (sys.getrefcount(x), sys.getrefcount(out)) == counts


def test_numpy_gives_scalars_and_takes_them():
    total = tally.sum(MATRIX)
    assert type(total) is np.float32
    assert tally.sum(total) == 276
    with pytest.raises(tally.Error, match="'x' is read-only"):
        tally.scale_check(total, 2)


def test_numpy_strides_of_any_sign_and_size():
    packed = np.zeros(24, [("tag", "u1"), ("value", "f4")])
    packed["value"] = MATRIX.ravel()
    repeated = np.broadcast_to(MATRIX[1, 1], (3, 3))
    for view in (packed["value"], MATRIX[::-1, ::-2].T, repeated):
        assert_same(tally.combine_sum(view, view), view + view)


def test_numpy_read_only_arrays_are_read_and_never_written():
    x = np.frombuffer(MATRIX.tobytes(), np.float32)
    assert tally.sum(x) == 276
    with pytest.raises(tally.Error, match="argument 'x' is read-only"):
        tally.scale_check(x, 2)
    with pytest.raises(tally.Error, match="result 'result' is read-only"):
        tally.combine_sum(MATRIX.ravel(), MATRIX.ravel(), out=x)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (MATRIX.astype(">f4"), "has a byte order"),
        (MATRIX.astype(np.complex64), "has the type complex64"),
        (MATRIX.astype(np.longdouble), "has the type float128"),
        (MATRIX.astype(object), "has the type object"),
        (np.zeros(2, "M8[s]"), "has the type datetime64"),
        (np.zeros(2, "float8_e4m3fnuz"), "has the type float8_e4m3fnuz"),
        (np.ma.masked_equal(MATRIX, 3), "is a masked array"),
    ],
)
def test_numpy_arrays_that_would_be_misread_are_refused(x, cause):
    assert tally.sum(MATRIX) == 276
    with pytest.raises(tally.Error, match=f"sum: argument 'x' {cause}"):
        tally.sum(x)


def test_kinds_do_not_mix(kind):
    x = kind.make(MATRIX)
    if isinstance(x, np.ndarray):
        x = pytest.importorskip("torch").from_numpy(x)
    with pytest.raises(
        tally.Error, match="'b' is a NumPy array on the CPU, but argument 'a' is a"
    ):
        tally.combine_sum(x, MATRIX)
    with pytest.raises(tally.Error, match="member 1 of argument 'x' is a NumPy array"):
        tally.sum([x, MATRIX])


def test_jax_arrays_are_never_written(device):
    kind = Jax(device)
    x = kind.make(MATRIX)
    with pytest.raises(tally.Error, match=r"argument 'x' .* immutable"):
        tally.scale_check(x, 2)
    with pytest.raises(tally.Error, match=r"result 'result' .* immutable"):
        tally.combine_sum(x, x, out=x)
    assert_same(kind.read(x), MATRIX)


def test_jax_errors_come_from_the_call(device):
    kind = Jax(device)
    with pytest.raises(tally.Error, match="axis 2"):
        tally.sum(kind.make(MATRIX), axis=2)
    with pytest.raises(tally.Error, match="'x' is being traced"):
        kind.jax.grad(tally.sum)(kind.make(MATRIX))


def test_jax_work_before_and_after_is_ordered(device):
    kind = Jax(device)
    x = kind.make(np.full((512, 512), 1 / 512, np.float32))
    for _ in range(20):
        x = x @ x
    total = tally.sum(x)
    del x
    assert kind.read(total + 1) == 513


class Producer:
    """An array of a library that Tally knows only by DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_any_dlpack_array_joins_a_call(writable):
    x, out = writable.make(MATRIX), writable.make(np.zeros((), np.float32))
    tally.sum(Producer(x), out=out)
    assert writable.read(out) == 276
    assert_same(writable.read(tally.combine_sum(Producer(x), x)), 2 * MATRIX)


def test_dlpack_arrays_alone_give_numpy_results_and_are_released():
    x = MATRIX.copy()
    alive = weakref.ref(x)
    assert not tally.scale_check(Producer(x), 2).found
    assert_same(tally.sum(Producer(x), axis=1), 2 * MATRIX.sum(1))
    x.flags.writeable = False
    with pytest.raises(tally.Error, match="'x' is read-only"):
        tally.scale_check(Producer(x), 2)
    del x
    assert alive() is None


def test_dlpack_before_version_1_is_only_read():
    class Old(Producer):
        def __dlpack__(self, stream=None):
            return self.array.__dlpack__(stream=stream)

    assert tally.sum(Old(MATRIX)) == 276
    with pytest.raises(tally.Error, match="'x' is read-only"):
        tally.scale_check(Old(MATRIX.copy()), 2)


def test_a_producers_exception_is_the_cause():
    with pytest.raises(tally.Error, match="'x' cannot be read") as raised:
        tally.sum(Producer(MATRIX.astype(">f4")))
    assert isinstance(raised.value.__cause__, BufferError)
