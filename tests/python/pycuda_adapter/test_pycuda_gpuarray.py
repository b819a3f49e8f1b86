"""GPUArray and cumath, against NumPy."""

import copy
import operator
import pickle

import numpy as np
import pytest

from hotkiln.pycuda import cumath, driver, gpuarray, tools
from hotkiln.pycuda.compiler import SourceModule
from hotkiln.pycuda.gpuarray import to_gpu

BLOCK = np.arange(1, 25, dtype=np.float32).reshape(2, 3, 4)
KEYS = [1, (1, 2, -1), np.s_[:, 1:], np.s_[..., ::-2], np.s_[None, 0, ..., None, 1], np.s_[:, 2:2]]


def same(array, expected):
    np.testing.assert_array_equal(array.get(), np.asarray(expected), strict=True)


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_transfers_keep_the_order_of_axes(axes):
    host = BLOCK.transpose(axes)
    x = to_gpu(host)
    assert x.strides == x.get().strides == x.copy().strides == host.strides
    assert x.flags == (host.flags.c_contiguous, host.flags.f_contiguous, host.flags.forc)
    assert gpuarray.zeros_like(x).strides == host.strides
    same(x.copy(), host)
    same(x * x, host * host)
    same(to_gpu(host[:, ::-2]), host[:, ::-2])
    np.testing.assert_array_equal(x.get(pagelocked=True), host)


@pytest.mark.parametrize("key", KEYS)
def test_slices_are_views(key):
    host, x = BLOCK.copy(), to_gpu(BLOCK)
    same(x[key], host[key])
    assert x[key].base is x
    if host[key].size:
        assert x[key].strides == np.asarray(host[key]).strides
    values = -np.asarray(host[key])
    for on_device, on_host in [(7, 7), (values, values), (to_gpu(2 * values), 2 * values)]:
        x[key], host[key] = on_device, on_host
        same(x, host)


def test_assignment_from_an_overlapping_slice():
    x = to_gpu(BLOCK.ravel())
    x[1:] = x[:-1]
    x[:2] *= x[2:4]
    same(x, np.float32([2, 3, *range(2, 24)]))


def test_reshaping_reads_the_same_memory():
    x = to_gpu(BLOCK)
    same(x.reshape(-1, 6), BLOCK.reshape(4, 6))
    same(x.reshape(x.size / 6, 6), BLOCK.reshape(4, 6))
    same(x.reshape((4, 6), order="F"), BLOCK.reshape(6, 4).T)
    same(x.T.ravel(), BLOCK.ravel())
    same(x.view(np.complex64), BLOCK.view(np.complex64))
    same(x[:1, :, 1:2].squeeze(), BLOCK[0, :, 1])
    same(x.ravel().reverse(), BLOCK.ravel()[::-1])
    same(gpuarray.GPUArray(3, "f", gpudata=int(x.gpudata) + 8), BLOCK.ravel()[2:5])
    x.shape, x.strides = (24,), (4,)
    same(x, BLOCK.ravel())


def test_mixed_orders_pair_by_memory_with_a_warning():
    host = BLOCK[0, :, :3].copy()
    x = to_gpu(host)
    with pytest.warns(RuntimeWarning, match="Fortran order"):
        same(x * x.T, host * host)
    with pytest.warns(RuntimeWarning, match="Fortran order"):
        x.set(np.asfortranarray(host))
    same(x, host.T)


def test_result_dtypes():
    whole, real = np.int32([7, -7, 1]), np.float32([2, 4, 0.5])
    i, x = to_gpu(whole), to_gpu(real)
    same(i / 2, np.int32([3, -3, 0]))
    same(1 - x, 1 - real)
    same(np.float64(2) / x, np.float64(2) / real)
    same(i + x, whole + real)
    same(x > 1, np.float32([1, 1, 0]))
    same(gpuarray.logical_not(i), [False] * 3)
    same(gpuarray.sum(i), np.int32(1))
    same(abs(x * 1j), real)
    same(x.mul_add(2, x, 3), 5 * real)
    same(gpuarray.if_positive(i, x, 0), np.float32([2, 0, 0.5]))
    same(gpuarray.arange(1, 2, 0.25, dtype=np.float32), np.float32([1, 1.25, 1.5, 1.75]))
    before = i.ptr
    i *= 0.5
    same(i, np.int32([3, -3, 0]))
    assert i.ptr == before


def test_reductions():
    x, subset = to_gpu(np.float32([3, np.nan, -2, 5])), to_gpu(np.int32([3, 2]))
    same(gpuarray.max(x), np.float32(5))
    same(gpuarray.subset_dot(subset, x, x), np.float32(29))
    same(gpuarray.dot(x[2:], x[2:]), np.float32(29))
    same(gpuarray.sum(x[:0]), np.float32(0))


def test_joining_and_taking():
    x, places = to_gpu(BLOCK), to_gpu(np.int32([5, 0]))
    same(gpuarray.concatenate([x, x[:, :1]], 1), np.concatenate([BLOCK, BLOCK[:, :1]], 1))
    same(gpuarray.stack([x, x], -1), np.stack([BLOCK, BLOCK], -1))
    (out,) = gpuarray.multi_take_put(
        [x], places, places, out=[gpuarray.zeros(6, "f")], src_offsets=[1]
    )
    same(out, np.float32([2, 0, 0, 0, 0, 7]))


def test_cumath():
    host = np.float32([0.3, -2.5, 12])
    x = to_gpu(host)
    np.testing.assert_allclose(cumath.exp(x).get(), np.exp(np.float64(host)), 1e-6)
    for ours, numpys in zip(cumath.modf(x), np.modf(host), strict=True):
        same(ours, numpys)
    same(cumath.ldexp(*cumath.frexp(x)), host)


def test_streams_and_allocators():
    stream, pool = driver.Stream(), tools.DeviceMemoryPool()
    x = gpuarray.to_gpu_async(BLOCK, pool.allocate, stream)
    y = cumath.fabs(x.fill(-2, stream), stream)
    assert pool.active_blocks == 2
    host = y.get_async(stream, driver.pagelocked_zeros_like(BLOCK))
    stream.synchronize()
    assert (host == 2).all()


def test_kernels_take_arrays_slices_and_vectors():
    source = "__global__ void put(float3 *x, float3 v) { x[threadIdx.x] = v; }"
    x = gpuarray.empty(4, gpuarray.vec.float3).fill(gpuarray.vec.make_float3(1, 1, z=1))
    put = SourceModule(source).get_function("put")
    put(x[1:], gpuarray.vec.make_float3(4, 5, 6), block=(2, 1, 1))
    assert x[::-1].get()["y"].tolist() == [1, 5, 5, 1]
    assert x.__cuda_array_interface__["data"] == (int(x.gpudata), False)
    with pytest.warns(RuntimeWarning, match="float64"):
        put(gpuarray.zeros(4), gpuarray.vec.make_float3(4, 5, 6), block=(1, 1, 1))


def test_pickles():
    x = to_gpu(BLOCK.T)
    for again in (pickle.loads(pickle.dumps(x)), copy.deepcopy(x)):
        assert (again.strides, again.ptr != x.ptr) == (x.strides, True)
        same(again, BLOCK.T)
    # A pickle is a call of to_gpu, so it needs no version.
    assert pickle.dumps(x, 0).startswith(b"chotkiln.pycuda.gpuarray\nto_gpu\n")


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "one dtype", lambda x: x.set(np.float64(BLOCK))),
        (ValueError, "one size", lambda x: x.get(BLOCK[0].copy())),
        (ValueError, "shape", lambda x: x.reshape(5, -1)),
        (ValueError, "negative", lambda x: gpuarray.zeros(-1)),
        (ValueError, "broadcast", lambda x: x + x[0, 0, :3]),
        (ValueError, "ambiguous", bool),
        (RuntimeError, "contiguous", lambda x: x[:, 1].ravel()),
        (IndexError, "bounds", lambda x: x[2]),
        (IndexError, "take", lambda x: x[[0]]),
        (TypeError, "unsupported operand", lambda x: operator.add(x, None)),
        (TypeError, "to_gpu", lambda x: cumath.exp(BLOCK)),
        (driver.LogicError, "freed", lambda x: x.gpudata.free() or x + 1),
    ],
)
def test_bad_input(error, message, call):
    with pytest.raises(error, match=message):
        call(to_gpu(BLOCK))
