"""Dask arrays as blocks of whole rows."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from distributed import futures_of

from .._distributed import apply_to_block


def _with_known_sizes(value: Any) -> Any:
    # Dask cannot choose the blocks of objects, which is what a data frame's strings are.
    if not is_dask_collection(value) and not hasattr(value, "dtype"):
        value = np.asarray(value)
    is_unsized = not is_dask_collection(value) and getattr(value.dtype, "kind", "O") in "OT"
    array = da.from_array(np.asarray(value), chunks=-1) if is_unsized else da.asarray(value)
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def as_rows(X: Any, features: int | None = None) -> Any:
    if hasattr(X, "toarray"):
        raise TypeError("X must be dense: convert a sparse matrix with toarray()")
    X = _with_known_sizes(X)
    if X.ndim != 2:
        raise ValueError(f"X must have 2 dimensions, rows x features, and has {X.ndim}: reshape it")
    if X.dtype.kind in "cmMSUT":
        raise TypeError(f"X must hold real numbers, not {X.dtype}: convert it")
    if features is not None and X.shape[1] != features:
        raise ValueError(f"X has {X.shape[1]} features, but the fit had {features}")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def as_column(value: Any, rows: Any, what: str) -> Any:
    """A value for each row, in the same blocks; or None."""
    if value is None:
        return None
    column = _with_known_sizes(value)
    if column.shape != rows.shape[:1]:
        raise ValueError(
            f"{what} must be a vector of {len(rows)} values, one for each row, and has the shape "
            f"{column.shape}"
        )
    return column.rechunk(rows.chunks[:1])


def first_rows(rows: Any) -> list[int]:
    return [0, *accumulate(map(int, rows.chunks[0][:-1]))]


def block_futures(persisted: Any) -> list[Any]:
    by_key = {future.key: future for future in futures_of(persisted)}
    last = (0,) * (persisted.ndim - 1)
    return [by_key[(persisted.name, i, *last)] for i in range(persisted.numblocks[0])]


def map_rows(
    function: Callable[[Any], Any], rows: Any, dtype: Any, width: int | None = None
) -> Any:
    """Lazily, a value for each row, or `width` of them."""
    starts = da.from_array(np.array(first_rows(rows)), chunks=1)
    return da.blockwise(
        apply_to_block,
        "i" if width is None else "ik",
        *(function, None, rows, "ij", starts, "i"),
        new_axes={} if width is None else {"k": width},
        adjust_chunks={"i": rows.chunks[0]},
        align_arrays=False,
        concatenate=True,
        meta=np.empty((0,) if width is None else (0, 0), dtype),
    )
