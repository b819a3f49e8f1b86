"""Devices, streams, events and the pool."""

import contextlib
import gc
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hotkiln as hk
import lagging

MEGABYTE = 1 << 20


def zeros():
    return hk.zeros(lagging.SIZE, "float32")


def test_one_id_is_one_object(device):
    assert hk.Device(device.id) is hk.Device(device) is hk.Device() is device
    assert hk.Device("cpu") is hk.Device("cpu:0")
    assert pickle.loads(pickle.dumps(device)) is device
    assert device in hk.devices()
    kinds = [each.kind for each in hk.devices()]
    assert kinds == sorted(kinds, reverse=True) and kinds[-1] == "cpu"


@pytest.mark.parametrize("name", ["", "tpu", "gpu:x", "cpu:-1", "cpu:99"])
def test_a_bad_id_is_refused(name):
    with pytest.raises(ValueError, match="cpu|CPU"):
        hk.Device(name)


def test_properties(device):
    multiprocessor_count, warp_size = 16, 10
    assert device.id == str(device) == f"{device.kind}:{device.ordinal}"
    assert device.name in repr(device)
    assert device.multiprocessors == device.attribute(multiprocessor_count) > 0
    assert device.attribute(warp_size) == 32
    assert device.max_block == (1024, 1024, 64)
    assert 50 <= device.sm <= device.hardware_sm
    assert device.managed_memory is True


def test_with_blocks_nest_and_unwind(device):
    outer, inner = hk.Stream(), hk.Stream()
    with outer:
        with pytest.raises(ZeroDivisionError), inner as entered, outer, inner:
            assert device.current_stream is entered is inner
            _ = 1 / 0
        assert device.current_stream is outer
    assert device.current_stream is device.default_stream


def test_each_thread_has_its_own_current_stream_and_device(device):
    with hk.Stream(), hk.Device("cpu"), ThreadPoolExecutor(1) as pool:
        seen = pool.submit(lambda: (hk.Device(), device.current_stream)).result()
    assert seen == (device, device.default_stream)


def test_two_devices(run_python):
    code = """
    import numpy as np, pytest, hotkiln as hk
    first, second = hk.Device(), hk.Device("cpu:1")
    source = "__global__ void twice(double *x) { x[threadIdx.x] *= 2; }"
    with second:
        there, twice = hk.asarray([1.0, 2.0]), hk.Module(source)["twice"]
    with hk.Stream(device=second):
        assert hk.Device() is second
    here = hk.asarray(there, device=first)
    assert (here.device, there.device, hk.Device()) == (first, second, first)
    assert hk.asarray(there) is there and hk.empty_like(there).device is second
    twice(there, grid=1, block=2)
    assert (here.numpy().tolist(), there.numpy().tolist()) == ([1, 2], [2, 4])
    for mixed in (
        lambda: twice(here, grid=1, block=2),
        lambda: twice(there, grid=1, block=2, stream=hk.Stream()),
        lambda: here.assign(there),
        lambda: hk.knn(hk.zeros((2, 2)), there, 1),
    ):
        with pytest.raises(ValueError, match="cpu:1"):
            mixed()
    """
    run_python(code, {"HOTKILN_CPU_DEVICES": 2})


def test_an_array_orders_its_own_use_across_streams():
    writer, reader, array, out = hk.Stream(), hk.Stream(), zeros(), zeros()

    def scenario(value):
        lagging.fill(array, value, stream=writer)
        with reader:
            lagging.copy(array, out)
        array.assign(-1)
        assert (out.numpy() == value).all()

    lagging.twice(scenario)


@pytest.mark.parametrize(
    "wait_for", ["event", "stream", pytest.param("nothing", marks=pytest.mark.unchecked)]
)
def test_waits_order_work_on_raw_addresses(wait_for):
    """With no wait the reader overtakes the writer, which shows that these tests can fail."""
    writer, reader, array, out = hk.Stream(), hk.Stream(), zeros(), zeros()
    in_order = []
    for value in (1.0, 2.0, 3.0, 4.0):
        hk.synchronize()
        lagging.fill(array.address, value, stream=writer)
        if wait_for != "nothing":
            reader.wait(hk.Event(timing=False).record(writer) if wait_for == "event" else writer)
        with reader:
            lagging.copy(array.address, out, late=False)
            in_order.append((out.numpy() == value).all())
    hk.synchronize()
    assert all(in_order) == (wait_for != "nothing")


def test_query_and_synchronize():
    stream, array = hk.Stream(), zeros()
    lagging.fill(array, 1.0, stream=stream)
    event = hk.Event().record(stream)
    event.synchronize()
    assert event.query()
    lagging.fill(array, 2.0, stream=stream)
    stream.synchronize()
    assert stream.query()


def test_events_time_the_work_between_them(device):
    array = zeros()
    begun = time.perf_counter()
    start = hk.Event().record()
    lagging.fill(array, 1.0)
    elapsed = start.elapsed_ms(hk.Event().record())
    assert (20 if device.kind == "gpu" else 0) < elapsed < (time.perf_counter() - begun) * 1e3 + 1
    with pytest.raises(ValueError, match="timing"):
        start.elapsed_ms(hk.Event(timing=False).record())
    with pytest.raises(TypeError, match="Event"):
        start.elapsed_ms(None)


def test_a_foreign_stream_is_used_by_its_protocol(device):
    stream, array = hk.Stream(), zeros()

    class Foreign:
        def __cuda_stream__(self):
            return stream.__cuda_stream__()

    assert device.default_stream.native == 0
    assert hk.Stream.wrap(Foreign()).native == hk.Stream.wrap(stream.native).native == stream.native
    hk.synchronize()
    lagging.fill(array.address, 4.0, stream=Foreign())
    with stream:
        assert (array.numpy() == 4).all()
    with pytest.raises(TypeError, match="Stream.wrap"):
        stream.wait(Foreign())


def test_the_pool_counts_live_arrays(device):
    gc.collect()
    device.trim_pool()
    before = device.memory_stats()
    array = hk.empty(64 * MEGABYTE, "uint8")
    during = device.memory_stats()
    assert during.pool_used - before.pool_used == array.nbytes
    assert during.pool_used <= during.pool_reserved <= during.total
    del array
    after = device.memory_stats()
    assert (after.pool_used, after.pool_peak) == (before.pool_used, during.pool_used)
    device.trim_pool()
    assert device.memory_stats().pool_reserved < during.pool_reserved


def test_the_pool_can_be_capped(device):
    gc.collect()
    limit = device.memory_stats().pool_used + 3 * MEGABYTE
    device.set_pool_limit(limit)
    try:
        assert device.memory_stats().pool_limit == limit
        held = hk.empty(2 * MEGABYTE, "uint8")
        with pytest.raises(hk.OutOfMemoryError, match="limit"):
            hk.empty_like(held)
        del held
        assert hk.empty(2 * MEGABYTE, "uint8").nbytes == 2 * MEGABYTE
    finally:
        device.set_pool_limit(None)
    assert device.memory_stats().pool_limit is None
    with pytest.raises(ValueError, match="positive"):
        device.set_pool_limit(0)


def test_a_failed_allocation_gives_the_sizes_and_the_device_works_on(device):
    with pytest.raises(MemoryError, match=r"\d.*free") as failure:
        hk.empty(2 * device.total_memory, "uint8")
    assert isinstance(failure.value, hk.OutOfMemoryError) and isinstance(failure.value, hk.Error)
    np.testing.assert_array_equal(hk.asarray([1, 2]), [1, 2])


def test_an_error_does_not_keep_arrays_alive(device):
    def fail():
        array = hk.empty(MEGABYTE, "uint8")
        hk.empty((-1, len(array)))

    gc.collect()
    used = device.memory_stats().pool_used
    gc.disable()
    try:
        with contextlib.suppress(ValueError):
            fail()
        assert device.memory_stats().pool_used == used
    finally:
        gc.enable()


@pytest.mark.gpu
def test_only_make_current_replaces_the_callers_context(run_python):
    run_python("""
    import ctypes, hotkiln as hk
    device, driver = hk.Device(), ctypes.CDLL("libcuda.so.1")
    def context(function, *args):
        handle = ctypes.c_void_p()
        assert function(ctypes.byref(handle), *args) == 0
        return handle.value
    own = context(driver.cuCtxCreate_v2, 0, device.ordinal)
    assert hk.ones(3).numpy().sum() == 3
    assert context(driver.cuCtxGetCurrent) == own
    device.make_current()
    primary = context(driver.cuDevicePrimaryCtxRetain, device.ordinal)
    assert context(driver.cuCtxGetCurrent) == primary != own
    """)
