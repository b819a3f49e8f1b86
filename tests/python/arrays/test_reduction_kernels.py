"""hk.Reduction and hk.Scan, against NumPy and plain loops."""

import itertools

import numpy as np
import pytest
from array_cases import (
    assert_close,
    assert_same,
    axes_of,
    pairs,
    shapes,
    shapes_that_broadcast_to,
    to_device,
)
from hypothesis import given
from hypothesis import strategies as st
from line_cases import LAYOUTS, laid_out, widened

import hotkiln as hk

WEIGHTED = hk.Reduction("T x, T y, T scale", "T", "x * y * scale + i", "a + b", "0")

# Each element is the map v -> v * scale + shift. Composing them does not commute.
RECURRENCE = hk.Scan(
    "int32 x",
    "uint32",
    "{2 * x + 1, x * x}",
    "{a.scale * b.scale, a.shift * b.scale + b.shift}",
    state="uint32 scale, uint32 shift",
    finish="a.shift",
)


@given(data=st.data())
def test_broadcast_inputs_scalars_and_the_index(data):
    shape = data.draw(shapes())
    x, y = (
        data.draw(pairs("int32", shape)),
        data.draw(pairs("int32", shapes_that_broadcast_to(shape))),
    )
    axis, keepdims = data.draw(axes_of(len(shape))), data.draw(st.booleans())
    terms = x.host * y.host * 3 + np.arange(x.host.size).reshape(shape)
    expected = terms.sum(axis, "int32", keepdims=keepdims)
    assert_same(WEIGHTED(x.device, y.device, 3, axis=axis, keepdims=keepdims), expected)


@pytest.mark.parametrize("axis", [0, 1])
def test_chunks_with_a_repeated_input(axis):
    (x, host), _ = laid_out("columns", "int32")
    weights = host[:, :1] % 5
    terms = host * weights * 2 + np.arange(host.size).reshape(host.shape)
    assert_same(WEIGHTED(x, weights, 2, axis=axis), terms.sum(axis, "int32"))


def test_a_wider_state_and_a_final_step():
    rms = hk.Reduction(
        "T x", "T z", "x * x", "a + b", "0", state="float64", finish="z = sqrt(a / count)"
    )
    (x, host), axis = laid_out("rows of a warp", "float16")
    assert_close(rms(x, axis=axis), np.sqrt((widened(host) ** 2).mean(axis)), "float16", ulps=1)


def test_a_struct_with_no_identity():
    last_peak = hk.Reduction(
        "T x",
        "int64",
        "{x, i}",
        "later(a, b) ? a : b",
        state="T value, int64 place",
        finish="n - 1 - a.place",
        name="last_peak",
        preamble="""__device__ bool later(State a, State b) {
            return a.value > b.value || (a.value == b.value && a.place > b.place);
        }""",
    )
    (x, host), _ = laid_out("one long row", "float32")
    assert_same(last_peak(x), host[::-1].argmax())
    with pytest.raises(ValueError, match="without an identity"):
        last_peak(hk.zeros(0, "float32"))
    assert repr(last_peak) == "<hotkiln.Reduction last_peak(T x) -> int64>"


def test_raw_inputs_and_complex_numbers():
    host = np.arange(12).astype("complex64") * (1 + 2j)
    lagged = hk.Reduction("raw T x, int lag", "T", "x[i + lag] * conj(x[i])", "a + b", "0")
    assert_same(lagged(host, 2, size=9), (host[2:11] * host[:9].conj()).sum())
    with pytest.raises(ValueError, match="give the size"):
        lagged(host, 2)
    with pytest.raises(ValueError, match="contiguous"):
        lagged(hk.flip(to_device(host)), 2, size=9)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_scan_keeps_the_order(layout):
    (x, host), axis = laid_out(layout, "int32")
    steps = np.moveaxis(host, axis, 0)
    terms = steps.tolist() if host.ndim == 1 else steps.astype("int64")
    values = itertools.accumulate(terms, lambda v, x: (v * (2 * x + 1) + x * x) % 2**32, initial=0)
    expected = np.moveaxis(np.array(list(values)[1:]).astype("uint32"), 0, axis)
    assert_same(RECURRENCE(x, axis=axis), expected)


def test_a_scan_keeps_the_order_of_look_back_levels():
    latest = hk.Scan("int32 x", "int32", "x", "b ? b : a", "0")
    host = np.zeros(100 * 8192, "int32")
    places = np.random.default_rng(0).choice(host.size, 60, replace=False)
    host[places] = places
    assert_same(latest(host), np.maximum.accumulate(host))


def test_an_exclusive_scan_with_a_scalar_in_combine():
    ranks = hk.Scan(
        "T x, T limit, int16 m", "int16", "x > limit", "(a + b) % m", "0", exclusive=True
    )
    (x, host), _ = laid_out("one long row")
    out = hk.empty(host.shape, "int16")
    assert ranks(x, 0.5, 1000, out=out) is out
    assert_same(out, ((np.cumsum(host > 0.5) - (host > 0.5)) % 1000).astype("int16"))


def test_errors_point_into_the_text():
    with pytest.raises(hk.CompileError, match=r"combine\(2\).*unknown"):
        hk.Reduction("T x", "T", "x", "a +\nunknown", "0")(hk.zeros(3))


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("T x", "T y, T z", "x", "a + b"), {}, "one output"),
        (("T x", "quad z", "x", "a + b"), {}, "unknown type"),
        (("T x", "T", "x", "a + b"), {"state": "U"}, "no input or output"),
        (("T x", "T", "x", "a + b"), {"state": "T p, T q"}, "needs `finish`"),
        (("T x", "T", "x", "a + b"), {"name": "a b"}, "no C identifier"),
        (("T x", "T", "x", "a + b"), {"exclusive": True}, "identity"),
        (
            ("T x", "T", "x", "a"),
            {"state": "T p, T q, T r, T s, bool t", "finish": "0"},
            "40 bytes",
        ),
    ],
)
def test_refusals(arguments, options, words):
    with pytest.raises(ValueError, match=words):
        hk.Scan(*arguments, **options)(hk.zeros(3, "float64"))
