"""Devices, streams and events, and which of them are current in a thread."""

from __future__ import annotations

import threading
from typing import Any, TypeAlias

from . import _display
from ._ffi import (
    CData,
    CField,
    ProcessLocal,
    address_of,
    check,
    create,
    decode,
    encode,
    fetch,
    integer,
    lib,
    new_struct,
    prepare_library,
)
from ._record import Record

DeviceLike: TypeAlias = "Device | str | None"


class _Entered(threading.local):
    """What this thread's `with` blocks have made current, innermost last."""

    def __init__(self) -> None:
        self.devices: list[Device] = []
        self.outer_streams: list[Stream] = []


class CurrentStream(threading.local):
    """Each device has one, so that a launch finds its stream in a single look-up."""

    def __init__(self, default: Stream) -> None:
        self.stream = default


_entered = _Entered()
_opened: dict[CData, Device] = {}
CURRENT_STREAMS: dict[int, CurrentStream] = {}  # by a device's address, for the glue
_by_id: dict[bytes, Device] = {}
_default_device: Device | None = None


class MemoryStats(Record):
    """Bytes on the whole device, and in hotkiln's pool."""

    free: int
    total: int
    pool_used: int
    pool_peak: int
    pool_reserved: int
    pool_limit: int | None


class Device:
    """A GPU or a CPU device: "gpu", "gpu:N", "cpu" or "cpu:N". With no id, the current one.

    `with device:` makes it current in this thread. One id always gives the same object.
    """

    __slots__ = ("_current", "_default_stream", "_handle", "_properties")
    _handle: CData
    _properties: CData
    _default_stream: Stream
    _current: CurrentStream

    def __new__(cls, id: DeviceLike = None) -> Device:
        if id is None:
            return _entered.devices[-1] if _entered.devices else _default_device or _open_default()
        if isinstance(id, Device):
            return id
        encoded = encode(id, "a device's id")
        if encoded not in _by_id:
            prepare_library()
            _by_id[encoded] = device_of(create("device", lib.hk_device_open, encoded))
        return _by_id[encoded]

    def __enter__(self) -> Device:
        _entered.devices.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.devices.pop()

    def __repr__(self) -> str:
        return f"<hotkiln.Device {self.id}: {self.name}>"

    def _repr_html_(self) -> str:
        return _display.device_html(self)

    def __str__(self) -> str:
        return self.id

    def __reduce__(self) -> tuple[type[Device], tuple[str]]:
        return Device, (self.id,)

    @property
    def id(self) -> str:
        """Such as "gpu:0"."""
        return decode(self._properties.id)

    @property
    def name(self) -> str:
        return decode(self._properties.name)

    @property
    def kind(self) -> str:
        """Either "gpu" or "cpu"."""
        return "gpu" if self._properties.kind == lib.HK_DEVICE_GPU else "cpu"

    ordinal = CField[int]()
    sm = CField[int]()
    hardware_sm = CField[int]()
    driver_version = CField[int]()
    multiprocessors = CField[int]()
    max_threads_per_block = CField[int]()
    max_threads_per_multiprocessor = CField[int]()
    max_block = CField[tuple[int, int, int]]()
    max_grid = CField[tuple[int, int, int]]()
    total_memory = CField[int]()
    l2_cache_size = CField[int]()
    max_shared_per_block = CField[int]()
    shared_per_multiprocessor = CField[int]()
    memory_pools = CField[bool]()
    managed_memory = CField[bool]()
    cooperative_launch = CField[bool]()

    @property
    def default_stream(self) -> Stream:
        """CUDA's legacy default stream, which PyTorch and CuPy also start on."""
        return self._default_stream

    @property
    def current_stream(self) -> Stream:
        """The stream that this thread's work on the device goes to."""
        return self._current.stream

    def attribute(self, number: int) -> int:
        """Any attribute, by its number in CUDA's CUdevice_attribute."""
        number = integer(number, "an attribute's number", bits=32)
        return int(fetch("int32_t", lib.hk_device_attribute, self._handle, number))

    def synchronize(self) -> None:
        """Waits for all work on the device."""
        check(lib.hk_device_synchronize(self._handle))

    def make_current(self) -> None:
        """Makes the primary context this thread's CUDA context, for libraries that expect one."""
        check(lib.hk_device_make_current(self._handle))

    def memory_stats(self) -> MemoryStats:
        stats = new_struct("hk_memory_stats")
        check(lib.hk_memory_get_stats(self._handle, stats))
        return MemoryStats._from_struct(stats, pool_limit=stats.pool_limit or None)

    def set_pool_limit(self, limit: int | None) -> None:
        """Caps the bytes in live arrays. None removes the cap."""
        if limit is not None and integer(limit, "the limit") <= 0:
            raise ValueError("the limit must be a positive number of bytes, or None for no limit")
        check(lib.hk_pool_set_limit(self._handle, limit or 0))

    def trim_pool(self) -> None:
        """Waits for the device, then gives the pool's unused memory back to the driver."""
        check(lib.hk_pool_trim(self._handle))


def device_of(handle: CData) -> Device:
    """The one Device for a C handle, which may be borrowed."""
    if handle in _opened:
        return _opened[handle]
    device = object.__new__(Device)
    device._properties = lib.hk_device_get_properties(handle)
    device._default_stream = Stream._adopt(create("stream", lib.hk_stream_default, handle), device)
    device._current = CurrentStream(device._default_stream)
    device._handle = lib.hk_device_retain(handle)  # for the life of the process
    device = _opened.setdefault(device._handle, device)
    CURRENT_STREAMS[address_of(handle)] = device._current
    return device


def _open_default() -> Device:
    global _default_device
    prepare_library()
    _default_device = device_of(create("device", lib.hk_device_open_default, True))
    return _default_device


def devices() -> list[Device]:
    """Every GPU, then every CPU device."""
    prepare_library()
    return [
        Device(f"{prefix}:{ordinal}")
        for prefix, kind in (("gpu", lib.HK_DEVICE_GPU), ("cpu", lib.HK_DEVICE_CPU))
        for ordinal in range(fetch("int32_t", lib.hk_device_count, kind))
    ]


def synchronize() -> None:
    """Waits for all work on the current device."""
    Device().synchronize()


class Stream(ProcessLocal):
    """A queue of work that runs independently of the device's other streams.

    `with stream:` makes it and its device current in this thread. Leaving the block does not wait.
    """

    __slots__ = ("_address", "_device", "_handle", "_owner")

    def __init__(self, *, device: DeviceLike = None) -> None:
        self._device = Device(device)
        self._handle = create("stream", lib.hk_stream_create, self._device._handle)
        self._address = address_of(self._handle)
        self._owner: object = None

    @classmethod
    def _adopt(cls, handle: CData, device: Device, owner: object = None) -> Stream:
        stream = cls.__new__(cls)
        stream._handle, stream._device, stream._owner = handle, device, owner
        stream._address = address_of(handle)
        return stream

    @classmethod
    def wrap(cls, stream: Any, *, device: DeviceLike = None) -> Stream:
        """Uses a stream of PyTorch or CuPy, an object with `__cuda_stream__`, or a CUstream.

        A stream object is kept alive. A CUstream must outlive the result.
        """
        if isinstance(stream, Stream):
            return stream
        device = Device(device)
        native = _native_stream(stream)
        return cls._adopt(
            create("stream", lib.hk_stream_wrap, device._handle, native), device, stream
        )

    def __enter__(self) -> Stream:
        _entered.outer_streams.append(self._device._current.stream)
        _entered.devices.append(self._device)
        self._device._current.stream = self
        return self

    def __exit__(self, *exception: object) -> None:
        self._device._current.stream = _entered.outer_streams.pop()
        _entered.devices.pop()

    def __repr__(self) -> str:
        return f"<hotkiln.Stream {self.native:#x} on {self._device}>"

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native

    @property
    def device(self) -> Device:
        return self._device

    @property
    def native(self) -> int:
        """The CUstream; 0 for the default stream."""
        return int(lib.hk_stream_native(self._handle))

    def synchronize(self) -> None:
        """Waits for all work on the stream."""
        check(lib.hk_stream_synchronize(self._handle))

    def query(self) -> bool:
        """Whether all work on the stream is done."""
        return bool(fetch("bool", lib.hk_stream_query, self._handle))

    def wait(self, other: Event | Stream) -> None:
        """Makes later work wait for an event, or for all that is now on another stream."""
        if isinstance(other, Event):
            check(lib.hk_stream_wait_event(self._handle, other._handle))
        elif isinstance(other, Stream):
            check(lib.hk_stream_wait_stream(self._handle, other._handle))
        else:
            raise TypeError(
                f"a stream waits for an Event or a Stream, not {type(other).__name__}; "
                "Stream.wrap takes another library's stream"
            )


def _native_stream(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        stream = stream.__cuda_stream__()[1]
    elif hasattr(stream, "cuda_stream"):  # older PyTorch
        stream = stream.cuda_stream
    elif hasattr(stream, "ptr") and hasattr(stream, "wait_event"):  # older CuPy
        stream = stream.ptr
    return integer(stream, "a stream that is no stream object", signed=False)


def stream_argument(stream: object, device: Device) -> Stream:
    """What `stream=` means. Only Stream.wrap takes an integer, which nothing can check."""
    if stream is None:
        return device._current.stream
    if hasattr(stream, "__index__") or isinstance(stream, (str, float)):
        raise TypeError(
            f"stream must be a stream object, not {type(stream).__name__}; "
            "Stream.wrap makes one from a CUstream"
        )
    return Stream.wrap(stream, device=device)


class Event(ProcessLocal):
    """A point in a stream, to wait for or to time. `timing=False` makes it a little cheaper."""

    __slots__ = ("_device", "_handle")

    def __init__(self, *, timing: bool = True, device: DeviceLike = None) -> None:
        self._device = Device(device)
        self._handle = create("event", lib.hk_event_create, self._device._handle, bool(timing))

    def __repr__(self) -> str:
        return f"<hotkiln.Event on {self._device}>"

    @property
    def device(self) -> Device:
        return self._device

    def record(self, stream: object = None) -> Event:
        """Marks the present end of `stream`, or of the current one. Returns the event."""
        check(lib.hk_event_record(self._handle, stream_argument(stream, self._device)._handle))
        return self

    def synchronize(self) -> None:
        """Waits for the work before the mark."""
        check(lib.hk_event_synchronize(self._handle))

    def query(self) -> bool:
        """Whether the work before the mark is done."""
        return bool(fetch("bool", lib.hk_event_query, self._handle))

    def elapsed_ms(self, end: Event) -> float:
        """Waits for both events, and gives the milliseconds from this one to `end`."""
        if not isinstance(end, Event):
            raise TypeError(f"end must be an Event, not {type(end).__name__}")
        return float(fetch("double", lib.hk_event_elapsed_ms, self._handle, end._handle))
