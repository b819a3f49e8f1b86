"""Exact k-nearest-neighbour search."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ._array import Array, upload
from ._dataset import Block, Dataset, Described, output
from ._device import Device
from ._dtypes import CODES, normalise
from ._errors import OutOfMemoryError
from ._ffi import CData, ProcessLocal, check, create, decode, ffi, integer, lib, new_struct
from ._interop import Borrowed
from ._matrices import metric_code, on_device, on_host, pair_of_results, real_dtype, stream_for
from ._placement import Devices, Placement

Metric: TypeAlias = Literal["l2", "l1", "cosine", "dot"]


def knn(
    data: Any,
    queries: Any = None,
    k: int | None = None,
    *,
    metric: Metric = "l2",
    distance_dtype: Any = None,
    devices: Devices = None,
    memory_limit: int | None = None,
) -> tuple[Any, Any]:
    """The distances and indices of the `k` rows of `data` nearest to each row of `queries`.

    The neighbours are those of a float64 search, ordered by distance, then index. With no
    `queries`, they are each row's `k` nearest other rows. `metric` is "l2" (not squared), "l1"
    (Manhattan), "cosine" (1 - cos) or "dot" (largest first). `distance_dtype` is float32 or
    float64, and by default follows the input.

    Host data that does not fit on the device is streamed through it. `devices` lists several to
    share the rows, and `memory_limit` is the bytes to use on each. Neither changes a result.

    The results are where the queries are: NumPy arrays for host data, else hotkiln arrays.
    """
    count, options = _neighbour_count(k), search_options(metric, distance_dtype)
    placement = Placement(devices, memory_limit)

    def whole() -> tuple[Any, Any]:
        stream = stream_for(rows, wanted)
        held = on_device(rows, stream, "data")
        asked = held if wanted is rows else on_device(wanted, stream, "queries")
        queries_handle = ffi.NULL if queries is None else asked._handle
        args = stream._handle, held._handle, queries_handle, count, options
        return pair_of_results(lib.hk_knn, args, to_host=not isinstance(wanted, Array))

    def in_parts() -> tuple[Any, Any]:
        with Dataset(placement, [Block(rows)]) as dataset:
            return _search_dataset(dataset, None if queries is None else wanted, count, options)

    with Borrowed() as borrowed:
        rows = borrowed.take(data)
        wanted = rows if queries is None or queries is data else borrowed.take(queries)
        return placement.run(rows, whole, in_parts, wanted)


class Index(ProcessLocal):
    """`data`, prepared once for many searches. `devices` and `memory_limit` are as in knn.

    Host data is copied if it all goes to one device. Other data is shared, and must not change
    while the index is in use.
    """

    __slots__ = ("_data", "_device", "_from_host", "_handle", "_metric", "_options", "_shape")
    _instead_of_pickling = "pickle the data, and make an Index from it on the other side"
    _data: Array | Dataset
    _handle: CData | None  # None if the data is a Dataset

    def __init__(
        self,
        data: Any,
        *,
        metric: Metric = "l2",
        distance_dtype: Any = None,
        devices: Devices = None,
        memory_limit: int | None = None,
    ) -> None:
        self._options = search_options(metric, distance_dtype)
        self._metric, self._handle = metric, None
        placement = Placement(devices, memory_limit)

        def whole() -> None:
            stream = stream_for(rows)
            held = on_device(rows, stream, "data")
            args = stream._handle, held._handle, self._options
            self._handle = create("index", lib.hk_index_create, *args)
            self._data, self._shape, self._device = held, held.shape, held.device

        def in_parts() -> None:
            self._data = dataset = Dataset(placement, [Block(rows)])
            self._shape, self._device = (dataset.rows, dataset.features), placement.devices[0]
            if not dataset.rows:
                raise ValueError("data has no rows, so there are no neighbours")

        with Borrowed() as borrowed:
            rows = borrowed.take(data)
            self._from_host = not isinstance(rows, Array)
            placement.run(rows, whole, in_parts)

    def search(self, queries: Any = None, k: int | None = None) -> tuple[Any, Any]:
        """As knn."""
        count = _neighbour_count(k)
        with Borrowed() as borrowed:
            wanted = borrowed.take(queries)
            try:
                if found := self._search_whole(wanted, count):
                    return found
            except OutOfMemoryError:
                if not self._from_host:
                    raise
            return _search_dataset(self._in_parts(), wanted, count, self._options)

    def _search_whole(self, queries: Any, k: int) -> tuple[Any, Any] | None:
        if (handle := self._handle) is None:
            return None
        stream = self.device.current_stream
        to_host, queries_handle = self._from_host, ffi.NULL
        if queries is not None:
            to_host = not isinstance(queries, Array)
            queries_handle = on_device(queries, stream, "queries")._handle
        args = handle, stream._handle, queries_handle, k
        return pair_of_results(lib.hk_index_search, args, to_host=to_host)

    def _in_parts(self) -> Dataset:
        """Rows that fit, but leave no room for a search, go back to the host for good."""
        data = self._data
        if isinstance(data, Array):
            data = Dataset(Placement([self.device]), [Block(data.numpy())])
            self._data, self._handle = data, None
        return data

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        return f"<hotkiln.Index of shape {self._shape}, {self._metric}, on {self.device}>"

    @property
    def metric(self) -> Metric:
        return self._metric

    @property
    def device(self) -> Device:
        """The first, if it has several."""
        return self._device


def _search_dataset(dataset: Dataset, queries: Any, k: int, options: CData) -> tuple[Any, Any]:
    leading: tuple[int, ...] = (dataset.rows,)
    dtypes, pointer = [dataset.dtype], ffi.NULL
    if queries is not None:
        host = on_host(queries, "queries")
        described = Described(host[None] if host.ndim == 1 else host, "queries")
        leading, dtypes, pointer = host.shape[:-1], [*dtypes, host.dtype], described.pointer
    shape = (*leading, k if 0 < k <= dataset.rows else 0)  # C refuses any other k
    follows_input = options.distance_dtype == lib.HK_VOID
    dtype = (
        real_dtype(*dtypes) if follows_input else decode(lib.hk_dtype_name(options.distance_dtype))
    )
    distances, indices = np.empty(shape, dtype), np.empty(shape, np.int64)
    outputs = output(distances), output(indices, "int64_t")
    check(lib.hk_dataset_knn(dataset.handle, pointer, k, options, *outputs))
    if isinstance(queries, Array):
        stream = queries.device.current_stream
        return upload(stream, distances), upload(stream, indices)
    return distances, indices


def _neighbour_count(k: int | None) -> int:
    if k is None:
        raise TypeError("k is missing: give it after the queries, or as k= in a self-join")
    return integer(k, "k")


def search_options(metric: str, distance_dtype: Any) -> CData:
    options = new_struct("hk_knn_options", metric=metric_code(metric))
    if distance_dtype is not None:
        options.distance_dtype = _distance_code(distance_dtype)
    return options


def _distance_code(given: Any) -> int:
    dtype = normalise(given)
    if dtype not in ("float32", "float64"):
        raise TypeError(f"distance_dtype must be float32 or float64, not {dtype}")
    return CODES[dtype]
