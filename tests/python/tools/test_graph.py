"""Capturing launches and array operations, and replaying them."""

import gc
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hotkiln as hk

SOURCE = """
__global__ void affine(const int *x, int *y, int a, int b) {
    y[threadIdx.x] = a * x[threadIdx.x] % 1009 + b;
}
__global__ void pick(const int *x, const int *index, int *out) { *out = x[*index]; }
"""


@pytest.fixture(scope="module")
def affine():
    return hk.Module(SOURCE)["affine"]


places = st.integers(0, 2)


@pytest.mark.filterwarnings("ignore:the graph is empty")
@given(st.lists(st.tuples(st.sampled_from("lcu"), places, places, st.integers(0, 99)), max_size=12))
def test_replays_equal_the_loop_in_numpy(affine, steps):
    host = [np.arange(8, dtype="int32") * (i + 1) for i in range(3)]
    arrays = [hk.asarray(values) for values in host]
    with hk.Graph() as graph:
        for kind, source, target, number in steps:
            if kind == "l":
                affine(arrays[source], arrays[target], number, 7, grid=1, block=8)
            else:
                arrays[target].assign(arrays[source] if kind == "c" else number)
    for replays in range(3):
        np.testing.assert_array_equal([a.numpy() for a in arrays], host, f"after {replays}")
        with hk.Stream():
            graph.replay()
        for kind, source, target, number in steps:
            results = {"l": number * host[source] % 1009 + 7, "c": host[source], "u": number}
            host[target][...] = results[kind]


def test_array_operations_see_new_input_and_keep_their_temporaries():
    rng = np.random.default_rng(0)
    x = hk.zeros((40, 30), "float32")
    with hk.Graph() as graph:
        result = hk.sort(((x - x.mean(axis=0)) @ x.T).sum(axis=1) + hk.zeros(40, "float32"))
    gc.collect()
    for _ in range(2):
        values = rng.random(x.shape, "float32")
        x.assign(values)
        bystander = hk.zeros((40, 30), "float32")
        graph.replay()
        exact = values.astype(float)
        wanted = np.sort(((exact - exact.mean(axis=0)) @ exact.T).sum(axis=1))
        np.testing.assert_allclose(result.numpy(), wanted, atol=1e-3)
        assert not bystander.numpy().any()


def test_a_checked_kernel_is_checked_at_each_replay():
    pick = hk.Module(SOURCE, checked=True)["pick"]
    x, index, out = (hk.asarray(np.int32(v)) for v in ([5, 6, 7], [2], [0]))
    with hk.Graph() as graph:
        pick(x, index, out, grid=1, block=1)
    index.assign(4)
    with pytest.raises(hk.KernelFault, match="8 bytes past the end of x"):
        graph.replay()
    index.assign(1)
    graph.replay()
    assert out.item() == 6


@pytest.mark.cuda_headers
def test_a_cooperative_launch_stays_cooperative():
    swap = hk.Module("""
    #include <cooperative_groups.h>
    __global__ void swap(int *x) {
        int other = x[1 - blockIdx.x];
        cooperative_groups::this_grid().sync();
        x[blockIdx.x] = other;
    }""")["swap"]
    x = hk.asarray(np.int32([1, 2]))
    with hk.Graph() as graph:
        swap(x, grid=2, block=1, cooperative=True)
    graph.replay()
    assert x.tolist() == [2, 1]


def test_what_a_replay_could_not_repeat_is_refused(affine):
    x = hk.zeros(8, "int32")

    class Foreign:
        def __dlpack__(self, **keywords):
            return x.__dlpack__(**keywords)

        def __dlpack_device__(self):
            return x.__dlpack_device__()

    with pytest.warns(RuntimeWarning, match="empty"), hk.Graph() as graph:
        with pytest.raises(ValueError, match="affine.*host memory"):
            affine(np.zeros(8, "int32"), x, 1, 1, grid=1, block=8)
        with pytest.raises(ValueError, match="same numbers at each replay"):
            hk.random.default_rng(0).random(4)
        with pytest.raises(ValueError, match="before the capture|host memory|part of a graph"):
            affine(Foreign(), x, 1, 1, grid=1, block=8)
    assert graph.step_count == 0


def test_half_an_operation_is_never_replayed():
    x = hk.asarray(np.int32([1, 2, 3]))
    with pytest.raises(ValueError, match="capture again"), hk.Graph():  # noqa: SIM117
        with pytest.raises(ValueError, match="reading a result on the host"):
            hk.pow(x, x, out=x)
    assert x.tolist() == [1, 2, 3]


def test_nothing_else_sees_an_array_before_its_recorded_write(device, affine):
    x = hk.zeros(8, "int32", memory="pinned")
    readers = [
        lambda: x.numpy(copy=False),
        lambda: np.from_dlpack(x),
        lambda: affine(x, x, 1, 1, grid=1, block=8, stream=device.default_stream),
    ]
    with hk.Stream() as current, hk.Graph() as graph:
        affine(x, x, 1, 5, grid=1, block=8, stream=current)
        for read in readers:
            with pytest.raises((ValueError, BufferError), match="has not run"):
                read()
    graph.replay()
    assert x.tolist() == [5] * 8


@pytest.mark.gpu
def test_a_tensor_must_be_wrapped_first(affine):
    torch = pytest.importorskip("torch")
    tensor = torch.ones(8, dtype=torch.int32, device="cuda")
    x = hk.asarray(tensor)
    with hk.Graph() as graph:
        with pytest.raises(ValueError, match="hotkiln.asarray before the capture"):
            affine(tensor, tensor, 2, 1, grid=1, block=8)
        affine(x, x, 2, 1, grid=1, block=8)
    graph.replay()
    assert tensor.tolist() == [3] * 8


@pytest.mark.gpu
def test_transfers_longer_than_a_node():
    size = 2**31 + 5
    with hk.Graph() as graph:
        zeros = hk.zeros(size, "uint8")
        zeros[-1] = 9
        copy = zeros.copy()
    zeros[...] = copy[...] = 1
    graph.replay()
    assert (int(copy.sum()), int(copy[-1])) == (9, 9)


def test_a_failed_block_leaves_no_graph_and_the_stream_as_it_was(device, affine):
    x, before = hk.zeros(8, "int32"), device.current_stream
    with pytest.raises(ZeroDivisionError), hk.Graph() as graph:
        affine(x, x, 1, 1, grid=1, block=8)
        affine(x, x, 1, 1 // 0, grid=1, block=8)
    assert device.current_stream is before
    assert not x.numpy().any()
    with pytest.raises(ValueError, match="not captured"):
        graph.replay()
    with graph:
        x.assign(1)
    with pytest.raises(ValueError, match="captures once"), graph:
        pass


def test_other_threads_work_on(affine):
    x, seen = hk.zeros(8, "int32"), []

    def work():
        affine(x, x, 1, 5, grid=1, block=8)
        hk.synchronize()
        seen.append(x.numpy()[0])

    with pytest.warns(RuntimeWarning, match="empty"), hk.Graph() as graph:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert (seen, graph.step_count) == ([5], 0)
