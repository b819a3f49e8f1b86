"""k-NN in parts gives the bits of one search."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from knn_reference import METRICS, assert_exact, normal
from large_cases import ask_all, assert_same_arrays, lanes, only_free, shares_of, staying_within

import hotkiln as hk
from hotkiln._distributed import Share, knn_request, knn_result, merge

FEATURES = 24
FLOAT32 = np.dtype("float32")


@pytest.mark.parametrize("metric", METRICS)
def test_streaming_within_a_quarter_of_the_data(metric, placed):
    data, queries = normal(1, 6000, FEATURES), normal(2, 12, FEATURES)
    data[::500] = queries[0]
    data[7] = queries[1] = 0
    with staying_within(data.nbytes // 4):
        found = hk.knn(data, queries, 15, metric=metric, memory_limit=data.nbytes // 4)
    assert placed()[-1][2] > 4
    assert_exact(found, data, queries, 15, metric)
    assert_same_arrays(found, hk.knn(data, queries, 15, metric=metric))


def test_it_notices_that_the_rows_do_not_fit(placed):
    data, queries = normal(3, 3000, FEATURES), normal(4, 12, FEATURES)
    expected = hk.knn(data, queries, 3)
    with only_free(data.nbytes):
        assert_same_arrays(hk.knn(data, queries, 3), expected)
        assert placed()[-1][1] > 0
        assert_same_arrays(hk.Index(data).search(queries, 3), expected)
        assert placed()[-1][1] > 0


def test_an_index_that_leaves_no_room_for_a_search(placed):
    data, queries = normal(3, 1500, FEATURES), normal(4, 12, FEATURES)
    expected, index = hk.knn(data, queries, 3), hk.Index(data)
    data[:] = 0  # it has its own copy
    with only_free(1000):
        for _ in range(2):
            assert_same_arrays(index.search(queries, 3), expected)
    assert placed()[-1][1] > 0


def test_an_index_makes_do_when_its_memory_is_taken(placed):
    data, queries = normal(3, 200, FEATURES), normal(4, 12, FEATURES)
    index = hk.Index(data, memory_limit=2**26)
    expected = index.search(queries, 3)
    with only_free(100_000 - data.nbytes), hk.Device():
        assert_same_arrays(
            index.search(np.tile(queries, (30, 1)), 3),
            [np.tile(part, (30, 1)) for part in expected],
        )
    assert len(placed()) > 1


def test_keys_with_one_square_root_keep_their_order():
    data = np.zeros((4, FEATURES), "float32")
    data[:, 0], data[:3, 1] = 1, 2.0**-26
    distances, indices = hk.knn(data, np.zeros_like(data[:1]), 2, devices=lanes(2))
    assert np.sqrt(1 + 2.0**-52) == 1 and distances.tolist() == [[1, 1]]
    assert indices.tolist() == [[3, 0]]


def test_a_self_join_in_batches_among_more_equal_rows_than_k(placed):
    data = normal(5, 500, FEATURES)
    data[::25] = data[0]
    with staying_within(150_000):
        found = hk.knn(data[::-1], k=4, memory_limit=150_000)
    assert placed()[0][1] > 0
    assert_exact(found, data[::-1], None, 4)
    assert_same_arrays(found, hk.knn(data[::-1], k=4))


def test_an_index_keeps_its_rows_on_the_devices(placed):
    data, queries = normal(6, 50, FEATURES), normal(7, 12, FEATURES)
    index, whole = hk.Index(data, devices=lanes(3)), hk.Index(data)
    assert len(index) == 50 and index.device is hk.Device() and repr(index) == repr(whole)
    for asked, k in (queries, 50), (queries[0], 2), (queries[:0], 2), (None, 49):
        assert_same_arrays(index.search(asked, k), whole.search(asked, k))
    assert placed() == [(16, 0, 0), (17, 0, 0), (17, 0, 0)]
    distances, indices = index.search(hk.asarray(queries), 3)
    assert_same_arrays((distances.numpy(), indices.numpy()), whole.search(queries, 3))


def test_the_distances_have_the_dtype_of_one_search():
    data, queries = normal(8, 60, FEATURES), normal(9, 12, FEATURES)
    for asked, options in (queries.astype("int32"), {}), (queries, {"distance_dtype": "float64"}):
        found = hk.knn(data, asked, 3, devices=lanes(2), **options)
        assert found[0].dtype == np.float64
        assert_exact(found, data, asked, 3)


@settings(max_examples=15)
@given(
    st.lists(st.integers(0, 40), max_size=6), st.integers(1, 4), st.integers(1, 39), st.booleans()
)
def test_any_split_among_processes_gives_the_same_neighbours(cuts, count, k, is_self_join):
    data = np.random.default_rng(k).integers(2, size=(40, FEATURES)).astype("float32")  # many ties
    request = knn_request(data[20:32], 20, is_self_join, k, "l2", FLOAT32)
    found = knn_result(ask_all(shares_of(data, cuts, count)[::-1], request), (12, k), FLOAT32)
    expected = hk.knn(data, None if is_self_join else data, k)
    assert_same_arrays(found, [part[20:32] for part in expected])


def test_row_numbers_may_leave_gaps_and_pass_32_bits():
    data = normal(13, 24, FEATURES)
    share = Share(None, [5, 2**40], [data[:12], data[12:]], [None] * 2, [None] * 2)
    reply = share.answer(knn_request(data[6:18], 0, False, 1, "l2", FLOAT32))
    found = knn_result(reply, (12, 1), FLOAT32)[1]
    assert found.ravel().tolist() == [*range(11, 17), *range(2**40, 2**40 + 6)]


def test_what_is_refused():
    data, queries = normal(10, 2000, FEATURES), normal(11, 400, FEATURES)
    for asked, k, words in [
        (queries, 2001, "k is 2001, but must be from 1 to 2000"),
        (queries, -1, "k is -1"),
        (None, 2000, "from 1 to 1999, the number of other rows"),
        (queries[:, :5], 1, "queries has 5 features, but data has 24"),
        (queries[None], 1, "queries must have 2 dimensions"),
    ]:
        with pytest.raises(ValueError, match=words):
            hk.knn(data, asked, k, devices=lanes(2))
    with pytest.raises(ValueError, match="no rows"):
        hk.Index(data[:0], devices=lanes(2))
    queries[399] = data[1777] = np.inf
    with pytest.raises(ValueError, match="row 1777 of data"):
        hk.knn(data, queries[:12], 1, memory_limit=150_000)
    with pytest.raises(ValueError, match="row 399 of queries"):
        hk.knn(data[:20], queries, 1, memory_limit=150_000)


def test_messages_are_checked():
    data = normal(12, 20, FEATURES)
    (share,) = shares_of(data, [], 1)
    request, other = (knn_request(data[:12], 0, False, k, "l2", FLOAT32) for k in (2, 3))
    reply = share.answer(request)
    for bad in request[:-8], request + bytes(8), request[:10], reply:
        with pytest.raises(ValueError, match="damaged, or out of place"):
            share.answer(bad)
    for message in request, reply:
        for place in range(24, len(message)):  # after the version
            bad = bytearray(message)
            bad[place] ^= 1 << place % 8
            with pytest.raises(ValueError, match="damaged, or out of place"):
                merge(bytes(bad))
    with pytest.raises(ValueError, match="install that version in every process"):
        share.answer(request.replace(hk.__version__.encode(), b"9" * len(hk.__version__), 1))
    with pytest.raises(ValueError, match="two replies do not belong together"):
        merge(reply, share.answer(other))
    with pytest.raises(ValueError, match="count is 12, but the reply has 12 x 2"):
        knn_result(reply, (12, 1), FLOAT32)
