"""k-NN on ordinary data, and its interface."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from knn_reference import METRICS, assert_exact, check, normal
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors

import hotkiln as hk


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "float16", "float32", "float64"])
def test_each_dtype_and_metric_alone_and_in_a_batch(dtype, metric):
    data, queries = normal(1, 4500, 48, dtype=dtype), normal(2, 70, 48, dtype=dtype)
    distances, indices = check(data, queries, 7, metric)
    assert distances.dtype == (np.float64 if dtype == "float64" else np.float32)
    alone = hk.knn(data, queries[3], 7, metric=metric)
    assert alone[0].tobytes() == distances[3].tobytes()
    assert alone[1].tolist() == indices[3].tolist()


@given(
    rows=st.integers(1, 1500),
    count=st.sampled_from([1, 3, 9, 17, 65, 130, 257]),
    features=st.sampled_from([1, 3, 5, 31, 33, 67, 129]),
    metric=st.sampled_from(METRICS),
    choose=st.data(),
)
def test_sizes_that_fill_no_tile(rows, count, features, metric, choose):
    # The queries point away from the data, so a row of padding would be the nearest of all.
    data, queries = normal(rows, rows, features) + 3, normal(count, count, features) - 3
    check(data, queries, choose.draw(st.integers(1, min(rows, 40))), metric)


@pytest.mark.parametrize(
    ("features", "dtype"), [(300, "float32"), (785, "float32"), (784, "uint8")]
)
def test_long_rows(features, dtype):
    check(normal(1, 1300, features, dtype=dtype), normal(2, 260, features, dtype=dtype), 5)


@pytest.mark.parametrize("features", [2, 20])
def test_many_rounds(features):
    data, queries = normal(1, 30_000, features), normal(2, 1100, features)
    distances, indices = hk.knn(data, queries, 3)
    assert_exact((distances[::20], indices[::20]), data, queries[::20], 3)


def test_more_queries_than_a_batch():
    data, queries = normal(1, 50, 6), normal(2, 17_000, 6)
    expected = NearestNeighbors().fit(data.astype(float)).kneighbors(queries.astype(float), 2)
    np.testing.assert_array_equal(hk.knn(data, queries, 2)[1], expected[1])


@pytest.mark.parametrize(("rows", "k"), [(700, 700), (9000, 300), (40_000, 4096)])
def test_large_k(rows, k):
    check(normal(1, rows, 8), normal(2, 9, 8), k)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("features", [3, 20])
def test_self_join_leaves_out_only_the_row_itself(features, metric):
    data = normal(1, 500, features)
    data[100:110] = data[7]
    data[[0, 2, 400]] = 0
    check(data, None, 4, metric)


def test_self_join_of_all_other_rows():
    check(normal(1, 40, 20), None, 39)


def test_digits_agree_with_scikit_learn():
    images = load_digits().data
    expected = NearestNeighbors(algorithm="kd_tree").fit(images[:1400]).kneighbors(images[1400:])
    distances, _ = check(images[:1400].astype("uint8"), images[1400:].astype("uint8"), 5)
    np.testing.assert_allclose(distances, expected[0], rtol=1e-7)


@pytest.mark.parametrize(
    ("dtype", "distance"),
    [("bool", "float32"), ("int16", "float32"), ("int32", "float64"), ("uint64", "float64")],
)
def test_other_types_are_converted(dtype, distance):
    values = normal(1, 320, 12) > 0 if dtype == "bool" else normal(1, 320, 12, dtype=dtype)
    assert check(values[:300], values[300:], 3)[0].dtype == distance


def test_bfloat16():
    rounded = hk.asarray(normal(1, 300, 12)).astype(hk.bfloat16)
    result = [part.numpy() for part in hk.knn(rounded, k=3)]
    assert_exact(result, rounded.astype("float32").numpy(), None, 3)


def test_queries_of_another_type_are_not_rounded_to_the_datas():
    data = normal(1, 4500, 12, dtype="uint8")
    queries = normal(2, 70, 12, dtype="float64") * 60 + 128
    queries[5] = 1e4
    assert check(data, queries, 5)[0].dtype == np.float64


def test_lists_and_strided_views():
    assert hk.knn([[0, 0], [3, 4], [9, 9]], [[3, 3]], 2)[1].tolist() == [[1, 0]]
    check(normal(1, 20, 600).T[::2], normal(2, 30, 40)[::-1, ::2], 3)


@pytest.mark.parametrize("features", [3, 20])
def test_an_index_serves_many_searches(features):
    data = normal(1, 5000, features)
    index = hk.Index(data, metric="cosine")
    for count, k in [(1, 1), (12, 20), (70, 3)]:
        queries = normal(count, count, features)
        assert_exact(index.search(queries, k), data, queries, k, "cosine")


def test_an_index_serves_several_threads_and_streams(device):
    data = normal(1, 2000, 20)
    index = hk.Index(data)

    def search(seed):
        with hk.Stream(device=device):
            return index.search(normal(seed, 12, 20), 4)

    with ThreadPoolExecutor(4) as pool:
        for seed, result in enumerate(pool.map(search, range(8))):
            assert_exact(result, data, normal(seed, 12, 20), 4)


def test_device_input_gives_device_results():
    data, queries = normal(1, 300, 20), normal(2, 12, 20)
    result = hk.knn(hk.asarray(data), hk.asarray(queries), 2)
    assert all(isinstance(part, hk.Array) for part in result)
    assert_exact([part.numpy() for part in result], data, queries, 2)


def test_no_queries_give_empty_results():
    distances, indices = hk.knn(normal(1, 30, 8), np.empty((0, 8), "float32"), 3)
    assert distances.shape == indices.shape == (0, 3)


@pytest.mark.parametrize(
    ("data", "queries", "k", "message"),
    [
        ((10, 4), (2, 4), 11, "k is 11, but must be from 1 to 10"),
        ((10, 4), (2, 4), 0, "k is 0"),
        ((10, 4), None, 10, "from 1 to 9, the number of other rows"),
        ((10, 4), (2, 5), 1, "queries has 5 features, but data has 4"),
        ((10,), (2, 1), 1, "data must have 2 dimensions"),
        ((10, 4), (2, 2, 4), 1, "queries must be one vector or rows x features"),
        ((0, 4), (2, 4), 1, "data has no rows"),
        ((10, 0), (2, 0), 1, "data has 0 features"),
        ((1, 2**20 + 1), None, 1, "from 1 to 1048576"),
    ],
)
def test_bad_shapes_are_refused(data, queries, k, message):
    with pytest.raises(ValueError, match=message):
        hk.knn(np.ones(data, "float32"), queries and np.ones(queries, "float32"), k)


@pytest.mark.parametrize(("given", "wanted"), [("float32", "float64"), ("float64", "float32")])
def test_distances_in_a_chosen_dtype(given, wanted):
    data = normal(1, 300, 48, dtype=given)
    distances, indices = hk.Index(data, distance_dtype=wanted).search(data[:70] + 1, 3)
    assert distances.dtype == wanted
    assert_exact((distances, indices), data, data[:70] + 1, 3)
    with pytest.raises(TypeError, match="distance_dtype must be float32 or float64, not int32"):
        hk.knn(data, k=1, distance_dtype="int32")


def test_bad_types_and_metrics_are_refused():
    with pytest.raises(TypeError, match="real numbers, not complex64"):
        hk.knn(np.ones((3, 2), "complex64"), k=1)
    with pytest.raises(ValueError, match='no metric "manhattan": use "l2", "l1"'):
        hk.knn(np.ones((3, 2)), k=1, metric="manhattan")


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e200])
@pytest.mark.parametrize(("count", "features"), [(1, 48), (70, 48), (70, 3)])
def test_unusable_values_are_refused_naming_the_first_row(count, features, value):
    dtype = "float64" if value == 1e200 else "float32"
    data, queries = normal(1, 5000, features, dtype=dtype), normal(2, count, features, dtype=dtype)
    spoiled = data.copy()
    spoiled[[4321, 4999], -1] = value
    with pytest.raises(ValueError, match="row 4321 of data holds NaN, infinity"):
        hk.knn(spoiled, queries, 3)
    with pytest.raises(ValueError, match="row 4321 of data"):
        hk.Index(spoiled)
    queries[-1, 0] = value
    with pytest.raises(ValueError, match=f"row {count - 1} of queries"):
        hk.knn(data, queries, 3)


@pytest.mark.parametrize("arch", [70, 75, 80, 89])
def test_the_paths_of_other_gpus(arch, device, run_python):
    if arch > device.hardware_sm and arch > device.sm:
        pytest.skip(f"needs a GPU of sm_{arch} or later")
    code = """
        import hotkiln as hk
        from knn_reference import check, normal
        for count, features, dtype in [
            (260, 40, "float32"), (260, 300, "float32"), (260, 130, "uint8"), (12, 70, "float32"),
            (40, 70, "float32"),
        ]:
            values = normal(1, 1500 + count, features, dtype=dtype)
            check(values[count:], values[:count], 5)
        print(hk.Device().sm)
    """
    assert run_python(code, {"HOTKILN_ARCH": arch}, cwd=Path(__file__).parent).stdout == f"{arch}\n"


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("features", [20, 90, 150, 190, 210, 256, 500, 900])
def test_every_tile_over_several_jobs_for_a_block(features, dtype):
    """A batch uses the tensor cores, and a few queries alone do not."""
    data, queries = normal(1, 40_001, features, dtype=dtype), normal(2, 9001, features, dtype=dtype)
    on_device = hk.asarray(data)
    distances, indices = hk.knn(on_device, queries, 7)
    assert_exact((distances[-3:], indices[-3:]), data, queries[-3:], 7)
    for picked in np.arange(0, 9000, 37)[:240].reshape(-1, 8):
        np.testing.assert_array_equal(hk.knn(on_device, queries[picked], 7)[1], indices[picked])


def test_more_rows_cost_only_their_packed_copy(device):
    def peak(rows):
        data, queries = hk.asarray(normal(1, rows, 8)), hk.asarray(normal(2, 1000, 8))
        device.trim_pool()
        before = device.memory_stats().pool_used
        hk.knn(data, queries, 5)
        return device.memory_stats().pool_peak - before

    packed_row, bias = 64, 4
    assert 0 < peak(40_960) - peak(10_240) <= 30_720 * (packed_row + bias)


@pytest.mark.gpu
def test_more_than_2_to_the_31_elements(device):
    if device.memory_stats().free < 12e9:
        pytest.skip("needs 12 GB of free device memory")
    rows, features = 12_500_000, 256
    data = np.frombuffer(np.random.default_rng(1).bytes(rows * features), "uint8")
    data = data.reshape(rows, features)
    planted = np.linspace(0, rows - 1, 300).astype(int)
    queries = data[planted] ^ np.uint8(1)
    on_device = hk.asarray(data)
    for metric, chosen in [("l2", slice(None)), ("cosine", slice(None)), ("l2", slice(-1, None))]:
        distances, indices = hk.knn(on_device, queries[chosen], 2, metric=metric)
        np.testing.assert_array_equal(indices[:, 0], planted[chosen])
        assert metric != "l2" or (distances[:, 0] == 16).all()


def test_ctrl_c_ends_a_long_search(run_python):
    """On the CPU device, batches of this search that stayed queued would outlast the timeout."""
    code = """
        import os, signal, threading
        import numpy as np
        import hotkiln as hk
        signal.signal(signal.SIGINT, signal.default_int_handler)
        data = np.random.default_rng(1).random((1_000_000, 16), "float32")
        expected = hk.knn(data[:300], k=3)[1]
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            while True:
                hk.knn(data, k=3)
        except KeyboardInterrupt:
            print((hk.knn(data[:300], k=3)[1] == expected).all())
    """
    assert run_python(code).stdout == "True\n"
