"""CUDA kernels compiled at run time, for the GPU that is there or for the CPU device."""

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
from ._device import Device, Event, MemoryStats, Stream, devices, synchronize
from ._dtypes import bfloat16
from ._errors import CompileError, DeviceError, Error, KernelFault, OutOfMemoryError, SourceLine
from ._ffi import VERSION as _VERSION
from ._kernel import Kernel
from ._kmeans import KMeansFit, KMeansProgress, kmeans, kmeans_assign
from ._knn import Index, knn
from ._module import Module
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
    "argpartition",
    "argsort",
    "array_split",
    "asarray",
    "bfloat16",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "devices",
    "diagonal",
    "empty",
    "empty_like",
    "expand_dims",
    "flip",
    "from_dlpack",
    "full",
    "full_like",
    "imag",
    "isin",
    "kmeans",
    "kmeans_assign",
    "knn",
    "matrix_transpose",
    "moveaxis",
    "ones",
    "ones_like",
    "partition",
    "permute_dims",
    "ravel",
    "real",
    "reshape",
    "searchsorted",
    "sliding_window_view",
    "sort",
    "split",
    "squeeze",
    "swapaxes",
    "synchronize",
    "topk",
    "transpose",
    "unstack",
    "zeros",
    "zeros_like",
]

# Tracebacks, help() and pickles then show the public names.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__
