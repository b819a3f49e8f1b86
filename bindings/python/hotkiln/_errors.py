"""The exception classes. Bad arguments raise Python's own TypeError, ValueError or IndexError."""

from __future__ import annotations

import numpy as np

from ._record import Record


class Error(Exception):
    """The base class of hotkiln's exceptions."""


class CompileError(Error):
    """A source does not compile, link or load."""

    @property
    def log(self) -> str:
        """The compiler's whole output, with the file, line and source text of each error."""
        return str(self)


class SourceLine(Record):
    """A line of device code. `text` is None if the source is not at hand."""

    file: str
    line: int
    text: str | None


class KernelFault(Error):
    """A kernel failed while it ran. What the device cannot tell is None."""

    kernel: str | None = None
    file: str | None = None
    line: int | None = None
    thread: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None

    kind: str | None = None
    description: str | None = None
    source: tuple[SourceLine, ...] = ()  # the line, then the calls that it was inlined through
    count: int | None = None

    access: str | None = None
    space: str | None = None
    size: int | None = None
    variable: str | None = None
    argument: int | None = None
    extent: int | None = None
    offset: int | None = None

    other: KernelFault | None = None  # the earlier side of a race, or a thread that is elsewhere


class DeviceError(Error):
    """The driver, the compiler or the device cannot be used."""


# With the bases in the other order, __new__ refuses the class, and so does Dask's unpickling.
class OutOfMemoryError(MemoryError, Error):
    """An allocation failed. The device still works."""


class ConvergenceWarning(UserWarning):
    """A fit ended before it had converged."""


class IntegerOverflowError(OverflowError, ValueError):
    """An integer is out of the range of the dtype that it has to take."""


class LinAlgError(Error, np.linalg.LinAlgError):
    """A matrix is singular, or is not square."""


class UnknownNameError(KeyError, ValueError):
    """A module has no kernel or global of that name."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote the message
