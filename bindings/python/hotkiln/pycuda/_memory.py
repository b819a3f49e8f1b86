"""Device memory, and the things that stand for a pointer to it."""

from __future__ import annotations

import gc
import operator
import os
from typing import Any, NoReturn

from .._arguments import pack_pointer
from .._dtypes import HostArray
from .._ffi import CData, create, ffi, integer, lib
from ._context import current_device, likely_device
from ._errors import LogicError, attempt, check

PITCH_ALIGNMENT = 512


class PointerHolderBase:
    """Subclass it and define get_pointer, and the object goes wherever a device pointer does."""

    __slots__ = ()

    def get_pointer(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define get_pointer")

    def __int__(self) -> int:
        return int(self.get_pointer())

    __index__ = __int__

    def as_buffer(self, size: int, offset: int = 0) -> memoryview:
        """The address as a buffer, for libraries that take device memory so, such as MPI."""
        return memoryview(ffi.buffer(ffi.cast("char *", int(self) + offset), size))


class DeviceAllocation(PointerHolderBase):
    """Device memory, which is freed with the object."""

    _address: int
    _argument: bytes  # for a launch's quick path; empty once it is freed
    _buffer: CData  # None once it is freed
    _size: int

    def __init__(self) -> None:
        raise TypeError("get a DeviceAllocation from mem_alloc")

    def _hold(self, buffer: CData, size: int) -> None:
        self._buffer, self._size = buffer, size
        self._address = lib.hk_buffer_address(buffer)
        # A launch is not told of the buffer: it would order streams that PyCUDA leaves apart.
        self._argument = pack_pointer(self._address, size)

    def __reduce__(self) -> NoReturn:
        raise TypeError("device memory cannot be pickled or copied: use from_device or memcpy_dtod")

    def get_pointer(self) -> int:
        return self._address

    __int__ = __index__ = get_pointer

    def free(self) -> None:
        if self._buffer is None:
            raise LogicError("this memory has been freed already")
        self._buffer, self._argument = None, b""


def allocate(size: int, kind: int = lib.HK_MEMORY_DEVICE) -> CData:
    """An hk_buffer in the order of the default stream, which every Stream follows."""
    stream = current_device().default_stream
    size = integer(size, "the size", signed=False)
    return attempt(create, "buffer", lib.hk_buffer_create, stream._handle, kind, size)


def mem_alloc(bytes: int) -> DeviceAllocation:
    """Zeroed, as CUDA's fresh memory happens to be: programs come to rely on that."""
    allocation = DeviceAllocation.__new__(DeviceAllocation)
    allocation._hold(allocate(bytes), operator.index(bytes))
    if os.environ.get("HOTKILN_CHECKED") != "1":  # which can report reads of unwritten memory
        stream = current_device().default_stream._handle
        check(lib.hk_buffer_fill(stream, allocation._buffer, 0, 0, allocation._size))
    return allocation


def mem_alloc_like(ary: HostArray) -> DeviceAllocation:
    return mem_alloc(ary.nbytes)


def mem_alloc_pitch(width: int, height: int, access_size: int) -> tuple[DeviceAllocation, int]:
    if access_size not in (4, 8, 16):
        raise LogicError(f"access_size must be 4, 8 or 16, not {access_size}")
    pitch = -(-integer(width, "width", signed=False) // PITCH_ALIGNMENT) * PITCH_ALIGNMENT
    return mem_alloc(pitch * integer(height, "height", signed=False)), pitch


def mem_get_info() -> tuple[int, int]:
    """Free and total bytes. What the pool holds for reuse counts as free."""
    stats = attempt(likely_device().memory_stats)
    return stats.free + max(stats.pool_reserved - stats.pool_used, 0), stats.total


def mem_get_address_range(pointer: Any) -> tuple[int, int]:
    """The start and size of the allocation that a pointer lies in."""
    address = address_of(pointer)
    # The call is rare, so it searches: a register of allocations would slow each of them.
    for each in [pointer] if isinstance(pointer, DeviceAllocation) else gc.get_objects():
        is_live = issubclass(type(each), DeviceAllocation) and getattr(each, "_buffer", None)
        if is_live and 0 <= address - each._address < each._size:
            return each._address, each._size
    raise LogicError(f"not found: the address {address:#x} is in no allocation")


def address_of(pointer: Any, size: int = 0) -> int:
    """Where a device pointer points. If its allocation is known, that must have `size` bytes."""
    if isinstance(pointer, DeviceAllocation):
        if pointer._buffer is None:
            raise LogicError("invalid argument: the device memory has been freed")
        if size > pointer._size:
            raise LogicError(
                f"invalid argument: {size} bytes do not fit in an allocation of {pointer._size}"
            )
        return pointer._address
    if hasattr(pointer, "gpudata"):
        return 0 if pointer.gpudata is None else address_of(pointer.gpudata, size)
    return integer(pointer, "a device pointer", signed=False)
