"""Partial states in one process, which plays every rank."""

import itertools
import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import tally

LENGTH = 7001
EDGES = [0, 1, 1500, 1500, 1700, 5000, LENGTH]


@tally.kernel
def softmax(x):
    e = tally.exp(x - tally.max(x))
    total = tally.sum(e)
    return {"p": e / total, "total": total}


def noise(*shape):
    """Of many magnitudes, so that a sum in another order has other bits."""
    random = np.random.default_rng(1)
    values = random.normal(size=shape) * np.exp(random.normal(size=shape))
    return values.astype(np.float32)


def bits(value):
    if isinstance(value, tuple):
        return type(value), [bits(field) for field in value]
    return value.dtype, value.shape, value.tobytes()


def cut_up(function, x, *arguments, **options):
    return [
        tally.CutCall(
            function, x[..., first:end], *arguments, cut=(first, LENGTH), **options
        )
        for first, end in itertools.pairwise(EDGES)
    ]


def run(calls):
    while calls[0].rounds_left:
        partials = pickle.loads(pickle.dumps([call.reduce() for call in calls]))
        for call in calls:
            call.advance(reversed(partials))
    return [call.finish() for call in calls]


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (tally.sum, {"init": 3.0}),
        (tally.sum, {"dtype": tally.f64}),
        (tally.var, {"ddof": 1}),
        (tally.argmax, {}),
        (tally.health, {}),
        (tally.has_inf, {}),
        (tally.Kernel.from_library("norm", tally.f32), {}),
    ],
)
def test_ranges_give_the_bits_of_one_call(function, options):
    x = noise(LENGTH)
    expected = bits(function(x, **options))
    for result in run(cut_up(function, x, **options)):
        assert bits(result) == expected


def test_the_data_would_show_another_order():
    x = noise(LENGTH)
    sums = np.array([tally.sum(x[a:b]) for a, b in itertools.pairwise(EDGES)])
    assert tally.sum(sums) != tally.sum(x)


def test_rows_along_an_axis_share_a_cut():
    x = noise(3, LENGTH).astype(ml_dtypes.bfloat16)
    out = np.zeros((3, 1), np.float32)
    for result in run(cut_up(tally.sum, x, -1, keepdims=True, out=out)):
        assert result is out
    assert bits(out) == bits(tally.sum(x, -1, keepdims=True))


def test_a_traced_kernel_takes_a_round_for_each_pass():
    x = noise(LENGTH)
    calls = cut_up(softmax, x)
    assert calls[0].rounds_left == 2
    results, expected = run(calls), softmax(x)
    assert bits(np.concatenate([r["p"] for r in results])) == bits(expected["p"])
    assert all(bits(r["total"]) == bits(expected["total"]) for r in results)


def test_a_list_is_written_in_place():
    whole = [noise(3000), noise(5)]
    ours = [member.copy() for member in whole]
    a, b = ours
    calls = [
        tally.CutCall(tally.unscale_clip, share, 0.5, 1.0, cut=cut)
        for share, cut in [
            ([a[:1111], b[:0]], [(0, 3000), (0, 5)]),
            ([a[1111:], b], [(1111, 3000), (0, 5)]),
        ]
    ]
    expected = tally.unscale_clip(whole, 0.5, 1.0)
    assert [bits(result) for result in run(calls)] == [bits(expected)] * 2
    assert list(map(bits, ours)) == list(map(bits, whole))


def test_partials_merge_in_any_grouping():
    x = noise(LENGTH)
    calls = cut_up(tally.sum, x)
    partials = [call.reduce() for call in calls]
    call = calls[0]
    call.advance([call.merge(partials[::2]), bytearray(call.merge(partials[1::2]))])
    assert bits(call.finish()) == bits(tally.sum(x))


def test_a_partial_suits_a_process_without_pytorch(tmp_path):
    x = noise(LENGTH)
    np.save(tmp_path / "share.npy", x[1234:])
    program = (
        "import sys, numpy, tally\n"
        "share = numpy.load(sys.argv[1])\n"
        f"call = tally.CutCall(tally.sum, share, cut=(1234, {LENGTH}))\n"
        "sys.stdout.buffer.write(call.reduce())\n"
        "assert 'torch' not in sys.modules\n"
    )
    command = [sys.executable, "-c", program, tmp_path / "share.npy"]
    theirs = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120)
    call = tally.CutCall(tally.sum, x[:1234], cut=(0, LENGTH))
    call.advance([theirs.stdout, call.reduce()])
    assert bits(call.finish()) == bits(tally.sum(x))


def test_a_wrong_argument_is_named():
    with pytest.raises(tally.Error, match=r"sum: argument 'x' must be an array"):
        tally.CutCall(tally.sum, "a", cut=(0, 1))


def test_wrong_partials_are_refused_and_the_call_goes_on():
    x = noise(LENGTH)
    calls = cut_up(tally.sum, x)
    partials = [call.reduce() for call in calls]
    foreign = [call.reduce() for call in cut_up(tally.argmax, x)]
    call = calls[0]
    for wrong in (
        partials[1:],
        [*partials, partials[1]],
        [partials[0][:-1], *partials[1:]],
        foreign,
        partials[0],
    ):
        with pytest.raises(tally.Error):
            call.advance(wrong)
    with pytest.raises(tally.Error, match="round"):
        call.finish()
    call.advance(partials)
    assert bits(call.finish()) == bits(tally.sum(x))


@pytest.mark.parametrize("cut", [5, (1,), (-1, 9), (0.5, 9), (0, 2**64), [0, 9]])
def test_a_cut_is_two_counts(cut):
    with pytest.raises(tally.Error, match=r"a cut is \(first, length\)"):
        tally.CutCall(tally.sum, noise(4), cut=cut)


def test_only_kernels_have_partials():
    with pytest.raises(tally.Error, match="not a function of Tally's library"):
        tally.CutCall(np.sum, noise(4), cut=(0, 4))


def test_shards_agree_to_rounding_and_with_each_other():
    x = noise(LENGTH)
    shares = [x[0::3], x[:0], x[1::3], x[2::3]]
    firsts = np.cumsum([0, *map(len, shares)])
    calls = [
        tally.ShardedCall(tally.var, share, shard=(first, LENGTH))
        for share, first in zip(shares, firsts, strict=False)
    ]
    records = np.stack([call.reduce() for call in calls])
    for wrong in (records.ravel()[1:], records[::2], records.view(np.int8), None):
        with pytest.raises(tally.Error, match="records"):
            calls[0].advance(wrong)
    for call in calls:
        call.advance(records)
    results = [call.finish() for call in calls]
    assert len({result.tobytes() for result in results}) == 1
    assert results[0] == pytest.approx(x.var(dtype=np.float64), rel=1e-5)
