"""NumPy's dtypes as the C library knows them: an hk_dtype, or the hk_layout of a record."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from ._ffi import CData, decode, ffi, lib

DType: TypeAlias = "np.dtype[Any]"
HostArray: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

MAX_DIMS = 32
MAX_RECORD_DEPTH = 32
MAX_RECORD_FIELDS = 65536

# NumPy has no such type, so on the host it is a record that holds the bits.
bfloat16: DType = np.dtype([("bfloat16", np.uint16)])

CODES_BY_NAME: dict[str, int] = {
    decode(lib.hk_dtype_name(code)): code
    for code in ffi.typeof("hk_dtype").elements
    if code != lib.HK_VOID
}
DTYPES: dict[int, DType] = {
    code: bfloat16 if name == "bfloat16" else np.dtype(name) for name, code in CODES_BY_NAME.items()
}
CODES = {dtype: code for code, dtype in DTYPES.items()}
SCALAR_CODES: dict[type, int] = {
    np.dtype(letter).type: CODES[np.dtype(letter)] for letter in "?bhilqBHILQefdFD"
}

# Never emptied, since packed arguments point into it. A program has few record types.
_layouts: dict[DType, tuple[CData, object]] = {}


def normalise(spec: Any) -> DType:
    """The dtype that device arrays use for `spec`, in the machine's byte order."""
    if isinstance(spec, str) and spec == "bfloat16":
        return bfloat16
    dtype: DType = np.dtype(spec)
    if dtype in CODES:
        return dtype
    if is_foreign_bfloat16(dtype):
        return bfloat16
    if dtype.names is not None:
        layout_of(dtype := dtype.newbyteorder("="))
    elif dtype.isnative or (dtype := dtype.newbyteorder("=")) not in CODES:
        raise _unsupported(dtype)
    return dtype


def is_foreign_bfloat16(dtype: DType) -> bool:
    """Whether this is ml_dtypes' bfloat16, which JAX and CuPy use."""
    return dtype.type.__name__ == "bfloat16"


def is_record(dtype: DType) -> bool:
    return dtype not in CODES


def name_of(dtype: DType) -> str:
    return "bfloat16" if dtype == bfloat16 else str(dtype)


def layout_of(record: DType) -> CData:
    """The record's hk_layout, valid for the life of the process."""
    if record not in _layouts:
        _layouts.setdefault(record, _build_layout(record))
    return _layouts[record][0]


def _build_layout(record: DType) -> tuple[CData, object]:
    fields: list[tuple[CData, int, int, int]] = []
    for name, offset, count, code in _scalar_runs(record, "", 0, 0):
        if len(fields) == MAX_RECORD_FIELDS:
            raise ValueError(f"a record may have {MAX_RECORD_FIELDS} fields, nested ones included")
        fields.append((ffi.new("char[]", name.encode("utf-8", "replace")), offset, count, code))
    if not fields:
        raise TypeError(f"the record {record} has no data")
    fields.sort(key=lambda field: field[1])
    c_fields = ffi.new("hk_field[]", fields)
    return ffi.new("hk_layout *", (record.itemsize, len(fields), c_fields)), (c_fields, fields)


def _scalar_runs(
    dtype: DType, name: str, offset: int, depth: int
) -> Iterator[tuple[str, int, int, int]]:
    """The name, offset, count and hk_dtype of each scalar or array of scalars in `dtype`."""
    if depth > MAX_RECORD_DEPTH:
        raise ValueError(f"records may be nested {MAX_RECORD_DEPTH} deep")
    element, count = dtype, 1
    while element.subdtype:
        element, count = element.base, count * math.prod(element.shape)
    if dtype.itemsize == 0:
        return
    if element in CODES or is_foreign_bfloat16(element):
        yield name, offset, count, CODES.get(element, lib.HK_BFLOAT16)
    elif element.kind == "S":
        yield name, offset, dtype.itemsize, lib.HK_INT8
    elif element.names is not None and element.fields is not None:
        for index in range(count):
            prefix = f"{name}[{index}]." if dtype.shape else f"{name}." if name else ""
            for member in element.names:
                member_dtype, member_offset = element.fields[member][:2]
                start = offset + index * element.itemsize + member_offset
                yield from _scalar_runs(member_dtype, prefix + member, start, depth + 1)
    elif element.type is not np.void:  # plain bytes are padding
        raise _unsupported(element, f" of the field {name!r}")


def _unsupported(dtype: DType, where: str = "") -> TypeError:
    return TypeError(
        f"the dtype {dtype}{where} does not exist on the device: convert it to bool, an integer, "
        "float or complex type of up to 64 bits a part, or a record of those"
    )
