"""A kernel's mistakes raise KernelFault, and harm neither the process nor the device."""

import numpy as np
import pytest

import hotkiln as hk

pytestmark = pytest.mark.unchecked

SHAPE = {"grid": (3, 1, 2), "block": (40, 2)}
FAR = 10**9  # past the whole heap: an access that lands in another allocation is no fault
STRAY_ACCESSES = [
    "global_store",
    "global_load",
    "global_atomic",
    "variable_store",
    "constant_load",
    "shared_store",
    "local_store",
    "generic_store",
]


def fault_of(kernel, *args, **shape):
    kernel(*args, **shape)
    with pytest.raises(hk.KernelFault) as caught:
        hk.synchronize()
    return caught.value


def assert_device_works(kernels):
    out = hk.empty(64, "int32")
    kernels["fill"](out, 3, grid=2, block=32)
    assert out.numpy().tolist() == [3] * 64


@pytest.mark.parametrize(
    ("name", "index"),
    [
        *((name, index) for name in STRAY_ACCESSES for index in (8, -1, FAR)),
        ("global_store", 2**61 + 2**40),
        ("misaligned", 2),
        ("asserting", 8),
        ("trapping", 8),
        ("wild_call", 1),
    ],
)
def test_a_fault_names_kernel_line_thread_and_block(kernels, line_of, name, index):
    data = hk.zeros(8, "int32")
    kernels[name](data, 0, **SHAPE)
    hk.synchronize()
    fault = fault_of(kernels[name], data, index, **SHAPE)
    assert (fault.kernel, fault.line) == (name, line_of(name))
    assert (fault.thread, fault.block) == ((5, 1, 0), (2, 0, 1))
    assert fault.file.endswith("kernels.cu")
    assert name in str(fault) and f"kernels.cu:{fault.line}" in str(fault)
    assert_device_works(kernels)


@pytest.mark.parametrize(
    ("name", "index", "fields"),
    [
        ("global_store", 8, ("out_of_bounds", "write", "global", 4, 32, 32)),
        ("global_atomic", -1, ("out_of_bounds", "atomic", "global", 4, 32, -4)),
        ("constant_load", 8, ("out_of_bounds", "read", "constant", 4, 32, 32)),
        ("global_store", 2**40, ("invalid_address", "write", "global", 4, None, None)),
        ("misaligned", 2, ("misaligned", "write", "global", 4, 32, 2)),
        ("asserting", 8, ("assert", None, None, None, None, None)),
        ("trapping", 8, ("trap", None, None, None, None, None)),
    ],
)
def test_a_fault_is_described_in_fields(kernels, name, index, fields):
    fault = fault_of(kernels[name], hk.zeros(8, "int32"), index, **SHAPE)
    assert (fault.kind, fault.access, fault.space, fault.size, fault.extent, fault.offset) == fields
    assert str(fault).endswith(f"): {fault.description}") and fault.count == 1


def test_a_fault_gives_the_calls_that_it_was_inlined_through():
    source = """__device__ void clear(int *place) { *place = 0; }
    __device__ void clear_next(int *place) { clear(place + 1); }
    __global__ void outer(int *data) { clear_next(data); }"""
    fault = fault_of(hk.Module(source, checked=False)["outer"], None, grid=1, block=1)
    assert ([step.line for step in fault.source], fault.line) == ([1, 2, 3], 3)


def test_a_failed_assertion_is_quoted(kernels):
    fault = fault_of(kernels["asserting"], None, 9, **SHAPE)
    assert "for_culprit(index) < 8" in str(fault)


def test_the_hosts_own_memory_is_out_of_reach(kernels):
    host = np.zeros(32, np.int32)
    fault_of(kernels["fill"], host.ctypes.data, 1, grid=1, block=32)
    out = hk.zeros(32, "int32")
    fault_of(kernels["copy"], out, host.ctypes.data, grid=1, block=32)
    fault_of(kernels["print_formats"], host.ctypes.data, grid=1, block=1)
    assert not host.any()


def test_freed_memory_is_out_of_reach(run_on_cpu):
    """In a process of its own, since freed buffers are held back while any checked module lives."""
    code = """
        stale = hk.zeros(32, "int32").address
        successor = hk.zeros(32, "int32")
        kernels["fill"](stale, 1, grid=1, block=32)
        try:
            hk.synchronize()
        except hk.KernelFault as fault:
            print(fault.kernel, successor.numpy().any())
    """
    assert run_on_cpu(code) == "fill False\n"


def test_runaway_recursion_overflows_only_the_devices_stack(kernels):
    fault = fault_of(kernels["recurse"], hk.zeros(1, "int32"), 10**9, grid=1, block=1)
    assert "stack" in str(fault)
    assert_device_works(kernels)


def test_one_wait_reports_one_fault_and_finishes_the_rest(kernels):
    total = hk.zeros(1, "int32")
    for _ in range(5):
        kernels["fill"](None, 1, grid=1, block=1)
        kernels["count"](total, grid=1, block=1)
    with pytest.raises(hk.KernelFault, match="fill"):
        total.numpy()
    assert total.numpy() == 5


def test_a_fault_outlives_the_arrays_that_it_touched(kernels):
    kernels["fill"](hk.empty(1, "int32", memory="pinned"), 1, grid=1, block=2)
    with pytest.raises(hk.KernelFault, match="fill"):
        hk.synchronize()


def test_barriers_that_never_fill_are_reported(kernels, line_of):
    fault = fault_of(kernels["split_barriers"], grid=1, block=64)
    assert "barrier" in str(fault)
    assert {fault.line, fault.other.line} == {line_of("first barrier"), line_of("second barrier")}
    assert_device_works(kernels)


def test_a_shuffle_whose_lanes_never_come_is_reported(kernels, line_of):
    fault = fault_of(kernels["shuffle_against_barrier"], hk.zeros(1, "int32"), grid=1, block=32)
    assert fault.line in (line_of("lonely shuffle"), line_of("lonely barrier"))


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("*out = tex1Dfetch<int>(*out, 0)", "tex"),
        ('asm volatile("suq.width.b32 %0, [%1];" : "=r"(*out) : "l"(out))', "suq"),
        ('asm volatile("add.frobnicate.s32 %0, %0, 1;" : "+r"(*out))', "frobnicate"),
        ("{ extern __device__ int elsewhere(); *out = elsewhere(); }", "elsewhere"),
    ],
)
def test_what_cannot_run_is_refused_by_name_at_load(statement, name):
    with pytest.raises(hk.CompileError, match=name):
        hk.Module(f"__global__ void never_launched(int *out) {{ if (*out) {statement}; }}")
