"""NearestNeighbors over Dask arrays."""

from __future__ import annotations

from operator import getitem
from typing import Any, NoReturn

import dask.array as da
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._distributed import knn_request, knn_result
from .._ffi import integer
from .._knn import Metric, search_options
from .._matrices import real_dtype
from ._arrays import as_rows, block_futures, first_rows
from ._shares import Shares, current_client


class NearestNeighbors(BaseEstimator):
    """hotkiln.Index over a Dask array. `memory_limit` is as in KMeans."""

    def __init__(
        self, n_neighbors: int = 5, *, metric: Metric = "l2", memory_limit: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.memory_limit = memory_limit

    def fit(self, X: Any, y: Any = None) -> NearestNeighbors:
        """Shares the rows of X out. The workers keep them for as long as this object lives."""
        search_options(self.metric, None)  # refuses a bad one before any work
        rows = current_client().persist(as_rows(X))
        if not len(rows):
            raise ValueError("X has no rows, so there are no neighbours")
        self._rows, self._shares = rows, Shares(rows, memory_limit=self.memory_limit)
        self.n_samples_fit_, self.n_features_in_ = self._rows.shape
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Starts to find each row's nearest fitted rows, by distance, then index.

        With no X, they are each fitted row's nearest other rows. The distances and indices are
        Dask arrays in the blocks of the queries.
        """
        check_is_fitted(self, "n_samples_fit_")
        k = integer(self.n_neighbors if n_neighbors is None else n_neighbors, "n_neighbors")
        most = self.n_samples_fit_ - (X is None)
        if not 1 <= k <= most:
            raise ValueError(f"n_neighbors is {k}, but the fitted rows allow from 1 to {most}")
        client = self._shares.client
        queries = self._rows if X is None else client.persist(as_rows(X, self.n_features_in_))
        dtype = real_dtype(self._rows.dtype, queries.dtype)
        requests = [
            client.submit(knn_request, block, first, X is None, k, self.metric, dtype, pure=False)
            for block, first in zip(block_futures(queries), first_rows(queries), strict=True)
        ]
        shapes = [(int(count), k) for count in queries.chunks[0]]
        pairs = [
            client.submit(knn_result, reply, shape, dtype, pure=False)
            for reply, shape in zip(self._shares.ask(requests), shapes, strict=True)
        ]

        def joined(place: int, dtype: Any) -> Any:
            blocks = [client.submit(getitem, pair, place, pure=False) for pair in pairs]
            return da.concatenate(
                [da.from_delayed(*block, dtype) for block in zip(blocks, shapes, strict=True)]
            )

        indices = joined(1, np.int64)
        return (joined(0, dtype), indices) if return_distance else indices

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "hotkiln.dask.NearestNeighbors cannot be pickled, since its rows are on the workers: "
            "fit another on the other side"
        )
