# RUN: %python %s %t
"""The examples with stages run from files, and one's results feed the next."""

from pathlib import Path

import ml_dtypes
import numpy as np
from harness import EXAMPLES, equal, run, same_array, save
from safetensors.numpy import load_file, save_file

x = np.random.default_rng(0).normal(size=(5, 300)).astype("f4")
weight = np.linspace(1, 2, 300, dtype="f4")
save("x.npy", x)

run(EXAMPLES / "softmax.mlir", "x.npy", "axis=0", "--out", "out")
np.testing.assert_allclose(np.load("out/y.npy"), np.exp(x) / np.exp(x).sum(0), 1e-5)

run(EXAMPLES / "rms_norm.mlir", "x.npy", save("w.npy", weight), "axis=-1", "--out", ".")
size = np.sqrt((x * x).mean(1, keepdims=True) + 1e-6)
np.testing.assert_allclose(np.load("y.npy"), x / size * weight, 1e-5)

peaks = save("peaks.npy", [[448, -3], [1, -112]], "f4")
results = run(EXAMPLES / "amax_cast_fp8.mlir", peaks, "axis=1", "--out", "out")
equal((results["y"]["dtype"], results["y"]["head"]), ("f8e4m3fn", [448, -3, 4, -448]))
expected = np.array(results["y"]["head"], ml_dtypes.float8_e4m3fn)
equal(Path("out/y.safetensors").read_bytes()[-4:], expected.tobytes())

grads = {"a": np.array([6], "f2"), "b": np.array([8], "f4")}
save_file(grads, "grads.safetensors")
save_file({name: np.full(1, 10, "f4") for name in grads}, "weights.safetensors")
clip = ["grads.safetensors", "inv_scale=0.5", "max_norm=100", "--out", "clip"]
equal(run(EXAMPLES / "clip_coefficient.mlir", *clip)["norm"], 5)
run(
    *[EXAMPLES / "sgd_step.mlir", "weights.safetensors", "grads.safetensors", "rate=1"],
    *["found=clip/found.npy", "coefficient=clip/coefficient.npy", "--out", "out"],
)
same_array(load_file("out/weights.safetensors")["a"], np.array([7], "f4"))

words = ["grads.safetensors", "scale=4", "clean_steps=1", "interval=2"]
equal(run(EXAMPLES / "loss_scale.mlir", *words)["scale"], 8)
