"""A whole fit through libKMCUDA, from host arrays, against kmcuda's recorded times."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import Context, Row, median_ms, require
from learning_data import read_idx

from libKMCUDA import kmeans_cuda

CHECKED_ROWS = 500


def normal(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """In parts, since one thread takes seconds."""
    values = np.empty(shape, np.float32)
    with ThreadPoolExecutor() as threads:
        for own, part in zip(rng.spawn(16), np.array_split(values, 16), strict=True):
            threads.submit(own.standard_normal, dtype=np.float32, out=part)
    return values


def check_labels(name: str, data: np.ndarray, centroids: np.ndarray, labels: np.ndarray) -> None:
    picked = np.linspace(0, len(data) - 1, CHECKED_ROWS, dtype=int)
    centers = centroids.astype(float)
    keys = (centers * centers).sum(axis=1) - 2 * data[picked].astype(float) @ centers.T
    require(np.array_equal(np.nanargmin(keys, axis=1), labels[picked]), f"{name}: a wrong label")


def whole_fit(name: str, data: np.ndarray, k: int, kmcuda_ms: float | None = None) -> Row:
    """Every argument has its default, but for the seed, which would be the time."""
    results = []
    milliseconds = median_ms(lambda: results.append(kmeans_cuda(data, k, seed=0)), budget=0.3)
    check_labels(name, data, *results[-1])
    first = median_ms(lambda: kmeans_cuda(data, k, tolerance=1, seed=0), budget=0.1)
    note = f"{first:.3g} ms up to the first labels"
    row = Row(f"kmeans_cuda, {name}, k={k}", "ms", milliseconds, note=note)
    if kmcuda_ms:
        row.peers, row.target = {"kmcuda 6.2.3": kmcuda_ms}, 20
        row.note += "; kmcuda's time is a recorded H200 figure, not from this run"
    return row


def rows(context: Context) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    if not context.on_gpu:
        yield whole_fit("uniform 2,000 x 32", rng.random((2000, 32), np.float32), 16)
        return

    yield whole_fit("uniform 100,000 x 256", rng.random((100_000, 256), np.float32), 1024, 1250)
    yield whole_fit("normal 2^20 x 128", normal(rng, (2**20, 128)), 1024, 15_800)
    if context.fashion_mnist:
        images = read_idx(context.fashion_mnist / "train-images-idx3-ubyte.gz")
        yield whole_fit("Fashion-MNIST / 255", images / np.float32(255), 256, 3030)
