"""Data on which a 16-bit product, or a float32 one, gives the wrong neighbours."""

from pathlib import Path

import numpy as np
import pytest
from knn_reference import METRICS, assert_exact, normal

import hotkiln as hk

ROWS, QUERIES, FEATURES = 6000, 70, 24


def far_from_the_origin(x, rng):
    return 1000 + x * 1e-2


def scales_apart(x, rng):
    return x * np.logspace(-6, 6, FEATURES)


def tight_clusters(x, rng):
    return x * 1e-3 + 100 * rng.standard_normal((2, FEATURES))[rng.integers(2, size=len(x))]


def sorted_along_a_line(x, rng):
    return x * 1e-2 + np.linspace(-50, 50, len(x))[:, None]


def outliers(x, rng):
    x[rng.choice(len(x), 12)] *= np.logspace(3, 14, 12)[:, None]
    return x


def one_outlying_query(x, rng):
    x[-1] *= 1e9
    return x


def rows_of_every_size(x, rng):
    return x * 10 ** rng.uniform(-12, 12, (len(x), 1))


def huge(x, rng):
    return x * 1e18


def tiny(x, rng):
    return x * 1e-18


def few_distinct_rows(x, rng):
    return x[rng.integers(3, size=len(x))]


def all_equal(x, rng):
    return np.ones_like(x)


def many_ties(x, rng):
    return np.sign(x)


def zero_rows(x, rng):
    return (np.abs(x) * (rng.random((len(x), 1)) < 0.5)) * np.sign(ROWS - 0.5 - np.arange(len(x)))[
        :, None
    ]


def lost_in_float16(x, rng):
    """Rows differ only below float16's last digit, and all round the same way."""
    signs = np.sign(x[rng.integers(40, size=len(x))])
    return signs * (1 + 2.0**-11 * rng.uniform(0.9, 0.999, x.shape))


def on_a_sphere(x, rng):
    """All rows nearly tie, and only their own rounding errors tell them apart in 16 bits."""
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    x[ROWS:] *= 1e-5
    return x


def distant_queries(x, rng):
    """A query's rounding error is larger than the gaps between its neighbours."""
    x[ROWS:] *= 1000
    return x


CASES = [
    on_a_sphere,
    distant_queries,
    far_from_the_origin,
    scales_apart,
    tight_clusters,
    sorted_along_a_line,
    outliers,
    one_outlying_query,
    rows_of_every_size,
    huge,
    tiny,
    few_distinct_rows,
    all_equal,
    many_ties,
    zero_rows,
    lost_in_float16,
]


def check_every_filter(values, metric):
    data, queries = values[:ROWS], values[ROWS:]
    batch = hk.knn(data, queries, 6, metric=metric)
    assert_exact(batch, data, queries, 6, metric)
    for part in (slice(-1, None), slice(8)):
        few = hk.knn(data, queries[part], 6, metric=metric)
        np.testing.assert_array_equal(few[1], batch[1][part])
        np.testing.assert_array_equal(few[0], batch[0][part])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", CASES)
def test_float32(shape, metric):
    values = shape(normal(1, ROWS + QUERIES, FEATURES, dtype="float64"), np.random.default_rng(2))
    check_every_filter(values.astype("float32"), metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1e-3), (0, 1e140), (0, 1e-130)])
def test_float64_beyond_float32(offset, scale, metric):
    check_every_filter(
        offset + scale * normal(1, ROWS + QUERIES, FEATURES, dtype="float64"), metric
    )


def test_float32_whose_squares_overflow_or_vanish():
    for scale in (1e30, 1e-30):
        check_every_filter(normal(1, ROWS + QUERIES, FEATURES) * np.float32(scale), "l2")
        check_every_filter(normal(1, ROWS + QUERIES, FEATURES) * np.float32(scale), "cosine")


def test_manhattan_sums_that_float32_overflows_or_cannot_order():
    values = normal(1, ROWS + QUERIES, FEATURES, dtype="float64")
    check_every_filter((values * 1.5e37).astype("float32"), "l1")  # only near rows have finite sums
    values[:ROWS, 0], values[ROWS:, 0] = 2.0**26, 0
    check_every_filter(values.astype("float32"), "l1")


@pytest.mark.parametrize("metric", ["l2", "dot"])
def test_ties_that_only_the_accumulation_breaks(metric):
    """Nothing is rounded before the product: the mean is 0 and float16 holds every value."""
    rng = np.random.default_rng(1)
    values = np.tile(rng.uniform(1, 2, FEATURES).astype("float16"), (128, 1))
    rows = rng.permuted(values * np.logspace(0, 7, FEATURES, base=2).astype("float16"), axis=1)
    queries = np.ones((QUERIES, FEATURES)) * rng.uniform(1, 9, (QUERIES, 1)).astype("float16")
    data = np.concatenate([rows, -rows]).astype("float32")
    assert (hk.knn(data, queries.astype("float32"), 6, metric=metric)[1] == np.arange(6)).all()


def test_the_extremes_of_8_bits():
    check_every_filter(np.where(normal(1, ROWS + QUERIES, 48) > 0, 255, 0).astype("uint8"), "l2")


def crowded(features, spread):
    """Two thirds of the rows and the first 10 queries are in one spot. There are enough queries
    that each has a short list of candidates, which those 10 overflow."""
    data, queries = normal(1, 4500, features), normal(2, 2600, features)
    data[1500:] = 5 + spread * data[1500:]
    queries[:10] = 5 + spread * queries[:10]
    queries[10:] -= 1
    return data, queries


@pytest.mark.parametrize("metric", ["l2", "cosine", "dot"])  # l1 takes l2's direct path
@pytest.mark.parametrize(("features", "spread"), [(FEATURES, 1e-5), (FEATURES, 0), (3, 0)])
def test_candidates_that_overflow_their_list(features, spread, metric):
    data, queries = crowded(features, spread)
    distances, indices = hk.knn(data, queries, 6, metric=metric)
    assert_exact((distances[:40], indices[:40]), data, queries[:40], 6, metric)


@pytest.mark.gpu
@pytest.mark.parametrize("are_equal", [True, False])
def test_a_million_tied_rows_overflow_both_filters(are_equal):
    """Rows that differ in their signs alone are as far from the origin, and are no copies."""
    data = 4 * normal(1, 1_100_000, 24)
    data[100_000:] = 1 if are_equal else np.sign(data[100_000:])
    queries = data[np.linspace(0, 110_000, 100).astype(int)]
    queries[-3:] = 0
    distances, indices = hk.knn(data, queries, 6)
    assert_exact((distances[-12:], indices[-12:]), data, queries[-12:], 6)


def test_only_hard_queries_leave_the_tensor_cores(device, run_python):
    if device.sm < 75:
        pytest.skip("needs tensor cores")
    code = """
        import sys
        import numpy as np
        import hotkiln as hk
        from knn_reference import normal
        from test_knn_hard_data import crowded
        x = normal(1, 7800, 24)
        far, in_order = x + 1e4, x + np.repeat(10 * normal(2, 3, 24), 2600, axis=0)
        for data in far, in_order:
            for metric in "l2", "cosine":
                hk.knn(data, data[::3], 6, metric=metric)
        print("now the hard ones", file=sys.stderr)
        hk.knn(*crowded(24, 1e-5), 6)
    """
    output = run_python(code, {"HOTKILN_LOG": "info"}, cwd=Path(__file__).parent).stderr
    easy, hard = output.split("now the hard ones")
    assert "direct filter" not in easy
    assert "k-NN: 10 queries go on to the direct filter" in hard
