"""Fits and predictions, against scikit-learn and float64."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from logistic_reference import log_probabilities, objective, problem

import hotkiln as hk

HERE = Path(__file__).parent
linear_model = pytest.importorskip("sklearn.linear_model")
datasets = pytest.importorskip("sklearn.datasets")


def peer_fit(data, labels, *, weights=None, class_weights=None, l1_ratio=0.0, **options):
    if not isinstance(class_weights, (str, type(None))):
        class_weights = dict(enumerate(class_weights))
    model = linear_model.LogisticRegression(class_weight=class_weights, random_state=0, **options)
    if l1_ratio:
        model.set_params(solver="saga", l1_ratio=l1_ratio)
        if model.get_params().get("penalty") == "l2":  # before scikit-learn 1.8
            model.set_params(penalty="elasticnet")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return model.fit(data.astype(float), labels, sample_weight=weights)


def excess(fit, peer, data, labels, **terms):
    ours = objective(data, labels, fit.coef, fit.intercept, **terms)[0]
    return ours / objective(data, labels, peer.coef_, peer.intercept_, **terms)[0] - 1


def same_bits(a, b):
    return a.coef.tobytes() == b.coef.tobytes() and a.intercept.tobytes() == b.intercept.tobytes()


@pytest.mark.parametrize(
    ("classes", "dtype"), [(2, "float32"), (3, "float32"), (2, "float64"), (21, "float32")]
)
@pytest.mark.parametrize(
    "terms", [{}, {"C": np.inf}, {"C": 0.2, "l1_ratio": 1.0}, {"C": 0.1, "l1_ratio": 0.3}], ids=str
)
def test_the_optimum_is_scikit_learns(classes, dtype, terms):
    data, labels = problem(400, 7, classes, dtype, signal=1)
    fit = hk.logistic_regression(data, labels, **terms)
    peer = peer_fit(data, labels, tol=1e-7, max_iter=2000, **terms)
    value, gradient = objective(data, labels, fit.coef, fit.intercept, **terms)
    assert fit.converged and gradient <= 1e-4 and fit.objective == pytest.approx(value, rel=1e-6)
    assert excess(fit, peer, data, labels, **terms) <= 1e-5
    assert (fit.coef.dtype, fit.intercept.dtype, fit.n_classes) == (dtype, dtype, classes)
    np.testing.assert_allclose(fit.predict_proba(data), peer.predict_proba(data), atol=3e-3)
    if terms.get("l1_ratio") and classes < 21:
        assert (fit.coef == 0).any() and ((fit.coef == 0) == (peer.coef_ == 0)).all()


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
@pytest.mark.parametrize("is_scaled", [True, False])
@pytest.mark.parametrize("C", [1, 100])
def test_at_the_same_tol_it_is_no_worse_than_scikit_learn_or_says_so(name, is_scaled, C):
    data, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    data = np.float32((data - data.mean(0)) / data.std(0) if is_scaled else data)
    fit = hk.logistic_regression(data, labels, C=C, warn=False)
    assert fit.converged or not is_scaled
    assert not fit.converged or excess(fit, peer_fit(data, labels, C=C), data, labels, C=C) <= 1e-5


@pytest.mark.filterwarnings("error")
def test_it_does_not_warn_where_scikit_learn_just_converges():
    data, labels = problem(100, 7, 3, "float64", seed=3)
    data *= np.linspace(1, 6, 7)
    peer = peer_fit(data, labels)
    fit = hk.logistic_regression(data, labels, max_iter=int(peer.n_iter_[0]) + 2)
    assert fit.converged and excess(fit, peer, data, labels) <= 1e-5


@pytest.mark.gpu
def test_5000_features_and_many_classes():
    data, labels = problem(1000, 5000, 30)
    fit = hk.logistic_regression(data, labels, C=0.01)
    peer = peer_fit(data, labels, C=0.01, tol=1e-8)
    assert fit.converged and excess(fit, peer, data, labels, C=0.01) <= 1e-5


@pytest.mark.parametrize(("dtype", "reached"), [("float32", 1e-6), ("float64", 1e-9)])
def test_a_tol_of_zero_ends_at_the_limit_of_rounding(dtype, reached):
    data, labels = problem(400, 7, 2, dtype)
    fit = hk.logistic_regression(data, labels, tol=0, max_iter=1000)
    assert fit.converged and fit.evaluations < 200
    assert objective(data, labels, fit.coef, fit.intercept)[1] < reached


@pytest.mark.parametrize("size", [1e12, 1e25])
def test_huge_features_never_raise_the_objective(size):
    data, labels = problem(200, 7, 3, "float64")
    steps = []
    hk.logistic_regression(
        np.float32(data * size), labels, max_iter=5, warn=False, progress=steps.append
    )
    assert (np.diff([np.log(3), *(step.objective for step in steps)]) < 0).all() and len(steps) == 5


def test_a_looser_tol_ends_sooner():
    data, labels = problem(400, 7, 3, signal=6)
    loose, tight = (hk.logistic_regression(data, labels, tol=tol) for tol in (0.1, 1e-5))
    assert loose.n_iter < tight.n_iter and loose.gradient <= 0.1 and tight.gradient <= 1e-5


def test_an_unfinished_fit_warns():
    with pytest.warns(hk.ConvergenceWarning, match="2 iterations: raise max_iter") as caught:
        fit = hk.logistic_regression(*problem(400, 7, 3), max_iter=2)
    assert (fit.converged, fit.n_iter, caught[0].filename) == (False, 2, __file__)


@pytest.mark.parametrize("class_weights", [None, "balanced", [0.5, 4, 1]], ids=str)
def test_weights_are_repeated_rows(class_weights):
    data, labels = problem(200, 7, 3)
    counts = np.random.default_rng(1).integers(0, 4, 200)
    options = {"class_weights": class_weights, "tol": 1e-7}
    fit = hk.logistic_regression(data, labels, weights=counts, **options)
    peer = peer_fit(data.repeat(counts, 0), labels.repeat(counts), **options)
    np.testing.assert_allclose(fit.coef, peer.coef_, atol=1e-4)
    np.testing.assert_allclose(fit.intercept, peer.intercept_, atol=1e-4)


def test_weights_outside_the_range_of_float32():
    data, labels = problem(200, 7, 3)
    plain = hk.logistic_regression(data, labels)
    for size in 2.0**-200, 2.0**200:
        fit = hk.logistic_regression(data, labels, weights=np.full(200, size), C=1 / size)
        assert same_bits(fit, plain)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_the_intercept_is_not_penalised_and_can_be_left_out(l1_ratio):
    data, labels = problem(400, 7, 2)
    fit = hk.logistic_regression(data, labels, C=1e-7, l1_ratio=l1_ratio)
    assert fit.predict_proba(data)[:, 1] == pytest.approx(labels.mean(), abs=1e-3)
    options = {"fit_intercept": False, "l1_ratio": l1_ratio, "tol": 1e-6}
    fit = hk.logistic_regression(data + 1, labels, init=fit, **options)
    peer = peer_fit(data + 1, labels, max_iter=2000, **options)
    assert fit.intercept.tolist() == [0]
    np.testing.assert_allclose(fit.coef, peer.coef_, atol=1e-3)


def test_a_warm_start_goes_on_from_its_model():
    data, labels = problem(400, 7, 3, signal=6)
    cold = hk.logistic_regression(data, labels)
    assert same_bits(hk.logistic_regression(data, labels, init=cold, max_iter=0), cold)
    warm = hk.logistic_regression(data, labels, init=(cold.coef, cold.intercept))
    assert warm.n_iter <= 5 < cold.n_iter and warm.objective <= cold.objective + 1e-7


def test_order_place_and_dtype_change_no_bit():
    data, labels = problem(300, 7, 3)
    data = np.round(data * 2)
    expected = hk.logistic_regression(data, labels)
    for given in data, np.asfortranarray(data), data.repeat(2, 1)[:, ::2], data.astype("int8"):
        assert same_bits(hk.logistic_regression(given, labels.astype("float32")), expected)
    fit = hk.logistic_regression(hk.asarray(data.T.copy()).T, hk.asarray(labels))
    assert isinstance(fit.coef, hk.Array) and isinstance(fit.predict(hk.asarray(data)), hk.Array)
    assert isinstance(fit.predict(data), np.ndarray)
    assert same_bits(pickle.loads(pickle.dumps(fit)), expected)


def test_lists_and_absent_classes():
    fit = hk.logistic_regression([[0], [1], [2], [3]], [False, False, True, True])
    assert fit.coef.dtype == "float64" and fit.predict([[-1], [9]]).tolist() == [0, 1]
    data, labels = problem(200, 7, 2)
    fit = hk.logistic_regression(data, labels, n_classes=3, class_weights="balanced")
    assert fit.coef.shape == (3, 7) and fit.predict_proba(data)[:, 2].max() < 1e-3


@pytest.mark.parametrize(
    ("outputs", "dtype"), [(1, "float32"), (3, "float32"), (70, "float32"), (21, "float64")]
)
def test_predictions(outputs, dtype):
    rng = np.random.default_rng(outputs)
    data = rng.integers(-99, 99, (75, 6)) / np.float32(4 if outputs == 21 else 8)
    coef, intercept = rng.integers(-9, 9, (outputs, 6)).astype(dtype), rng.integers(2, size=outputs)
    data, model = np.float32(data), hk.LogisticFit(coef, intercept)
    data[0] = 0  # a tie
    logs = log_probabilities(data, coef, intercept)
    scores = (data @ coef.T + intercept).squeeze().astype(dtype)
    np.testing.assert_array_equal(model.decision_function(data), scores, strict=True)
    np.testing.assert_array_equal(model.predict(data), np.int32(logs.argmax(1)), strict=True)
    close = {"rtol": 8 * np.finfo(dtype).eps, "atol": 1e-12}
    np.testing.assert_allclose(model.predict_log_proba(data), logs, **close)
    np.testing.assert_allclose(model.predict_proba(data), np.exp(logs), **close)
    assert model.predict_proba(data[:0]).shape == (0, max(2, outputs))


def test_predictions_refuse_bad_rows():
    model = hk.LogisticFit(np.float32([[0, 1]]), [0])
    with pytest.raises(ValueError, match="row 1 of data"):
        model.predict(np.float32([[0, 0], [np.inf, 0], [np.nan, 0]]))
    with pytest.raises(ValueError, match="data has 3 features, but the model has 2"):
        model.predict(np.zeros((1, 3)))


def test_the_first_pickle_format_still_loads():
    fit = pickle.loads((HERE / "fit_format_1.pickle").read_bytes())
    assert fit.converged and fit.n_iter > 0 and fit.coef.shape == (3, 1)
    assert fit.predict(np.float32([[-9], [0], [9]])).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="newer hotkiln"):
        hk.LogisticFit.__new__(hk.LogisticFit).__setstate__({"format": 2})


def spoiled(values, *rows, by):
    values = np.array(values, "float32")
    values[list(rows)] = by
    return values


DATA, LABELS = problem(700, 3, 3)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"data": spoiled(DATA, 600, 411, by=np.nan)}, ValueError, "row 411 of data holds NaN"),
        ({"data": spoiled(DATA, 699, by=-np.inf)}, ValueError, "row 699 of data"),
        ({"data": DATA[:, 0]}, ValueError, "2 dimensions"),
        ({"data": DATA[:0], "labels": []}, ValueError, "no rows"),
        ({"data": DATA * 1j}, TypeError, "real numbers"),
        ({"labels": spoiled(LABELS, 5, by=-1)}, ValueError, "label of row 5 is -1"),
        ({"labels": spoiled(LABELS, 6, by=0.5)}, ValueError, "label of row 6 is 0.5"),
        ({"labels": spoiled(LABELS, 7, by=2**32)}, ValueError, "label of row 7 is 4294967296"),
        ({"n_classes": 2}, ValueError, "label of row 2 is 2, .* from 0 to 1"),
        ({"n_classes": 1}, ValueError, "n_classes is 1"),
        ({"labels": LABELS[1:]}, ValueError, r"labels has the shape \(699,\)"),
        ({"labels": LABELS.astype(str)}, TypeError, "numpy.unique"),
        ({"weights": spoiled(LABELS, 9, by=-1)}, ValueError, "weight of row 9"),
        ({"weights": np.zeros(700)}, ValueError, "all weights are zero"),
        ({"class_weights": [1, np.nan, 1]}, ValueError, "weight of class 1"),
        ({"class_weights": [1, 1]}, ValueError, r"must have \(3,\)"),
        ({"class_weights": "even"}, ValueError, "balanced"),
        ({"class_weights": {0: 1}}, TypeError, "one weight for each class"),
        ({"C": 0}, ValueError, "C is 0"),
        ({"C": None}, TypeError, "C must be a number"),
        ({"l1_ratio": np.nan}, ValueError, "l1_ratio is nan"),
        ({"tol": -1}, ValueError, "tol is -1"),
        ({"max_iter": -1}, ValueError, "max_iter is -1"),
        ({"fit_intercept": "no"}, TypeError, "True or False"),
        ({"init": np.zeros((3, 3))}, TypeError, "init must be"),
        ({"init": (np.zeros((1, 3)), None)}, ValueError, r"starting coef .* \(3, 3\)"),
        ({"init": (None, [0, np.nan, 0])}, ValueError, "not finite at the start"),
    ],
)
def test_bad_input(change, error, message):
    with pytest.raises(error, match=message):
        hk.logistic_regression(**{"data": DATA, "labels": LABELS, **change})


def test_progress_sees_each_iteration_and_can_cancel(capsys):
    steps = []
    fit = hk.logistic_regression(DATA, LABELS, progress=steps.append)
    assert [step.iteration for step in steps] == list(range(1, fit.n_iter + 1))
    assert steps[0].objective > steps[-1].objective == fit.objective
    assert (steps[-1].gradient, steps[-1].evaluations) == (fit.gradient, fit.evaluations)
    with pytest.raises(ZeroDivisionError):
        hk.logistic_regression(DATA, LABELS, progress=lambda step: 1 / (step.iteration - 2))
    pytest.importorskip("tqdm")
    hk.logistic_regression(DATA, LABELS, progress=True)
    assert "logistic regression" in capsys.readouterr().err


def test_ctrl_c_ends_a_fit(run_python):
    code = """
        import signal, threading, _thread
        import numpy as np, hotkiln as hk
        from logistic_reference import problem
        signal.signal(signal.SIGINT, signal.default_int_handler)
        data, labels = problem(300, 100, 3)
        expected = hk.logistic_regression(data, labels, C=0.01).objective
        ill_scaled = np.float32(data * np.logspace(-2, 4, 100))
        threading.Timer(0.05, _thread.interrupt_main).start()
        try:
            hk.logistic_regression(ill_scaled, labels, C=1e4, tol=0, max_iter=10**9)
        except KeyboardInterrupt:
            print(hk.logistic_regression(data, labels, C=0.01).objective == expected)
    """
    assert run_python(code, cwd=HERE).stdout == "True\n"
