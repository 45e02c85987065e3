"""Tally among a process's other threads, children and compilers."""

import importlib.util
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tally


def run(*parts):
    script = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done


def test_tally_imports_no_framework_and_ends_quietly():
    done = run("""
        import sys, numpy, tally
        assert tally.sum(numpy.ones(3, "f4")) == 3
        assert not {"torch", "cupy", "jax"} & set(sys.modules)
    """)
    assert done.stderr == ""


def test_the_process_may_end_while_a_daemon_thread_is_in_a_call():
    run("""
        import threading, numpy, tally
        x, started = numpy.ones(1 << 16, "f4"), threading.Event()
        def work():
            while tally.sum(x):
                started.set()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
    """)


def test_the_child_of_a_fork_runs_and_compiles():
    run("""
        import os, numpy, tally
        x = numpy.ones(1 << 22, "f4")
        assert tally.sum(x) == x.size
        child = os.fork()
        assert tally.sum(x) == x.size and tally.argmin(x) == 0
        assert child == 0 or os.waitpid(child, 0)[1] == 0
    """)


@pytest.mark.parametrize(
    "call",
    [
        "tally.sum(x)",
        "kernel(x)",
        "kernel.preload(x)",
        "kernel.emit('asm', target='cpu')",
    ],
)
def test_other_threads_run_during_a_call(call):
    # With this interval, a thread gets the GIL only when the other lets go of it.
    run(f"""
        import sys, threading, numpy, tally
        x = numpy.ones(1 << 22, "f4")
        kernel = tally.Kernel.from_library("sum", tally.f32)
        {call}
        sys.setswitchinterval(1000)
        gate, ran = threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: ran.append(gate.acquire())).start()
        gate.release()
        for _ in range(100_000):
            if not ran:
                {call}
        assert ran
    """)


def test_threads_share_a_function():
    def work(count):
        arrays = [np.full(1000, count, np.float32)] * count
        return {float(tally.sum(arrays)) for _ in range(200)}

    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(work, range(1, 9)))
    assert totals == [{1000.0 * count * count} for count in range(1, 9)]


# With no cache, so that both of Tally's LLVM back ends do run.
USE_TALLY = """
    import os, numpy
    os.environ["TALLY_CACHE_SIZE"] = "0"
    import tally
    assert tally.{0}(numpy.float32([0, 1])) == 1
    kernel = tally.Kernel.from_library("{0}", tally.f32)
    assert ".entry" in kernel.emit("asm", target="sm_90")
"""
USE_OTHER = {
    "jax": """
        import jax
        assert jax.jit(lambda x: x + {0})(1) == 1 + {0}
    """,
    "triton": """
        import os, pathlib, tempfile, triton
        from triton.backends.compiler import GPUTarget
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TRITON_CACHE_DIR"] = folder
            source = pathlib.Path(folder, "store.ttir")
            source.write_text('''
                tt.func public @store{0}(%place: !tt.ptr<i32>) {{
                  %value = arith.constant {0} : i32
                  tt.store %place, %value : !tt.ptr<i32>
                  tt.return
                }}''')
            compiled = triton.compile(str(source), target=GPUTarget("cuda", 90, 32))
            assert ".entry store{0}" in compiled.asm["ptx"]
    """,
}


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("other", USE_OTHER)
def test_another_llvm_loads_before_or_after(other, is_first):
    if not importlib.util.find_spec(other):
        pytest.skip(f"{other} is not installed")
    steps = [
        USE_TALLY.format("sum"),
        USE_OTHER[other].format(1),
        USE_TALLY.format("max"),
        USE_OTHER[other].format(2),
    ]
    run(*(steps[:3] if is_first else steps[1:]))
