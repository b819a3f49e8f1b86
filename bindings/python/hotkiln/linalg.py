"""Linear algebra on stacks of matrices: the last two axes are a matrix, and the others broadcast.

Factors and solutions are float32, float64 or complex. 16-bit floats are taken as float32, and
integers and bools as float64.
"""

from ._errors import LinAlgError
from ._linalg import (
    LUFactors,
    SlogdetResult,
    det,
    diagonal,
    inv,
    lu_factor,
    lu_solve,
    matrix_power,
    slogdet,
    solve,
    trace,
)
from ._norms import matrix_norm, norm, vecdot, vector_norm
from ._products import cross, matmul, outer, tensordot
from ._publishing import publish as _publish
from ._views import matrix_transpose

__all__ = [
    "LUFactors",
    "LinAlgError",
    "SlogdetResult",
    "cross",
    "det",
    "diagonal",
    "inv",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_transpose",
    "norm",
    "outer",
    "slogdet",
    "solve",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

_publish(globals())
