"""Streams and events."""

from __future__ import annotations

import hotkiln as hk

from .._ffi import create, lib
from ._constants import event_flags
from ._context import current_device, likely_device
from ._errors import attempt, check
from ._unsupported import refuse_ipc


class Stream:
    """A queue of work. Whatever the flags, it is ordered with the default stream, on which memory
    is allocated and freed."""

    def __init__(self, flags: int = 0) -> None:
        device = current_device()
        handle = attempt(create, "stream", lib.hk_stream_create_blocking, device._handle)
        self._stream = hk.Stream._adopt(handle, device)

    @property
    def handle(self) -> int:
        """The CUstream."""
        return self._stream.native

    def __cuda_stream__(self) -> tuple[int, int]:
        return self._stream.__cuda_stream__()

    def synchronize(self) -> None:
        check(lib.hk_stream_synchronize(self._stream._handle))

    def is_done(self) -> bool:
        return attempt(self._stream.query)

    def wait_for_event(self, evt: Event) -> None:
        attempt(self._stream.wait, evt._event)


def stream_of(stream: object, device: hk.Device | None = None) -> hk.Stream:
    """What a `stream` argument means. None is the default stream of `device`, or the context's."""
    if stream is None:
        return (device or likely_device()).default_stream
    if isinstance(stream, Stream):
        return stream._stream
    raise TypeError(f"stream must be a pycuda.driver.Stream or None, not {type(stream).__name__}")


class Event:
    """A point in a stream, to wait for or to time."""

    def __init__(self, flags: int = 0) -> None:
        timing = not flags & event_flags.DISABLE_TIMING
        self._event = attempt(hk.Event, timing=timing, device=current_device())

    @property
    def handle(self) -> int:
        """The CUevent."""
        return int(lib.hk_event_native(self._event._handle))

    def record(self, stream: Stream | None = None) -> Event:
        queue = stream_of(stream, self._event.device)
        check(lib.hk_event_record(self._event._handle, queue._handle))
        return self

    def synchronize(self) -> Event:
        check(lib.hk_event_synchronize(self._event._handle))
        return self

    def query(self) -> bool:
        return attempt(self._event.query)

    def time_till(self, event: Event) -> float:
        """Milliseconds. It waits for both events."""
        return attempt(self._event.elapsed_ms, event._event)

    def time_since(self, event: Event) -> float:
        return event.time_till(self)

    ipc_handle = from_ipc_handle = staticmethod(refuse_ipc)
