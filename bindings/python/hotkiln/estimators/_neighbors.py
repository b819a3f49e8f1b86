"""NearestNeighbors, and the search that the other neighbour estimators share with it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn import neighbors
from sklearn.base import MultiOutputMixin
from sklearn.utils.validation import check_is_fitted

import hotkiln as hk

from .._array import Array
from .._knn import Metric
from .._matrices import on_device, stream_for
from ._base import Estimator, compressed_rows
from ._inputs import Inputs, on_host
from ._radius import search_within

_METRICS: dict[str, Metric] = {
    "euclidean": "l2",
    "l2": "l2",
    "manhattan": "l1",
    "cityblock": "l1",
    "l1": "l1",
    "cosine": "cosine",
}


class _Resident(NamedTuple):
    """What a fitted estimator keeps on the device."""

    rows: Array
    searcher: hk.Index
    targets: Array | None


class Found(NamedTuple):
    """Each query's neighbours, on the device."""

    distances: Array
    indices: Array
    to_host: bool

    def placed(self, result: Array) -> Any:
        """`result`, where the queries are."""
        return result.numpy() if self.to_host else result


class Neighbors(MultiOutputMixin, Estimator):
    _resident: _Resident | None = None  # a pickle has none, and the first search makes it again

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and indices of each row's nearest fitted rows, by distance, then index.

        With no X, they are each fitted row's nearest other rows.
        """
        found = self._find(X, n_neighbors)
        indices = found.placed(found.indices)
        return (found.placed(found.distances), indices) if return_distance else indices

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The same as a SciPy CSR matrix: of ones, or with mode="distance" of distances."""
        wants_distances = _wants_distances(mode)
        found = self._find(X, n_neighbors)
        indices = found.indices.numpy()
        distances = found.distances.numpy().ravel() if wants_distances else None
        return self._graph(distances, indices.ravel(), np.full(len(indices), indices.shape[1]))

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_resident", None)
        return state

    def _fit(self, inputs: Inputs, targets: Any = None) -> None:
        self.effective_metric_ = self._effective_metric()
        self.effective_metric_params_: dict[str, Any] = {}
        self._resident = self._prepare(inputs.rows, targets)
        self._fit_X, self._y = inputs.given, targets
        self.n_samples_fit_ = len(inputs.rows)

    def _effective_metric(self) -> str:
        metric, parameters = self.metric, dict(self.metric_params or {})
        if "p" in parameters and self.p is not None:
            message = "Parameter p is found in metric_params, and overrides the estimator's own"
            warnings.warn(message, SyntaxWarning, stacklevel=4)
        p = parameters.pop("p", self.p)
        if metric == "minkowski":
            if p not in (1, 2):
                raise ValueError(f"p={p} is not supported: use 1 (Manhattan) or 2 (Euclidean)")
            metric = "manhattan" if p == 1 else "euclidean"
        if not isinstance(metric, str) or metric not in _METRICS:
            raise ValueError(
                f"metric={metric!r} is not supported: use minkowski, {', '.join(_METRICS)}"
            )
        if unsupported := [name for name, value in parameters.items() if value is not None]:
            raise ValueError(f"metric_params {unsupported} is not supported: it may only hold p")
        return metric

    def _prepare(self, rows: Array, targets: Any) -> _Resident:
        index = hk.Index(rows, metric=_METRICS[self.effective_metric_], distance_dtype="float64")
        held = None if targets is None else hk.asarray(targets, device=rows.device)
        return _Resident(rows, index, held)

    def _held(self) -> _Resident:
        check_is_fitted(self, "n_samples_fit_")
        if self._resident is None:
            rows = on_device(self._fit_X, stream_for(self._fit_X), "X")
            self._resident = self._prepare(rows, self._y)
        return self._resident

    @contextmanager
    def _queries(self, X: Any) -> Iterator[tuple[Array | None, bool]]:
        """X on the device, and whether its results go to the host."""
        resident = self._held()
        if X is None:
            yield None, not isinstance(self._fit_X, Array)
            return
        with Inputs(self, X, model=resident.rows) as inputs:
            yield inputs.rows, not isinstance(inputs.given, Array)

    def _find(self, X: Any, n_neighbors: int | None = None) -> Found:
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        with self._queries(X) as (queries, to_host):
            if not isinstance(count, (int, np.integer)):
                raise TypeError(f"n_neighbors must be an integer, not {count!r}")
            if count <= 0:
                raise ValueError(f"Expected n_neighbors > 0. Got {count}")
            if count > self.n_samples_fit_ - (X is None):
                raise ValueError(
                    f"Expected n_neighbors {'<' if X is None else '<='} n_samples_fit, but "
                    f"n_neighbors = {count}, n_samples_fit = {self.n_samples_fit_}"
                )
            distances, indices = self._held().searcher.search(queries, int(count))
        return Found(distances, indices, to_host)

    def _graph(self, distances: Any, indices: Any, counts: Any) -> Any:
        values = np.ones(len(indices)) if distances is None else distances
        starts = np.concatenate([[0], np.cumsum(counts)])
        return compressed_rows((values, indices, starts), shape=(len(counts), self.n_samples_fit_))


def _wants_distances(mode: str) -> bool:
    if mode not in ("connectivity", "distance"):
        raise ValueError(f'Unsupported mode {mode!r}: use "connectivity" or "distance"')
    return mode == "distance"


class NearestNeighbors(Neighbors):
    """sklearn.neighbors.NearestNeighbors, by hotkiln.Index.

    The metric is Euclidean, Manhattan or cosine. `algorithm`, `leaf_size` and `n_jobs` change
    nothing.
    """

    _parameter_constraints = neighbors.NearestNeighbors._parameter_constraints

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> NearestNeighbors:
        """Prepares X for searches. A device array is shared, and must not change afterwards."""
        self._validate_params()
        with Inputs(self, X, reset=True) as inputs:
            self._fit(inputs)
        return self

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """The distances and indices of the fitted rows within `radius` of each row.

        Both are NumPy arrays of arrays, which are always sorted by distance, then index.
        """
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        radius = self.radius if radius is None else on_host(radius)
        with self._queries(X) as (queries, _):
            rows, index, _targets = self._held()
            wanted = rows if queries is None else queries
            distances, indices = search_within(index, wanted, radius, is_self_join=X is None)
        return (distances, indices) if return_distance else indices

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: Any = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """The same as a SciPy CSR matrix: of ones, or with mode="distance" of distances."""
        wants_distances = _wants_distances(mode)
        distances, indices = self.radius_neighbors(X, radius)
        values = np.concatenate(distances) if wants_distances else None
        return self._graph(values, np.concatenate(indices), [len(row) for row in indices])
