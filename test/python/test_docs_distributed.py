"""Runs the examples of docs/distributed.md on four ranks, with what each assumes."""

import contextlib
import functools
import io
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.distributed as dist
from ranks import WORLD, group_of, mesh_of
from test_docs import BLOCK, ROOT
from torch.distributed.fsdp import fully_shard

import tally
import tally.torch

pytestmark = pytest.mark.xdist_group("ranks")

STEP, KERNELS, PARTIALS = (
    code for _, code in BLOCK.findall((ROOT / "docs/distributed.md").read_text())
)
X = np.random.default_rng(0).standard_normal(WORLD * 1500, np.float32)


def run(code, **variables):
    variables |= {"tally": tally, "torch": torch}
    exec(code, variables)
    return variables


def on_step(rank):
    # Only the product of these two large values overflows.
    batch, gains = torch.ones(128), torch.ones(16)
    batch[123], gains[4] = 1e10, 1e30
    model = torch.nn.Sequential(torch.nn.Linear(128, 16))
    model[0].register_forward_hook(lambda _layer, _inputs, output: output * gains)
    shard = functools.partial(fully_shard, mesh=mesh_of("cpu", WORLD))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        run(STEP, rank=rank, model=model, batch=batch, fully_shard=shard)
    return printed.getvalue()


def test_the_gradient_step(ranks):
    assert ranks.run(on_step) == [STEP.rpartition("# ")[2], "", "", ""]


@tally.kernel
def softmax(x):
    e = tally.exp(x - tally.max(x))
    return e / tally.sum(e)


def on_kernels(rank):
    after = run(
        KERNELS,
        my_range=np.split(X, WORLD)[rank],
        softmax=softmax,
        my_logits=torch.zeros(3, 2),
        tp_group=group_of(WORLD),
    )
    assert after["variance"] == tally.var(X, ddof=1)
    assert after["probabilities"].equal(torch.full((3, 2), 1 / 8))


def test_kernels(ranks):
    ranks.run(on_kernels)


def allgather(mine):
    everyones = [None] * WORLD
    dist.all_gather_object(everyones, mine)
    return everyones


def on_partials(rank):
    comm = SimpleNamespace(allgather=allgather)
    after = run(PARTIALS, x=X, first=1500 * rank, end=1500 * (rank + 1), comm=comm)
    assert after["variance"] == tally.var(X, ddof=1)


def test_partial_states(ranks):
    ranks.run(on_partials)
