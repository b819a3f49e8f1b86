"""The loss and the gradient of a shard, on every path, against float64."""

from pathlib import Path

import numpy as np
import pytest
from logistic_reference import check_sums, exact_sums, problem, shard_sums

import hotkiln as hk

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("rows", "features", "classes", "dtype"),
    [
        (30_000, 1, 2, "float32"),  # a thread for each row, and several tiles for each block
        (1500, 7, 3, "float32"),  # rings of two, and rows that are not aligned
        (700, 16, 10, "float32"),
        (500, 256, 10, "float32"),
        (150, 784, 10, "float32"),  # spare threads
        (90, 100, 20, "float32"),
        (40, 5000, 2, "float32"),  # several chunks, and narrow rings
        (1100, 3, 2, "float64"),
        (200, 150, 5, "float64"),
        (40, 5000, 10, "float32"),  # by matrix products
        (25, 20_000, 2, "float32"),
        (70, 9, 1000, "float32"),
        (100, 6, 21, "float64"),
    ],
)
def test_sums(rows, features, classes, dtype):
    check_sums(rows, features, classes, dtype)
    check_sums(rows // 3, features, classes, dtype, weighted=True)


def test_a_view_that_starts_off_a_16_byte_boundary():
    def shifted(data):
        flat = hk.asarray(np.append(np.float32("nan"), data))
        return hk.reshape(hk.split(flat, [1])[1], data.shape)

    check_sums(300, 8, 3, place=shifted)


@pytest.mark.parametrize("classes", [2, 3, 21])
@pytest.mark.parametrize("size", [100, 1e30])
def test_extreme_scores(classes, size):
    _, labels = problem(64, 1, classes)
    data = np.resize(np.float32([size, -size]), (64, 1))
    point = np.zeros((1 if classes == 2 else classes, 2))
    point[:, 0] = np.resize([1, -1, 0.5], len(point))
    found = shard_sums(data, labels, point)
    assert np.isfinite(found).all()
    expected = exact_sums(data, labels, point)
    np.testing.assert_allclose(found[-2:], expected[-2:], rtol=1e-6)
    if size == 100:  # the reference loses log(ties) beside 1e30
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3, 21])
def test_a_near_certain_row_keeps_its_digits(classes):
    point = np.zeros((1 if classes == 2 else classes, 2))
    point[-1, 0] = 30
    found = shard_sums(np.ones((1, 1), "float32"), [classes - 1], point)
    rest = (classes - 1) * np.exp(-30)
    np.testing.assert_allclose(found[-3:-1], [-rest, rest], rtol=1e-5)


def test_checked_mode_finds_nothing_at_any_row_count(run_python):
    code = """
        import hotkiln as hk
        from logistic_reference import check_sums, problem
        # Long rows make several tiles. Short ones make small kernels, which are sooner checked.
        for classes, features in (2, 33), (3, 36), (5, 12), (9, 5), (17, 3), (33, 3):
            for rows in range(1, 131):
                check_sums(rows, features, classes, weighted=rows % 2)
        for classes, features in (2, 33), (33, 3):
            data, labels = problem(41, features, classes)
            fit = hk.logistic_regression(
                data, labels, l1_ratio=0.5, class_weights="balanced", max_iter=2, warn=False
            )
            assert (fit.predict_proba(data).argmax(1) == fit.predict(data)).all()
        print("clean")
    """
    result = run_python(code, {"HOTKILN_CHECKED": 1}, cwd=HERE, timeout=600)
    assert (result.stdout, result.stderr) == ("clean\n", "")


def test_the_path_with_no_background_copies(run_python):
    code = """
        import hotkiln as hk
        from logistic_reference import check_sums
        assert hk.Device().sm == 75
        check_sums(300, 784, 10)
        check_sums(60, 5001, 2)
    """
    run_python(code, {"HOTKILN_ARCH": 75}, cwd=HERE)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("rows", "features", "classes"),
    [(60_000, 784, 10), (3_000_000, 2, 2), (300_000, 31, 4), (5000, 5000, 2), (70_000, 8, 1000)],
)
def test_many_rows(rows, features, classes):
    data, labels = problem(rows, features, classes)
    point = np.random.default_rng(0).standard_normal((1 if classes == 2 else classes, features + 1))
    point /= np.sqrt(features)
    found = shard_sums(data, labels, point)
    np.testing.assert_allclose(found, exact_sums(data, labels, point), rtol=1e-6, atol=3e-7 * rows)
    assert (found == shard_sums(data, labels, point)).all()
