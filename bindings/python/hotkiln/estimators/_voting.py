"""KNeighborsClassifier and KNeighborsRegressor: the neighbours' weighted votes, on the device."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import neighbors

import hotkiln as hk

from .._array import Array
from .._interop import Borrowed
from ._base import Classifier, Regressor
from ._inputs import (
    Inputs,
    checked_target,
    decode_labels,
    encode_labels,
    without_lone_column,
)
from ._neighbors import Found, Neighbors

# If a query has neighbours at distance 0, they alone count, and equally.
_inverse_distances = hk.Elementwise(
    "float64 distance, float64 nearest",
    "float64 weight",
    "isinf(1 / nearest) ? double(isinf(1 / distance)) : 1 / distance",
    name="knn_inverse_distances",
)

# Each query has `width` candidates. Its weights add up in the neighbours' order, so classes with
# equal weights tie exactly.
_tally = hk.Elementwise(
    "int32 candidate, raw int32 labels, raw float64 weights, int64 width, int64 k",
    "float64 votes",
    """
    double sum = 0;
    const long long first = i / width * k;
    for (long long at = first; at < first + k; at++)
        if (labels[at] == candidate) sum += weights[at];
    votes = sum;
    """,
    name="knn_tally",
)

# A tie goes to the lowest class.
_winner = hk.Reduction(
    "float64 votes, int32 candidate",
    "int32",
    "{votes, candidate}",
    "a.votes > b.votes || (a.votes == b.votes && a.label < b.label) ? a : b",
    state="float64 votes, int32 label",
    finish="a.label",
)


class _Voters(Neighbors):
    radius = None  # scikit-learn's have this attribute too

    def __init__(
        self,
        n_neighbors: int | None = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: str = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def _weights(self, found: Found) -> Array | None:
        """Each neighbour's weight, in float64; None if all are the same."""
        distances = found.distances
        if callable(self.weights):
            with Borrowed() as borrowed:
                given = borrowed.take(self.weights(found.placed(distances)))
                weights = hk.asarray(given, "float64", device=distances.device)
                return hk.broadcast_to(weights, distances.shape).copy()
        if self.weights == "distance":
            inverses: Array = _inverse_distances(distances, distances[:, :1])
            return inverses
        if self.weights not in (None, "uniform"):
            raise ValueError(
                f'weights must be "uniform", "distance" or a function, not {self.weights!r}'
            )
        return None

    def _targets(self) -> Array:
        """Samples x outputs."""
        targets: Any = self._held().targets
        columns: Array = targets.reshape(len(targets), -1)
        return columns


class KNeighborsClassifier(Classifier, _Voters):
    """sklearn.neighbors.KNeighborsClassifier. The search is that of NearestNeighbors."""

    _parameter_constraints = neighbors.KNeighborsClassifier._parameter_constraints

    def fit(self, X: Any, y: Any) -> KNeighborsClassifier:
        """Keeps X and its labels. A device array is shared, and must not change afterwards."""
        self._validate_params()
        with Inputs(self, X, reset=True) as inputs:
            y = checked_target(self, inputs.take(y), inputs.rows, multi_output=True)
            y = without_lone_column(y)
            if y.ndim == 1:
                classes, codes = encode_labels(y)
            else:
                encoded = [encode_labels(y[:, output]) for output in range(y.shape[1])]
                classes = [output[0] for output in encoded]
                codes = _side_by_side([output[1] for output in encoded])
            self._fit(inputs, codes)
        self.classes_, self.outputs_2d_ = classes, y.ndim == 2
        return self

    def predict(self, X: Any) -> Any:
        """Each row's class with the most votes; in a tie, the first of `classes_`.

        With X=None, each fitted row's class by the votes of the others.
        """
        found = self._find(X)
        outputs = []
        for classes, labels, weights in self._ballots(found):
            # With many classes, only the neighbours' own can win.
            has_few_classes = len(classes) <= labels.shape[1]
            candidates = _every_class(len(classes), labels) if has_few_classes else labels
            codes = _winner(_votes(candidates, labels, weights), candidates, axis=1)
            outputs.append(decode_labels(classes, found.placed(codes)))
        return _side_by_side(outputs) if self.outputs_2d_ else outputs[0]

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of each row's votes; with several outputs, a list of those."""
        found = self._find(X)
        outputs = []
        for classes, labels, weights in self._ballots(found):
            votes = _votes(_every_class(len(classes), labels), labels, weights)
            outputs.append(found.placed(votes / votes.sum(axis=1, keepdims=True)))
        return outputs if self.outputs_2d_ else outputs[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _ballots(self, found: Found) -> Iterator[tuple[Any, Array, Array]]:
        """For each output: its classes, and the neighbours' labels and weights."""
        weights = self._weights(found)
        if weights is None:
            weights = hk.ones_like(found.distances)
        elif callable(self.weights) and not weights.any(axis=1).all():
            raise ValueError(
                "All neighbors of some sample have zero weights: change the function in `weights`"
            )
        for output, classes in enumerate(self.classes_ if self.outputs_2d_ else [self.classes_]):
            yield classes, hk.take(self._targets()[:, output], found.indices), weights


def _side_by_side(columns: list[Any]) -> Any:
    return (hk if isinstance(columns[0], Array) else np).stack(columns, axis=1)


def _every_class(count: int, labels: Array) -> Array:
    codes = hk.asarray(np.arange(count, dtype="int32"), device=labels.device)
    return hk.broadcast_to(codes, (len(labels), count))


def _votes(candidates: Array, labels: Array, weights: Array) -> Array:
    votes: Array = _tally(candidates, labels, weights, candidates.shape[1], labels.shape[1])
    return votes


class KNeighborsRegressor(Regressor, _Voters):
    """sklearn.neighbors.KNeighborsRegressor. The search is that of NearestNeighbors."""

    _parameter_constraints = neighbors.KNeighborsRegressor._parameter_constraints

    def fit(self, X: Any, y: Any) -> KNeighborsRegressor:
        """Keeps X and its targets. A device array X is shared, and must not change afterwards."""
        self._validate_params()
        with Inputs(self, X, reset=True) as inputs:
            y = checked_target(self, inputs.take(y), inputs.rows, multi_output=True, numeric=True)
            self._fit(inputs, y.astype("float32" if y.dtype == "float32" else "float64"))
        return self

    def predict(self, X: Any) -> Any:
        """The weighted mean of each row's neighbours' targets.

        With X=None, that of each fitted row's nearest other rows.
        """
        found = self._find(X)
        values, weights = hk.take(self._targets(), found.indices, axis=0), self._weights(found)
        if weights is None:
            means = values.mean(axis=1)
        else:
            means = (values * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
        return found.placed(means if self._y.ndim == 2 else means[:, 0])
