"""What the learning algorithms take and give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import Array, adopt, host_data, upload
from ._data_types import float32, result_type
from ._device import Device, Stream
from ._dtypes import DType, HostArray, is_record
from ._ffi import create_arrays, encode, fetch, lib


def metric_code(metric: str) -> int:
    return int(fetch("hk_metric", lib.hk_metric_from_name, encode(metric, "metric")))


def real_dtype(*dtypes: DType) -> DType:
    """Of the distances, centres or scores that inputs of these dtypes give."""
    read_as = (on_host(np.empty(0, dtype), "data").dtype for dtype in dtypes)
    return result_type(float32, *read_as)


def stream_for(*operands: Any) -> Stream:
    """The current stream of the first device array's device, or of the current device."""
    devices = [operand.device for operand in operands if isinstance(operand, Array)]
    return (devices[0] if devices else Device()).current_stream


def _refuse_records(matrix: Array | HostArray, what: str) -> None:
    if is_record(matrix.dtype):
        raise TypeError(f"{what} must hold numbers, not records")


def on_host(matrix: Any, what: str) -> HostArray:
    """As a device can take it. A memory map stays one."""
    if hasattr(matrix, "toarray"):
        raise TypeError(f"{what} must be dense: convert a sparse matrix with toarray()")
    host = matrix.numpy() if isinstance(matrix, Array) else np.asanyarray(matrix)
    # Types that only the host has: long double, and objects as in a mixed data frame.
    host = host_data(host, np.dtype(float) if host.dtype.char in "gO" else None)
    _refuse_records(host, what)
    return host


def on_device(matrix: Any, stream: Stream, what: str) -> Array:
    if not isinstance(matrix, Array):
        return upload(stream, on_host(matrix, what))
    _refuse_records(matrix, what)
    return matrix


def pair_of_results(
    function: Callable[..., int], args: tuple[object, ...], *, to_host: bool
) -> tuple[Any, Any]:
    first, second = map(adopt, create_arrays(2, function, *args))
    return (first.numpy(), second.numpy()) if to_host else (first, second)
