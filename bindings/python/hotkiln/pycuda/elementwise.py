"""Kernels from a statement on one element, and ready-made ones for prepared calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._function import Function
from ._loops import (
    ElementwiseKernel,
    get_elwise_kernel,
    get_elwise_kernel_and_types,
    get_elwise_module,
    get_elwise_range_module,
)
from ._unsupported import refuse_textures
from .compyte.dtypes import ScalarArg, VectorArg, dtype_to_ctype
from .tools import context_dependent_memoize

__all__ = [
    "ElementwiseKernel",
    "ScalarArg",
    "VectorArg",
    "dtype_to_ctype",
    "get_arange_kernel",
    "get_axpbyz_kernel",
    "get_axpbz_kernel",
    "get_binary_func_kernel",
    "get_binary_func_scalar_kernel",
    "get_binary_minmax_kernel",
    "get_binary_op_kernel",
    "get_conj_kernel",
    "get_copy_kernel",
    "get_elwise_kernel",
    "get_elwise_kernel_and_types",
    "get_elwise_module",
    "get_elwise_range_module",
    "get_fill_kernel",
    "get_if_positive_kernel",
    "get_imag_kernel",
    "get_linear_combination_kernel",
    "get_logical_not_kernel",
    "get_rdivide_elwise_kernel",
    "get_real_kernel",
    "get_reverse_kernel",
    "get_scalar_op_kernel",
    "get_take_kernel",
    "get_take_put_kernel",
    "get_unary_func_kernel",
    "get_where_kernel",
]

get_take_kernel = get_take_put_kernel = refuse_textures


@context_dependent_memoize
def _compiled(arguments: str, operation: str) -> Function:
    return get_elwise_kernel(arguments, operation)


def _kernel(arguments: str, operation: str, *dtypes: Any) -> Function:
    """{0}, {1} and so on in the texts stand for the dtypes."""
    names = [dtype_to_ctype(dtype) for dtype in dtypes]
    function: Function = _compiled(arguments.format(*names), operation.format(*names))
    return function


def _element(name: str, is_scalar: bool) -> str:
    """In the result's type, since complex numbers do not mix with other types."""
    return f"({{2}}){name}[{0 if is_scalar else 'i'}]"


def get_copy_kernel(dtype_dest: Any, dtype_src: Any) -> Function:
    return _kernel("{0} *z, {1} *x", "z[i] = x[i]", dtype_dest, dtype_src)


def get_fill_kernel(dtype: Any) -> Function:
    return _kernel("{0} a, {0} *z", "z[i] = a", dtype)


def get_reverse_kernel(dtype: Any) -> Function:
    return _kernel("{0} *x, {0} *z", "z[n - 1 - i] = x[i]", dtype)


def get_arange_kernel(dtype: Any) -> Function:
    return _kernel("{0} *z, {0} first, {0} step", "z[i] = first + ({0})i * step", dtype)


def get_axpbyz_kernel(
    dtype_x: Any, dtype_y: Any, dtype_z: Any, x_is_scalar: bool = False, y_is_scalar: bool = False
) -> Function:
    total = f"({{2}})a * {_element('x', x_is_scalar)} + ({{2}})b * {_element('y', y_is_scalar)}"
    arguments = "{0} a, {0} *x, {1} b, {1} *y, {2} *z"
    return _kernel(arguments, f"z[i] = {total}", dtype_x, dtype_y, dtype_z)


def get_axpbz_kernel(dtype_x: Any, dtype_z: Any) -> Function:
    return _kernel("{1} a, {0} *x, {1} b, {1} *z", "z[i] = a * ({1})x[i] + b", dtype_x, dtype_z)


def get_binary_op_kernel(
    dtype_x: Any,
    dtype_y: Any,
    dtype_z: Any,
    operator: str,
    x_is_scalar: bool = False,
    y_is_scalar: bool = False,
) -> Function:
    operation = f"z[i] = {_element('x', x_is_scalar)} {operator} {_element('y', y_is_scalar)}"
    dtypes = dtype_x, dtype_y, np.result_type(dtype_x, dtype_y), dtype_z
    return _kernel("{0} *x, {1} *y, {3} *z", operation, *dtypes)


def get_scalar_op_kernel(dtype_x: Any, dtype_a: Any, dtype_y: Any, operator: str) -> Function:
    return _kernel("{0} *x, {1} a, {2} *z", f"z[i] = x[i] {operator} a", dtype_x, dtype_a, dtype_y)


def get_rdivide_elwise_kernel(dtype_x: Any, dtype_z: Any) -> Function:
    return _kernel("{0} *x, {1} a, {1} *z", "z[i] = a / x[i]", dtype_x, dtype_z)


def get_unary_func_kernel(func_name: str, in_dtype: Any, out_dtype: Any = None) -> Function:
    out_dtype = in_dtype if out_dtype is None else out_dtype
    return _kernel("{0} *x, {1} *z", f"z[i] = {func_name}(x[i])", in_dtype, out_dtype)


def get_binary_func_kernel(func: str, dtype_x: Any, dtype_y: Any, dtype_z: Any) -> Function:
    operation = f"z[i] = {func}(x[i], y[i])"
    return _kernel("{0} *x, {1} *y, {2} *z", operation, dtype_x, dtype_y, dtype_z)


def get_binary_func_scalar_kernel(func: str, dtype_x: Any, dtype_y: Any, dtype_z: Any) -> Function:
    return _kernel("{0} *x, {1} a, {2} *z", f"z[i] = {func}(x[i], a)", dtype_x, dtype_y, dtype_z)


def get_binary_minmax_kernel(
    func: str, dtype_x: Any, dtype_y: Any, dtype_z: Any, use_scalar: bool
) -> Function:
    get_kernel = get_binary_func_scalar_kernel if use_scalar else get_binary_func_kernel
    return get_kernel(func, dtype_x, dtype_y, dtype_z)


def get_real_kernel(dtype: Any, real_dtype: Any) -> Function:
    return get_unary_func_kernel("real", dtype, real_dtype)


def get_imag_kernel(dtype: Any, real_dtype: Any) -> Function:
    return get_unary_func_kernel("imag", dtype, real_dtype)


def get_conj_kernel(dtype: Any, conj_dtype: Any = None) -> Function:
    return get_unary_func_kernel("conj", dtype, conj_dtype)


def get_logical_not_kernel(dtype_x: Any, dtype_out: Any) -> Function:
    return get_unary_func_kernel("!", dtype_x, dtype_out)


def get_if_positive_kernel(crit_dtype: Any, dtype: Any) -> Function:
    arguments = "{0} *c, {1} *x, {1} *y, {1} *z"
    return _kernel(arguments, "z[i] = c[i] > 0 ? x[i] : y[i]", crit_dtype, dtype)


def get_where_kernel(crit_dtype: Any, dtype: Any) -> Function:
    arguments = "{0} *c, {1} *x, {1} *y, {1} *z"
    return _kernel(arguments, "z[i] = c[i] != 0 ? x[i] : y[i]", crit_dtype, dtype)


def get_linear_combination_kernel(
    summand_descriptors: Sequence[tuple[bool, Any, Any]], dtype_z: Any
) -> tuple[Function, list[Any]]:
    """Each term is (whether its factor is on the device, the factor's dtype, the array's)."""
    arguments, terms = [], []
    for k, (on_device, factor, vector) in enumerate(summand_descriptors):
        if on_device:
            refuse_textures()
        arguments.append(f"{dtype_to_ctype(factor)} a{k}, {dtype_to_ctype(vector)} *x{k}")
        terms.append(f"a{k} * x{k}[i]")
    return _kernel(", ".join([*arguments, "{0} *z"]), f"z[i] = {' + '.join(terms)}", dtype_z), []
