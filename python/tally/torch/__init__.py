"""Loss scaling, gradient clipping and the hunt for NaNs, for PyTorch."""

from tally.torch._clip import clip_grad_norm_, find_overflow
from tally.torch._findings import Overflow
from tally.torch._scaler import GradScaler
from tally.torch._watcher import BadLayer, Watcher

__all__ = [
    "BadLayer",
    "GradScaler",
    "Overflow",
    "Watcher",
    "clip_grad_norm_",
    "find_overflow",
]
