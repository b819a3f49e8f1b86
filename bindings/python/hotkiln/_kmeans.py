"""Exact k-means."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from ._array import Array, adopt
from ._dataset import Block, Dataset, output
from ._dtypes import CODES
from ._ffi import CData, check, create, encode, fetch, ffi, integer, lib, new_struct
from ._fit import Fit
from ._interop import Borrowed
from ._matrices import metric_code, on_device, pair_of_results, real_dtype, stream_for
from ._placement import Devices, Placement
from ._progress import Style, watched
from ._record import Record

Metric: TypeAlias = Literal["l2", "cosine"]


class KMeansProgress(Record):
    """What one iteration did."""

    run: int  # from 0 to n_init - 1
    iteration: int  # from 1
    changed: int  # labels
    skipped: int  # rows whose bounds spared them the search
    shift: float  # the sum of the centres' squared moves


STYLE = Style("k-means", KMeansProgress, "changed", "d")


class KMeansFit(Fit):
    """The result of kmeans. `labels` and `inertia` belong to `centers` as they are given here."""

    _pickle_format = 1

    def __init__(
        self,
        *,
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

    def predict(
        self, data: Any, *, devices: Devices = None, memory_limit: int | None = None
    ) -> Any:
        """The nearest centre of each row of `data`."""
        return kmeans_assign(
            data, self.centers, metric=self.metric, devices=devices, memory_limit=memory_limit
        )[1]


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
    devices: Devices = None,
    memory_limit: int | None = None,
) -> KMeansFit:
    """Clusters the rows of `data` by Lloyd's iterations, with the labels that float64 gives.

    `init` is "k-means++", "afk-mc2" (with chains of `chain_length`), "random", or k starting
    centres. Of `n_init` runs, the least inertia wins. A run ends when no label changes, when the
    centres' squared moves add up to at most `tol` times the features' mean variance, or after
    `max_iter` iterations. `metric` is "l2" or "cosine". One `seed` always gives the same fit, and
    None takes a new one.

    `progress` is True for a tqdm bar, False for none, or a function to call after each iteration,
    which can raise to cancel. By default a long fit shows a bar in a terminal or notebook.

    Host data that does not fit on the device is streamed through it. `devices` lists several to
    share the rows, and `memory_limit` is the bytes to use on each.

    The results are where the data is: NumPy arrays for host data, else hotkiln arrays.
    """
    options = fit_options(init, n_init, max_iter, tol, metric, seed, chain_length)
    count, placement = integer(k, "k"), Placement(devices, memory_limit)
    stats = new_struct("hk_kmeans_stats")

    def whole() -> tuple[Any, Any]:
        stream = stream_for(rows)
        held = [on_device(rows, stream, "data")]
        if start is not None:
            held.append(on_device(start, stream, "init"))
            options.initial_centers = held[-1]._handle
        if weights is not None:
            held.append(on_device(weights, stream, "weights"))
            options.weights = held[-1]._handle
        return pair_of_results(
            lambda *args: lib.hk_kmeans(*args, stats),
            (stream._handle, held[0]._handle, count, options),
            to_host=not isinstance(rows, Array),
        )

    def in_parts() -> tuple[Any, Any]:
        options.weights = ffi.NULL
        if start is not None:
            held = placement.model(start, "init")
            options.initial_centers = held._handle
        with Dataset(placement, [Block(rows, weights=weights)]) as dataset:
            labels = np.empty(dataset.rows, np.int32)
            centers = create(
                "array",
                lambda *args: lib.hk_dataset_kmeans(*args, output(labels, "int32_t"), stats),
                *(dataset.handle, placement.stream._handle, count, options),
            )
        return adopt(centers).numpy(), labels

    with Borrowed() as borrowed, watched(options, progress, STYLE):
        rows, weights = borrowed.take(data), borrowed.take(weights)
        start = None if isinstance(init, str) else borrowed.take(init)
        centers, labels = placement.run(rows, whole, in_parts, start, weights)
    return KMeansFit(
        centers=centers,
        labels=labels,
        inertia=stats.inertia,
        n_iter=stats.n_iter,
        converged=stats.converged,
        metric=metric,
    )


def kmeans_assign(
    data: Any,
    centers: Any,
    *,
    metric: Metric = "l2",
    devices: Devices = None,
    memory_limit: int | None = None,
) -> tuple[Any, Any]:
    """For each row of `data`, the distance to its nearest centre and that centre's number.

    Distances are as knn gives them. The results are where the data is. `devices` and
    `memory_limit` are as in kmeans.
    """
    options, placement = _options(metric), Placement(devices, memory_limit)

    def whole() -> tuple[Any, Any]:
        stream = stream_for(rows, wanted)
        held = on_device(rows, stream, "data"), on_device(wanted, stream, "centers")
        return pair_of_results(
            lambda *args: lib.hk_kmeans_assign(*args, ffi.NULL),
            (stream._handle, held[0]._handle, held[1]._handle, options),
            to_host=not isinstance(rows, Array),
        )

    def in_parts() -> tuple[Any, Any]:
        held = placement.model(wanted, "centers")
        with Dataset(placement, [Block(rows)]) as dataset:
            labels = np.empty(dataset.rows, np.int32)
            distances = np.empty(dataset.rows, real_dtype(dataset.dtype))
            options.center_dtype = CODES[distances.dtype]
            args = dataset.handle, placement.stream._handle, held._handle, options
            outputs = output(distances), output(labels, "int32_t"), ffi.NULL
            check(lib.hk_dataset_kmeans_assign(*args, *outputs))
        return distances, labels

    with Borrowed() as borrowed:
        rows, wanted = borrowed.take(data), borrowed.take(centers)
        return placement.run(rows, whole, in_parts, wanted)


def fit_options(
    init: Any,
    n_init: int,
    max_iter: int,
    tol: float | None,
    metric: str,
    seed: int | None,
    chain_length: int = 200,
) -> CData:
    """All but the arrays."""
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
    return options


def _options(metric: str) -> CData:
    if metric not in ("l2", "cosine") and isinstance(metric, str):
        raise ValueError(f'k-means has no metric "{metric}": use "l2" or "cosine"')
    return new_struct("hk_kmeans_options", metric=metric_code(metric))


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
