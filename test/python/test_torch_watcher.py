"""tally.torch.Watcher."""

import copy
import dataclasses
import math

import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch_support import counting_syncs, random

from tally.torch import Watcher


class Apply(nn.Module):
    """A layer that is a function, with `inner` as its child."""

    def __init__(self, function, inner=None):
        super().__init__()
        self.function, self.inner = function, inner

    def forward(self, x):
        return self.function(x, self.inner) if self.inner else self.function(x)


def around(middle, device):
    layers = nn.Linear(4, 4), nn.ReLU(inplace=True), middle, nn.Linear(4, 2)
    return nn.Sequential(*layers).to(device)


def root_of_zero(x):
    """Finite, with a gradient that is not."""
    return x + (x * 0).sqrt()


def watch_step(model, device, weight=1.0, **options):
    with Watcher(model, **options) as watcher:
        (model(random(device, 2, 3, 4)).sum() * weight).backward()
    bad = watcher.check()
    assert watcher.check() is None
    return bad and (bad.name, bad.phase, bad.kind)


def test_a_healthy_model_gets_the_same_gradients(device):
    model = around(nn.LayerNorm(4), device)
    unwatched = copy.deepcopy(model)
    torch.manual_seed(0)
    assert watch_step(model, device) is None
    torch.manual_seed(0)
    unwatched(random(device, 2, 3, 4)).sum().backward()
    for ours, theirs in zip(model.parameters(), unwatched.parameters(), strict=True):
        assert torch.equal(ours.grad, theirs.grad)


@pytest.mark.parametrize(("value", "kind"), [(math.inf, "inf"), (math.nan, "nan")])
def test_names_the_innermost_layer_with_a_bad_output(device, value, kind):
    model = around(nn.Sequential(nn.Tanh(), Apply(lambda x: x + value)), device)
    assert watch_step(model, device) == ("2.1", "forward", kind)


@pytest.mark.parametrize(
    ("middle", "name"),
    [
        (Apply(root_of_zero), "2"),
        (Apply(lambda x, f: f(root_of_zero(x)), nn.Tanh()), "2"),
        (Apply(lambda x, f: root_of_zero(f(x)), nn.Tanh()), "2"),
        (Apply(lambda x, f: x + f(x), Apply(root_of_zero)), "2.inner"),
    ],
)
def test_names_the_layer_that_computed_a_bad_gradient(device, middle, name):
    assert watch_step(around(middle, device), device) == (name, "backward", "nan")


@pytest.mark.parametrize("reentrant", [False, True])
def test_sees_through_checkpoints(device, reentrant):
    inner = nn.Sequential(nn.Tanh(), Apply(root_of_zero), nn.Tanh())
    middle = Apply(lambda x, f: checkpoint(f, x, use_reentrant=reentrant), inner)
    expected = ("2.inner.1", "backward", "nan")
    assert watch_step(around(middle, device), device) == expected


def test_sees_through_transforms(device):
    model = around(Apply(root_of_zero), device)
    per_sample = torch.func.vmap(torch.func.grad(lambda x: model(x).sum()))
    with Watcher(model) as watcher:
        torch.func.vmap(model)(random(device, 3, 4))
        assert watcher.check() is None
        per_sample(random(device, 3, 4))
        bad = watcher.check()
    assert (bad.name, bad.phase) == ("2", "backward")


def test_sees_a_gradient_that_only_a_parameter_gets(device):
    model = nn.Sequential(Apply(lambda x: x * 0 + 1e30), nn.Linear(4, 1)).to(device)
    assert watch_step(model, device, 1e30) == ("1", "backward", "inf")


def test_does_not_blame_a_layer_for_the_loss(device):
    assert watch_step(around(nn.Tanh(), device), device, math.inf) == (
        "",
        "loss",
        "inf",
    )


def test_an_overflow_under_autocast(device):
    model = around(Apply(lambda x: (x + 1) * 1e5), device)
    with Watcher(model) as watcher, torch.autocast(device, torch.float16):
        model(random(device, 4))
    bad = watcher.check()
    assert str(bad) == "Inf in the output of 2 (Apply)"
    assert bad.module is model[2]


def test_ignores_the_outputs_it_is_told_to(device):
    mask = Apply(lambda x: torch.full_like(x, -math.inf))
    model = around(Apply(lambda x, f: x + f(x).exp(), mask), device)
    assert watch_step(model, device) == ("2.inner", "forward", "inf")
    assert watch_step(model, device, ignore=[mask]) is None


def test_refuses_what_it_could_not_watch_or_ignore():
    model = around(nn.Tanh(), "cpu")
    for stranger in "2", nn.Tanh():
        with pytest.raises(ValueError, match="no module of the model"):
            Watcher(model, ignore=[stranger])
    with pytest.raises(TypeError, match="takes a module"):
        Watcher(model.forward)


def test_looks_inside_structured_outputs(device):
    Output = dataclasses.make_dataclass("Output", ["parts"])
    model = Apply(lambda x: Output({"a": (None, x.long(), x.to("meta"), [x.t()])}))
    x = random(device, 3, 2)
    with Watcher(model) as watcher, torch.inference_mode():
        model(x)
        assert watcher.check() is None
        model(x / 0)
    assert watcher.check().kind == "inf"


def test_outlasts_an_exception_and_a_copy_and_can_be_removed(device):
    model = around(nn.Tanh(), device)
    watcher = Watcher(model)
    with pytest.raises(RuntimeError):
        model(random(device, 5))
    (model(random(device, 4)).sum() * math.nan).backward()
    assert watcher.check().phase == "loss"

    twin = copy.deepcopy(model)
    loss = model(random(device, 4)).sum()
    watcher.remove()
    (loss * math.nan).backward()
    for module in model, twin:
        module(random(device, 4) * math.nan)
    assert watcher.check() is None


@pytest.mark.cuda
def test_waits_once_a_step():
    model = around(Apply(root_of_zero), "cuda")
    x = random("cuda", 3, 4)
    with Watcher(model) as watcher, counting_syncs() as syncs:
        model(x).sum().backward()
        assert watcher.check().name == "2"
    assert len(syncs) == 1
