"""Watching a fit: a bar, or the user's function."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, NamedTuple

from ._ffi import CData, ffi
from ._record import Record

_SECONDS_BEFORE_BAR = 2.0


class Style(NamedTuple):
    name: str  # of the bar
    record: type[Record]  # with the fields of the C struct
    shown: str  # the field beside the bar
    format: str


def _bar_class() -> Any:
    try:
        from tqdm.auto import tqdm
    except ImportError:
        return None
    return tqdm


class _Bar:
    """A tqdm bar that appears once the fit has taken `delay` seconds."""

    def __init__(self, style: Style, total: int | None, delay: float) -> None:
        self._style = style
        self._total = total
        self._due = time.monotonic() + delay
        self._bar: Any = None

    def __call__(self, progress: Any) -> None:
        if self._bar is None and time.monotonic() >= self._due:
            if not (tqdm := _bar_class()):
                self._due = float("inf")
                return
            self._bar = tqdm(
                desc=self._style.name,
                total=self._total,
                initial=progress.iteration - 1,
                leave=False,
            )
        if self._bar is not None:
            if progress.iteration <= self._bar.n:
                self._bar.reset()
            shown = format(getattr(progress, self._style.shown), self._style.format)
            self._bar.set_postfix({self._style.shown: shown}, refresh=False)
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_interactive() -> bool:
    is_terminal = getattr(sys.stderr, "isatty", None)
    return "ipykernel" in sys.modules or bool(is_terminal and is_terminal())


@contextmanager
def raising_from_callback(
    ctype: Any, function: Callable[..., object], stop: int
) -> Iterator[CData]:
    """A C callback that returns `stop` if `function` raises. The interrupt that C then reports
    becomes that exception."""
    raised: list[BaseException] = []

    def keep(_: type, error: BaseException, traceback: TracebackType | None) -> None:
        raised.append(error.with_traceback(traceback))

    callback = ffi.callback(ctype, function, error=stop, onerror=keep)
    try:
        yield callback
    except KeyboardInterrupt:
        if raised:
            raise raised.pop() from None
        raise
    finally:
        del callback


@contextmanager
def watched(options: CData, progress: object, style: Style) -> Iterator[None]:
    """Gives the options a callback. What it raises, Ctrl-C included, ends the fit."""
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise TypeError(f"progress must be a bool or a function, not {type(progress).__name__}")
    if progress is False or (progress is None and not _is_interactive()):
        yield
        return
    if progress is True and not _bar_class():
        raise ImportError("progress=True needs tqdm: pip install tqdm")
    bar = _Bar(style, options.max_iter, 0 if progress else _SECONDS_BEFORE_BAR)
    watcher = progress if callable(progress) else bar

    def report(step: CData, _: CData) -> bool:
        watcher(style.record._from_struct(step))
        return False

    try:
        with raising_from_callback(ffi.typeof(options.progress), report, True) as options.progress:
            yield
    finally:
        bar.close()
