"""Calls on a GPU go to the caller's stream, wait for nothing, and can be captured."""

import pytest

import tally

pytestmark = pytest.mark.cuda
torch = pytest.importorskip("torch")

COUNT = 1 << 20


def fill_slowly(x):
    """Queues a write of ones that starts about a second from now."""
    torch.cuda._sleep(2_000_000_000)
    x.fill_(1)


@pytest.fixture
def x():
    """Zeros. The tests' kernels are loaded first, since loading may wait."""
    torch.cuda._sleep(1)
    zeros = torch.empty(COUNT, device="cuda").fill_(1).zero_()
    assert tally.sum(zeros) == 0
    return zeros


def test_a_call_follows_pytorchs_stream_and_does_not_wait(x):
    with torch.cuda.stream(torch.cuda.Stream()):
        # A stream's first call allocates.
        assert tally.sum(x) == 0
        fill_slowly(x)
        filled = torch.cuda.current_stream().record_event()
        total = tally.sum(x)
        assert not filled.query()
        assert total == COUNT


def test_a_call_follows_cupys_stream_and_does_not_wait(x):
    cupy = pytest.importorskip("cupy")
    array = cupy.from_dlpack(x)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        assert tally.sum(array).get() == 0
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            fill_slowly(x)
        filled = stream.record()
        total = tally.sum(array)
        assert not filled.done
        assert total.get() == COUNT


class Producer:
    """An array that another library is still writing, on a stream of its own."""

    def __init__(self, tensor):
        self.tensor, self.stream = tensor, torch.cuda.Stream()
        with torch.cuda.stream(self.stream):
            fill_slowly(tensor)

    def __dlpack__(self, **options):
        with torch.cuda.stream(self.stream):
            return self.tensor.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()


@pytest.mark.parametrize("is_default", [True, False])
def test_a_producer_on_another_stream_is_waited_for(x, is_default):
    with torch.cuda.stream(None if is_default else torch.cuda.Stream()):
        total = tally.sum(x)
        tally.sum(Producer(x), out=total)
        assert total == COUNT


def test_an_unknown_library_gets_no_new_array(x):
    with pytest.raises(tally.Error, match="result 'result' needs a place in out="):
        tally.sum(Producer(x))
    torch.cuda.synchronize()


def test_one_kernel_on_two_streams(x):
    inputs = [x + 1, x + 2]
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]
    torch.cuda.synchronize()
    totals = []
    for i in range(100):
        with torch.cuda.stream(streams[i % 2]):
            totals.append(tally.sum(inputs[i % 2]))
    torch.cuda.synchronize()
    assert torch.stack(totals).tolist() == [COUNT, 2 * COUNT] * 50


def test_a_captured_graph_is_replayed(x):
    gradients = [torch.zeros(n, device="cuda") for n in (9, 16)]
    inv_scale = torch.ones((), device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = tally.sum(x)
        step = tally.unscale_clip(gradients, inv_scale, 1e6)
    for value in range(1, 20):
        for tensor in (x, inv_scale, *gradients):
            tensor.fill_(value)
        graph.replay()
        assert total == value * COUNT
        assert step.norm == 5 * value * value
        assert gradients[1][15] == value * value
