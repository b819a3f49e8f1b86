"""Living in a Python process: import, threads, fork, signals, output, faults and exit."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hotkiln as hk

CPU = {"HOTKILN_DEVICE": "cpu"}

# The endless kernel only ever runs on the CPU device.
RUNAWAY = """
import os, signal, threading, hotkiln as hk
wait = hk.Module("__global__ void wait(volatile int *flag) { while (!*flag) {} }")["wait"]
flag = hk.zeros(1, "int32", memory="pinned")
host_flag = flag.numpy(copy=False)
def run_away(*signals):
    for position, number in enumerate(signals, 1):
        threading.Timer(0.2 * position, os.kill, (os.getpid(), number)).start()
    wait(flag, grid=1, block=1)
    hk.synchronize()
"""

STRAY_WRITE = """__global__ void stray(int *out) {
    if (blockIdx.x == 1 && threadIdx.x == 5) out[1ll << 40] = 1;
}"""


def test_the_public_names_are_all_that_is_exposed(run_python):
    """In a new process, since importing a subpackage adds its name."""
    run_python("""
        import hotkiln as hk
        assert sorted(name for name in vars(hk) if not name.startswith("_")) == sorted(hk.__all__)
    """)
    assert repr(hk.CompileError) == "<class 'hotkiln.CompileError'>"


def test_import_starts_nothing_and_loads_little(run_python):
    code = """
    import os, sys, numpy
    modules, threads = set(sys.modules), len(os.listdir("/proc/self/task"))
    import hotkiln
    assert len(os.listdir("/proc/self/task")) == threads
    maps = open("/proc/self/maps").read()
    assert "libcuda" not in maps and "libnvrtc" not in maps
    print(*{name.split(".")[0] for name in set(sys.modules) - modules})
    """
    result = run_python(code, {"HOTKILN_DEVICE": "no such device"})
    light = {"__future__", "struct", "_struct", "threading", "_weakrefset"}
    assert set(result.stdout.split()) - light == {"hotkiln", "_cffi_backend"}


def test_without_a_gpu_the_cpu_device_comes_with_one_warning(run_python):
    code = """
    import warnings, hotkiln as hk
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert hk.zeros(1).device.kind == hk.zeros(1).device.kind == "cpu"
    [warning] = caught
    print(warning.category.__name__, warning.filename, warning.lineno, warning.message)
    """
    result = run_python(code, {"HOTKILN_DEVICE": None, "CUDA_VISIBLE_DEVICES": ""})
    assert result.stdout.startswith("RuntimeWarning <string> 5 ") and "GPU" in result.stdout


def test_a_warning_can_be_made_an_error(run_python):
    environment = {"HOTKILN_DEVICE": None, "CUDA_VISIBLE_DEVICES": "", "PYTHONWARNINGS": "error"}
    result = run_python("import hotkiln as hk; hk.zeros(1)", environment, check=False)
    assert result.returncode == 1 and "RuntimeWarning" in result.stderr.splitlines()[-1]


def test_asking_for_a_missing_gpu_is_an_error(run_python):
    code = "import hotkiln as hk; hk.Device('gpu')"
    result = run_python(code, {"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert "hotkiln.DeviceError" in result.stderr


def test_log_lines_go_to_stderr(run_python):
    code = "import hotkiln as hk; hk.Module('__global__ void logged() {}')"
    assert run_python(code, {"HOTKILN_LOG": "debug"}).stderr.startswith("hotkiln: ")


def test_printf_reaches_the_process_output(run_python):
    code = r"""
    import hotkiln as hk
    hk.Module('__global__ void greet() { printf("é %d\\n", 7); }')["greet"](grid=1, block=2)
    hk.synchronize()
    """
    assert run_python(code, {"PYTHONUTF8": 1}).stdout == "é 7\né 7\n"


def test_printf_on_the_cpu_device_goes_through_sys_stdout(capsys):
    with hk.Device("cpu"):
        hk.Module('__global__ void greet() { printf("hello"); }')["greet"](grid=1, block=1)
        hk.synchronize()
    assert capsys.readouterr().out == "hello"


def test_any_thread_can_compile_allocate_and_launch():
    source = "__global__ void add(int *x, int n) { x[threadIdx.x] += n; }"

    def work(step):
        add = hk.Module(source)["add"]
        with hk.Stream():
            array = hk.zeros(32, "int32")
            for _ in range(50):
                add(array, step, grid=1, block=32)
            return array

    with ThreadPoolExecutor(8) as pool:
        for step, array in enumerate(pool.map(work, range(16))):
            np.testing.assert_array_equal(array, np.full(32, 50 * step))


def test_a_forked_child_is_told_to_spawn_and_the_parent_goes_on(run_python):
    code = """
    import os, sys, hotkiln as hk
    array, stream = hk.asarray([1, 2]), hk.Stream()
    if os.fork() == 0:
        for use in (array.numpy, stream.synchronize, lambda: hk.zeros(1)):
            try:
                use()
            except hk.DeviceError as error:
                print("spawn" in str(error))
        del array, stream, use
        sys.exit()
    assert os.wait()[1] == 0
    print(array.numpy())
    """
    result = run_python(code, {"PYTHONWARNINGS": "ignore::DeprecationWarning"})
    assert (result.stdout.split("\n"), result.stderr) == (["True"] * 3 + ["[1 2]", ""], "")


def test_a_child_forked_before_first_use_works(run_python):
    run_python("""
    import os, sys, hotkiln as hk
    if os.fork() == 0:
        sys.exit(hk.asarray([1, 2]).numpy().tolist() != [1, 2])
    assert os.wait()[1] == 0
    """)


def test_exit_with_everything_alive_is_silent(run_python):
    code = """
    import builtins, threading, hotkiln as hk
    class Foreign:
        def __init__(self, array):
            self.array, self.cycle = array, self
            self.__cuda_array_interface__ = dict(
                version=3, shape=(4,), typestr="<f4", data=(array.address, False))
    stream, event = hk.Stream(), hk.Event()
    touch = hk.Module("__global__ void touch(float *x) { *x = 1; }")["touch"]
    arrays = [hk.zeros(4, "float32", memory=kind) for kind in ("device", "pinned", "managed")]
    builtins.kept = [arrays[0].__dlpack__(), arrays[1].numpy(copy=False), Foreign(arrays[0])]
    wrapped = hk.asarray(Foreign(arrays[0]))
    for array in (*arrays, wrapped):
        touch(array, grid=1, block=1, stream=stream)
    def churn():
        while True:
            hk.zeros(100).numpy()
            started.set()
    started = threading.Event()
    threading.Thread(target=churn, daemon=True).start()
    started.wait()
    """
    result = run_python(code)
    assert (result.stdout, result.stderr) == ("", "")


def test_exit_while_a_daemon_thread_compiles_is_silent(run_python):
    code = """
    import ctypes, os, threading, time, hotkiln as hk
    os.environ["HOTKILN_CACHE_SIZE"] = "0"
    libc = ctypes.CDLL(None)
    # Registered before NVRTC loads, so the process lingers after NVRTC's destructors have run.
    libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(300_000), None)
    hk.Module("")
    slow = "".join(f"__global__ void k{i}(float *x) {{ *x = sinf(*x); }}" for i in range(100))
    threading.Thread(target=hk.Module, args=[slow], daemon=True).start()
    time.sleep(0.05)
    """
    result = run_python(code)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_fault_on_the_cpu_device_says_where(tmp_path):
    path = tmp_path / "stray.cu"
    path.write_text(STRAY_WRITE)
    with hk.Device("cpu"):
        array = hk.zeros(1, "int32")
        with pytest.raises(hk.KernelFault) as fault:
            hk.Module.from_file(path)["stray"](array, grid=2, block=8)
            hk.synchronize()
        assert array.numpy()[0] == 0
    for error in (fault.value, pickle.loads(pickle.dumps(fault.value))):
        assert (error.kernel, error.file, error.line) == ("stray", str(path), 2)
        assert (error.thread, error.block) == ((5, 0, 0), (1, 0, 0))


@pytest.mark.gpu
@pytest.mark.unchecked
def test_a_fault_on_a_gpu_is_explained_once_and_for_all(run_python):
    code = f"""
import hotkiln as hk
array, stream = hk.zeros(1, "int32"), hk.Stream()
hk.Module({STRAY_WRITE!r})["stray"](array, grid=2, block=8)
for use in (hk.synchronize, array.numpy, lambda: hk.zeros(1).numpy()):
    try:
        use()
    except hk.KernelFault as error:
        print("stray" in str(error), "restart" in str(error), "HOTKILN_CHECKED=1" in str(error))
"""
    result = run_python(code)
    assert (result.stdout, result.stderr) == ("True True True\n" * 3, "")


def test_ctrl_c_stops_a_runaway_kernel(run_python):
    code = """
try:
    run_away(signal.SIGINT)
except KeyboardInterrupt as interrupt:
    print(interrupt.__context__, hk.asarray([1, 2]).numpy())
"""
    result = run_python(RUNAWAY + code, CPU)
    assert result.stdout == "None [1 2]\n"
    assert re.match("<string>.*RuntimeWarning.*interrupted", result.stderr)
    assert "KeyboardInterrupt" not in result.stderr


def test_the_exception_of_a_users_signal_handler_comes_through(run_python):
    code = """
def give_up(number, frame):
    raise TimeoutError("too long")
signal.signal(signal.SIGALRM, give_up)
try:
    run_away(signal.SIGALRM)
except TimeoutError as error:
    print(error)
"""
    result = run_python(RUNAWAY + code, CPU)
    assert (result.stdout, result.stderr) == ("too long\n", "")


def test_a_handler_that_returns_does_not_stop_the_kernel(run_python):
    code = """
signal.signal(signal.SIGINT, lambda *_: print("noted"))
signal.signal(signal.SIGUSR1, lambda *_: host_flag.fill(1))
run_away(signal.SIGINT, signal.SIGUSR1)
print("finished", host_flag)
"""
    result = run_python(RUNAWAY + code, CPU)
    assert (result.stdout, result.stderr) == ("noted\nfinished [1]\n", "")


def test_ctrl_c_during_a_call_that_succeeds_loses_no_result(run_python):
    """Python raises as the call returns."""
    code = """
        import functools, gc, signal, hotkiln as hk
        from hotkiln._ffi import create, ffi, lib
        from hotkiln._matrices import pair_of_results
        from hotkiln._operation import Operation

        def then_ctrl_c(function, *args):
            function(*args)
            signal.raise_signal(signal.SIGINT)

        x = hk.ones((9, 2), dtype="float32")
        stream, before = x.device.current_stream._handle, x.device.memory_stats().pool_used
        copy = functools.partial(then_ctrl_c, lib.hk_array_astype)
        knn = functools.partial(then_ctrl_c, lib.hk_knn)
        search = stream, x._handle, ffi.NULL, 1, ffi.NULL
        for call in (
            lambda: create("array", copy, stream, x._handle, lib.HK_INT32, True),
            lambda: Operation(x).results(1, copy, x._handle, lib.HK_INT32, True),
            lambda: pair_of_results(knn, search, to_host=False),
        ):
            try:
                call()
            except KeyboardInterrupt:
                print("interrupted")
            gc.collect()
            hk.synchronize()
            print(x.device.memory_stats().pool_used - before)
    """
    assert run_python(code).stdout.split() == ["interrupted", "0"] * 3
