"""The starting centres: their quality beside scikit-learn's, their distribution, and seeds."""

import numpy as np
import pytest
from kmeans_reference import blobs, check_fit, keys_of
from sklearn.cluster import kmeans_plusplus

import hotkiln as hk

every_init = pytest.mark.parametrize("init", ["k-means++", "afk-mc2", "random"])


def seeds_of(data, k, **options):
    return hk.kmeans(data, k, max_iter=0, **options).centers


def rows_of(seeds, data):
    keys = keys_of(seeds, data)
    assert (keys.min(axis=1) == 0).all()
    return keys.argmin(axis=1)


def scikit_learns_cost(data, k, trials):
    runs = (kmeans_plusplus(data, k, random_state=s, n_local_trials=trials)[0] for s in range(8))
    return np.mean([keys_of(data, seeds).min(axis=1).sum() for seeds in runs])


@pytest.mark.parametrize(
    ("rows", "features", "count", "k"), [(1500, 2, 1, 60), (1000, 13, 30, 30), (40_000, 2, 1, 20)]
)
def test_greedy_seeds_are_as_good_as_scikit_learns(rows, features, count, k):
    data = blobs(1, rows, features, count)
    ours = np.mean([hk.kmeans(data, k, max_iter=0, seed=seed).inertia for seed in range(8)])
    greedy, plain = (scikit_learns_cost(data, k, trials) for trials in (None, 1))
    assert ours < 1.05 * greedy < 0.95 * plain


def test_chains_are_as_good_as_plain_k_means_plus_plus():
    data = blobs(1, 1000, 13, 30, spread=5)

    def cost(**options):
        return np.mean(
            [hk.kmeans(data, 45, max_iter=0, seed=s, **options).inertia for s in range(8)]
        )

    assert cost(init="afk-mc2", chain_length=50) < 1.1 * scikit_learns_cost(data, 45, 1)
    assert cost(init="afk-mc2", chain_length=1) > 1.3 * scikit_learns_cost(data, 45, 1)


def test_a_sample_misses_no_rare_cluster():
    """Each lone row matters only once the larger distances are gone."""
    data = np.zeros((40_000, 2), "float32")
    data[::2, 0] = 1e6
    data[[11, 1111, 33_333], 1] = 1e3, 1, 1e-3
    assert hk.kmeans(data, 5, max_iter=0).inertia == 0


@every_init
def test_seeds_are_different_rows_with_weight(init):
    data, weights = blobs(2, 300, 13), np.arange(300) % 3 / 2
    assert set(rows_of(seeds_of(data, 200, init=init, weights=weights), data)) == set(
        np.flatnonzero(weights)
    )
    assert set(rows_of(seeds_of(data[:40], 40, init=init), data)) == set(range(40))
    assert set(rows_of(seeds_of(data[:9], 8, init=init, weights=weights[:9]), data)) == {
        1,
        2,
        4,
        5,
        7,
        8,
    }


def test_random_seeds_follow_the_weights():
    data = np.arange(6000, dtype="float32").reshape(-1, 2)
    weights = np.where(np.arange(3000) < 1000, 6.0, 1.0)
    seeds = np.concatenate(
        [seeds_of(data, 30, init="random", weights=weights, seed=s) for s in range(20)]
    )
    counts = np.bincount((seeds[:, 0] // 1000).astype(int))
    expected = 600 * np.array([6, 6, 1, 1, 1, 1]) / 16
    assert (np.abs(counts - expected) < 4 * np.sqrt(expected)).all()


@every_init
def test_one_seed_gives_one_fit_bit_for_bit(init):
    data = blobs(3, 1000, 13, dtype="float64")
    first, again, other = (
        hk.kmeans(data, 25, init=init, seed=s) for s in (2**64 - 1, 2**64 - 1, 1)
    )
    assert first.centers.tobytes() == again.centers.tobytes() != other.centers.tobytes()
    assert first.inertia == again.inertia and (first.labels == again.labels).all()


def test_no_seed_gives_a_new_fit():
    data = blobs(3, 1000, 13)
    assert (
        seeds_of(data, 25, init="random", seed=None) != seeds_of(data, 25, init="random", seed=None)
    ).any()


def test_the_best_restart_wins():
    data, steps = blobs(4, 600, 13, 10, spread=5), []
    inertias = [check_fit(data, 10, init="random", n_init=n).inertia for n in range(1, 7)]
    assert inertias == sorted(inertias, reverse=True) and inertias[-1] < inertias[0]
    hk.kmeans(data, 10, init="random", n_init=3, progress=steps.append)
    assert [(s.run, s.changed) for s in steps if s.iteration == 1] == [(0, 600), (1, 600), (2, 600)]
