"""Programs that import pycuda, and the contexts that they use."""

import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from hotkiln.pycuda import characterize, tools
from hotkiln.pycuda import driver as cuda
from hotkiln.pycuda.compiler import SourceModule

PROGRAM = """
import multiprocessing, sys
import numpy as np
import pycuda.autoinit
from pycuda.compiler import SourceModule
from beside import FACTOR

def scaled(value):
    x = np.full(1, value, np.int32)
    scale = SourceModule("__global__ void scale(int *x, int a) { *x *= a; }").get_function("scale")
    scale(pycuda.driver.InOut(x), np.int32(FACTOR), block=(1, 1, 1))
    return int(x[0])

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(scaled(int(sys.argv[1])), pool.apply_async(scaled, [5]).get(100))
    assert pycuda._driver.LogicError is sys.modules["hotkiln.pycuda.driver"].LogicError
    sys.exit(7)
"""


def run_adapter(*arguments, cwd=None):
    command = [sys.executable, "-m", "hotkiln.pycuda", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("as_module", [False, True])
def test_a_program_and_its_children_get_the_adapter(tmp_path, as_module):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "beside.py").write_text("FACTOR = 3")
    if as_module:
        result = run_adapter("-m", "program", "2", cwd=tmp_path)
    else:
        result = run_adapter(tmp_path / "program.py", "2")
    assert (result.stdout, result.returncode) == ("6 15\n", 7), result.stderr


def test_the_manuals_examples(run_python):
    page = (Path(__file__).parents[3] / "docs" / "pycuda.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert blocks
    run_python("".join(blocks))


def test_a_missing_script_is_named():
    assert "no file absent.py" in run_adapter("absent.py").stderr


def test_install_wins_over_an_installed_pycuda_but_not_an_imported_one(tmp_path, run_python):
    (tmp_path / "pycuda").mkdir()
    (tmp_path / "pycuda" / "__init__.py").write_text("real = True")
    code = """
        import sys, hotkiln.pycuda, pycuda
        assert pycuda.real
        try:
            hotkiln.pycuda.install()
        except RuntimeError as error:
            print(error)
        del sys.modules["pycuda"]
        hotkiln.pycuda.install()
        import pycuda.autoprimaryctx, pycuda.driver, pycuda.compyte.dtypes
        assert pycuda.driver.Context.get_current() is pycuda.autoprimaryctx.context
        assert pycuda.VERSION > (2025,)
        try:
            import pycuda.gl.autoinit
        except ImportError as error:
            print(error)
    """
    printed = run_python(code, cwd=tmp_path).stdout
    assert "imported already" in printed
    assert "no OpenGL" in printed


def test_a_device_has_hotkilns_properties(device):
    ours = cuda.Context.get_device()
    assert ours == cuda.Device(device.ordinal) == cuda.Device(ours.pci_bus_id())
    assert ours.compute_capability() == (device.sm // 10, device.sm % 10)
    assert ours.multiprocessor_count == device.multiprocessors
    named = {str(key): value for key, value in ours.get_attributes().items()}
    assert named["WARP_SIZE"] == 32
    assert named["L2_CACHE_SIZE"] == device.l2_cache_size
    assert named["MAX_GRID_DIM_Y"] == device.max_grid[1]
    assert named["COMPUTE_CAPABILITY_MAJOR"] == device.hardware_sm // 10
    assert named["MANAGED_MEMORY"] == device.managed_memory
    assert cuda.get_version() >= (11, 8, 0)
    with pytest.raises(cuda.LogicError, match="invalid device ordinal"):
        cuda.Device(cuda.Device.count())


def test_contexts_stack():
    outer = cuda.Context.get_current()
    inner = outer.get_device().make_context()
    assert cuda.Context.get_current() is inner
    assert inner.handle == outer.handle != 0
    inner.pop()
    assert cuda.Context.get_current() is outer
    inner.push()
    inner.detach()
    assert cuda.Context.get_current() is outer
    for misuse in inner.push, inner.detach:
        with pytest.raises(cuda.LogicError, match="detached"):
            misuse()


def test_each_thread_has_its_own_stack():
    context = cuda.Context.get_current()
    add = SourceModule("__global__ void add(int *x, int a) { *x += a; }").get_function("add")
    totals = {}

    def work(number):
        with pytest.raises(cuda.LogicError, match="no currently active context"):
            cuda.mem_alloc(4)
        context.push()
        total, stream = cuda.to_device(np.int32(0)), cuda.Stream()
        for _ in range(50):
            add(total, np.int32(number), block=(1, 1, 1), stream=stream)
        result = cuda.from_device(total, (), np.int32)
        context.pop()
        with pytest.raises(cuda.LogicError, match="has none"):
            context.pop()
        totals[number] = result

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == {number: 50 * number for number in range(4)}


def test_the_heap_can_grow_before_its_first_use(run_python):
    run_python("""
        import numpy as np
        from hotkiln.pycuda import autoinit, compiler, driver as cuda
        cuda.Context.set_limit(cuda.limit.MALLOC_HEAP_SIZE, 64 << 20)
        assert autoinit.context.get_limit(cuda.limit.MALLOC_HEAP_SIZE) == 64 << 20
        source = "__global__ void take(void **p) { *p = malloc(20 << 20); }"
        address = np.zeros(1, np.uintp)
        cuda.start_profiler()
        compiler.SourceModule(source).get_function("take")(cuda.Out(address), block=(1, 1, 1))
        cuda.stop_profiler()
        assert address[0]
    """)


def test_memoising_is_by_context():
    make = tools.context_dependent_memoize(lambda *args, **kwargs: object())
    first = make(1, a=2)
    assert make(1, a=2) is first is not make(1, a=3)
    other = tools.make_default_context()
    assert make(1, a=2) is not first
    other.detach()
    assert make(1, a=2) is first
    tools.clear_context_caches()
    assert make(1, a=2) is not first


def test_c_types_have_their_dtypes_sizes():
    for dtype in np.int8, np.uint16, np.int64, np.complex128:
        name = tools.dtype_to_ctype(dtype)
        assert tools.parse_c_arg(f"const {name} *__restrict__ x").dtype == dtype
        size = characterize.sizeof(name, "#include <pycuda-complex.hpp>")
        assert size == np.dtype(dtype).itemsize
    declarations = ["unsigned long long n", "float x[]", "pycuda::complex< float > z", "int*p"]
    assert "".join(map(tools.get_arg_type, declarations)) == "LPFP"
    with pytest.raises(ValueError, match="register_dtype"):
        tools.dtype_to_ctype([("never", "i4")])


def test_occupancy_names_its_limit():
    data = tools.DeviceData()
    record = tools.OccupancyRecord(data, 256, registers=128)
    assert (record.limited_by, record.tb_per_mp) == ("regs", 2)
    assert tools.OccupancyRecord(data, 32, shared_mem=20_000).limited_by == "smem"
    assert data.align_dtype(33, 4) == 64


def test_the_last_kernel_prints_before_the_exit(run_python):
    code = """
        from hotkiln.pycuda import autoinit, compiler
        module = compiler.SourceModule('__global__ void greet() { printf("hello"); }')
        module.get_function("greet")(block=(2, 1, 1))
    """
    assert run_python(code).stdout == "hellohello"
