"""DLPack and the CUDA Array Interface, against NumPy and small producers of our own."""

import ctypes
import gc
import types
import weakref

import numpy as np
import pytest

import hotkiln as hk
import lagging
from hotkiln._interop import _import_capsule

NUMPY_HAS_DLPACK_1 = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


class Interface:
    """Another library's view of `array`, which has only the CUDA Array Interface."""

    def __init__(self, array, offset=0, read_only=False, **entries):
        self.array = array
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": array.shape,
            "typestr": array.dtype.str,
            "data": (array.address + offset, read_only),
            **entries,
        }


class Capsules:
    """Another library's view of `array`, which has only DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class LegacyCapsules(Capsules):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def settled(data):
    """An array whose raw address can be used on any stream."""
    array = hk.asarray(data, "float32")
    hk.synchronize()
    return array


def pool_used(device):
    gc.collect()
    device.trim_pool()
    return device.memory_stats().pool_used


@pytest.mark.parametrize("dtype", list("?bhilBHILefdFD"))
@pytest.mark.parametrize("wrapper", [Capsules, LegacyCapsules])
def test_numpy_shares_an_array_of_the_cpu_device(wrapper, dtype):
    host = np.arange(6).reshape(2, 3).astype(dtype)
    array = hk.asarray(host, device="cpu")
    view = np.from_dlpack(wrapper(array))
    assert view.ctypes.data == array.address
    np.testing.assert_array_equal(view, host, strict=True)


@pytest.mark.parametrize("wrapper", [Capsules, LegacyCapsules])
def test_a_dlpack_producer_makes_the_round_trip(wrapper, device):
    array = hk.asarray([[1, 2], [3, 4]])
    taken = hk.from_dlpack(wrapper(array))
    assert device.kind == "cpu" or taken.address == array.address
    del array
    np.testing.assert_array_equal(taken, [[1, 2], [3, 4]])
    with pytest.raises(TypeError, match="__dlpack__"):
        hk.from_dlpack([1, 2])


def test_an_export_waits_for_the_work_on_the_array():
    array, stream = settled(np.zeros(lagging.SIZE)), hk.Stream()

    def scenario(value):
        lagging.fill(array, value, stream=stream)
        assert (hk.from_dlpack(Capsules(array)).numpy() == value).all()

    lagging.twice(scenario)


@pytest.mark.parametrize("max_version", [None, (0, 8), (1, 0), (2, 5)])
def test_an_unused_capsule_frees_the_array(device, max_version):
    used = pool_used(device)
    capsule = hk.empty(1024, "uint8").__dlpack__(max_version=max_version)
    assert ("versioned" in repr(capsule)) == (max_version in [(1, 0), (2, 5)])
    assert pool_used(device) > used
    del capsule
    assert pool_used(device) == used


def test_a_used_capsule_leaves_the_freeing_to_its_consumer(device):
    used = pool_used(device)
    taken = hk.from_dlpack(Capsules(hk.ones(1024, "uint8")))
    assert pool_used(device) == used + 1024
    assert taken.numpy().all()
    del taken
    assert pool_used(device) == used


def test_a_capsule_dropped_during_an_exception_leaves_it_alone():
    class Finalised(Interface):
        def __del__(self):
            finalised.append(True)

    finalised = []
    with pytest.raises(ZeroDivisionError):
        _ = [hk.asarray(Finalised(settled([1]))).__dlpack__(), 1 / 0]
    pool_used(hk.Device())
    assert finalised


@pytest.mark.parametrize("wrapper", [Capsules, LegacyCapsules])
def test_a_capsule_is_consumed_once(wrapper, device):
    """asarray leaves the host's capsules to NumPy, so this is how the CPU device tests a GPU's."""
    array, used = hk.asarray([1, 2]), pool_used(device)
    capsule = wrapper(array).__dlpack__()
    producer = types.SimpleNamespace(__dlpack__=lambda **_: capsule)
    assert _import_capsule(wrapper(array), device, None).address == array.address
    assert _import_capsule(producer, device, None).numpy().tolist() == [1, 2]
    with pytest.raises(TypeError, match="unused DLPack capsule"):
        _import_capsule(producer, device, None)
    assert pool_used(device) == used
    del array
    assert pool_used(device) < used


def test_dlpack_options():
    array = hk.asarray([1.0, 2.0])
    if NUMPY_HAS_DLPACK_1:
        copied = np.from_dlpack(array, device="cpu", copy=True)
        assert copied.tolist() == [1, 2] and copied.ctypes.data != array.address
    with pytest.raises(BufferError, match="device"):
        array.__dlpack__(dl_device=(10, 0))
    with pytest.raises(BufferError, match="records"):
        hk.empty(1, [("x", "f4")]).__dlpack__()
    with pytest.raises(BufferError, match="stream"):
        array.__dlpack__(stream=-2)


def flags_and_data(capsule):
    """The two words of a DLManagedTensorVersioned that follow its deleter."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return tuple((ctypes.c_uint64 * 2).from_address(tensor + 24))


@pytest.mark.parametrize("memory", ["device", "pinned", "managed"])
def test_a_copy_is_flagged_and_is_in_the_memory_that_was_announced(memory, device):
    array, is_copied = hk.ones(4, memory=memory), 2
    assert flags_and_data(array.__dlpack__(max_version=(1, 0))) == (0, array.address)
    capsule = array.__dlpack__(max_version=(1, 0), copy=True)
    assert flags_and_data(capsule)[0] == is_copied
    copy = _import_capsule(types.SimpleNamespace(__dlpack__=lambda **_: capsule), device, None)
    assert (copy.memory, copy.tolist()) == (memory, [1] * 4) and copy.address != array.address


@pytest.mark.gpu
@pytest.mark.skipif(not NUMPY_HAS_DLPACK_1, reason="needs NumPy 2.1")
def test_a_copy_to_the_host_is_flagged():
    assert flags_and_data(hk.ones(4).__dlpack__(max_version=(1, 0), dl_device=(1, 0)))[0] == 2


def test_an_empty_view_is_exported_with_no_address():
    assert flags_and_data(hk.ones((4, 4))[2:2].__dlpack__(max_version=(1, 0))) == (0, 0)


def test_an_array_on_an_unknown_kind_of_device_is_refused():
    foreign = Capsules(hk.zeros(1))
    foreign.__dlpack_device__ = lambda: (10, 0)
    with pytest.raises(TypeError, match="type 10"):
        hk.asarray(foreign)


def test_the_interface_is_taken_without_a_copy_and_keeps_its_owner(device):
    foreign = Interface(settled([1, 2, 3]))
    owner, taken = weakref.ref(foreign), hk.asarray(foreign)
    assert (taken.address, taken.device) == (foreign.array.address, device)
    del foreign
    pool_used(device)
    assert owner() is not None and taken.numpy().tolist() == [1, 2, 3]
    del taken
    pool_used(device)
    assert owner() is None


def test_a_strided_device_array_is_honoured_or_refused():
    host = np.arange(lagging.SIZE, dtype=np.float32).reshape(8, 8)
    base = settled(host)
    transposed = Interface(base, strides=(4, 32))
    view = hk.asarray(transposed)
    assert (view.strides, view.contiguous) == ((4, 32), False)
    np.testing.assert_array_equal(view, host.T)
    np.testing.assert_array_equal(hk.asarray(Interface(base, 28, strides=(32, -4))), host[:, ::-1])
    with pytest.raises(ValueError, match="contiguous"):
        lagging.fill(transposed, 0.0)
    view.assign(host)
    np.testing.assert_array_equal(base, host.T)


def test_a_read_only_device_array_stays_so():
    foreign = Interface(settled(np.ones(lagging.SIZE)), read_only=True)
    taken, out = hk.asarray(foreign), np.zeros(lagging.SIZE, np.float32)
    lagging.copy(foreign, out, late=False)
    assert out.all() and taken.read_only and not taken.copy().read_only
    for write in (lambda: lagging.fill(foreign, 0.0), lambda: taken.assign(0)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    with pytest.raises(BufferError, match="read-only"):
        taken.__dlpack__()


def test_records_and_empty_arrays_pass_through_the_interface():
    dtype = np.dtype([("tag", "u1"), ("value", "f4")], align=True)
    array = hk.asarray(np.array([(1, 2.5)], dtype))
    taken = hk.asarray(Interface(array, descr=dtype.descr, stream=1))
    assert taken.dtype.names == dtype.names and taken.numpy().tolist() == [(1, 2.5)]
    assert hk.asarray(Interface(array, shape=(0, 3), typestr="<f4", data=(0, False))).size == 0


@pytest.mark.parametrize(
    ("entries", "error", "words"),
    [
        ({"stream": 0}, ValueError, "stream 0"),
        ({"mask": object()}, TypeError, "mask"),
        ({"typestr": ">f4"}, TypeError, "byte order"),
        ({"strides": (4, 4)}, ValueError, "strides"),
        ({"shape": (-1,)}, ValueError, "negative"),
        ({"data": (np.zeros(1).ctypes.data, False)}, ValueError, "memory"),
    ],
)
def test_a_bad_interface_is_refused_and_not_kept(entries, error, words):
    foreign = Interface(settled([1]), **entries)
    owner = weakref.ref(foreign)
    with pytest.raises(error, match=words):
        hk.asarray(foreign)
    del foreign
    gc.collect()
    assert owner() is None


@pytest.mark.parametrize("key", ["shape", "typestr", "data"])
def test_an_incomplete_interface_is_refused(key):
    foreign = Interface(settled([1]), stream=1)
    del foreign.__cuda_array_interface__[key]
    with pytest.raises(ValueError, match=f"of Interface lacks {key}"):
        hk.asarray(foreign)


def test_the_stream_of_an_empty_array_is_left_alone():
    """It may belong to another device. This one is gone, so any use of it would fail."""
    elsewhere = hk.Stream(device="cpu")
    foreign = Interface(hk.zeros((0, 3), "float32"), stream=elsewhere.native)
    del elsewhere
    assert hk.asarray(foreign, copy=True).shape == (0, 3)


def test_a_launch_waits_for_the_owners_stream():
    base, theirs = settled(np.zeros(lagging.SIZE)), hk.Stream()

    def scenario(value):
        out = np.zeros(lagging.SIZE, np.float32)
        lagging.fill(base.address, value, stream=theirs)
        lagging.copy(Interface(base, stream=theirs.native), out, late=False)
        assert (out == value).all()

    lagging.twice(scenario)


@pytest.mark.parametrize("tells_its_stream", [True, False])
def test_the_owners_stream_waits_for_a_launch(tells_its_stream):
    base, theirs, ours = settled(np.zeros(lagging.SIZE)), hk.Stream(), hk.Stream()
    foreign = Interface(base, stream=theirs.native if tells_its_stream else None)

    def scenario(value):
        out = np.zeros(lagging.SIZE, np.float32)
        lagging.fill(foreign, value, stream=ours)
        lagging.copy(base.address, out, late=False, stream=theirs)
        assert (out == value).all()

    lagging.twice(scenario)


def test_only_a_gpu_array_offers_the_interface(device):
    assert not hasattr(hk.zeros(1, device="cpu"), "__cuda_array_interface__")
    assert not hasattr(hk.zeros(1, "bfloat16"), "__cuda_array_interface__")
    assert hasattr(hk.zeros(1), "__cuda_array_interface__") == (device.kind == "gpu")
