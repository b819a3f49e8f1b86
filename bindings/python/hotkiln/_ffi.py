"""The C library: statuses become exceptions, handles get finalisers, messages reach the user."""

from __future__ import annotations

import operator
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable
from itertools import islice
from types import FrameType
from typing import Any, Generic, NoReturn, SupportsIndex, TypeAlias, TypeVar, cast

from numpy.exceptions import AxisError

from . import _native
from ._errors import (
    CompileError,
    DeviceError,
    IntegerOverflowError,
    KernelFault,
    LinAlgError,
    OutOfMemoryError,
    SourceLine,
    UnknownNameError,
)

CData: TypeAlias = Any
T = TypeVar("T")

native = _native
ffi = native.ffi
lib = native.lib
if not lib.hk_python_attach():
    raise ImportError("hotkiln's extension module could not be set up")
messages = native.messages

_EXCEPTIONS: dict[int, type[BaseException]] = {
    lib.HK_ERROR_VALUE: ValueError,
    lib.HK_ERROR_OVERFLOW: IntegerOverflowError,
    lib.HK_ERROR_TYPE: TypeError,
    lib.HK_ERROR_INDEX: IndexError,
    lib.HK_ERROR_AXIS: AxisError,
    lib.HK_ERROR_LINALG: LinAlgError,
    lib.HK_ERROR_NOT_FOUND: UnknownNameError,
    lib.HK_ERROR_FILE: OSError,
    lib.HK_ERROR_COMPILE: CompileError,
    lib.HK_ERROR_KERNEL_FAULT: KernelFault,
    lib.HK_ERROR_OUT_OF_MEMORY: OutOfMemoryError,
    lib.HK_ERROR_INTERRUPTED: KeyboardInterrupt,
}


def decode(text: CData) -> str:
    return str(ffi.string(text), "utf-8", "replace")


VERSION = decode(lib.hk_version())


def encode(text: str | bytes, what: str) -> bytes:
    if not isinstance(text, (str, bytes)):
        raise TypeError(f"{what} must be a string, not {type(text).__name__}")
    encoded = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    if b"\0" in encoded:
        raise ValueError(f"{what} must not contain a NUL character")
    return encoded


def integer(value: SupportsIndex, what: str, *, bits: int = 64, signed: bool = True) -> int:
    """`value`, if a C integer of that size holds it."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be an integer, not {type(value).__name__}") from None
    if number < 0 and not signed:
        raise ValueError(f"{what} must not be negative")
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise ValueError(f"{what} does not fit in {bits} bits")
    return number


def is_sequence(value: object) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def one_or_more(given: Any) -> Iterable[Any]:
    return cast(Iterable[Any], given) if is_sequence(given) else (given,)


def entries(items: Iterable[T], what: str, most: int = 65536) -> list[T]:
    """A list of `items`, which may have no end."""
    if operator.length_hint(items) > most or len(taken := list(islice(items, most + 1))) > most:
        raise ValueError(f"{what} has too many entries: the limit is {most}")
    return taken


def address_of(pointer: CData) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def check(status: int) -> None:
    """Ends a C call: passes on what it printed or logged, and raises if it failed."""
    if status:
        _fail(status)
    if messages:
        _deliver_messages()


def fetch(ctype: str, function: Callable[..., int], *args: object) -> Any:
    """Calls a function whose last parameter is an output of type `ctype`, and returns that."""
    output = ffi.new(ctype + "*")
    check(function(*args, output))
    return output[0]


def create(kind: str, function: Callable[..., int], *args: object) -> CData:
    """Calls a function that makes an hk_<kind>. The handle is released when it is collected."""
    output = ffi.new(f"hk_{kind} **")
    try:
        status = function(*args, output)
    finally:  # Ctrl-C during a call that succeeds is raised as it returns
        handle = own(kind, output[0])
    check(status)
    return handle


def create_arrays(count: int, function: Callable[..., int], *args: object) -> list[CData]:
    """The same for a function that ends in `count` output arrays."""
    outputs = ffi.new("hk_array *[]", count)
    try:
        status = function(*args, *(outputs + i for i in range(count)))
    finally:
        handles = [own("array", handle) for handle in outputs]
    check(status)
    return handles


def new_struct(name: str, /, **members: object) -> CData:
    """A struct that begins with its size. One that has an initialiser starts from the defaults."""
    struct = ffi.new(f"{name} *")
    struct.struct_size = size = ffi.sizeof(name)
    if initialise := getattr(lib, f"{name}_init_sized", None):
        initialise(struct, size)
    for member, value in members.items():
        setattr(struct, member, value)
    return struct


def own(kind: str, handle: CData) -> CData:
    return ffi.gc(handle, getattr(lib, f"hk_{kind}_release"))


class CField(Generic[T]):
    """A read-only attribute: the field of the same name in the C struct `self._properties`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return cast(T, self)
        value = getattr(instance._properties, self._name)
        return cast(T, value if isinstance(value, int) else tuple(value))


class ProcessLocal:
    """An object that holds a C handle, which means nothing to another process."""

    __slots__ = ("__weakref__",)
    _instead_of_pickling = "make it again in the other process"

    def __reduce__(self) -> NoReturn:
        name = type(self).__name__
        raise TypeError(f"hotkiln.{name} cannot be pickled or copied: {self._instead_of_pickling}")


_searched_folders: set[str] = set()


def prepare_library() -> None:
    """Installs the callbacks, and points to the `nvidia` wheels that are on sys.path by now."""
    native.install_callbacks(threading.main_thread().ident or 0)
    for entry in sys.path:
        is_new = isinstance(entry, str) and entry not in _searched_folders
        if is_new and os.path.isdir(os.path.join(entry, "nvidia")):
            check(lib.hk_compiler_add_search_dir(os.fsencode(os.path.abspath(entry))))
            _searched_folders.add(entry)


def _fill_in(error: KernelFault, fault: CData) -> KernelFault:
    for name in "kernel", "file", "description", "variable":
        if text := getattr(fault, name):
            setattr(error, name, decode(text))
    for name in "line", "count", "size", "argument", "extent":
        if (number := getattr(fault, name)) >= 0:
            setattr(error, name, number)
    for name in "thread", "block":
        if (place := tuple(getattr(fault, name)))[0] >= 0:
            setattr(error, name, place)
    for name in "kind", "access", "space":
        if number := getattr(fault, name):  # HK_FAULT_OUT_OF_BOUNDS becomes "out_of_bounds"
            enumerator = ffi.string(ffi.cast(f"hk_fault_{name}", number))
            setattr(error, name, enumerator.split("_", 2)[2].lower())
    error.offset = fault.offset if fault.extent >= 0 else None
    line = fault.source
    while line and line.file:
        text = decode(line.text) if line.text else None
        error.source += (SourceLine(file=decode(line.file), line=line.line, text=text),)
        line = line.inlined_at
    if other := fault.other:
        message = decode(other.description) if other.description else ""
        error.other = _fill_in(KernelFault(message), other)
    return error


def _fail(status: int) -> NoReturn:
    error = _EXCEPTIONS.get(status, DeviceError)(decode(lib.hk_last_error()))
    if isinstance(error, KernelFault) and (fault := lib.hk_last_fault()):
        _fill_in(error, fault)
    try:
        _deliver_messages()
        raise error
    finally:
        del error  # a cycle through this frame would keep the caller's arrays alive


def _deliver_messages() -> None:
    while True:
        try:
            level, encoded = messages.pop(0)
        except IndexError:
            return
        text = encoded.decode("utf-8", "replace")
        if level == native.PRINTED_TEXT:
            print(text, end="")
        elif level == lib.HK_LOG_WARNING:
            warnings.warn(text, RuntimeWarning, stacklevel=_frames_to_user())
        else:
            print(f"hotkiln: {text}", file=sys.stderr)


def _frames_to_user() -> int:
    frame: FrameType | None = sys._getframe()
    count = 0
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        count += 1
    return count
