"""LogisticRegression."""

from __future__ import annotations

import math
import warnings
from numbers import Real
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

import hotkiln as hk

from .._array import Array
from ._base import Classifier, Estimator, compressed_rows
from ._inputs import (
    Inputs,
    checked_target,
    decode_labels,
    encode_labels,
    on_host,
    without_lone_column,
)

_UNSET = StrOptions({"deprecated"})
_SOLVERS = "auto lbfgs liblinear newton-cd newton-cd-gram newton-cg newton-cholesky sag saga"

# Each release of scikit-learn has only some of these parameters and values, and all work here.
_CHANGING_PARAMETERS = {
    "penalty": "no_validation",
    "multi_class": "no_validation",
    "alpha": [Interval(Real, 0, None, closed="left")],
    "C": [Interval(Real, 0, None, closed="right"), _UNSET],
    "l1_ratio": [Interval(Real, 0, 1, closed="both"), None],
    "dual": ["boolean", _UNSET],
    "intercept_scaling": [Interval(Real, 0, None, closed="neither"), _UNSET],
    "solver": [StrOptions(set(_SOLVERS.split()))],
    "n_jobs": "no_validation",
}


class LogisticRegression(Classifier, Estimator):
    """sklearn.linear_model.LogisticRegression, by hotkiln.logistic_regression.

    Give the penalty as `l1_ratio` and `C` or `alpha`, or as `penalty`. Every `solver` takes every
    penalty. "liblinear" keeps its own objective, which is for two classes and penalises the
    intercept.
    """

    _parameter_constraints = (
        linear_model.LogisticRegression._parameter_constraints | _CHANGING_PARAMETERS
    )

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        alpha: float = 1.0,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        random_state: Any = None,
        solver: str = "lbfgs",
        max_iter: int = 100,
        multi_class: str = "deprecated",
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.alpha = alpha
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.multi_class = multi_class
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> LogisticRegression:
        """Fits the model. `coef_` and `intercept_` are where X is."""
        self._validate_params()
        strength, l1_ratio = self._penalty()
        with Inputs(self, X, reset=True, may_stream=True) as inputs:
            y = without_lone_column(checked_target(self, inputs.take(y), inputs.rows))
            classes, codes = encode_labels(y)
            self._check_classes(classes)
            fit = inputs.run(
                lambda: self._solve(
                    inputs.float_rows(),
                    codes,
                    C=strength,
                    l1_ratio=l1_ratio,
                    weights=inputs.weights(sample_weight),
                    class_weights=self._class_weights(classes),
                    max_iter=self.max_iter,
                    tol=self.tol,
                    warn=False,
                    progress=_print_iteration if self.verbose else False,
                )
            )
            self.coef_, self.intercept_ = inputs.placed(fit.coef), inputs.placed(fit.intercept)
        self.classes_, self.n_iter_ = classes, np.array([fit.n_iter], "int32")
        self.solver_ = "liblinear" if self.solver == "liblinear" else "lbfgs"
        if not fit.converged:
            warnings.warn(
                f"LogisticRegression failed to converge in {fit.n_iter} iterations, with "
                f"max_iter={self.max_iter}: raise it if it was reached, or scale the features",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> Any:
        """Each row's likeliest class."""
        codes = self._apply(hk.LogisticFit.predict, X)
        return decode_labels(self.classes_, codes)

    def decision_function(self, X: Any) -> Any:
        """Each row's score for each class; for two classes, the second one's log-odds."""
        return self._apply(hk.LogisticFit.decision_function, X)

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each of `classes_`."""
        return self._apply(hk.LogisticFit.predict_proba, X)

    def predict_log_proba(self, X: Any) -> Any:
        """Their logarithms, which are finite even where they round to 0."""
        return self._apply(hk.LogisticFit.predict_log_proba, X)

    def sparsify(self) -> LogisticRegression:
        """Makes `coef_` a SciPy sparse matrix, which can shrink a pickle."""
        check_is_fitted(self, "coef_")
        self.coef_ = compressed_rows(on_host(self.coef_))
        return self

    def densify(self) -> LogisticRegression:
        """Undoes `sparsify`."""
        self.coef_ = self._model().coef
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.solver != "liblinear"
        return tags

    def _model(self) -> hk.LogisticFit:
        check_is_fitted(self, "coef_")
        coef = self.coef_.toarray() if hasattr(self.coef_, "toarray") else self.coef_
        return hk.LogisticFit(coef, self.intercept_)

    def _apply(self, method: Any, X: Any) -> Any:
        model = self._model()
        with Inputs(self, X, model=model.coef, may_stream=True) as inputs:
            return inputs.placed(inputs.run(lambda: method(model, inputs.rows)))

    def _solve(self, rows: Any, codes: Any, **options: Any) -> hk.LogisticFit:
        if self.solver != "liblinear" or not self.fit_intercept:
            start = self._model() if self.warm_start and hasattr(self, "coef_") else None
            return hk.logistic_regression(
                rows, codes, fit_intercept=self.fit_intercept, init=start, **options
            )
        # liblinear's intercept is the coefficient of a constant feature, and it has no warm start.
        scaling = _number(self.intercept_scaling)
        if isinstance(rows, Array):
            constant = hk.full((len(rows), 1), scaling, rows.dtype, device=rows.device)
            rows = hk.concat([rows, constant], axis=1)
        else:
            rows = np.pad(rows, ((0, 0), (0, 1)), constant_values=scaling)
        fit = hk.logistic_regression(rows, codes, fit_intercept=False, **options)
        fit.coef, fit.intercept = fit.coef[:, :-1].copy(), fit.coef[:, -1] * scaling
        return fit

    def _inverse_strength(self) -> float:
        if self.alpha == 1:
            return _number(self.C)
        if _number(self.C) != 1:
            raise ValueError(f"C={self.C} and alpha={self.alpha} are both set: give only one")
        return 1 / self.alpha if self.alpha else math.inf

    def _penalty(self) -> tuple[float, float]:
        """C and l1_ratio, as `penalty` leaves them."""
        C = self._inverse_strength()
        if self.penalty not in ("deprecated", "l1", "l2", "elasticnet", None):
            raise ValueError(
                f'penalty must be "l1", "l2", "elasticnet" or None, not {self.penalty!r}'
            )
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise ValueError('penalty="elasticnet" needs an l1_ratio')
        if self.penalty in ("deprecated", "elasticnet"):
            return C, self.l1_ratio or 0.0
        l1_ratio = float(self.penalty == "l1")
        if self.l1_ratio and self.l1_ratio != l1_ratio:
            message = f"penalty={self.penalty!r} overrides l1_ratio={self.l1_ratio}: give only one"
            warnings.warn(message, stacklevel=3)
        if self.penalty is None and C not in (1, math.inf):
            warnings.warn(f"penalty=None overrides C={C:g}: give only one", stacklevel=3)
        return C if self.penalty else math.inf, l1_ratio

    def _check_classes(self, classes: Any) -> None:
        count = len(classes)
        if count < 2:
            raise ValueError(f"y needs at least 2 classes, but has only one class: {classes[0]!r}")
        if self.multi_class not in ("deprecated", "auto", "ovr" if count == 2 else "multinomial"):
            raise ValueError(
                f"multi_class={self.multi_class!r} is not supported with {count} classes: leave "
                "it out, and for one-versus-rest use sklearn.multiclass.OneVsRestClassifier"
            )
        if self.solver == "liblinear" and count > 2:
            raise ValueError(
                "Only binary classification is supported with solver='liblinear': for multiclass, "
                "leave the solver out, or use sklearn.multiclass.OneVsRestClassifier"
            )

    def _class_weights(self, classes: Any) -> Any:
        if isinstance(self.class_weight, dict):
            return compute_class_weight(self.class_weight, classes=classes, y=classes)
        return self.class_weight


def _number(value: Any) -> float:
    """Both parameters that scikit-learn may leave as "deprecated" then mean 1."""
    return 1.0 if isinstance(value, str) else float(value)


def _print_iteration(step: hk.LogisticProgress) -> None:
    print(f"Iteration {step.iteration}, objective {step.objective:.6g}")
