"""Making arrays, and moving their data."""

import copy
import gc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import hotkiln as hk
import lagging

DTYPES = [np.dtype(letter) for letter in "?bhilBHILefdFD"]
RECORD = np.dtype([("id", "u1"), ("position", "f4", 3), ("name", "S5")], align=True)


def assert_same(array, expected):
    assert isinstance(array, hk.Array)
    np.testing.assert_array_equal(array.numpy(), expected, strict=True)


@st.composite
def host_views(draw):
    dtype = draw(st.sampled_from(DTYPES)).newbyteorder(draw(st.sampled_from("<>")))
    base = draw(arrays.arrays(dtype, arrays.array_shapes(min_dims=0, max_dims=4, min_side=0)))
    steps = [slice(None, None, draw(st.sampled_from([1, 1, 2, -1]))) for _ in base.shape]
    return base[(*steps, ...)].transpose(draw(st.permutations(range(base.ndim))))


@given(host=host_views())
def test_any_host_array_makes_the_round_trip(host):
    array = hk.asarray(host)
    expected = host.astype(host.dtype.newbyteorder("="), order="C")
    assert_same(array, expected)
    for name in ("shape", "dtype", "ndim", "size", "itemsize", "nbytes"):
        assert getattr(array, name) == getattr(expected, name)
    assert array.contiguous and not array.read_only
    assert array.size <= 1 or 1 in array.shape or array.strides == expected.strides


def test_python_data_takes_numpys_dtypes():
    for data in (3, 2.5, True, 1j, [], [[1, 2], [3, 4]], range(3), bytearray(b"ab")):
        assert_same(hk.asarray(data), np.asarray(data))
    assert_same(hk.asarray([1, 2], "float32"), np.array([1, 2], np.float32))
    assert_same(hk.asarray(np.array([1.9, -1.9]), dtype=np.int8), np.array([1, -1], np.int8))
    assert_same(hk.asarray(np.broadcast_to(5, (2, 3))), np.full((2, 3), 5))


def test_an_upload_is_a_copy():
    host = np.arange(5_000_000, dtype=np.int32)
    array = hk.asarray(host)
    host[:] = 0
    assert_same(array, np.arange(5_000_000, dtype=np.int32))


def test_asarray_copies_only_when_it_must():
    array = hk.asarray([1.0, 2.0])
    assert hk.asarray(array) is hk.asarray(array, "float64", copy=False) is array
    for other in (hk.asarray(array, copy=True), hk.asarray(array, memory="pinned")):
        assert other.address != array.address
        assert_same(other, np.array([1.0, 2.0]))
    assert_same(hk.asarray(array, "float32"), np.array([1, 2], np.float32))
    for source, dtype in ((array, "float32"), ([1.0], None)):
        with pytest.raises(ValueError, match="copy=False"):
            hk.asarray(source, dtype, copy=False)


@pytest.mark.parametrize(
    "data", ["text", None, [object()], np.array([1], "datetime64[s]"), np.longdouble(1), b"raw"]
)
def test_data_that_the_device_lacks_is_refused(data):
    with pytest.raises(TypeError, match="does not exist on the device"):
        hk.asarray(data)


def test_a_masked_array_is_refused():
    with pytest.raises(TypeError, match="mask"):
        hk.asarray(np.ma.masked_less([1, 2, 3], 2))


@pytest.mark.parametrize("dtype", [None, int, "uint8", np.float16, "complex128", RECORD], ids=str)
@pytest.mark.parametrize("name", ["zeros", "ones"])
def test_zeros_and_ones_are_numpys(name, dtype):
    for shape in ((), 5, (2, 0), [2, 3], np.int8(2), np.array([1, 2])):
        assert_same(getattr(hk, name)(shape, dtype), getattr(np, name)(shape, dtype))


def test_full_is_numpys():
    for value, dtype in ((7, None), (2.5, None), (True, None), (2.9, "int16"), (np.nan, "f4")):
        assert_same(hk.full((2, 3), value, dtype), np.full((2, 3), value, dtype))
    with pytest.raises(ValueError, match="one value"):
        hk.full(2, [1, 2])


@pytest.mark.parametrize("place", [np.asarray, hk.asarray], ids=["host", "device"])
def test_the_like_forms(place):
    host = np.arange(6, dtype=np.int16).reshape(2, 3)
    model = place(host)
    assert (hk.empty_like(model).shape, hk.empty_like(model).dtype) == ((2, 3), np.int16)
    assert_same(hk.zeros_like(model), np.zeros_like(host))
    assert_same(hk.ones_like(model, dtype="float32"), np.ones((2, 3), np.float32))
    assert_same(hk.full_like(model, 9.5), np.full_like(host, 9.5))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"shape": -1}, ValueError, "negative"),
        ({"shape": 2.0}, TypeError, "dimension must be an integer"),
        ({"shape": 2**64}, ValueError, "64 bits"),
        ({"shape": (2**40, 2**40)}, ValueError, "large|overflow"),
        ({"shape": (1,) * 33}, ValueError, "32"),
        ({"dtype": "U3"}, TypeError, "does not exist on the device"),
        ({"memory": "host"}, ValueError, "'pinned'"),
        ({"device": 0}, TypeError, "id must be a string"),
    ],
)
def test_a_bad_allocation_is_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        hk.empty(**{"shape": 1, **arguments})


def test_astype_and_copy():
    host = np.array([[-1.5, 0.0], [2.5, 100.25]], np.float32)
    array = hk.asarray(host)
    for dtype in ("int8", "bool", "float64"):
        assert_same(array.astype(dtype), host.astype(dtype))
    assert array.astype("float32", copy=False) is array
    copies = [array.copy(), array.astype("float32"), copy.copy(array), copy.deepcopy(array)]
    array.assign(0)
    for other in copies:
        assert_same(other, host)


def test_assign():
    array = hk.zeros((2, 2), "float32")
    address = array.address
    for source in (np.eye(2, dtype="f4"), np.arange(4).reshape(2, 2).T, [5, 6], 7):
        array.assign(source)
        assert_same(array, np.broadcast_to(source, (2, 2)).astype("f4"))
    array.assign(hk.ones((2, 2), "float64"))
    assert_same(array, np.ones((2, 2), "f4"))
    assert array.address == address
    for source in (np.zeros(3), hk.zeros(4, "float32")):
        with pytest.raises(ValueError, match="shape"):
            array.assign(source)


def test_bfloat16_needs_no_other_package():
    array = hk.asarray([1.0, 1 + 2**-8, 1 + 3 * 2**-8, -np.inf], "bfloat16")
    assert (array.dtype, array.itemsize) == (hk.bfloat16, 2)
    bits = array.numpy()
    assert bits.view(np.uint16).tolist() == [0x3F80, 0x3F80, 0x3F82, 0xFF80]
    values = np.array([1, 1, 1 + 2**-6, -np.inf], np.float32)
    assert_same(hk.asarray(bits, "float32"), values)
    np.testing.assert_array_equal(np.asarray(array, np.float32), values)
    assert_same(hk.ones(2, hk.bfloat16).astype("float32"), np.ones(2, np.float32))
    array.assign([2, 3, 4, 5])
    assert "[2., 3., 4., 5.]" in repr(array) and "dtype=bfloat16" in repr(array)


def test_records():
    host = np.zeros((2, 4), RECORD)
    host["id"], host["name"] = np.arange(4), b"abc"
    array = hk.asarray(host[:, ::2])
    assert (array.shape, array.strides) == ((2, 2), (2 * RECORD.itemsize, RECORD.itemsize))
    assert_same(array.copy(), host[:, ::2])
    assert_same(hk.asarray(host.astype(RECORD.newbyteorder())), host)
    with pytest.raises(TypeError, match="cannot convert"):
        array.astype("uint8")
    with pytest.raises(TypeError, match="cannot convert"):
        hk.empty((2, 2, RECORD.itemsize), "uint8").assign(array)
    with pytest.raises(ValueError, match=r"shape \(2, 2\) to \(3,\)"):
        hk.empty(3, RECORD).assign(array)


def test_numpy_into_an_existing_array():
    array, out = hk.asarray([1.0, 2.0]), np.zeros(2)
    assert array.numpy(out=out) is out and out.tolist() == [1, 2]
    with pytest.raises(TypeError, match="float64"):
        array.numpy(out=np.zeros(2, np.int64))
    for bad in (np.zeros(3), np.zeros(4)[::2], np.frombuffer(bytes(16))):
        with pytest.raises(ValueError, match="out"):
            array.numpy(out=bad)


@pytest.mark.parametrize("memory", ["pinned", "managed"])
def test_the_host_sees_pinned_and_managed_memory(memory):
    array = hk.zeros(lagging.SIZE, "float32", memory=memory)
    assert array.memory == memory
    array.numpy(copy=False)[:] = 5
    out = np.zeros(lagging.SIZE, np.float32)
    lagging.copy(array, out, late=False)
    assert (out == 5).all()

    lagging.fill(array, 6.0, stream=hk.Stream())
    view = array.numpy(copy=False)
    assert view.ctypes.data == array.address and (view == 6).all()
    del array
    gc.collect()
    other = hk.zeros(lagging.SIZE, "float32", memory=memory)
    assert not other.numpy().any() and (view == 6).all()


def test_device_memory_has_no_host_view():
    with pytest.raises(ValueError, match="pinned"):
        hk.zeros(1).numpy(copy=False)


def test_len_truth_and_repr(device):
    assert len(hk.empty((3, 2))) == 3
    with pytest.raises(TypeError, match="0-dimensional"):
        len(hk.empty(()))
    assert hk.asarray([2]) and not hk.asarray([0])
    with pytest.raises(ValueError, match="truth"):
        bool(hk.zeros(2))
    details = f"dtype=int64, device='{device.id}')"
    assert repr(hk.asarray([1, 2])) == f"Array([1, 2], shape=(2,), {details}"
    assert repr(hk.zeros(2000, int)) == f"Array([0, 0, 0, ..., 0, 0, 0], shape=(2000,), {details}"


def test_the_class_is_no_constructor():
    with pytest.raises(TypeError, match="asarray"):
        hk.Array([1, 2])
