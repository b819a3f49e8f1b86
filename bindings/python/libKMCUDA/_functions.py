"""kmcuda's two functions, as calls of the adapter in C."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, SupportsFloat, SupportsIndex

import numpy as np

import hotkiln
from hotkiln._ffi import CData, address_of, check, decode, ffi, integer, lib

from . import _arguments
from ._arguments import Samples

_NOW: Any = type("Now", (), {"__repr__": lambda _: "<the time>"})()
_MOST_NEIGHBORS = 65535


def kmeans_cuda(
    samples: Any,
    clusters: SupportsIndex,
    tolerance: SupportsFloat = 0.01,
    init: Any = "k-means++",
    yinyang_t: SupportsFloat = 0.1,
    metric: str | None = "L2",
    average_distance: object = False,
    seed: SupportsIndex = _NOW,
    device: SupportsIndex = 0,
    verbosity: SupportsIndex = 0,
) -> tuple[Any, ...]:
    """Lloyd's k-means, until an assignment changes at most `tolerance` of the labels.

    Returns the centroids and the uint32 assignments, and with `average_distance` the mean distance
    of a row from its centroid. A row with NaN gets the label `clusters`, and an emptied cluster a
    centroid of NaN.

    `samples` is a matrix, or (pointer, device index, shape[, centroids, assignments]). On a device
    the results are pointers too, and the caller frees those that it did not give. `init` is
    "k-means++", "random", "afk-mc2", ("afk-mc2", m) or the starting centroids. `metric` is "L2", or
    "cos" for rows of unit length. `device` is a mask of GPUs, or 0 for all. `yinyang_t` has no
    effect.
    """
    fit = ffi.new("hk_kmcuda_fit *")
    fit.clusters = _arguments.uint32(clusters, "clusters")
    fit.tolerance = _arguments.real(tolerance, "tolerance")
    fit.yinyang_t = _arguments.real(yinyang_t, "yinyang_t")
    fit.seed = _arguments.uint32(int(time.time()) if seed is _NOW else seed, "seed")
    fit.wants_average_distance = bool(average_distance)
    rows = _arguments.samples(samples, ("centroids", "assignments"))
    call = _describe(rows, metric, device, verbosity)

    if init is None or isinstance(init, (str, tuple)):
        fit.init, fit.chain_length = _arguments.seeding(init)
    else:
        start = _arguments.starting_centroids(init, fit.clusters, rows)
        fit.start, fit.start_is_on_host = _pointer(start), True

    results: tuple[Any, ...]
    if rows.device < 0:
        # More clusters than rows are refused, and must not run out of memory first.
        shape = min(fit.clusters, rows.count), rows.features
        results = np.empty(shape, rows.dtype), np.empty(rows.count, np.uint32)
        fit.centroids, fit.assignments = map(_pointer, results)
        _run(lib.hk_kmcuda_kmeans, call, fit)
    else:
        fit.centroids, fit.assignments = map(_pointer, rows.results)
        _run(lib.hk_kmcuda_kmeans, call, fit)
        results = address_of(fit.centroids), address_of(fit.assignments)
    return (*results, fit.average_distance) if fit.wants_average_distance else results


def knn_cuda(
    k: SupportsIndex,
    samples: Any,
    centroids: Any,
    assignments: Any,
    metric: str | None = "L2",
    device: SupportsIndex = 0,
    verbosity: SupportsIndex = 0,
) -> Any:
    """The uint32 indices of each row's `k` nearest other rows, the nearest first.

    `centroids` and `assignments` are kmeans_cuda's; only their shapes are looked at. If `samples`
    is (pointer, device index, shape[, neighbors]), they are (pointer, clusters) and a pointer. A
    slot with no neighbour, as in a row with NaN, holds 2**32 - 1.
    """
    count = integer(k, "k")
    if not 1 <= count <= _MOST_NEIGHBORS:
        raise ValueError(f"k is {count}, but must be from 1 to {_MOST_NEIGHBORS}")
    rows = _arguments.samples(samples, ("neighbors",))
    call = _describe(rows, metric, device, verbosity)
    _arguments.check_clustering(centroids, assignments, rows)

    neighbors = np.empty((rows.count, count), np.uint32) if rows.device < 0 else rows.results[0]
    place = ffi.new("void **", _pointer(neighbors))
    _run(lib.hk_kmcuda_knn, call, count, place)
    return neighbors if rows.device < 0 else address_of(place[0])


def _pointer(place: np.ndarray | int) -> CData:
    return ffi.cast("void *", place if isinstance(place, int) else place.ctypes.data)


def _describe(rows: Samples, metric: object, device: Any, verbosity: Any) -> CData:
    call = ffi.new("hk_kmcuda_call *")
    call.samples, call.pointer_device = _pointer(rows.values), rows.device
    call.rows, call.features = rows.count, rows.features
    call.dtype = lib.HK_FLOAT16 if rows.dtype is np.float16 else lib.HK_FLOAT32
    call.metric = _arguments.metric(metric)
    call.device_mask = _arguments.uint32(device, "device")
    call.verbosity = integer(verbosity, "verbosity", bits=32)
    return call


def _run(function: Callable[..., int], call: CData, *args: object) -> None:
    """Raises what kmcuda does. ValueError and MemoryError are hotkiln's choice too."""
    try:
        call.preferred = hotkiln.Device()._handle
        status = function(call, *args)
        if status == lib.HK_ERROR_NO_GPU:
            raise ValueError(decode(lib.hk_last_error()))
        if status == lib.HK_ERROR_NOT_FOUND:
            raise RuntimeError(decode(lib.hk_last_error()))
        check(status)
    except (hotkiln.CompileError, hotkiln.DeviceError, hotkiln.KernelFault) as error:
        raise AssertionError(str(error)) from error
