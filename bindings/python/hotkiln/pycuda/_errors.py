"""PyCUDA's exception classes, and turning hotkiln's errors into them."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from types import FrameType
from typing import Any

import hotkiln as hk

from .. import _ffi


class Error(Exception):
    """The base class of PyCUDA's exceptions."""


class LogicError(Error):
    """The program asked for something invalid."""


class LaunchError(Error):
    """A kernel failed. A later call than the launch may report it."""


class MemoryError(Error, hk.OutOfMemoryError):
    """An allocation failed."""


class RuntimeError(Error):
    """The driver, the compiler or the device cannot be used."""


class CompileError(Error):
    """A source does not compile. `stderr` has the compiler's log."""

    def __init__(
        self,
        msg: str,
        command_line: list[str] | None = None,
        stdout: str | None = None,
        stderr: str | None = None,
    ) -> None:
        super().__init__(msg, command_line, stdout, stderr)
        self.msg, self.command_line, self.stdout, self.stderr = msg, command_line, stdout, stderr

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.msg, self.stdout, self.stderr]))


class KernelFault(LaunchError, LogicError, hk.KernelFault):
    """PyCUDA raises either of its two classes, by the kind of fault, so this is both."""


class UnsupportedError(LogicError, NotImplementedError):
    """A part of PyCUDA that the adapter lacks. The message names the alternative."""


_COUNTERPARTS: list[tuple[type[Exception], type[Error]]] = [
    (hk.KernelFault, KernelFault),
    (hk.OutOfMemoryError, MemoryError),
    (hk.DeviceError, RuntimeError),
    (hk.CompileError, LogicError),
    (ValueError, LogicError),
    (OSError, RuntimeError),
]


def translate(error: Exception) -> Exception:
    """What PyCUDA raises in place of an error of hotkiln."""
    if not isinstance(error, Error):
        for own, counterpart in _COUNTERPARTS:
            if isinstance(error, own):
                translated = counterpart(str(error))
                vars(translated).update(vars(error))
                return translated
    return error


def attempt(function: Callable[..., _ffi.T], *args: Any, **kwargs: Any) -> _ffi.T:
    """Calls a function of hotkiln, with its errors translated."""
    try:
        return function(*args, **kwargs)
    except (hk.Error, ValueError, OSError) as error:
        raise translate(error) from None


def check(status: int) -> None:
    if status or _ffi.messages:
        attempt(_ffi.check, status)


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Warns at the program's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
