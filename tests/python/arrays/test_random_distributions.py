"""Samples against SciPy's distributions. The seeds are fixed, so no test fails by chance."""

import itertools
import math

import numpy as np
import pytest
from array_cases import pairs, shapes
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hotkiln.random import default_rng

COUNT = 100_000
LEVEL = 1e-3


def assert_counts_fit(counts, probabilities):
    assert stats.chisquare(counts, np.asarray(probabilities) * np.sum(counts)).pvalue > LEVEL


def assert_follows(sample, distribution):
    """In bins of about equal probability, with finer ones in the tails."""
    shares = np.r_[1e-4, 1e-3, np.linspace(0.02, 0.98, 49), 1 - 1e-3, 1 - 1e-4]
    edges = np.unique(distribution.ppf(shares))
    edges = edges[distribution.sf(edges) > 5e-5]
    counts = np.bincount(np.searchsorted(edges, sample), minlength=len(edges) + 1)
    assert_counts_fit(counts, np.diff(np.r_[0, distribution.cdf(edges), 1]))
    low, high = distribution.support()
    assert low <= sample.min()
    assert sample.max() <= high


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "parameters", "distribution"),
    [
        ("uniform", (-2, 5), stats.uniform(-2, 7)),
        ("normal", (3, 2), stats.norm(3, 2)),
        ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=math.e)),
        ("exponential", (4,), stats.expon(scale=4)),
        ("standard_cauchy", (), stats.cauchy()),
    ],
)
def test_continuous(name, parameters, distribution, dtype):
    sample = getattr(default_rng(0), name)(*parameters, COUNT, dtype=dtype).numpy()
    assert_follows(sample, distribution)
    quarter = (distribution.cdf(sample) * 4).astype(int).clip(0, 3)
    assert_counts_fit(np.bincount(quarter.reshape(-1, 4) @ [1, 4, 16, 64]), [1 / 256] * 256)


@pytest.mark.parametrize(
    ("name", "parameters", "distribution"),
    [
        ("bernoulli", (0.3,), stats.bernoulli(0.3)),
        ("geometric", (0.4,), stats.geom(0.4)),
        ("geometric", (1e-12,), stats.geom(1e-12)),
        ("integers", (-3, 4), stats.randint(-3, 4)),
        *(
            ("binomial", (n, p), stats.binom(n, p))
            for n, p in [(1, 0.3), (19, 0.5), (20, 0.5), (50, 0.9), (300, 0.8), (10**9, 0.3)]
        ),
        ("binomial", (2**52, 3 / 2**52), stats.poisson(3)),
        ("binomial", (2**52, 30 / 2**52), stats.poisson(30)),
    ],
)
def test_discrete(name, parameters, distribution):
    assert_follows(getattr(default_rng(0), name)(*parameters, COUNT).numpy(), distribution)


def test_certain_outcomes():
    rng = default_rng(0)
    assert (rng.bernoulli([0, 1], (1000, 2)).numpy() == [False, True]).all()
    assert (rng.binomial([0, 70, 70], [0.5, 0, 1], (1000, 3)).numpy() == [0, 0, 70]).all()
    assert (rng.geometric([1, 1e-300], (1000, 2)).numpy() == [1, 2**63 - 1]).all()


def test_bernoulli_looks_past_32_bits():
    word = int(default_rng(0).integers(2**32, dtype="uint32").numpy())
    assert not default_rng(0).bernoulli(word / 2**32).numpy()
    assert default_rng(0).bernoulli((word + 0.9999) / 2**32).numpy()


@pytest.mark.parametrize("bits", [32, 64])
def test_integers_have_no_bias(bits):
    """Without rejection, half of these would be multiples of 3, or in the lowest third."""
    sample = default_rng(0).integers(3 << bits - 2, size=COUNT, dtype=f"uint{bits}").numpy()
    kinds = (sample % 3 * 3 + (sample >> bits - 2)).astype(int)
    assert_counts_fit(np.bincount(kinds), [1 / 9] * 9)


def test_choice_with_replacement():
    p = np.array([[0, 0.1, 0.6, 0, 0.3, 0], [0.5, 0, 0, 0, 0.001, 0.499]], "float32")
    for row, sample in zip(p, default_rng(0).choice(6, COUNT, p=p).numpy(), strict=True):
        counts = np.bincount(sample, minlength=6)
        assert not counts[row == 0].any()
        assert_counts_fit(counts[row > 0], row[row > 0] / row.sum(dtype=float))


def test_choice_without_replacement_draws_one_by_one():
    p = np.array([0.5, 0.3, 0.15, 0.05, 0])
    first, second = default_rng(0).choice(5, 2, False, np.tile(p, (10_000, 1))).numpy().T
    outcomes = list(itertools.permutations(range(4), 2))
    counts = [np.sum((first == i) & (second == j)) for i, j in outcomes]
    assert sum(counts) == 10_000
    assert_counts_fit(counts, [p[i] * p[j] / (1 - p[i]) for i, j in outcomes])


@pytest.mark.parametrize("population", [2000, 30_000, 70_000, 2**62])
def test_choice_of_different_items(population):
    sample = default_rng(0).choice(population, 2000, replace=False).numpy()
    assert len(set(sample)) == 2000
    assert_counts_fit(np.bincount(sample // (population // 4)), [0.25] * 4)
    assert stats.spearmanr(sample, np.arange(2000)).pvalue > LEVEL


def test_all_orders_are_equally_likely():
    orders = default_rng(0).permuted(np.tile(np.arange(4), (10_000, 1)), axis=1).numpy()
    found, counts = np.unique(orders, axis=0, return_counts=True)
    assert found.tolist() == [list(order) for order in itertools.permutations(range(4))]
    assert_counts_fit(counts, [1 / 24] * 24)


@given(pairs(shape=shapes(min_dims=1, max_dims=3), writable=True), st.integers(0, 2))
def test_orders_move_whole_slices(x, axis):
    axis %= x.host.ndim
    order = default_rng(0).permutation(x.host.shape[axis]).numpy()
    expected = x.host.take(order, axis)
    mixed = x.host.ravel()[default_rng(0).permutation(x.host.size).numpy()].reshape(x.host.shape)
    np.testing.assert_array_equal(default_rng(0).permuted(x.device).numpy(), mixed)
    np.testing.assert_array_equal(default_rng(0).permutation(x.device, axis).numpy(), expected)
    default_rng(0).shuffle(x.device, axis)
    np.testing.assert_array_equal(x.device.numpy(), expected)
