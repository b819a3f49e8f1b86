"""Compiling, and the arguments that a launch takes."""

import struct
import types

import numpy as np
import pytest

import hotkiln as hk
from hotkiln.pycuda import compiler
from hotkiln.pycuda import driver as cuda
from hotkiln.pycuda.compiler import DynamicModule, DynamicSourceModule, SourceModule

pytestmark = pytest.mark.filterwarnings("error", "ignore:unchecked in kernel")

ONE = (1, 1, 1)
TYPES = {
    "size": "size_t",
    "signed": "int",
    "unsigned": "unsigned",
    "bool": "bool",
    "float": "float",
    "double": "double",
}
SOURCE = "".join(
    f"__global__ void keep_{name}(double *out, {ctype} x) {{ *out = x; }}\n"
    for name, ctype in TYPES.items()
)
SOURCE += """
struct Pair { char tag; double weight; };
__global__ void keep_pair(double *out, Pair p) { *out = p.tag + p.weight; }
__global__ void keep_float3(double *out, float3 v) { *out = v.x + 10 * v.y + 100 * v.z; }
__global__ void keep_first(double *out, const float *x) { *out = x ? *x : -1; }
"""
PAIR = np.dtype("i1, f8", align=True)


def kept(name, *args, module=None):
    out = np.zeros(1)
    (module or SourceModule(SOURCE)).get_function(f"keep_{name}")(cuda.Out(out), *args, block=ONE)
    return out[0]


def kept_quickly(name, *args, module=None):
    """With no handler among the arguments, the launch tries its quick path first."""
    out = cuda.mem_alloc(8)
    (module or SourceModule(SOURCE)).get_function(f"keep_{name}")(out, *args, block=ONE)
    return cuda.from_device(out, (), np.float64)


@pytest.mark.parametrize("launch", [kept, kept_quickly])
@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("size", [np.uint32(7)], 7),
        ("signed", [np.int64(-7)], -7),
        ("signed", [np.int16(-7)], -7),
        ("signed", [np.float32(3)], 3),
        ("signed", [np.array([5])], 5),
        ("signed", [struct.pack("i", -2)], -2),
        ("float", [np.float64(0.1)], np.float32(0.1)),
        ("double", [np.float32(0.5)], 0.5),
        ("double", [3], 3),
        ("bool", [np.int32(1)], 1),
        ("pair", [np.array([(2, 0.5)], PAIR)], 2.5),
        ("pair", [np.array((2, 0.5), PAIR)[()]], 2.5),
        ("pair", [np.int8(2), np.float64(0.5)], 2.5),
        ("float3", [np.array([1, 2, 3], np.float32)], 321),
        ("float3", list(np.float32([1, 2, 3])), 321),
        ("first", [np.intp(0)], -1),
    ],
)
def test_what_is_merely_loose_passes_by_value(launch, name, args, expected):
    assert launch(name, *args) == expected


@pytest.mark.parametrize("launch", [kept, kept_quickly])
@pytest.mark.parametrize(
    ("name", "args", "expected", "warning"),
    [
        ("unsigned", [np.int32(-1)], 2**32 - 1, "cannot hold -1"),
        ("signed", [np.uint32(2**32 - 1)], -1, "gets -1"),
        ("signed", [np.float32(2.5)], 2, "cannot hold 2.5"),
        ("double", [np.complex128(1 + 2j)], 1, "real part"),
        ("bool", [np.int32(256)], 1, "gets 1"),
        ("double", [np.complex64(1 + 2j)], 1, "real part"),
        ("signed", [], 0, "missing ones are zero"),
        ("signed", [np.int32(4), np.int32(5)], 4, "extra ones are dropped"),
        ("float3", [np.float32([1, 2])], 21, "takes 12 bytes"),
        ("first", [np.float32([4, 5])], 4, "In, Out or InOut"),
        ("first", [cuda.In(np.float64([1]))], 0, "array of float64"),
    ],
)
def test_what_looks_wrong_is_launched_with_a_warning(launch, name, args, expected, warning):
    with pytest.warns(RuntimeWarning, match=warning) as caught:
        assert launch(name, *args) == expected
    assert {each.filename for each in caught} == {__file__}


def test_whatever_holds_a_pointer_passes_as_one():
    memory = cuda.to_device(np.float32([1, 2]))
    address = int(memory) + 4

    class Holder(cuda.PointerHolderBase):
        def get_pointer(self):
            return address

    interface = {"data": (address, False), "typestr": "<f4", "shape": (1,)}
    holders = [types.SimpleNamespace(__cuda_array_interface__=interface), Holder()]
    holders += [types.SimpleNamespace(gpudata=Holder()), address, np.uint64([address])]
    for holder in [*holders, np.intp(address), hk.asarray(np.float32([2]))]:
        assert kept("first", holder) == kept_quickly("first", holder) == 2


def test_bad_launches_are_refused():
    kernel = SourceModule(SOURCE).get_function("keep_signed")
    out = cuda.mem_alloc(8)
    with pytest.raises(TypeError, match="parameter #1"):
        kernel(out, [1], block=ONE)
    with pytest.raises(ValueError, match="block"):
        kernel(out, np.int32(1))
    with pytest.raises(cuda.LogicError, match="over the limit"):
        kernel(out, np.int32(1), block=(1024, 2, 1))
    with pytest.raises(cuda.LogicError, match="call prepare"):
        kernel.prepared_call((1, 1), ONE, out, 1)
    with pytest.raises(TypeError, match="prepared for 2"):
        kernel.prepare("Pi").prepared_call((1, 1), ONE, out)


def test_prepared_calls():
    module, out, stream = SourceModule(SOURCE), cuda.mem_alloc(8), cuda.Stream()
    for name, formats, args, expected in [
        ("float", "Pf", [1.5], 1.5),
        ("unsigned", "PI", [2**32 + 3], 3),
        ("size", [np.intp, np.uint64], [np.int8(9)], 9),
        ("float3", "P3f", [1, 2, 3], 321),
        ("pair", ["P", PAIR], [np.array((2, 0.5), PAIR)], 2.5),
    ]:
        kernel = module.get_function(f"keep_{name}").prepare(formats)
        for call in (
            lambda *args, kernel=kernel: kernel.prepared_call((1, 1), ONE, *args),
            lambda *args, kernel=kernel: kernel.prepared_async_call((1,), ONE, stream, *args),
            lambda *args, kernel=kernel: kernel.prepared_timed_call((1, 1), ONE, *args)(),
        ):
            cuda.memset_d32(out, 0, 2)
            call(int(out), *args)
            assert cuda.from_device(out, (), np.float64) == expected


def test_geometry_shared_memory_and_attributes():
    kernel = SourceModule("""
        __global__ void count(int *out) {
            extern __shared__ int dynamic[];
            __shared__ volatile int fixed[10];
            if (threadIdx.x + threadIdx.y == 0) dynamic[99] = fixed[9] = 1;
            __syncthreads();
            atomicAdd(out, dynamic[99] * fixed[9]);
        }""").get_function("count")
    out = np.zeros(1, np.int32)
    geometry = {"block": (2, np.int64(3), 1), "grid": [np.int32(2), 2], "shared": 400}
    assert kernel(cuda.InOut(out), **geometry, time_kernel=True) > 0
    assert out[0] == 24
    assert 40 <= kernel.shared_size_bytes <= 48
    assert kernel.num_regs == kernel.get_attribute(cuda.function_attribute.NUM_REGS) > 0
    kernel.set_cache_config(cuda.func_cache.PREFER_SHARED)
    assert kernel.preferred_shared_memory_carveout == 100


def test_names_linkage_and_globals():
    module = SourceModule("""
        __constant__ float weights[3];
        }
        template <class T> __device__ T second(T *x) { return x[1]; }
        __global__ void keep_mangled(double *out) { *out = second(weights); }
        extern "C" {""")
    address, size = module.get_global("weights")
    cuda.memcpy_htod(address, np.float32([1, 2, 3]))
    out = np.zeros(1)
    module.get_function("_Z12keep_mangledPd")(cuda.Out(out), block=ONE)
    assert (size, out[0]) == (12, 2)
    with pytest.raises(cuda.LogicError, match="absent"):
        module.get_function("absent")


def test_options_folders_and_kept_files(tmp_path, capsys, monkeypatch):
    (tmp_path / "factor.h").write_text("#define FACTOR 3")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    source = '#include "factor.h"\n__global__ void keep_it(double *out) { *out = FACTOR * N; }'
    options = ["-DN=2", "-O3", "-Xcompiler", "-Wall", "--use_fast_math", ""]
    settings = {"arch": "sm_60", "include_dirs": [tmp_path], "cache_dir": False, "keep": True}
    assert kept("it", module=SourceModule(source, options=options, **settings)) == 6
    (folder,) = tmp_path.glob("hotkiln-*")
    assert str(folder) in capsys.readouterr().out
    assert source in (folder / "kernel.cu").read_text()


def test_the_compilers_messages_have_the_sources_lines():
    with pytest.raises(cuda.CompileError, match=r'kernel.cu\(3\).*"oops"') as caught:
        SourceModule("\n\n__global__ void broken() { oops; }")
    assert "oops" in caught.value.stderr
    with pytest.warns(UserWarning, match="never referenced"):
        SourceModule("__global__ void idle() { int unused; }")


@pytest.mark.parametrize("target", ["cubin", "ptx"])
def test_compiled_code_loads_from_a_file(tmp_path, target):
    (tmp_path / "code").write_bytes(compiler.compile(SOURCE, target=target))
    module = cuda.module_from_file(tmp_path / "code")
    assert kept_quickly("size", np.uint32(7), module=module) == 7
    assert kept_quickly("float", np.float64(1.5), module=module) == 1.5
    with pytest.raises(cuda.RuntimeError, match="absent"):
        cuda.module_from_file(tmp_path / "absent")


def test_textures_are_refused_with_the_alternative():
    with pytest.raises(cuda.CompileError, match="removed in CUDA 12.*__restrict__"):
        SourceModule("texture<float, 2> image;")
    for use in cuda.ArrayDescriptor, lambda: SourceModule(SOURCE).get_texref("image"):
        with pytest.raises(cuda.LogicError, match="removed in CUDA 12"):
            use()


def test_what_nvcc_takes():
    source = """
        #include <memory.h>
        #include <pycuda-helpers.hpp>
        using namespace pycuda;
        typedef float Real;
        __host__ Real twice(Real x) { return 2 * x; }
        __global__ void keep_it(double *out) { u_int32_t n = 2; float_t x = 3; *out = pow(x, n); }
    """
    assert kept("it", module=SourceModule(source)) == 9
    source = "__global__ void keep_it(double *out) { *out = cudaErrorInvalidValue; }"
    assert kept("it", module=SourceModule(source)) == 1


@pytest.mark.cuda_headers
def test_cudas_headers_need_no_no_extern_c_and_halves_pass_as_bits():
    module = SourceModule("""
        #include <cuda_fp16.h>
        __global__ void keep_half(double *out, half x) { *out = float(x); }""")
    for value in np.float16(1.5), np.float16(1.5).view(np.uint16), np.float32(1.5):
        assert kept_quickly("half", value, module=module) == 1.5


@pytest.mark.cuda_headers
def test_an_old_dialect_gives_way_to_cudas_headers():
    source = """
        #include <cuda/std/cstdint>
        #include <cublas_v2.h>
        __global__ void keep_it(double *out) { *out = cuCabs({3, 4}); }"""
    module = SourceModule(source, options=["-std=c++14"], no_extern_c=True)
    assert kept("it", module=module) == 5


@pytest.mark.parametrize(("real", "dtype"), [("float", np.complex64), ("double", np.complex128)])
def test_complex_numbers_are_numpys(real, dtype):
    unary = ["sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "conj"]
    expected = {f"{name}(z)": getattr(np, name) for name in [*unary, "abs"]}
    a = dtype(0.5 - 2j)
    expected |= {
        "2 * z - a + 1.0": lambda z: 2 * z - a + 1,
        "z * a / (z + 9) + 1 / a + a / z": lambda z: z * a / (z + 9) + 1 / a + a / z,
        "pow(z, -3) + pow(z, 0.5)": lambda z: z**-3 + z**0.5,
        "pow(z, a)": lambda z: z**a,
        "pycuda::polar(norm(z), arg(z))": lambda z: z * abs(z),
    }
    lines = "".join(f"out[{i} * 32 + threadIdx.x] = {each};\n" for i, each in enumerate(expected))
    kernel = SourceModule(f"""
        #include <pycuda-complex.hpp>
        typedef pycuda::complex<{real}> C;
        __global__ void all(C *out, const volatile C *in, C a) {{ C z = in[threadIdx.x]; {lines} }}
    """).get_function("all")
    z = (np.random.default_rng(0).normal(0, 2, (32, 2)) @ [1, 1j]).astype(dtype)
    z[:3] = -4, 3j, 1e-3
    out = np.zeros((len(expected), 32), dtype)
    kernel(cuda.Out(out), cuda.In(z), a, block=(32, 1, 1))
    for row, (text, function) in zip(out, expected.items(), strict=True):
        reference = function(z.astype(np.complex128))
        np.testing.assert_allclose(row, reference, rtol=100 * np.finfo(dtype).eps, err_msg=text)


def test_parts_link():
    module = DynamicModule()
    module.add_source("__device__ int five() { return 5; }")
    module.add_source("__device__ int five(); __global__ void keep_it(double *p) { *p = five(); }")
    with pytest.raises(cuda.LogicError, match="call link"):
        module.get_function("keep_it")
    assert kept("it", module=module.add_stdlib("cudadevrt").link()) == 5


NESTED = """
__global__ void child(int *y) { y[threadIdx.x] = threadIdx.x; }
__global__ void parent(int *small, int *large) { *small = 1; child<<<1, 64>>>(large); }
"""


@pytest.mark.gpu
def test_a_kernel_launches_a_kernel():
    small, large = np.zeros(1, np.int32), np.zeros(64, np.int32)
    parent = DynamicSourceModule(NESTED).get_function("parent")
    parent(cuda.Out(small), cuda.Out(large), block=ONE)
    assert large.tolist() == list(range(64))


@pytest.mark.gpu
def test_a_child_is_not_checked_against_its_parents_bounds():
    small, large = np.zeros(1, np.int32), np.zeros(64, np.int32)
    with pytest.warns(RuntimeWarning, match="launches kernels from the device"):
        parent = hk.Module.link([NESTED], checked=True)["parent"]
    parent(small, large, grid=1, block=1)
    assert large.tolist() == list(range(64))


def test_the_cpu_device_says_that_it_cannot():
    with pytest.raises(hk.CompileError, match="launches kernels itself: use a GPU"):
        hk.Module.link([NESTED], device="cpu", checked=True)


def test_a_fault_is_pycudas_error_with_hotkilns_details(run_python):
    code = """
        from hotkiln.pycuda import autoinit, compiler, driver as cuda
        kernel = compiler.SourceModule("\\n__global__ void over(int *x) { x[2] = 1; }")
        try:
            kernel.get_function("over")(cuda.mem_alloc(8), block=(1, 1, 1))
        except cuda.LaunchError as error:
            print(error.line, error.extent, isinstance(error, cuda.LogicError))
    """
    assert run_python(code, {"HOTKILN_CHECKED": "1"}).stdout == "2 8 True\n"
