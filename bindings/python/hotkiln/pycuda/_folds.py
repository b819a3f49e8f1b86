"""What lets hotkiln's reductions and scans run texts that were written for PyCUDA.

Those engines know only NumPy's numbers. So a value travels through them as the bits of a number of
its size, and a pointer as an integer. The program's texts become functions of the preamble.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._dtypes import CODES, DType
from .compiler import DEFAULT_NVCC_FLAGS
from .compyte.dtypes import ScalarArg, VectorArg, dtype_to_ctype

_CARRIERS = {
    1: ("uint8", "unsigned char"),
    2: ("uint16", "unsigned short"),
    4: ("uint32", "unsigned"),
    8: ("uint64", "unsigned long long"),
    16: ("complex128", "hk::complex<double>"),
}

_MAX_OPERANDS = 32

_BIT_CAST = """
template <class To, class From> __device__ To pycuda_bits(From from) {
    static_assert(sizeof(To) == sizeof(From), "the dtype and the C type differ in size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
"""


def carrier_of(dtype: DType) -> DType:
    return np.dtype(_CARRIERS[dtype.itemsize][0])


def suits_engines(dtypes: Sequence[DType], options: Iterable[str] | None) -> bool:
    """The engines take no compiler options."""
    flags = DEFAULT_NVCC_FLAGS if options is None else options
    return (
        not flags
        and len(dtypes) < _MAX_OPERANDS
        and all(dtype.itemsize in _CARRIERS for dtype in dtypes)
    )


def carried_dtype(parameter: VectorArg | ScalarArg) -> DType:
    return np.dtype(np.uint64) if isinstance(parameter, VectorArg) else parameter.dtype


def carried(parameter: VectorArg | ScalarArg, value: Any) -> Any:
    if isinstance(parameter, VectorArg):
        return int(value.gpudata or 0)
    dtype = parameter.dtype
    typed = np.asarray(value).astype(dtype) if dtype in CODES else np.asarray(value, dtype)
    return typed.view(carrier_of(dtype))[()]


class Texts:
    """A program's expressions as functions, which all see the declared arguments."""

    def __init__(
        self, dtype: DType, declared: Sequence[VectorArg | ScalarArg], preamble: str
    ) -> None:
        self._dtype, self._declared = dtype, declared
        self.source = f"{preamble}\ntypedef {dtype_to_ctype(dtype)} out_type;\n"

    def define(self, name: str, expression: object, **variables: str) -> None:
        """Adds the function pycuda_NAME. `variables` has the types of its first parameters, which
        hide any arguments of their names."""
        own = [f"{kind} pycuda_{variable}" for variable, kind in variables.items()]
        parameters = ", ".join([*own, *(each.declarator() for each in self._declared)])
        copies = "".join(
            f"__attribute__((unused)) {kind} {variable} = pycuda_{variable}; "
            for variable, kind in variables.items()
        )
        self.source += (
            f"__device__ inline out_type pycuda_{name}({parameters}) {{\n"
            f"    {{ {copies}return (\n{expression}\n); }}\n}}\n"
        )

    def call(self, name: str, *values: str) -> str:
        """For a kernel that has the declared arguments."""
        return f"pycuda_{name}({', '.join([*values, *(each.name for each in self._declared)])})"

    @property
    def engine_preamble(self) -> str:
        return f"#include <pycuda-complex.hpp>\n{_BIT_CAST}{self.source}"

    @property
    def engine_inputs(self) -> str:
        carriers = (carrier_of(carried_dtype(each)) for each in self._declared)
        return ", ".join(f"{dtype} pycuda_{k}" for k, dtype in enumerate(carriers))

    def engine_call(self, name: str, *values: str) -> str:
        """For an engine that has `engine_inputs`."""
        arguments = [
            f"pycuda_bits<{each.declarator().removesuffix(each.name)}>(pycuda_{k})"
            for k, each in enumerate(self._declared)
        ]
        call = f"pycuda_{name}({', '.join([*values, *arguments])})"
        return f"pycuda_bits<{_CARRIERS[self._dtype.itemsize][1]}>({call})"

    @property
    def engine_combine(self) -> str:
        return self.engine_call("combine", "pycuda_bits<out_type>(a)", "pycuda_bits<out_type>(b)")
