"""A streamed pass within a quarter of the data, over the longer of its two legs; and Dask's cost.

The transfer is an upload of all the data, and the compute is a pass over it on the device.
On the CPU device the sizes are small, and the figures show only that the benchmark runs.
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from harness import Context, Row, median_ms, peer, require

import hotkiln as hk

LIMIT = 1.3
ITERATIONS = 6


def pass_ms(fit: Callable[..., Any]) -> tuple[float, Any]:
    """The median time of a fit's passes after its first iteration, and the fit."""
    marks: list[tuple[float, int]] = []

    def mark(step: Any) -> None:
        marks.append((time.perf_counter(), getattr(step, "evaluations", step.iteration)))

    result = fit(max_iter=ITERATIONS, progress=mark)
    times = [(end - start) / (after - before) for (start, before), (end, after) in pairwise(marks)]
    return 1e3 * statistics.median(times), result


def kmeans_ms(data: Any, resident: hk.Array, k: int, limit: int) -> tuple[float, float]:
    fit = partial(hk.kmeans, k=k, init=data[:k], tol=None)
    streamed, found = pass_ms(partial(fit, data, memory_limit=limit))
    expected = fit(resident, max_iter=ITERATIONS, progress=False)
    require((found.labels == expected.labels.numpy()).all(), "the streamed labels differ")

    def assign() -> None:  # not an iteration, which prunes as a streamed one cannot
        hk.kmeans_assign(resident, expected.centers)
        hk.synchronize()

    return streamed, median_ms(assign)


def knn_ms(data: Any, resident: hk.Array, count: int, limit: int) -> tuple[float, float]:
    queries = data[:count] + 1
    streamed = partial(hk.Index(data, memory_limit=limit).search, queries, 10)
    whole = partial(hk.knn, resident, queries, 10)
    require(all(map(np.array_equal, streamed(), whole())), "the streamed neighbours differ")
    return median_ms(streamed), median_ms(whole)


def logistic_ms(data: Any, resident: hk.Array, classes: int, limit: int) -> tuple[float, float]:
    fit = partial(hk.logistic_regression, labels=data[:, :classes].argmax(1), tol=0, warn=False)
    streamed, found = pass_ms(partial(fit, data, memory_limit=limit))
    compute, expected = pass_ms(partial(fit, resident))
    require(abs(found.objective / expected.objective - 1) < 1e-3, "the streamed objective differs")
    return streamed, compute


def dask_overhead() -> Iterator[Row]:
    """With so few rows, an iteration is nearly all scheduling."""
    distributed, arrays = peer("distributed"), peer("dask.array")
    if not distributed or not arrays:
        return
    from hotkiln.dask import KMeans

    data = np.random.default_rng(0).standard_normal((400, 13), "float32")
    model, marks = KMeans(8, init=data[:8], tol=None), []
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.Client(n_workers=2, **options):
        blocks = arrays.from_array(data, chunks=(200, 13))
        model.fit(blocks, progress=lambda _: marks.append(time.perf_counter()))
    expected = hk.kmeans(data, 8, init=data[:8], tol=None)
    require((model.cluster_centers_ == expected.centers).all(), "Dask's centres differ")
    yield Row(
        "a k-means iteration on 2 Dask workers, 400 x 13",
        "ms",
        1e3 * float(np.median(np.diff(marks))),
    )


def rows(context: Context) -> Iterator[Row]:
    if context.parts != ("dask",):
        yield from streaming(context)
    if not context.parts or "dask" in context.parts:
        yield from dask_overhead()


def streaming(context: Context) -> Iterator[Row]:
    shape = (16_000_000, 128) if context.on_gpu else (30_000, 32)
    data = np.random.default_rng(0).standard_normal(shape, "float32")

    def upload() -> None:
        hk.asarray(data)
        hk.synchronize()

    transfer, resident = median_ms(upload), hk.asarray(data)
    # On a GPU, the larger sizes are meant to make the compute about as long as the transfer.
    cases = [
        ("kmeans", kmeans_ms, "k = {}", (100, 20_000) if context.on_gpu else (4,)),
        ("knn", knn_ms, "{} queries", (100, 20_000) if context.on_gpu else (12,)),
        ("logistic", logistic_ms, "{} classes", (10,) if context.on_gpu else (3,)),
    ]
    for part, measure, label, sizes in cases:
        for size in sizes if not context.parts or part in context.parts else ():
            streamed, compute = measure(data, resident, size, data.nbytes // 4)
            yield Row(
                f"streamed {part}, {shape[0]} x {shape[1]}, {label.format(size)}",
                "times the longer leg",
                streamed / max(transfer, compute),
                limit=LIMIT if context.on_gpu else None,
                note=f"pass {streamed:.3g} ms, transfer {transfer:.3g}, compute {compute:.3g}",
            )
