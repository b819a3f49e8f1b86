"""k-means in parts, against the fit of all rows at once and against NumPy."""

import copy
import os
import signal
import threading
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kmeans_reference import assert_nearest, blobs, lloyd
from large_cases import (
    ask_all,
    assert_same_arrays,
    assert_same_fit,
    lanes,
    lead_kmeans,
    only_free,
    shares_of,
    staying_within,
)

import hotkiln as hk

LIMIT = 600_000  # a few hundred rows of 13 features at a time


def test_a_read_only_memory_map_streams_within_a_quarter_of_its_size(tmp_path, placed):
    data = blobs(1, 50_000, 13)
    np.save(tmp_path / "rows.npy", data)
    mapped, limit = np.load(tmp_path / "rows.npy", mmap_mode="r"), data.nbytes // 4
    with staying_within(limit):
        fit = hk.kmeans(mapped, 6, init=data[:6], max_iter=2, memory_limit=limit)
    assert placed()[-1][2] > 4
    np.testing.assert_allclose(fit.centers, lloyd(data, data[:6], 2)[0], rtol=1e-6)
    np.testing.assert_allclose(fit.inertia, assert_nearest(fit.labels, data, fit.centers).sum())


def test_it_notices_that_the_rows_do_not_fit(placed):
    data = blobs(2, 6000, 13)
    expected = hk.kmeans(data, 6, init=data[:6], max_iter=3)
    assigned = hk.kmeans_assign(data, expected.centers)
    assert not placed()
    with only_free(500_000):
        assert_same_fit(hk.kmeans(data, 6, init=data[:6], max_iter=3), expected)
        assert placed()[-1][1] > 0
        assert_same_arrays(hk.kmeans_assign(data, expected.centers), assigned)
        assert placed()[-1][1] > 0


@pytest.mark.parametrize(
    ("metric", "dtype", "weighted"),
    [("l2", "float32", False), ("cosine", "float32", True), ("l2", "int16", True)],
)
def test_every_iteration_is_that_of_one_device(metric, dtype, weighted, placed):
    data = np.asfortranarray(blobs(3, 2500, 13, dtype=dtype))
    weights = np.arange(len(data))[::-1] % 5 / 3 if weighted else None
    ours, theirs = [], []
    fit = partial(hk.kmeans, data, 5, init=data[:5], metric=metric, weights=weights, tol=None)
    with staying_within(800_000):
        found = fit(progress=ours.append, devices=lanes(2), memory_limit=800_000)
    assert all(streamed for _, streamed, _ in placed()[-2:])
    assert_same_fit(found, fit(progress=theirs.append))
    assert [(s.changed, s.shift) for s in ours] == [(s.changed, s.shift) for s in theirs]


def test_tol_sees_the_variance_between_parts():
    data = blobs(4, 900, 13)
    data[450:] += 30
    fits = [
        hk.kmeans(data, 9, init=data[::100], tol=tol, devices=devices)
        for tol in (1e-3, None)
        for devices in (lanes(2), None)
    ]
    assert_same_fit(*fits[:2])
    assert_same_fit(*fits[2:])
    assert fits[0].n_iter < fits[2].n_iter


@pytest.mark.parametrize("placement", [{"memory_limit": LIMIT}, {"devices": 3}])
def test_empty_clusters_take_the_farthest_rows_of_all(placement):
    data = np.tile(blobs(5, 700, 13), (3, 1))  # so the farthest tie across parts
    start = np.vstack([data[:1], data[:3] + 1000, data[1:3]])
    if "devices" in placement:
        placement = {"devices": lanes(3)}
    for max_iter in 1, 4:
        fit = partial(hk.kmeans, data, 6, init=start, max_iter=max_iter)
        found = fit(**placement)
        assert_same_fit(found, fit())
    assert abs(found.centers).max() < 100


@settings(max_examples=12)
@given(st.lists(st.integers(0, 150), max_size=6), st.integers(1, 4), st.integers(0, 9))
def test_any_split_among_processes_gives_the_same_centres(cuts, count, seed):
    data = blobs(seed, 150, 13)
    data[:: 7 + seed] = data[0]
    start = np.vstack([data[:4], data[:1]])  # a twin, whose cluster starts empty
    expected = hk.kmeans(data, 5, init=start)
    centres, stats = lead_kmeans(partial(ask_all, shares_of(data, cuts, count)), 5, start)
    np.testing.assert_array_equal(centres, expected.centers)
    assert (stats.n_iter, stats.rows) == (expected.n_iter, len(data))
    np.testing.assert_allclose(stats.inertia, expected.inertia, rtol=1e-12)


def test_a_dataset_can_be_lost_or_asked_twice_at_any_request():
    data = blobs(6, 200, 13, count=5)
    expected = hk.kmeans(data, 4, init=data[:4], tol=None)
    assert expected.n_iter > 2
    for lost_at in range(expected.n_iter + 2):
        shares, requests = shares_of(data, [90], 2), []

        def exchange(request, shares=shares, requests=requests, lost_at=lost_at):
            if len(requests) == lost_at:
                ask_all(shares, request)
                shares[1] = copy.copy(shares[1])
            requests.append(request)
            return ask_all(shares, request)

        centres, stats = lead_kmeans(exchange, 4, data[:4], tol=None)
        np.testing.assert_array_equal(centres, expected.centers)
        assert stats.n_iter == expected.n_iter


def test_an_iteration_moves_only_centres_and_sums():
    sizes = []
    for rows in 300, 1200:
        data = blobs(7, rows, 13)
        data[0], data[1] = 20, 2.0**-20  # the same ranges
        (share,), moved = shares_of(data, [], 1), []

        def exchange(request, share=share, moved=moved):
            moved.append((len(request), len(reply := share.answer(request))))
            return reply

        lead_kmeans(exchange, 6, data[2:8], max_iter=2)
        sizes.append(moved[1])
    centres, sums = 6 * 13 * 8, 6 * 14 * 8
    assert sizes[0] == sizes[1] and sizes[0][0] < centres + 400 and sizes[0][1] < sums + 400


@pytest.mark.parametrize("init", ["k-means++", "afk-mc2", "random"])
def test_few_rows_get_the_seeds_of_one_device(init):
    data = blobs(8, 400, 13)
    fit = partial(hk.kmeans, data, 7, init=init, n_init=2, seed=5, max_iter=2, chain_length=20)
    assert_same_fit(fit(devices=lanes(3)), fit())


def test_seeds_from_a_sample_find_rare_far_rows_and_skip_those_without_weight(placed):
    data = blobs(9, 6000, 13, count=4, spread=10)
    data[[17, 3000, 5999]] += np.float32([[1e4], [-3e3], [1e7]])
    data[100:3000], weights = 500, np.ones(len(data))
    weights[100:3000] = 0
    seed = partial(hk.kmeans, data, 8, weights=weights, max_iter=0)
    fit = seed(memory_limit=LIMIT + 200_000)
    assert placed()[-1][1] > 0
    assert all((data[weights > 0] == centre).all(axis=1).any() for centre in fit.centers)
    assert fit.inertia < 1.5 * seed().inertia


def test_a_sample_does_not_depend_on_the_split():
    data = blobs(10, 17_000, 13)  # more than a sample
    seeds = [
        lead_kmeans(partial(ask_all, shares), 4, "random", max_iter=0, seed=seed)[0]
        for shares, seed in [
            (shares_of(data, [], 1), 1),
            (shares_of(data, [5, 9000, 9000, 12_000], 3), 1),
            (shares_of(data, [], 1), 2),
        ]
    ]
    assert (seeds[0] == seeds[1]).all() and (seeds[0] != seeds[2]).any()


def test_fewer_rows_with_weight_than_clusters():
    data, weights = blobs(11, 40, 13), np.arange(40) < 2
    fit = hk.kmeans(data, 4, weights=weights, devices=lanes(2))
    assert fit.inertia == 0 and {*map(tuple, fit.centers)} == {*map(tuple, data[:2])}


def test_an_error_names_the_first_bad_row_of_all():
    data, weights = blobs(12, 5000, 13), np.ones(5000)
    weights[4321] = -1
    with pytest.raises(ValueError, match="the weight of row 4321 is negative"):
        hk.kmeans(data, 3, weights=weights, memory_limit=LIMIT)
    data[[2400, 2600], 3] = np.nan
    with pytest.raises(ValueError, match="row 2400 of data holds NaN"):
        hk.kmeans(data, 3, devices=lanes(2), memory_limit=LIMIT)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"k": 41}, ValueError, "k is 41, but must be from 1 to 40"),
        ({"data": np.zeros((0, 13))}, ValueError, "no rows"),
        ({"data": np.zeros(40)}, ValueError, "must have 2 dimensions"),
        ({"data": np.zeros((40, 2), complex)}, TypeError, "must hold real numbers"),
        ({"weights": np.ones(39)}, ValueError, "weights must be a vector of 40 values"),
        ({"weights": np.zeros(40)}, ValueError, "all weights are zero"),
        ({"init": np.zeros((3, 12))}, ValueError, "init has 12 features, but data has 13"),
        ({"init": np.full((3, 13), np.nan)}, ValueError, "centre 0 holds NaN"),
        ({"memory_limit": 1000}, hk.OutOfMemoryError, r"needs at least \d+ bytes, and has 1000"),
        ({"memory_limit": 0}, ValueError, "memory_limit must be a positive number"),
        ({"memory_limit": "1GB"}, TypeError, "memory_limit must be an integer"),
        ({"devices": []}, ValueError, "devices is empty"),
        ({"devices": "gpu:0"}, TypeError, "devices must be a list"),
    ],
)
def test_what_is_refused(changes, error, words):
    with pytest.raises(error, match=words):
        hk.kmeans(**{"data": blobs(1, 40, 13), "k": 3, "memory_limit": 2**24, **changes})


def test_device_data_cannot_be_placed():
    with pytest.raises(ValueError, match="devices and memory_limit are for host data"):
        hk.kmeans(hk.asarray(blobs(1, 40, 13)), 3, memory_limit=2**24)


def test_ctrl_c_ends_a_pass_on_several_devices(device):
    data, before = blobs(1, 20_000, 13), device.memory_stats().pool_used
    interrupt = threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        interrupt.start()
        while True:
            hk.kmeans_assign(data, data[:3], devices=lanes(2), memory_limit=LIMIT)
    interrupt.join()
    assert_nearest(hk.kmeans_assign(data[:99], data[:3], devices=lanes(2))[1], data[:99], data[:3])
    assert device.memory_stats().pool_used <= before


def test_a_cancelled_fit_gives_its_memory_back(device):
    def cancel(_):
        raise LookupError("enough")

    data, before = blobs(1, 3000, 13), device.memory_stats().pool_used
    with pytest.raises(LookupError, match="enough"):
        hk.kmeans(data, 3, init="random", memory_limit=LIMIT, progress=cancel)
    assert device.memory_stats().pool_used <= before
