"""What scikit-learn asks of every estimator: its checks, its tools, and pickling."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from estimator_cases import (
    ANSWERS,
    QUERIES,
    THEIRS,
    assert_same,
    blobs,
    pair,
    results,
    usual_pair,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import hotkiln as hk
from hotkiln import estimators

every_estimator = pytest.mark.parametrize("name", THEIRS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@every_estimator
def test_scikit_learns_checks(name):
    options, expected = {}, {}
    if name == "KMeans":
        options = {"n_clusters": 2, "n_init": 2}
        reason = "as in scikit-learn's KMeans, repeated rows draw other seeds than weights do"
        expected = {"check_sample_weight_equivalence_on_dense_data": reason}
    outcomes = check_estimator(
        getattr(estimators, name)(**options), expected_failed_checks=expected, on_skip=None
    )
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 30


@every_estimator
def test_the_same_parameters_attributes_and_methods(name):
    ours, theirs = pair(name)
    defaults = theirs.get_params()
    assert defaults.keys() <= ours.get_params().keys()
    if name == "LogisticRegression":  # releases spell its defaults differently, for one model
        spelled = type(ours)(**defaults).fit(*blobs())
        assert (spelled.coef_ == ours.fit(*blobs()).coef_).all()
    else:
        assert defaults.items() <= ours.get_params().items()
    ours, theirs = (set(dir(each.fit(*blobs()))) for each in usual_pair(name))
    missing = {member for member in theirs - ours if not member.startswith("_")}
    assert missing <= {"set_callbacks"}


@every_estimator
def test_frames_and_lists(name):
    pandas = pytest.importorskip("pandas")
    X, y = blobs()
    frame, queries = (pandas.DataFrame(rows, columns=list("abcd")) for rows in (X, QUERIES))
    ours, theirs = (each.fit(frame, pandas.Series(y)) for each in usual_pair(name))
    assert ours.feature_names_in_.tolist() == list("abcd")
    assert_same(results(ours, queries), results(theirs, queries))
    with pytest.raises(ValueError, match="feature names should match"):
        results(ours, queries[list("badc")])
    ours.fit(X.tolist(), y.tolist())
    assert_same(results(ours, QUERIES.tolist()), results(theirs, queries))


@every_estimator
def test_sparse_and_non_finite_input_is_refused(name):
    (X, y), ours = blobs(), usual_pair(name)[0]
    with pytest.raises(TypeError, match="Sparse data.*toarray"):
        ours.fit(scipy.sparse.csr_matrix(X), y)
    with pytest.raises(TypeError, match="Sparse data.*toarray"):
        results(ours.fit(X, y), scipy.sparse.csr_matrix(X))
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match="row 7 .*NaN"):
        ours.fit(X, y)


def test_a_pipeline_in_a_grid_search_with_worker_processes():
    searches = []
    steps = zip(usual_pair("KMeans"), pair("KNeighborsClassifier"), strict=True)
    grid = {"kneighborsclassifier__n_neighbors": [1, 7]}
    for (clusters, classifier), jobs in zip(steps, (2, None), strict=True):
        pipeline = make_pipeline(StandardScaler(), clusters, classifier)
        search = GridSearchCV(pipeline, grid, cv=2, n_jobs=jobs, error_score="raise")
        searches.append(search.fit(*blobs()))
    assert_same(*(search.cv_results_["mean_test_score"] for search in searches))
    assert_same(*(search.predict(QUERIES) for search in searches))


@every_estimator
def test_a_pickle_of_format_1_loads(name):
    """Each is `usual_pair`'s estimator, fitted to `blobs()` under scikit-learn 1.6."""
    loaded = pickle.loads((Path(__file__).parent / f"{name}_format_1.pickle").read_bytes())
    assert type(loaded) is getattr(estimators, name)
    assert_same(results(loaded, QUERIES), results(usual_pair(name)[1].fit(*blobs()), QUERIES))


@every_estimator
def test_a_pickle_has_a_version_and_nothing_of_scikit_learn_or_the_device(name):
    fitted = usual_pair(name)[0].fit(*map(hk.asarray, blobs()))
    opcodes = pickletools.genops(pickle.dumps(fitted, protocol=2))
    modules = {given.split()[0] for opcode, given, _ in opcodes if opcode.name == "GLOBAL"}
    assert {module for module in modules if not module.startswith(("numpy", "_codecs"))} == {
        "hotkiln.estimators"
    }
    with pytest.raises(ValueError, match="newer hotkiln"):
        type(fitted)().__setstate__({**fitted.__getstate__(), "format": 2})


def test_estimators_fitted_on_the_device_predict_with_no_gpu(run_python, tmp_path):
    X, y = map(hk.asarray, blobs())
    fitted = [usual_pair(name)[0].fit(X, y) for name in THEIRS]
    (tmp_path / "fitted").write_bytes(pickle.dumps((fitted, QUERIES, ANSWERS)))
    code = """
        import pickle, pathlib, hotkiln as hk
        fitted, X, y = pickle.loads(pathlib.Path("fitted").read_bytes())
        scores = [each.score(X, y) for each in fitted if hasattr(each, "score")]
        print(hk.Device().kind, *scores, fitted[1].kneighbors(X)[0].sum())
        """
    hidden = {"CUDA_VISIBLE_DEVICES": "", "HOTKILN_DEVICE": None}
    kind, *printed = run_python(code, hidden, cwd=tmp_path).stdout.split()
    scores = [each.score(QUERIES, ANSWERS) for each in fitted if hasattr(each, "score")]
    assert kind == "cpu"
    assert_same(list(map(float, printed)), [*scores, fitted[1].kneighbors(QUERIES)[0].sum()], 1e-9)


def test_scikit_learn_is_optional(run_python):
    code = """
        import sys, hotkiln
        assert "sklearn" not in sys.modules
        sys.modules["sklearn"] = None
        import hotkiln.estimators
        """
    assert (
        'pip install "scikit-learn>=1.6"' in run_python(code, check=False).stderr.splitlines()[-1]
    )
