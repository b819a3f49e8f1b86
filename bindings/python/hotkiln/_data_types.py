"""What the array API standard asks of a namespace about dtypes and devices."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from ._device import Device, DeviceLike, devices
from ._dtypes import CODES, CODES_BY_NAME, DTYPES, MAX_DIMS, DType, bfloat16, is_record, normalise
from ._ffi import ffi, lib
from ._interop import unwrap

bool_, int8, int16, int32, int64 = map(np.dtype, ("?", "i1", "i2", "i4", "i8"))
uint8, uint16, uint32, uint64 = map(np.dtype, ("u1", "u2", "u4", "u8"))
float16, float32, float64, complex64, complex128 = map(np.dtype, ("f2", "f4", "f8", "c8", "c16"))

newaxis = None

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
_WEAK_KINDS = {
    bool: lib.HK_OPERAND_BOOL,
    int: lib.HK_OPERAND_INT,
    float: lib.HK_OPERAND_REAL,
    complex: lib.HK_OPERAND_COMPLEX,
}
_CASTINGS = {"safe": lib.HK_CASTING_SAFE, "same_kind": lib.HK_CASTING_SAME_KIND}


def _dtype_of(x: Any) -> DType:
    """Of an array, or of what names a dtype."""
    is_array = hasattr(x, "dtype") and not isinstance(x, type)
    return normalise(unwrap(x).dtype if is_array else x)


def _code_of(x: Any) -> int:
    if is_record(dtype := _dtype_of(x)):
        raise TypeError(f"records, such as {dtype}, convert to no other dtype")
    return CODES[dtype]


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype that these promote to. Python's numbers count by their kind alone."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array, dtype or number")
    operands = [
        (_WEAK_KINDS[type(x)],) if type(x) in _WEAK_KINDS else (lib.HK_OPERAND_INT, _code_of(x))
        for x in arrays_and_dtypes
    ]
    return DTYPES[lib.hk_result_type(ffi.new("hk_operand[]", operands), len(operands))]


def promote_types(first: Any, second: Any, /) -> DType:
    """The dtype that two dtypes promote to."""
    return DTYPES[lib.hk_promote_types(_code_of(first), _code_of(second))]


def can_cast(source: Any, target: Any, /, casting: str = "safe") -> bool:
    """Whether that dtype, or that array's, converts to `target` under the rule."""
    codes = _code_of(source), _code_of(target)
    if casting in _CASTINGS:
        return bool(lib.hk_can_cast(*codes, _CASTINGS[casting]))
    if casting not in ("no", "equiv", "unsafe"):
        raise ValueError(
            f"casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not {casting!r}"
        )
    return casting == "unsafe" or codes[0] == codes[1]


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether `dtype` is of a kind such as "real floating", is that dtype, or is any of a tuple."""
    dtype = normalise(dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return bool(dtype == normalise(kind))
    if kind not in _KINDS:
        raise ValueError(f"kind must be a dtype or one of {tuple(_KINDS)}, not {kind!r}")
    return ("f" if dtype == bfloat16 else dtype.kind) in _KINDS[kind]


def finfo(dtype: Any, /) -> SimpleNamespace:
    """The limits of a floating dtype, or of a complex one's parts, as Python's numbers."""
    dtype = _dtype_of(dtype)
    limits = np.finfo(np.float32 if dtype == bfloat16 else dtype)
    bits, digits = (16, 7) if dtype == bfloat16 else (limits.bits, limits.nmant)
    eps, tiny = 2.0**-digits, float(limits.smallest_normal)
    largest = (2 - eps) * 2.0 ** (limits.maxexp - 1)
    return SimpleNamespace(
        bits=bits,
        dtype=dtype if dtype == bfloat16 else limits.dtype,
        eps=eps,
        max=largest,
        min=-largest,
        nmant=digits,
        smallest_normal=tiny,
        smallest_subnormal=tiny * eps,
        tiny=tiny,
    )


def iinfo(dtype: Any, /) -> np.iinfo[Any]:
    """The limits of an integer dtype."""
    return np.iinfo(_dtype_of(dtype))


class __array_namespace_info__:
    """The standard's questions about this library."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_DIMS}

    def default_device(self) -> Device:
        return Device()

    def devices(self) -> tuple[Device, ...]:
        return tuple(devices())

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        floating = {"real floating": float64, "complex floating": complex128}
        return {**floating, "integral": int64, "indexing": int64}

    def dtypes(self, *, device: DeviceLike = None, kind: Any = None) -> dict[str, DType]:
        """Only those that the standard has, so neither of the 16-bit floats."""
        named = {
            name: DTYPES[code] for name, code in CODES_BY_NAME.items() if "float16" not in name
        }
        return {name: d for name, d in named.items() if kind is None or isdtype(d, kind)}
