"""The names that dtypes have in kernels, and parsing declarations of arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._dtypes import DType

__all__ = [
    "DTYPE_TO_NAME",
    "NAME_TO_DTYPE",
    "Argument",
    "ScalarArg",
    "VectorArg",
    "dtype_to_ctype",
    "get_arg_type",
    "get_or_register_dtype",
    "parse_c_arg",
    "register_dtype",
]

DTYPE_TO_NAME: dict[DType, str] = {}
NAME_TO_DTYPE: dict[str, DType] = {}


def get_or_register_dtype(c_names: str | Iterable[str], dtype: Any = None) -> DType:
    """Gives `dtype` those names, of which the first is used in source; or looks them up."""
    names = [c_names] if isinstance(c_names, str) else list(c_names)
    found: DType = NAME_TO_DTYPE[names[0]] if dtype is None else np.dtype(dtype)
    for name in names:
        if NAME_TO_DTYPE.get(name, found) != found:
            raise RuntimeError(f"the name {name!r} is registered to {NAME_TO_DTYPE[name]} already")
    NAME_TO_DTYPE.update(dict.fromkeys(names, found))
    DTYPE_TO_NAME.setdefault(found, names[0])
    return found


def register_dtype(dtype: Any, name: str | Iterable[str], alias_ok: bool = False) -> None:
    get_or_register_dtype(name, dtype)


def _spellings(kind: str, bits: int, sign: str) -> list[str]:
    signs = ["unsigned "] if sign else ["", "signed "]
    names = [f"{each}{kind}{tail}" for tail in ("", " int") for each in signs]
    return [*names, f"{kind} {signs[-1]}int", f"{sign}int{bits}_t"]


def _register_numbers() -> None:
    for dtype, names in {
        "bool": ["bool"],
        "int8": ["signed char", "char", "int8_t"],
        "uint8": ["unsigned char", "uint8_t"],
        "int16": _spellings("short", 16, ""),
        "uint16": [*_spellings("short", 16, "u"), "ushort"],
        "int32": ["int", "signed int", "signed", "int32_t"],
        "uint32": ["unsigned", "unsigned int", "uint", "uint32_t"],
        "int64": [*_spellings("long", 64, ""), *_spellings("long long", 64, ""), "ptrdiff_t"],
        "uint64": [*_spellings("long", 64, "u"), *_spellings("long long", 64, "u"), "size_t"],
        "float16": ["__half", "half"],
        "float32": ["float"],
        "float64": ["double"],
        "complex64": ["pycuda::complex<float>"],
        "complex128": ["pycuda::complex<double>"],
    }.items():
        get_or_register_dtype(names, dtype)


_register_numbers()


def dtype_to_ctype(dtype: Any, with_fp_tex_hack: bool = False) -> str:
    if dtype is None or np.dtype(dtype) not in DTYPE_TO_NAME:
        raise ValueError(f"unable to map dtype '{dtype}': give it a name with register_dtype")
    return DTYPE_TO_NAME[np.dtype(dtype)]


class Argument:
    def __init__(self, dtype: Any, name: str) -> None:
        self.dtype: DType = np.dtype(dtype)
        self.name = name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {self.dtype})"


class VectorArg(Argument):
    struct_char = "P"

    def declarator(self) -> str:
        return f"{dtype_to_ctype(self.dtype)} *{self.name}"


class ScalarArg(Argument):
    @property
    def struct_char(self) -> str:
        return f"{self.dtype.itemsize}s" if self.dtype.kind == "V" else self.dtype.char

    def declarator(self) -> str:
        return f"{dtype_to_ctype(self.dtype)} {self.name}"


def parse_c_arg(c_arg: str) -> VectorArg | ScalarArg:
    """One declaration, such as "const float *x"."""
    plain = re.sub(r"\b(const|volatile|struct|__restrict__|__restrict)\b", " ", c_arg)
    parts = re.fullmatch(r"([^*]*?)(\**)\s*\b(\w+)\s*(\[\s*\d*\s*\])?\s*", plain, re.DOTALL)
    if not parts:
        raise ValueError(f"cannot parse the declaration {c_arg!r}")
    type_name = re.sub(r" ?([<>]) ?", r"\1", " ".join(parts[1].split()))
    if type_name not in NAME_TO_DTYPE:
        raise ValueError(f"unknown type {type_name!r}: give a dtype that name with register_dtype")
    return (VectorArg if parts[2] or parts[4] else ScalarArg)(NAME_TO_DTYPE[type_name], parts[3])


def get_arg_type(c_arg: str) -> str:
    return parse_c_arg(c_arg).struct_char
