"""tally.torch.clip_grad_norm_ beside PyTorch's."""

import math

import pytest
import torch
from torch_support import assert_same_gradients, random, twins, with_gradients

from tally.torch import Overflow, clip_grad_norm_, find_overflow


def assert_clips_as_pytorch(parameters, max_norm=1.0, norm_type=2.0, **tolerances):
    theirs = twins(parameters)
    expected = torch.nn.utils.clip_grad_norm_(theirs, max_norm, norm_type)
    norm = clip_grad_norm_(parameters, max_norm, norm_type)
    torch.testing.assert_close(norm, expected, check_dtype=False, **tolerances)
    assert_same_gradients(parameters, theirs, **tolerances)
    return norm


@pytest.mark.parametrize("norm_type", [2, 1, 0.5, 3, 0, -1, "inf", -math.inf])
@pytest.mark.parametrize("max_norm", [1e-3, 1e9])
def test_every_norm(device, norm_type, max_norm):
    gradients = random(device, 40, 50), None, random(device), random(device, 7)
    assert_clips_as_pytorch(with_gradients(*gradients), max_norm, norm_type)


@pytest.mark.parametrize("foreach", [None, True, False])
def test_takes_a_tensor_or_a_generator(device, foreach):
    (one,) = with_gradients(torch.tensor([3.0, 4.0], device=device))
    assert clip_grad_norm_(one, 2.5, foreach=foreach).item() == 5
    norm = clip_grad_norm_((p for p in [one]), torch.tensor(1.0), 2, False, foreach)
    assert norm.shape == ()
    assert norm.item() == pytest.approx(2.5)
    assert one.grad.tolist() == pytest.approx([0.6, 0.8])


def test_no_gradients(device):
    assert clip_grad_norm_([], 1).item() == 0
    assert clip_grad_norm_(with_gradients(None), 1, "inf").item() == 0
    for norm_type in 2, "inf":
        assert clip_grad_norm_(with_gradients(random(device, 0)), 1, norm_type) == 0
    with pytest.warns(UserWarning, match="empty generator"):
        clip_grad_norm_((p for p in []), 1)


@pytest.mark.parametrize(
    ("dtypes", "norm_dtype"),
    [
        ([torch.bfloat16], torch.float32),
        ([torch.float16, torch.bfloat16, torch.float32], torch.float32),
        ([torch.float32, torch.float64], torch.float64),
    ],
)
def test_types(device, dtypes, norm_dtype):
    ours = with_gradients(*(random(device, 1500, dtype=dtype) for dtype in dtypes))
    exact = [p.grad.to(torch.float64, copy=True) for p in ours]
    exact_norm = torch.cat(exact).norm()
    norm = clip_grad_norm_(ours, 1)
    torch.testing.assert_close(norm, exact_norm.to(norm_dtype))
    for parameter, gradient in zip(ours, exact, strict=True):
        expected = (gradient / (exact_norm + 1e-6)).to(parameter.dtype)
        torch.testing.assert_close(parameter.grad, expected)


@pytest.mark.parametrize("norm_type", [2, 1, math.inf])
@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2])
def test_fp8(device, dtype, norm_type):
    exact = torch.tensor([3.0, -4.0, 0.5, 8.0], device=device)
    ours = with_gradients(exact[:2].to(dtype), exact[2:].half())
    exact_norm = exact.norm(norm_type)
    norm = clip_grad_norm_(ours, exact_norm / 4, norm_type)
    torch.testing.assert_close(norm, exact_norm)
    assert [p.grad.float().tolist() for p in ours] == [[0.75, -1], [0.125, 2]]


@pytest.mark.parametrize("norm_type", [2, 1])
def test_complex(device, norm_type):
    gradient = torch.randn(5, 3, dtype=torch.complex64, device=device)
    ours = with_gradients(gradient, gradient.clone().conj(), random(device, 4))
    assert_clips_as_pytorch(ours, norm_type=norm_type)


def test_layouts(device):
    image = random(device, 4, 3, 5, 2).contiguous(memory_format=torch.channels_last)
    matrix = random(device, 6, 8)
    skipped = matrix[:, 1::2].clone()
    ours = with_gradients(image, random(device, 9, 4).t(), matrix[:, ::2])
    assert_clips_as_pytorch(ours)
    assert ours[0].grad is image
    assert torch.equal(matrix[:, 1::2], skipped)


def test_a_lazily_negated_gradient(device):
    negated = torch.randn(6, dtype=torch.complex64, device=device).conj().imag
    assert negated.is_neg()
    assert_clips_as_pytorch(with_gradients(negated, random(device, 4)))


def test_sparse_rows_are_summed_first(device):
    table = torch.nn.Embedding(10, 4, sparse=True, device=device)
    table(torch.tensor([1, 7, 1], device=device)).sum().backward()
    assert_clips_as_pytorch([table.weight, *with_gradients(random(device, 5))])
    assert table.weight.grad.is_sparse


def test_views_of_one_bucket(device):
    bucket = random(device, 100)
    ours = with_gradients(bucket[1:13].view(3, 4), bucket[13:20], bucket[20:])
    assert_clips_as_pytorch(ours)
    assert bucket[1:].norm().item() == pytest.approx(1)


@pytest.mark.parametrize("norm_type", [2, 1])
def test_shared_memory_counts_for_each_owner_and_is_scaled_once(device, norm_type):
    bucket = random(device, 30)
    row = random(device, 1, 4)
    ours = with_gradients(bucket, bucket, bucket[5:9], row.expand(3, 4), bucket * 2)
    assert_clips_as_pytorch(ours, norm_type=norm_type)
    assert ours[0].grad is ours[1].grad is bucket


@pytest.mark.cuda
@pytest.mark.parametrize("norm_type", [2, "inf"])
@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
def test_several_devices(devices, norm_type):
    ours = with_gradients(*(random(device, 300) for device in devices * 2))
    assert_clips_as_pytorch(ours, norm_type=norm_type)
    ours[2].grad[5] = ours[1].grad[7] = math.inf
    named = dict(zip("abcd", ours, strict=True))
    assert find_overflow(named) == Overflow("inf", "b", (7,))


def test_a_norm_whose_square_overflows(device):
    (one,) = with_gradients(torch.full((100,), 1e20, device=device))
    assert clip_grad_norm_(one, 1).item() == pytest.approx(1e21)
    assert one.grad.tolist() == pytest.approx([0.1] * 100)


@pytest.mark.parametrize("norm_type", [2, 1])
@pytest.mark.parametrize(
    ("values", "max_norm"),
    [([0.0, 0.0], 1), ([2, math.inf], 1), ([2, math.nan], 1), ([3e38] * 2, math.inf)],
)
def test_leaves_alone_what_cannot_be_clipped(device, values, max_norm, norm_type):
    before = torch.tensor(values, device=device)
    (one,) = with_gradients(before.clone())
    norm = clip_grad_norm_(one, max_norm, norm_type)
    assert norm.isfinite().item() == (values[0] == 0)
    torch.testing.assert_close(one.grad, before, rtol=0, atol=0, equal_nan=True)


def test_error_if_nonfinite(device):
    ours = with_gradients(random(device, 5), random(device, 2, 3))
    clip_grad_norm_(ours, 1, error_if_nonfinite=True)
    ours[1].grad[1, 2] = math.nan
    with pytest.raises(RuntimeError, match=r"non-finite.*NaN at \[1, 2\].*\[2, 3\]"):
        clip_grad_norm_(ours, 1, error_if_nonfinite=True)


@pytest.mark.parametrize("max_norm", [-1, math.nan])
def test_refuses_a_wrong_limit(device, max_norm):
    with pytest.raises(ValueError, match="max_norm"):
        clip_grad_norm_(with_gradients(random(device, 3)), max_norm)


def test_refuses_a_gradient_it_cannot_read_before_writing_any(device):
    ours = with_gradients(torch.full((3,), 5.0, device=device), random("meta", 3))
    with pytest.raises(TypeError, match=r"parameter 1 .*meta"):
        clip_grad_norm_(ours, 1)
    assert ours[0].grad.tolist() == [5, 5, 5]


def test_autograd_sees_the_write(device):
    (weight,) = with_gradients(random(device, 3))
    penalty = (weight * weight.grad).sum()
    clip_grad_norm_(weight, 0.1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        penalty.backward()


def test_takes_gradients_that_have_a_graph(device):
    weight = torch.nn.Parameter(random(device, 3))
    (weight.grad,) = torch.autograd.grad(weight.pow(3).sum(), weight, create_graph=True)
    for norm_type in 2, 1:
        assert not assert_clips_as_pytorch([weight], 0.01, norm_type).requires_grad


def test_find_overflow_takes_parameters_without_names(device):
    # Each of these would unpack as a name and a parameter.
    ours = with_gradients(random(device, 2), random(device, 2, 3))
    ours[1].grad[1, 2] = math.nan
    for given in ours, iter(ours), ours[1]:
        assert find_overflow(given) == Overflow("nan", None, (1, 2))
    for wrong in torch.optim.SGD(ours), ["weight"], [("weight", None)]:
        with pytest.raises(TypeError, match="expected a module"):
            find_overflow(wrong)


def test_find_overflow_after_clipping(device):
    model = torch.nn.Linear(3, 2, device=device)
    assert find_overflow(model) is None
    model(random(device, 3)).sum().backward()
    assert find_overflow(model) is None
    model.bias.grad[1] = -math.inf
    clip_grad_norm_(model.parameters(), 1)
    overflow = find_overflow(model)
    assert str(overflow) == "Inf at [1] in the gradient of bias"
    assert overflow.parameter is model.bias
