"""What the estimators share: pickling, and scores of results that are on the device."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

import hotkiln as hk

from .._array import Array
from .._fit import Fit
from .._interop import Borrowed
from ._inputs import on_host, row_weights


class Estimator(Fit, BaseEstimator):
    """Its pickle holds plain data and NumPy arrays, so loading needs no device."""

    _pickle_format = 1


def compressed_rows(*args: Any, **options: Any) -> Any:
    """The kind of SciPy CSR matrix that scikit-learn is set to give."""
    from scipy import sparse

    wants_array = get_config().get("sparse_interface") == "sparray"
    return (sparse.csr_array if wants_array else sparse.csr_matrix)(*args, **options)


class Classifier(ClassifierMixin):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows of X whose labels are all predicted right."""
        return _score(self.predict(X), y, sample_weight, accuracy_score, _accuracy)


class Regressor(RegressorMixin):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination of the predictions for X, averaged over outputs."""
        return _score(self.predict(X), y, sample_weight, r2_score, _determination)


def _score(predicted: Any, y: Any, weights: Any, host_score: Any, device_score: Any) -> float:
    with Borrowed() as borrowed:
        y, weights = borrowed.take(y), borrowed.take(weights)
        # One row has no variance, and scikit-learn has the warning for that.
        if not (isinstance(predicted, Array) and isinstance(y, Array) and len(predicted) > 1):
            return float(host_score(on_host(y), on_host(predicted), sample_weight=on_host(weights)))
        if y.shape[:1] != predicted.shape[:1] or y.size != predicted.size:
            raise ValueError(f"y has the shape {y.shape}, and the predictions {predicted.shape}")
        weights = row_weights(weights, y)
        if weights is None:
            weights = hk.ones(len(y), "float64", device=y.device)
        columns = (len(y), -1)
        return float(device_score(y.reshape(columns), predicted.reshape(columns), weights))


def _accuracy(y: Array, predicted: Array, weights: Array) -> Any:
    return ((y == predicted).all(axis=1) * weights).sum() / weights.sum()


def _determination(y: Array, predicted: Array, weights: Array) -> Any:
    y, weights = y.astype("float64", copy=False), weights[:, None]
    shifted = y - y[0]  # so that a constant y has no spread at all
    mean = (shifted * weights).sum(axis=0) / weights.sum()
    spread, missed = (
        (error * error * weights).sum(axis=0).numpy() for error in (shifted - mean, y - predicted)
    )
    if not np.isfinite(spread).all():
        raise ValueError("Input y contains NaN or infinity")
    # For a constant y, scikit-learn gives 1 to a perfect prediction and 0 to any other.
    unexplained = np.divide(missed, spread, out=np.sign(missed), where=spread != 0)
    return 1 - unexplained.mean()
