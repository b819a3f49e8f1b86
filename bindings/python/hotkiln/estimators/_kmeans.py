"""KMeans."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn import cluster
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

import hotkiln as hk

from .._array import Array
from .._interop import unwrap
from ._base import Estimator
from ._inputs import Inputs, is_float, on_host

# Direct differences lose nothing to data that is far from zero, as a matrix product would.
_distances = hk.Reduction(
    "T x, T centre", "T", "(x - centre) * (x - centre)", "a + b", "0", finish="sqrt(a)"
)


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):
    """sklearn.cluster.KMeans, by hotkiln.kmeans. `algorithm` and `copy_x` change nothing."""

    _parameter_constraints = cluster.KMeans._parameter_constraints

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> KMeans:
        """Clusters the rows of X. The fitted arrays are where X is."""
        self._validate_params()
        with Inputs(self, X, reset=True, may_stream=True) as inputs:
            if len(inputs.rows) < self.n_clusters:
                raise ValueError(
                    f"n_samples={len(inputs.rows)} should be >= n_clusters={self.n_clusters}."
                )
            runs = self._run_count()
            fit = inputs.run(lambda: self._best_fit(inputs, inputs.weights(sample_weight), runs))
            self.cluster_centers_ = inputs.placed(fit.centers)
            self.labels_ = inputs.placed(fit.labels)
        self.inertia_, self.n_iter_ = fit.inertia, fit.n_iter
        self._warn_of_empty_clusters()
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fits, and gives `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fits, and transforms X."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def predict(self, X: Any) -> Any:
        """Each row's nearest centre."""
        with self._inputs(X, may_stream=True) as inputs:
            return inputs.placed(inputs.run(lambda: self._assign(inputs)[1]))

    def transform(self, X: Any) -> Any:
        """Each row's distance to each centre."""
        with self._inputs(X) as inputs:
            rows, centres = inputs.float_rows(), inputs.upload(self.cluster_centers_)
            if not hk.isfinite(rows).all():
                raise ValueError("Input X contains NaN or infinity")
            return inputs.placed(_distances(rows[:, None], centres, axis=2))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the weighted sum of the rows' squared distances to their nearest centres."""

        def inertia() -> float:
            weights = inputs.weights(sample_weight)
            distances = self._assign(inputs)[0].astype("float64")
            squares = distances * distances
            return float((squares if weights is None else squares * weights).sum())

        with self._inputs(X, may_stream=True) as inputs:
            return -inputs.run(inertia)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "init": on_host(unwrap(self.init))}

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _inputs(self, X: Any, *, may_stream: bool = False) -> Inputs:
        check_is_fitted(self, "cluster_centers_")
        return Inputs(self, X, model=self.cluster_centers_, may_stream=may_stream)

    def _assign(self, inputs: Inputs) -> tuple[Any, Any]:
        return hk.kmeans_assign(inputs.rows, self.cluster_centers_)

    def _best_fit(self, inputs: Inputs, weights: Any, runs: int) -> hk.KMeansFit:
        rows = inputs.float_rows()
        random_state = check_random_state(self.random_state)
        options: dict[str, Any] = {
            "max_iter": self.max_iter,
            "tol": self.tol,
            "weights": weights,
            "progress": _print_iteration if self.verbose else False,
        }
        if isinstance(self.init, str):
            seed = int(random_state.randint(2**63, dtype=np.uint64))
            return hk.kmeans(
                rows, self.n_clusters, init=self.init, n_init=runs, seed=seed, **options
            )
        starts: Any = [self.init]
        if callable(self.init):
            X = inputs.given if is_float(inputs.rows) else inputs.placed(rows)
            starts = (self.init(X, self.n_clusters, random_state=random_state) for _ in range(runs))
        checked = (self._checked_centres(inputs.take(start)) for start in starts)
        fits = (hk.kmeans(rows, self.n_clusters, init=start, **options) for start in checked)
        return min(fits, key=lambda fit: fit.inertia)

    def _run_count(self) -> int:
        is_named = isinstance(self.init, str)
        if isinstance(self.n_init, str):
            return 10 if callable(self.init) or (is_named and self.init == "random") else 1
        if self.n_init > 1 and not is_named and not callable(self.init):
            warnings.warn(
                "Explicit initial center position passed: "
                f"all n_init={self.n_init} runs would be the same, so there is only one",
                RuntimeWarning,
                stacklevel=3,
            )
        return self.n_init

    def _checked_centres(self, centres: Any) -> Any:
        if not isinstance(centres, Array):
            centres = check_array(centres, input_name="init")
        if centres.shape != (self.n_clusters, self.n_features_in_):
            raise ValueError(
                f"The shape of the initial centers {centres.shape} does not match the number of "
                f"clusters and of features, {(self.n_clusters, self.n_features_in_)}"
            )
        return centres

    def _warn_of_empty_clusters(self) -> None:
        bincount: Any = hk.bincount if isinstance(self.labels_, Array) else np.bincount
        distinct = np.count_nonzero(on_host(bincount(self.labels_)))
        if distinct < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({distinct}) found smaller than n_clusters "
                f"({self.n_clusters}): X may have too few different rows",
                ConvergenceWarning,
                stacklevel=3,
            )


def _print_iteration(step: hk.KMeansProgress) -> None:
    print(f"Iteration {step.iteration}, {step.changed} labels changed")
