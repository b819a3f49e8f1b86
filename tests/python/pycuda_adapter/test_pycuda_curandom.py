"""The generators, against their distributions, SciPy's Sobol points and cuRAND's own states."""

import numpy as np
import pytest
from scipy import stats

from hotkiln.pycuda import curandom, driver, gpuarray
from hotkiln.pycuda.compiler import SourceModule


@pytest.fixture(autouse=True)
def few_generators(monkeypatch):
    monkeypatch.setattr("hotkiln.pycuda._generators.Generator.generators_per_block", 2)


def seeded(**keywords):
    return curandom.XORWOWRandomNumberGenerator(
        lambda n: gpuarray.to_gpu(np.full(n, 5, np.int32)), **keywords
    )


def sobol(kind, **keywords):
    try:
        return kind(**keywords)
    except driver.RuntimeError as error:
        if "libcurand" not in str(error):
            raise
        pytest.skip("libcurand is not installed")


def count_of(generator):
    return generator.block_count * generator.generators_per_block


def test_rand_follows_numpys_seed():
    draws = []
    for seed in (1, 1, 2):
        np.random.seed(seed)
        draws.append(curandom.rand(50000).get())
    assert draws[0].tolist() == draws[1].tolist() != draws[2].tolist()
    assert stats.kstest(draws[0], "uniform").pvalue > 0.001


@pytest.mark.parametrize(
    "make", [seeded, lambda: sobol(curandom.ScrambledSobol64RandomNumberGenerator)]
)
def test_distributions(make):
    generator = make()
    logs = np.log(generator.gen_log_normal(1001, np.float32, 2, 3).get())
    assert stats.kstest(logs, stats.norm(2, 3).cdf).pvalue > 0.001
    means = np.repeat([0.0, 4, 1000], 700)
    generator.fill_poisson(counts := gpuarray.to_gpu(means))
    none, few, many = counts.get().reshape(3, -1)
    assert not none.any()
    for drawn, mean in [(few, 4), (many, 1000)]:
        assert abs(drawn.mean() - mean) < 4 * np.sqrt(mean / 700)
        assert drawn.var() == pytest.approx(mean, rel=0.25)


def test_skipping_is_as_drawing():
    drawn, skipped = seeded(), seeded()
    first = drawn.gen_uniform(3 * count_of(drawn), np.float32).get()
    skipped.call_skip_ahead(3)
    values = [
        g.gen_uniform(9, np.float32).get().tolist() for g in (drawn, skipped, seeded(offset=3))
    ]
    assert values[0] == values[1] == values[2] != first[:9].tolist()


def test_sobol_points_are_scipys():
    generator = sobol(curandom.Sobol32RandomNumberGenerator, offset=1)
    count = count_of(generator)
    generator.call_skip_ahead(2)
    points = [generator.gen_uniform((rows, count), np.uint32).get() for rows in (6, 7)]
    expected = stats.qmc.Sobol(count, scramble=False).random(16)[3:]
    np.testing.assert_array_equal(np.vstack(points) / 2**32, expected)


def test_kernels_get_curands_states():
    source = """
        #include <curand_kernel.h>
        __global__ void draw(curandStateXORWOW *states, unsigned *out) {
            curandStateXORWOW own;
            curand_init(5, threadIdx.x, 7, &own);
            out[2 * threadIdx.x] = curand(&own);
            out[2 * threadIdx.x + 1] = curand(states + threadIdx.x);
        }"""
    generator, out = seeded(offset=3), np.zeros((2, 2), np.uint32)
    generator.call_skip_ahead(4)
    draw = SourceModule(source, no_extern_c=True).get_function("draw")
    draw(generator.state, driver.Out(out), block=(2, 1, 1))
    assert out[0, 0] == out[0, 1] != out[1, 0] == out[1, 1]


def test_bad_input():
    with pytest.raises(TypeError, match="GPUArray of integers"):
        curandom.XORWOWRandomNumberGenerator(lambda n: np.zeros(n, np.int32))
    with pytest.raises(ValueError, match="1 elements"):
        seeded().call_skip_ahead_array(gpuarray.zeros(1, np.int32))
    with pytest.raises(NotImplementedError, match="int32"):
        seeded().gen_normal(4, np.int32)
