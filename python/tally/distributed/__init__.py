"""Kernels on arrays that are spread over the ranks of `torch.distributed`."""

from tally.distributed._calls import cut_call, sharded_call

__all__ = ["cut_call", "sharded_call"]
