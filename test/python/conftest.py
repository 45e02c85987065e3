"""What every Python test shares: the devices, and a kernel cache of the run's own."""

import ctypes
import functools
import os
import tempfile

import pytest
from ranks import Ranks


def pytest_configure(config):
    # JAX would take most of the GPU's memory in each worker.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ.pop("TALLY_CACHE_SIZE", None)
    # Workers inherit the cache of the process that starts them.
    if not hasattr(config, "workerinput"):
        cache = tempfile.TemporaryDirectory(prefix="tally-cache-")
        config.add_cleanup(cache.cleanup)
        os.environ["TALLY_CACHE_DIR"] = cache.name


@functools.cache
def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not has_gpu():
        required = os.environ.get("TALLY_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)("no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """The name of a device, as PyTorch spells it."""
    return request.param


@pytest.fixture(scope="session")
def ranks():
    started = Ranks()
    yield started
    started.stop()
