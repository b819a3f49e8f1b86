"""Workloads for the array operations. Small whole numbers keep most results exact."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import hotkiln as hk


def numbers(shape, dtype="float32", below=8, seed=0):
    """The same array on the host and on the device."""
    host = np.random.default_rng(seed).integers(below, size=shape).astype(dtype)
    return host, hk.asarray(host)


def same(array, expected):
    assert_array_equal(array.numpy(), expected)


def close(array, expected):
    assert_allclose(array.numpy(), expected, rtol=1e-5, atol=1e-9)


def sweep_generated():
    for shape in [(71, 67), (19, 45)]:  # a transposed input goes through large or small tiles
        (a, x), (b, y) = numbers(shape), numbers(shape[::-1], seed=1)
        same(x + y.T, a + b.T)
    same(x * x, a * a)  # vectors, with a rest
    same(x - x[0], a - a[0])  # vectors that cross the ends of rows
    reverse = hk.Elementwise("raw T x", "T y", "y = x[n - 1 - i];")
    same(reverse(x, size=a.size), a.ravel()[::-1])
    same(hk.fuse(lambda u: hk.sum(u * u + 1, axis=1))(x), (a * a + 1).sum(1))


def reduce_lines():
    a, x = numbers(70001)
    same(hk.sum(x), a.sum())  # several parts, and their merge
    a, x = numbers((301, 44))
    same(hk.argmax(x, axis=0), a.argmax(0))
    close(hk.var(x, axis=1), a.var(1, dtype="f8"))
    for shape in [(37, 29), (1, 40003)]:  # the second is too long for one block
        a, x = numbers(shape)
        powers = np.exp(a, dtype="f8")
        close(hk.softmax(x, axis=1), powers / powers.sum(1, keepdims=True))


def reduce_scans():
    for shape in [(140003,), (1501, 37)]:  # enough blocks for two levels of look-back
        a, x = numbers(shape, "int64")
        same(hk.cumsum(x, axis=0), a.cumsum(0))
    a, x = numbers((7, 45))
    same(hk.Scan("T x", "T", "x * x", "a + b")(x, axis=1), (a * a).cumsum(1))


def sort_rows():
    for shape in [(11, 37), (3, 301), (1, 20011)]:  # by counting, in a block, and with look-back
        a, x = numbers(shape, "int16", 3000)
        same(hk.argsort(x), np.argsort(a, kind="stable"))
    a, x = numbers((101, 3), "int16", 3)
    same(hk.mode(x)[0], [np.bincount(column).argmax() for column in a.T])
    same(hk.unique(x, axis=0), np.unique(a, axis=0))
    a, x = numbers(301, "int16", 50)
    same(hk.bincount(x), np.bincount(a))
    same(hk.searchsorted(hk.sort(x), x), np.searchsorted(np.sort(a), a))


def sort_selection():
    """Below 2^17 keys, a sort would be used."""
    a, x = numbers(2**17 + 3, "int16", 30000)
    same(hk.median(x), np.median(a))
    for length, k in [(20011, 5), (len(a), 1031)]:  # the second has more than a block holds
        same(hk.topk(x[:length], k).indices, np.argsort(-a[:length], kind="stable")[:k])


def sort_full_tiles():
    """Threads take their most keys only when every multiprocessor has a tile."""
    a, x = numbers(8192 * hk.Device().multiprocessors + 3, "float32", 10**6)
    same(hk.sort(x), np.sort(a))
    same(hk.argsort(x), np.argsort(a, kind="stable"))


def index_selections():
    same(hk.arange(3, 1003, 3), np.arange(3, 1003, 3))
    a, x = numbers((301, 37))
    same(x[hk.asarray(a > 4)], a[a > 4])
    same(hk.argwhere(x), np.argwhere(a))
    (rows, places), (b, y) = numbers(701, "int64", 9), numbers((701, 37), seed=1)
    same(x[places], a[rows])
    x[places] = y
    a[rows] = b
    same(x, a)
    hk.add_at(x, places, y)
    np.add.at(a, rows, b)
    same(x, a)


def multiply(batch, rows, depth, columns, dtype):
    a, x = numbers((batch, rows, depth), dtype, 3)
    b, y = numbers((batch, depth, columns), dtype, 3, seed=1)
    same(x @ y, a.astype("f4") @ b.astype("f4"))


def linalg_products():
    multiply(1, 3, 20011, 1, "float32")  # thin, and split along the depth
    multiply(2, 71, 45, 37, "float32")
    multiply(1, 71, 301, 45, "float16")
    (a, x), (b, y) = numbers((37, 3)), numbers((37, 3), seed=1)
    same(hk.cross(x, y), np.cross(a, b))


def linalg_large_tiles():
    """Hopper takes its tiles of 128 x 128 and 128 x 256 once smaller ones need another wave. The
    depth is more than their stages hold."""
    for columns in [101, 203]:
        multiply(hk.Device().multiprocessors // 2 + 1, 101, 261, columns, "float16")


def linalg_elimination():
    """The matrix is too wide for one panel."""
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((131, 131)), rng.standard_normal((131, 3))
    close(hk.linalg.solve(hk.asarray(a), hk.asarray(b)), np.linalg.solve(a, b))
    stack = rng.standard_normal((11, 5, 5))
    close(hk.linalg.det(hk.asarray(stack)), np.linalg.det(stack))


def conv_planes():
    for outputs in [3, 33]:  # directly, and by matrix products
        a, x = numbers((2, 3, 13, 11))
        b, w = numbers((outputs, 3, 3, 3), seed=1)
        padded = np.pad(a, [(0, 0), (0, 0), (1, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(2, 3))
        c, y = np.einsum("nihwrs,oirs->nohw", windows, b), hk.conv2d(x, w, padding=1)
        same(y, c)
        gradient = np.einsum("nihwrs,nohw->oirs", windows, c)
        same(hk.conv2d_weight_gradient(x, y, 3, padding=1), gradient)


def random_draws():
    """NumPy's streams differ, so these are held to their distributions."""
    rng, chances = hk.random.default_rng(0), np.array([0.5, 0, 0.2, 0.3])
    normal = rng.standard_normal(10007).numpy()
    assert_allclose([normal.mean(), normal.std()], [0, 1], atol=0.05)
    chosen = rng.choice(4, 10007, p=chances).numpy()
    assert_allclose(np.bincount(chosen) / len(chosen), chances, atol=0.025)
    assert_array_equal(np.sort(rng.choice(4, 3, replace=False, p=chances).numpy()), [0, 2, 3])


ARRAY_WORKLOADS = {
    workload.__name__: workload
    for workload in [
        sweep_generated,
        reduce_lines,
        reduce_scans,
        index_selections,
        conv_planes,
        random_draws,
        sort_rows,
        sort_selection,
        sort_full_tiles,
        linalg_products,
        linalg_elimination,
        linalg_large_tiles,
    ]
}
