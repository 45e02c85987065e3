"""The files that the reference pages take a reader to have."""

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file


def write_samples():
    np.save("x.npy", np.float32([1, 4, 2, 5]))
    np.save("m.npy", np.arange(10, dtype=np.float32).reshape(2, 5))
    np.save("grads.npy", np.float32([1, -2, np.inf]))
    tensors = {
        "bias": np.array([-4, 8], ml_dtypes.bfloat16),
        "weight": np.float16([[2, 4]]),
    }
    save_file(tensors, "grads.safetensors")
    save_file({"weight": np.float32([[3, 4]])}, "model.safetensors")
