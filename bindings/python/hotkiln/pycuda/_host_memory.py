"""NumPy arrays in page-locked, aligned and managed memory. Each has its allocation as `base`."""

from __future__ import annotations

import math
import operator
import weakref
from typing import Any

import numpy as np

from .._creation import Shape, dimensions
from .._dtypes import DType, HostArray
from .._ffi import fetch, ffi, lib
from ._context import current_device
from ._errors import LogicError, attempt, check
from ._memory import DeviceAllocation, allocate


class HostPointer:
    """Host memory that a NumPy array can lie in."""

    __array_interface__: dict[str, Any]

    def __init__(self, address: int, owner: object) -> None:
        self._address, self._device_address, self._owner = address, address, owner

    def get_device_pointer(self) -> int:
        return self._device_address

    def free(self) -> None:
        """Frees it now. Its arrays must not be used again."""
        if self._owner is None:
            raise LogicError("this memory has been freed already")
        self._owner = None

    def _as_array(self, shape: list[int], dtype: DType, order: str) -> HostArray:
        strides = [dtype.itemsize * math.prod(shape[:axis]) for axis in range(len(shape))]
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(shape),
            "strides": tuple(strides) if order == "F" else None,
            "typestr": dtype.str,
            "descr": dtype if dtype.names else dtype.descr,  # a list would lose the padding
            "data": (self._address, False),
        }
        array = np.asarray(self)
        del self.__array_interface__  # or np.intp(allocation) would give the elements
        return array


class PagelockedHostAllocation(HostPointer):
    def __init__(self, size: int, flags: int) -> None:
        buffer = allocate(max(size, 1), lib.HK_MEMORY_PINNED)
        super().__init__(lib.hk_buffer_address(buffer), buffer)
        self._flags = flags

    def get_flags(self) -> int:
        return self._flags


class AlignedHostAllocation(HostPointer):
    def __init__(self, size: int, alignment: int) -> None:
        if operator.index(alignment) <= 0 or alignment & (alignment - 1):
            raise LogicError(f"alignment must be a power of two, not {alignment}")
        memory = np.empty(size + alignment, np.uint8)
        super().__init__(memory.ctypes.data + -memory.ctypes.data % alignment, memory)


class ManagedAllocation(HostPointer, DeviceAllocation):
    """It also goes wherever device memory does."""

    def __init__(self, size: int, flags: int) -> None:
        self._hold(allocate(max(size, 1), lib.HK_MEMORY_MANAGED), size)
        super().__init__(self._address, None)

    free = DeviceAllocation.free

    def attach(self, mem_flags: int, stream: object = None) -> None:
        """Has no effect: the memory stays visible to the host and to every stream."""


class RegisteredHostMemory(HostPointer):
    def __init__(self, ary: HostArray) -> None:
        super().__init__(ary.ctypes.data, ary)
        self.base = ary
        place = current_device()._handle, ffi.cast("void *", self._address)
        self._device_address = attempt(fetch, "uint64_t", lib.hk_address_pin, *place, ary.nbytes)
        self._unpin = weakref.finalize(self, _unpin, place, ary)
        self._unpin.atexit = False

    def unregister(self) -> None:
        if not self._unpin.alive:
            raise LogicError("this memory has been unregistered already")
        check(self._unpin() or lib.HK_OK)

    free = unregister


def _unpin(place: tuple[object, object], kept_until_now: HostArray) -> int:
    return int(lib.hk_address_unpin(*place))


def array_in(kind: Any, shape: Shape, dtype: Any, order: Any, setting: Any) -> HostArray:
    """An array in a new `kind(size, setting)`."""
    dtype = np.dtype(dtype)
    sizes = [*dimensions(shape), *dtype.shape]
    dtype = dtype.base
    if min(sizes, default=0) < 0 or dtype.hasobject:
        raise ValueError(f"there can be no such array of shape {tuple(sizes)} and dtype {dtype}")
    order = order or "C"
    if order not in ("C", "F", "c", "f"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    memory: HostPointer = kind(math.prod(sizes) * dtype.itemsize, setting)
    return memory._as_array(sizes, dtype, order.upper())


def order_of(array: Any) -> str:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def _zeroed(array: HostArray) -> HostArray:
    array[...] = np.zeros((), array.dtype)
    return array


def pagelocked_empty(shape: Shape, dtype: Any, order: str = "C", mem_flags: int = 0) -> HostArray:
    return array_in(PagelockedHostAllocation, shape, dtype, order, mem_flags)


def pagelocked_zeros(shape: Shape, dtype: Any, order: str = "C", mem_flags: int = 0) -> HostArray:
    return _zeroed(pagelocked_empty(shape, dtype, order, mem_flags))


def pagelocked_empty_like(array: Any, mem_flags: int = 0) -> HostArray:
    return pagelocked_empty(array.shape, array.dtype, order_of(array), mem_flags)


def pagelocked_zeros_like(array: Any, mem_flags: int = 0) -> HostArray:
    return _zeroed(pagelocked_empty_like(array, mem_flags))


def aligned_empty(shape: Shape, dtype: Any, order: str = "C", alignment: int = 4096) -> HostArray:
    return array_in(AlignedHostAllocation, shape, dtype, order, alignment)


def aligned_zeros(shape: Shape, dtype: Any, order: str = "C", alignment: int = 4096) -> HostArray:
    return _zeroed(aligned_empty(shape, dtype, order, alignment))


def aligned_empty_like(array: Any, alignment: int = 4096) -> HostArray:
    return aligned_empty(array.shape, array.dtype, order_of(array), alignment)


def aligned_zeros_like(array: Any, alignment: int = 4096) -> HostArray:
    return _zeroed(aligned_empty_like(array, alignment))


def managed_empty(shape: Shape, dtype: Any, order: str = "C", mem_flags: int = 0) -> HostArray:
    return array_in(ManagedAllocation, shape, dtype, order, mem_flags)


def managed_zeros(shape: Shape, dtype: Any, order: str = "C", mem_flags: int = 0) -> HostArray:
    return _zeroed(managed_empty(shape, dtype, order, mem_flags))


def managed_empty_like(array: Any, mem_flags: int = 0) -> HostArray:
    return managed_empty(array.shape, array.dtype, order_of(array), mem_flags)


def managed_zeros_like(array: Any, mem_flags: int = 0) -> HostArray:
    return _zeroed(managed_empty_like(array, mem_flags))


def register_host_memory(ary: HostArray, flags: int = 0) -> HostArray:
    """A view of `ary`, which is page-locked while the view lives."""
    if not ary.flags.forc:
        raise ValueError("only a contiguous array can be page-locked")
    view = RegisteredHostMemory(ary)._as_array(list(ary.shape), ary.dtype, order_of(ary))
    if not ary.flags.writeable:
        view.flags.writeable = False
    return view


def allocation_under(array: HostArray) -> object:
    """What owns the memory of an array or of a view of it."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return owner
