"""Timing work on the device, by events."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ._device import Device, DeviceLike, Event
from ._ffi import check, create, integer, lib
from ._record import Record

MOST_RUNS = 100_000
_AUTOMATIC_RUNS = range(3, 101)
_AUTOMATIC_MILLISECONDS = 50


def format_ms(milliseconds: float) -> str:
    unit, scale = ("us", 1e3) if milliseconds < 0.9995 else ("ms", 1)
    if milliseconds >= 999.5:
        unit, scale = "s", 1e-3
    return f"{milliseconds * scale:.3g} {unit}"


class Timing(Record):
    """The device's time for each run."""

    times_ms: tuple[float, ...]

    @property
    def median_ms(self) -> float:
        return float(np.median(self.times_ms))

    @property
    def min_ms(self) -> float:
        return min(self.times_ms)

    @property
    def max_ms(self) -> float:
        return max(self.times_ms)

    def __repr__(self) -> str:
        median, least, most = map(format_ms, (self.median_ms, self.min_ms, self.max_ms))
        return f"<hotkiln.Timing {median}: the median of {len(self.times_ms)}, {least} to {most}>"


def run_count(value: int, what: str, least: int) -> int:
    if not least <= integer(value, what) <= MOST_RUNS:
        raise ValueError(f"{what} must be from {least} to {MOST_RUNS}, not {value}")
    return value


def _evictor(device: Device) -> Callable[[], None]:
    """Writing twice the L2 cache's size leaves nothing else in it."""
    stream, size = device.current_stream._handle, 2 * device.l2_cache_size
    buffer = create("buffer", lib.hk_buffer_create, stream, lib.HK_MEMORY_DEVICE, size)
    return lambda: check(lib.hk_buffer_fill(stream, buffer, 0, 0, size))


def benchmark(
    work: Callable[[], object],
    *,
    warmup: int = 2,
    repeat: int | None = None,
    cold_l2: bool = False,
    setup: Callable[[], object] | None = None,
    device: DeviceLike = None,
) -> Timing:
    """Times what `work()` queues on the device's current stream, after `warmup` untimed runs.

    By default it runs 3 to 100 times, for about 50 ms. Before each run, outside its time, `setup()`
    is called, and then `cold_l2` empties the L2 cache.
    """
    if not callable(work):
        raise TypeError("work must be a function, such as lambda: kernel(x, grid=1, block=32)")
    if not (setup is None or callable(setup)):
        raise TypeError(f"setup must be a function, not {type(setup).__name__}")
    run_count(warmup, "warmup", 0)
    if repeat is not None:
        run_count(repeat, "repeat", 1)

    with Device(device) as device:
        preparations = [step for step in (setup, cold_l2 and _evictor(device)) if step]

        def measure(count: int) -> list[float]:
            # All runs are queued before the first wait, so that the device is idle less.
            spans = [(Event(), Event()) for _ in range(count)]
            for start, end in spans:
                for prepare in preparations:
                    prepare()
                start.record()
                work()
                end.record()
            return [start.elapsed_ms(end) for start, end in spans]

        measure(warmup)
        times = measure(repeat or _AUTOMATIC_RUNS.start)
        if repeat is None:
            wanted = int(_AUTOMATIC_MILLISECONDS / max(min(times), 1e-6))
            times += measure(min(wanted, _AUTOMATIC_RUNS[-1]) - len(times))
    return Timing(times_ms=tuple(times))
