"""A GPT-2 trains in fp16, and Tally and PyTorch handle the same gradients."""

import math
from collections import Counter

import pytest
import torch
from torch import nn
from torch.nn import functional

import tally.torch

STEPS = 200
MAX_NORM = 1.0
# The vocabulary, context, width, heads and blocks; then the tokens of a step.
SHAPES = {"cuda": ((50257, 1024, 768, 12, 12), 256), "cpu": ((64, 16, 16, 2, 2), 16)}


class Block(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )

    def forward(self, x):
        qkv = self.qkv(self.ln_1(x)).unflatten(-1, (3, self.heads, -1))
        mixed = functional.scaled_dot_product_attention(
            *qkv.permute(2, 0, 3, 1, 4), is_causal=True
        )
        x = x + self.proj(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(self.ln_2(x))


class Gpt2(nn.Module):
    def __init__(self, vocabulary, context, width, heads, blocks):
        super().__init__()
        self.wte, self.wpe = (
            nn.Embedding(vocabulary, width),
            nn.Embedding(context, width),
        )
        self.h = nn.Sequential(*(Block(width, heads) for _ in range(blocks)))
        self.ln_f = nn.LayerNorm(width)
        for parameter in self.parameters():
            if parameter.dim() == 2:
                nn.init.normal_(parameter, std=0.02)

    def forward(self, tokens):
        x = self.wte(tokens) + self.wpe.weight[: tokens.shape[1]]
        return functional.linear(self.ln_f(self.h(x)), self.wte.weight)


class Shadow:
    """Parameters that get copies of the model's gradients, and a scaler for them."""

    def __init__(self, parameters, scaler):
        self.parameters = [nn.Parameter(p.detach()) for p in parameters]
        self.gradients = [torch.empty_like(p) for p in parameters]
        for parameter, gradient in zip(self.parameters, self.gradients, strict=True):
            parameter.grad = gradient
        self.param_groups = [{"params": self.parameters}]
        self.scaler = scaler
        scaler.scale(parameters[0].new_ones(()))

    def take_step(self, gradients, clip):
        """Returns the norm, and whether the step was taken."""
        torch._foreach_copy_(self.gradients, gradients)
        self.scaler.unscale_(self)
        norm = clip(self.parameters, MAX_NORM)
        stepped = self.scaler.step(self)
        self.scaler.update()
        return norm, bool(stepped)

    def step(self):
        return True


def flatten(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors])


@pytest.fixture
def one_thread():
    """PyTorch's threads spin between tiny operations, which is slow on a busy CPU."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("one_thread")
def test_gpt2_trains_with_pytorchs_skips_scales_and_gradients(device):
    torch.manual_seed(0)
    shape, length = SHAPES[device]
    with torch.device(device):
        model = Gpt2(*shape)
        texts = torch.randint(shape[0], (4, 1, length + 1))
    names, parameters = zip(*model.named_parameters(), strict=True)
    if device == "cuda":
        assert (len(names), sum(p.numel() for p in parameters)) == (148, 124_439_808)

    # The scale starts too high and grows fast, so that fp16 itself overflows too.
    options = {"device": device, "init_scale": 2.0**22, "growth_interval": 4}
    scaler = tally.torch.GradScaler(**options)
    pytorch = Shadow(parameters, torch.amp.GradScaler(**options))
    unfused = Shadow(parameters, tally.torch.GradScaler(**options))
    rate = {"cuda": 3e-4, "cpu": 3e-3}[device]
    optimizer = torch.optim.AdamW(parameters, lr=rate, fused=True)

    counts, losses, worst = Counter(), [], 0.0
    for step in range(STEPS):
        text = texts[step % len(texts)]
        with torch.autocast(device, torch.float16):
            logits = model(text[:, :-1])
        loss = functional.cross_entropy(logits[0].float(), text[0, 1:])
        losses.append(loss.item())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        gradients = [p.grad for p in parameters]
        is_natural = not flatten(gradients).isfinite().all()
        planted = None
        if step % 17 == 16 and not is_natural:
            position, kind = step % len(names), ["nan", "inf"][step % 2]
            index = tuple(step % extent for extent in gradients[position].shape)
            gradients[position][index] = float(kind)
            planted = tally.torch.Overflow(kind, names[position], index)

        their_norm, stepped = pytorch.take_step(gradients, nn.utils.clip_grad_norm_)
        unfused_norm, unfused_stepped = unfused.take_step(
            gradients, tally.torch.clip_grad_norm_
        )
        norm = scaler.unscale_and_clip_(optimizer, MAX_NORM)
        scaler.step(optimizer)
        scaler.update()

        counts["taken"] += stepped
        assert optimizer.state[parameters[0]]["step"].item() == counts["taken"]
        assert stepped == unfused_stepped == (not is_natural and not planted)
        assert scaler.state_dict() == pytorch.scaler.state_dict()
        assert scaler.state_dict() == unfused.scaler.state_dict()
        overflow = scaler.find_overflow(model)
        assert (overflow is None) == stepped
        if stepped:
            counts["clipped"] += norm.item() > MAX_NORM
            expected = flatten(pytorch.gradients)
            # Tiny gradients are subnormal, and have fewer digits.
            magnitudes = expected.abs().clamp_(min=1e-30)
            for ours, our_norm in (gradients, norm), (unfused.gradients, unfused_norm):
                assert math.isclose(our_norm.item(), their_norm.item(), rel_tol=1e-5)
                error = ((flatten(ours) - expected).abs_() / magnitudes).max().item()
                assert error < 1e-5
                worst = max(worst, error)
        elif planted:
            counts["planted"] += 1
            assert overflow == planted
        else:
            counts["natural"] += 1
            element = overflow.parameter.grad[overflow.index].item()
            assert str(abs(element)) == overflow.kind

    print(
        f"\n{device}: {STEPS} steps, {counts['taken']} taken ({counts['clipped']} "
        f"clipped), {counts['natural']} skipped for fp16 overflows and "
        f"{counts['planted']} for planted ones; final scale {scaler.get_scale():g}; "
        f"greatest relative difference {worst:.2g}; "
        f"loss {losses[0]:.3g} to {losses[-1]:.3g}"
    )
    assert min(counts[what] for what in ("clipped", "natural", "planted")) >= 3
    assert counts["taken"] > STEPS / 2
    assert losses[-1] < 0.75 * losses[0]
