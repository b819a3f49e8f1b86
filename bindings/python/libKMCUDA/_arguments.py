"""Reading kmcuda's arguments, and refusing bad ones with the exception that kmcuda raises."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hotkiln._array import refuse_masked
from hotkiln._ffi import integer, lib

_INITS = {
    "k-means++": lib.HK_KMEANS_PLUS_PLUS,
    "kmeans++": lib.HK_KMEANS_PLUS_PLUS,
    "afk-mc2": lib.HK_KMEANS_AFKMC2,
    "afkmc2": lib.HK_KMEANS_AFKMC2,
    "random": lib.HK_KMEANS_RANDOM,
}

_METRICS = {
    **dict.fromkeys(("L2", "l2", "euclidean"), lib.HK_METRIC_L2),
    **dict.fromkeys(("cos", "cosine", "angular"), lib.HK_METRIC_COSINE),
}


@dataclass(frozen=True)
class Samples:
    values: np.ndarray | int  # a contiguous array, or an address
    count: int
    features: int
    dtype: type[np.floating[Any]]
    device: int = -1  # negative for the host
    results: tuple[int, ...] = ()  # their addresses on the device; 0 for one to allocate


def uint32(value: Any, what: str) -> int:
    """Modulo 2^32, as in kmcuda."""
    try:
        return operator.index(value) % 2**32
    except TypeError:
        raise TypeError(f"{what} must be an integer, not {type(value).__name__}") from None


def real(value: Any, what: str) -> float:
    if isinstance(value, (str, bytes)) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a number, not {type(value).__name__}")
    return float(value)


def metric(name: object) -> int:
    return _look_up("L2" if name is None else name, _METRICS, "metric")


def seeding(init: str | tuple[Any, ...] | None) -> tuple[int, int]:
    """The method, and AFK-MC2's chain length or 0."""
    if not isinstance(init, tuple):
        return _look_up("k-means++" if init is None else init, _INITS, "init"), 0
    if len(init) not in (1, 2) or init[0] is None:
        raise ValueError("a tuple for init must be (name,) or (name, m); centroids are an array")
    method = _look_up(init[0], _INITS, "init")
    has_chain = method == lib.HK_KMEANS_AFKMC2 and len(init) == 2
    return method, uint32(init[1], "AFK-MC2's m") if has_chain else 0


def samples(given: Any, result_names: tuple[str, ...]) -> Samples:
    if isinstance(given, tuple):
        return _samples_at_pointer(given, result_names)
    values = _numbers(given, "samples", ndim=2)
    dtype = np.float16 if values.dtype.type is np.float16 else np.float32
    return Samples(np.require(values, dtype, ("C", "A")), len(values), values.shape[1], dtype)


def starting_centroids(init: Any, clusters: int, rows: Samples) -> np.ndarray:
    values = _numbers(init, "init", ndim=2)
    if values.shape != (wanted := (clusters, rows.features)):
        raise ValueError(f"init has the shape {values.shape}, but clusters x features is {wanted}")
    return np.require(values, rows.dtype, ("C", "A"))


def check_clustering(centroids: Any, assignments: Any, rows: Samples) -> None:
    if isinstance(rows.values, int):
        if not isinstance(centroids, tuple) or len(centroids) != 2:
            raise ValueError("if samples is a pointer tuple, centroids must be (pointer, clusters)")
        _address(centroids[0], "centroids")
        integer(centroids[1], "the number of centroids")
        _address(assignments, "assignments")
        return
    width = _numbers(centroids, "centroids", ndim=2).shape[1]
    if width != rows.features:
        raise ValueError(f"centroids has {width} features, but samples has {rows.features}")
    labels = _numbers(assignments, "assignments", ndim=1)
    if labels.dtype.kind == "f":
        raise TypeError(f"assignments must hold integers, not {labels.dtype}")
    if len(labels) != rows.count:
        raise ValueError(f"there are {len(labels)} assignments for {rows.count} samples")


def _look_up(name: object, table: dict[str, Any], what: str) -> int:
    if not isinstance(name, str):
        raise TypeError(f"{what} must be named by a string, not {type(name).__name__}")
    if name not in table:
        raise ValueError(f"there is no {what} {name!r}: use one of {', '.join(table)}")
    return int(table[name])


def _numbers(given: Any, what: str, *, ndim: int) -> np.ndarray:
    refuse_masked(given)
    try:
        values = np.asarray(given)
    except ValueError as error:
        raise TypeError(f"{what} cannot be made an array: {error}") from None
    if values.dtype.kind not in "biuf":
        found = values.dtype if values.ndim else type(given).__name__
        raise TypeError(f"{what} must be a dense array of real numbers, not {found}")
    if values.ndim != ndim:
        raise ValueError(f"{what} must be {ndim}-dimensional, and has the shape {values.shape}")
    return values


def _address(pointer: Any, what: str) -> int:
    if not isinstance(pointer, (int, np.integer)) or not 0 < int(pointer) < 2**64:
        raise ValueError(f"the pointer to {what} must be a positive integer, not {pointer!r}")
    return int(pointer)


def _samples_at_pointer(given: tuple[Any, ...], result_names: tuple[str, ...]) -> Samples:
    if len(given) not in (3, 3 + len(result_names)):
        raise ValueError(
            "a tuple for samples must be (pointer, device index, shape), and may go on with the "
            f"address of {' and '.join(result_names)}; this one has {len(given)} items"
        )
    pointer, device, shape, *outputs = given
    address = _address(pointer, "samples")
    device = integer(device, "the pointer's device index", bits=32)
    if not isinstance(shape, tuple) or len(shape) not in (2, 3):
        raise TypeError(f"the shape must be (rows, features[, fp16x2]), not {shape!r}")
    count = integer(shape[0], "the number of rows", bits=32, signed=False)
    features = integer(shape[1], "the number of features", bits=32, signed=False)
    results = (0,) * len(result_names)
    if outputs and device >= 0:
        results = tuple(map(_address, outputs, result_names))
    if len(shape) == 3 and shape[2]:
        return Samples(address, count, 2 * features, np.float16, device, results)
    return Samples(address, count, features, np.float32, device, results)
