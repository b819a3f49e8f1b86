"""Exact k-nearest-neighbour search."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from ._array import Array
from ._device import Device
from ._dtypes import CODES, normalise
from ._ffi import CData, ProcessLocal, create, ffi, integer, lib
from ._interop import Borrowed
from ._operands import metric_code, on_device, pair_of_results, stream_for

Metric: TypeAlias = Literal["l2", "l1", "cosine", "dot"]


def knn(
    data: Any,
    queries: Any = None,
    k: int | None = None,
    *,
    metric: Metric = "l2",
    distance_dtype: Any = None,
) -> tuple[Any, Any]:
    """The distances and indices of the `k` rows of `data` nearest to each row of `queries`.

    The neighbours are those of a float64 search, ordered by distance, then index. With no
    `queries`, they are each row's `k` nearest other rows. `metric` is "l2" (not squared), "l1"
    (Manhattan), "cosine" (1 - cos) or "dot" (largest first). `distance_dtype` is float32 or
    float64, and by default follows the input.

    The results are where the queries are: NumPy arrays for host data, else hotkiln arrays.
    """
    count, options = _neighbour_count(k), _options(metric, distance_dtype)
    with Borrowed() as borrowed:
        rows = borrowed.take(data)
        wanted = rows if queries is None or queries is data else borrowed.take(queries)
        stream = stream_for(rows, wanted)
        held = on_device(rows, stream, "data")
        if queries is None:
            queries_handle = ffi.NULL
        else:
            queries = held if wanted is rows else on_device(wanted, stream, "queries")
            queries_handle = queries._handle
        args = stream._handle, held._handle, queries_handle, count, options
        return pair_of_results(lib.hk_knn, args, to_host=not isinstance(wanted, Array))


class Index(ProcessLocal):
    """`data`, prepared once for many searches.

    Host data is copied. A device array is shared, and must not change while the index is in use.
    """

    __slots__ = ("_data", "_from_host", "_handle", "_metric")
    _instead_of_pickling = "pickle the data, and make an Index from it on the other side"

    def __init__(self, data: Any, *, metric: Metric = "l2", distance_dtype: Any = None) -> None:
        options = _options(metric, distance_dtype)
        with Borrowed() as borrowed:
            rows = borrowed.take(data)
            self._from_host = not isinstance(rows, Array)
            stream = stream_for(rows)
            self._data = on_device(rows, stream, "data")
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
                queries_handle = on_device(wanted, stream, "queries")._handle
            args = self._handle, stream._handle, queries_handle, count
            return pair_of_results(lib.hk_index_search, args, to_host=to_host)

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


def _options(metric: str, distance_dtype: Any) -> CData:
    options = ffi.new("hk_knn_options *")
    lib.hk_knn_options_init_sized(options, ffi.sizeof("hk_knn_options"))
    options.metric = metric_code(metric)
    if distance_dtype is not None:
        options.distance_dtype = _distance_code(distance_dtype)
    return options


def _distance_code(given: Any) -> int:
    dtype = normalise(given)
    if dtype not in ("float32", "float64"):
        raise TypeError(f"distance_dtype must be float32 or float64, not {dtype}")
    return CODES[dtype]
