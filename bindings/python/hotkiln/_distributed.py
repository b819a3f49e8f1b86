"""The steps of <hotkiln/distributed.h>, over messages as bytes.

Workers run these, so this module imports neither Dask nor scikit-learn.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._dataset import Block, Dataset, Described, output
from ._dtypes import HostArray
from ._ffi import CData, check, create, fetch, ffi, lib
from ._interop import Borrowed
from ._knn import search_options
from ._matrices import on_host
from ._placement import Placement
from ._progress import raising_from_callback


def _message(data: bytes) -> CData:
    return create("message", lib.hk_message_from_bytes, ffi.from_buffer(data), len(data))


def _bytes_of(message: CData) -> bytes:
    return bytes(ffi.buffer(lib.hk_message_bytes(message), lib.hk_message_size(message)))


def _host_copy(value: Any, what: str) -> HostArray | None:
    with Borrowed() as borrowed:
        return None if value is None else on_host(borrowed.take(value), what)


class Share:
    """One worker's blocks. They go to its device with the first request, and stay there.

    A pickle, by which a scheduler moves or spills it, has only the host arrays.
    """

    def __init__(self, memory_limit: int | None, first_rows: Sequence[int], *tables: Any) -> None:
        """`tables` are the blocks' data, labels and weights, each as a list."""
        self._memory_limit, self._first_rows = memory_limit, first_rows
        self._tables = [
            [_host_copy(block, what) for block in blocks]
            for what, blocks in zip(Block._fields, tables, strict=False)
        ]
        self._lock = threading.Lock()
        self._dataset: Dataset | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Share, (self._memory_limit, self._first_rows, *self._tables)

    def __sizeof__(self) -> int:
        return sum(block.nbytes for blocks in self._tables for block in blocks if block is not None)

    def answer(self, request: bytes) -> bytes:
        with self._lock:
            if self._dataset is None:
                blocks = map(Block, *self._tables, self._first_rows)
                self._dataset = Dataset(Placement(memory_limit=self._memory_limit), blocks)
        handle = self._dataset.handle
        return _bytes_of(create("message", lib.hk_dataset_answer, handle, _message(request)))


def merge(first: bytes, *others: bytes) -> bytes:
    total = _message(first)
    for reply in others:
        check(lib.hk_message_merge(total, _message(reply)))
    return _bytes_of(total)


@contextmanager
def exchanging(exchange: Callable[[bytes], bytes]) -> Iterator[CData]:
    """An hk_exchange. What the function raises ends the fit."""

    def ask(request: CData, _: CData, reply: CData) -> int:
        merged = exchange(_bytes_of(request))
        reply[0] = fetch(
            "hk_message *", lib.hk_message_from_bytes, ffi.from_buffer(merged), len(merged)
        )
        return int(lib.HK_OK)

    with raising_from_callback(
        ffi.typeof("hk_exchange"), ask, lib.HK_ERROR_INTERRUPTED
    ) as callback:
        yield callback


def knn_request(
    queries: Any, first_row: int, is_self_join: bool, k: int, metric: str, dtype: np.dtype[Any]
) -> bytes:
    described = Described(_host_copy(queries, "queries"), "queries")
    args = described.pointer, first_row, is_self_join, k, search_options(metric, dtype)
    return _bytes_of(create("message", lib.hk_knn_request, *args))


def knn_result(
    reply: bytes, request_shape: tuple[int, int], dtype: np.dtype[Any]
) -> tuple[HostArray, HostArray]:
    distances, indices = np.empty(request_shape, dtype), np.empty(request_shape, np.int64)
    outputs = indices.size, output(distances), output(indices, "int64_t")
    check(lib.hk_knn_result(_message(reply), *outputs))
    return distances, indices


def apply_to_block(function: Callable[[Any], Any], block: Any, first_row: HostArray) -> Any:
    """A model's method, on a block whose rows its messages number from 0."""
    try:
        return function(_host_copy(block, "data"))
    except ValueError as error:
        raise ValueError(f"in the block that starts at row {first_row.item()}: {error}") from None
