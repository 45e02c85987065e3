"""What the tests of tally.torch share."""

import contextlib
import warnings

import torch


def with_gradients(*gradients):
    """A parameter for each gradient. None gives one that has no gradient."""
    parameters = []
    for gradient in gradients:
        like = torch.zeros(3) if gradient is None else gradient
        parameter = torch.nn.Parameter(
            torch.zeros(like.shape, dtype=like.dtype, device=like.device)
        )
        parameter.grad = gradient
        parameters.append(parameter)
    return parameters


def twins(parameters):
    """Parameters with dense copies of these gradients, for PyTorch to work on."""
    return with_gradients(
        *(None if p.grad is None else p.grad.to_dense().clone() for p in parameters)
    )


def random(device, *shape, dtype=torch.float32):
    return torch.randn(shape, device=device).to(dtype)


def assert_same_gradients(ours, theirs, **tolerances):
    for mine, other in zip(ours, theirs, strict=True):
        gradient = None if mine.grad is None else mine.grad.to_dense()
        torch.testing.assert_close(gradient, other.grad, **tolerances)


def started(kind, device, scale=1024.0, **options):
    """A scaler that has scaled a loss, and so has made its tensors."""
    scaler = kind(device, init_scale=scale, **options)
    scaler.scale(torch.ones((), device=device))
    return scaler


@contextlib.contextmanager
def counting_syncs():
    """Gives a list that gets an entry whenever PyTorch waits for the GPU."""
    syncs = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield syncs
        finally:
            torch.cuda.set_sync_debug_mode("default")
    syncs += [w for w in caught if "called a synchronizing" in str(w.message)]
