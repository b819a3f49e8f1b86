"""Switching checked mode on, and what it does to modules, launches and memory.

tests/python/planted has the kinds of bug that it finds.
"""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hotkiln as hk

STORE = """__global__ void store(int *out, long long index) {
    out[index + threadIdx.x] = 1;
}"""

WINDOWS = """
template <typename T> __global__ void mark(unsigned char *bytes, long long offset) {
    reinterpret_cast<T *>(bytes + offset)[threadIdx.x] = T{1};
}
__global__ void sum_of_8(const int *x, int first, int *out) {
    const int *window = x + first;
    int sum = 0;
    #pragma unroll
    for (int i = 0; i < 8; i++) sum += window[i];
    *out = sum;
}
__global__ void through_table(int **table, int index) { table[0][index] = 1; }
__global__ void by_address(int *address, int index) { address[index] = 1; }
"""
MARKS = {1: "mark<char>", 2: "mark<short>", 4: "mark<int>", 8: "mark<long long>", 16: "mark<int4>"}
ONE_THREAD = {"grid": 1, "block": 1}


@pytest.fixture(scope="module")
def windows():
    return hk.Module(WINDOWS, instantiate=MARKS.values(), checked=True)


def fault_of(kernel, *args, **shape):
    with pytest.raises(hk.KernelFault) as caught:
        kernel(*args, **(shape or ONE_THREAD))
    return caught.value


def address_table(*addresses):
    return hk.asarray(np.array(addresses, np.uint64))


def test_the_report_in_words_and_in_fields():
    store = hk.Module(STORE, checked=True)["store"]
    fault = fault_of(store, hk.zeros(20, "int32"), 19, grid=1, block=4)
    assert str(fault).splitlines() == [
        "kernel.cu:2: kernel store, thread (1, 0, 0) of block (0, 0, 0): out-of-bounds write of 4 "
        "bytes, 4 bytes past the end of out (argument 1, 80 bytes)",
        "  at kernel.cu:2: out[index + threadIdx.x] = 1;",
        "The launch had 3 faults. No bad access took place.",
    ]
    copy = pickle.loads(pickle.dumps(fault))
    assert (str(copy), vars(copy)) == (str(fault), vars(fault))
    text = "out[index + threadIdx.x] = 1;"
    assert copy.source == (hk.SourceLine(file="kernel.cu", line=2, text=text),)
    assert (copy.kind, copy.access, copy.space) == ("out_of_bounds", "write", "global")
    assert (copy.variable, copy.argument, copy.extent, copy.offset) == ("out", 1, 80, 80)
    assert (copy.size, copy.count, copy.other) == (4, 3, None)


@given(
    size=st.sampled_from(sorted(MARKS)),
    extent=st.integers(0, 200),
    elements=st.integers(-6, 30),
    skew=st.sampled_from([0, 0, 0, 1, 4]),
    threads=st.integers(1, 40),
)
def test_exactly_the_bad_accesses_are_refused(windows, size, extent, elements, skew, threads):
    margin, offset = 256, elements * size + skew
    whole = hk.zeros(8 * margin, "uint8")
    starts = offset + size * np.arange(threads)
    good = (starts >= 0) & (starts + size <= extent) & (starts % size == 0)
    expected = np.zeros(whole.size, np.uint8)
    expected[margin + starts[good]] = 1
    view = _part_of(whole, margin, extent)
    if good.all():
        windows[MARKS[size]](view, offset, grid=1, block=threads)
    else:
        fault = fault_of(windows[MARKS[size]], view, offset, grid=1, block=threads)
        first = int(np.argmin(good))
        assert (fault.count, fault.thread, fault.size) == ((~good).sum(), (first, 0, 0), size)
        assert (fault.variable, fault.extent, fault.offset) == ("bytes", extent, starts[first])
    np.testing.assert_array_equal(whole.numpy(), expected)


def _part_of(array, offset, size):
    class Part:
        def __init__(self):
            self.owner = array
            self.__cuda_array_interface__ = {
                "version": 3,
                "shape": (size,),
                "typestr": "|u1",
                "data": (array.address + offset, False),
            }

    return hk.asarray(Part())


@pytest.mark.parametrize("first", range(-9, 12))
def test_an_unrolled_loop_loses_only_its_bad_reads(windows, first):
    x, out = np.arange(1, 11, dtype=np.int32), hk.zeros(1, "int32")
    inside = [i for i in range(first, first + 8) if 0 <= i < len(x)]
    if len(inside) == 8:
        windows["sum_of_8"](x, first, out, **ONE_THREAD)
    else:
        assert fault_of(windows["sum_of_8"], x, first, out).count == 8 - len(inside)
    assert out.numpy() == x[inside].sum()


def test_bytes_are_checked_against_their_own_array_or_it_says_so():
    source = """
    __global__ void by_arguments(char *bytes, size_t at, size_t back) { bytes[at - back] = 1; }
    __global__ void by_memory(char *bytes, const long long *at) { bytes[at[0] - at[1]] = 1; }"""
    module = hk.Module(source, checked=True)
    own, other = hk.zeros(8, "int8"), hk.zeros(8, "int8")
    fault = fault_of(module["by_arguments"], own, other.address, own.address)
    assert fault.variable == "bytes" and not other.numpy().any()
    with pytest.warns(RuntimeWarning, match="origin could not be traced"):
        module["by_memory"](own, np.array([5, 2]), **ONE_THREAD)
    assert own.numpy().nonzero()[0].tolist() == [3]


def test_a_host_array_is_left_as_it_was_after_a_fault():
    host = np.zeros(4, np.int32)
    fault_of(hk.Module(STORE, checked=True)["store"], host, 2, grid=1, block=4)
    assert not host.any()


def test_the_variable_checks_a_whole_process(run_python):
    code = f"""
import hotkiln as hk
store = hk.Module({STORE!r})["store"]
try:
    store(hk.zeros(2, "int32"), 2, grid=1, block=1)
except hk.KernelFault as fault:
    print(store.checked, fault.variable, hk.full(2, 7, "int16").astype("int8").numpy())
"""
    assert run_python(code, {"HOTKILN_CHECKED": 1}).stdout == "True out [7 7]\n"
    refused = run_python(code, {"HOTKILN_CHECKED": "yes"}, check=False)
    assert "HOTKILN_CHECKED=yes: it takes 0 or 1" in refused.stderr


@pytest.mark.unchecked
def test_one_source_loads_both_ways_at_once():
    checked, plain = hk.Module(STORE, checked=True), hk.Module(STORE)
    assert checked["store"].checked and not plain["store"].checked
    assert b"__hk_record" not in plain.image + checked.image


def test_ptx_from_elsewhere_is_checked(tmp_path):
    path = tmp_path / "store.ptx"
    path.write_bytes(hk.Module(STORE, checked=True).image)
    for module in (
        hk.Module.from_file(path, checked=True),
        hk.Module.from_image(path.read_bytes(), checked=True),
    ):
        fault = fault_of(module["store"], hk.zeros(2, "int32"), 2)
        assert (fault.argument, fault.variable, fault.source[0].line) == (1, None, 2)


def test_lines_are_quoted_from_files_wherever_the_process_is(tmp_path, run_python):
    (tmp_path / "parts").mkdir()
    (tmp_path / "put.cuh").write_text("__device__ void put(int *x) {\n  x[9] = 1;\n}")
    path = tmp_path / "parts" / "main.cu"
    path.write_text('#include "../put.cuh"\n__global__ void k(int *x) { put(x); }')
    code = f"""
    import hotkiln as hk
    try:
        hk.Module.from_file({str(path)!r}, checked=True)["k"](hk.zeros(1, "int32"), grid=1, block=1)
    except hk.KernelFault as fault:
        print(fault.source[0].text, fault.source[1].file)
    """
    for folder in (tmp_path, path.parent, "/"):  # the later ones take the first's cached code
        assert run_python(code, cwd=folder).stdout == f"x[9] = 1; {path}\n"


def test_linked_parts_are_checked():
    caller = """extern __device__ void put(int *, int); extern __constant__ int table[4];
    __global__ void call(int *out, int i, int j) { put(out, i + table[j]); }"""
    callee = """__constant__ int table[4];
    __device__ void put(int *place, int i) { place[i] = 5; }"""
    call, out = hk.Module.link([caller, callee], checked=True)["call"], hk.zeros(2, "int32")
    assert fault_of(call, out, 2, 0).variable == "out"
    assert fault_of(call, out, 0, 4).variable == "table"
    call(out, 1, 3, grid=1, block=1024)
    assert out.numpy().tolist() == [5, 5]


def test_a_module_may_fill_constant_memory():
    source = """__constant__ int table[16384];
    __global__ void look_up(int *out, int i) { *out = table[i] + 1; }"""
    look_up, out = hk.Module(source, checked=True)["look_up"], np.zeros(1, np.int32)
    assert fault_of(look_up, out, 16384).extent == 65536
    look_up(out, 16383, **ONE_THREAD)
    assert out == 1


def test_the_checks_leave_room_for_the_largest_block():
    source = """__global__ void crowded(float *x) {
        float held[48];
        for (int i = 0; i < 48; i++) held[i] = x[i * 1024 + threadIdx.x];
        __syncthreads();
        for (int i = 0; i < 48; i++) x[i * 1024 + 1023 - threadIdx.x] = held[47 - i];
    }"""
    x = np.arange(48 * 1024, dtype=np.float32)
    hk.Module(source, checked=True)["crowded"](x, grid=1, block=1024)
    np.testing.assert_array_equal(x, np.arange(x.size)[::-1])


def test_what_cannot_be_checked_is_told_for_each_kernel():
    source = """__device__ int depth(const int *x, int n) {
        return n ? x[depth(x, n - 1) % 4] * 3 + n : 0;
    }
    __global__ void recursive(int *x, int n) { x[4] = depth(x, n); }
    __global__ void simple(int *x) { *x = 1; }"""
    module = hk.Module(source, checked=True)
    assert module["simple"].unchecked == ()
    with pytest.warns(
        RuntimeWarning, match="unchecked in kernel recursive: the depth of recursion"
    ):
        recursive = module["recursive"]
    assert recursive.checked and recursive.unchecked == ("the depth of recursion",)
    x = np.array([1, 1, 1, 1, 0], np.int32)
    recursive(x, 16, **ONE_THREAD)
    assert x[4] == 19


@pytest.mark.parametrize("name", ["through_table", "by_address"])
def test_memory_that_only_the_driver_knows_is_let_through_with_one_warning(name):
    other = hk.Module("__device__ int values[4]; __global__ void keep() { values[0]++; }")
    values = other.global_array("values", "int32")
    pointer = address_table(values.address) if name == "through_table" else values.address
    kernel = hk.Module(WINDOWS, checked=True)[name]
    with pytest.warns(RuntimeWarning, match=f"unchecked in kernel {name}") as warned:
        kernel(pointer, 1, grid=4, block=64)
        kernel(pointer, 3, grid=4, block=64)
    assert len(warned) == 1 and values.numpy().tolist() == [0, 1, 0, 1]


@pytest.mark.gpu
@pytest.mark.filterwarnings("ignore:unchecked in kernel")
def test_a_table_of_another_librarys_arrays_works(windows):
    cupy = pytest.importorskip("cupy")
    theirs = cupy.zeros(4, "int32")
    hk.synchronize()
    windows["through_table"](address_table(theirs.data.ptr), 2, grid=300, block=256)
    assert theirs.get().tolist() == [0, 0, 1, 0]
    assert fault_of(windows["through_table"], address_table(1 << 45), 0).kind == "invalid_address"


@pytest.mark.gpu
def test_code_that_cannot_be_rewritten_runs_unchecked_and_says_so():
    ptx = """.version 7.0 .target sm_75 .address_size 64
    .visible .entry pair(.param .u64 out) {
        .reg .u64 address; .reg .v2 .u32 both;
        ld.param.u64 address, [out]; mov.u32 both.x, 3; mov.u32 both.y, 4;
        st.v2.u32 [address], both;
    }"""
    with pytest.warns(RuntimeWarning, match="not understood"):
        checked = hk.Module.from_image(ptx, checked=True)["pair"]
    out = np.zeros(2, np.int32)
    checked(out, **ONE_THREAD)
    assert out.tolist() == [3, 4] and not checked.checked


@pytest.mark.gpu
@pytest.mark.unchecked
def test_a_cubin_runs_unchecked_and_says_so():
    image = hk.Module(STORE).image
    if not image.startswith(b"\x7fELF"):
        pytest.skip("this GPU is given PTX")
    with pytest.warns(RuntimeWarning, match="machine code"):
        assert not hk.Module.from_image(image, checked=True)["store"].checked


def test_a_freed_block_is_not_handed_out_again_at_once(windows):
    stale = hk.zeros(64, "int32").address
    successors = [hk.zeros(64, "int32") for _ in range(100)]
    assert fault_of(windows["by_address"], stale, 3).kind == "use_after_free"
    assert fault_of(windows["through_table"], address_table(stale), 3).kind == "use_after_free"
    assert not any(each.numpy().any() for each in successors)


def test_a_block_that_was_freed_long_ago_is_still_refused(windows, device):
    neighbour, stale = hk.zeros(64, "int32"), hk.zeros(1 << 16, "int32").address
    device.trim_pool()
    assert fault_of(windows["by_address"], stale + (1 << 17), 0).kind == "invalid_address"
    assert not neighbour.numpy().any()


def test_freed_blocks_are_given_up_when_memory_is_short(run_python):
    code = """
    import hotkiln as hk
    for _ in range(100):
        hk.empty(1 << 20, "uint8")
    print(hk.empty(62 << 20, "uint8").size >> 20)
    """
    small = {"HOTKILN_DEVICE": "cpu", "HOTKILN_CPU_MEMORY": 64 << 20, "HOTKILN_CHECKED": 1}
    assert run_python(code, small).stdout == "62\n"


def test_threads_get_their_own_reports():
    store = hk.Module(STORE, checked=True)["store"]

    def work(size):
        with hk.Stream():
            out = hk.zeros(size, "int32")
            for _ in range(20):
                store(out, size - 1, **ONE_THREAD)
                assert fault_of(store, out, size).extent == 4 * size

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 9)))


def test_ctrl_c_stops_an_endless_checked_kernel(run_python):
    code = """
    import os, signal, threading, warnings, hotkiln as hk
    warnings.simplefilter("ignore")
    source = "__global__ void wait(volatile int *flag) { while (!*flag) {} }"
    wait, flag = hk.Module(source, checked=True)["wait"], hk.ones(1, "int32")
    wait(flag, grid=1, block=1)
    flag = hk.zeros(1, "int32")
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        wait(flag, grid=1, block=1)
    except KeyboardInterrupt:
        hk.synchronize()
        wait(hk.ones(1, "int32"), grid=1, block=1)
        print("stopped")
    """
    assert run_python(code, timeout=40).stdout == "stopped\n"
