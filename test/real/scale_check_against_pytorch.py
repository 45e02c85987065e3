"""Checks `tally run scale_check` against PyTorch on real fp16 gradients.

A small transformer's backward pass runs with a loss scale that keeps every
gradient finite, and then with ever larger ones that overflow.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

VOCABULARY = 1003
WIDTH = 192
# Not a power of two, so that unscaling has to round.
FIRST_LOSS_SCALE = 1000.0


def build_model(device: str) -> nn.Module:
    layers = [
        nn.TransformerEncoderLayer(WIDTH, 3, 4 * WIDTH, dropout=0, batch_first=True)
        for _ in range(3)
    ]
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH), *layers, nn.Linear(WIDTH, VOCABULARY)
    )
    return model.to(device, torch.float16)


def backward(model: nn.Module, tokens: Tensor, loss_scale: float) -> dict[str, Tensor]:
    """Returns the gradients of the scaled loss for predicting the next token."""
    logits = model(tokens[:, :-1]).float()
    loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
    names, parameters = zip(*model.named_parameters(), strict=True)
    gradients = torch.autograd.grad(loss * loss_scale, parameters)
    return {name: g.contiguous() for name, g in zip(names, gradients, strict=True)}


def count_not_finite(gradients: dict[str, Tensor]) -> int:
    return sum(int((~g.isfinite()).sum()) for g in gradients.values())


def unscale_with_pytorch(gradient: Tensor, scale: Tensor) -> tuple[Tensor, bool]:
    unscaled = gradient.clone()
    found = torch.zeros_like(scale)
    torch._amp_foreach_non_finite_check_and_unscale_([unscaled], found, scale)
    return unscaled, bool(found)


def unscale_with_tally(
    tally: str, device: str, gradients: dict[str, Tensor], scale: Tensor
) -> tuple[dict[str, Tensor], dict[str, dict[str, bool]]]:
    """Returns the unscaled tensors, and the flags of each."""
    with tempfile.TemporaryDirectory() as folder:
        saved, out = Path(folder, "gradients.safetensors"), Path(folder, "out")
        save_file(gradients, saved)
        words = ["run", "scale_check", str(saved), f"scale={scale.item()!r}"]
        words.append("each=true")
        options = ["--device", device, "--out", str(out), "--json"]
        done = subprocess.run(
            [tally, *words, *options], stdout=subprocess.PIPE, check=False
        )
        if done.returncode != 0:
            sys.exit(f"tally run ended with status {done.returncode}")
        unscaled = load_file(out / "x.safetensors", device=device)

    report = json.loads(done.stdout)
    if report["device"] != device:
        sys.exit(f"tally ran on {report['device']}")
    flags = {tensor["name"]: tensor["results"] for tensor in report["tensors"]}
    if not unscaled.keys() == flags.keys() == gradients.keys():
        sys.exit("tally did not give results for exactly the tensors that it got")
    return unscaled, flags


def compare(
    tally: str, device: str, gradients: dict[str, Tensor], loss_scale: float
) -> list[str]:
    """Returns the ways in which Tally and PyTorch disagree."""
    scale = torch.tensor([1 / loss_scale], device=device)
    unscaled, flags = unscale_with_tally(tally, device, gradients, scale)

    failures = []
    flagged = 0
    for name, gradient in gradients.items():
        theirs, found = unscale_with_pytorch(gradient, scale)
        flagged += found
        if flags[name]["found"] != found:
            failures.append(f"{name}: found is not {found}")
        if flags[name]["overflowed"]:
            failures.append(f"{name}: overflowed is set, yet the scale is under 1")
        # PyTorch multiplies NaNs too, which may change their bits.
        right = torch.where(
            gradient.isfinite(), theirs.view(torch.int16), gradient.view(torch.int16)
        )
        ours = unscaled[name]
        if (ours.dtype, ours.shape) != (gradient.dtype, gradient.shape):
            failures.append(f"{name}: the type or shape has changed")
        elif wrong := int((ours.view(torch.int16) != right).sum()):
            failures.append(f"{name}: {wrong} elements have the wrong bits")

    elements = sum(gradient.numel() for gradient in gradients.values())
    print(
        f"loss scale {loss_scale:.0f}: {count_not_finite(gradients)} of {elements} "
        f"elements, in {flagged} of {len(gradients)} tensors, are not finite"
    )
    return [f"loss scale {loss_scale:.0f}, {failure}" for failure in failures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tally", help="the tally program")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cuda")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU")

    torch.manual_seed(0)
    model = build_model(options.device)
    tokens = torch.randint(VOCABULARY, (2, 33), device=options.device)

    loss_scale = FIRST_LOSS_SCALE
    gradients = backward(model, tokens, loss_scale)
    if count_not_finite(gradients) or not all(g.any() for g in gradients.values()):
        sys.exit("the first pass should give finite gradients that are not all zero")
    failures = compare(options.tally, options.device, gradients, loss_scale)

    # Grow the scale until an overflow has spread through the layers as NaN.
    while not any(g.isnan().any() for g in gradients.values()):
        loss_scale *= 4
        gradients = backward(model, tokens, loss_scale)
        if count_not_finite(gradients):
            failures += compare(options.tally, options.device, gradients, loss_scale)
    if not any(g.isfinite().any() for g in gradients.values()):
        sys.exit("the last pass should leave some finite elements to unscale")

    if failures:
        sys.exit("\n".join(failures))
    print(f"every flag and bit agrees with PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
