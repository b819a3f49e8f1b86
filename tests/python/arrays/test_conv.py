"""conv2d and its weight gradient, against scipy.signal."""

import itertools

import numpy as np
import pytest
from array_cases import assert_close, assert_same, pairs, random_values, strided_pair, to_device
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

import hotkiln as hk

NONE = ((0, 0), (0, 0))


def links_of(inputs, outputs, groups):
    size = inputs // groups
    return [(o // (outputs // groups) * size + i, o) for o in range(outputs) for i in range(size)]


def widen(values):
    return values.astype(
        np.promote_types(values.dtype, float) if values.dtype.kind in "fc" else int
    )


def spread(plane, steps):
    """With zeros between the elements."""
    result = np.zeros(
        [(n - 1) * step + 1 for n, step in zip(plane.shape, steps, strict=True)], plane.dtype
    )
    result[:: steps[0], :: steps[1]] = plane
    return result


def correlate(image, kernel):
    return signal.convolve2d(image, kernel[::-1, ::-1], "valid")  # correlate2d would conjugate


def convolve(x, kernels, links, stride=(1, 1), padding=NONE, dilation=(1, 1), flip=False):
    padded, planes = np.pad(widen(x), (*NONE, *padding)), {}
    for image, (kernel, (source, target)) in itertools.product(
        range(len(x)), zip(widen(kernels), links, strict=True)
    ):
        taps = spread(kernel[::-1, ::-1] if flip else kernel, dilation)
        term = correlate(padded[image, source], taps)[:: stride[0], :: stride[1]]
        planes[image, target] = planes.get((image, target), 0) + term
    result = np.zeros((len(x), max(target for _, target in links) + 1, *term.shape), term.dtype)
    for place, plane in planes.items():
        result[place] = plane
    return result


def gradient_of(x, y, size, links, stride=(1, 1), padding=NONE, dilation=(1, 1), flip=False):
    padded, y = np.pad(widen(x), (*NONE, *padding)), widen(y)
    sums = [
        sum(correlate(padded[n, source], spread(y[n, target], stride)) for n in range(len(x)))
        for source, target in links
    ]
    kernels = np.array(sums)[:, :: dilation[0], :: dilation[1]][:, : size[0], : size[1]]
    return kernels[:, ::-1, ::-1] if flip else kernels


def two(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@st.composite
def geometries(draw):
    """The image's size, the kernel's, and the options."""
    steps = st.just((1, 1)) | two(1, 3)
    size, dilation = draw(two(1, 6)), draw(steps)
    padding = draw(two(0, 3)), draw(two(0, 3))
    least = [max((size[a] - 1) * dilation[a] + 1 - sum(padding[a]), 1) for a in range(2)]
    image = tuple(side + draw(st.integers(0, 20)) for side in least)
    options = {"stride": draw(steps), "padding": padding, "dilation": dilation}
    return image, size, {**options, "flip": draw(st.booleans())}


def check_both(x, w, links, options, dtype="float32", **wiring):
    """`x` and `w` are pairs."""
    size = w.host.shape[-2:]
    expected = convolve(x.host, w.host.reshape(-1, *size), links, **options)
    rng = np.random.default_rng(0)
    bias = random_values(rng, expected.shape[1], dtype)
    found = hk.conv2d(x.device, w.device, to_device(bias, dtype), **options, **wiring)
    assert_near(found, expected + bias[:, None, None], dtype)

    y = random_values(rng, expected.shape, dtype)
    found = hk.conv2d_weight_gradient(x.device, to_device(y, dtype), size, **options, **wiring)
    assert_near(found, gradient_of(x.host, y, size, links, **options).reshape(w.host.shape), dtype)


def assert_near(found, expected, dtype):
    if expected.dtype.kind == "i":
        assert_same(found, expected.astype(dtype))
    else:
        ulps = 1 if "16" in dtype else 16  # 16-bit floats are summed in float32
        assert_close(found, expected, dtype, ulps=ulps, scale=np.abs(expected).max() + 10)


def plain(dtype, *shapes):
    rng = np.random.default_rng(1)
    return [strided_pair(random_values(rng, shape, dtype), dtype) for shape in shapes]


@given(st.data(), geometries(), st.integers(1, 3), two(1, 2), st.sampled_from([1, 2, 5]))
def test_few_planes(data, geometry, groups, counts, outputs):
    (image, size, options), (images, inputs) = geometry, counts
    x = data.draw(pairs(shape=(images, groups * inputs, *image)))
    w = data.draw(pairs(shape=(groups * outputs, inputs, *size)))
    check_both(x, w, links_of(groups * inputs, groups * outputs, groups), options, groups=groups)


@settings(max_examples=8)
@given(geometries(), st.integers(1, 2))
def test_many_planes(geometry, groups):
    image, size, options = geometry
    inputs = -(-16 // (size[0] * size[1]))
    x, w = plain("float32", (2, groups * inputs, *image), (groups * 33, inputs, *size))
    check_both(x, w, links_of(groups * inputs, groups * 33, groups), options, groups=groups)


@settings(max_examples=15)
@given(geometries(), st.lists(two(0, 3), min_size=1, max_size=7))
def test_connection_table(geometry, links):
    image, size, options = geometry
    x, w = plain("float32", (2, 4, *image), (len(links), *size))
    check_both(x, w, links, options, connections=links)


@pytest.mark.parametrize(
    ("dtype", "outputs"),
    [("float16", 32), *((d, 1) for d in ("bfloat16", "float64", "complex64", "int8", "uint64"))],
)
def test_dtypes(dtype, outputs):
    x, w = plain(dtype, (2, 2, 5, 9), (outputs, 2, 3, 3))
    check_both(x, w, links_of(2, outputs, 1), {}, dtype)


@pytest.mark.parametrize(("images", "rows", "columns"), [(5, 10, 10), (2, 13, 30), (2, 2, 251)])
def test_a_few_long_sums(images, rows, columns):
    """The CPU device splits their patches into bands by images, by rows and by columns."""
    x, w = plain("float64", (images, 1, rows + 63, columns + 64), (1, 1, 64, 65))
    assert_near(hk.conv2d(x.device, w.device), convolve(x.host, w.host[0], [(0, 0)]), "float64")


def test_the_gradient_adds_up_its_bands():
    x, y = plain("float64", (1, 1, 80, 80), (1, 16, 17, 17))
    expected = gradient_of(x.host, y.host, (64, 64), links_of(1, 16, 1))[:, None]
    assert_near(hk.conv2d_weight_gradient(x.device, y.device, 64), expected, "float64")


@pytest.mark.parametrize("mode", ["valid", "same", "full"])
@pytest.mark.parametrize("size", [(3, 5), (2, 4)])
def test_plain_images_match_scipy(mode, size):
    x, w = plain("float32", (2, 11, 13), size)
    for flip, reference in (True, signal.convolve2d), (False, signal.correlate2d):
        expected = np.array([reference(widen(image), w.host, mode) for image in x.host])
        assert_near(hk.conv2d(x.device, w.device, padding=mode, flip=flip), expected, "float32")
    y = hk.conv2d(x.host[0], w.device, padding=mode)
    gradient = hk.conv2d_weight_gradient(x.host[0], y, size, padding=mode).numpy()
    assert np.sum(gradient * w.host) == pytest.approx(np.sum(y.numpy() ** 2), rel=1e-5)


def test_an_infinity_reaches_only_the_outputs_that_read_it():
    x = np.ones((13, 5), "float32")
    x[9, 2] = np.inf
    w, y = np.ones((5, 2), "float32"), np.ones((9, 4), "float32")
    assert_same(hk.conv2d(x, w), correlate(x, w))
    assert_same(hk.conv2d_weight_gradient(x, y, (5, 2)), correlate(x, y))


def test_out_may_be_the_image():
    x, w = plain("float32", (40, 50), (3, 3))
    assert hk.conv2d(x.device, w.device, padding=1, out=x.device) is x.device
    assert_near(x.device, signal.correlate2d(widen(x.host), w.host, "same"), "float32")


def test_promotion_and_empty_arrays():
    ones = np.ones((2, 2), "float32")
    assert_same(hk.conv2d(np.full((2, 2), 200, "uint8"), ones), np.float32([[800]]))
    x, w = hk.ones((0, 2, 5, 5), "float32"), hk.ones((3, 2, 2, 2), "float32")
    y = hk.conv2d(x, w)
    assert y.shape == (0, 3, 4, 4)
    assert_same(hk.conv2d_weight_gradient(x, y, 2), np.zeros(w.shape, "float32"))
    x, w = hk.ones((0, 2, 2), "float32"), hk.ones((1, 0, 2, 2), "float32")
    assert_same(hk.conv2d(x, w, np.float32([7])), np.float32([[[7]]]))


@pytest.mark.parametrize(
    ("x", "w", "options", "error", "words"),
    [
        ((5,), (2, 2), {}, ValueError, "must end in"),
        ((5, 5), (1, 1, 2, 2), {}, ValueError, "planes, rows"),
        ((1, 5, 5), (1, 2, 2), {}, ValueError, "w must have the shape"),
        ((5, 5), (), {}, ValueError, "must end in"),
        ((5, 5), (0, 2), {}, ValueError, "side of the kernel"),
        ((5, 5), (2, 3), {"dilation": 3}, ValueError, "spans 7 columns"),
        ((3, 5, 5), (1, 2, 2, 2), {}, ValueError, "kernels for 2"),
        ((4, 5, 5), (3, 2, 2, 2), {"groups": 2}, ValueError, "must divide"),
        ((5, 5), (2, 2), {"stride": 0}, ValueError, "stride"),
        ((5, 5), (2, 2), {"stride": (1, 1, 1)}, ValueError, "one value or two"),
        ((5, 5), (2, 2), {"stride": 1.5}, TypeError, "integer"),
        ((5, 5), (2, 2), {"padding": -1}, ValueError, "padding"),
        ((5, 5), (2, 2), {"padding": 2**30}, ValueError, "padded image"),
        ((5, 5), (2, 2), {"padding": "wrap"}, ValueError, "'same'"),
        ((5, 5), (2, 2), {"bias": [1, 2]}, ValueError, "bias"),
        ((2, 5, 5), (1, 2, 2), {"connections": [(2, 0)]}, IndexError, "plane 2"),
        ((2, 5, 5), (1, 2, 2), {"connections": [(0, -1)]}, ValueError, "output plane"),
        ((2, 5, 5), (2, 2, 2), {"connections": [(0, 0)]}, ValueError, "one 2-d kernel"),
        ((2, 5, 5), (1, 2, 2), {"connections": [0, 0]}, ValueError, "pairs"),
    ],
)
def test_errors(x, w, options, error, words):
    with pytest.raises(error, match=words):
        hk.conv2d(hk.zeros(x), hk.zeros(w), **options)


def test_errors_of_dtype_and_gradient():
    with pytest.raises(TypeError, match="astype"):
        hk.conv2d(hk.zeros((2, 2), bool), hk.zeros((2, 2), bool))
    with pytest.raises(ValueError, match=r"gives \(4, 4\)"):
        hk.conv2d_weight_gradient(hk.zeros((5, 5)), hk.zeros((3, 3)), 2)
