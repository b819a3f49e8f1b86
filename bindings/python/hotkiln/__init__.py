"""CUDA kernels compiled at run time, for the GPU that is there or for the CPU device."""

from math import e, inf, nan, pi
from typing import TYPE_CHECKING

from . import _pointwise, linalg, random
from ._array import Array
from ._benchmark import Timing, benchmark
from ._conv import conv2d, conv2d_weight_gradient
from ._creation import (
    array,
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
    diff,
)
from ._data_types import __array_namespace_info__ as __array_namespace_info__
from ._data_types import (
    bool_,
    can_cast,
    complex64,
    complex128,
    finfo,
    float16,
    float32,
    float64,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    isdtype,
    newaxis,
    promote_types,
    result_type,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._data_types import bool_ as bool
from ._device import Device, Event, MemoryStats, Stream, devices, synchronize
from ._dtypes import bfloat16
from ._elementwise import Elementwise
from ._errors import (
    CompileError,
    ConvergenceWarning,
    DeviceError,
    Error,
    KernelFault,
    OutOfMemoryError,
    SourceLine,
)
from ._ffi import VERSION as _VERSION
from ._fuse import fuse
from ._graph import Graph
from ._indexing import (
    add_along_axis,
    add_at,
    argwhere,
    compress,
    extract,
    flatnonzero,
    nonzero,
    place,
    put,
    put_along_axis,
    take,
    take_along_axis,
)
from ._kernel import Kernel
from ._kmeans import KMeansFit, KMeansProgress, kmeans, kmeans_assign
from ._knn import Index, knn
from ._logistic import LogisticFit, LogisticProgress, logistic_regression
from ._manipulation import (
    ascontiguousarray,
    astype,
    atleast_1d,
    atleast_2d,
    concat,
    copy,
    copyto,
    hstack,
    meshgrid,
    repeat,
    resize,
    roll,
    stack,
    tile,
    vstack,
)
from ._manipulation import concat as concatenate
from ._module import Module
from ._norms import dist, renorm, vecdot
from ._pickling import unpickle_array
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
from ._program import KernelResources
from ._ranges import arange, diag, eye, identity, linspace, logspace, trace, tril, triu
from ._reduction_kernels import Reduction, Scan
from ._reductions import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    log_softmax,
    logsumexp,
    max,
    max_with_indices,
    mean,
    min,
    min_with_indices,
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
from ._sorting import (
    argpartition,
    argsort,
    isin,
    partition,
    searchsorted,
    sort,
    sort_by_key,
    sort_with_indices,
    topk,
)
from ._statistics import (
    bincount,
    kthvalue,
    median,
    mode,
    mode_with_indices,
    unique,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from ._tuning import TunedKernel, TuningTrial, TuningVariant, autotune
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
__array_api_version__ = "2025.12"


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext hotkiln`."""
    from ._notebook import load

    load(shell)


__all__ = [
    "Array",
    "CompileError",
    "ConvergenceWarning",
    "Device",
    "DeviceError",
    "Elementwise",
    "Error",
    "Event",
    "Graph",
    "Index",
    "KMeansFit",
    "KMeansProgress",
    "Kernel",
    "KernelFault",
    "KernelResources",
    "LogisticFit",
    "LogisticProgress",
    "MemoryStats",
    "Module",
    "OutOfMemoryError",
    "Reduction",
    "Scan",
    "SourceLine",
    "Stream",
    "Timing",
    "TunedKernel",
    "TuningTrial",
    "TuningVariant",
    "add_along_axis",
    "add_at",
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
    "arange",
    "argmax",
    "argmin",
    "argpartition",
    "argsort",
    "argwhere",
    "array",
    "array_equal",
    "array_split",
    "asarray",
    "ascontiguousarray",
    "astype",
    "atleast_1d",
    "atleast_2d",
    "autotune",
    "benchmark",
    "bfloat16",
    "bincount",
    "bool",
    "bool_",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "clip",
    "complex64",
    "complex128",
    "compress",
    "concat",
    "concatenate",
    "conv2d",
    "conv2d_weight_gradient",
    "copy",
    "copyto",
    "count_nonzero",
    "cross",
    "cumprod",
    "cumsum",
    "cumulative_max",
    "cumulative_min",
    "cumulative_prod",
    "cumulative_sum",
    "devices",
    "diag",
    "diagonal",
    "diff",
    "dist",
    "dot",
    "e",
    "empty",
    "empty_like",
    "expand_dims",
    "extract",
    "eye",
    "finfo",
    "flatnonzero",
    "flip",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "full",
    "full_like",
    "fuse",
    "hstack",
    "identity",
    "iinfo",
    "imag",
    "inf",
    "inner",
    "int8",
    "int16",
    "int32",
    "int64",
    "isclose",
    "isdtype",
    "isin",
    "kmeans",
    "kmeans_assign",
    "knn",
    "kthvalue",
    "linalg",
    "linspace",
    "load_ipython_extension",
    "log_softmax",
    "logistic_regression",
    "logspace",
    "logsumexp",
    "matmul",
    "matrix_transpose",
    "max",
    "max_with_indices",
    "mean",
    "median",
    "meshgrid",
    "min",
    "min_with_indices",
    "mode",
    "mode_with_indices",
    "moveaxis",
    "nan",
    "nan_to_num",
    "nanmax",
    "nanmean",
    "nanmin",
    "nansum",
    "newaxis",
    "nonzero",
    "ones",
    "ones_like",
    "outer",
    "partition",
    "permute_dims",
    "pi",
    "place",
    "prod",
    "promote_types",
    "put",
    "put_along_axis",
    "random",
    "ravel",
    "real",
    "renorm",
    "repeat",
    "reshape",
    "resize",
    "result_type",
    "roll",
    "round",
    "searchsorted",
    "sliding_window_view",
    "softmax",
    "sort",
    "sort_by_key",
    "sort_with_indices",
    "split",
    "squeeze",
    "stack",
    "std",
    "sum",
    "swapaxes",
    "synchronize",
    "take",
    "take_along_axis",
    "tensordot",
    "tile",
    "topk",
    "trace",
    "transpose",
    "tril",
    "triu",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unpickle_array",
    "unstack",
    "var",
    "vecdot",
    "vstack",
    "where",
    "zeros",
    "zeros_like",
]

# The other pointwise functions come from the C library's table.
globals().update(_pointwise.FUNCTIONS)
__all__.extend(sorted(_pointwise.FUNCTIONS.keys() - __all__))
if TYPE_CHECKING:
    from collections.abc import Callable

    from ._pointwise import addcdiv as addcdiv
    from ._pointwise import addcmul as addcmul
    from ._pointwise import allclose as allclose
    from ._pointwise import array_equal as array_equal
    from ._pointwise import clip as clip
    from ._pointwise import divmod as divmod
    from ._pointwise import isclose as isclose
    from ._pointwise import nan_to_num as nan_to_num
    from ._pointwise import round as round
    from ._pointwise import where as where

    __getattr__: Callable[[str], _pointwise.Function]
del TYPE_CHECKING

# Tracebacks, help() and pickles then show the public names.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
