"""Work that is captured once and replayed by one call."""

from __future__ import annotations

import warnings

from ._device import Device, DeviceLike, Stream, stream_argument
from ._ffi import CData, ProcessLocal, check, create, ffi, lib


class Graph(ProcessLocal):
    """`with Graph() as graph:` records this thread's launches and array operations in place of
    running them. `graph.replay()` then queues them all, on the same arrays."""

    __slots__ = ("_device", "_handle", "_stream")

    def __init__(self, *, device: DeviceLike = None) -> None:
        self._device = Device(device)
        self._handle: CData = None
        self._stream: Stream | None = None

    def __enter__(self) -> Graph:
        if self._handle is not None or self._stream is not None:
            raise ValueError("a Graph captures once: make a new one")
        stream = self._device.current_stream
        if not stream.native or lib.hk_stream_is_capturing(stream._handle):
            stream = Stream(device=self._device)  # other threads share the default one
        check(lib.hk_stream_begin_capture(stream._handle))
        self._stream = stream.__enter__()
        return self

    def __exit__(self, kind: type | None, *exception: object) -> None:
        stream, self._stream = self._stream, None
        assert stream is not None
        stream.__exit__()
        if kind is None:
            self._handle = create("graph", lib.hk_stream_end_capture, stream._handle)
            if not self.step_count:
                message = "the graph is empty: work with another stream= runs at once"
                warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            lib.hk_stream_end_capture(stream._handle, ffi.NULL)

    def __repr__(self) -> str:
        return f"<hotkiln.Graph of {self.step_count} steps on {self._device}>"

    @property
    def device(self) -> Device:
        return self._device

    @property
    def step_count(self) -> int:
        """Its launches, copies and fills."""
        return int(lib.hk_graph_step_count(self._handle or ffi.NULL))

    def replay(self, *, stream: object = None) -> None:
        """Queues the work on `stream`, or on the current one."""
        if self._handle is None:
            raise ValueError("the graph is not captured yet: finish a `with graph:` block first")
        queue = stream_argument(stream, self._device)
        check(lib.hk_graph_replay(self._handle, queue._handle))
