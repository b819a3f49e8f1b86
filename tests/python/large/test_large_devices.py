"""Several real devices in one process, kmcuda's mask, and streaming on a GPU."""

import os
from pathlib import Path

import numpy as np
import pytest
from kmeans_reference import blobs
from large_cases import (
    assert_same_arrays,
    assert_same_fit,
    lanes,
    only_free,
    settled_use,
    staying_within,
)
from logistic_reference import problem

import hotkiln as hk

PRELUDE = """
import numpy as np, hotkiln as hk
from kmeans_reference import blobs
from large_cases import assert_same_arrays, assert_same_fit
devices = [hk.Device(f"cpu:{i}") for i in range(3)]
def used():
    peaks = [device.memory_stats().pool_peak > 0 for device in devices]
    for device in devices:
        device.trim_pool()
    return peaks
"""


@pytest.fixture
def on_three_devices(run_python):
    folders = [Path(__file__).parents[1] / name for name in ("large", "kmeans", "logistic")]
    path = os.pathsep.join([*map(str, folders), os.environ.get("PYTHONPATH", "")])
    env = {"HOTKILN_DEVICE": "cpu", "HOTKILN_CPU_DEVICES": 3, "PYTHONPATH": path}
    return lambda code, **more: run_python(PRELUDE + code, {**env, **more})


def test_a_list_of_devices_that_are_each_too_small(on_three_devices):
    code = """
from logistic_reference import problem
data = blobs(1, 9000, 13)
fit = hk.kmeans(data, 4, init=hk.asarray(data[:4], device="cpu:2"), max_iter=2, devices=devices)
assert used() == [True] * 3
assert_same_fit(fit, hk.kmeans(data, 4, init=data[:4], max_iter=2))
assert used() == [True, False, False]
start = hk.asarray(data[:4], device="cpu:2")
assert hk.kmeans(data[:4], 4, init=start, max_iter=0, devices=["cpu:1"]).inertia == 0
del start
assert used() == [False, True, True]

data = blobs(2, 300, 24)
found = hk.knn(data, data[:12], 5, devices=["cpu:2", "cpu:1"])
assert used() == [False, True, True]
assert_same_arrays(found, hk.knn(data, data[:12], 5, devices=["cpu:1"]))
assert used() == [False, True, False]
there = hk.asarray(data[:12], device="cpu:2")
assert_same_arrays([part.numpy() for part in hk.knn(data, there, 5, devices=["cpu:1"])], found)
del there
assert used() == [False, True, True]

data, labels = problem(300, 7, 3)
fit = hk.logistic_regression(data, labels, devices=devices)
assert used() == [True] * 3
assert abs(fit.objective / hk.logistic_regression(data, labels).objective - 1) < 1e-6
"""
    result = on_three_devices(code, HOTKILN_CPU_MEMORY=800_000, HOTKILN_LOG="info")
    assert "cpu:2 keeps 0 rows, and streams 3000" in result.stderr
    assert "cpu:0 keeps 0 rows, and streams 9000" in result.stderr


def test_kmcudas_mask(on_three_devices):
    code = """
from libKMCUDA import kmeans_cuda, knn_cuda
data = blobs(1, 400, 13)
data[[3, 250]] = np.nan
start = np.vstack([data[:1] + 1000, data[4:8]])  # the first is emptied
for init in start, "k-means++":
    options = dict(init=init, seed=3, tolerance=0, average_distance=True, verbosity=1)
    found = kmeans_cuda(data, 5, device=6, **options)
    assert used() == [False, True, True]
    print("then", flush=True)
    expected = kmeans_cuda(data, 5, device=1, **options)
    print("then", flush=True)
    assert used() == [True, False, False]
    if init is start:
        assert_same_arrays(found[:2], expected[:2])
        assert np.isnan(found[0][0]).all() and abs(found[2] / expected[2] - 1) < 1e-6
    assert np.isfinite(found[0][1:]).all() and found[1][[3, 250]].tolist() == [5, 5]

for rows in data[:40], data[4:44], data[2:6]:
    labels = np.zeros(len(rows), "uint32")
    neighbours = [knn_cuda(4, rows, start, labels, device=mask) for mask in (0, 1)]
    assert used() == [True] * 3
    assert (neighbours[0] == neighbours[1]).all()
"""
    logs = on_three_devices(code).stdout.split("then\n")
    assert logs[0] == logs[1] and "iteration 3: " in logs[0]


def test_kmcuda_streams_what_does_not_fit(placed):
    from libKMCUDA import kmeans_cuda

    data = blobs(3, 6000, 13)
    expected = kmeans_cuda(data, 4, 0.1, data[:4])
    with only_free(500_000):
        assert_same_arrays(kmeans_cuda(data, 4, 0.1, data[:4]), expected)
    assert placed()[-1][1] > 0


def test_a_fit_makes_do_when_its_memory_is_taken(device, placed):
    data, used = blobs(4, 9000, 13), settled_use()
    expected = hk.kmeans(data, 3, init=data[:3], max_iter=3)
    try:
        found = hk.kmeans(
            data,
            3,
            init=data[:3],
            max_iter=3,
            memory_limit=1_500_000,
            progress=lambda _: device.set_pool_limit(used + 750_000),
        )
    finally:
        device.set_pool_limit(None)
    plans = placed()
    assert plans[-1][2] > plans[-2][2]
    assert_same_fit(found, expected)


@pytest.mark.gpu
@pytest.mark.parametrize("count", [1, 2])
def test_chunks_that_go_through_the_pinned_ring(count, placed):
    data, labels = problem(1_000_000, 128, 4)
    placement = {"devices": lanes(count), "memory_limit": data.nbytes // 4}
    with staying_within(data.nbytes // 4):
        fit = hk.kmeans(data, 100, init=data[:100], max_iter=5, **placement)
        found = hk.knn(data, data[:1000] + 1, 10, **placement)
        model = hk.logistic_regression(data, labels, **placement)
    assert all(chunks > 2 for _, _, chunks in placed())
    assert_same_fit(fit, hk.kmeans(data, 100, init=data[:100], max_iter=5))
    assert_same_arrays(found, hk.knn(data, data[:1000] + 1, 10))
    np.testing.assert_allclose(model.coef, hk.logistic_regression(data, labels).coef, atol=1e-3)
