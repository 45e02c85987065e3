"""tally.torch.GradScaler beside PyTorch's."""

import copy
import inspect
import math
import pickle
import weakref

import pytest
import torch
from torch_support import (
    assert_same_gradients,
    counting_syncs,
    random,
    started,
    twins,
    with_gradients,
)

import tally
from tally.torch import GradScaler, Overflow, clip_grad_norm_


def step_alone(scaler, optimizer):
    scaler.step(optimizer)


def step_unscaled(scaler, optimizer):
    scaler.unscale_(optimizer)
    clip = torch.nn.utils.clip_grad_norm_
    if isinstance(scaler, GradScaler):
        clip = clip_grad_norm_
    clip(optimizer.param_groups[0]["params"], 0.5)
    scaler.step(optimizer)


def step_fused(scaler, optimizer):
    if not isinstance(scaler, GradScaler):
        return step_unscaled(scaler, optimizer)
    scaler.unscale_and_clip_(optimizer, 0.5)
    scaler.step(optimizer)


every_step = pytest.mark.parametrize("step", [step_alone, step_unscaled, step_fused])


def sgd(parameters, **options):
    return torch.optim.SGD(parameters, lr=1, **options)


def test_has_pytorchs_arguments():
    def arguments(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in parameters if p.kind != p.KEYWORD_ONLY]

    assert issubclass(GradScaler, torch.amp.GradScaler)
    # How PyTorch spells the default device depends on its version.
    assert arguments(GradScaler)[0] == ("device", None)
    assert arguments(GradScaler)[1:] == arguments(torch.amp.GradScaler)[1:]
    assert arguments(clip_grad_norm_) == arguments(torch.nn.utils.clip_grad_norm_)


@every_step
@pytest.mark.parametrize("fused", [False, True])
def test_two_optimizers_train_as_with_pytorch(device, step, fused):
    def train(kind):
        torch.manual_seed(0)
        parameters = with_gradients(*(random(device, n) for n in (5, 2000, 3)))
        optimizers = [
            torch.optim.Adam(parameters[:2], lr=0.1, fused=fused),
            sgd(parameters[2:], fused=fused),
        ]
        scaler = kind(device, init_scale=1000.0, growth_interval=2)
        states = []
        for iteration in range(8):
            for optimizer in optimizers:
                optimizer.zero_grad()
            loss = sum((p * torch.randn_like(p)).sum() for p in parameters)
            scaler.scale(loss).backward()
            if iteration in (2, 3, 6):
                parameters[iteration % 3].grad[1] = [math.inf, math.nan][iteration % 2]
            for optimizer in optimizers:
                step(scaler, optimizer)
            scaler.update()
            states.append(scaler.state_dict())
        return parameters, states

    ours, our_states = train(GradScaler)
    theirs, their_states = train(torch.amp.GradScaler)
    assert our_states == their_states
    assert len({state["scale"] for state in our_states}) > 2
    torch.testing.assert_close(ours, theirs)


def test_unscale_gives_pytorchs_bits(device):
    ours = with_gradients(
        random(device, 3000), None, random(device, 7, 3, dtype=torch.float64).t()
    )
    theirs = twins(ours)
    started(GradScaler, device, 777.7).unscale_(sgd(ours))
    started(torch.amp.GradScaler, device, 777.7).unscale_(sgd(theirs))
    assert_same_gradients(ours, theirs, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_fused_form_gives_the_bits_of_unscale_clip(device, dtype):
    ours = with_gradients(*(random(device, n, dtype=dtype) for n in (3000, 5, 64)))
    gradients = [p.grad.clone() for p in ours]
    norm = started(GradScaler, device, 8.0).unscale_and_clip_(sgd(ours), 1)
    assert torch.equal(norm, tally.unscale_clip(gradients, 1 / 8, 1).norm)
    assert_same_gradients(ours, with_gradients(*gradients), rtol=0, atol=0)


@pytest.mark.parametrize("norm_type", [2, 8, "inf"])
def test_the_fused_form_takes_any_gradients(device, norm_type):
    table = torch.nn.Embedding(10, 4, sparse=True, device=device)
    (table(torch.tensor([1, 7, 1], device=device)).sum() * 2**16).backward()
    shared = random(device, 6) * 2**16
    image = random(device, 2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    ours = [table.weight, *with_gradients(shared, None, shared, image * 2**16)]
    theirs = twins(ours)
    started(torch.amp.GradScaler, device, 2.0**16).unscale_(sgd(theirs))
    expected = torch.nn.utils.clip_grad_norm_(theirs, 1, norm_type)
    scaler = started(GradScaler, device, 2.0**16)
    torch.testing.assert_close(
        scaler.unscale_and_clip_(sgd(ours), 1, norm_type), expected
    )
    assert_same_gradients(ours, theirs)


def test_unscales_bf16_sparse_and_shared_gradients(device):
    table = torch.nn.Embedding(10, 4, sparse=True, device=device)
    table(torch.tensor([1, 7, 1], device=device)).sum().backward()
    shared = random(device, 9, dtype=torch.bfloat16)
    ours = [table.weight, *with_gradients(shared, shared)]
    expected = with_gradients(*(p.grad.to_dense() / 1024 for p in ours))
    started(GradScaler, device).unscale_(sgd(ours))
    assert_same_gradients(ours, expected, rtol=0, atol=0)


def test_optimizers_that_are_clipped_together_skip_together(device):
    ours = with_gradients(*(torch.tensor([x], device=device) for x in (6.0, 8.0)))
    optimizers = [sgd(ours[:1], fused=True), sgd(ours[1:])]
    scaler = started(GradScaler, device, 2.0)
    for expected_norm, expected_scale in (5, 2), (math.inf, 1):
        assert scaler.unscale_and_clip_(optimizers, 1).item() == expected_norm
        for optimizer in optimizers:
            scaler.step(optimizer)
        scaler.update()
        assert [p.item() for p in ours] == pytest.approx([-0.6, -0.8])
        assert scaler.get_scale() == expected_scale
        ours[1].grad[0] = math.inf


@pytest.mark.cuda
@every_step
def test_overflows_on_two_devices(step):
    ours = with_gradients(random("cuda", 5), random("cpu", 5))
    optimizer = sgd(ours, fused=True)
    scaler = started(GradScaler, "cuda")
    ours[0].grad[1] = ours[1].grad[2] = math.inf
    step(scaler, optimizer)
    scaler.update()
    assert not any(p.any() for p in ours)
    assert scaler.get_scale() == 512


def test_keeps_pytorchs_refusals(device):
    optimizer = sgd(with_gradients(random(device, 3)))
    with pytest.raises(AssertionError, match="scale"):
        GradScaler(device).unscale_and_clip_(optimizer, 1)
    scaler = started(GradScaler, device)
    with pytest.raises(ValueError, match="max_norm"):
        scaler.unscale_and_clip_(optimizer, -1)
    with pytest.raises(TypeError, match="optimizers, not a Parameter"):
        scaler.unscale_and_clip_(optimizer.param_groups[0]["params"], 1)
    scaler.unscale_and_clip_(optimizer, 1)
    with pytest.raises(RuntimeError, match="already been called"):
        scaler.unscale_(optimizer)
    scaler.step(optimizer)
    with pytest.raises(RuntimeError, match="after step"):
        scaler.unscale_and_clip_(optimizer, 1)
    with pytest.raises(AssertionError, match="No inf checks"):
        scaler.step(sgd(with_gradients(None)))


def test_only_a_fused_optimizer_unscales_f16(device):
    halves = torch.full((3,), 2048, dtype=torch.float16, device=device)
    ours = with_gradients(random(device, 3), halves)
    scaler = started(GradScaler, device)
    with pytest.raises(ValueError, match="FP16"):
        scaler.unscale_(sgd(ours))
    with pytest.raises(ValueError, match="FP16"):
        scaler.unscale_and_clip_(sgd(ours), 1)
    assert halves.tolist() == [2048] * 3
    scaler.step(sgd(ours, fused=True))
    assert ours[1].tolist() == [-2] * 3


def test_a_disabled_scaler_still_clips(device):
    ours = with_gradients(torch.tensor([3.0, 4.0], device=device))
    optimizer = sgd(ours)
    scaler = GradScaler(device, enabled=False)
    scaler.unscale_(optimizer)
    assert scaler.unscale_and_clip_(optimizer, 1).item() == 5
    scaler.step(optimizer)
    scaler.update()
    assert ours[0].tolist() == pytest.approx([-0.6, -0.8])
    assert scaler.state_dict() == {}
    ours[0].grad[1] = math.nan
    scaler.unscale_and_clip_(optimizer, 1)
    assert scaler.find_overflow() == Overflow("nan", None, (1,))


def test_a_disabled_scaler_does_not_vouch_for_unchecked_gradients(device):
    ours = with_gradients(torch.ones(2, device=device))
    optimizer = sgd(ours)
    scaler = GradScaler(device, enabled=False)
    for _ in range(2):
        scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
        with pytest.raises(RuntimeError, match="only in unscale_and_clip_"):
            scaler.find_overflow()
        scaler.unscale_and_clip_(optimizer, 1)
        scaler.step(optimizer)
        scaler.update()
        assert scaler.find_overflow() is None


def test_state_passes_both_ways_and_pickles(device):
    scaler = started(GradScaler, device, growth_interval=5)
    scaler.step(sgd(with_gradients(random(device, 3))))
    scaler.update()
    state = scaler.state_dict()
    theirs, ours = torch.amp.GradScaler(device), started(GradScaler, device, 2.0)
    theirs.load_state_dict(state)
    ours.load_state_dict(theirs.state_dict())
    for other in ours, copy.deepcopy(scaler), pickle.loads(pickle.dumps(scaler)):
        assert other.state_dict() == state
        other.scale(torch.ones((), device=device))
        (one,) = with_gradients(torch.full((1,), 2048.0, device=device))
        other.step(sgd([one]))
        assert one.item() == -2


@every_step
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("set_to_none", [False, True])
def test_names_the_overflow_after_zero_grad(device, step, fused, set_to_none):
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 3, 1), torch.nn.Conv2d(3, 4, 2), torch.nn.Conv2d(4, 1, 1)
    ).to(device, memory_format=torch.channels_last)
    model[0].requires_grad_(False)
    optimizer = sgd(model.parameters(), fused=fused)
    scaler = GradScaler(device, init_scale=4.0)
    assert scaler.find_overflow(model) is None

    def iterate(first, later):
        scaler.scale(model(random(device, 1, 3, 2, 2)).sum()).backward()
        model[1].weight.grad[2, 1, 0, 1] = first
        model[2].bias.grad[0] = later
        gradient = weakref.ref(model[1].weight.grad)
        step(scaler, optimizer)
        scaler.update()
        optimizer.zero_grad(set_to_none)
        assert (gradient() is None) == set_to_none
        return scaler.find_overflow(model)

    assert iterate(-math.inf, math.nan) == Overflow("inf", "1.weight", (2, 1, 0, 1))
    assert iterate(math.nan, math.inf) == Overflow("nan", "1.weight", (2, 1, 0, 1))
    assert iterate(1, math.nan) == Overflow("nan", "2.bias", (0,))
    assert iterate(1, 1) is None


def test_names_the_overflow_of_a_later_optimizer(device):
    ours = with_gradients(random(device, 3), random(device, 3))
    optimizers = [sgd([(name, p)]) for name, p in zip("ab", ours, strict=True)]
    scaler = started(GradScaler, device)
    ours[1].grad[2] = math.nan
    for optimizer in optimizers:
        scaler.step(optimizer)
    scaler.update()
    assert scaler.find_overflow() == Overflow("nan", "b", (2,))


def test_names_an_element_of_any_gradient(device):
    def find(*gradients):
        parameters = with_gradients(None, random(device, 0), *gradients)
        optimizer = sgd([(f"p{i}", p) for i, p in enumerate(parameters)])
        scaler = started(GradScaler, device)
        scaler.unscale_and_clip_(optimizer, 1)
        optimizer.zero_grad(set_to_none=False)
        return scaler.find_overflow()

    dense = torch.zeros(5, 6, device=device)
    dense[3, 2] = math.nan
    assert find(dense.to_sparse(1)) == Overflow("nan", "p2", (3, 2))
    assert find(dense.to(torch.complex64)) == Overflow("nan", "p2", (3, 2))
    assert find(dense.clone()[1:, ::2]) == Overflow("nan", "p2", (2, 1))
    assert find(dense[3, 2].clone()) == Overflow("nan", "p2", ())
    assert find(dense[:2], dense.t()) == Overflow("nan", "p3", (2, 3))


@pytest.mark.parametrize(
    ("scale", "expected"), [(0.5, Overflow("inf", None, (0,))), (1.0, Overflow("norm"))]
)
def test_skips_a_step_whose_finite_gradients_overflow(device, scale, expected):
    ours = with_gradients(torch.full((2,), 3e38, device=device))
    scaler = started(GradScaler, device, scale)
    optimizer = sgd(ours)
    with pytest.raises(RuntimeError, match="non-finite"):
        scaler.unscale_and_clip_(optimizer, 1, error_if_nonfinite=True)
    scaler.step(optimizer)
    assert not ours[0].any()
    assert scaler.find_overflow() == expected


@pytest.mark.cuda
@every_step
@pytest.mark.parametrize("fused", [False, True])
def test_waits_no_more_than_pytorch(step, fused):
    def count(kind):
        optimizer = sgd(
            with_gradients(random("cuda", 9), random("cuda", 4)), fused=fused
        )
        scaler = started(kind, "cuda")
        with counting_syncs() as syncs:
            step(scaler, optimizer)
            scaler.update()
        return len(syncs)

    assert count(GradScaler) == (0 if fused else 1) <= count(torch.amp.GradScaler)


@pytest.mark.cuda
@pytest.mark.parametrize("norm_type", [2, 1])
def test_returns_while_the_stream_is_busy(norm_type):
    """Unlike PyTorch's sync detector, this would see a wait inside Tally too."""
    with torch.cuda.stream(torch.cuda.Stream()):
        shared = torch.ones(2, device="cuda")
        ours = with_gradients(shared, shared)
        optimizer = sgd(ours)
        scaler = started(GradScaler, "cuda", 2.0)
        # The first iteration loads code and pins memory, which may wait.
        for cycles in 10**9, 4 * 10**9:
            torch.cuda.synchronize()
            torch.cuda._sleep(cycles)
            shared.fill_(2)
            norm = scaler.unscale_and_clip_(optimizer, 100, norm_type)
            scaler.update()
        assert not torch.cuda.current_stream().query()
        assert norm.item() == 4 / norm_type
        assert shared.tolist() == [1, 1]
