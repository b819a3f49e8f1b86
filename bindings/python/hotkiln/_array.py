"""The array class, and moving its data to and from the host."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, Generic, cast

import numpy as np

from . import _dtypes
from ._device import CURRENT_STREAMS, Device, Stream, device_of
from ._dtypes import CODES, DTYPES, DType, HostArray, bfloat16, is_record, name_of
from ._export import Exporter
from ._ffi import CData, T, address_of, check, create, ffi, lib, native, own
from ._host_values import HostValues, values_of
from ._methods import Methods
from ._native import ArrayOwner
from ._operators import Operators

MEMORY_KINDS = {
    "device": lib.HK_MEMORY_DEVICE,
    "pinned": lib.HK_MEMORY_PINNED,
    "managed": lib.HK_MEMORY_MANAGED,
}
_MEMORY_NAMES = {code: name for name, code in MEMORY_KINDS.items()}


class _Lazy(Generic[T]):
    """An attribute that is computed on first use. Many results are only ever given back to C."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self._name = compute.__name__

    def __get__(self, array: Any, owner: type | None = None) -> T:
        if array is None:
            return cast(T, self)
        value: T = array.__dict__.setdefault(self._name, self._compute(array))
        return value


class Array(ArrayOwner, Operators, Methods, HostValues, Exporter):
    """An n-dimensional array on a device. Make one with asarray, empty, zeros, ones or full."""

    __slots__ = ("__dict__", "__weakref__")

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make an Array with hotkiln.asarray, empty, zeros, ones or full")

    @_Lazy
    def _handle(self) -> CData:
        return own("array", lib.hk_array_retain(ffi.cast("hk_array *", self._pointer)))

    @_Lazy
    def _info(self) -> CData:
        return lib.hk_array_get_info(self._handle)

    @_Lazy
    def _device(self) -> Device:
        return device_of(self._info.device)

    @_Lazy
    def _dtype(self) -> DType:
        return DTYPES[self._info.dtype]

    @_Lazy
    def _ndim(self) -> int:
        """To the C library, an array of records is bytes with one more dimension."""
        return int(self._info.ndim) - is_record(self._dtype)

    @_Lazy
    def _argument(self) -> bytes:
        argument = lib.hk_arg_array(self._handle)
        if is_record(self._dtype):
            argument.dtype = lib.HK_VOID
            argument.layout = _dtypes.layout_of(self._dtype)
        return bytes(ffi.buffer(ffi.addressof(argument)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._info.shape[0 : self._ndim]) if self._ndim else ()

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return tuple(self._info.strides[0 : self._ndim]) if self._ndim else ()

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return self._ndim

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self._dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    @property
    def device(self) -> Device:
        return self._device

    @property
    def memory(self) -> str:
        """One of "device", "pinned" and "managed"."""
        return _MEMORY_NAMES[lib.hk_buffer_kind(self._info.buffer)]

    @property
    def address(self) -> int:
        """Of the first element. Work that uses it is not ordered with other work on the array."""
        return int(self._info.address)

    @property
    def contiguous(self) -> bool:
        """Whether the elements lie in C order with no gaps, as a kernel's pointer needs them."""
        return bool(self._info.contiguous)

    @property
    def read_only(self) -> bool:
        return bool(self._info.read_only)

    def __len__(self) -> int:
        if not self._ndim:
            raise TypeError("a 0-dimensional array has no len()")
        return int(self._info.shape[0])

    def numpy(self, *, out: HostArray | None = None, copy: bool = True) -> HostArray:
        """Waits for the array, and copies it to a new NumPy array or into `out`.

        `copy=False` gives a view instead, which only pinned and managed memory can.
        """
        if not copy:
            if out is not None:
                raise ValueError("out= needs a copy, so it cannot go with copy=False")
            return self._host_view()
        if out is None:
            out = np.empty(self.shape, self._dtype)
        else:
            self._check_output(out)
        stream = self._device._current.stream
        check(lib.hk_array_to_host(stream._handle, self._handle, out.nbytes, host_pointer(out)))
        return out

    def _check_output(self, out: HostArray) -> None:
        if not isinstance(out, np.ndarray) or out.dtype != self._dtype:
            raise TypeError(f"out must be a NumPy array of {name_of(self._dtype)}")
        if out.shape != self.shape:
            raise ValueError(f"out has the shape {out.shape}, and the array {self.shape}")
        if not (out.flags.c_contiguous and out.flags.writeable):
            raise ValueError("out must be writable, and contiguous in C order")

    def _host_view(self) -> HostArray:
        if self.memory == "device":
            raise ValueError(
                "the host cannot see device memory without a copy: "
                "make the array with memory='pinned' or memory='managed'"
            )
        check(lib.hk_buffer_synchronize(self._info.buffer))
        if self.size == 0:
            return np.empty(self.shape, self._dtype)
        return np.asarray(_HostView(self)).view(self._dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        if dtype is None or np.dtype(dtype) == self._dtype:
            return self.numpy(copy=copy is not False)
        if copy is False:
            raise ValueError("a change of dtype needs a copy")
        return values_of(self).astype(dtype, copy=False)

    def copy(self) -> Array:
        """A contiguous, writable copy in device memory."""
        return self.astype(self._dtype)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        from ._pickling import reduce_array  # that module needs this one

        return reduce_array(self)

    def astype(self, dtype: Any, *, copy: bool = True) -> Array:
        """Converts as NumPy does. With `copy=False`, an array of that dtype is not copied."""
        dtype = _dtypes.normalise(dtype)
        if dtype == self._dtype and not copy:
            return self
        require_convertible(self._dtype, dtype)
        stream = self._device._current.stream
        code = CODES.get(dtype, lib.HK_UINT8)
        return make_array(dtype, lib.hk_array_astype, stream._handle, self._handle, code, True)

    def assign(self, source: Any) -> None:
        """Overwrites the elements, converting as astype does.

        `source` is a device array of the same shape, or host data that broadcasts to it.
        """
        from ._interop import Borrowed  # that module needs this one

        if self.read_only:
            raise ValueError("the array is read-only: copy() gives a writable one")
        stream = self._device._current.stream
        with Borrowed(stream) as borrowed:
            source = borrowed.take(source)
            if not isinstance(source, Array):
                host = np.broadcast_to(host_data(source, self._dtype), self.shape)
                if self.contiguous and host.dtype == self._dtype and host.flags.c_contiguous:
                    self._upload(stream, host)
                    return
                source = upload(stream, host)
            require_convertible(source._dtype, self._dtype)
            if is_record(self._dtype) and source.shape != self.shape:  # C would add their bytes
                raise ValueError(f"cannot assign records of shape {source.shape} to {self.shape}")
            check(lib.hk_array_assign(stream._handle, self._handle, source._handle))

    def _upload(self, stream: Stream, host: HostArray) -> None:
        buffer = self._info.buffer
        offset = self._info.address - lib.hk_buffer_address(buffer)
        check(lib.hk_buffer_upload(stream._handle, buffer, offset, host_pointer(host), host.nbytes))


native.attach_arrays(Array, _dtypes.SCALAR_CODES, CURRENT_STREAMS, check)


class _HostView:
    """Shows NumPy an array's memory as opaque elements, and keeps the array alive for it."""

    def __init__(self, array: Array) -> None:
        self._array = array
        self.__array_interface__ = {
            "version": 3,
            "shape": array.shape,
            "strides": array.strides,
            "typestr": f"|V{array.itemsize}",
            "data": (array.address, array.read_only),
        }


def adopt(handle: CData, dtype: DType | None = None) -> Array:
    """The Array for a handle that has its finaliser. Only records need `dtype`."""
    holds_records = dtype is not None and is_record(dtype)
    array: Array = native.wrap_array(address_of(handle), holds_records)
    array.__dict__["_handle"] = handle
    if holds_records:
        array.__dict__["_dtype"] = dtype
    return array


def make_array(dtype: DType, function: Callable[..., int], *args: object) -> Array:
    return adopt(create("array", function, *args), dtype)


def describe(
    dtype: DType, shape: Sequence[int], strides: Sequence[int] | None = None
) -> tuple[int, int, Sequence[int], CData]:
    """The dtype, ndim, shape and strides parameters of the C functions."""
    if is_record(dtype):
        shape = (*shape, dtype.itemsize)
        strides = None if strides is None else (*strides, 1)
    return CODES.get(dtype, lib.HK_UINT8), len(shape), shape, strides or ffi.NULL


def require_convertible(source: DType, target: DType) -> None:
    if source != target and (is_record(source) or is_record(target)):
        raise TypeError(f"cannot convert {name_of(source)} to {name_of(target)} on the device")


def refuse_masked(source: object) -> None:
    if "numpy.ma" in sys.modules and isinstance(source, np.ma.MaskedArray):  # slow to import
        raise TypeError("a masked array would lose its mask: pass array.filled(value)")


def host_pointer(host: HostArray) -> CData:
    return ffi.cast("void *", host.__array_interface__["data"][0])


def host_data(source: Any, dtype: DType | None = None) -> HostArray:
    """`source` as a NumPy array that the device can take.

    It has `dtype`, unless the conversion is from or to bfloat16, which only the device can do.
    """
    refuse_masked(source)
    if hasattr(source, "dtype") or dtype is None or dtype == bfloat16:
        host: HostArray = np.asarray(source)
    else:
        host = np.asarray(source, dtype)
    if _dtypes.is_foreign_bfloat16(host.dtype):
        return host.view(bfloat16)
    if dtype is None or bfloat16 in (dtype, host.dtype):
        dtype = _dtypes.normalise(host.dtype)
    return host.astype(dtype, copy=False)


def upload(stream: Stream, host: HostArray) -> Array:
    """A device copy of what host_data returned."""
    layout = describe(host.dtype, host.shape, host.strides)
    return make_array(
        host.dtype, lib.hk_array_from_host, stream._handle, host_pointer(host), *layout
    )
