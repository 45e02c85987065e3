"""Ctrl-C raises KeyboardInterrupt, and the next call works."""

import gc
import itertools
import signal
import sys
import threading

import numpy as np
import pytest

import tally


def interrupt_during(call):
    """Repeats `call` until a SIGINT, which is sent while its native code runs."""
    gate = threading.Lock()

    def send():
        with gate:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    sender = threading.Thread(target=send)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    usual = sys.getswitchinterval()
    # With this interval, the sender gets the GIL only when the call lets go of it.
    sys.setswitchinterval(1000)
    try:
        with pytest.raises(KeyboardInterrupt):
            with gate:
                sender.start()
            for _ in range(100_000):
                call()
    finally:
        sys.setswitchinterval(usual)
        sender.join()
        signal.signal(signal.SIGINT, handler)


def test_an_interrupted_call_writes_all_of_its_array():
    @tally.kernel
    def count_up(x):
        x += 1

    x = np.zeros(1 << 24, np.int32)
    count_up(x)
    interrupt_during(lambda: count_up(x))
    calls = int(x[0])
    assert calls > 1 and (x == calls).all()
    count_up(x)
    assert (x == calls + 1).all()


def test_a_kernel_works_after_an_interrupt_as_it_compiles():
    @tally.kernel
    def triple_sum(x):
        return tally.sum(x * 3)

    x = np.arange(5, dtype=np.int16)
    kernel = tally.Kernel.from_source(triple_sum.source(x))
    interrupt_during(lambda: kernel(x))
    assert kernel(x) == 30


def raise_at_call(number):
    """Python runs signal handlers as it enters a function, among other places."""
    calls = itertools.count()

    def profile(frame, event, _):
        if event == "call" and next(calls) == number:
            raise KeyboardInterrupt

    sys.setprofile(profile)


@pytest.fixture
def without_collections():
    """Python drops what a collector's callback raises, and JAX installs one."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("without_collections")
def test_a_trace_may_be_interrupted_anywhere():
    def scaled_total(x, factor):
        return {"total": tally.reduce(x * factor, lambda a, b: a + b)}

    x = np.float32([1, 2])
    for number in itertools.count():
        kernel = tally.kernel(scaled_total)
        try:
            raise_at_call(number)
            kernel(x, 2.0)
            # Raising takes the hook away.
            assert sys.getprofile(), f"the interrupt at call {number} was lost"
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
        assert kernel(x, 2.0) == {"total": 6}
    assert number > 20
