# RUN: %python %s %build %t
"""What the command, the C API and Python say when the GPU's driver fails."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

build, scratch = map(Path, sys.argv[1:])
scratch.mkdir(exist_ok=True)
os.chdir(scratch)
np.save("x.npy", np.float32([1, 2]))
FAILING = build / "test" / "deployment" / "failing-driver"

COMMAND = ["tally", "run", "sum", "x.npy"]
C_API = f"""
import ctypes, sys
library = ctypes.CDLL({str(build / "lib" / "libtally-runtime.so")!r})
library.tally_error_message.restype = ctypes.c_char_p
stream = ctypes.c_void_p()
if library.tally_cuda_stream(None, ctypes.byref(stream)) or library.tally_synchronize(
    stream
):
    sys.exit(library.tally_error_message().decode())
"""
PYTHON = """
import sys, numpy, tally
x = numpy.float32([1, 2])
class OnGpu:
    def __dlpack_device__(self):
        return 2, 0
    def __dlpack__(self, stream, max_version):
        return x.__dlpack__(max_version=max_version)
try:
    tally.synchronize(OnGpu())
except tally.Error as error:
    assert tally.sum(x) == 3
    sys.exit(str(error))
"""


def run(command, folder, fault):
    settings = {
        "LD_LIBRARY_PATH": str(folder),
        "PYTHONPATH": str(build / "python"),
        "TALLY_TEST_FAULT": fault,
    }
    return subprocess.run(
        command, env=os.environ | settings, capture_output=True, text=True
    )


def check_command(message, fault, folder=FAILING):
    done = run([*COMMAND, "--device=cuda"], folder, fault)
    assert (done.returncode, done.stdout) == (2, ""), done
    assert done.stderr.startswith("tally: error: ") and message in done.stderr, done
    assert done.stderr.count("tally: error: ") == 1, done


def check_all(message, fault, folder=FAILING):
    check_command(message, fault, folder)
    for script in [C_API, PYTHON]:
        done = run([sys.executable, "-c", script], folder, fault)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done
        assert message in done.stderr, done


def check_no_gpu(message, fault="", folder=FAILING):
    check_all(message, fault, folder)
    done = run(COMMAND, folder, fault)
    assert (done.returncode, done.stderr) == (0, ""), done
    assert done.stdout.startswith("device: cpu") and "= 3.0" in done.stdout, done


assert run(COMMAND, FAILING, "").stdout.startswith("device: cuda (Fake)")

# This hides the machine's own driver, if it has one.
Path("libcuda.so.1").write_text("")
check_no_gpu("cannot use a GPU: no NVIDIA driver was found", folder=scratch)
check_no_gpu("libcuda.so.1 is the CUDA toolkit's stub", "cuDriverGetVersion 34")
check_no_gpu("the NVIDIA driver finds none", "cuInit 100")
check_no_gpu("the NVIDIA driver did not start: NAME", "cuInit 803")
check_no_gpu(
    "for CUDA 12.0 or later, but libcuda.so.1 (CUDA 12.4) has no cuStreamGetId",
    "cuStreamGetId 0",
)
check_no_gpu("cannot open the GPU: NAME", "cuDevicePrimaryCtxRetain 2")

check_command("for CUDA 12.4, is too old for PTX 7.8", "cuModuleLoadDataEx 222")
check_command("bytes on the GPU: NAME", "cuMemAlloc_v2 2")
check_command("cannot launch a kernel: NAME", "cuLaunchKernelEx 701")
check_all("until the process is restarted", "cuStreamSynchronize 700")
