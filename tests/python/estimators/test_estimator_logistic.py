"""LogisticRegression, against scikit-learn's."""

import numpy as np
import pytest
from estimator_cases import QUERIES, THEIRS, assert_same, blobs, pair, results
from sklearn.exceptions import ConvergenceWarning

from hotkiln.estimators import LogisticRegression

TIGHT = {"tol": 1e-9, "max_iter": 5000}


def assert_same_model(ours, theirs):
    assert_same([ours.classes_, ours.coef_], [theirs.classes_, theirs.coef_], 1e-4)
    assert_same(results(ours, QUERIES), results(theirs, QUERIES), 1e-4)
    assert_same(ours.predict_log_proba(QUERIES), theirs.predict_log_proba(QUERIES), 1e-4)
    assert (ours.n_iter_.shape, ours.n_iter_.dtype) == ((1,), np.int32)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"C": 0.1, "solver": "newton-cg"},
        {"fit_intercept": False},
        {"class_weight": "balanced"},
        {"class_weight": {"b": 5}},
    ],
)
def test_options_with_words_as_labels(classes, options):
    X, y = blobs(classes=classes)
    keep = (y > 0) | (np.arange(90) < 30)
    X, y = X[keep], np.array(["c", "b", "a"])[y[keep]]
    assert_same_model(*(e.fit(X, y) for e in pair("LogisticRegression", **TIGHT, **options)))


def test_sample_weights_with_any_integers_as_labels():
    (X, y), weights = blobs(), np.linspace(0, 3, 90)
    y = np.array([2**62, -7, 5])[y]
    assert_same_model(*(e.fit(X, y, weights) for e in pair("LogisticRegression", **TIGHT)))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"penalty": "l2"}, {"l1_ratio": 0}),
        ({"penalty": "l1", "l1_ratio": 1, "C": 0.1}, {"l1_ratio": 1, "C": 0.1}),
        ({"penalty": "elasticnet", "l1_ratio": 0.4}, {"l1_ratio": 0.4}),
        ({"penalty": None}, {"C": np.inf}),
    ],
)
@pytest.mark.filterwarnings("ignore:l1_ratio parameter is only used")
def test_both_ways_to_give_a_penalty(old, new):
    X, y = blobs()[0], np.arange(90) % 3 > 0
    theirs = THEIRS["LogisticRegression"](solver="saga", random_state=0, **TIGHT)
    theirs.set_params(**old if "penalty" in theirs.get_params() else new).fit(X, y)
    assert_same_model(LogisticRegression(**TIGHT, **new).fit(X, y), theirs)
    if old["penalty"] == "l1":
        old = {**old, "l1_ratio": 0.0}  # the default
    assert_same_model(LogisticRegression(**TIGHT, **old).fit(X, y), theirs)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Setting penalty=None")
@pytest.mark.parametrize(("alpha", "C"), [(4, 0.25), (0, np.inf)])
def test_alpha_is_the_inverse_of_c(alpha, C):
    X, y = blobs()[0], np.arange(90) % 3 > 0
    theirs = THEIRS["LogisticRegression"](C=C, **TIGHT).fit(X, y)
    assert_same_model(LogisticRegression(alpha=alpha, solver="auto", **TIGHT).fit(X, y), theirs)


def test_liblinear_penalises_the_intercept():
    X, y = blobs(classes=2)
    both = pair("LogisticRegression", solver="liblinear", intercept_scaling=0.5, **TIGHT)
    assert_same_model(*(each.fit(X + 1, y) for each in both))


def test_a_warm_start_goes_on_from_the_last_fit():
    X, y = blobs()
    warm = LogisticRegression(max_iter=3, warm_start=True)
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        first, second = warm.fit(X, y).coef_, warm.fit(X, y).coef_
    best = LogisticRegression(**TIGHT).fit(X, y).coef_
    assert np.abs(second - best).max() < np.abs(first - best).max() / 2


def test_a_penalty_that_overrides_another_option_warns():
    with pytest.warns(UserWarning, match="overrides l1_ratio=0.5"):
        LogisticRegression("l2", l1_ratio=0.5).fit(*blobs())
    with pytest.warns(UserWarning, match="overrides C=2"):
        LogisticRegression(None, C=2).fit(*blobs())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"multi_class": "ovr"}, "multi_class='ovr' is not supported"),
        ({"solver": "liblinear"}, "solver='liblinear'"),
        ({"penalty": "l0"}, "penalty must be"),
        ({"penalty": "elasticnet", "l1_ratio": None}, "needs an l1_ratio"),
        ({"C": 2, "alpha": 2}, "give only one"),
        ({"C": 0}, "'C' parameter"),
        ({"class_weight": {7: 1}}, "not in class_weight"),
    ],
)
def test_refusals_name_the_option(options, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression(**options).fit(*blobs())
