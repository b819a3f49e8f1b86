"""Taking other libraries' arrays without a copy, by DLPack or the CUDA Array Interface."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _dtypes
from ._array import Array, adopt, describe, make_array
from ._device import Device, Stream, device_of
from ._dtypes import DType, HostArray, bfloat16
from ._export import DLPACK_CPU, DLPACK_CUDA, DLPACK_CUDA_HOST, DLPACK_CUDA_MANAGED, LEGACY_STREAM
from ._ffi import T, address_of, check, ffi, integer, lib, native, own, prepare_library

_DLPACK_HOST = (DLPACK_CPU, DLPACK_CUDA_HOST)


class Borrowed:
    """Other libraries' arrays, for the length of one operation.

    The operation waits for each owner's earlier work, and each owner's later work waits for it.
    It runs on `stream`, or with None on the current stream of the arrays' device.
    """

    __slots__ = ("_owners", "_stream", "_torch_has_waited")

    def __init__(self, stream: Stream | None = None) -> None:
        self._stream = stream
        self._owners: set[tuple[Stream, int | None]] = set()
        self._torch_has_waited = False

    def __enter__(self) -> Borrowed:
        return self

    def __exit__(self, *exception: object) -> None:
        for stream, owner in self._owners:
            if owner is None:
                stream.synchronize()
            else:
                _order(stream.device, first=stream.native, then=owner)

    def take(self, source: Any) -> Any:
        """As unwrap."""
        return self.add(source, unwrap(source, self._stream))

    def add(self, source: Any, unwrapped: T) -> T:
        """Notes that the operation uses what unwrap made of `source`."""
        if isinstance(unwrapped, Array) and unwrapped is not source and not _is_jax(source):
            stream = _stream_for(unwrapped.device, self._stream)
            _refuse_capture(stream)
            if unwrapped.size:
                self._owners.add((stream, _owner_stream(source)))
        return unwrapped

    def take_address(self, tensor: Any) -> int | None:
        """A PyTorch tensor's address, far quicker than DLPack gives it; None if it needs `take`.

        Nothing has to keep the tensor alive, since PyTorch reuses memory in stream order.
        """
        torch, stream = sys.modules["torch"], self._stream
        is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.is_cuda
        if not is_plain or tensor.layout != torch.strided or tensor.is_conj() or tensor.is_neg():
            return None
        if not stream or stream.device is not Device(f"gpu:{tensor.get_device()}"):
            return None
        if not self._torch_has_waited:
            owner = _torch_stream(tensor)
            _order(stream.device, first=owner, then=stream.native)
            self._owners.add((stream, owner))
            self._torch_has_waited = True
        return int(tensor.data_ptr())


def unwrap(source: Any, stream: Stream | None = None) -> Any:
    """An Array for another library's device array, and a NumPy view for its host array.

    Anything else comes back as it is. The array is ready in the order of `stream`.
    """
    if isinstance(source, (Array, np.ndarray, np.generic, type)):
        return source
    if is_torch(source):
        return _from_torch(source, stream)
    if _is_jax(source):
        return _from_jax(source, stream)
    interface = _interface_of(source)
    if hasattr(source, "__dlpack_device__") and not _tells_all(interface):
        return _from_dlpack(source, stream)
    return _from_interface(source, interface, stream) if interface else source


def _interface_of(source: Any) -> Mapping[str, Any]:
    if _is_instance(source, "cupy", "ndarray"):
        with source.device:  # it names the stream of CuPy's current device
            return dict(source.__cuda_array_interface__)
    interface = getattr(source, "__cuda_array_interface__", {})
    missing = [key for key in ("shape", "typestr", "data") if interface and key not in interface]
    if missing:
        raise ValueError(
            f"the __cuda_array_interface__ of {type(source).__name__} lacks {', '.join(missing)}: "
            "pass a copy on the host"
        )
    return interface


def _tells_all(interface: Mapping[str, Any]) -> bool:
    """Whether it has the stream and the dtype. Then it beats DLPack, which has no records, and
    whose strides are whole elements."""
    return interface.get("stream") is not None and (
        "V" not in interface["typestr"] or _has_fields(interface)
    )


def _has_fields(interface: Mapping[str, Any]) -> bool:
    return any(field[0] for field in interface.get("descr", ()))


def is_torch(source: object) -> bool:
    return _is_instance(source, "torch", "Tensor")


def _is_jax(source: object) -> bool:
    return _is_instance(source, "jax", "Array")


def _is_instance(source: object, module: str, name: str) -> bool:
    """Imports nothing: a library that is not imported yet has no arrays."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def _stream_for(device: Device, wanted: Stream | None) -> Stream:
    return wanted if wanted and wanted.device is device else device.current_stream


def _owner_stream(source: Any) -> int | None:
    """The CUstream that the owner's next operation goes to, if it tells."""
    return _torch_stream(source) if is_torch(source) else _interface_of(source).get("stream")


def _torch_stream(tensor: Any) -> int:
    return int(sys.modules["torch"].cuda.current_stream(tensor.get_device()).cuda_stream)


def _refuse_capture(stream: Stream) -> None:
    if lib.hk_stream_is_capturing(stream._handle):
        raise ValueError(
            "a graph cannot wait for another library's array: make a hotkiln array of it with "
            "hotkiln.asarray before the capture"
        )


def _order(device: Device, *, first: int, then: int) -> None:
    if (first or LEGACY_STREAM) != (then or LEGACY_STREAM):
        waiting = Stream.wrap(then, device=device)
        _refuse_capture(waiting)
        waiting.wait(Stream.wrap(first, device=device))


def _from_torch(tensor: Any, stream: Stream | None) -> Array | HostArray:
    """Autograd would not see a write, so a tensor that requires grad is read-only."""
    torch = sys.modules["torch"]
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError("the tensor is a lazy view: pass tensor.resolve_conj().resolve_neg()")
    plain = tensor.detach()
    if tensor.device.type == "cpu":
        if tensor.dtype == torch.bfloat16:
            host: HostArray = plain.view(torch.int16).numpy().view(bfloat16)
        else:
            host = plain.numpy()
        if tensor.requires_grad:
            host.flags.writeable = False
        return host
    if not tensor.is_cuda:
        raise TypeError(f"a tensor must be on a CUDA device or the CPU, not on {tensor.device}")
    with torch.cuda.device(tensor.device):  # it exports only from its current device
        array = _import_capsule(plain, Device(f"gpu:{tensor.device.index}"), stream)
    return _read_only(array) if tensor.requires_grad else array


def _from_jax(source: Any, stream: Stream | None) -> Array | HostArray:
    """JAX's arrays never change, but its capsules have no flag to say so."""
    if source.__dlpack_device__()[0] in _DLPACK_HOST:
        return np.asarray(source)
    return _read_only(_from_device_dlpack(source, stream))


def _from_dlpack(source: Any, stream: Stream | None) -> Array | HostArray:
    if source.__dlpack_device__()[0] in _DLPACK_HOST:
        return np.from_dlpack(source)
    return _from_device_dlpack(source, stream)


def _from_device_dlpack(source: Any, stream: Stream | None) -> Array:
    kind, ordinal = source.__dlpack_device__()
    if kind not in (DLPACK_CUDA, DLPACK_CUDA_MANAGED):
        raise TypeError(f"the array is on a DLPack device of type {int(kind)}, not CUDA or the CPU")
    return _import_capsule(source, Device(f"gpu:{ordinal}"), stream)


def _import_capsule(source: Any, device: Device, stream: Stream | None) -> Array:
    stream = _stream_for(device, stream)
    consumer = stream.native or LEGACY_STREAM
    try:
        capsule = source.__dlpack__(stream=consumer, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = source.__dlpack__(stream=consumer)
    status, address = native.from_capsule(address_of(stream._handle), capsule)
    handle = own("array", ffi.cast("hk_array *", address))
    check(status)
    return adopt(handle)


def _read_only(array: Array) -> Array:
    buffer = array._info.buffer
    offset = array.address - lib.hk_buffer_address(buffer)
    layout = describe(array.dtype, array.shape, array.strides)
    return make_array(array.dtype, lib.hk_array_from_buffer, buffer, offset, *layout, True)


def _from_interface(source: Any, interface: Mapping[str, Any], stream: Stream | None) -> Array:
    if interface.get("mask") is not None:
        raise TypeError("a masked array would lose its mask: fill it first")
    if interface.get("stream") == 0:
        raise ValueError("__cuda_array_interface__ forbids stream 0: the default stream is 1")
    dtype = _interface_dtype(interface)
    shape = [integer(size, "a dimension") for size in interface["shape"]]
    strides = interface.get("strides")
    if strides is not None:
        strides = [integer(stride, "a stride") for stride in strides]
        if len(strides) != len(shape):
            raise ValueError(f"__cuda_array_interface__ has strides {strides} for shape {shape}")
    address, read_only = interface["data"]
    address = integer(address or 0, "an address", signed=False)
    # No address tells an empty array's device, so its stream may be another device's.
    is_empty = 0 in shape
    device, memory = (Device(), lib.HK_MEMORY_DEVICE) if is_empty else _locate(address)
    stream = _stream_for(device, stream)
    if interface.get("stream") is not None and not is_empty:
        _order(device, first=interface["stream"], then=stream.native)

    layout = describe(dtype, shape, strides)
    output = ffi.new("hk_array **")
    owner = ffi.cast("void *", native.hold_owner(source))
    release = ffi.addressof(lib, "hk_python_release_owner")
    status = lib.hk_array_wrap(
        stream._handle, memory, address, *layout, bool(read_only), release, owner, output
    )
    handle = own("array", output[0])
    if status:
        release(owner)
    check(status)
    return adopt(handle, dtype)


def _interface_dtype(interface: Mapping[str, Any]) -> DType:
    dtype: DType = np.dtype(interface["typestr"])
    if dtype.kind == "V" and _has_fields(interface):
        dtype = _record_dtype(interface["descr"])
    if dtype != dtype.newbyteorder("="):
        raise TypeError(f"the device array's dtype {dtype} is not in the machine's byte order")
    return _dtypes.normalise(dtype)


def _record_dtype(description: Sequence[tuple[Any, ...]]) -> DType:
    """The inverse of `dtype.descr`, which np.dtype is not: it would make fields of the padding."""
    from numpy.lib.format import descr_to_dtype

    dtype: DType = descr_to_dtype(list(description))
    return dtype


def _locate(address: int) -> tuple[Device, int]:
    prepare_library()
    device, memory = ffi.new("hk_device **"), ffi.new("hk_memory_kind *")
    status = lib.hk_memory_locate(address, device, memory)
    handle = own("device", device[0])
    check(status)
    return device_of(handle), memory[0]
