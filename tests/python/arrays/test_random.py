"""The generator: its bits, its transforms, its state and its errors."""

import copy
import hashlib
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from array_cases import assert_close, assert_same, pairs, shapes, strided_pair, to_host
from hypothesis import given
from hypothesis import strategies as st
from philox_reference import philox, words

import hotkiln as hk
from hotkiln.random import default_rng

# Random123's known answers: counter, key, result.
KNOWN_ANSWERS = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]

RAMP = np.arange(1, 101) / 5050
DRAWS = {
    "random32": lambda rng, n: rng.random(n, "float32"),
    "random16": lambda rng, n: rng.random(n, "float16"),
    "uniform": lambda rng, n: rng.uniform(-1.1, 3.3, n),
    "normal32": lambda rng, n: rng.normal(0.1, 0.3, n, dtype="float32"),
    "normal": lambda rng, n: rng.normal(0.1, 0.3, n),
    "lognormal32": lambda rng, n: rng.lognormal(0.1, 40, n, dtype="float32"),
    "lognormal": lambda rng, n: rng.lognormal(0.1, 300, n),
    "exponential32": lambda rng, n: rng.exponential(0.3, n, dtype="float32"),
    "exponential": lambda rng, n: rng.exponential(0.3, n),
    "cauchy32": lambda rng, n: rng.standard_cauchy(n, dtype="float32"),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "bernoulli": lambda rng, n: rng.bernoulli(0.3, n),
    "geometric": lambda rng, n: rng.geometric(1e-3, n),
    "binomial": lambda rng, n: rng.binomial([[9], [40], [10**12]], 0.7, (3, n)),
    "integers32": lambda rng, n: rng.integers(3 << 30, size=n, dtype="uint32"),
    "integers": lambda rng, n: rng.integers(-(2**62), 2**63, n),
    "choice": lambda rng, n: rng.choice(100, n, p=RAMP),
    "weighted order": lambda rng, n: rng.choice(100, 60, False, np.tile(RAMP, (n // 100, 1))),
    "few": lambda rng, n: rng.choice(40 * n, n, replace=False),
    "permutation": lambda rng, n: rng.permutation(n),
}

# Users' results depend on these. A change to one is a fault.
DIGESTS = {
    "random32": "8cffa8c6199336b5",
    "random16": "cc5bbef7554f1601",
    "uniform": "845d9589e2e843fd",
    "normal32": "38fa6fe6ae701043",
    "normal": "abf39623a880bf4a",
    "lognormal32": "83e67154ce8402f0",
    "lognormal": "e5e19dc777f9f2fe",
    "exponential32": "1bb87588a9c3bcbc",
    "exponential": "4490bccff24372f4",
    "cauchy32": "b2603fd2280efc7a",
    "cauchy": "e5395ba6cec7ff2c",
    "bernoulli": "81f49c50978885d1",
    "geometric": "cf80d0e4917df023",
    "binomial": "91929590a946cab5",
    "integers32": "50083d013b23f304",
    "integers": "ed0a97baf700f131",
    "choice": "aa06e595e68490fc",
    "weighted order": "e2a8b53d236ef1a1",
    "few": "94e6fa39d127e388",
    "permutation": "3a3f74d127e7ced7",
}


def digest(array):
    return hashlib.sha256(array.numpy().tobytes()).hexdigest()[:16]


@pytest.mark.parametrize(("counter", "key", "answer"), KNOWN_ANSWERS)
def test_the_reference_gives_the_published_answers(counter, key, answer):
    assert philox([counter], key).tolist() == [answer]


@given(
    st.integers(0, 2**64 - 1),
    st.integers(0, 2**64 - 2),
    st.integers(1, 3000),
    st.sampled_from(["uint32", "uint64"]),
)
def test_bits_are_those_of_philox(seed, call, count, dtype):
    rng = default_rng(seed)
    rng.state = {**rng.state, "calls": call}
    for number in call, call + 1:
        drawn = rng.integers(np.iinfo(dtype).max + 1, size=count, dtype=dtype)
        assert_same(drawn, words(seed, number, count, dtype))


def test_a_thread_that_loops_gives_the_same_bits(device):
    count = device.multiprocessors * 64 * 256 * 2 + 1001
    drawn = default_rng(3).integers(2**64, size=count, dtype="uint64").numpy()
    first = count // 2 - 600
    np.testing.assert_array_equal(drawn[2 * first :], words(3, 0, count - 2 * first, "u8", first))


@pytest.mark.parametrize("name", DRAWS)
def test_the_stream_is_the_released_one(name):
    assert digest(DRAWS[name](default_rng(2024), 1001)) == DIGESTS[name]


@pytest.mark.gpu
@pytest.mark.parametrize("name", DRAWS)
def test_the_cpu_device_gives_the_same_bits(name):
    on_gpu = DRAWS[name](default_rng(7), 100_003)
    with hk.Device("cpu"):
        on_cpu = DRAWS[name](default_rng(7), 100_003)
    assert (on_gpu.device.kind, on_cpu.device.kind) == ("gpu", "cpu")
    assert digest(on_gpu) == digest(on_cpu)


@pytest.mark.parametrize(("dtype", "bits"), [("float32", 32), ("float64", 64)])
def test_transforms_are_accurate(dtype, bits):
    count, wide = 20_000, np.longdouble
    raw = words(5, 0, count, f"uint{bits}")
    half_turn = 4 * np.arctan(wide(1))
    quarter = (raw & 3).astype(int)
    small = (raw >> 2 << 2 | 2).view(f"int{bits}").astype(wide) * half_turn / 2 ** (bits + 1)
    circle = (np.cos(small) + 1j * np.sin(small)) * np.array([1, 1j, -1, -1j])[quarter]
    exponential = -np.log((raw.astype(wide) + 0.5).astype(dtype).astype(wide) / 2.0**bits)
    points = np.sqrt(2 * exponential[0::2]) * circle[1::2]
    normal = np.stack([points.real, points.imag], 1).ravel()

    def close(drawn, expected, **tolerance):
        assert_close(drawn, expected.astype(float), dtype, **tolerance)

    close(default_rng(5).standard_exponential(count, dtype), exponential, scale=0.25)
    close(default_rng(5).standard_normal(count, dtype), normal, scale=4)
    close(default_rng(5).standard_cauchy(count, dtype=dtype), circle.imag / circle.real, ulps=5)
    sigma = 40 if bits == 32 else 300  # reaches overflow and the subnormals
    logarithms = default_rng(5).normal(0, sigma, count, dtype=dtype).numpy().astype(wide)
    with np.errstate(over="ignore"):
        close(default_rng(5).lognormal(0, sigma, count, dtype=dtype), np.exp(logarithms), ulps=2)


@given(st.data(), shapes())
def test_array_parameters_broadcast(data, shape):
    loc = data.draw(pairs(st.sampled_from(["float32", "float64", "int16"]), shape))
    scale = np.arange(shape[-1]) / 2 if shape else np.float32(3)
    standard = default_rng(1).standard_normal((2, *shape)).numpy()
    expected = loc.host + scale * standard
    assert_close(default_rng(1).normal(loc.device, scale, (2, *shape)), expected, scale=100)
    assert_close(default_rng(1).normal(loc.device, scale), expected[0], scale=100)


def test_array_bounds_of_integers():
    low, high = np.array([[-128], [0], [126]]), np.array([127, 128], "uint64")
    drawn = default_rng(0).integers(low, high, (3000, 3, 2), "int8").numpy()
    np.testing.assert_array_equal(drawn.min(0), np.broadcast_to(low, (3, 2)))
    np.testing.assert_array_equal(drawn.max(0), np.broadcast_to(high - 1, (3, 2)))


def test_shapes_and_dtypes():
    rng = default_rng(0)
    for drawn, dtype, shape in [
        (rng.random(), "float64", ()),
        (rng.random((2, 0)), "float64", (2, 0)),
        (rng.integers(0, size=0), "int64", (0,)),
        (rng.integers(2, size=3, dtype=bool), "bool", (3,)),
        (rng.bernoulli(size=[1, 2]), "bool", (1, 2)),
        (rng.binomial(3, [0.5, 1]), "int64", (2,)),
        (rng.choice(5), "int64", ()),
        (rng.choice(0, 0), "int64", (0,)),
        (rng.choice(10**15, 0, replace=False), "int64", (0,)),
        (rng.choice(2, (3, 4), p=np.full((5, 2), 0.5)), "int64", (5, 3, 4)),
        (rng.choice(np.ones((2, 5, 3), "f4"), (4, 6), axis=1), "float32", (2, 4, 6, 3)),
        (rng.permutation(0), "int64", (0,)),
    ]:
        assert (drawn.dtype, drawn.shape) == (dtype, shape)


@pytest.mark.parametrize("layout", [{"margins": [1]}, {"steps": [-2]}])
def test_out_gets_the_same_values(layout):
    out = strided_pair(np.zeros(37, "float32"), **layout).device
    assert default_rng(4).random(out=out) is out
    assert_same(out, default_rng(4).random(50, "float32").numpy()[:37])


def test_out_may_be_a_parameter():
    host = np.arange(1000.0)
    x = hk.asarray(host)
    default_rng(0).normal(hk.flip(x), 0, out=x)
    assert_same(x, host[::-1])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_rounding_never_gives_the_upper_bound(dtype):
    drawn = to_host(default_rng(0).random(50_000, dtype))
    assert drawn.min() >= 0
    assert 0.99 < drawn.max() < 1


def test_seeds():
    seeds = [0, 1, 2**64 - 1, 2**64, [1, 2], (2, 1), np.random.SeedSequence(9), None, None]
    assert len({default_rng(seed).state["seed"] for seed in seeds}) == len(seeds)
    assert default_rng(np.int8(5)).state == default_rng(5).state
    assert default_rng([1, 2]).state["seed"] == 15529898885419721899
    rng = default_rng(0)
    assert default_rng(rng) is rng


def test_state_and_copies_continue_the_stream():
    rng = default_rng()
    rng.random(3)
    restored = default_rng(0)
    restored.bit_generator.state = rng.bit_generator.state
    twins = restored, copy.copy(rng), copy.deepcopy(rng), pickle.loads(pickle.dumps(rng))
    expected = rng.random(5).numpy()
    for twin in twins:
        assert_same(twin.random(5), expected)


def test_pickle_formats():
    rng = pickle.loads(Path(__file__).with_name("generator_format_1.pickle").read_bytes())
    assert_same(rng.integers(2**64, size=3, dtype="uint64"), words(2**63 + 5, 2, 3, "uint64"))
    with pytest.raises(ValueError, match="newer hotkiln"):
        rng.__setstate__({**rng.state, "format": 2})


def test_threads_never_share_a_call(device):
    shared, alone = default_rng(8), default_rng(8)

    def draw(rng):
        with device:
            return rng.random().numpy().item()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(draw, [shared] * 200)) == sorted(map(draw, [alone] * 200))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("default_rng(-1)", ValueError, "non-negative"),
        ("default_rng(1.5)", TypeError, "seed must"),
        ("setattr(rng, 'state', np.random.PCG64(0).state)", ValueError, "hotkiln Generator"),
        ("setattr(rng, 'state', {**rng.state, 'calls': -1})", ValueError, "from 0"),
        ("rng.random(-1)", ValueError, "negative"),
        ("rng.random(2.5)", TypeError, "integer"),
        ("rng.random(3, 'int32')", TypeError, "cannot be int32"),
        ("rng.random(3, out=hk.zeros(4))", ValueError, "shape"),
        ("rng.random(3, 'f8', hk.zeros(3, 'f4'))", TypeError, "dtype is float64"),
        ("rng.uniform(2, 1)", ValueError, "above low"),
        ("rng.uniform(0, np.inf)", OverflowError, "finite"),
        ("rng.uniform(0, 1e5, dtype='float16')", OverflowError, "float16"),
        ("rng.normal(0, -1)", ValueError, "negative"),
        ("rng.normal([0, 1], -1)", ValueError, "negative"),
        ("rng.normal(0, [1, -1])", ValueError, "negative"),
        ("rng.normal([0, 1], 1, 3)", ValueError, "loc"),
        ("rng.normal(1j)", TypeError, "real"),
        ("rng.exponential(-1)", ValueError, "negative"),
        ("rng.bernoulli(np.nan)", ValueError, "from 0 to 1"),
        ("rng.geometric(0)", ValueError, "above 0"),
        ("rng.binomial([1, 2], 1.5)", ValueError, "from 0 to 1"),
        ("rng.binomial(-1, 0.5)", ValueError, "n must"),
        ("rng.binomial(300, 0.5, dtype='uint8')", ValueError, "fit in uint8"),
        ("rng.binomial(2.5, 0.5)", TypeError, "integer"),
        ("rng.integers(3, 3)", ValueError, "above low"),
        ("rng.integers(-1, 3, dtype='uint64')", ValueError, "out of bounds"),
        ("rng.integers(128, dtype='int8', endpoint=True)", ValueError, "out of bounds"),
        ("rng.integers([5, 129], dtype='int8')", ValueError, "out of bounds"),
        ("rng.integers(2**70)", ValueError, "out of bounds"),
        ("rng.choice(0)", ValueError, "1 of 0"),
        ("rng.choice(2.5)", ValueError, "integer"),
        ("rng.choice(3, (-1, -1))", ValueError, "negative"),
        ("rng.choice(3, 4, replace=False)", ValueError, "without replacement"),
        ("rng.choice(3, p=[0.5, 0.5])", ValueError, "each of the 3"),
        ("rng.choice(2, p=[0.5, 0.4999])", ValueError, "sum to 1"),
        ("rng.choice(9, p=np.ones(9))", ValueError, "sum to 1"),  # wraps around to exactly 1
        ("rng.choice(2, p=[1.5, -0.5])", ValueError, "from 0 to 1"),
        ("rng.choice(3, 3, False, [0.5, 0, 0.5])", ValueError, "fewer non-zero"),
        ("rng.permutation(np.ones(3), axis=1)", IndexError, "axis"),
        ("rng.shuffle(np.ones(3))", TypeError, "device array"),
    ],
)
def test_errors(call, error, words):
    with pytest.raises(error, match=words):
        eval(call, globals(), {"rng": default_rng(0)})
