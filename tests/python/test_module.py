"""hk.Module: what Python hands to the compiler, and what it gets back."""

import gc
import pickle

import numpy as np
import pytest

import hotkiln as hk

ANSWER = "__global__ void answer(int *out) { *out = ANSWER; }"

GLOBALS = """
__constant__ float weights[2][2];
__device__ int calls = 40;
namespace maths {
__global__ void total(float *out) { *out = weights[0][1] + weights[1][0], calls++; }
}
__global__ void nothing() {}
"""


def answer(module):
    out = np.zeros(1, np.int32)
    module["answer"](out, grid=1, block=1)
    return out[0]


def test_options_headers_and_include_dirs_reach_the_compiler(tmp_path):
    (tmp_path / "tens.h").write_text("#define TENS 20\n")
    module = hk.Module(
        f'#include "tens.h"\n#include <ones.h>\n#define ANSWER (HUNDREDS + TENS + ONES)\n{ANSWER}',
        options=(option for option in ["-DHUNDREDS=100"]),
        headers={"ones.h": "#define ONES 3 // é"},
        include_dirs=[tmp_path],
    )
    assert answer(module) == 123


def test_from_file_searches_its_folder(tmp_path):
    (tmp_path / "value.h").write_text("#define ANSWER 42\n")
    path = tmp_path / "a kernel é.cu"
    path.write_text(f'#include "value.h"\n{ANSWER}')
    assert answer(hk.Module.from_file(path)) == answer(hk.Module.from_file(str(path))) == 42
    with pytest.raises(FileNotFoundError):
        hk.Module.from_file(tmp_path / "missing.cu")


def test_an_image_loads_from_bytes_and_from_a_file(tmp_path):
    image = hk.Module(ANSWER, options=["-DANSWER=7"]).image
    path = tmp_path / ("answer.cubin" if image.startswith(b"\x7fELF") else "answer.ptx")
    path.write_bytes(image)
    assert answer(hk.Module.from_image(image)) == answer(hk.Module.from_file(path)) == 7
    with pytest.raises((hk.CompileError, ValueError)):
        hk.Module.from_image(b"no image")


def test_ptx_text_loads():
    ptx = """
    .version 7.0
    .target sm_50
    .address_size 64
    .visible .entry answer(.param .u64 out) {
        .reg .b64 %rd<2>;
        ld.param.u64 %rd1, [out];
        st.u32 [%rd1], 9;
        ret;
    }"""
    assert answer(hk.Module.from_image(ptx)) == 9


def test_linking_relocatable_code(tmp_path):
    library = tmp_path / "library.cu"
    library.write_text("__device__ int twice(int x) { return FACTOR * x; }")
    main = f"extern __device__ int twice(int);\n#define ANSWER twice(21)\n{ANSWER}"
    module = hk.Module.link([main, library], options=["-DFACTOR=2"])
    assert answer(module) == 42
    assert list(module) == ["answer"]
    with pytest.raises(ValueError, match="linked"):
        _ = module.image
    with pytest.raises(hk.CompileError, match="twice"):
        hk.Module.link([main], options=["-DFACTOR=2"])


def test_kernels_by_name():
    module = hk.Module(GLOBALS)
    assert sorted(module) == ["maths::total", "nothing"]
    assert "nothing" in module and "something" not in module
    assert module["nothing"] is module["nothing"]
    assert "maths::total" in repr(module)
    with pytest.raises(KeyError, match="something.*nothing") as missing:
        module["something"]
    assert isinstance(missing.value, ValueError)
    with pytest.raises(TypeError, match="name must be a string"):
        module[0]


def test_globals_are_arrays_and_each_module_has_its_own():
    module, other = hk.Module(GLOBALS), hk.Module(GLOBALS)
    module.global_array("weights", "float32", (2, 2)).assign([[1, 2], [30, 4]])
    out = np.zeros(1, np.float32)
    module["maths::total"](out, grid=1, block=1)
    assert out[0] == 32
    assert module.global_array("calls", "int32").numpy().tolist() == [41]
    assert other.global_array("calls", "int32", ()).numpy() == 40


def test_a_bad_global_is_refused():
    module = hk.Module(GLOBALS)
    with pytest.raises(KeyError, match="absent"):
        module.global_array("absent", "int32")
    with pytest.raises(ValueError, match="4 bytes"):
        module.global_array("calls", "float64")
    with pytest.raises(ValueError, match="buffer"):
        module.global_array("weights", "float32", 5)


def test_kernels_and_globals_outlive_their_module():
    module = hk.Module(GLOBALS)
    total, calls = module["maths::total"], module.global_array("calls", "int32")
    del module
    gc.collect()
    total(hk.empty(1, "float32"), grid=1, block=1)
    assert calls.numpy()[0] == 41


def test_a_compile_error_shows_the_users_file_line_and_text(tmp_path):
    path = tmp_path / "broken.cu"
    path.write_text("__global__ void broken(int *out) {\n\n    *out = undeclared + 1;\n}\n")
    with pytest.raises(hk.CompileError) as failure:
        hk.Module.from_file(path)
    assert isinstance(failure.value, hk.Error)
    for error in (failure.value, pickle.loads(pickle.dumps(failure.value))):
        assert "broken.cu(3)" in error.log
        assert "*out = undeclared + 1;" in error.log


def test_warnings_are_in_the_log():
    assert "unused_total" in hk.Module("__global__ void idle() { int unused_total; }").log
    assert hk.Module(GLOBALS).log == ""


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"source": None}, TypeError, "source must be a string"),
        ({"source": ANSWER + "\0junk"}, ValueError, "NUL"),
        ({"options": "-DA -DB"}, TypeError, "options must be a list"),
        ({"options": [1]}, TypeError, "option must be a string"),
        ({"headers": ["a.h"]}, TypeError, "headers must be a dict"),
        ({"headers": {"a.h": None}}, TypeError, "a.h must be a string"),
        ({"include_dirs": "/usr/include"}, TypeError, "include_dirs must be a list"),
        ({"instantiate": "scale<float>"}, TypeError, "instantiate must be a list"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        hk.Module(**{"source": ANSWER, **arguments})


def test_a_path_is_not_taken_for_source(tmp_path):
    with pytest.raises(TypeError, match="from_file"):
        hk.Module(tmp_path / "kernel.cu")
