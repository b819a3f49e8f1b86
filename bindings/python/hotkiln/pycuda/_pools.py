"""Pools that keep freed blocks for requests of about the same size."""

from __future__ import annotations

import operator
from typing import Any

from .._creation import Shape
from .._dtypes import HostArray
from .._ffi import CData, integer, lib
from ._arguments import quick
from ._errors import MemoryError
from ._host_memory import HostPointer, array_in
from ._memory import DeviceAllocation, allocate

__all__ = [
    "DeviceMemoryPool",
    "PageLockedAllocator",
    "PageLockedMemoryPool",
    "PooledDeviceAllocation",
    "PooledHostAllocation",
    "bitlog2",
]

_STEPS = 16  # of size from one power of two to the next


def bitlog2(number: int) -> int:
    return max(operator.index(number).bit_length() - 1, 0)


class _Lease:
    """A block in use, which goes back to its pool with this object."""

    def __init__(self, pool: _Pool, buffer: CData, size: int) -> None:
        self.pool, self.buffer, self.size = pool, buffer, size
        pool._active[id(self)] = size

    def __del__(self) -> None:
        del self.pool._active[id(self)]
        if self.pool._is_holding:
            self.pool._held.setdefault(self.pool.bin_number(self.size), []).append(self.buffer)


class _Pool:
    _kind: int

    def __init__(self, allocator: object = None) -> None:
        # Each change is one operation on a list or dict, so finalisers and threads need no lock.
        self._held: dict[int, list[CData]] = {}
        self._active: dict[int, int] = {}
        self._is_holding = True

    @staticmethod
    def bin_number(size: int) -> int:
        shift = max(bitlog2(size) - bitlog2(_STEPS), 0)
        return shift * _STEPS + max(size >> shift, 1)

    @staticmethod
    def alloc_size(bin_number: int) -> int:
        """The largest size in that bin."""
        shift = max(bin_number // _STEPS - 1, 0)
        return (bin_number - shift * _STEPS + 1 << shift) - 1

    def _lease(self, size: int) -> _Lease:
        size = integer(size, "the size", signed=False)
        number = self.bin_number(size)
        try:
            return _Lease(self, self._held[number].pop(), size)
        except LookupError:
            pass
        block_size = self.alloc_size(number)
        try:
            return _Lease(self, allocate(block_size, self._kind), size)
        except MemoryError:
            self.free_held()
        return _Lease(self, allocate(block_size, self._kind), size)

    @property
    def held_blocks(self) -> int:
        return sum(map(len, list(self._held.values())))

    @property
    def active_blocks(self) -> int:
        return len(self._active)

    @property
    def active_bytes(self) -> int:
        return sum(list(self._active.values()))

    @property
    def managed_bytes(self) -> int:
        active = [self.alloc_size(self.bin_number(size)) for size in list(self._active.values())]
        held = [self.alloc_size(number) * len(each) for number, each in list(self._held.items())]
        return sum(active + held)

    def free_held(self) -> None:
        self._held = {}

    def stop_holding(self) -> None:
        self._is_holding = False
        self.free_held()


class PooledDeviceAllocation(DeviceAllocation):
    _lease: _Lease | None

    def __len__(self) -> int:
        return self._size

    def free(self) -> None:
        super().free()
        self._lease = None


quick(PooledDeviceAllocation)


class DeviceMemoryPool(_Pool):
    _kind = lib.HK_MEMORY_DEVICE

    def allocate(self, size: int) -> PooledDeviceAllocation:
        allocation = PooledDeviceAllocation.__new__(PooledDeviceAllocation)
        allocation._lease = lease = self._lease(size)
        allocation._hold(lease.buffer, lease.size)
        return allocation


class PooledHostAllocation(HostPointer):
    def __init__(self, size: int, pool: _Pool) -> None:
        lease = pool._lease(size)
        super().__init__(lib.hk_buffer_address(lease.buffer), lease)
        self._size = size

    def __len__(self) -> int:
        return self._size


class PageLockedAllocator:
    """All page-locked memory is portable and mapped, whatever the flags."""

    def __init__(self, flags: int = 0) -> None:
        self.flags = flags


class PageLockedMemoryPool(_Pool):
    _kind = lib.HK_MEMORY_PINNED

    def allocate(self, shape: Shape, dtype: Any, order: str = "C") -> HostArray:
        return array_in(PooledHostAllocation, shape, dtype, order, self)
