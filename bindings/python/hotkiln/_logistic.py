"""Logistic regression."""

from __future__ import annotations

import functools
import numbers
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ._array import Array, adopt
from ._dataset import Block, Dataset, output
from ._errors import ConvergenceWarning
from ._ffi import CData, check, create, ffi, integer, lib, new_struct
from ._fit import Fit
from ._interop import Borrowed
from ._matrices import on_device, pair_of_results, stream_for
from ._placement import Devices, Placement
from ._progress import Style, watched
from ._record import Record


class LogisticProgress(Record):
    """Where an iteration ended."""

    iteration: int  # from 1
    evaluations: int  # of the loss and its gradient, so far
    objective: float
    gradient: float  # its largest magnitude, which `tol` bounds


STYLE = Style("logistic regression", LogisticProgress, "objective", ".6g")
_STATS = ("objective", "gradient", "n_iter", "evaluations", "converged")


class LogisticFit(Fit):
    """The result of logistic_regression, or a model from elsewhere: LogisticFit(coef, intercept).

    `coef` is classes x features and `intercept` has a value for each class; two classes have only
    the second one's. Each method's result is where its data is, and its `devices` and
    `memory_limit` are as in kmeans.
    """

    _pickle_format = 1

    # Of the fit, as in LogisticProgress; None for a model from elsewhere.
    objective: float | None = None
    gradient: float | None = None
    n_iter: int | None = None
    evaluations: int | None = None
    converged: bool | None = None

    def __init__(self, coef: Any, intercept: Any) -> None:
        self.coef, self.intercept = coef, intercept

    def __repr__(self) -> str:
        shown = ("n_classes", "objective", "n_iter", "converged")
        return f"LogisticFit({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @property
    def n_classes(self) -> int:
        return max(2, len(self.coef))

    def decision_function(
        self, data: Any, *, devices: Devices = None, memory_limit: int | None = None
    ) -> Any:
        """Each row's score for each class; for two classes, the second one's log-odds."""
        return self._apply(data, lib.HK_LOGISTIC_SCORES, Placement(devices, memory_limit))

    def predict(
        self, data: Any, *, devices: Devices = None, memory_limit: int | None = None
    ) -> Any:
        """Each row's likeliest class, as int32."""
        return self._apply(data, lib.HK_LOGISTIC_LABELS, Placement(devices, memory_limit))

    def predict_proba(
        self, data: Any, *, devices: Devices = None, memory_limit: int | None = None
    ) -> Any:
        """Each row's probability of each class."""
        return self._apply(data, lib.HK_LOGISTIC_PROBABILITIES, Placement(devices, memory_limit))

    def predict_log_proba(
        self, data: Any, *, devices: Devices = None, memory_limit: int | None = None
    ) -> Any:
        """Their logarithms, which are finite even where they round to 0."""
        return self._apply(
            data, lib.HK_LOGISTIC_LOG_PROBABILITIES, Placement(devices, memory_limit)
        )

    def _apply(self, data: Any, wanted: int, placement: Placement) -> Any:
        def whole() -> Any:
            stream = stream_for(rows, *model.values())
            held = [
                on_device(value, stream, name) for name, value in {"data": rows, **model}.items()
            ]
            args = stream._handle, *(array._handle for array in held), wanted
            result = adopt(create("array", lib.hk_logistic_predict, *args))
            return result if isinstance(rows, Array) else result.numpy()

        def in_parts() -> Any:
            held = [placement.model(value, name) for name, value in model.items()]
            stream = placement.stream._handle
            with Dataset(placement, [Block(rows)]) as dataset:
                no_rows = np.empty((0, dataset.features), dataset.dtype)
                form = LogisticFit(*held)._apply(no_rows, wanted, Placement())
                result = np.empty((dataset.rows, *form.shape[1:]), form.dtype)
                args = dataset.handle, stream, *(array._handle for array in held), wanted
                check(lib.hk_dataset_logistic_predict(*args, result.nbytes, output(result)))
            return result

        with Borrowed() as borrowed:
            rows = borrowed.take(data)
            model = {"coef": borrowed.take(self.coef), "intercept": borrowed.take(self.intercept)}
            return placement.run(rows, whole, in_parts, *model.values())


def logistic_regression(
    data: Any,
    labels: Any,
    *,
    C: float = 1.0,
    l1_ratio: float = 0.0,
    fit_intercept: bool = True,
    weights: Any = None,
    class_weights: Any = None,
    n_classes: int | None = None,
    init: Any = None,
    max_iter: int = 100,
    tol: float = 1e-4,
    warn: bool = True,
    progress: bool | Callable[[LogisticProgress], object] | None = None,
    devices: Devices = None,
    memory_limit: int | None = None,
) -> LogisticFit:
    """Fits the rows of `data` to `labels`, which number the classes from 0.

    The objective is scikit-learn's. `C` is the inverse of the penalty's strength, and `math.inf`
    turns the penalty off. `l1_ratio` is 0 for L2, 1 for L1, or between them for the elastic net.
    `weights` has one for each row. `class_weights` has one for each class, or is "balanced".
    `n_classes` is by default the largest label + 1. `init` is a fit or a pair (coef, intercept) to
    start from.

    A fit goes on until no part of the gradient is above `tol` and the objective has settled. One
    that has not converged in `max_iter` iterations gives a ConvergenceWarning, if `warn` is True.
    `progress`, `devices` and `memory_limit` are as in kmeans.

    The results are where the data is: NumPy arrays for host data, else hotkiln arrays.
    """
    options, arrays = fit_options(
        C, l1_ratio, fit_intercept, class_weights, n_classes, init, max_iter, tol
    )
    placement, stats = Placement(devices, memory_limit), new_struct("hk_logistic_stats")

    def whole() -> tuple[Any, Any]:
        stream = stream_for(rows, classes)
        held = [on_device(rows, stream, "data"), on_device(classes, stream, "labels")]
        for name, value in {"weights": weights, **arrays}.items():
            if value is not None:
                held.append(on_device(value, stream, name))
                setattr(options, name, held[-1]._handle)
        return pair_of_results(
            lambda *args: lib.hk_logistic_regression(*args, stats),
            (stream._handle, held[0]._handle, held[1]._handle, options),
            to_host=not isinstance(rows, Array),
        )

    def in_parts() -> tuple[Any, Any]:
        with Dataset(placement, [Block(rows, classes, weights)]) as dataset:
            fit = functools.partial(lib.hk_dataset_logistic_regression, dataset.handle)
            return lead(fit, placement, options, arrays, stats)

    with Borrowed() as borrowed, watched(options, progress, STYLE):
        rows, classes = borrowed.take(data), borrowed.take(_numbers(labels))
        weights = borrowed.take(weights)
        arrays = {name: borrowed.take(value) for name, value in arrays.items()}
        model = placement.run(rows, whole, in_parts, classes, weights, *arrays.values())
    return concluded(model, options, stats, warn)


def fit_options(
    C: float,
    l1_ratio: float,
    fit_intercept: bool,
    class_weights: Any,
    n_classes: int | None,
    init: Any,
    max_iter: int,
    tol: float,
) -> tuple[CData, dict[str, Any]]:
    """The options, and by their fields the arrays that are yet to go into them."""
    options = new_options(n_classes)
    options.C, options.l1_ratio = _real(C, "C"), _real(l1_ratio, "l1_ratio")
    options.fit_intercept = _flag(fit_intercept, "fit_intercept")
    options.max_iter, options.tol = integer(max_iter, "max_iter"), _real(tol, "tol")
    if isinstance(class_weights, str):
        if class_weights != "balanced":
            raise ValueError(f'class_weights must be "balanced" or numbers, not {class_weights!r}')
        options.balance_classes, class_weights = True, None
    elif isinstance(class_weights, dict):
        raise TypeError("class_weights must not be a dict: list one weight for each class")
    coef, intercept = _start(init)
    arrays = {
        "class_weights": class_weights,
        "initial_coef": coef,
        "initial_intercept": intercept if fit_intercept else None,
    }
    return options, {name: value for name, value in arrays.items() if value is not None}


def lead(
    fit: Callable[..., int],
    placement: Placement,
    options: CData,
    arrays: dict[str, Any],
    stats: CData,
) -> tuple[Any, Any]:
    """Calls a C function that fits datasets, from its stream parameter on."""
    held = {name: placement.model(value, name) for name, value in arrays.items()}
    options.weights = ffi.NULL
    for name, array in held.items():
        setattr(options, name, array._handle)
    args = placement.stream._handle, options
    return pair_of_results(lambda *first: fit(*first, stats), args, to_host=True)


def concluded(model: tuple[Any, Any], options: CData, stats: CData, warn: bool) -> LogisticFit:
    fit = LogisticFit(*model)
    vars(fit).update({name: getattr(stats, name) for name in _STATS})
    if warn and not fit.converged:
        is_stalled = stats.n_iter < options.max_iter
        cure = "rounding hides further progress, so" if is_stalled else "raise max_iter, or"
        warnings.warn(
            f"logistic regression did not converge in {fit.n_iter} iterations: {cure} scale the "
            "features",
            ConvergenceWarning,
            stacklevel=3,
        )
    return fit


def new_options(n_classes: int | None) -> CData:
    options = new_struct("hk_logistic_options")
    if n_classes is not None:
        options.n_classes = integer(n_classes, "n_classes")
        if not n_classes:
            raise ValueError("n_classes is 0, but must be at least 2")
    return options


def _real(value: object, what: str) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{what} must be a number, not {type(value).__name__}")
    return float(value)


def _flag(value: object, what: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{what} must be True or False, not {type(value).__name__}")
    return bool(value)


def _numbers(labels: Any) -> Any:
    is_listed = isinstance(labels, (list, tuple, np.ndarray))
    if labels is None or (is_listed and np.asarray(labels).dtype.kind in "SUT"):
        raise TypeError(
            "labels must number the classes from 0: use numpy.unique(labels, return_inverse=True)"
        )
    return labels


def _start(init: Any) -> tuple[Any, Any]:
    if init is None:
        return None, None
    if isinstance(init, LogisticFit):
        return init.coef, init.intercept
    if not isinstance(init, tuple) or len(init) != 2:
        raise TypeError("init must be a LogisticFit, or a tuple (coef, intercept)")
    return init
