"""CUDA's vector types as dtypes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from .._dtypes import DType, HostArray
from .compyte.dtypes import get_or_register_dtype

_ELEMENTS = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "longlong": "int64",
    "ulonglong": "uint64",
    "float": "float32",
    "double": "float64",
}


class vec:
    """Has a dtype such as `float3` for each vector type, and a function such as `make_float3`."""

    types: ClassVar[dict[tuple[DType, int], DType]] = {}


def _maker(dtype: DType, fields: str) -> Callable[..., HostArray]:
    def make(*values: Any, **named: Any) -> HostArray:
        rest = fields[len(values) :]
        if len(values) > len(fields) or set(named) != set(rest):
            raise TypeError(f"the vector takes one value for each of {', '.join(fields)}")
        return np.array((*values, *(named[field] for field in rest)), dtype)

    return make


def _define_vectors() -> None:
    for name, element in _ELEMENTS.items():
        for fields in ("x", "xy", "xyz", "xyzw"):
            vector = f"{name}{len(fields)}"
            dtype = get_or_register_dtype(vector, [(field, element) for field in fields])
            vec.types[np.dtype(element), len(fields)] = dtype
            setattr(vec, vector, dtype)
            setattr(vec, f"make_{vector}", staticmethod(_maker(dtype, fields)))


_define_vectors()
