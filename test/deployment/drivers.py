# RUN: mkdir -p %t
# RUN: gcc %S/Inputs/sum_on_gpu.c -I%S/../../include %build/lib/libtally.so \
# RUN:   -Wl,-rpath,%build/lib -o %t/sum_on_gpu
# RUN: %python %s %build %t
"""What the command, the C API and Python say when the GPU's driver fails."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

build, scratch = map(Path, sys.argv[1:])
os.chdir(scratch)
np.save("x.npy", np.float32([1, 2]))

FAILING = build / "test" / "deployment" / "failing-driver"
COMMAND = ["tally", "run", "sum", "x.npy"]
# Each gives status 1 for an error, once it has seen the CPU still work.
PROGRAMS = [
    ["./sum_on_gpu"],
    [sys.executable, Path(__file__).parent / "Inputs" / "sum_on_gpu.py"],
]


def run(command, fault, folder=FAILING):
    settings = {
        "LD_LIBRARY_PATH": str(folder),
        "PYTHONPATH": str(build / "python"),
        "TALLY_TEST_FAULT": fault,
    }
    return subprocess.run(
        command, env=os.environ | settings, capture_output=True, text=True
    )


def check(message, fault, folder=FAILING):
    done = run([*COMMAND, "--device=cuda"], fault, folder)
    assert (done.returncode, done.stdout) == (2, ""), done
    assert done.stderr.startswith("tally: error: ") and message in done.stderr, done
    assert done.stderr.count("tally: error: ") == 1, done
    for program in PROGRAMS:
        done = run(program, fault, folder)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done
        assert message in done.stderr, done


def check_no_gpu(message, fault, folder=FAILING):
    check(message, fault, folder)
    done = run(COMMAND, fault, folder)
    assert (done.returncode, done.stderr) == (0, ""), done
    assert done.stdout.startswith("device: cpu") and "= 3.0" in done.stdout, done


assert run(COMMAND, "").stdout.startswith("device: cuda (Fake)")
for program in PROGRAMS:
    run(program, "").check_returncode()

# This hides the machine's own driver, if it has one.
Path("libcuda.so.1").write_text("")
check_no_gpu("cannot use a GPU: no NVIDIA driver was found", "", scratch)
check_no_gpu("libcuda.so.1 is the CUDA toolkit's stub", "cuDriverGetVersion 34")
check_no_gpu("the NVIDIA driver finds none", "cuInit 100")
check_no_gpu("the NVIDIA driver did not start: NAME", "cuInit 803")
check_no_gpu(
    "for CUDA 12.0 or later, but libcuda.so.1 (CUDA 12.4) has no cuStreamGetId",
    "cuStreamGetId 0",
)
check_no_gpu("cannot open the GPU: NAME", "cuDevicePrimaryCtxRetain 2")

check("for CUDA 12.4, is too old for PTX 7.8", "cuModuleLoadDataEx 222")
check("bytes on the GPU: NAME", "cuMemAlloc_v2 2")
check("cannot launch a kernel: NAME", "cuLaunchKernelEx 701")
check("until the process is restarted", "cuStreamSynchronize 700")
