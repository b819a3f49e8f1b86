"""Allocations, copies, fills and pools, against NumPy."""

import gc

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from hotkiln.pycuda import driver as cuda
from hotkiln.pycuda import tools
from hotkiln.pycuda.compiler import SourceModule

shares_its_context = hypothesis.settings(
    suppress_health_check=[
        hypothesis.HealthCheck.function_scoped_fixture,
        hypothesis.HealthCheck.too_slow,
    ]
)


def random_bytes(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def increment():
    source = "__global__ void increment(float *x) { x[threadIdx.x] += 1; }"
    return SourceModule(source).get_function("increment")


def test_any_contiguous_buffer_goes_there_and_back():
    fortran = np.asfortranarray(random_bytes((3, 5)))
    assert np.array_equal(cuda.from_device_like(cuda.to_device(fortran), fortran), fortran)
    record = np.array([(1, 2.5)], np.dtype("i1, f8", align=True))
    for source in b"bytes", np.float64(1.5), record, record[0], np.zeros(0):
        expected = bytes(memoryview(source))
        target = bytearray(len(expected))
        cuda.memcpy_dtoh(target, cuda.to_device(source))
        assert target == expected
    with pytest.raises(ValueError, match="not contiguous"):
        cuda.to_device(fortran[::2])


def test_addresses_are_integers():
    data = random_bytes(64)
    memory = cuda.mem_alloc(np.int64(64))
    cuda.memcpy_htod(np.uintp(memory), data[:16])
    cuda.memcpy_dtod(int(memory) + 32, memory, 16)
    assert np.array_equal(cuda.from_device(memory, 64, np.uint8)[32:48], data[:16])


@pytest.mark.unchecked
def test_new_memory_is_zero():
    cuda.to_device(random_bytes(1000)).free()
    assert not cuda.from_device(cuda.mem_alloc(1000), 1000, np.uint8).any()


def test_bad_copies_and_sizes_raise_pycudas_errors():
    memory = cuda.mem_alloc(8)
    with pytest.raises(cuda.LogicError, match="12 bytes do not fit"):
        cuda.memcpy_htod(memory, np.zeros(3, np.float32))
    with pytest.raises(cuda.LogicError, match="no allocation"):
        cuda.memcpy_dtod(4096, memory, 8)
    with pytest.raises(cuda.MemoryError, match="out of memory"):
        cuda.mem_alloc(2 * cuda.mem_get_info()[1])
    memory.free()
    with pytest.raises(cuda.LogicError, match="freed"):
        cuda.memset_d8(memory, 0, 8)


@shares_its_context
@hypothesis.given(st.sampled_from([8, 16, 32]), *[st.integers(0, 5)] * 3, st.integers(-9, 2**32))
def test_fills(bits, width, height, spare, value):
    expected = random_bytes((6, (width + spare + 1) * bits // 8)).view(f"u{bits // 8}")
    memory, stream = cuda.to_device(expected), cuda.Stream()
    getattr(cuda, f"memset_d2d{bits}")(memory, expected.strides[0], value, width, height)
    last_row = int(memory) + 5 * expected.strides[0]
    getattr(cuda, f"memset_d{bits}_async")(last_row, data=value, size=width, stream=stream)
    expected[:height, :width] = expected[5, :width] = value % 2**bits
    assert np.array_equal(cuda.from_device_like(memory, expected), expected)


corners = st.tuples(*[st.integers(0, 2)] * 3)
places = st.sampled_from(["device", "pageable", "pagelocked"])


@shares_its_context
@hypothesis.given(corners, corners, st.tuples(*[st.integers(1, 3)] * 3), places, places)
def test_copies_of_boxes(src_corner, dst_corner, extents, src_place, dst_place):
    copy = cuda.Memcpy3D()
    copy.depth, copy.height, copy.width_in_bytes = extents

    def prepare(side, data, corner, place):
        values = (*corner, data.shape[1], data.shape[2])
        for name, value in zip(["z", "y", "x_in_bytes", "height", "pitch"], values, strict=True):
            setattr(copy, f"{side}_{name}", value)
        if place == "device":
            getattr(copy, f"set_{side}_device")(memory := cuda.to_device(data))
            return lambda: cuda.from_device_like(memory, data)
        host = cuda.pagelocked_empty_like(data) if place == "pagelocked" else np.empty_like(data)
        host[...] = data
        getattr(copy, f"set_{side}_host")(host)
        return lambda: host

    def box(corner):
        return tuple(slice(at, at + size) for at, size in zip(corner, extents, strict=True))

    source, expected = random_bytes((5, 6, 7), 1), random_bytes((5, 5, 9), 2)
    prepare("src", source, src_corner, src_place)
    read = prepare("dst", expected, dst_corner, dst_place)
    copy()
    expected[box(dst_corner)] = source[box(src_corner)]
    assert np.array_equal(read(), expected)


def test_a_matrix_goes_through_pitched_memory():
    matrix = random_bytes((7, 100))
    memory, pitch = cuda.mem_alloc_pitch(100, 7, 4)
    copy = cuda.Memcpy2D()
    copy.set_src_host(matrix)
    copy.set_dst_device(memory)
    copy.width_in_bytes, copy.height, copy.dst_pitch = 100, 7, pitch
    copy(cuda.Stream())
    assert np.array_equal(cuda.from_device(memory, (7, pitch), np.uint8)[:, :100], matrix)
    copy.height = 8
    with pytest.raises(cuda.LogicError, match="do not fit"):
        copy(aligned=False)


@pytest.mark.parametrize("kind", ["pagelocked", "aligned", "managed"])
@pytest.mark.parametrize("dtype", ["f4", "c16", "?", np.dtype("i1, f8", align=True)])
def test_host_arrays_are_as_numpys(kind, dtype):
    for shape, order in ((3, 4, 2), "F"), ((3, 4), "C"), (5, "C"), ((), "C"), (0, "C"):
        ours, model = (
            getattr(cuda, f"{kind}_zeros")(shape, dtype, order),
            np.zeros(shape, dtype, order),
        )
        assert (ours.dtype, ours.shape) == (model.dtype, model.shape)
        assert ours.strides == model.strides or not ours.size
        assert np.array_equal(ours, model)
        assert ours.base.get_device_pointer() == ours.ctypes.data


def test_kernels_reach_mapped_registered_and_managed_memory():
    kernel = increment()
    mapped = cuda.pagelocked_zeros(8, np.float32, mem_flags=cuda.host_alloc_flags.DEVICEMAP)
    aligned = cuda.aligned_zeros(8, np.float32)
    registered = cuda.register_host_memory(aligned)
    managed = cuda.managed_zeros(8, np.float32, mem_flags=cuda.mem_attach_flags.GLOBAL)
    for array in mapped, registered:
        kernel(np.intp(array.base.get_device_pointer()), block=(8, 1, 1))
    kernel(managed[2:], block=(6, 1, 1))
    cuda.Context.synchronize()
    assert mapped.tolist() == aligned.tolist() == [1] * 8
    assert managed.tolist() == [0, 0] + [1] * 6
    assert aligned.ctypes.data % 4096 == 0
    with pytest.raises(cuda.LogicError, match="pinned already"):
        cuda.register_host_memory(aligned)
    del registered, array
    gc.collect()
    cuda.register_host_memory(aligned).base.unregister()


def test_managed_memory_is_a_device_allocation():
    managed = cuda.managed_zeros(8, np.float32, mem_flags=cuda.mem_attach_flags.GLOBAL)
    cuda.memset_d32(dest=managed.base, data=np.float32(2).view(np.uint32), size=4)
    increment().prepare("P").prepared_call((1, 1), (8, 1, 1), managed.base)
    cuda.Context.synchronize()
    assert managed.tolist() == [3] * 4 + [1] * 4
    assert np.intp(managed.base) == managed.ctypes.data
    assert cuda.mem_get_address_range(int(managed.base) + 31) == (managed.ctypes.data, 32)
    managed.base.free()
    with pytest.raises(cuda.LogicError, match="no allocation"):
        cuda.mem_get_address_range(int(managed.base))


def test_a_call_on_a_stream_is_done_with_its_handlers_arrays():
    source = """__global__ void slowly_copy(float *y, float *x) {
        for (unsigned long long start = clock64(); clock64() - start < 2000000;) {}
        *y = *x;
    }"""
    kernel, stream = SourceModule(source).get_function("slowly_copy"), cuda.Stream()
    x, y = cuda.pagelocked_zeros(1, np.float32), cuda.pagelocked_zeros(1, np.float32)
    handlers = cuda.Out(y), cuda.In(x)
    for value in 1, 2:
        x[0] = value
        kernel(*handlers, block=(1, 1, 1), stream=stream)
        assert y[0] == value


def test_a_stream_is_ordered_with_the_default_one():
    kernel, stream = increment(), cuda.Stream()
    host = cuda.pagelocked_zeros(8, np.float32)
    memory = cuda.mem_alloc(host.nbytes)
    start = cuda.Event().record(stream)
    cuda.memcpy_htod_async(memory, host, stream)
    for each in [stream, None] * 10:
        kernel(memory, block=(8, 1, 1), stream=each)
    cuda.memcpy_dtoh_async(host, memory, stream)
    end = cuda.Event().record(stream).synchronize()
    assert host.tolist() == [20] * 8
    assert stream.is_done() and end.query() and stream.handle
    assert end.time_since(start) == start.time_till(end) > 0


@shares_its_context
@hypothesis.given(st.integers(0, 2**40))
def test_a_pools_bins_waste_little(size):
    pool = tools.DeviceMemoryPool()
    largest = pool.alloc_size(pool.bin_number(size))
    assert max(size, 1) <= largest <= max(size * 17 // 16, 1)
    assert pool.bin_number(largest) + 1 == pool.bin_number(largest + 1)


def test_pools_reuse_their_blocks():
    pool = tools.DeviceMemoryPool()
    first = pool.allocate(1000)
    address = int(first)
    assert (len(first), pool.active_blocks, pool.active_bytes) == (1000, 1, 1000)
    first.free()
    assert (pool.active_blocks, pool.held_blocks, pool.managed_bytes) == (0, 1, 1023)
    assert int(pool.allocate(1010)) == address
    pool.stop_holding()
    pool.allocate(1000)
    assert pool.held_blocks == 0

    pool = tools.PageLockedMemoryPool()
    address = pool.allocate((10, 10), np.float32).ctypes.data
    view = pool.allocate(100, np.int32)[1:]
    assert (view.ctypes.data, pool.active_blocks) == (address + 4, 1)
