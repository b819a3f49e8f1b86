"""Samples and results that are given by their addresses."""

import ctypes

import numpy as np
import pytest
from kmcuda_reference import blobs

import hotkiln as hk
from hotkiln._ffi import check, create, ffi, lib
from libKMCUDA import kmeans_cuda, knn_cuda

OPTIONS = {"clusters": 5, "tolerance": 0.05, "seed": 1}


def expected_results(rows):
    clustering = kmeans_cuda(rows, **OPTIONS)
    return *clustering, knn_cuda(3, rows, *clustering)


def read(device, address, like):
    stream, found = device.default_stream._handle, np.empty_like(like)
    place = lib.HK_MEMORY_DEVICE, address, like.nbytes
    buffer = create("buffer", lib.hk_buffer_wrap, stream, *place, ffi.NULL, ffi.NULL)
    check(lib.hk_buffer_download(stream, buffer, 0, like.nbytes, ffi.from_buffer(found)))
    return found


def free_as_cuda_does(device, address):
    if device.kind == "gpu":
        device.make_current()
        free = ctypes.CDLL("libcuda.so.1").cuMemFree_v2
        assert free(ctypes.c_uint64(address)) == 0
    else:
        lib.hk_memory_free(device._handle, address)


@pytest.mark.parametrize(("dtype", "shape"), [("float32", (100, 6)), ("float16", (100, 3, True))])
def test_host_pointers_give_new_arrays(dtype, shape):
    rows = blobs(100, dtype)
    samples = rows.ctypes.data, -1, shape
    centroids, labels = kmeans_cuda((*samples, 0, "ignored"), **OPTIONS)
    neighbors = knn_cuda(3, samples, (centroids.ctypes.data, 5), labels.ctypes.data)
    assert centroids.dtype == dtype
    np.testing.assert_equal((centroids, labels, neighbors), expected_results(rows))


def test_results_go_to_the_callers_device_memory(device):
    rows = blobs(100)
    expected = expected_results(rows)
    source, targets = hk.asarray(rows), [hk.zeros(part.shape, part.dtype) for part in expected]
    centroids, labels, neighbors = (target.address for target in targets)
    samples = source.address, device.ordinal, rows.shape
    assert kmeans_cuda((*samples, centroids, labels), **OPTIONS) == (centroids, labels)
    assert knn_cuda(3, (*samples, neighbors), (centroids, 5), labels) == neighbors
    np.testing.assert_equal([target.numpy() for target in targets], list(expected))
    np.testing.assert_array_equal(source.numpy(), rows)


def test_fresh_device_results_are_plain_blocks_of_the_callers(device):
    rows = blobs(100)
    expected = expected_results(rows)
    source = hk.asarray(rows)
    samples = source.address, device.ordinal, rows.shape
    in_pool = device.memory_stats().pool_used
    centroids, labels, distance = kmeans_cuda(samples, 5, 1, expected[0], average_distance=True)
    addresses = centroids, labels, knn_cuda(3, samples, (centroids, 5), labels)
    assert [type(result) for result in (*addresses, distance)] == [int, int, int, float]
    assert device.memory_stats().pool_used <= in_pool
    device.trim_pool()
    for address, part in zip(addresses, expected, strict=True):
        np.testing.assert_array_equal(read(device, address, part), part)
        free_as_cuda_does(device, address)


def test_memory_that_is_not_the_devices_is_refused_before_any_work(device):
    rows = blobs(100)
    source, labels = hk.asarray(rows), hk.zeros(100, "uint32")
    on_device = source.address, device.ordinal, rows.shape
    for samples, what in [
        ((rows.ctypes.data, device.ordinal, rows.shape), "samples"),
        ((source.address, device.ordinal, (2**31 - 1, 60_000)), "samples"),
        ((*on_device, rows.ctypes.data, labels.address), "centroids"),
    ]:
        with pytest.raises(RuntimeError, match=f"{what} .* not in the memory of {device.id}"):
            kmeans_cuda(samples, 5)
    with pytest.raises(RuntimeError, match="neighbors"):
        knn_cuda(1, (*on_device, rows.ctypes.data), (source.address, 5), labels.address)
    assert not labels.numpy().any()
