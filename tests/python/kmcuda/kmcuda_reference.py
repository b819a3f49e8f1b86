"""kmcuda's loop in NumPy and float64, and data for it."""

import re

import numpy as np

FEATURES = 6
NO_NEIGHBOR = 2**32 - 1


def blobs(rows=600, dtype="float32", seed=0):
    rng = np.random.default_rng(seed)
    middles = 2 * rng.standard_normal((5, FEATURES))
    return (middles[rng.integers(5, size=rows)] + rng.standard_normal((rows, FEATURES))).astype(
        dtype
    )


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def distances(rows, centroids, metric="L2"):
    rows, centroids = rows.astype(float), centroids.astype(float)
    if metric == "L2":
        return np.linalg.norm(rows[:, None] - centroids, axis=2)
    chords = distances(unit(rows), unit(centroids))
    return 2 * np.arcsin(np.minimum(chords / 2, 1))


def nearest(rows, centroids, metric="L2"):
    """A NaN centroid never wins, and a row that is not finite gets the label past the last."""
    labels = np.full(len(rows), len(centroids))
    finite = np.isfinite(rows).all(axis=1)
    labels[finite] = np.nanargmin(distances(rows[finite], centroids, metric), axis=1)
    return labels


def lloyd(rows, centroids, tolerance, metric="L2"):
    """The centroids, and the count of reassignments in each iteration."""
    labels, counts = np.full(len(rows), -1), []
    points = rows.astype(float) if metric == "L2" else unit(rows.astype(float))
    while True:
        before, labels = labels, nearest(rows, centroids, metric)
        counts.append(int((labels != before).sum()))
        if counts[-1] <= np.float32(tolerance) * np.float32(len(rows)):
            return centroids, counts
        centroids = np.full(centroids.shape, np.nan)
        for label in set(labels) - {len(centroids)}:
            centroids[label] = points[labels == label].mean(axis=0)
        if metric != "L2":
            centroids = unit(centroids)


def logged_counts(output):
    lines = [line for line in output.split("\n") if line.startswith("iteration")]
    return [
        int(re.fullmatch(rf"iteration {number}: (\d+) reassignments", line)[1])
        for number, line in enumerate(lines, 1)
    ]
