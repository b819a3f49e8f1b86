"""Python values as the bytes of hk_arg and hk_launch_options. The C library checks them."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _dtypes
from ._array import Array, refuse_masked
from ._dtypes import CODES, DType, HostArray
from ._ffi import address_of, ffi, integer, lib
from ._interop import Borrowed, is_torch

# kind, dtype, flags, value, size, buffer, layout
_ARG = struct.Struct("=HHIQQQQ")
# struct_size, grid, block, shared, cooperative
_OPTIONS = struct.Struct("=Q3q3qQ?7x")
if (_ARG.size, _OPTIONS.size) != (ffi.sizeof("hk_arg"), ffi.sizeof("hk_launch_options")):
    raise ImportError("hotkiln's extension module does not match its Python files: reinstall it")


def _packer(kind: int, code: int, value_format: str) -> Callable[[Any], bytes]:
    padding = _ARG.size - struct.calcsize(f"=HHI{value_format}")
    return partial(struct.Struct(f"=HHI{value_format}{padding}x").pack, kind, code, 0)


def _scalar_packer(dtype: DType) -> Callable[[Any], bytes]:
    pack_bytes = _packer(lib.HK_ARG_SCALAR, CODES[dtype], "8s")
    return lambda scalar: pack_bytes(bytes(scalar.data))


_TORCH_CODES = {f"torch.{name}": code for name, code in _dtypes.CODES_BY_NAME.items()}
_NULL_POINTER = _ARG.pack(lib.HK_ARG_POINTER, lib.HK_VOID, 0, 0, 0, 0, 0)
_pack_unsigned = _packer(lib.HK_ARG_UINT, lib.HK_VOID, "Q")

# The types that need nothing kept alive or ordered: all that the quick path of a launch takes.
PACKERS: dict[type, Callable[[Any], bytes]] = {
    Array: operator.attrgetter("_argument"),
    int: _packer(lib.HK_ARG_INT, lib.HK_VOID, "q"),
    float: _packer(lib.HK_ARG_REAL, lib.HK_VOID, "d"),
    bool: _packer(lib.HK_ARG_SCALAR, lib.HK_BOOL, "?"),
    type(None): lambda _: _NULL_POINTER,
    np.float16: _scalar_packer(np.dtype(np.float16)),
    np.complex64: _scalar_packer(np.dtype(np.complex64)),
    **{
        np.dtype(letter).type: _packer(lib.HK_ARG_SCALAR, CODES[np.dtype(letter)], letter)
        for letter in "?bBhHiIqQfd"
    },
    np.int64: _packer(lib.HK_ARG_SCALAR, lib.HK_INT64, "q"),
    np.uint64: _packer(lib.HK_ARG_SCALAR, lib.HK_UINT64, "Q"),
}


def pack_pointer(address: int, size: int, code: int = lib.HK_VOID) -> bytes:
    """Device memory that the launch knows no buffer for."""
    return _ARG.pack(lib.HK_ARG_POINTER, code, 0, address, size, 0, 0)


def pack_raw(buffer: Any) -> bytes:
    """A parameter's very bytes. `buffer` must live until the launch."""
    data = ffi.from_buffer(buffer)
    address = address_of(data)
    return _ARG.pack(lib.HK_ARG_BYTES, lib.HK_VOID, lib.HK_ARG_RAW, address, len(data), 0, 0)


def pack_any(value: Any, borrowed: Borrowed, keep_alive: list[object]) -> bytes:
    """Packs an argument of any type. What the bytes point to goes into `keep_alive`."""
    if isinstance(value, int) and not isinstance(value, bool):
        return _pack_integer(value)
    if type(value) in PACKERS:
        return PACKERS[type(value)](value)
    if isinstance(value, float):
        return PACKERS[float](value)
    if isinstance(value, (np.generic, complex, bytes)):
        keep_alive.append(host := np.array(np.void(value) if type(value) is bytes else value))
        return _pack_host(lib.HK_ARG_BYTES, host)
    if is_torch(value) and (packed := _pack_tensor(value, borrowed)):
        return packed
    keep_alive.append(array := borrowed.take(value))
    if isinstance(array, Array):
        return array._argument
    if isinstance(array, np.ndarray):
        return _pack_host(lib.HK_ARG_HOST, array)
    hint = "; np.asarray(value, dtype) makes one" if isinstance(value, (list, tuple)) else ""
    raise TypeError(f"{type(value).__name__} is no number, record or array{hint}")


def _pack_integer(value: int) -> bytes:
    if not -(1 << 63) <= value < 1 << 64:
        raise ValueError("the integer does not fit in 64 bits")
    return _pack_unsigned(value) if value >= 1 << 63 else PACKERS[int](value)


def _pack_tensor(tensor: Any, borrowed: Borrowed) -> bytes | None:
    code = _TORCH_CODES.get(str(tensor.dtype))
    if code is None or (address := borrowed.take_address(tensor)) is None:
        return None
    flags = _pointer_flags(read_only=tensor.requires_grad, contiguous=tensor.is_contiguous())
    return _ARG.pack(lib.HK_ARG_POINTER, code, flags, address, tensor.nbytes, 0, 0)


def _pointer_flags(*, read_only: bool, contiguous: bool) -> int:
    return int(lib.HK_ARG_READ_ONLY * read_only | lib.HK_ARG_STRIDED * (not contiguous))


def _pack_host(kind: int, host: HostArray) -> bytes:
    refuse_masked(host)
    if host.dtype != host.dtype.newbyteorder("="):
        raise TypeError(
            f"its dtype {host.dtype} is not in the machine's byte order: "
            "convert it with astype(dtype.newbyteorder('='))"
        )
    code, layout = lib.HK_VOID, 0
    if host.dtype.type is not np.void or host.dtype.names is not None:
        dtype = _dtypes.normalise(host.dtype)
        code = CODES.get(dtype, lib.HK_VOID)
        layout = address_of(_dtypes.layout_of(dtype)) if _dtypes.is_record(dtype) else 0
    address, read_only = host.__array_interface__["data"]
    flags = _pointer_flags(read_only=read_only, contiguous=host.flags.c_contiguous)
    return _ARG.pack(kind, code, flags, address, host.nbytes, 0, layout)


def pack_options(grid: Any, block: Any, shared: Any, cooperative: object) -> bytes:
    shared = integer(shared, "shared", signed=False)
    extents = *_extents(grid, "grid"), *_extents(block, "block")
    return _OPTIONS.pack(_OPTIONS.size, *extents, shared, cooperative)


def _extents(sizes: Any, what: str) -> list[int]:
    if not isinstance(sizes, (tuple, list)) and not getattr(sizes, "ndim", 0):
        sizes = (sizes,)
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{what} must have 1 to 3 dimensions, not {len(sizes)}")
    return [integer(size, f"the size of the {what}") for size in sizes] + [1] * (3 - len(sizes))
