"""x[key], x[key] = values, and the functions that take and put."""

import numpy as np
import pytest
from array_cases import (
    ALL,
    INTEGERS,
    ONE_OF_EACH_SIZE,
    assert_same,
    axis_of,
    pairs,
    random_values,
    shapes,
    shapes_that_broadcast_to,
    strided_pair,
    to_device,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import hotkiln as hk

RECORD = np.dtype([("id", "i4"), ("point", "f4", 2)])
seeded = st.integers(0, 2**16).map(np.random.default_rng)


@st.composite
def keys(draw, shape):
    """Mostly valid keys of every kind. Some have masks whose counts do not match."""
    rng, common = draw(seeded), draw(shapes(max_dims=2, max_side=3))
    bounds = st.none() | st.integers(-8, 8)
    items, axis, has_ellipsis = [], 0, False
    while draw(st.integers(0, 7)) and len(items) < 6:
        kinds = ["new", "bool", *["..."] * (not has_ellipsis)]
        kinds += ["int", "slice", "slice", "array", "array", "array", "mask"] * (axis < len(shape))
        kind = draw(st.sampled_from(kinds))
        if kind == "...":
            has_ellipsis, left = True, draw(st.integers(0, len(shape) - axis))
            rest = draw(keys(shape[len(shape) - left :]))
            rest = [item for item in rest if item is not Ellipsis]
            taken = sum(map(axes_taken, rest))
            return (*items, ..., *rest, *[slice(None)] * (left - taken))
        if kind == "slice":
            item = slice(draw(bounds), draw(bounds), draw(st.sampled_from([None, 2, -1, -3])))
        elif kind == "mask":
            item = rng.random(shape[axis : axis + draw(st.integers(1, 3))]) < 0.6
        elif kind in ("int", "array"):
            size = draw(shapes_that_broadcast_to(common)) if kind == "array" else None
            item = rng.integers(-shape[axis], max(shape[axis], 1), size)
        else:
            item = None if kind == "new" else draw(st.sampled_from([True, True, False]))
        items.append(item)
        axis += axes_taken(item)
    return tuple(items)


def axes_taken(item):
    if item is None:
        return 0
    return np.ndim(item) if np.asarray(item).dtype == bool else 1


def on_device(key, form):
    def convert(item):
        if not isinstance(item, np.ndarray) or form == "numpy":
            return item
        if form == "list" and item.size and item.ndim:
            return item.tolist()
        return strided_pair(item, steps=[-2] * item.ndim).device

    return tuple(map(convert, key))


forms = st.sampled_from(["device", "numpy", "list"])


def chosen_by(host, key, device):
    """NumPy's result, or None once both have refused the key."""
    try:
        return np.asarray(host[key])
    except IndexError:
        with pytest.raises(IndexError):
            device()
        return None


@settings(max_examples=200)
@given(st.data(), pairs(), forms)
def test_reading_matches_numpy(data, pair, form):
    key = data.draw(keys(pair.host.shape))
    expected = chosen_by(pair.host, key, lambda: pair.device[on_device(key, form)])
    if expected is not None:
        assert_same(pair.device[on_device(key, form)], expected)


@settings(max_examples=200)
@given(st.data(), pairs(kind="ties", writable=True), forms, st.booleans())
def test_writing_and_adding_match_numpy(data, pair, form, adds):
    key = data.draw(keys(pair.host.shape))
    write = hk.add_at if adds else hk.Array.__setitem__
    chosen = chosen_by(pair.host, key, lambda: write(pair.device, on_device(key, form), 1))
    if chosen is not None:
        shape = data.draw(shapes_that_broadcast_to(chosen.shape))
        values = data.draw(pairs(shape=shape, kind="ties" if adds else "plain"))
        write(pair.device, on_device(key, form), values.device)
        # By flat positions, since NumPy's own order of writing depends on the strides.
        flat = pair.host.flatten()
        places = np.ravel(np.arange(flat.size).reshape(pair.host.shape)[key])
        spread = np.broadcast_to(values.host, chosen.shape).ravel()
        (np.add.at if adds else np.ndarray.__setitem__)(flat, places, spread)
        pair.host[...] = flat.reshape(pair.host.shape)
    assert_same(pair.device, pair.host)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_every_size_of_element_and_row(dtype):
    rng = np.random.default_rng(0)
    for width, skipped in [(1, 0), (3, 0), (16, 0), (18, 2), (17, 1)]:
        host = random_values(rng, (90, width), dtype, "special")
        x, rows = hk.asarray(host)[:, skipped:], rng.permutation(90)[:70] - 90
        host = host[:, skipped:]
        assert x[rows].tobytes() == host[rows].tobytes()
        x[rows], host[rows] = x[:70], host[:70].copy()
        assert x.tobytes() == host.tobytes()
    mask = rng.random(host.shape) < 0.5
    assert x[mask].tobytes() == host[mask].tobytes()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_dtype_of_index(dtype):
    x, limits = hk.asarray(np.arange(100, dtype=np.float32)), np.iinfo(dtype)
    indices = np.array([99, 0, -1 if limits.min else 3], dtype)
    assert_same(x[hk.asarray(indices)], x.numpy()[indices])
    for bad in filter(None, (limits.min, limits.max)):
        with pytest.raises(IndexError, match=f"index {bad} is out of bounds for axis 0"):
            x[hk.asarray(np.array([1, bad], dtype))]


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_masks_of_several_tiles(share):
    rng = np.random.default_rng(1)
    host = rng.random((5, 37, 141), np.float32)
    mask = rng.random(host.shape) < share
    x, chooser = hk.asarray(host), hk.asarray(mask)
    assert_same(x[chooser], host[mask])
    assert_same(x.T[chooser.T], host.T[mask.T])
    assert_same(x.ravel()[3:][chooser.ravel()[3:]], host.ravel()[3:][mask.ravel()[3:]])
    assert_same(hk.argwhere(chooser), np.argwhere(mask))
    x[chooser] *= 2
    host[mask] *= 2
    assert_same(x, host)


@given(pairs(st.sampled_from(["bool", "int8", "float32", "complex64"]), kind="ties"))
def test_places_of_nonzero_elements(pair):
    assert_same(hk.flatnonzero(pair.device), np.flatnonzero(pair.host))
    assert_same(hk.argwhere(pair.device), np.argwhere(pair.host))
    if pair.host.ndim:
        for both in zip(hk.where(pair.device), pair.host.nonzero(), strict=True):
            assert_same(*both)


def test_nan_is_nonzero_and_negative_zero_is_not():
    assert hk.flatnonzero(hk.asarray([-0.0, np.nan, 0.0, 1e-320])).tolist() == [1, 3]


@pytest.mark.parametrize(("size", "distinct"), [(50, 50), (40_000, 900), (40_000, 1)])
def test_the_last_of_repeated_indices_wins(size, distinct):
    rng = np.random.default_rng(2)
    indices = rng.choice(rng.permutation(size)[:distinct], 3000)
    host, values = np.zeros(size, np.float32), np.arange(1, 3001, dtype=np.float32)
    x = hk.asarray(host)
    x[indices] = host[indices] = values
    assert_same(x, host)


@pytest.mark.parametrize("dtype", ALL)
def test_adding_a_few_times_rounds_as_numpy(dtype):
    rng = np.random.default_rng(3)
    kind = "ties" if dtype == "bfloat16" else "plain"
    host, values = (random_values(rng, (rows, 3), dtype, kind) for rows in (20, 300))
    indices = rng.permutation(np.arange(300) % 17)
    x = to_device(host, dtype)
    hk.add_at(x, indices, to_device(values, dtype))
    np.add.at(host, indices, values)
    assert_same(x, host, dtype)


@given(st.lists(st.integers(0, 140), min_size=1, max_size=30), seeded)
def test_runs_of_any_length_and_start_add_each_value_once(lengths, rng):
    indices = rng.permutation(np.repeat(np.arange(len(lengths)), lengths))
    values = rng.integers(1, 1000, len(indices)).astype(np.float32)
    x = hk.zeros(len(lengths), "float32")
    hk.add_at(x, indices, values)
    np.testing.assert_array_equal(x.numpy(), np.bincount(indices, values, len(lengths)))


def test_long_runs_of_additions_are_complete_and_accurate():
    rng = np.random.default_rng(4)
    indices = rng.permutation(np.repeat(np.arange(7), [1, 31, 32, 33, 64, 1100, 9000]))
    for values in (np.ones(len(indices), np.float32), rng.random(len(indices), np.float32)):
        x = hk.zeros(8, "float32")
        hk.add_at(x, indices, values)
        np.testing.assert_allclose(x.numpy(), np.bincount(indices, values, 8), rtol=4e-7)


@given(st.data(), pairs(shape=shapes(min_dims=1, min_side=1), kind="ties", writable=True), seeded)
def test_functions_along_an_axis(data, pair, rng):
    x, host = pair
    axis = data.draw(axis_of(host.ndim))
    extent = host.shape[axis]
    shape = [1 if data.draw(st.booleans()) else side for side in host.shape]
    shape[axis] = data.draw(st.integers(0, 9))
    indices = rng.integers(-extent, extent, shape)
    taken = np.take_along_axis(host, indices, axis)
    assert_same(hk.take_along_axis(x, indices, axis), taken)
    for mode, given_axis in [("raise", axis), ("wrap", None), ("clip", axis)]:
        far = indices[..., :2] * (1 if mode == "raise" else 50)
        assert_same(x.take(far, given_axis, mode=mode), host.take(far, given_axis, mode=mode))
    condition = rng.random(extent) < 0.5
    assert_same(hk.compress(condition, x, axis), np.compress(condition, host, axis))
    assert_same(hk.extract(x, x), np.extract(host, host))

    values = random_values(rng, taken.shape, "float32", "ties")
    places = np.take_along_axis(np.arange(host.size).reshape(host.shape), indices, axis).ravel()
    flat = host.flatten()
    hk.put_along_axis(x, indices, values, axis)
    flat[places] = values.ravel()
    assert_same(x, flat.reshape(host.shape))
    hk.add_along_axis(x, indices, values, axis)
    np.add.at(flat, places, values.ravel())
    assert_same(x, flat.reshape(host.shape))


@given(pairs(shape=shapes(min_side=1), writable=True), seeded, st.integers(1, 12))
def test_put_and_place_start_their_values_over(pair, rng, count):
    x, host = pair.device, pair.host.copy()
    indices, values = rng.integers(-host.size, host.size, (2, 4)), rng.random(count, np.float32)
    x.put(indices, values)
    host.put(indices, values)
    assert_same(x, host)
    mask = rng.random(host.shape) < 0.5
    hk.place(x, mask, -values)
    np.place(host, mask, -values)
    assert_same(x, host)


def test_overlap_scalars_and_in_place_operators():
    def play(x):
        x[1:] = x[:-1]
        x[::-1] = x
        x[:, 0], x[0] = x[0], x[None, None, 2]
        x[0, 0], x[0, 1] = x[0, 1], x[0, 0]
        x[x[0] % 4] = x
        x[[0, 0, 2]] += 1
        x[1, 2] += 100
        x[2:, ::2] *= 2
        x[x > 25] = x[3, 3]
        x[x % 2 == 0] = 7.9
        x[3] = [x[0, 0], x[1, 1], 5, x[0, 3]]
        return x

    host = np.arange(16).reshape(4, 4)
    assert_same(play(hk.asarray(host)), play(host))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, bad: x[:, bad],
        lambda x, bad: x[:0, bad],
        lambda x, bad: x[[0, 1, 1], bad],
        lambda x, bad: x[0, -4],
        lambda x, bad: x.__setitem__((..., bad), 5),
        lambda x, bad: x.__setitem__((1, bad), [5, 6, 7]),
        lambda x, bad: hk.add_at(x, (0, bad), 1),
        lambda x, bad: hk.take(x, bad, 1, out=x),
        lambda x, bad: hk.take_along_axis(x, bad[None], 1),
        lambda x, bad: hk.put_along_axis(x, bad[None], 5, 1),
        lambda x, bad: hk.add_along_axis(x, bad[None], 5, 1),
    ],
)
def test_an_index_out_of_range_is_named_and_writes_nothing(call):
    host = np.arange(6, dtype=np.float32).reshape(2, 3)
    x = hk.asarray(host)
    with pytest.raises(IndexError, match="index -4 is out of bounds for axis 1 with size 3"):
        call(x, hk.asarray([1, -4, 3]))
    assert_same(x[[0, 1]], host)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: x[0, 0, 0], IndexError, "too many indices"),
        (lambda x: x[..., ...], IndexError, "single ellipsis"),
        (lambda x: x[1.0], IndexError, "not float"),
        (lambda x: x["a"], IndexError, "not str"),
        (lambda x: x[x], IndexError, "not float32"),
        (lambda x: x[2**64], IndexError, "out of bounds"),
        (lambda x: x[(None,) * 31], IndexError, "at most 32"),
        (lambda x: x[[True]], IndexError, "mask has 1 elements along axis 0"),
        (lambda x: x[[0, 1], [0, 1, 2]], IndexError, "do not match"),
        (lambda x: x[:0][[0]], IndexError, "with size 0"),
        (lambda x: x[::0], ValueError, "step"),
        (lambda x: x[0.5:], TypeError, "slice takes integers"),
        (lambda x: x.__setitem__([0], [1, 2]), ValueError, "does not broadcast"),
        (lambda x: hk.broadcast_to(x, (2, 3)).__setitem__([0], 1), ValueError, "read-only"),
        (lambda x: hk.broadcast_to(x, (2, 3)).__setitem__(x > 0, 1), ValueError, "read-only"),
        (lambda x: x.view("uint32").__setitem__(0, 2**40), OverflowError, None),
        (lambda x: hk.add_at(x.view("int32"), [0], 0.5), TypeError, "cannot add float64"),
        (lambda x: hk.put(x.numpy(), [0], 1), TypeError, "device array"),
        (lambda x: hk.place(x, x == 0, []), ValueError, "no values"),
        (lambda x: hk.take_along_axis(x, [0], 0), ValueError, "1 dimensions"),
        (lambda x: hk.nonzero(x[0, 0]), ValueError, "0-dimensional"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros((2, 3), "float32"))


def test_records_are_indexed_and_rearranged_whole():
    host = np.arange(36, dtype=np.int32).view(RECORD).reshape(3, 4)
    x, mask = hk.asarray(host), host["id"] % 2 == 0
    calls = [
        lambda xp, a: a[..., 1],
        lambda xp, a: a[1, 2, ...],
        lambda xp, a: a[[2, 0], None, [1, 1]],
        lambda xp, a: a[mask],
        lambda xp, a: a["point"][::-1],
        lambda xp, a: a.T.reshape(2, -1),
        lambda xp, a: a.view(np.int32).view(RECORD),
        lambda xp, a: xp.flip(a).diagonal(),
        lambda xp, a: xp.stack([a, a], -1),
        lambda xp, a: xp.concatenate([a, a[:, :1]], -1),
        lambda xp, a: xp.roll(a, 5),
        lambda xp, a: xp.tile(a, 2).repeat(2, -1),
        lambda xp, a: xp.resize(a, 15).take([14, 2]),
        lambda xp, a: xp.take_along_axis(a, np.array([[3], [0], [1]]), -1),
    ]
    for call in calls:
        actual, expected = call(hk, x).numpy(), call(np, host)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.tobytes() == expected.tobytes()
    for a in (x, host):
        a[[0, 0], [1, 1]] = a[2, :2]
        a[mask] = (7, (1.5, 2.5))
        a[1]["id"] = 9
    assert x.tobytes() == host.tobytes()
    with pytest.raises(IndexError, match="has 2 dimensions"):
        x[0, 0, 0]
    with pytest.raises(TypeError, match="cannot convert"):
        x[0] = hk.zeros(12, "uint8")


@pytest.mark.parametrize("nothing", [False, np.zeros(0, int)])
def test_a_0d_index_is_checked_though_nothing_is_chosen(nothing):
    x = hk.zeros((3, 2))
    assert x[hk.asarray(-3), nothing].size == 0
    for index in map(hk.asarray, (3, -4)):
        with pytest.raises(IndexError, match="axis 0"):
            x[index, nothing]
        with pytest.raises(IndexError, match="axis 0"):
            x[index, nothing] = 1
