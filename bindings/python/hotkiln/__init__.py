"""CUDA kernels compiled at run time, for the GPU that is there or for the CPU device."""

from typing import TYPE_CHECKING

from . import _pointwise, linalg
from ._array import Array
from ._creation import (
    asarray,
    empty,
    empty_like,
    from_dlpack,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._cumulative import (
    cumprod,
    cumsum,
    cumulative_max,
    cumulative_min,
    cumulative_prod,
    cumulative_sum,
)
from ._device import Device, Event, MemoryStats, Stream, devices, synchronize
from ._dtypes import bfloat16
from ._elementwise import Elementwise
from ._errors import CompileError, DeviceError, Error, KernelFault, OutOfMemoryError, SourceLine
from ._ffi import VERSION as _VERSION
from ._fuse import fuse
from ._kernel import Kernel
from ._kmeans import KMeansFit, KMeansProgress, kmeans, kmeans_assign
from ._knn import Index, knn
from ._module import Module
from ._norms import dist, vecdot
from ._pointwise import (
    addcdiv,
    addcmul,
    allclose,
    array_equal,
    clip,
    isclose,
    nan_to_num,
    round,
    where,
)
from ._products import addbmm, addmm, addr, cross, dot, inner, matmul, outer, tensordot
from ._reductions import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    log_softmax,
    logsumexp,
    max,
    mean,
    min,
    nanmax,
    nanmean,
    nanmin,
    nansum,
    prod,
    softmax,
    std,
    sum,
    var,
)
from ._reductions import max as amax
from ._reductions import min as amin
from ._sorting import argpartition, argsort, isin, partition, searchsorted, sort, topk
from ._views import (
    array_split,
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    diagonal,
    expand_dims,
    flip,
    imag,
    matrix_transpose,
    moveaxis,
    permute_dims,
    ravel,
    real,
    reshape,
    sliding_window_view,
    split,
    squeeze,
    swapaxes,
    unstack,
)
from ._views import permute_dims as transpose

__version__ = _VERSION

__all__ = [
    "Array",
    "CompileError",
    "Device",
    "DeviceError",
    "Elementwise",
    "Error",
    "Event",
    "Index",
    "KMeansFit",
    "KMeansProgress",
    "Kernel",
    "KernelFault",
    "MemoryStats",
    "Module",
    "OutOfMemoryError",
    "SourceLine",
    "Stream",
    "addbmm",
    "addcdiv",
    "addcmul",
    "addmm",
    "addr",
    "all",
    "allclose",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "array_equal",
    "array_split",
    "asarray",
    "bfloat16",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "clip",
    "count_nonzero",
    "cross",
    "cumprod",
    "cumsum",
    "cumulative_max",
    "cumulative_min",
    "cumulative_prod",
    "cumulative_sum",
    "devices",
    "diagonal",
    "dist",
    "dot",
    "empty",
    "empty_like",
    "expand_dims",
    "flip",
    "from_dlpack",
    "full",
    "full_like",
    "fuse",
    "imag",
    "inner",
    "isclose",
    "isin",
    "kmeans",
    "kmeans_assign",
    "knn",
    "linalg",
    "log_softmax",
    "logsumexp",
    "matmul",
    "matrix_transpose",
    "max",
    "mean",
    "min",
    "moveaxis",
    "nan_to_num",
    "nanmax",
    "nanmean",
    "nanmin",
    "nansum",
    "ones",
    "ones_like",
    "outer",
    "partition",
    "permute_dims",
    "prod",
    "ravel",
    "real",
    "reshape",
    "round",
    "searchsorted",
    "sliding_window_view",
    "softmax",
    "sort",
    "split",
    "squeeze",
    "std",
    "sum",
    "swapaxes",
    "synchronize",
    "tensordot",
    "topk",
    "transpose",
    "unstack",
    "var",
    "vecdot",
    "where",
    "zeros",
    "zeros_like",
]

# The other pointwise functions come from the C library's table.
globals().update(_pointwise.FUNCTIONS)
__all__.extend(sorted(_pointwise.FUNCTIONS.keys() - __all__))
if TYPE_CHECKING:

    def __getattr__(name: str) -> _pointwise.Function: ...


# Tracebacks, help() and pickles then show the public names.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
