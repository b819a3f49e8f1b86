"""Factors, linear systems, and the functions that only hotkiln.linalg has."""

from __future__ import annotations

from typing import Any, NamedTuple, SupportsIndex

from . import _ranges, _views
from ._array import Array
from ._ffi import integer, lib
from ._operation import Operation


class LUFactors(NamedTuple):
    """`lu` has U, and below its diagonal L without its ones. Row i was swapped with `piv[i]`."""

    lu: Array
    piv: Array


class SlogdetResult(NamedTuple):
    """The determinant is `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


def lu_factor(a: Any) -> LUFactors:
    """LU factors with partial pivoting, as SciPy's. A singular matrix has a 0 on U's diagonal."""
    with Operation(a) as op:
        return LUFactors(*op.results(2, lib.hk_lu_factor, op.arrays[0]._handle))


def lu_solve(lu_and_piv: tuple[Any, Any], b: Any, trans: SupportsIndex = 0) -> Array:
    """Solves `a @ x = b` from the factors of `a`. Blocks.

    `trans=1` solves for the transpose of `a`, and `trans=2` for its conjugate transpose.
    """
    if not isinstance(lu_and_piv, (tuple, list)) or len(lu_and_piv) != 2:
        raise TypeError("lu_and_piv must be the pair that lu_factor returns")
    if (transposition := integer(trans, "trans")) not in (0, 1, 2):
        raise ValueError(f"trans must be 0, 1 or 2, not {transposition}")
    with Operation(*lu_and_piv, b) as op:
        return op.result(lib.hk_lu_solve, *(array._handle for array in op.arrays), transposition)


def solve(a: Any, b: Any) -> Array:
    """Solves `a @ x = b`, where `b` is one vector, or matrices.

    Blocks, and raises LinAlgError if a matrix is singular.
    """
    with Operation(a, b) as op:
        return op.result(lib.hk_solve, op.arrays[0]._handle, op.arrays[1]._handle)


def inv(a: Any) -> Array:
    """The inverses. Blocks, and raises LinAlgError if a matrix is singular."""
    with Operation(a) as op:
        return op.result(lib.hk_inv, op.arrays[0]._handle)


def matrix_power(x: Any, /, n: SupportsIndex) -> Array:
    """Each matrix times itself, in its own dtype. A negative `n` takes the inverse, and blocks."""
    with Operation(x) as op:
        return op.result(lib.hk_matrix_power, op.arrays[0]._handle, integer(n, "n"))


def det(a: Any) -> Array:
    """The determinants. For large matrices they overflow, and slogdet does not."""
    with Operation(a) as op:
        return op.result(lib.hk_det, op.arrays[0]._handle)


def slogdet(a: Any) -> SlogdetResult:
    """The determinants' signs and natural logarithms: 0 and -inf for a singular matrix."""
    with Operation(a) as op:
        return SlogdetResult(*op.results(2, lib.hk_slogdet, op.arrays[0]._handle))


def diagonal(x: Any, /, *, offset: SupportsIndex = 0) -> Array:
    """A view of each matrix's diagonal."""
    return _views.diagonal(x, offset, -2, -1)


def trace(x: Any, /, *, offset: SupportsIndex = 0, dtype: Any = None) -> Array:
    """The sum of each matrix's diagonal."""
    return _ranges.trace(x, offset, -2, -1, dtype)
