"""`tally.distributed`, on ranks of this machine. An `on_` function runs on each."""

import numpy as np
import pytest
import torch
import torch.distributed as dist
from ranks import group_of, mesh_of, nccl_group, square_mesh
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import (
    DTensor,
    Partial,
    Replicate,
    Shard,
    distribute_tensor,
)

import tally
from tally.distributed import cut_call, sharded_call

# One worker takes them all, so that the ranks start once.
pytestmark = pytest.mark.xdist_group("ranks")

LENGTH = 9001
# Within a leaf, between leaves, and with a rank that holds nothing.
EDGES = {
    1: [0, LENGTH],
    2: [0, 4097, LENGTH],
    3: [0, 5, 2048, LENGTH],
    4: [0, 3333, 3333, 3400, LENGTH],
}


@tally.kernel
def softmax(x):
    e = tally.exp(x - tally.max(x))
    return e / tally.sum(e)


def noise(*shape, device="cpu"):
    random = torch.Generator().manual_seed(2)
    values = torch.randn(2, *shape, generator=random)
    return (values[0] * values[1].exp()).to(device)


def bits(value):
    if isinstance(value, tuple | list):
        return [bits(field) for field in value]
    return value.dtype, value.shape, value.detach().cpu().numpy().tobytes()


def spread(whole, mesh, *placements):
    return distribute_tensor(whole.clone(), mesh, placements, src_data_rank=None)


def check_ranges(group, mine, device):
    x = noise(LENGTH, device=device)
    on_cpu = x.cpu()
    for function in tally.sum, tally.var, tally.argmax:
        result = cut_call(function, x[mine], process_group=group)
        assert result.device == x.device
        assert bits(result) == bits(function(on_cpu))
    assert bits(cut_call(softmax, x[mine], process_group=group)) == bits(
        softmax(on_cpu)[mine]
    )


def on_ranges(rank, size, device):
    check_ranges(group_of(size), slice(*EDGES[size][rank : rank + 2]), device)


@pytest.mark.parametrize("size", EDGES)
def test_uneven_ranges_give_the_bits_of_one_process(ranks, size, device):
    ranks.run(on_ranges, size, device, size=size)


def on_numpy_rows(rank):
    x = noise(3, LENGTH).numpy()
    mine = x[:, slice(*EDGES[4][rank : rank + 2])]
    result = cut_call(tally.sum, mine, -1, init=2.0)
    assert isinstance(result, np.ndarray)
    assert result.tobytes() == tally.sum(x, -1, init=2.0).tobytes()


def test_numpy_rows_over_the_default_group(ranks):
    ranks.run(on_numpy_rows)


def on_shards(rank, size, device):
    x = noise(LENGTH, device=device)
    mine = x[rank::3] if rank < 3 else x[:0]
    held = torch.cat([x[r::3] for r in range(min(size, 3))]).cpu()
    group = group_of(size)
    assert sharded_call(tally.argmax, mine, process_group=group) == held.argmax()
    torch.testing.assert_close(
        sharded_call(softmax, mine, process_group=group).cpu(),
        (mine.cpu() - held.logsumexp(0)).exp(),
    )
    variance = sharded_call(tally.var, mine, process_group=group)
    assert variance.item() == pytest.approx(held.numpy().var(dtype=float), rel=1e-5)
    return bits(variance)


@pytest.mark.parametrize("size", [2, 4])
def test_other_shardings_agree_to_rounding_and_on_all_ranks(ranks, size, device):
    assert len(set(ranks.run(on_shards, size, device, size=size))) == 1


def on_different_members(rank):
    x = noise(6, 100)
    mine = list(x[slice(*[0, 3, 4, 6, 6][rank : rank + 2])])
    with pytest.raises(tally.Error, match="list an empty tensor"):
        sharded_call(tally.norm, mine)
    mine = mine or [torch.empty(0)]
    norm = sharded_call(tally.norm, mine)
    assert norm.item() == pytest.approx(x.double().norm().item(), rel=1e-6)
    x[4, 17] = torch.inf
    found = sharded_call(tally.unscale_clip, mine, 1.0, 1.0)
    assert (found.bad_tensor, found.bad_index) == (4, 17)


def test_ranks_may_list_different_members(ranks):
    ranks.run(on_different_members)


def on_dtensor_ranges(rank, device):
    x, square = noise(5, 777, device=device), square_mesh(device)
    for mesh, placements in [
        (mesh_of(device, 4), [Shard(0)]),
        (square, [Replicate(), Shard(0)]),
        (square, [Shard(0), Shard(0)]),
        (square, [Replicate(), Replicate()]),
    ]:
        sharded = spread(x, mesh, *placements)
        assert bits(cut_call(tally.sum, sharded)) == bits(tally.sum(x))
        result = cut_call(softmax, sharded)
        assert (result.shape, result.placements) == (x.shape, sharded.placements)
        expected = spread(softmax(x), mesh, *placements)
        assert bits(result.to_local()) == bits(expected.to_local())


def test_dtensors_in_ranges_give_the_bits_of_one_process(ranks, device):
    ranks.run(on_dtensor_ranges, device)


def on_dtensor_rows(rank):
    x = noise(3, LENGTH)
    sharded = spread(x, square_mesh("cpu"), Shard(1), Replicate())
    assert bits(cut_call(tally.sum, sharded, 1)) == bits(tally.sum(x, 1))
    torch.testing.assert_close(sharded_call(tally.sum, sharded, 1), tally.sum(x, 1))


def test_a_dtensor_may_be_cut_along_its_rows(ranks):
    ranks.run(on_dtensor_rows)


def on_dtensor_list(rank, call):
    mesh = square_mesh("cpu")
    whole = [noise(5, 333), noise(7), noise(1, 9), noise(4)]
    layouts = [
        (Shard(0), Shard(0)),
        (Replicate(), Replicate()),
        (Replicate(), Shard(0)),
    ]
    ours = [spread(x, mesh, *p) for x, p in zip(whole, layouts, strict=False)]
    ours.append(whole[-1].clone())
    version = ours[0]._version
    norm = call(tally.unscale_clip, ours, 0.5, 1.0).norm
    expected = tally.unscale_clip(whole, 0.5, 1.0).norm
    assert ours[0]._version > version
    tolerance = {"rtol": 0 if call is cut_call else 1e-6, "atol": 0}
    torch.testing.assert_close(norm, expected, **tolerance)
    gathered = [x.full_tensor() for x in ours[:-1]] + ours[-1:]
    torch.testing.assert_close(gathered, whole, **tolerance)


@pytest.mark.parametrize("call", [cut_call, sharded_call])
def test_copies_count_once_and_are_all_written(ranks, call):
    ranks.run(on_dtensor_list, call)


@tally.kernel
def zero_the_peak(x):
    x[tally.index() == tally.argmax(x)] = 0


def on_positions(rank):
    mesh = mesh_of("cpu", 4)
    sharded = spread(torch.tensor([1.0, 2, 3, 4, 9, 5, 6, 7]), mesh, Shard(0))
    copied = spread(torch.tensor([1.0, 8]), mesh, Replicate())
    with pytest.raises(tally.Error, match="replicated members of a list"):
        sharded_call(zero_the_peak, [sharded, copied])
    cut_call(zero_the_peak, [sharded, copied])
    sharded_call(zero_the_peak, [sharded])
    sharded_call(zero_the_peak, copied)
    assert sharded.full_tensor().tolist() == [1, 2, 3, 4, 0, 5, 6, 0]
    assert copied.to_local().tolist() == [1, 0]


def test_writes_by_position_reach_the_right_element(ranks):
    ranks.run(on_positions)


def on_any_mesh(rank):
    x = noise(31, 77)
    mesh = DeviceMesh("cpu", [[3, 0], [1, 2]])
    in_ranges = spread(x, mesh, Shard(0), Shard(0))
    assert bits(cut_call(tally.argmax, in_ranges)) == bits(x.argmax())
    total = sharded_call(tally.sum, spread(x, mesh, Shard(1), Shard(0)))
    torch.testing.assert_close(total, tally.sum(x), rtol=1e-5, atol=0)
    return bits(total)


def test_a_mesh_may_order_its_ranks_and_axes_in_any_way(ranks):
    assert len(set(ranks.run(on_any_mesh))) == 1


def on_unsuitable_dtensors(rank):
    mesh, x = mesh_of("cpu", 4), noise(8, 8)
    columns, one = spread(x, mesh, Shard(1)), spread(x[0, 0], mesh, Replicate())
    for cause, arguments, options in [
        ("contiguous ranges", [tally.sum, columns], {}),
        ("does not reduce", [tally.sum, columns, 0], {}),
        ("redistribute", [tally.sum, DTensor.from_local(x, mesh, [Partial()])], {}),
        ("its shape and placements", [tally.combine_sum, columns, x], {}),
        ("but no array is", [tally.sum, x], {"init": one}),
        ("own ranks", [tally.sum, columns], {"process_group": group_of(4)}),
        ("requires grad", [tally.sum, spread(x, mesh, Shard(0)).requires_grad_()], {}),
    ]:
        with pytest.raises(tally.Error, match=cause):
            cut_call(*arguments, **options)


def test_unsuitable_dtensors_are_refused(ranks):
    ranks.run(on_unsuitable_dtensors)


def on_one_rank_wrong(rank, call):
    x = noise(100)
    for cause, wrong in [
        ("sparse", x.to_sparse()),
        ("requires grad", x.clone().requires_grad_()),
        ("disagree.*x: f32.*rank 2.*x: f64", x.double()),
        ("disagree.*one row.*rank 2.*a list", [x]),
    ]:
        with pytest.raises(tally.Error, match=cause) as raised:
            call(tally.sum, wrong if rank == 2 else x)
        assert rank == 2 or "rank 2" in str(raised.value)
    with pytest.raises(tally.Error, match=r"shape \[4\].*rank 2.*shape \[5\]"):
        call(tally.sum, x.view(5 if rank == 2 else 4, -1), 1)
    assert call(tally.sum, torch.ones(rank)) == 6


@pytest.mark.parametrize("call", [cut_call, sharded_call])
def test_an_error_on_one_rank_is_raised_on_all(ranks, call):
    ranks.run(on_one_rank_wrong, call)


def on_lists_of_different_lengths(rank):
    with pytest.raises(tally.Error, match="rank 0 lists 1 members, but rank 1 lists 2"):
        cut_call(tally.sum, [noise(3)] * (rank + 1))


def test_ranges_need_every_member_on_every_rank(ranks):
    ranks.run(on_lists_of_different_lengths)


def on_nccl(rank):
    group = nccl_group()
    if rank != 0:
        return
    assert dist.get_backend(group) == "nccl"
    check_ranges(group, slice(None), "cuda")
    for x in noise(LENGTH, device="cuda"), noise(LENGTH):
        result = sharded_call(tally.var, x, process_group=group)
        assert bits(result) == bits(tally.var(x))


@pytest.mark.cuda
def test_one_rank_over_nccl(ranks):
    ranks.run(on_nccl)
