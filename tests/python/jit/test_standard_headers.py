"""The stand-in headers give the values that the host's would, and live beside CUDA's headers."""

import math
from pathlib import Path

import numpy as np
import pytest

import hotkiln as hk

STAND_INS = Path(__file__).parents[3] / "kernel_src" / "std"
F32, F64 = np.finfo(np.float32), np.finfo(np.float64)


def evaluate(preamble, expressions, ctype="double", dtype=np.float64, options=()):
    body = "".join(f"out[{i}] = {expression};\n" for i, expression in enumerate(expressions))
    source = f"{preamble}\n__global__ void evaluate({ctype} *out) {{\n{body}}}"
    module = hk.Module(source, options=options)
    assert module.log == ""
    out = np.zeros(len(expressions), dtype)
    module["evaluate"](out, grid=1, block=1)
    return dict(zip(expressions, out.tolist(), strict=True))


def includes(*names):
    return "".join(f"#include <{name}>\n" for name in names)


def stand_ins(*, need_libcudacxx):
    files = sorted(path for path in STAND_INS.rglob("*") if path.is_file())
    return [
        str(path.relative_to(STAND_INS))
        for path in files
        if ("#include <cuda/" in path.read_text()) == need_libcudacxx
    ]


def test_floating_constants_are_exact():
    expected = {
        "M_E": math.e,
        "M_LOG2E": 1 / math.log(2),
        "M_LOG10E": math.log10(math.e),
        "M_LN2": math.log(2),
        "M_LN10": math.log(10),
        "M_PI": math.pi,
        "M_PI_2": math.pi / 2,
        "M_PI_4": math.pi / 4,
        "M_1_PI": 1 / math.pi,
        "M_2_PI": 2 / math.pi,
        "M_2_SQRTPI": 2 / math.sqrt(math.pi),
        "M_SQRT2": math.sqrt(2),
        "M_SQRT1_2": math.sqrt(0.5),
        "INFINITY": math.inf,
        "HUGE_VAL": math.inf,
        "HUGE_VALF": math.inf,
        "isnan(NAN) && !signbit(NAN)": 1,
        "MAXFLOAT": float(F32.max),
    }
    for macro, ctype, info in (("FLT", "float", F32), ("DBL", "double", F64)):
        limits = f"std::numeric_limits<{ctype}>::"
        for suffix, member, value in (
            ("MAX", "max()", info.max),
            ("MIN", "min()", info.smallest_normal),
            ("TRUE_MIN", "denorm_min()", info.smallest_subnormal),
            ("EPSILON", "epsilon()", info.eps),
            ("MANT_DIG", "digits", info.nmant + 1),
            ("DIG", "digits10", info.precision),
            ("MAX_EXP", "max_exponent", info.maxexp),
            ("MIN_EXP", "min_exponent", info.minexp + 1),
        ):
            expected[f"{macro}_{suffix}"] = expected[limits + member] = float(value)
        expected[f"{limits}lowest()"] = float(info.min)
        expected[f"{limits}infinity()"] = math.inf
        expected[f"isnan({limits}quiet_NaN())"] = 1
    assert evaluate(includes("cfloat", "cmath", "limits"), list(expected)) == expected


def test_integer_limits_are_numpys():
    expected = {}
    for bits, short in ((8, "CHAR"), (16, "SHRT"), (32, "INT"), (64, "LONG"), (64, "LLONG")):
        signed, unsigned = np.iinfo(f"int{bits}"), np.iinfo(f"uint{bits}")
        for name in (short, f"INT{bits}"):
            expected |= {f"{name}_MIN": signed.min, f"{name}_MAX": signed.max}
            expected[f"U{name}_MAX"] = unsigned.max
        for info in (signed, unsigned):
            limits = f"std::numeric_limits<std::{info.dtype}_t>::"
            expected |= {f"{limits}min()": info.min, f"{limits}max()": info.max}
            expected[f"{limits}digits10"] = len(str(info.max)) - 1
    expressions = [f"(unsigned long long)({name})" for name in expected]
    preamble = includes("climits", "cstdint", "limits")
    values = evaluate(preamble, expressions, "uint64_t", np.uint64)
    assert list(values.values()) == [value % 2**64 for value in expected.values()]


def test_functions_and_traits():
    expected = {
        "sqrt(2)": math.sqrt(2),
        "std::floor(7)": 7,
        "pow(2, 10)": 1024,
        "std::fmax(0.1f, 0.2)": 0.2,
        "fmod(7, 4.f)": 3,
        "min(size_t(-1), uint64_t(3)) + max(uint64_t(4), sizeof(char))": 7,
        "min(ptrdiff_t(-1), int64_t(3)) + max(int64_t(-4), 5L)": 4,
        "std::isnormal(1e-40f)": 0,
        "fpclassify(1e-40) == FP_NORMAL": 1,
        'strlen("four")': 4,
        'strcmp("ab", "ab")': 0,
        'strcmp("ab", "abc") < 0': 1,
        'strncmp("abc", "abd", 2)': 0,
        'memcmp("a\\xff", "a\\x01", 2) > 0': 1,
        "shifted()": ord("c"),
        "toupper('q')": ord("Q"),
        "isspace('\\t') && isalnum('7') && !isalpha('7')": 1,
        "std::clamp(9, 1, 5)": 5,
        "std::max({1, 8, 3})": 8,
        "std::min(1, 2, std::greater<>())": 2,
        "std::make_pair(1, 2) < std::make_pair(1, 3)": 1,
        "std::make_index_sequence<5>::size()": 5,
        "std::is_integral<const char>::value && !std::is_integral<float>::value": 1,
        "std::is_same<std::decay_t<const int (&)[2]>, const int *>::value": 1,
        "std::is_same<std::common_type_t<char, float, long>, float>::value": 1,
        "std::is_same<std::make_unsigned_t<const long>, const unsigned long>::value": 1,
        "std::is_pointer<int *const>::value && !std::is_const<const int *>::value": 1,
    }
    preamble = includes("iostream", "vector", "assert.h", *stand_ins(need_libcudacxx=False))
    preamble += """
        char shifted() { char text[8]; strcpy(text, "abcd"); memmove(text + 1, text, 3);
                         return text[3]; }"""
    assert evaluate(preamble, list(expected), options=["-std=c++11"]) == expected


@pytest.mark.cuda_headers
@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_cudas_headers(ours_first):
    ours = includes(*stand_ins(need_libcudacxx=False), *stand_ins(need_libcudacxx=True))
    cudas = includes(
        "cuda_runtime.h",
        "cuda_fp16.h",
        "mma.h",
        "cooperative_groups.h",
        "curand_kernel.h",
        "cub/block/block_reduce.cuh",
    )
    expected = {
        "__half2float(__float2half(1.5f))": 1.5,
        "INT_MAX": 2**31 - 1,
        "INT64_MIN": -(2**63),
        "FLT_MAX": float(F32.max),
        "-INFINITY": -math.inf,
        "std::norm(std::complex<double>(3, 4))": 25,
        "thrust::conj(thrust::complex<float>(1, 2)).imag()": -2,
        "std::get<1>(std::make_tuple(1, 2.5))": 2.5,
        "std::array<int, 2>{4, 5}[1]": 5,
    }
    assert evaluate(ours + cudas if ours_first else cudas + ours, list(expected)) == expected


@pytest.mark.cuda_headers
def test_cudas_number_classes_are_checked_by_dtype():
    source = """
        #include <cuda_fp16.h>
        #include <cuda/std/complex>
        struct Sample { half gain; cuda::std::complex<float> z; };
        __global__ void mix(half a, const half2 *b, Sample s, cuda::std::complex<float> *out) {
            *out = s.z * float(a) * float(b->y) * float(s.gain);
        }"""
    mix = hk.Module(source)["mix"]
    sample = np.array((2, 1 + 2j), np.dtype([("gain", "f2"), ("z", "c8")], align=False))
    aligned = np.dtype({"names": ["gain", "z"], "formats": ["f2", "c8"], "offsets": [0, 8]})
    pair, out = np.array([0, 3], np.float16), np.zeros(1, np.complex64)
    mix(0.5, pair, sample.astype(aligned)[()], out, grid=1, block=1)
    assert out[0] == 3 + 6j
    with pytest.raises(TypeError, match="float16"):
        mix(0.5, pair.astype(np.float32), sample.astype(aligned)[()], out, grid=1, block=1)
    with pytest.raises(TypeError, match="offset 8"):
        mix(0.5, pair, sample[()], out, grid=1, block=1)
