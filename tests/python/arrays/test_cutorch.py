"""Runs each expression of docs/cutorch.md, and compares it with NumPy or SciPy."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import linalg, signal, special, stats

import hotkiln as hk

PAGE = (Path(__file__).parents[3] / "docs" / "cutorch.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| (.*?) \| (`.*?) \|", PAGE, re.MULTILINE)
EXPRESSIONS = [text for _, cell in ROWS for text in re.findall(r"`(.*?)`", cell)]

CUTORCH = """
fill zero zeros zerosLike ones onesLike eye arange range linspace logspace reshape numel cat
catArray nonzero tril triu diag trace exp log log1p sqrt rsqrt cinv sigmoid lgamma sin cos tan asin
acos atan sinh cosh tanh ceil floor trunc round frac neg abs sign clamp pow tpow cpow atan2 lerp
cadd csub cmul cdiv cfmod cremainder cmax cmin cmaxValue cminValue cbitand cbitor cbitxor clshift
crshift addcmul addcdiv cross add sub mul div fmod remainder lshift rshift bitand bitor bitxor equal
ltValue gtValue leValue geValue eqValue neValue ltValueT ltTensor gtTensor leTensor geTensor
eqTensor neTensor ltTensorT sum prod mean sumall prodall meanall min max minall maxall var std
varall stdall norm normall dist renorm median medianall logicalall logicalany cumsum cumprod dot
addmv addmm addr baddbmm addbmm btrifact btrisolve sort sortKeyValueInplace topk mode indexSelect
indexCopy indexAdd indexFill calculateAdvancedIndexingOffsets gather scatter scatterFill scatterAdd
maskedFill maskedCopy maskedSelect uniform rand normal randn normal_means normal_stddevs
normal_means_stddevs logNormal exponential cauchy geometric bernoulli multinomial
multinomialAliasSetup multinomialAliasDraw seed seedAll manualSeed manualSeedAll initialSeed
getRNGState setRNGState conv2Dmv conv2Dmm conv2Dmap conv2DRevger conv2DRevgerm copy
copyIgnoringOverlaps copyFloat copyCudaFloat copyCuda copyCPU copyAsyncCPU copyAsyncCuda
THCFloat2Half THCHalf2Float narrow select transpose unfold squeeze unsqueeze1d view expand clone
contiguous resize
"""

SCALARS = {"s": 0.25, "a": 0.5, "b": 2.0, "n": 3, "d": 1, "size": 4000}


def host_arrays():
    rng = np.random.default_rng(0)
    shapes = {"y": (4, 4), "t": (4, 4), "u": 4, "v": 4, "xs": (2, 4, 4), "ys": (2, 4, 4)}
    shapes |= {"images": (2, 2, 6, 6), "w": (2, 2, 3, 3), "errors": (2, 2, 4, 4), "means": 4000}
    return {name: rng.normal(0, 2, shape) for name, shape in shapes.items()} | {
        "x": rng.uniform(0.1, 0.9, (4, 4)),
        "i": np.array([[3, 1, 1, 0], [2, 3, 0, 3], [0, 0, 0, 1], [1, 2, 3, 2]]),
        "j": rng.permuted(np.tile(np.arange(4), (4, 1)), axis=1),
        "rows": np.array([2, 0, 3]),
        "mask": rng.random((4, 4)) < 0.5,
        "deviations": rng.uniform(0.1, 5, 4000),
    }


def correlate(images, w):
    if images.ndim == 4:
        return np.array([correlate(image, w) for image in images])
    return np.array([signal.correlate(images, kernels, "valid")[0] for kernels in w])


def conv2d(images, w, connections=None):
    if connections is None:
        return correlate(images, w)
    dense = np.zeros((2, 2, 3, 3))
    dense[tuple(np.transpose(connections)[::-1])] = w
    return correlate(images, dense)


def weight_gradient(images, errors, _):
    images, errors = (x.reshape(-1, *x.shape[-3:]).swapaxes(0, 1) for x in (images, errors))
    return correlate(images, errors).swapaxes(0, 1)


def ranked(x, order, axis):
    return np.take_along_axis(x.ravel() if axis is None else x, order, axis or 0), order


def kthvalue(x, k, axis):
    return tuple(part[..., k - 1] for part in ranked(x, np.argsort(x, axis), axis))


def mode_with_indices(x, axis):
    values = stats.mode(x, axis).mode
    return values, np.argmax(x == values[:, None], axis)


def lu_factor(stack):
    return tuple(map(np.array, zip(*map(linalg.lu_factor, stack), strict=True)))


def spread(function):
    return lambda x, axis=None, *, correction: function(x, axis, ddof=correction)


# NumPy, with the table's other names. Some of them NumPy 2 has, but not NumPy 1.26.
REFERENCE = SimpleNamespace(
    **vars(np)
    | {name: getattr(np, "arc" + name[1:]) for name in ("asin", "acos", "atan", "atan2")}
    | {
        "concat": np.concatenate,
        "rsqrt": lambda x: x**-0.5,
        "sigmoid": special.expit,
        "lgamma": special.gammaln,
        "frac": lambda x: np.modf(x)[0],
        "lerp": lambda x, y, s: x + s * (y - x),
        "addcmul": lambda t, x, y, s: t + s * x * y,
        "addcdiv": lambda t, x, y, s: t + s * x / y,
        "var": spread(np.var),
        "std": spread(np.std),
        "dist": lambda x, y, p: np.linalg.norm((x - y).ravel(), p),
        "renorm": lambda x, p, axis, cap: x * np.minimum(1, cap / np.linalg.norm(x, p, 1 - axis)),
        "min_with_indices": lambda x, axis: (x.min(axis), x.argmin(axis)),
        "max_with_indices": lambda x, axis: (x.max(axis), x.argmax(axis)),
        "kthvalue": kthvalue,
        "mode_with_indices": mode_with_indices,
        "cumulative_sum": np.cumsum,
        "cumulative_prod": np.cumprod,
        "sort_with_indices": lambda x, axis: ranked(x, np.argsort(x, axis), axis),
        "sort_by_key": lambda x, y, axis: [ranked(z, np.argsort(x, axis), axis)[0] for z in (x, y)],
        "topk": lambda x, k, axis: ranked(x, np.argsort(-x, axis)[:, :k], axis),
        "add_at": np.add.at,
        "add_along_axis": lambda t, j, x, _: np.add.at(t, (np.arange(4)[:, None], j), x),
        "addmm": lambda t, x, y, beta, alpha: beta * t + alpha * x @ y,
        "addr": lambda t, u, v, beta, alpha: beta * t + alpha * np.outer(u, v),
        "addbmm": lambda t, x, y, beta, alpha: beta * t + alpha * (x @ y).sum(0),
        "conv2d": conv2d,
        "conv2d_weight_gradient": weight_gradient,
        "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
        "reshape": lambda x, shape, copy: x.reshape(shape),
        "linalg": SimpleNamespace(
            cross=np.cross,
            vector_norm=lambda x, ord, axis=None: np.sum(abs(x) ** ord, axis) ** (1 / ord),
            lu_factor=lu_factor,
            lu_solve=lambda lu, b: np.array([*map(linalg.lu_solve, zip(*lu, strict=True), b)]),
        ),
    }
)

# These move a generator and draw nothing: test_random.py has what they must do.
STATES = {
    "hk.random.default_rng()": lambda result, _: result.state["calls"] == 0,
    'hk.random.default_rng(n).state["seed"]': lambda result, _: result == 3,
    "rng.state": lambda result, _: result["seed"] == 0,
    "rng.state = state": lambda _, names: names["rng"].state == names["state"],
}


def run(text, names):
    """The value of an expression, or `t` after a statement."""
    try:
        code = compile(text, "cutorch.md", "eval")
    except SyntaxError:
        code = compile(text, "cutorch.md", "exec")
    result = eval(code, names)
    return names["t"] if result is None else result


def on_device():
    arrays = {name: hk.asarray(values) for name, values in host_arrays().items()}
    state = hk.random.default_rng(9).state
    others = {"hk": hk, "rng": hk.random.default_rng(0), "state": state, "host": np.eye(2)}
    return SCALARS | arrays | others


def test_the_table_has_every_name():
    assert {name for names, _ in ROWS for name in names.split(", ")} == set(CUTORCH.split())


@pytest.mark.parametrize("text", [text for text in EXPRESSIONS if "rng" not in text])
def test_expression(text):
    found = run(text, on_device())
    names = SCALARS | host_arrays() | {"hk": REFERENCE, "host": np.eye(2)}
    expected = run(text.replace(".numpy()", ""), names)
    parts = zip(found, expected, strict=True) if isinstance(found, tuple) else [(found, expected)]
    for ours, theirs in ((np.asarray(ours), np.asarray(theirs)) for ours, theirs in parts):
        assert (ours.shape, ours.dtype.kind) == (theirs.shape, theirs.dtype.kind)
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-14)


class NumpyGenerator(np.random.Generator):
    def bernoulli(self, p, size):
        return self.binomial(1, p, size)

    def choice(self, population, size, p):
        return np.array([np.random.Generator.choice(self, population, size, p=row) for row in p])


@pytest.mark.parametrize("text", [text for text in EXPRESSIONS if "rng" in text])
def test_random_expression(text):
    names = on_device()
    found = run(text, names)
    if text in STATES:
        assert STATES[text](found, names)
        return
    arrays = host_arrays()
    expected = run(text, SCALARS | arrays | {"rng": NumpyGenerator(np.random.PCG64(0))})
    assert found.shape == expected.shape
    centre = arrays["means"] if "means" in text else 0
    for ours, theirs in zip(*np.atleast_2d(found.numpy() - centre, expected - centre), strict=True):
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > 1e-3
