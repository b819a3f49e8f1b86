"""Bringing what kernels print into the cell that launched them.

The text appears only once something waits for the kernel. A GPU's driver then writes it to the
process's standard output, which a notebook may send to its server's log.
"""

from __future__ import annotations

import ctypes
import os
import tempfile
from typing import IO, Any

from .._device import Device
from .._errors import Error
from .._module import PRINTING

_STDOUT = 1


def _flush_c_streams() -> None:
    ctypes.CDLL(None).fflush(None)


class _Diversion:
    """Holds the process's standard output in a file while it is open."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None  # kept, since a child process may go on writing to it
        self._taken = 0
        self._original: int | None = None

    def open(self) -> None:
        if self._original is None:
            self._file = self._file or tempfile.TemporaryFile("a+b")  # noqa: SIM115
            _flush_c_streams()
            self._original = os.dup(_STDOUT)
            os.dup2(self._file.fileno(), _STDOUT)

    def close(self) -> str:
        if self._original is None or self._file is None:
            return ""
        _flush_c_streams()
        os.dup2(self._original, _STDOUT)
        os.close(self._original)
        self._original = None
        self._file.seek(self._taken)
        text = self._file.read()
        self._taken += len(text)
        return text.decode(errors="replace")


class CellPrinting:
    """Does nothing until a module that calls printf has been loaded."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._diversion = _Diversion()
        self._was_interrupted = False
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)
        PRINTING.on_load = self._divert

    def _divert(self) -> None:
        if hasattr(self._shell, "kernel"):  # a terminal shows the standard output as it is
            self._diversion.open()

    def _begin(self, _: object = None) -> None:
        if PRINTING.devices:
            self._divert()

    def _end(self, result: Any) -> None:
        failure: BaseException | None = None
        self._was_interrupted |= isinstance(getattr(result, "error_in_exec", 0), KeyboardInterrupt)
        for device in list(PRINTING.devices):
            try:
                # A runaway kernel must not hold up every later cell.
                if not (self._was_interrupted and _is_busy(device)):
                    device.synchronize()
                    self._was_interrupted = False
            except KeyboardInterrupt:
                self._was_interrupted = True
            except Error as error:
                failure = error
                if device.kind == "gpu":  # it would repeat that after every cell
                    PRINTING.devices.discard(device)
        print(self._diversion.close(), end="")
        if failure:  # this wait has taken the error that the user's next one would have raised
            self._shell.showtraceback((type(failure), failure, failure.__traceback__), tb_offset=0)
            if result is not None:
                result.error_in_exec = result.error_in_exec or failure


def _is_busy(device: Device) -> bool:
    return not device.current_stream.query()
