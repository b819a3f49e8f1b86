"""What holds for every family: error types, NumPy's keywords, and silence in checked mode."""

import numpy as np
import pytest
from array_cases import assert_same

import hotkiln as hk

HOST = np.array([[3, 1, 2], [0, 5, 4]], np.float32)


@pytest.mark.parametrize(
    "call",
    [
        "hk.sum(x, 2)",
        "hk.cumsum(x, -3)",
        "hk.softmax(x, 2)",
        "hk.sort(x, 2)",
        "hk.flip(x, 2)",
        "hk.stack([x, x], 3)",
        "hk.take(x, [0], 2)",
        "hk.take(x.view([('a', 'f4')]), [0], 2)",
        "hk.cross(x, x, axis=2)",
        "hk.random.default_rng(0).permuted(x, axis=2)",
    ],
)
def test_a_bad_axis_is_numpys_axis_error(call):
    with pytest.raises(np.exceptions.AxisError, match=r"axis -?\d is out of range"):
        eval(call, {"hk": hk, "x": hk.asarray(HOST)})


@pytest.mark.parametrize(
    "call",
    [
        "hk.add(x, None)",
        "hk.sum(None)",
        "hk.sort(None)",
        "hk.matmul(None, x)",
        "hk.concat([x, None])",
        "hk.take(x, None)",
        "hk.repeat(x, None)",
        "hk.conv2d(x, None)",
        "hk.expand_dims(x, None)",
        "hk.moveaxis(x, None, None)",
    ],
)
def test_none_is_refused_where_it_means_nothing(call):
    with pytest.raises(TypeError, match="not None"):
        eval(call, {"hk": hk, "x": hk.asarray(HOST)})


@pytest.mark.parametrize(
    "call",
    [
        "x.astype(dtype=xp.bool_)",
        "xp.arange(stop=5)",
        "xp.arange(start=1, stop=5)",
        "xp.linspace(start=0, stop=1, num=3)",
        "xp.repeat(x, repeats=2)",
        "xp.tile(x, reps=2)",
        "xp.resize(x, new_shape=7)",
        "xp.take(x, indices=[2, 0], axis=1)",
        "xp.take(x[0, 0], [0, 0], axis=0)",
        "xp.take_along_axis(x, indices=x.argsort(), axis=1)",
    ],
)
def test_calls_as_numpy_spells_them(call):
    assert_same(eval(call, {"xp": hk, "x": hk.asarray(HOST)}), eval(call, {"xp": np, "x": HOST}))


def test_array_copies_unless_told_otherwise():
    x = hk.array(HOST)
    hk.array(x)[...] = 0
    assert_same(x, HOST)
    assert hk.array(x, copy=None) is x


def test_an_empty_array_costs_nothing_however_long_its_other_axes():
    x = hk.empty((0, 2**50))
    assert hk.tril(x).shape == x.shape
    assert hk.diff(x, 2**49).shape == (0, 2**49)


def test_checked_mode_traces_pointers_to_single_bytes(run_python):
    """No multiplication marks their offsets as numbers, so these are the hardest to trace."""
    code = """
        import numpy as np, hotkiln as hk
        host = np.random.default_rng(0).integers(0, 200, 2**17 + 5, dtype=np.uint8)
        x, ordered = hk.asarray(host), np.sort(host)
        assert (hk.bincount(x).numpy() == np.bincount(host)).all()
        assert (hk.sort(x[:20000]).numpy() == np.sort(host[:20000])).all()
        assert (hk.topk(x, 2000, largest=False).values.numpy() == ordered[:2000]).all()
        assert (x[x > 100].numpy() == host[host > 100]).all()
        print("clean")
    """
    result = run_python(code, {"HOTKILN_CHECKED": 1}, timeout=300)
    assert (result.stdout, result.stderr) == ("clean\n", "")
