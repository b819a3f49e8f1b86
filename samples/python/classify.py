"""Launches a kernel of its own, then classifies images by array operations, k-NN and k-means.

classify.py [FOLDER], where FOLDER holds Fashion-MNIST. Without it, scikit-learn's digits are used.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

import hotkiln as hk
import images

NEIGHBOURS = 5
CLUSTERS = 50
WARP = 32

SOURCE = """
// One warp for each image.
__global__ void brightness(const unsigned char *images, int pixels, float *means) {
    const unsigned char *image = images + (size_t)blockIdx.x * pixels;
    int sum = 0;
    for (int i = threadIdx.x; i < pixels; i += warpSize) sum += image[i];
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x == 0) means[blockIdx.x] = (float)sum / pixels;
}
"""


@contextmanager
def timed(what: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{what}: {(time.perf_counter() - start) * 1e3:.1f} ms")


def measure_brightness(rows: images.Bytes) -> None:
    with timed("compile brightness()"):
        brightness = hk.Module(SOURCE)["brightness"]
    count, pixels = rows.shape
    means = hk.empty(count, "float32")
    with timed("launch it and fetch the result"):
        brightness(rows, pixels, means, grid=count, block=WARP)
        result = means.numpy()
    np.testing.assert_allclose(result, rows.mean(axis=1), rtol=1e-6)
    print(f"mean brightness: {result.mean():.2f}, as NumPy finds")


def nearest_mean(train: images.Bytes, labels: images.Bytes, test: images.Bytes) -> NDArray[np.intp]:
    """Gives each test image the class whose mean image is nearest, computing on the device."""
    x, queries = hk.asarray(train, "float32"), hk.asarray(test, "float32")
    members = hk.asarray(labels) == hk.arange(int(labels.max()) + 1)[:, None]
    means = members @ x / members.sum(axis=1, keepdims=True, dtype="float32")
    scores = queries @ means.T - (means * means).sum(axis=1) / 2
    return np.asarray(scores.argmax(axis=1))


def vote(labels: images.Bytes) -> NDArray[np.intp]:
    """The commonest label in each row. A tie goes to the lowest."""
    counts = (labels[:, :, None] == np.arange(int(labels.max()) + 1)).sum(axis=1)
    return np.asarray(counts.argmax(axis=1))


def cluster(train: images.Bytes, labels: images.Bytes, test: images.Bytes) -> NDArray[np.intp]:
    """Gives each test image the commonest label of its cluster."""
    with timed("k-means, first call"):
        hk.kmeans(train, CLUSTERS, progress=False)
    with timed("k-means again"):
        fit = hk.kmeans(train, CLUSTERS)
    counts = np.zeros((CLUSTERS, int(labels.max()) + 1), np.int64)
    np.add.at(counts, (fit.labels, labels), 1)
    return np.asarray(counts.argmax(axis=1)[fit.predict(test)])


def main(folder: str | None = None) -> None:
    data = images.load(folder)
    train, test = (part.reshape(len(part), -1) for part in (data.train, data.test))
    print(f"device: {hk.Device().id}, {hk.Device().name}")
    print(f"data: {folder or 'digits'}, {len(train)} training and {len(test)} test images")

    measure_brightness(train)

    with timed("class means by array operations, compiles included"):
        accuracy = np.mean(nearest_mean(train, data.train_labels, test) == data.test_labels)
    print(f"accuracy with class means: {accuracy:.4f}")

    with timed("k-NN, first call, which compiles or reads the cache"):
        hk.knn(train, test, NEIGHBOURS)
    with timed("k-NN again, from NumPy arrays to NumPy results"):
        _, neighbours = hk.knn(train, test, NEIGHBOURS)
    accuracy = np.mean(vote(data.train_labels[neighbours]) == data.test_labels)
    print(f"accuracy with k={NEIGHBOURS}: {accuracy:.4f}")

    accuracy = np.mean(cluster(train, data.train_labels, test) == data.test_labels)
    print(f"accuracy with {CLUSTERS} clusters: {accuracy:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
