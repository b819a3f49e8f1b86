"""KMeans over Dask arrays."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._array import adopt
from .._distributed import exchanging
from .._ffi import create, ffi, integer, lib, new_struct
from .._interop import Borrowed
from .._kmeans import STYLE, KMeansFit, Metric, fit_options
from .._placement import Placement
from .._progress import watched
from ..estimators._base import Estimator
from ._arrays import as_column, as_rows, map_rows
from ._shares import Shares


class KMeans(ClusterMixin, Estimator):
    """hotkiln.kmeans over a Dask array. `memory_limit` is the bytes to use on each worker's GPU."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float | None = 1e-4,
        metric: Metric = "l2",
        random_state: Any = None,
        memory_limit: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.metric = metric
        self.random_state = random_state
        self.memory_limit = memory_limit

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, progress: Any = None
    ) -> KMeans:
        """Clusters the rows of X. `labels_` is a lazy Dask array, which a pickle leaves out."""
        seed = int(check_random_state(self.random_state).randint(2**63, dtype=np.uint64))
        options = fit_options(self.init, self.n_init, self.max_iter, self.tol, self.metric, seed)
        k, placement, stats = (
            integer(self.n_clusters, "n_clusters"),
            Placement(),
            new_struct("hk_kmeans_stats"),
        )
        rows = as_rows(X)
        weights = as_column(sample_weight, rows, "sample_weight")
        with Borrowed() as borrowed, watched(options, progress, STYLE):
            if not isinstance(self.init, str):
                start = placement.model(borrowed.take(self.init), "init")
                options.initial_centers = start._handle
            with (
                Shares(rows, weights=weights, memory_limit=self.memory_limit) as shares,
                exchanging(shares.exchange) as exchange,
            ):
                centers = create(
                    "array",
                    lambda *args: lib.hk_distributed_kmeans(*args, stats),
                    *(exchange, ffi.NULL, placement.stream._handle, k, options),
                )
        self.cluster_centers_ = adopt(centers).numpy()
        self.inertia_, self.n_iter_, self.converged_ = stats.inertia, stats.n_iter, stats.converged
        self.n_features_in_ = rows.shape[1]
        self.labels_ = self.predict(rows)
        return self

    def predict(self, X: Any) -> Any:
        """Lazily, each row's nearest centre."""
        check_is_fitted(self, "cluster_centers_")
        fit = KMeansFit(
            centers=self.cluster_centers_,
            labels=None,
            inertia=self.inertia_,
            n_iter=self.n_iter_,
            converged=self.converged_,
            metric=self.metric,
        )
        predict = partial(fit.predict, memory_limit=self.memory_limit)
        return map_rows(predict, as_rows(X, self.n_features_in_), np.int32)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("labels_", None)
        return state
