"""The memcpy and memset families."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._creation import Shape
from .._dtypes import HostArray
from .._ffi import CData, ffi, integer, lib
from .._ffi import address_of as address_in
from ._errors import LogicError, check
from ._host_memory import order_of
from ._memory import DeviceAllocation, address_of, mem_alloc
from ._streams import Stream, stream_of
from ._unsupported import refuse_textures


def host_bytes(buffer: Any, *, writable: bool = False) -> CData:
    """The bytes of a contiguous buffer, in the order that they have in memory."""
    if isinstance(buffer, np.ndarray) and not buffer.flags.c_contiguous:
        if not buffer.flags.f_contiguous:
            raise ValueError("ndarray is not contiguous: np.ascontiguousarray makes a copy that is")
        buffer = buffer.T
    return ffi.from_buffer(buffer, require_writable=writable)


def _wait() -> None:
    check(lib.hk_stream_synchronize(stream_of(None)._handle))


def _count(value: Any, what: str) -> int:
    return integer(value, what, signed=False)


def memcpy_htod_async(dest: Any, src: Any, stream: Stream | None = None) -> None:
    data = host_bytes(src)
    size = len(data)
    check(lib.hk_address_upload(stream_of(stream)._handle, address_of(dest, size), data, size))


def memcpy_dtoh_async(dest: Any, src: Any, stream: Stream | None = None) -> None:
    data = host_bytes(dest, writable=True)
    size = len(data)
    check(lib.hk_address_download(stream_of(stream)._handle, address_of(src, size), size, data))


def memcpy_dtod_async(dest: Any, src: Any, size: int, stream: Stream | None = None) -> None:
    size = _count(size, "size")
    ends = address_of(dest, size), address_of(src, size)
    check(lib.hk_address_copy(stream_of(stream)._handle, *ends, size))


def memcpy_htod(dest: Any, src: Any) -> None:
    memcpy_htod_async(dest, src)
    _wait()


def memcpy_dtoh(dest: Any, src: Any) -> None:
    memcpy_dtoh_async(dest, src)
    _wait()


def memcpy_dtod(dest: Any, src: Any, size: int) -> None:
    memcpy_dtod_async(dest, src, size)


def memcpy_peer_async(
    dest: Any,
    src: Any,
    size: int,
    dest_context: Any = None,
    src_context: Any = None,
    stream: Stream | None = None,
) -> None:
    memcpy_dtod_async(dest, src, size, stream)


def memcpy_peer(
    dest: Any, src: Any, size: int, dest_context: Any = None, src_context: Any = None
) -> None:
    """Follows the earlier work of both contexts, and waits."""
    for context in filter(None, (dest_context, src_context)):
        check(lib.hk_device_synchronize(context._device._handle))
    memcpy_dtod_async(dest, src, size)
    _wait()


def to_device(bf_obj: Any) -> DeviceAllocation:
    allocation = mem_alloc(len(host_bytes(bf_obj)))
    memcpy_htod(allocation, bf_obj)
    return allocation


def from_device(devptr: Any, shape: Shape, dtype: Any, order: Any = "C") -> HostArray:
    array = np.empty(shape, dtype, order)  # type: ignore[arg-type]
    memcpy_dtoh(array, devptr)
    return array


def from_device_like(devptr: Any, other_ary: Any) -> HostArray:
    return from_device(devptr, other_ary.shape, other_ary.dtype, order_of(other_ary))


def _memset_family(element_size: int) -> tuple[Any, Any]:
    """The functions for one row and for several. None of CUDA's waits, so each is also _async."""

    def memset_rows(
        dest: Any, pitch: int, data: int, width: int, height: int, stream: Stream | None = None
    ) -> None:
        pitch, width, height = (_count(size, "a size") for size in (pitch, width, height))
        value = operator.index(data) % 256**element_size
        address = address_of(dest, height and pitch * (height - 1) + width * element_size)
        queue = stream_of(stream)._handle
        check(lib.hk_address_fill(queue, address, pitch, value, element_size, width, height))

    def memset(dest: Any, data: int, size: int, stream: Stream | None = None) -> None:
        """`size` counts elements."""
        memset_rows(dest, 0, data, size, 1, stream)

    return memset, memset_rows


memset_d8, memset_d2d8 = memset_d8_async, memset_d2d8_async = _memset_family(1)
memset_d16, memset_d2d16 = memset_d16_async, memset_d2d16_async = _memset_family(2)
memset_d32, memset_d2d32 = memset_d32_async, memset_d2d32_async = _memset_family(4)


class Memcpy2D:
    """A copy of `height` rows. Set its attributes and both ends, then call it."""

    src_x_in_bytes = src_y = src_z = src_pitch = src_height = 0
    dst_x_in_bytes = dst_y = dst_z = dst_pitch = dst_height = 0
    width_in_bytes = height = 0
    depth = 1

    def __init__(self) -> None:
        self._ends: dict[str, Any] = {}

    def set_src_host(self, buffer: Any) -> None:
        self._ends["src"] = host_bytes(buffer)

    def set_dst_host(self, buffer: Any) -> None:
        self._ends["dst"] = host_bytes(buffer, writable=True)

    def set_src_device(self, devptr: Any) -> None:
        self._ends["src"] = devptr

    def set_dst_device(self, devptr: Any) -> None:
        self._ends["dst"] = devptr

    src_device = property(lambda self: address_of(self._ends.get("src", 0)), set_src_device)
    dst_device = property(lambda self: address_of(self._ends.get("dst", 0)), set_dst_device)

    set_src_unified, set_dst_unified = set_src_host, set_dst_host
    set_src_array = set_dst_array = staticmethod(refuse_textures)

    def _sizes(self, *names: str) -> list[int]:
        return [_count(getattr(self, name), name) for name in names]

    def _rows(self, side: str, width: int, height: int, depth: int) -> CData:
        if side not in self._ends:
            raise LogicError(f"invalid argument: call set_{side}_host or set_{side}_device first")
        names = "x_in_bytes", "y", "z", "pitch", "height"
        x, y, z, pitch, rows = self._sizes(*(f"{side}_{name}" for name in names))
        pitch, rows = pitch or x + width, rows or y + height  # as CUDA takes a 0
        offset = (z * rows + y) * pitch + x
        size = offset + ((depth - 1) * rows + height - 1) * pitch + width
        end = self._ends[side]
        on_host = isinstance(end, ffi.CData)
        if on_host and size > len(end):
            raise LogicError(f"invalid argument: {size} bytes do not fit in a buffer of {len(end)}")
        address = address_in(end) if on_host else address_of(end, size)
        return ffi.new("hk_rows *", (address + offset, pitch, rows, on_host))

    def __call__(self, stream: Stream | bool | None = None, *, aligned: bool = True) -> None:
        """Queues the copy on `stream`, or with none waits for it. Any alignment works."""
        if isinstance(stream, int):  # `aligned`, by position
            stream = None
        extents = self._sizes("width_in_bytes", "height", "depth")
        if all(extents):
            ends = self._rows("dst", *extents), self._rows("src", *extents)
            check(lib.hk_address_copy_rows(stream_of(stream)._handle, *ends, *extents))
        if stream is None:
            _wait()


class Memcpy3D(Memcpy2D):
    """A copy of `depth` slices of rows."""

    depth = 0


class Memcpy3DPeer(Memcpy3D):
    """An address tells its device, so the contexts are not needed."""

    def set_src_context(self, ctx: object) -> None: ...

    def set_dst_context(self, ctx: object) -> None: ...
