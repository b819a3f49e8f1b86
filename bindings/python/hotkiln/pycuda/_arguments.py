"""Kernel arguments as loosely as PyCUDA takes them. What looks wrong gets a warning."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

import hotkiln as hk

from .. import _arguments
from .._arguments import pack_pointer, pack_raw
from .._dtypes import CODES, DTYPES, DType, HostArray, bfloat16, name_of
from .._ffi import address_of, decode, ffi, lib
from ._copies import host_bytes, memcpy_dtoh_async, memcpy_htod_async
from ._errors import warn
from ._host_memory import ManagedAllocation, allocation_under
from ._memory import DeviceAllocation, PointerHolderBase, mem_alloc
from ._streams import Stream

# For the quick path. A class that has the bytes of its hk_arg in `_argument` can join with `quick`.
PACKERS: dict[type, Callable[[Any], bytes]] = dict(_arguments.PACKERS)


def quick(kind: type) -> None:
    PACKERS[kind] = operator.attrgetter("_argument")


def _pack_array(array: HostArray) -> bytes:
    """Nothing, for an array that needs the general path."""
    if not array.flags.c_contiguous:
        return b""
    if isinstance(allocation_under(array), ManagedAllocation):
        address = address_of(ffi.from_buffer(array))
        return pack_pointer(address, array.nbytes, CODES.get(array.dtype, lib.HK_VOID))
    return pack_raw(array) if array.dtype.names else b""


quick(DeviceAllocation)
PACKERS[np.ndarray] = _pack_array
# A 16-bit integer may be the bits of a float. If the size is wrong, the general path converts.
PACKERS.update(dict.fromkeys([np.void, np.complex128, np.int16, np.uint16], pack_raw))


class ArgumentHandler:
    """A host array that a launch copies to or from device memory of its own."""

    def __init__(self, ary: Any) -> None:
        self.array = ary
        self.dev_alloc: DeviceAllocation | None = None

    def get_device_alloc(self) -> DeviceAllocation:
        if self.dev_alloc is None:
            self.dev_alloc = mem_alloc(len(host_bytes(self.array)))
        return self.dev_alloc

    def pre_call(self, stream: Stream | None) -> None: ...

    def post_call(self, stream: Stream | None) -> None: ...


class In(ArgumentHandler):
    def pre_call(self, stream: Stream | None) -> None:
        memcpy_htod_async(self.get_device_alloc(), self.array, stream)
        if stream is not None:  # the program may reuse a page-locked array once the call returns
            stream.synchronize()


class Out(ArgumentHandler):
    def post_call(self, stream: Stream | None) -> None:
        memcpy_dtoh_async(self.array, self.get_device_alloc(), stream)
        if stream is not None:
            stream.synchronize()


class InOut(In, Out): ...


class Parameter(NamedTuple):
    label: str
    size: int
    alignment: int
    is_pointer: bool
    dtype: DType | None
    lanes: int


def parameters_of(kernel: hk.Kernel) -> list[Parameter]:
    parameters = []
    for index, known in enumerate(kernel._parameters()):
        label = f"{kernel.name}: parameter {index + 1} ({decode(known.type)})"
        element = DTYPES.get(known.dtype), known.lanes
        parameters.append(Parameter(label, known.size, known.alignment, known.is_pointer, *element))
    return parameters


class Pointer(NamedTuple):
    address: int
    size: int | None = None
    dtype: DType | None = None


_NUMBERS = (int, float, complex, np.number, np.bool_)


def _pointer_in(value: Any) -> Pointer | None:
    if isinstance(value, DeviceAllocation):
        if value._buffer is None:
            warn("a kernel is given device memory that has been freed")
        return Pointer(value._address, value._size)
    if isinstance(value, ArgumentHandler):
        allocation = _pointer_in(value.get_device_alloc())
        return allocation and allocation._replace(dtype=getattr(value.array, "dtype", None))
    if isinstance(value, np.ndarray):
        if not isinstance(allocation_under(value), ManagedAllocation):
            return None
        return Pointer(value.ctypes.data, value.nbytes if value.flags.forc else None, value.dtype)
    if value is None or isinstance(value, PointerHolderBase):
        return Pointer(0 if value is None else int(value))
    if hasattr(value, "gpudata"):
        inner = _pointer_in(value.gpudata) or Pointer(int(value.gpudata))
        return inner._replace(dtype=getattr(value, "dtype", None))
    if isinstance(value, hk.Array):
        return Pointer(value.address, value.nbytes if value.contiguous else None, value.dtype)
    if interface := getattr(value, "__cuda_array_interface__", None):
        return Pointer(interface["data"][0] or 0, None, np.dtype(interface["typestr"]))
    return None


def _is_misread(given: DType | None, wanted: DType | None) -> bool:
    """Bytes, records, a change of sign, halves as their bits and complex pairs are all usual."""
    if given is None or wanted is None or given == wanted or given.kind not in "iufc":
        return False
    if 1 in (given.itemsize, wanted.itemsize):
        return wanted.kind in "fc" and given != np.uint8
    kinds = {given.kind, wanted.kind}
    if kinds == {"f", "c"}:
        return np.finfo(given).bits != np.finfo(wanted).bits
    return given.itemsize != wanted.itemsize or not (kinds == {"i", "u"} or given.itemsize == 2)


def _fitted(data: bytes, parameter: Parameter) -> bytes:
    if not parameter.size - parameter.alignment < len(data) <= parameter.size:
        warn(f"{parameter.label} takes {parameter.size} bytes, and is given {len(data)}")
    return data[: parameter.size].ljust(parameter.size, b"\0")


def _integer_bytes(value: Any, parameter: Parameter, kind: str) -> bytes:
    bits = 1 if kind == "b" else 8 * parameter.size
    number = int(value.real) if abs(value.real) < float("inf") else 0
    if kind == "b":
        number = int(value != 0)
    number %= 1 << bits
    signed = number - (1 << bits) * (number >> bits - 1)
    if value not in {"i": (signed,), "u": (number,), "b": (number,)}.get(kind, (number, signed)):
        warn(f"{parameter.label} cannot hold {value}, and gets {signed if kind == 'i' else number}")
    return number.to_bytes(parameter.size, "little")


def _number_bytes(number: Any, parameter: Parameter) -> bytes:
    """The number by its value, in the parameter's type."""
    wanted, size = parameter.dtype, parameter.size
    typed = isinstance(number, np.generic)
    value = number.item() if typed else number
    if parameter.is_pointer:
        if not isinstance(value, int):
            warn(f"{parameter.label} is a pointer, and is given the number {value}")
        return _integer_bytes(value, parameter, "u")
    # NumPy has no bfloat16, so programs pass 16-bit floats by their bits.
    is_bits = typed and number.itemsize == size == 2 and wanted is not None
    if is_bits and (number.dtype.kind == "f") != (wanted == np.float16 or wanted == bfloat16):
        return bytes(number.data)
    if wanted is None or parameter.lanes > 1:
        if typed and number.itemsize == size:
            return bytes(number.data)
        letter = "c" if isinstance(value, complex) else "f"
        if isinstance(value, int) and size <= 8 and wanted is None:
            return _integer_bytes(value, parameter, "either")
        if f"{letter}{size}" not in ("f2", "f4", "f8", "c8", "c16") or parameter.lanes > 2:
            return _fitted(np.asarray(number).tobytes(), parameter)
        wanted = np.dtype(f"{letter}{size}")
    if wanted.kind in "iub":
        return _integer_bytes(value, parameter, wanted.kind)
    if wanted.kind != "c" and value.imag:
        warn(f"{parameter.label} cannot hold {value}, and gets its real part")
    if wanted == bfloat16:
        return hk.full((), value.real, bfloat16).numpy().tobytes()
    return np.array(value if wanted.kind == "c" else value.real).astype(wanted).tobytes()


def _bytes_of(value: Any, position: int) -> bytes:
    if pointer := _pointer_in(value):
        return struct.pack("P", pointer.address)
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tobytes("A")
    try:
        return bytes(memoryview(value))
    except TypeError:
        raise TypeError(
            f"invalid type on parameter #{position} (0-based): {type(value).__name__} is no NumPy "
            "scalar, device pointer or buffer"
        ) from None


class Binding:
    """One launch's arguments as the bytes of hk_args, and the arrays to copy around it."""

    def __init__(self, kernel: hk.Kernel, parameters: list[Parameter], args: Sequence[Any]) -> None:
        self.handlers = [arg for arg in args if isinstance(arg, ArgumentHandler)]
        self._memory: list[bytes] = []
        if len(args) == len(parameters):
            self.packed = b"".join(map(self._pack, args, parameters, range(len(args))))
        else:
            self.packed = b"".join(map(self._raw, _regrouped(kernel, parameters, args)))

    def _raw(self, data: bytes) -> bytes:
        self._memory.append(data)
        return pack_raw(data)

    def _pack(self, value: Any, parameter: Parameter, position: int) -> bytes:
        if isinstance(value, _NUMBERS):
            return self._raw(_number_bytes(value, parameter))
        if pointer := _pointer_in(value):
            return self._pack_pointer(pointer, parameter)
        if isinstance(value, np.ndarray):
            is_address = value.nbytes == 8 and value.dtype.kind in "iuV"
            if parameter.is_pointer and not is_address:
                warn(
                    f"{parameter.label} is given a NumPy array, which PyCUDA passes by value. It "
                    "is copied in and out here: say so with In, Out or InOut"
                )
                self.handlers.append((InOut if value.flags.writeable else In)(value))
                return self._pack(self.handlers[-1], parameter, position)
            if value.size == 1 and isinstance(value.flat[0], _NUMBERS):
                return self._pack(value.flat[0], parameter, position)
        return self._raw(_fitted(_bytes_of(value, position), parameter))

    def _pack_pointer(self, pointer: Pointer, parameter: Parameter) -> bytes:
        address, size, dtype = pointer
        if parameter.is_pointer and _is_misread(dtype, parameter.dtype):
            warn(f"{parameter.label} is given an array of {name_of(dtype)}")  # type: ignore[arg-type]
        if parameter.is_pointer and size is not None and address % 16 == 0:
            return pack_pointer(address, size)
        is_number = not parameter.is_pointer and parameter.dtype is not None
        if is_number and parameter.dtype not in (np.int64, np.uint64):
            warn(f"{parameter.label} is given a pointer")
        return self._raw(_fitted(struct.pack("P", address), parameter))


def _regrouped(kernel: hk.Kernel, parameters: list[Parameter], args: Sequence[Any]) -> list[bytes]:
    """PyCUDA lays all arguments out as one struct, so they need not pair with the parameters."""
    block = b""
    for position, value in enumerate(args):
        if isinstance(value, (int, float, complex)) and not isinstance(value, np.generic):
            raise TypeError(f"{kernel.signature} is given {len(args)} arguments")
        data = _bytes_of(value, position)
        alignment = len(data) if _pointer_in(value) else 1
        if isinstance(value, _NUMBERS):
            alignment = len(data)
        block += bytes(-len(block) % alignment) + data
    parts, offset = [], 0
    for parameter in parameters:
        offset += -offset % parameter.alignment
        parts.append(block[offset : offset + parameter.size].ljust(parameter.size, b"\0"))
        offset += parameter.size
    if offset != len(block):
        warn(
            f"{kernel.signature} takes {len(parameters)} arguments in {offset} bytes, and is given "
            f"{len(args)} in {len(block)}: missing ones are zero, and extra ones are dropped"
        )
    return parts


def prepared_types(arg_types: Iterable[Any]) -> list[DType | None]:
    """The dtype of each argument of a prepared call; None for a pointer or for bytes."""
    types: list[DType | None] = []
    repeats = ""
    for entry in arg_types:
        if not isinstance(entry, str):
            dtype = np.dtype(np.uintp if entry is None else entry)
            types.append(dtype if dtype.kind in "biufc" and entry is not None else None)
            continue
        for letter in entry.lstrip("@=<"):
            if letter.isdigit():
                repeats += letter
                continue
            if letter not in "?bBhHiIlLqQnNefdFDPcsx ":
                raise ValueError(f"{letter!r} is no type character of the struct module")
            count = 0 if letter in "x " else 1 if letter == "s" else int(repeats or 1)
            letter = {"n": "l", "N": "L"}.get(letter, letter)
            types += [None if letter in "Pcsx " else np.dtype(letter)] * count
            repeats = ""
    return types


def as_prepared(value: Any, dtype: DType | None) -> Any:
    """Gives a number the type that prepare named for it."""
    if dtype is None:
        return np.uintp(value % 2**64) if type(value) is int else value
    if not isinstance(value, _NUMBERS):
        return value
    if isinstance(value, int) and dtype.kind in "iu":
        value = np.uint64(value % 2**64)
    return np.asarray(value).astype(dtype)[()]
