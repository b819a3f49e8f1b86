"""Logistic regression's objective in float64, and a shard's sums to compare with it."""

import numpy as np

import hotkiln as hk
from hotkiln._array import adopt
from hotkiln._ffi import create, lib
from hotkiln._logistic import new_options


def problem(rows, features, classes, dtype="float32", *, seed=0, signal=2.0):
    """Normal rows, with labels drawn from a model in which half of the features matter."""
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((rows, features))
    truth = rng.standard_normal((features, classes)) * (np.arange(features) % 2 == 0)[:, None]
    scores = signal * data @ truth / np.sqrt(features) + rng.standard_normal(classes) / 2
    labels = (scores + rng.gumbel(size=scores.shape)).argmax(1)
    labels[:classes] = np.arange(classes)[:rows]
    return data.astype(dtype), labels


def log_probabilities(data, coef, intercept):
    scores = np.asarray(data, float) @ np.asarray(coef, float).T + intercept
    if len(coef) == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def exact_sums(data, labels, point, weights=None):
    """As hk_logistic_shard_evaluate."""
    weights = np.ones(len(data)) if weights is None else weights
    logs = log_probabilities(data, point[:, :-1], point[:, -1])
    own = np.arange(len(data)), labels
    residuals = np.exp(logs)
    residuals[own] = np.expm1(logs[own])
    residuals = (residuals * weights[:, None])[:, -len(point) :]
    gradient = np.hstack([residuals.T @ data.astype(float), residuals.sum(0)[:, None]])
    return np.append(gradient, [-weights @ logs[own], weights.sum()])


def objective(data, labels, coef, intercept, C=1.0, l1_ratio=0.0, weights=None):
    """Its value, and the largest magnitude in its least subgradient by the coefficients."""
    coef = np.asarray(coef, float)
    sums = exact_sums(data, labels, np.column_stack([coef, intercept]), weights)
    l1, l2 = l1_ratio / C, (1 - l1_ratio) / C
    value = sums[-2] + l2 / 2 * (coef**2).sum() + l1 * abs(coef).sum()
    smooth = sums[:-2].reshape(len(coef), -1)[:, :-1] + l2 * coef
    least = np.where(coef == 0, np.maximum(0, abs(smooth) - l1), smooth + l1 * np.sign(coef))
    return value / sums[-1], abs(least).max() / sums[-1]


def shard_sums(data, labels, point, weights=None):
    stream = hk.Device().current_stream._handle
    held = [hk.asarray(array) for array in (data, labels, point)]
    options = new_options(max(2, len(point)))
    if weights is not None:
        held.append(hk.asarray(weights))
        options.weights = held[3]._handle
    handles = [array._handle for array in held]
    shard = create("logistic_shard", lib.hk_logistic_shard_create, stream, *handles[:2], options)
    return adopt(create("array", lib.hk_logistic_shard_evaluate, shard, stream, handles[2])).numpy()


def check_sums(rows, features, classes, dtype="float32", *, weighted=False, place=hk.asarray):
    data, labels = problem(rows, features, classes, dtype, seed=rows)
    rng = np.random.default_rng(features)
    point = rng.standard_normal((1 if classes == 2 else classes, features + 1)) / np.sqrt(features)
    weights = rng.uniform(0, 3, rows) if weighted else None
    found = shard_sums(place(data), labels, point, weights)
    error = 20 * np.finfo(dtype).eps
    np.testing.assert_allclose(
        found, exact_sums(data, labels, point, weights), rtol=error, atol=4 * error * np.sqrt(rows)
    )
