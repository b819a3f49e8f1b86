"""The conversion table of docs/kernels.md, row by row."""

import enum

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hotkiln as hk

C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned int",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float32": "float",
    "float64": "double",
}
INTEGERS = [name for name in C_TYPES if "int" in name]

SOURCE = """
template <class T> __global__ void echo(T value, T *out) { *out = value; }

__global__ void axpy(float factor, const float *input, float *output, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) output[i] += factor * input[i];
}
__global__ void address(const void *pointer, unsigned long long *out) {
    *out = (unsigned long long)pointer;
}
__global__ void same(const float *a, float *b, bool *out) { *out = a == b; *b += 1; }
__global__ void sum4(const float4 *in, float *out) { *out = in->x + in->y + in->z + in->w; }
__global__ void scribble(const int *in) { *const_cast<int *>(in) = -1; }

struct Point { float x, y; };
struct Body { char tag; double mass; Point path[2]; short cells[2][3]; };
__global__ void weigh(Body body, double *out) {
    *out = body.tag + body.mass + body.path[1].y + body.cells[1][2];
}
__global__ void grow(Body *bodies) { bodies[threadIdx.x].mass += bodies[threadIdx.x].path[1].x; }
"""
POINT = np.dtype([("x", "f4"), ("y", "f4")])
BODY_FIELDS = [("tag", "i1"), ("mass", "f8"), ("path", POINT, 2), ("cells", "i2", (2, 3))]
BODY = np.dtype(BODY_FIELDS, align=True)
ONE = {"grid": 1, "block": 1}


@pytest.fixture(scope="module")
def module():
    types = [*C_TYPES.values(), "long", "float2", "double2"]
    return hk.Module(SOURCE, instantiate=[f"echo<{name}>" for name in types])


def echo(module, value, dtype):
    out = np.zeros(1, dtype)
    module[f"echo<{C_TYPES[dtype]}>"](value, out, **ONE)
    return out[0]


def axpy(module, *args):
    module["axpy"](*args, grid=1, block=32)


def floats(count=4):
    return np.arange(count, dtype=np.float32)


def bodies(count, dtype=BODY):
    array = np.zeros(count, dtype)
    array["tag"], array["mass"] = 1, 20
    array["path"]["x"][:, 1] = np.arange(count)
    array["path"]["y"][:, 1] = 300
    array["cells"][:, 1, 2] = 4000
    return array


@pytest.mark.parametrize("dtype", INTEGERS)
def test_an_integer_parameter_takes_its_whole_range_and_no_more(module, dtype):
    limits = np.iinfo(dtype)
    for value in (limits.min, 0, limits.max):
        assert int(echo(module, value, dtype)) == value
    for value in (limits.min - 1, limits.max + 1):
        with pytest.raises(ValueError, match="range|64 bits"):
            echo(module, value, dtype)


@given(value=st.floats(width=32, allow_nan=False), exact=st.floats(allow_nan=False))
def test_floats_arrive_unchanged(module, value, exact):
    assert echo(module, value, "float32").tobytes() == np.float32(value).tobytes()
    assert echo(module, exact, "float64").tobytes() == np.float64(exact).tobytes()


def test_python_numbers_convert_to_the_declared_type(module):
    class Mode(enum.IntEnum):
        FAST = 3

    assert echo(module, 0.1, "float32") == np.float32(0.1)
    assert echo(module, 2, "float32") == 2
    assert echo(module, 2**63 + 2**20, "float64") == 2.0**63 + 2**20
    assert np.isnan(echo(module, float("nan"), "float32"))
    assert echo(module, True, "bool")
    assert echo(module, True, "int32") == 1
    assert echo(module, Mode.FAST, "int32") == 3


@pytest.mark.parametrize("dtype", C_TYPES)
def test_numpy_scalars_convert_by_value(module, dtype):
    value = np.dtype(dtype).type(1 if dtype == "bool" else 100)
    assert echo(module, value, dtype) == value
    assert echo(module, value, "float64") == value


def test_rarer_numpy_scalars(module):
    assert echo(module, np.float16(1.5), "float32") == 1.5
    assert echo(module, np.longlong(-5), "int8") == -5
    with pytest.raises(ValueError, match="range"):
        echo(module, np.int64(2**31), "int32")


@pytest.mark.parametrize("value", [1.5 - 2j, np.complex64(1.5 - 2j), np.complex128(1.5 - 2j)])
@pytest.mark.parametrize(("vector", "dtype"), [("float2", "complex64"), ("double2", "complex128")])
def test_a_complex_number_is_a_pair(module, value, vector, dtype):
    out = np.zeros(1, dtype)
    module[f"echo<{vector}>"](value, out, **ONE)
    assert out[0] == 1.5 - 2j


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (2.0, "int32", TypeError),
        (np.float32(2), "int32", TypeError),
        (1j, "float32", TypeError),
        (None, "int64", TypeError),
        (np.zeros(1, np.int32), "int32", TypeError),
        (1e300, "float32", ValueError),
        (2, "bool", ValueError),
    ],
)
def test_a_value_that_would_change_is_refused(module, value, dtype, error):
    with pytest.raises(error, match="value"):
        echo(module, value, dtype)


@pytest.mark.parametrize(
    "value",
    ["1", [1.0], (1.0,), {}, object(), np.float32, np.datetime64(0, "s"), np.array(["a"])],
    ids=lambda value: type(value).__name__,
)
def test_other_types_are_refused_by_position(module, value):
    with pytest.raises(TypeError, match=r"argument 2 of axpy\(float, const float \*"):
        axpy(module, 1.0, value, floats(), 4)


@pytest.mark.parametrize("count", [0, 3, 5])
def test_the_number_of_arguments_is_checked(module, count):
    with pytest.raises(TypeError, match=f"axpy.*4.*{count}"):
        axpy(module, *[2.0, floats(), floats(), 4, 0][:count])


@pytest.mark.parametrize("place", [np.asarray, hk.asarray], ids=["host", "device"])
def test_a_wrong_dtype_is_refused_with_the_parameter_and_both_types(module, place):
    with pytest.raises(TypeError) as refusal:
        axpy(module, 2.0, place(np.zeros(4)), floats(), 4)
    for words in ("input", "float64", "const float *"):
        assert words in str(refusal.value)


def test_integer_pointers_match_by_size_and_sign(module):
    for dtype in (np.int64, np.longlong):
        for name in ("long", "long long"):
            out = np.zeros(1, dtype)
            module[f"echo<{name}>"](-7, out, **ONE)
            assert out[0] == -7
    with pytest.raises(TypeError, match="uint64"):
        module["echo<long>"](1, np.zeros(1, np.uint64), **ONE)


def test_none_is_null_and_an_integer_an_address(module):
    out = np.ones(1, np.uint64)
    module["address"](None, out, **ONE)
    assert out[0] == 0
    x, y = hk.asarray(floats(8)), np.zeros(4, np.float32)
    axpy(module, 1.0, x.address + 16, y, 4)
    assert y.tolist() == [4, 5, 6, 7]
    for bad in (1.0, True):
        with pytest.raises(TypeError, match="pointer"):
            module["address"](bad, out, **ONE)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "bfloat16", "complex128", BODY], ids=str)
def test_a_void_pointer_takes_any_dtype(module, dtype):
    array, out = hk.empty(2, dtype), np.zeros(1, np.uint64)
    module["address"](array, out, **ONE)
    assert out[0] == array.address


def test_a_vector_pointer_takes_aligned_elements(module):
    x, out = hk.asarray(floats(8)), np.zeros(1, np.float32)
    module["sum4"](x, out, **ONE)
    assert out[0] == 6
    with pytest.raises(ValueError, match="aligned to 16"):
        module["sum4"](x.address + 4, out, **ONE)
    with pytest.raises(TypeError, match="int32"):
        module["sum4"](hk.empty(4, "int32"), out, **ONE)


def test_a_numpy_array_is_copied_in_and_back(module):
    y = np.ones(8, np.float32)
    axpy(module, 2.0, floats(), y[2:6], 4)
    assert y.tolist() == [1, 1, 1, 3, 5, 7, 1, 1]


def test_nothing_is_copied_back_through_a_const_pointer(module):
    values = np.array([5], np.int32)
    module["scribble"](values, **ONE)
    assert values[0] == 5


def test_a_read_only_array_needs_a_const_pointer(module):
    frozen, y = floats(), floats()
    frozen.flags.writeable = False
    axpy(module, 1.0, frozen, y, 4)
    assert y.tolist() == [0, 2, 4, 6]
    with pytest.raises(ValueError, match="output.*read-only"):
        axpy(module, 1.0, y, frozen, 4)


def test_one_numpy_array_passed_twice_is_one_buffer(module):
    x, out = floats(), np.zeros(1, bool)
    module["same"](x, x, out, **ONE)
    assert out[0] and x[0] == 1
    module["same"](x, x.copy(), out, **ONE)
    assert not out[0]


def test_empty_arrays_are_accepted(module):
    out = np.ones(1, np.float32)
    axpy(module, 1.0, np.empty(0, np.float32), out, 0)
    axpy(module, 1.0, hk.empty(0, "float32"), out, 0)
    assert out[0] == 1


@pytest.mark.parametrize(
    "view",
    [floats().reshape(2, 2).T, floats(8)[::2], floats()[::-1], np.broadcast_to(floats(1), 4)],
    ids=["transposed", "stepped", "reversed", "broadcast"],
)
def test_a_strided_view_is_never_read_as_if_contiguous(module, view):
    with pytest.raises(ValueError, match="input.*contiguous"):
        axpy(module, 1.0, view, floats(), 4)


def test_the_other_byte_order_is_refused(module):
    swapped = floats().astype(np.dtype("f4").newbyteorder())
    with pytest.raises(TypeError, match="byte order"):
        axpy(module, 1.0, swapped, floats(), 4)
    with pytest.raises(TypeError, match="byte order"):
        module["grow"](bodies(1, BODY.newbyteorder()), **ONE)


def test_a_masked_array_is_refused(module):
    with pytest.raises(TypeError, match="mask"):
        axpy(module, 1.0, np.ma.masked_less(floats(), 2), floats(), 4)


def test_a_struct_takes_a_matching_record(module):
    for body in (bodies(1)[0], bodies(1).reshape(()), bodies(1).tobytes()):
        out = np.zeros(1)
        module["weigh"](body, out, **ONE)
        assert out[0] == 4321


def test_a_struct_pointer_takes_an_array_of_records(module):
    host, device = bodies(3), hk.asarray(bodies(3))
    for array in (host, device):
        module["grow"](array, grid=1, block=3)
    assert host["mass"].tolist() == device.numpy()["mass"].tolist() == [20, 21, 22]


@pytest.mark.parametrize(
    "dtype",
    [
        np.dtype(BODY_FIELDS),
        np.dtype([("tag", "i1"), ("mass", "i8"), *BODY_FIELDS[2:]], align=True),
        np.dtype([*BODY_FIELDS[:3], ("cells", "u2", (2, 3))], align=True),
    ],
    ids=["packed", "other type", "other sign"],
)
def test_a_record_of_another_layout_is_refused(module, dtype):
    with pytest.raises(TypeError, match="body"):
        module["weigh"](bodies(1, dtype)[0], np.zeros(1), **ONE)
    with pytest.raises(TypeError, match="bodies"):
        module["grow"](hk.asarray(bodies(1, dtype)), **ONE)


def test_layouts_are_checked_in_optimised_debug_code():
    source = "struct P { float x; int n; }; __global__ void step(P *p) { p->x += p->n; }"
    step = hk.Module(source, options=["-dopt=on"])["step"]
    with pytest.raises(TypeError, match="has float32 `x` at offset 0"):
        step(np.zeros(1, [("x", "i4"), ("n", "f4")]), **ONE)


def test_bytes_of_another_size_are_refused(module):
    with pytest.raises(TypeError, match=f"{BODY.itemsize} bytes"):
        module["weigh"](bytes(3), np.zeros(1), **ONE)


def test_records_past_the_limits_are_refused(module):
    deep = POINT
    for _ in range(40):
        deep = np.dtype([("inner", deep)])
    with pytest.raises(ValueError, match="nested 32 deep"):
        module["weigh"](np.zeros((), deep), np.zeros(1), **ONE)
    with pytest.raises(ValueError, match="65536 fields"):
        hk.empty(1, [("points", POINT, 10**7)])
    with pytest.raises(TypeError, match="object.*'name'"):
        hk.empty(1, [("name", object)])


def test_a_loaded_image_is_checked_by_sizes_only(module):
    loaded = hk.Module.from_image(module.image)
    y = floats()
    axpy(loaded, 2.0, floats(), y, 4)
    assert y.tolist() == [0, 3, 6, 9]
    with pytest.raises(TypeError, match="4 bytes"):
        axpy(loaded, np.float64(2), floats(), y, 4)


@pytest.mark.cuda_headers
def test_half_and_bfloat16_parameters():
    source = """
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    __global__ void mix(__half a, const __half *b, __nv_bfloat16 c, __nv_bfloat16 *d) {
        *d = __half2float(a) + __half2float(*b) + __bfloat162float(c) + __bfloat162float(*d);
    }"""
    mix, out = hk.Module(source)["mix"], hk.full(1, 8, "bfloat16")
    mix(1.0, np.array([2], np.float16), 4, out, **ONE)
    assert np.asarray(out, np.float32).tolist() == [15]
    with pytest.raises(TypeError, match="bfloat16"):
        mix(1.0, out, 4, out, **ONE)
