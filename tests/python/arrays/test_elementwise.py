"""Users' own elementwise kernels."""

import numpy as np
import pytest
from array_cases import (
    assert_close,
    assert_same,
    pairs,
    shapes,
    shapes_that_broadcast_to,
    to_device,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import hotkiln as hk

NUMBERED = hk.Elementwise("T x, T y", "int64 z", "(x - y) * n + i")


@settings(max_examples=12)
@given(st.data(), shapes(max_side=20))
def test_the_index_is_in_c_order_for_any_layout(data, shape):
    x, y = (data.draw(pairs("int32", shapes_that_broadcast_to(shape))) for _ in range(2))
    out = data.draw(pairs("int64", shape, writable=True))
    size = out.host.size
    assert NUMBERED(x.device, y.device, out=out.device) is out.device
    assert_same(out.device, (x.host - y.host).astype(int) * size + np.arange(size).reshape(shape))


def test_a_letter_stands_for_the_promoted_dtype():
    kernel = hk.Elementwise("T x, T y", "T z", "T twice = x + x; z = twice * y")
    assert_same(kernel(np.array([1, 2], "int8"), 3), np.array([6, 12], "int8"))
    assert_same(
        kernel(np.array([1, 2], "int8"), hk.asarray([0.5], "float32")), np.array([1, 2], "f4")
    )
    assert_same(kernel(to_device([1, 2], "bfloat16"), 0.5), [1, 2], "bfloat16")
    assert_same(kernel(np.array([1j]), 2j), [-4 + 0j])


def test_statements_a_preamble_and_several_outputs():
    kernel = hk.Elementwise(
        "float x, unsigned int limit",
        "float32 root, bool is_small",
        "is_small = x < limit; root = 0; if (x < 0) return; root = half_of(sqrtf(x)); // done",
        name="roots",
        preamble="#define Lanes 2\n__device__ float half_of(float x) { return x / Lanes; }",
    )
    root, is_small = kernel([-1, 4, 16], 5)
    assert_same(root, np.array([0, 1, 2], "float32"))
    assert_same(is_small, [True, True, False])


def test_complex_functions():
    z = np.array([1 + 2j, -0.5j], "complex64")
    assert_close(
        hk.Elementwise("T z", "T w", "exp(z) * conj(z) + abs(z)")(z), np.exp(z) * z.conj() + abs(z)
    )


def test_the_operation_reads_what_out_holds():
    total = hk.asarray([1.0, 2.0])
    hk.Elementwise("float64 x", "T total", "total += x")(0.5, out=total)
    assert_same(total, [1.5, 2.5])


def test_raw_arrays():
    reverse = hk.Elementwise("raw T x", "raw T y", "y[i] = x[n - 1 - i]")
    x = hk.asarray(np.arange(3000))
    reverse(x[1:], out=x[1:], size=2999)
    assert_same(x, [0, *range(2999, 0, -1)])
    count = hk.Elementwise("int32 bin", "raw int32 counts", "atomicAdd(&counts[bin], 1)")
    assert_same(count([0, 2, 2], out=hk.zeros(3, "int32")), np.array([1, 0, 2], "int32"))
    with pytest.raises(ValueError, match="pass size"):
        reverse(x, out=x)
    with pytest.raises(ValueError, match="`x` is raw"):
        reverse(x[::2], out=x, size=1)


@pytest.mark.parametrize(
    ("operation", "preamble", "words"),
    [("z = 1;\nz = nope;", "", r"operation\(2\).*nope"), ("x", "\n\nint f( {", r"preamble\(3\)")],
)
def test_compile_errors_point_into_the_users_text(operation, preamble, words):
    with pytest.raises(hk.CompileError, match=words):
        hk.Elementwise("T x", "T z", operation, preamble=preamble)([1])


@pytest.mark.parametrize(
    ("inputs", "outputs", "words"),
    [
        ("x", "T z", "write a type and a name"),
        ("real x", "T z", "unknown type `real`"),
        ("T x;", "T z", "no C identifier"),
        ("T for", "T z", "reserved"),
        ("T hk_0", "T z", "reserved"),
        ("T z", "T z", "declared twice"),
        ("T T", "T z", "both a type and a name"),
        ("T " + "x" * 64, "T z", "longer than 63"),
        (", ".join(f"T x{k}" for k in range(32)), "T z", "32 inputs and outputs"),
        ("T x", "", "at least one output"),
        ("T x", "T z, T w", "never sets the output `w`"),
    ],
)
def test_bad_declarations(inputs, outputs, words):
    with pytest.raises(ValueError, match=words):
        hk.Elementwise(inputs, outputs, "z = 1")


def test_bad_calls():
    kernel = hk.Elementwise("int32 x", "T z", "x")
    with pytest.raises(ValueError, match="no C identifier"):
        hk.Elementwise("T x", "T z", "x", name="f() {}")
    with pytest.raises(TypeError, match="takes 1 inputs, and was given 2"):
        kernel(1, 2)
    with pytest.raises(TypeError, match="declared as int32, and was given float64"):
        kernel([0.5], out=hk.zeros(1))
    with pytest.raises(TypeError, match="no input has the type T"):
        kernel([1])
    with pytest.raises(TypeError, match="out must be a device array"):
        kernel([1], out=np.zeros(1))
    with pytest.raises(ValueError, match="leave size out"):
        kernel([1], out=hk.zeros(1), size=1)
