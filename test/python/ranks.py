"""Four ranks on this machine, over Gloo on loopback, that run the functions of tests.

They start once, and are forked from one process that has imported PyTorch.
"""

import datetime
import functools
import multiprocessing
import os
import pickle
import tempfile
import time
import traceback
from multiprocessing.connection import wait

WORLD = 4
TIMEOUT = datetime.timedelta(seconds=120)

_groups = {}


def group_of(size):
    """The first `size` ranks. Only they may use it."""
    return _groups[size]


@functools.cache
def nccl_group():
    """Rank 0 alone, since NCCL takes one rank for each GPU. All ranks call this."""
    import torch.distributed as dist

    return dist.new_group([0], backend="nccl", timeout=TIMEOUT)


@functools.cache
def mesh_of(device, size):
    """A mesh of the first `size` ranks. Left to itself, it would pick NCCL."""
    from torch.distributed.device_mesh import DeviceMesh

    return DeviceMesh.from_group(group_of(size), device)


@functools.cache
def square_mesh(device):
    from torch.distributed.device_mesh import init_device_mesh

    return init_device_mesh(device, (2, 2), mesh_dim_names=("outer", "inner"))


def _serve(rank, store, connection):
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = "lo"
    import torch
    import torch.distributed as dist

    torch.set_num_threads(1)
    dist.init_process_group(
        "gloo", f"file://{store}", TIMEOUT, world_size=WORLD, rank=rank
    )
    for size in range(1, WORLD + 1):
        _groups[size] = dist.new_group(list(range(size)), timeout=TIMEOUT)
    while True:
        request = connection.recv_bytes()
        try:
            function, arguments = pickle.loads(request)
            reply = pickle.dumps((None, function(rank, *arguments)))
        except BaseException:  # pytest's failures are not Exceptions.
            reply = pickle.dumps((traceback.format_exc(), None))
        connection.send_bytes(reply)


class Ranks:
    def __init__(self):
        self._processes = []
        self._connections = []
        self._folder = None

    def _start(self):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            ["pytest", "torch.distributed.fsdp", "torch._dynamo"]
        )
        self._folder = tempfile.TemporaryDirectory(prefix="tally-ranks-")
        store = os.path.join(self._folder.name, "store")
        for rank in range(WORLD):
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve, args=(rank, store, theirs), daemon=True
            )
            process.start()
            theirs.close()
            self._processes.append(process)
            self._connections.append(ours)

    def stop(self):
        for process in self._processes:
            process.kill()
            process.join()
        for connection in self._connections:
            connection.close()
        if self._folder:
            self._folder.cleanup()
        self._processes, self._connections, self._folder = [], [], None

    def run(self, function, *arguments, size=WORLD):
        """What `function(rank, *arguments)` returns on each of the first ranks."""
        if not self._processes:
            self._start()
        try:
            return self._ask(self._connections[:size], (function, arguments))
        except BaseException:
            # The others may be waiting for the rank that failed.
            self.stop()
            raise

    @staticmethod
    def _ask(connections, request):
        for connection in connections:
            connection.send_bytes(pickle.dumps(request))
        deadline = time.monotonic() + 2 * TIMEOUT.total_seconds()
        waiting = {connection: rank for rank, connection in enumerate(connections)}
        results = [None] * len(connections)
        while waiting:
            ready = wait(list(waiting), deadline - time.monotonic())
            assert ready, f"ranks {list(waiting.values())} did not answer"
            for connection in ready:
                rank = waiting.pop(connection)
                failure, results[rank] = pickle.loads(connection.recv_bytes())
                assert failure is None, f"on rank {rank}:\n{failure}"
        return results
