"""ElementwiseKernel, ReductionKernel and the scans, against NumPy."""

import numpy as np
import pytest

from hotkiln.pycuda import driver, elementwise, gpuarray, reduction, tools
from hotkiln.pycuda.elementwise import ElementwiseKernel
from hotkiln.pycuda.gpuarray import to_gpu
from hotkiln.pycuda.reduction import ReductionKernel
from hotkiln.pycuda.scan import ExclusiveScanKernel, InclusiveScanKernel

VALUES = np.random.default_rng(0).permutation(1500).astype(np.int32)


def test_elementwise_ranges():
    kernel = ElementwiseKernel(
        "const float a, float *x", "x[i] += twice(a)", preamble="#define twice(v) (2 * v)"
    )
    x, host = gpuarray.zeros(300, np.float32), np.zeros(300, np.float32)
    for how, key in [("slice", np.s_[:-5:7]), ("slice", np.s_[::-3]), ("range", np.s_[4:290])]:
        kernel(3, x, **{how: key})
        host[key] += 6
    kernel(1, x, stream=driver.Stream())
    kernel(1, x[:0])
    with pytest.warns(RuntimeWarning, match="the rest are dropped"):
        kernel(1, x, x.size)
    np.testing.assert_array_equal(x.get(), host + 4)
    with pytest.raises(RuntimeError, match="not contiguous"):
        kernel(1, x[::2])
    with pytest.raises(TypeError, match="must be a GPUArray"):
        kernel(1, host)


def test_prepared_kernels_with_complex_scalars():
    x = to_gpu(np.float32([1, 2]))
    z = x._new_like_me(np.complex64)
    function = elementwise.get_axpbz_kernel(x.dtype, z.dtype)
    function.prepared_async_call(x._grid, x._block, None, 1j, x.gpudata, 2, z.gpudata, x.mem_size)
    assert z.get().tolist() == [2 + 1j, 2 + 2j]


# An option takes a kernel off hotkiln's engine.
@pytest.mark.parametrize("options", [None, ["-DUNUSED"]])
def test_reduction_whose_operator_reads_an_array(options):
    nearest = ReductionKernel(
        np.int32,
        neutral=0,
        reduce_expr="fabsf(x[a] - goal) < fabsf(x[b] - goal) ? a : b",
        map_expr="i",
        arguments="int *x, float goal",
        options=options,
    )
    x, out = to_gpu(VALUES), gpuarray.zeros(3, np.int32)
    nearest(x, 700.2, out=out[1])
    assert out.get().tolist() == [0, np.argmin(abs(VALUES - 700.2)), 0]
    assert nearest(x[:0], 1).get() == 0
    assert (nearest._engine is None) == bool(options)


def test_reduction_of_complex_arrays_named_a_and_b():
    arguments = "pycuda::complex<double> *a, pycuda::complex<double> *b"
    inner = ReductionKernel(np.complex128, "0", "a + b", "conj(a[i]) * b[i]", arguments)
    host = VALUES + 1j * VALUES[::-1]
    assert inner(to_gpu(host), to_gpu(host + 1)).get() == np.vdot(host, host + 1)
    assert inner._engine is not None


def test_ready_made_reduction_of_a_subset():
    largest = reduction.get_subset_minmax_kernel("max", np.int32, np.int64)
    assert largest(to_gpu(np.int64([7, 2])), to_gpu(~VALUES)).get() == max(~VALUES[[7, 2]])


def test_reduction_whose_macro_clashes_with_the_engine():
    total = ReductionKernel(np.int32, "0", "a + b", "T * in[i]", preamble="#define T 2")
    assert total(to_gpu(VALUES)).get() == 2 * VALUES.sum()
    with pytest.raises(driver.CompileError, match="missing"):
        ReductionKernel(np.int32, "0", "a + missing")(to_gpu(VALUES))


@pytest.mark.parametrize("padding", [0, 9])
def test_scan_of_structs_keeps_their_order(padding):
    """Each element is the map y -> scale * y + shift."""
    dtype = np.dtype(
        {"names": ["scale", "shift"], "formats": ["u4"] * 2, "itemsize": 8 + 4 * padding}
    )
    name = f"affine{padding}"
    tools.register_dtype(dtype, name)
    spare = f", spare[{padding}]" if padding else ""
    scan = ExclusiveScanKernel(
        dtype,
        f"{name}{{a.scale * b.scale, a.shift * b.scale + b.shift}}",
        f"{name}{{1, 0}}",
        preamble=f"struct {name} {{ unsigned scale, shift{spare}; }};",
    )
    host = np.zeros(VALUES.size, dtype)
    host["scale"], host["shift"] = 2 * VALUES + 1, VALUES[::-1]
    expected = [0]
    for scale, shift in host[:-1].tolist():
        expected.append((expected[-1] * scale + shift) % 2**32)
    assert scan(to_gpu(host), "new").get()["shift"].tolist() == expected
    assert (scan._engine is None) == bool(padding)


def test_inclusive_scan_in_place():
    x = to_gpu(VALUES)
    assert InclusiveScanKernel(np.int32, "max(a, b)")(x) is x
    np.testing.assert_array_equal(x.get(), np.maximum.accumulate(VALUES))
    with pytest.raises(ValueError, match="neutral"):
        ExclusiveScanKernel(np.int32, "a + b")
