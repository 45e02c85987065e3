"""The gradient step on several ranks. An `on_` function runs on each."""

import copy
import math

import pytest
import torch
from ranks import group_of, mesh_of, nccl_group, square_mesh
from torch import nn
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import (
    DTensor,
    Partial,
    Replicate,
    Shard,
    distribute_tensor,
)
from torch.distributed.tensor.parallel import (
    ColwiseParallel,
    RowwiseParallel,
    parallelize_module,
)

import tally
from tally.torch import GradScaler, Overflow, clip_grad_norm_

# One worker takes them all, so that the ranks start once.
pytestmark = pytest.mark.xdist_group("ranks")

SCALE = 1024.0


def noise(*shape, seed=0, device="cpu"):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(device)


def local(tensor):
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def spread(whole, layout):
    """`layout` is a mesh and placements, or nothing for a plain tensor."""
    if not layout:
        return whole.clone()
    return distribute_tensor(whole.clone(), layout[0], layout[1:], src_data_rank=None)


def with_gradient(gradient):
    parameter = nn.Parameter(torch.zeros_like(gradient))
    parameter.grad = gradient
    return parameter


def mixed_model(device):
    """By name: a whole gradient, and how it is laid over a 2 x 2 mesh."""
    mesh = square_mesh(device)
    layouts = {
        "hsdp": ((5, 300), mesh, Replicate(), Shard(0)),
        "tp": ((7, 9), mesh, Shard(0), Shard(1)),
        "tiny": ((1, 3), mesh, Shard(0), Shard(0)),
        "copied": ((11,), mesh, Replicate(), Replicate()),
        "slice": ((9, 2), mesh["outer"], Shard(0)),
        "plain": ((6,),),
    }
    return {
        name: (noise(*shape, seed=seed, device=device), layout)
        for seed, (name, (shape, *layout)) in enumerate(layouts.items())
    }


def start(parameters, device, fused=False, **options):
    scaler = GradScaler(device, init_scale=SCALE, **options)
    if "process_group" not in options:
        scaler.scale(torch.ones((), device=device))
    return scaler, torch.optim.SGD([{"params": parameters}], lr=1.0, fused=fused)


def on_norms(rank, device, norm_type):
    model = mixed_model(device).values()
    ours = [with_gradient(spread(whole, layout)) for whole, layout in model]
    theirs = [with_gradient(whole.clone()) for whole, _ in model]
    version = ours[0].grad._version
    norm = clip_grad_norm_(ours, 1e-4, norm_type)
    torch.testing.assert_close(
        norm, nn.utils.clip_grad_norm_(theirs, 1e-4, norm_type), rtol=1e-5, atol=0
    )
    for mine, whole, (_, layout) in zip(ours, theirs, model, strict=True):
        expected = local(spread(whole.grad, layout))
        torch.testing.assert_close(local(mine.grad), expected, rtol=1e-5, atol=0)
    assert ours[0].grad._version > version
    return norm.item()


@pytest.mark.parametrize("norm_type", [2, 1, math.inf, -math.inf])
def test_copies_count_once_and_all_ranks_get_one_norm(ranks, device, norm_type):
    assert len(set(ranks.run(on_norms, device, norm_type))) == 1


def on_overflow(rank, device):
    for name, index, value, owner in [
        ("hsdp", (4, 123), math.inf, 1),
        ("tp", (5, 7), math.nan, 3),
        ("tiny", (0, 2), -math.inf, 0),
        # In one copy alone.
        ("copied", (3,), math.nan, 2),
        ("slice", (8, 1), math.inf, 3),
        ("plain", (5,), math.inf, 1),
    ]:
        model = mixed_model(device)
        if rank == owner:
            model[name][0][index] = value
        named = {n: with_gradient(spread(*entry)) for n, entry in model.items()}
        scaler, optimizer = start(list(named.values()), device)
        if name == "tp":
            scaler.unscale_and_clip_(optimizer, 1.0)
        scaler.step(optimizer)
        scaler.update()
        assert scaler.get_scale() == SCALE / 2
        assert not any(local(parameter).any() for parameter in named.values())
        optimizer.zero_grad()
        # Were it a collective, ranks that ask unequally often would hang.
        for _ in range(rank + 1):
            kind = "nan" if math.isnan(value) else "inf"
            assert scaler.find_overflow(named) == Overflow(
                kind, name, index, rank=owner
            )


def test_all_ranks_skip_and_name_the_global_element(ranks, device):
    ranks.run(on_overflow, device)


def on_memory_order(rank, strides, owners):
    mine = torch.zeros(200).as_strided((2, 3, 2, 5), strides)
    mine[1, 1, 0, 3] = math.inf if rank == 3 else 0
    gradient = DTensor.from_local(mine, mesh_of("cpu", 4), [Shard(0)])
    assert local(gradient).stride() == strides
    parameters = [with_gradient(gradient) for _ in range(owners)]
    message = r"Inf at \[7, 1, 0, 3\].*on rank 3"
    with pytest.raises(RuntimeError, match=message):
        clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
    scaler, optimizer = start(parameters, "cpu")
    scaler.unscale_(optimizer)
    assert scaler.find_overflow() == Overflow("inf", None, (7, 1, 0, 3), rank=3)


@pytest.mark.parametrize("owners", [1, 2])
@pytest.mark.parametrize(
    "strides",
    [(30, 1, 15, 3), (40, 1, 20, 4), (3, 1, 0, 6)],
    ids=["channels_last", "with_gaps", "expanded"],
)
def test_the_element_is_right_in_another_memory_order(ranks, strides, owners):
    ranks.run(on_memory_order, strides, owners)


def on_zero_norm(rank):
    sharded = with_gradient(spread(torch.ones(4), (mesh_of("cpu", 4), Shard(0))))
    scaler, optimizer = start([sharded], "cpu")
    with pytest.raises(ValueError, match="norm_type=0 counts tensors"):
        scaler.unscale_and_clip_(optimizer, 1.0, norm_type=0)
    assert clip_grad_norm_([sharded], 9.0) == 2


def test_shards_are_not_counted_as_tensors(ranks):
    ranks.run(on_zero_norm)


def on_partial(rank):
    mesh, whole = square_mesh("cpu"), noise(4, 6)
    parameter = nn.Parameter(spread(whole, (mesh, Replicate(), Shard(0))))
    # The terms are far larger than their sum.
    term = whole.chunk(2)[rank % 2] / 2 + (64 if rank < 2 else -64)
    parameter.grad = DTensor.from_local(term, mesh, [Partial(), Shard(0)])
    norm = clip_grad_norm_([parameter], 1.0)
    torch.testing.assert_close(norm, whole.norm())
    torch.testing.assert_close(parameter.grad.full_tensor(), whole / whole.norm())


def test_partial_gradients_are_summed_first(ranks):
    ranks.run(on_partial)


def on_missing_gradients(rank):
    mesh = mesh_of("cpu", 4)
    sharded = with_gradient(spread(torch.full((4,), 2.0), (mesh, Shard(0))))
    if rank == 1:
        sharded.grad = None
    assert clip_grad_norm_([sharded, with_gradient(torch.full((1,), 2.0))], 9.0) == 4


def test_a_rank_with_only_plain_gradients_takes_part(ranks):
    ranks.run(on_missing_gradients)


def on_smaller_mesh(rank):
    mesh, last_two = mesh_of("cpu", 4), DeviceMesh("cpu", [2, 3])
    everywhere = with_gradient(spread(torch.ones(5), (mesh, Shard(0))))
    apart = with_gradient(spread(torch.ones(4), (last_two, Shard(0))))
    assert clip_grad_norm_([everywhere, apart], 9.0) == 3
    assert clip_grad_norm_([apart], 9.0) == (2 if rank >= 2 else 0)
    if rank == 3:
        local(apart.grad)[1] = math.inf
    overflow = tally.torch.find_overflow({"all": everywhere, "apart": apart})
    assert overflow == Overflow("inf", "apart", (3,), rank=3)


def test_a_parameter_may_lie_on_a_mesh_of_its_own(ranks):
    ranks.run(on_smaller_mesh)


def on_sparse(rank):
    values = torch.tensor([[1.0, 2.0], [3.0, math.nan if rank == 1 else 4.0]])
    parameter = nn.Parameter(torch.zeros(9, 2))
    parameter.grad = torch.sparse_coo_tensor([[2, 7]], values, (9, 2))
    sharded = with_gradient(spread(noise(4), (mesh_of("cpu", 4), Shard(0))))
    overflow = tally.torch.find_overflow({"sharded": sharded, "table": parameter})
    assert overflow == Overflow("nan", "table", (7, 1) if rank == 1 else None, rank=1)


def test_only_its_holder_knows_the_rows_of_a_sparse_gradient(ranks):
    ranks.run(on_sparse)


def on_plain_shards(rank, size, device, fused):
    """Rank 1 has no parameters, and rank 2 no gradients."""
    wholes = {0: noise(3, 50, device=device), 3: noise(9, seed=1, device=device)}
    wholes = {r: whole for r, whole in wholes.items() if r < size}
    expected = torch.cat([whole.flatten() for whole in wholes.values()]).norm()
    parameters = [] if rank == 1 else [with_gradient(wholes.get(rank, wholes[0]))]
    scaler, optimizer = start(parameters, device, fused, process_group=group_of(size))
    owner, norms = max(wholes), []
    for overflows in False, True:
        optimizer.zero_grad()
        if rank in wholes:
            parameters[0].grad = wholes[rank] * SCALE
        if overflows and rank == owner:
            parameters[0].grad.view(-1)[2] = math.nan
        if not overflows:
            norms.append(scaler.unscale_and_clip_(optimizer, 1.0).item())
        scaler.step(optimizer)
        scaler.update()
        if rank in wholes:
            torch.testing.assert_close(parameters[0].data, -wholes[rank] / expected)
    assert norms[0] == pytest.approx(expected.item(), rel=1e-6)
    assert scaler.get_scale() == SCALE / 2
    overflow = scaler.find_overflow(zip(["mine"], parameters, strict=False))
    if rank == owner:
        assert overflow == Overflow("nan", "mine", (2,) if rank else (0, 2), rank=owner)
    else:
        assert overflow == Overflow("nan", rank=owner)
    return norms[0]


@pytest.mark.parametrize(("size", "fused"), [(1, False), (3, False), (4, True)])
def test_plain_shards_with_ranks_that_hold_nothing(ranks, size, device, fused):
    assert len(set(ranks.run(on_plain_shards, size, device, fused, size=size))) == 1


def on_pipeline(rank):
    """Two stages, each sharded over two ranks, which share one tied parameter."""
    stage = square_mesh("cpu")["inner"], Shard(0)
    own, plain, tied = (
        with_gradient(spread(torch.full((9,), 2.0 if rank < 2 else 1.0), stage)),
        with_gradient(torch.ones(5)),
        with_gradient(spread(torch.ones(9), stage)),
    )
    norm = clip_grad_norm_(
        [own, plain, tied], 99.0, process_group=group_of(4), replicated=[tied]
    )
    assert norm == math.sqrt(36 + 9 + 2 * 5 + 9)


def test_a_group_joins_stages_and_counts_what_they_share_once(ranks):
    ranks.run(on_pipeline)


def on_extreme_norms(rank):
    def clip(value, dtype=torch.float32):
        parameter = with_gradient(torch.full((1,), value, dtype=dtype))
        scaler = GradScaler("cpu", enabled=False, process_group=group_of(4))
        norm = scaler.unscale_and_clip_(torch.optim.SGD([parameter]), 1.0)
        return norm, parameter.grad.item(), scaler.find_overflow()

    assert clip(2.0**100) == (2.0**101, 0.5, None)
    assert clip(2.0**127) == (math.inf, 2.0**127, Overflow("norm"))
    assert clip(2.0**600, torch.float64) == (2.0**601, 0.5, None)


def test_a_norm_overflows_only_if_its_type_cannot_hold_it(ranks):
    ranks.run(on_extreme_norms)


def on_failure(rank, device):
    good = noise(4, device=device)
    for wrong, error in [(good.half(), ValueError), (good.to("meta"), TypeError)]:
        parameter = with_gradient(wrong if rank == 2 else good.clone())
        scaler, optimizer = start([parameter], device, process_group=group_of(4))
        if rank == 2:
            with pytest.raises(error):
                scaler.step(optimizer)
            continue
        scaler.step(optimizer)
        assert not parameter.any()
        with pytest.raises(tally.Error, match="failed on rank 2"):
            scaler.find_overflow()
    parameter = with_gradient(torch.ones(1, device=device))
    assert clip_grad_norm_([parameter], 9.0, process_group=group_of(4)) == 2


def test_the_others_skip_the_step_if_one_rank_fails(ranks, device):
    ranks.run(on_failure, device)


def on_unrelated_meshes(rank):
    mesh = square_mesh("cpu")
    parameters = [
        with_gradient(spread(noise(4), (mesh[name], Shard(0))))
        for name in mesh.mesh_dim_names
    ]
    with pytest.raises(tally.Error, match="one mesh must include"):
        clip_grad_norm_(parameters, 1.0)


def test_meshes_that_cross_are_refused(ranks):
    ranks.run(on_unrelated_meshes)


def small_model(device):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(6, 12), nn.Tanh(), nn.Linear(12, 3)).to(device)


def train(model, scaler, clip, seed, culprit, fused):
    """Overflows in the loss at step 1, and in one local gradient at step 3."""
    device = next(model.parameters()).device
    optimizer = torch.optim.AdamW(model.parameters(), 0.1, fused=fused)
    scales, norms = [], []
    for step in range(6):
        optimizer.zero_grad()
        loss = model(noise(4, 6, seed=10 * step + seed, device=device)).square().sum()
        scaler.scale(loss * (1e38 if culprit and step == 1 else 1)).backward()
        gradient = next(model.parameters()).grad
        if culprit and step == 3 and isinstance(gradient, DTensor):
            local(gradient.detach())[0, 0] = math.inf
        norm = clip(scaler, optimizer, model)
        norms.append(norm.item() if norm.isfinite() else -1)
        scaler.step(optimizer)
        scaler.update()
        scales.append(scaler.get_scale())
    return scales, norms, [local(p.detach()) for p in model.parameters()]


def clip_with_pytorch(scaler, optimizer, model):
    scaler.unscale_(optimizer)
    norm = nn.utils.clip_grad_norm_(model.parameters(), 0.5)
    return norm.full_tensor() if isinstance(norm, DTensor) else norm


def clip_in_two_calls(scaler, optimizer, model):
    scaler.unscale_(optimizer)
    return clip_grad_norm_(model.parameters(), 0.5)


def clip_in_one_call(scaler, optimizer, model):
    return scaler.unscale_and_clip_(optimizer, 0.5)


def compare_with_pytorch(wrap, device, seed, culprit):
    def run(scaler_class, clip, fused):
        scaler = scaler_class(device, init_scale=SCALE, growth_interval=2)
        model = wrap(small_model(device))
        return train(model, scaler, clip, seed, culprit, fused)

    scales, norms, weights = run(torch.amp.GradScaler, clip_with_pytorch, False)
    assert scales[1] == SCALE / 2
    for clip, fused in (clip_in_two_calls, False), (clip_in_one_call, True):
        ours = run(GradScaler, clip, fused)
        assert ours[0] == scales
        assert ours[1] == pytest.approx(norms, rel=1e-4)
        torch.testing.assert_close(ours[2], weights, rtol=1e-4, atol=1e-5)
    return tuple(ours[0]), tuple(ours[1])


def on_ddp(rank, size, device):
    def wrap(model):
        return nn.parallel.DistributedDataParallel(model, process_group=group_of(size))

    return compare_with_pytorch(wrap, device, rank, rank == 1)


def test_ddp_agrees_with_pytorch_when_one_rank_overflows(ranks, device):
    assert len(set(ranks.run(on_ddp, 3, device, size=3))) == 1


def on_fully_shard(rank):
    # The last rank has none of the last layer's three rows.
    mesh = mesh_of("cpu", 4)
    return compare_with_pytorch(
        lambda model: fully_shard(model, mesh=mesh), "cpu", rank, rank == 1
    )


def test_fully_shard_agrees_with_pytorch_when_one_rank_overflows(ranks):
    [(scales, _)] = set(ranks.run(on_fully_shard))
    assert scales == (SCALE, SCALE / 2, SCALE / 2, SCALE / 4, SCALE / 4, SCALE / 2)


def on_two_dimensions(rank, has_tp):
    mesh, whole = square_mesh("cpu"), small_model("cpu")
    model = copy.deepcopy(whole)
    if has_tp:
        plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
        parallelize_module(model, mesh["inner"], plan)
    fully_shard(model, mesh=mesh["outer"] if has_tp else mesh)
    for each in model, whole:
        each(noise(4, 6)).square().sum().backward()
    torch.testing.assert_close(
        clip_grad_norm_(model.parameters(), 0.5),
        nn.utils.clip_grad_norm_(whole.parameters(), 0.5),
    )
    for ours, theirs in zip(model.parameters(), whole.parameters(), strict=True):
        torch.testing.assert_close(ours.grad.full_tensor(), theirs.grad)

    gradient = model[0].weight.grad
    if rank == 1:
        local(gradient.detach())[2, 4] = math.nan
    index = gradient.full_tensor().isnan().nonzero().tolist()
    overflow = tally.torch.find_overflow(model)
    assert (overflow.name, overflow.rank) == ("0.weight", 1)
    # Under HSDP, ranks 2 and 3 gather a copy that has no NaN.
    assert index == ([list(overflow.index)] if has_tp or rank < 2 else [])
    return overflow.index


@pytest.mark.parametrize("has_tp", [False, True], ids=["hsdp", "fsdp_and_tp"])
def test_two_dimensions_agree_with_one_process(ranks, has_tp):
    assert len(set(ranks.run(on_two_dimensions, has_tp))) == 1


def on_nccl(rank):
    group = nccl_group()
    if rank != 0:
        return
    mesh = DeviceMesh.from_group(group, "cuda")
    compare_with_pytorch(lambda model: fully_shard(model, mesh=mesh), "cuda", 0, True)

    gradient = noise(5000, device="cuda")
    parameters = [with_gradient(spread(gradient, p)) for p in [(mesh, Shard(0)), ()]]
    scaler, optimizer = start(parameters, "cuda")

    def unscale_and_clip():
        scaler.unscale_(optimizer)
        scaler.update()
        scaler.unscale_and_clip_(optimizer, 1.0)
        scaler.update()
        clip_grad_norm_(parameters, 1.0)
        # A rank that holds nothing.
        clip_grad_norm_([], 1.0, process_group=group)

    # The first trips load code and pin memory, which may wait.
    for _ in range(3):
        torch.cuda._sleep(1_000_000_000)
        slept = torch.cuda.Event()
        slept.record()
        unscale_and_clip()
        has_waited = slept.query()
        torch.cuda.synchronize()
    assert not has_waited


@pytest.mark.cuda
def test_one_rank_over_nccl_never_waits_for_the_device(ranks):
    ranks.run(on_nccl)
