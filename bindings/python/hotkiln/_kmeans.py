"""Exact k-means."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

from ._array import Array
from ._ffi import CData, encode, fetch, ffi, integer, lib
from ._interop import Borrowed
from ._operands import Fit, metric_code, on_device, pair_of_results, stream_for
from ._progress import Style, watched

Metric: TypeAlias = Literal["l2", "cosine"]


# No dataclasses here: importing them would add to every program's start.
class KMeansProgress(SimpleNamespace):
    """What one iteration did."""

    run: int  # from 0 to n_init - 1
    iteration: int  # from 1
    changed: int  # labels
    skipped: int  # rows whose bounds spared them the search
    shift: float  # the sum of the centres' squared moves


_STYLE = Style("k-means", KMeansProgress, "changed", "d")


class KMeansFit(Fit):
    """The result of kmeans. `labels` and `inertia` belong to `centers` as they are given here."""

    _pickle_format = 1

    def __init__(
        self,
        centers: Any,
        labels: Any,
        inertia: float,
        n_iter: int,
        converged: bool,
        metric: Metric,
    ) -> None:
        self.centers, self.labels, self.inertia = centers, labels, inertia
        self.n_iter, self.metric = n_iter, metric
        self.converged = converged  # False if max_iter ended the fit

    def __repr__(self) -> str:
        shown = ("inertia", "n_iter", "converged", "metric")
        return f"KMeansFit({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def predict(self, data: Any) -> Any:
        """The nearest centre of each row of `data`."""
        return kmeans_assign(data, self.centers, metric=self.metric)[1]


def kmeans(
    data: Any,
    k: int,
    *,
    init: Any = "k-means++",
    n_init: int = 1,
    max_iter: int = 300,
    tol: float | None = 1e-4,
    metric: Metric = "l2",
    weights: Any = None,
    seed: int | None = 0,
    chain_length: int = 200,
    progress: bool | Callable[[KMeansProgress], object] | None = None,
) -> KMeansFit:
    """Clusters the rows of `data` by Lloyd's iterations, with the labels that float64 gives.

    `init` is "k-means++", "afk-mc2" (with chains of `chain_length`), "random", or k starting
    centres. Of `n_init` runs, the least inertia wins. A run ends when no label changes, when the
    centres' squared moves add up to at most `tol` times the features' mean variance, or after
    `max_iter` iterations. `metric` is "l2" or "cosine". One `seed` always gives the same fit, and
    None takes a new one.

    `progress` is True for a tqdm bar, False for none, or a function to call after each iteration,
    which can raise to cancel. By default a long fit shows a bar in a terminal or notebook.

    The results are where the data is: NumPy arrays for host data, else hotkiln arrays.
    """
    options = _options(metric)
    options.n_init = integer(n_init, "n_init")
    options.max_iter = integer(max_iter, "max_iter")
    options.tol = _tolerance(tol)
    options.seed = _seed(seed)
    options.chain_length = integer(chain_length, "chain_length")
    if isinstance(init, str):
        options.init = fetch("hk_kmeans_init", lib.hk_kmeans_init_from_name, encode(init, "init"))
    elif init is None:
        raise TypeError('init must be a name, such as "k-means++", or the starting centres')
    stats = ffi.new("hk_kmeans_stats *", {"struct_size": ffi.sizeof("hk_kmeans_stats")})

    with Borrowed() as borrowed, watched(options, progress, _STYLE):
        rows = borrowed.take(data)
        stream = stream_for(rows)
        held = on_device(rows, stream, "data")
        if not isinstance(init, str):
            init = on_device(borrowed.take(init), stream, "init")
            options.initial_centers = init._handle
        if weights is not None:
            weights = on_device(borrowed.take(weights), stream, "weights")
            options.weights = weights._handle
        centers, labels = pair_of_results(
            lambda *args: lib.hk_kmeans(*args, stats),
            (stream._handle, held._handle, integer(k, "k"), options),
            to_host=not isinstance(rows, Array),
        )
    return KMeansFit(centers, labels, stats.inertia, stats.n_iter, stats.converged, metric)


def kmeans_assign(data: Any, centers: Any, *, metric: Metric = "l2") -> tuple[Any, Any]:
    """For each row of `data`, the distance to its nearest centre and that centre's number.

    Distances are as knn gives them. The results are where the data is.
    """
    options = _options(metric)
    with Borrowed() as borrowed:
        rows, wanted = borrowed.take(data), borrowed.take(centers)
        stream = stream_for(rows, wanted)
        held = on_device(rows, stream, "data"), on_device(wanted, stream, "centers")
        labels, distances = pair_of_results(
            lambda *args: lib.hk_kmeans_assign(*args, ffi.NULL),
            (stream._handle, held[0]._handle, held[1]._handle, options),
            to_host=not isinstance(rows, Array),
        )
    return distances, labels


def _options(metric: str) -> CData:
    if metric not in ("l2", "cosine") and isinstance(metric, str):
        raise ValueError(f'k-means has no metric "{metric}": use "l2" or "cosine"')
    options = ffi.new("hk_kmeans_options *")
    lib.hk_kmeans_options_init_sized(options, ffi.sizeof("hk_kmeans_options"))
    options.metric = metric_code(metric)
    return options


def _seed(seed: int | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8), "little")
    if isinstance(seed, numbers.Integral) and 2**63 <= seed < 2**64:
        return int(seed)
    return integer(seed, "seed", signed=False)


def _tolerance(tol: object) -> float:
    if tol is None:
        return -1.0
    if not isinstance(tol, numbers.Real):
        raise TypeError(f"tol must be a number or None, not {type(tol).__name__}")
    if tol < 0:
        raise ValueError("tol must not be negative: give None to turn it off")
    return float(tol)
