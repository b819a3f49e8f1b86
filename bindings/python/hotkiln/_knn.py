"""Exact k-nearest-neighbour search."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ._array import Array, adopt, host_data, upload
from ._device import Device, Stream
from ._dtypes import is_record
from ._ffi import CData, ProcessLocal, check, create, encode, fetch, ffi, integer, lib, own
from ._interop import Borrowed

Metric: TypeAlias = Literal["l2", "cosine", "dot"]


def knn(
    data: Any, queries: Any = None, k: int | None = None, *, metric: Metric = "l2"
) -> tuple[Any, Any]:
    """The distances and indices of the `k` rows of `data` nearest to each row of `queries`.

    The neighbours are those of a float64 search, ordered by distance, then index. With no
    `queries`, they are each row's `k` nearest other rows. `metric` is "l2" (not squared), "cosine"
    (1 - cos) or "dot" (largest first).

    The results are where the queries are: NumPy arrays for host data, else hotkiln arrays.
    """
    count, options = _neighbour_count(k), _options(metric)
    with Borrowed() as borrowed:
        rows = borrowed.take(data)
        wanted = rows if queries is None or queries is data else borrowed.take(queries)
        devices = [part.device for part in (rows, wanted) if isinstance(part, Array)]
        stream = (devices[0] if devices else Device()).current_stream
        on_device = _on_device(rows, stream, "data")
        if queries is None:
            queries_handle = ffi.NULL
        else:
            queries = on_device if wanted is rows else _on_device(wanted, stream, "queries")
            queries_handle = queries._handle
        args = stream._handle, on_device._handle, queries_handle, count, options
        return _results(lib.hk_knn, args, to_host=not isinstance(wanted, Array))


class Index(ProcessLocal):
    """`data`, prepared once for many searches.

    Host data is copied. A device array is shared, and must not change while the index is in use.
    """

    __slots__ = ("_data", "_from_host", "_handle", "_metric")
    _instead_of_pickling = "pickle the data, and make an Index from it on the other side"

    def __init__(self, data: Any, *, metric: Metric = "l2") -> None:
        options = _options(metric)
        with Borrowed() as borrowed:
            rows = borrowed.take(data)
            self._from_host = not isinstance(rows, Array)
            stream = (Device() if self._from_host else rows.device).current_stream
            self._data = _on_device(rows, stream, "data")
            self._metric = metric
            args = stream._handle, self._data._handle, options
            self._handle = create("index", lib.hk_index_create, *args)

    def search(self, queries: Any = None, k: int | None = None) -> tuple[Any, Any]:
        """As knn."""
        count = _neighbour_count(k)
        stream = self.device.current_stream
        with Borrowed() as borrowed:
            to_host, queries_handle = self._from_host, ffi.NULL
            if queries is not None:
                wanted = borrowed.take(queries)
                to_host = not isinstance(wanted, Array)
                queries_handle = _on_device(wanted, stream, "queries")._handle
            args = self._handle, stream._handle, queries_handle, count
            return _results(lib.hk_index_search, args, to_host=to_host)

    def __len__(self) -> int:
        return len(self._data)

    def __repr__(self) -> str:
        return f"<hotkiln.Index of shape {self._data.shape}, {self._metric}, on {self.device}>"

    @property
    def metric(self) -> Metric:
        return self._metric

    @property
    def device(self) -> Device:
        return self._data.device


def _neighbour_count(k: int | None) -> int:
    if k is None:
        raise TypeError("k is missing: give it after the queries, or as k= in a self-join")
    return integer(k, "k")


def _options(metric: str) -> CData:
    options = ffi.new("hk_knn_options *")
    lib.hk_knn_options_init_sized(options, ffi.sizeof("hk_knn_options"))
    options.metric = fetch("hk_metric", lib.hk_metric_from_name, encode(metric, "metric"))
    return options


def _on_device(matrix: Any, stream: Stream, what: str) -> Array:
    if not isinstance(matrix, Array):
        if hasattr(matrix, "toarray"):
            raise TypeError(f"{what} must be dense: convert a sparse matrix with toarray()")
        host = np.asanyarray(matrix)
        # Types that only the host has: long double, and objects as in a mixed data frame.
        matrix = upload(
            stream, host_data(host, np.dtype(float) if host.dtype.char in "gO" else None)
        )
    if is_record(matrix.dtype):
        raise TypeError(f"{what} must hold numbers, not records")
    array: Array = matrix
    return array


def _results(
    search: Callable[..., int], args: tuple[object, ...], *, to_host: bool
) -> tuple[Any, Any]:
    outputs = ffi.new("hk_array *[2]")
    status = search(*args, outputs, outputs + 1)
    handles = [own("array", handle) for handle in outputs]
    check(status)
    distances, indices = map(adopt, handles)
    return (distances.numpy(), indices.numpy()) if to_host else (distances, indices)
