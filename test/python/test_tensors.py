"""What is particular to PyTorch's tensors: autograd, and those that are not plain."""

import pytest

import tally

torch = pytest.importorskip("torch")


@pytest.fixture
def x(device):
    return torch.tensor([1.0, -2.0, 4.0], device=device)


def test_parameters_are_read_where_no_gradient_is_lost(x):
    weight = torch.nn.Parameter(x)
    assert not tally.has_nan(weight)
    assert tally.argmax(weight * 2) == 2
    assert tally.sum(weight.detach()) == 3
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert tally.sum(weight) == 3


def test_a_float_result_that_needs_a_gradient_raises(x):
    weight = torch.nn.Parameter(x.clone())
    for call, name in [
        (lambda: tally.sum(weight), "argument 'x'"),
        (lambda: tally.health(weight * 2), "argument 'x'"),
        (lambda: tally.norm([x, weight]), "member 1 of argument 'x'"),
        (lambda: tally.norm([x] * 9 + [weight, x]), "member 9 of argument 'x'"),
        (lambda: tally.sum(x, init=weight[0]), "argument 'init'"),
        (lambda: tally.sum(x, init=weight[0].cpu()), "argument 'init'"),
        (lambda: tally.scale_check(x, weight[1]), "argument 'scale'"),
        (lambda: tally.combine_sum(x, weight, out=x), "argument 'b'"),
    ]:
        with pytest.raises(tally.Error, match=f"{name} requires grad, but"):
            call()
    assert torch.equal(x, weight)


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_a_forward_derivative_is_not_dropped(x):
    with torch.autograd.forward_ad.dual_level(), torch.no_grad():
        assert tally.sum(x) == 3
        dual = torch.autograd.forward_ad.make_dual(x, torch.ones_like(x))
        with pytest.raises(tally.Error, match="no derivative"):
            tally.sum(dual)


def test_what_requires_grad_is_written_only_without_grad_mode(x):
    weight = torch.nn.Parameter(x.clone())
    for call in (
        lambda: tally.scale_check(weight, 2),
        lambda: tally.scale_check([weight * 1], 2),
        lambda: tally.combine_sum(x, x, out=weight),
        lambda: tally.has_nan(x, out=weight[0]),
    ):
        with pytest.raises(tally.Error, match="cannot be written in place"):
            call()
    with torch.no_grad():
        tally.scale_check(weight, 2)
    assert torch.equal(weight, 2 * x)


@pytest.mark.parametrize(
    "write",
    [
        lambda x: tally.scale_check(x, 2),
        lambda x: tally.unscale_clip([x[:1], x[1:]], 2, 1),
        lambda x: tally.sum(x.clone(), out=x[0]),
    ],
)
def test_backward_notices_that_a_saved_tensor_was_written(x, write):
    loss = (torch.nn.Parameter(x.clone()) * x).sum()
    tally.sum(x)
    loss.backward(retain_graph=True)
    write(x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_results_are_ordinary_tensors(x):
    total = tally.sum(x)
    assert (total.shape, total.requires_grad) == ((), False)
    assert total.resize_(64).shape == (64,)
    both = tally.combine_sum(x[:, None], x)
    assert both.is_contiguous()
    assert torch.equal(both, x[:, None] + x)


def test_writing_one_result_leaves_the_others_and_their_versions(x):
    health = tally.health(x)
    loss = torch.nn.Parameter(x[0].clone()) * health.max
    health.min.zero_()
    health.mean.requires_grad_()
    loss.backward()
    assert (health.max, health.max.requires_grad) == (4, False)
    with torch.inference_mode():
        assert tally.health(x).min.add_(1) == -1


def test_a_default_device_does_not_move_results(x):
    with torch.device("meta"):
        assert tally.sum(x).device == x.device


def test_a_subclass_with_its_own_memory_is_read(x):
    class Tagged(torch.Tensor):
        pass

    assert tally.sum(x.as_subclass(Tagged)) == 3


class Wrapper(torch.Tensor):
    """Holds its values elsewhere, as a DTensor does."""

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        raise NotImplementedError


def view_of_freed(x):
    """As FSDP leaves a parameter between its uses."""
    view = x.clone()[1:]
    view.untyped_storage().resize_(0)
    return view


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda x: torch.complex(x, x).conj().imag, "is a negated view"),
        (torch._neg_view, "is a negated view"),
        (lambda x: torch.complex(x, x).conj(), "has the type complex64"),
        (lambda x: x.to(torch.float8_e4m3fnuz), "has the type float8_e4m3fnuz"),
        (lambda x: x.to_sparse(), "has the layout torch.sparse_coo"),
        (lambda x: x[None].to_sparse_csr(), "has the layout torch.sparse_csr"),
        (lambda x: x.to("meta"), "is on the device meta"),
        (lambda x: torch.nested.nested_tensor([x, x[1:]]), "is a nested tensor"),
        (lambda x: torch._efficientzerotensor(3, device=x.device), ".*null address"),
        (view_of_freed, ".*null address"),
        (lambda x: torch._to_functional_tensor(x)[1:], ".*null address"),
        (lambda x: Wrapper._make_wrapper_subclass(Wrapper, x.shape), "is a Wrapper"),
    ],
)
def test_tensors_that_would_be_misread_are_refused(x, make, cause):
    with pytest.raises(tally.Error, match=f"sum: argument 'x' {cause}"):
        tally.sum(make(x))
    with pytest.raises(tally.Error, match=f"member 0 of argument 'x' {cause}"):
        tally.sum([make(x)])


def test_a_negated_view_is_taken_where_the_sign_changes_nothing(x):
    negated = torch._neg_view(x.clone())
    assert tally.norm(negated) == tally.norm(x)
    tally.scale_check(negated, -2)
    tally.unscale_clip([negated], 2, 100)
    assert torch.equal(negated, 4 * x)


def test_a_compiled_function_may_call_tally(x):
    @torch.compile(backend="eager")
    def function(x):
        return tally.sum(x * 2) + tally.max(x)

    assert (function(x), function(2 * x)) == (10, 20)


def test_transforms_are_refused(x):
    for transform in (torch.func.vmap, torch.func.grad, torch.func.functionalize):
        with pytest.raises(tally.Error, match="argument 'x'"):
            transform(tally.sum)(x)


@pytest.mark.cuda
def test_devices_do_not_mix_but_for_a_scalar():
    x = torch.ones(3, device="cuda")
    assert tally.sum(x, init=torch.tensor(2.0)) == 5
    message = "is a PyTorch tensor on the CPU, but argument 'a' .* on cuda:0"
    with pytest.raises(tally.Error, match=f"argument 'b' {message}"):
        tally.combine_sum(x, x.cpu())
    with pytest.raises(tally.Error, match=f"result 'result' {message}"):
        tally.combine_sum(x, x, out=x.cpu())


def test_ranks_only_the_elements_of_a_slice_of_two_types(device):
    @tally.kernel
    def best(x, bias):
        return tally.argmax(x + bias.astype(tally.f32))

    x = torch.full((64, 1024), -2.0, device=device)
    x[40, 100] = -1
    assert best(x[:, :512], torch.zeros_like(x).half()[:, :512]) == 40 * 512 + 100
