"""Grids, blocks, shared memory, cooperative launches and kernels' attributes."""

import numpy as np
import pytest

import hotkiln as hk

SOURCE = """
__global__ void extents(unsigned *out) {
    out[0] = gridDim.x, out[1] = gridDim.y, out[2] = gridDim.z;
    out[3] = blockDim.x, out[4] = blockDim.y, out[5] = blockDim.z;
}
__global__ void reverse(int *values, int count) {
    extern __shared__ int staged[];
    for (int i = threadIdx.x; i < count; i += blockDim.x) staged[i] = values[i];
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = staged[count - 1 - i];
}
__global__ void __launch_bounds__(128) rotate(int *values) {
    __shared__ int tile[128];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[(threadIdx.x + 1) % 128];
}
__global__ void nothing() {}
"""


@pytest.fixture(scope="module")
def module():
    return hk.Module(SOURCE)


@pytest.mark.parametrize(
    ("grid", "block", "expected"),
    [
        (3, 5, [3, 1, 1, 5, 1, 1]),
        ((3,), (5, 2), [3, 1, 1, 5, 2, 1]),
        ((2, 3, 4), 7, [2, 3, 4, 7, 1, 1]),
        ([2, 3], np.array([4, 2, 3]), [2, 3, 1, 4, 2, 3]),
        (np.int64(2), (np.uint8(3), 2), [2, 1, 1, 3, 2, 1]),
        ((4, 0), 32, [0] * 6),
    ],
)
@pytest.mark.parametrize("place", [np.asarray, hk.asarray], ids=["host", "device"])
def test_grid_and_block(module, place, grid, block, expected):
    out = place(np.zeros(6, np.uint32))
    module["extents"](out, grid=grid, block=block)
    assert np.asarray(out).tolist() == expected


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"grid": 100 / 32}, TypeError, "grid must be an integer, not float"),
        ({"block": (1, "2")}, TypeError, "block must be an integer, not str"),
        ({"grid": None}, TypeError, "grid"),
        ({"grid": ()}, ValueError, "1 to 3"),
        ({"block": (1, 1, 1, 1)}, ValueError, "1 to 3"),
        ({"grid": -1}, ValueError, "grid"),
        ({"grid": 2**70}, ValueError, "grid"),
        ({"grid": (1, 65536)}, ValueError, "65535"),
        ({"block": 0}, ValueError, "block"),
        ({"block": 2048}, ValueError, "1024"),
        ({"block": (64, 32)}, ValueError, "1024"),
        ({"shared": -1}, ValueError, "shared"),
        ({"shared": 1.0}, TypeError, "shared"),
        ({"stream": 5}, TypeError, "stream"),
        ({"stream": object()}, TypeError, "stream"),
    ],
)
def test_a_bad_launch_is_refused(module, options, error, words):
    with pytest.raises(error, match=words):
        module["nothing"](**{"grid": 1, "block": 1, **options})


def test_grid_and_block_have_no_default(module):
    with pytest.raises(TypeError, match="grid"):
        module["nothing"](block=1)


def test_all_of_the_shared_memory_can_be_used_and_no_more(module):
    reverse = module["reverse"]
    limit = reverse.max_dynamic_shared
    assert limit == module.device.max_shared_per_block
    values = np.arange(limit // 4, dtype=np.int32)
    reverse(values, len(values), grid=1, block=256, shared=limit)
    np.testing.assert_array_equal(values, np.arange(len(values))[::-1])
    with pytest.raises(ValueError, match=str(limit)):
        reverse(values, 1, grid=1, block=256, shared=limit + 1)


def test_attributes(module):
    rotate = module["rotate"]
    assert (rotate.name, rotate.signature) == ("rotate", "rotate(int *)")
    assert rotate.device is module.device
    assert rotate.static_shared == 512
    assert rotate.max_dynamic_shared == module.device.max_shared_per_block - 512
    assert rotate.max_threads_per_block == 128
    assert 0 < rotate.registers < 256
    assert rotate.local_memory == 0
    assert "rotate(int *)" in repr(rotate)
    with pytest.raises(AttributeError):
        rotate.registers = 1
    with pytest.raises(ValueError, match="128"):
        rotate(hk.empty(256, "int32"), grid=1, block=256)


def test_occupancy(module):
    reverse, device = module["reverse"], module.device
    assert 1 <= reverse.occupancy(256) <= device.max_threads_per_multiprocessor // 256
    assert reverse.occupancy(256, shared=reverse.max_dynamic_shared) == 1
    assert reverse.best_block_size() in range(32, 1025, 32)
    assert module["rotate"].best_block_size() <= 128


def test_set_attribute(module):
    preferred_shared_memory_carveout = 9
    module["nothing"].set_attribute(preferred_shared_memory_carveout, 50)
    with pytest.raises(ValueError):
        module["nothing"].set_attribute(12345, 1)


@pytest.mark.cuda_headers
def test_a_cooperative_launch_synchronises_the_grid(device):
    source = """
    #include <cooperative_groups.h>
    __global__ void mirror(int *values, int *out) {
        auto grid = cooperative_groups::this_grid();
        values[grid.thread_rank()] = grid.thread_rank();
        grid.sync();
        out[grid.thread_rank()] = values[grid.size() - 1 - grid.thread_rank()];
    }"""
    mirror = hk.Module(source)["mirror"]
    values, out = hk.zeros(128, "int32"), hk.zeros(128, "int32")
    mirror(values, out, grid=2, block=64, cooperative=True)
    np.testing.assert_array_equal(out, np.arange(128)[::-1])
    most = mirror.occupancy(64) * device.multiprocessors
    with pytest.raises(ValueError, match=str(most)):
        mirror(values, out, grid=most + 1, block=64, cooperative=True)
