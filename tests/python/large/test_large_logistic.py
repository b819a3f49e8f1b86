"""Logistic regression in parts, against the float64 objective and the fit of all rows at once."""

from functools import partial

import numpy as np
import pytest
from large_cases import lanes, only_free, staying_within
from logistic_reference import log_probabilities, objective, problem
from sklearn.linear_model import LogisticRegression

import hotkiln as hk

FEATURES = 7


def test_streaming_within_a_quarter_of_the_data_finds_scikit_learns_optimum(placed):
    data, labels = problem(6000, FEATURES, 3)
    with staying_within(data.nbytes // 4):
        fit = hk.logistic_regression(data, labels, memory_limit=data.nbytes // 4)
    assert placed()[-1][2] > 4 and fit.converged and fit.coef.dtype == np.float32
    value, gradient = objective(data, labels, fit.coef, fit.intercept)
    theirs = LogisticRegression(tol=1e-8).fit(data.astype(float), labels)
    assert gradient <= 1e-4
    assert value == pytest.approx(objective(data, labels, theirs.coef_, theirs.intercept_)[0], 1e-6)
    assert fit.objective == pytest.approx(value, 1e-6)


def test_the_rows_leave_room_for_a_large_solver():
    data, _ = problem(6000, FEATURES, 3)
    labels = np.arange(len(data)) % 150
    with staying_within(420_000):
        fit = hk.logistic_regression(data, labels, max_iter=0, warn=False, memory_limit=420_000)
    assert fit.objective == pytest.approx(np.log(150))


@pytest.mark.parametrize("class_weights", ["balanced", [3, 0.5, 1]])
def test_classes_are_weighed_over_all_parts(class_weights):
    data, labels = problem(400, FEATURES, 3)
    order = np.argsort(labels)  # so the first part lacks the last class
    data, labels, weights = data[order], labels[order], np.linspace(0, 2, 400)
    fit = partial(
        hk.logistic_regression,
        data,
        labels,
        weights=weights,
        class_weights=class_weights,
        l1_ratio=0.5,
        C=0.1,
    )
    found, expected = fit(devices=lanes(3)), fit()
    if class_weights == "balanced":
        class_weights = weights.sum() / (3 * np.bincount(labels, weights))
    weights = weights * np.take(class_weights, labels)
    value, gradient = objective(data, labels, found.coef, found.intercept, 0.1, 0.5, weights)
    assert gradient <= 1e-4 and found.objective == pytest.approx(value, 1e-6)
    np.testing.assert_allclose(found.coef, expected.coef, atol=1e-3)
    assert fit(devices=lanes(2), init=found, max_iter=0, warn=False).objective == pytest.approx(
        value
    )


def test_it_notices_that_the_rows_do_not_fit(placed):
    data, labels = problem(2000, FEATURES, 2)
    expected = hk.logistic_regression(data, labels)
    with only_free(data.nbytes):
        found = hk.logistic_regression(data, labels)
        assert placed()[-1][1] > 0
        scores = found.decision_function(data)
        assert placed()[-1][1] > 0
    assert found.objective == pytest.approx(expected.objective, 1e-6)
    np.testing.assert_allclose(scores, data @ found.coef[0] + found.intercept, atol=1e-5)


def test_predictions(placed):
    data, _ = problem(1500, FEATURES, 3)
    model = hk.LogisticFit(data[:3], data[3, :3])
    logs = log_probabilities(data, model.coef, model.intercept)
    with staying_within(40_000):
        found = model.predict_log_proba(data, memory_limit=40_000)
    assert placed()[-1][2] > 2 and found.dtype == np.float32
    np.testing.assert_allclose(found, logs, atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(data, devices=lanes(2)), np.exp(logs), atol=1e-5)
    labels = model.predict(data, devices=lanes(2))
    assert labels.dtype == np.int32 and (labels == logs.argmax(1)).all()
    assert model.predict_proba(data[:0], devices=lanes(2)).shape == (0, 3)


def test_what_is_refused():
    data, labels = problem(300, FEATURES, 3)
    fit = partial(hk.logistic_regression, devices=lanes(2))
    for arguments, options, words in [
        ((data, labels[1:]), {}, "labels must be a vector of 300 values"),
        ((data[:0], labels[:0]), {}, "data has no rows"),
        ((data, np.where(np.arange(300) == 222, -1, labels)), {}, "the label of row 222 is -1"),
        ((data, labels), {"n_classes": 2}, "the label of row 2 is 2"),
        ((data, labels), {"class_weights": [1, 2]}, "class_weights has the shape"),
        ((data, labels), {"class_weights": [1, 2, -1]}, "the weight of class 2 is negative"),
        ((data, labels), {"weights": np.zeros(300)}, "all weights are zero"),
    ]:
        with pytest.raises(ValueError, match=words):
            fit(*arguments, **options)
    model = hk.LogisticFit(data[:3].copy(), np.zeros(3, "float32"))
    with pytest.raises(ValueError, match="data has 6 features, but the model has 7"):
        model.predict(data[:, 1:], devices=lanes(2))
    data[250] = np.nan
    for work in partial(fit, data, labels), partial(model.predict, data, devices=lanes(2)):
        with pytest.raises(ValueError, match="row 250 of data"):
            work()
