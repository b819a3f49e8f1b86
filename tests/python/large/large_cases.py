"""Comparisons with the one-device results, and datasets that stand for other processes."""

import gc
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

import hotkiln as hk
from hotkiln._array import adopt
from hotkiln._distributed import Share, exchanging, merge
from hotkiln._ffi import create, ffi, lib, new_struct
from hotkiln._kmeans import fit_options


def lanes(count):
    return [hk.Device()] * count


def assert_same_fit(found, expected):
    np.testing.assert_array_equal(found.labels, expected.labels, strict=True)
    np.testing.assert_array_equal(found.centers, expected.centers, strict=True)
    assert (found.n_iter, found.converged) == (expected.n_iter, expected.converged)
    np.testing.assert_allclose(found.inertia, expected.inertia, rtol=1e-12)


def assert_same_arrays(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def settled_use():
    """The bytes in live buffers, once no other test's can be freed."""
    gc.collect()
    return hk.Device().memory_stats().pool_used


@contextmanager
def only_free(size):
    hk.Device().set_pool_limit(settled_use() + size)
    try:
        yield
    finally:
        hk.Device().set_pool_limit(None)


@contextmanager
def staying_within(limit):
    device, before = hk.Device(), settled_use()
    device.trim_pool()
    yield
    assert 0 < device.memory_stats().pool_peak - before <= limit


def shares_of(data, cuts, count, labels=None, weights=None):
    """The blocks between the cuts, dealt out in turn. A share with none gets one of no rows."""
    spans = list(pairwise([0, *sorted(cuts), len(data)]))
    shares = []
    for own in (spans[i::count] or [(0, 0)] for i in range(count)):
        tables = [
            [None if table is None else table[first:end] for first, end in own]
            for table in (data, labels, weights)
        ]
        shares.append(Share(None, [first for first, _ in own], *tables))
    return shares


def ask_all(shares, request):
    return merge(*(share.answer(request) for share in shares))


def lead_kmeans(exchange, k, init="k-means++", *, tol=1e-4, max_iter=300, metric="l2", seed=0):
    """The centres and statistics of hk_distributed_kmeans."""
    options, stats = (
        fit_options(init, 1, max_iter, tol, metric, seed),
        new_struct("hk_kmeans_stats"),
    )
    if not isinstance(init, str):
        start = hk.asarray(init)
        options.initial_centers = start._handle
    with exchanging(exchange) as callback:
        args = callback, ffi.NULL, hk.Device().current_stream._handle, k, options
        centers = create("array", lambda out: lib.hk_distributed_kmeans(*args, out, stats))
    return adopt(centers).numpy(), stats
