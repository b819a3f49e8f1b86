"""An estimator's arguments: checked as scikit-learn checks them, and put on the device."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

import hotkiln as hk

from .._array import Array
from .._interop import Borrowed
from .._matrices import on_device, stream_for
from .._placement import Placement

T = TypeVar("T")


def on_host(value: Any) -> Any:
    return value.numpy() if isinstance(value, Array) else value


def is_float(array: Any) -> bool:
    return hk.isdtype(array.dtype, "real floating")


class Inputs(Borrowed):
    """One call's arguments. `rows` is X on the device, and `given` is X where the user has it.

    Host data goes to the device of `model`, if that is a device array. With `may_stream`, that
    is left to `run`.
    """

    __slots__ = ("given", "rows", "stream")

    def __init__(
        self,
        estimator: Any,
        X: Any,
        *,
        reset: bool = False,
        model: Any = None,
        may_stream: bool = False,
    ) -> None:
        super().__init__()
        X = self.take(X)
        if isinstance(X, Array):
            _check_matrix(X)
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        else:
            # The kernels refuse NaN and infinity, which spares the host a pass over the data.
            X = validate_data(estimator, X, reset=reset, ensure_all_finite=False)
        self.given: Any = X
        self.stream = stream_for(X, model)
        self.rows: Any = X if may_stream else self.upload(X)

    def __enter__(self) -> Inputs:
        return self

    def upload(self, value: Any) -> Array:
        return on_device(self.take(value), self.stream, "an argument")

    def run(self, work: Callable[[], T]) -> T:
        """Calls `work` with `rows` on the device. If host data then runs out of memory, it is
        called again with `rows` on the host, for hotkiln's functions to stream."""

        def whole() -> T:
            self.rows = self.upload(self.given)
            return work()

        def in_parts() -> T:
            self.rows = self.given
            with self.stream.device:
                return work()

        return Placement().run(self.given, whole, in_parts)

    def placed(self, result: Any) -> Any:
        """`result`, where X is."""
        return result if isinstance(self.given, Array) else on_host(result)

    def float_rows(self) -> Any:
        """Integers become float64, as in scikit-learn."""
        return self.rows if is_float(self.rows) else self.rows.astype("float64")

    def weights(self, sample_weight: Any) -> Any:
        return row_weights(self.take(sample_weight), self.rows)


def _check_matrix(X: Array) -> None:
    if X.ndim != 2:
        raise ValueError(f"Expected 2D array, got {X.ndim}D array: reshape X to samples x features")
    if not X.size:
        raise ValueError(f"X has the shape {X.shape}, and needs at least 1 sample and 1 feature")
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: give real and imaginary parts as features")


def row_weights(weights: Any, rows: Any) -> Any:
    """A float64 weight for each of `rows`, where they are; or None."""
    if weights is None:
        return None
    if isinstance(weights, numbers.Real):
        weights = np.full(len(rows), weights)
    if isinstance(weights, Array):
        weights = weights.astype("float64", copy=False)
        if not hk.isfinite(weights).all():
            raise ValueError("Input sample_weight contains NaN or infinity")
    else:
        weights = check_array(weights, ensure_2d=False, dtype="float64", input_name="sample_weight")
    if weights.shape != (len(rows),):
        raise ValueError(f"sample_weight.shape == {weights.shape}, expected {(len(rows),)}")
    if not weights.any():
        raise ValueError("sample_weight is all zeros: at least one weight must be above zero")
    return hk.asarray(weights, device=rows.device) if isinstance(rows, Array) else on_host(weights)


def checked_target(
    estimator: Any, y: Any, rows: Array, *, multi_output: bool = False, numeric: bool = False
) -> Any:
    """y as a NumPy or device array, with a value or a row of values for each of `rows`."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    if not isinstance(y, Array):
        dtype = "numeric" if numeric else None
        y = check_array(y, ensure_2d=False, dtype=dtype, input_name="y", estimator=estimator)
    elif y.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must be real")
    elif is_float(y) and not hk.isfinite(y).all():
        raise ValueError("Input y contains NaN or infinity")
    if not y.size or y.ndim not in (1, 2) or (y.size > len(y) and not multi_output):
        wanted = "1d or 2d" if multi_output else "1d"
        raise ValueError(f"y should be a {wanted} array with values, but has the shape {y.shape}")
    if len(y) != len(rows):
        raise ValueError(f"X and y have inconsistent numbers of samples: {len(rows)} and {len(y)}")
    return y


def without_lone_column(y: Any) -> Any:
    if y.ndim == 1 or y.shape[1] > 1:
        return y
    warnings.warn(
        "A column-vector y was passed when a 1d array was expected: use y.ravel()",
        DataConversionWarning,
        stacklevel=3,
    )
    return y[:, 0]


def encode_labels(labels: Any) -> tuple[Any, Any]:
    """The sorted classes as a NumPy array, and each label's place in them, where `labels` is."""
    if not isinstance(labels, Array):
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        return classes, codes.astype("int32")
    if labels.dtype == hk.bfloat16:
        labels = labels.astype("float32")
    found, places = hk.unique(labels, return_inverse=True)
    classes = found.numpy()
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError("Unknown label type: continuous. A classifier needs whole numbers in y")
    return classes, places.astype("int32")


def decode_labels(classes: Any, codes: Any) -> Any:
    """The classes at `codes`: on the device if `codes` is, and if the classes are numbers."""
    if isinstance(codes, Array) and classes.dtype.kind in "biuf":
        return hk.take(classes, codes)
    return classes[on_host(codes)]
