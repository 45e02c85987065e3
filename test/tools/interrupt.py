# RUN: %python %s %t
"""An interrupt ends with a message, and leaves earlier results as they were."""

import os
import signal
import subprocess
import time

import numpy as np
from harness import equal, files_under, same_array, save, write

x = np.ones(1000, np.float32)
command = ["tally", "run", "scale_check", save("x.npy", x), "scale=2", "--out=out"]
write("out/x.npy", b"earlier result")
os.mkfifo("out/overflowed.npy")
before = files_under("out")


def start_writing(number, disposition):
    """Returns once two outputs are begun. The third waits for its pipe's reader."""
    process = subprocess.Popen(
        [*command, "--device=cpu"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, disposition),
    )
    while len(os.listdir("out")) < 4:
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    return process


for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    process = start_writing(number, signal.SIG_DFL)
    process.send_signal(number)
    equal(process.communicate(), ("", f"tally: error: interrupted by {number.name}\n"))
    equal(process.returncode, -number)
    equal(files_under("out"), before)

# As under nohup.
process = start_writing(signal.SIGHUP, signal.SIG_IGN)
process.send_signal(signal.SIGHUP)
reader = os.open("out/overflowed.npy", os.O_RDONLY | os.O_NONBLOCK)
equal((process.communicate()[1], process.returncode), ("", 0))
same_array(np.load("out/x.npy"), x * 2)
