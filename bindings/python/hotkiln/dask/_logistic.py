"""LogisticRegression over Dask arrays."""

from __future__ import annotations

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._distributed import exchanging
from .._ffi import ffi, lib, new_struct
from .._logistic import STYLE, LogisticFit, concluded, fit_options, lead
from .._matrices import real_dtype
from .._placement import Placement
from .._progress import watched
from ..estimators._base import Estimator
from ._arrays import as_column, as_rows, block_futures, map_rows
from ._shares import Shares, current_client


class LogisticRegression(ClassifierMixin, Estimator):
    """hotkiln.logistic_regression over a Dask array, with any labels that sort.

    `class_weight` is "balanced" or a dict by label. `memory_limit` is as in KMeans.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        max_iter: int = 100,
        tol: float = 1e-4,
        memory_limit: int | None = None,
    ) -> None:
        self.C = C
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.tol = tol
        self.memory_limit = memory_limit

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Any = None
    ) -> LogisticRegression:
        """Fits the rows of X to the labels y."""
        if y is None:
            raise ValueError("LogisticRegression requires y to be passed, but the target y is None")
        rows, client = as_rows(X), current_client()
        weights = as_column(sample_weight, rows, "sample_weight")
        labels = client.persist(as_column(y, rows, "y"))
        of_blocks = client.map(np.unique, block_futures(labels), pure=False)
        classes = np.unique(np.concatenate(client.gather(of_blocks)))
        check_classification_targets(classes.repeat(2))  # once each, it would warn of rare classes
        if len(classes) < 2:
            raise ValueError(f"y must have at least 2 classes, and has {len(classes)}")
        codes = labels.map_blocks(classes.searchsorted, meta=np.empty(0, np.intp))
        options, arrays = fit_options(
            *(self.C, self.l1_ratio, self.fit_intercept, self._class_weights(classes)),
            *(len(classes), None, self.max_iter, self.tol),
        )
        stats = new_struct("hk_logistic_stats")
        with (
            watched(options, progress, STYLE),
            Shares(rows, codes, weights, memory_limit=self.memory_limit) as shares,
            exchanging(shares.exchange) as exchange,
        ):
            solve = partial(lib.hk_distributed_logistic_regression, exchange, ffi.NULL)
            model = lead(solve, Placement(), options, arrays, stats)
        fit = concluded(model, options, stats, warn=True)
        self.classes_, self.coef_, self.intercept_ = classes, fit.coef, fit.intercept
        self.n_iter_, self.n_features_in_ = np.array([fit.n_iter], np.int32), rows.shape[1]
        return self

    def decision_function(self, X: Any) -> Any:
        """Lazily, each row's score for each class; for two classes, the second one's log-odds."""
        return self._apply(LogisticFit.decision_function, X)

    def predict_proba(self, X: Any) -> Any:
        """Lazily, each row's probability of each class."""
        return self._apply(LogisticFit.predict_proba, X)

    def predict_log_proba(self, X: Any) -> Any:
        """Their logarithms."""
        return self._apply(LogisticFit.predict_log_proba, X)

    def predict(self, X: Any) -> Any:
        """Lazily, each row's likeliest class."""
        codes = self._apply(LogisticFit.predict, X)
        return codes.map_blocks(self.classes_.take, meta=self.classes_[:0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows of X that are predicted right."""
        predicted = self.predict(X)
        weights = as_column(sample_weight, predicted, "sample_weight")
        return float(da.average(predicted == as_column(y, predicted, "y"), weights=weights))

    def _class_weights(self, classes: Any) -> Any:
        if not isinstance(self.class_weight, dict):
            return self.class_weight
        if unknown := set(self.class_weight) - set(classes.tolist()):
            raise ValueError(f"class_weight has {unknown}, which y lacks: give only its labels")
        return [self.class_weight.get(label, 1.0) for label in classes.tolist()]

    def _apply(self, method: Any, X: Any) -> Any:
        check_is_fitted(self, "coef_")
        rows, classes = as_rows(X, self.n_features_in_), len(self.classes_)
        fit = LogisticFit(self.coef_, self.intercept_)
        function = partial(method, fit, memory_limit=self.memory_limit)
        if method is LogisticFit.predict:
            return map_rows(function, rows, np.int32)
        is_vector = method is LogisticFit.decision_function and classes == 2
        dtype = real_dtype(rows.dtype, self.coef_.dtype)
        return map_rows(function, rows, dtype, None if is_vector else classes)
