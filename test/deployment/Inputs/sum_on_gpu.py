"""For the failing driver, to which all memory is pinned."""

import ctypes
import sys

import numpy as np

import tally

CUDA, DEVICE_TYPE_OFFSET = 2, 40


class OnGpu:
    """A NumPy array that claims to be on GPU 0."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, stream, max_version):
        capsule = self.array.__dlpack__(max_version=max_version)
        get_pointer = ctypes.pythonapi.PyCapsule_GetPointer
        get_pointer.restype = ctypes.c_void_p
        tensor = get_pointer(ctypes.py_object(capsule), b"dltensor_versioned")
        ctypes.c_int32.from_address(tensor + DEVICE_TYPE_OFFSET).value = CUDA
        return capsule


x = np.float32([1, 2])
try:
    tally.sum(OnGpu(x), out=OnGpu(np.zeros((), np.float32)))
    tally.synchronize(OnGpu(x))
except tally.Error as error:
    assert tally.sum(x) == 3
    sys.exit(str(error))
