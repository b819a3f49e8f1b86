"""Timing by events."""

import numpy as np
import pytest

import hotkiln as hk

SPIN = """
__global__ void spin(float *x, int rounds) {
    float value = *x;
    for (int i = 0; i < rounds; i++) value = value * 0.5f + 1;
    *x = value;
}"""


def test_runs_are_counted_and_each_has_its_setup():
    calls = []
    timing = hk.benchmark(
        lambda: calls.append("work"), setup=lambda: calls.append("setup"), warmup=2, repeat=3
    )
    assert calls == ["setup", "work"] * 5
    assert len(timing.times_ms) == 3
    assert len(hk.benchmark(lambda: None).times_ms) in range(3, 101)


def test_statistics():
    timing = hk.Timing(times_ms=(0.002, 1500.0, 0.25))
    assert (timing.min_ms, timing.median_ms, timing.max_ms) == (0.002, 0.25, 1500)
    assert repr(timing) == "<hotkiln.Timing 250 us: the median of 3, 2 us to 1.5 s>"


def test_the_time_is_the_works_and_not_the_setups():
    spin, x = hk.Module(SPIN)["spin"], hk.zeros(1, "float32")

    def long():
        spin(x, 1_000_000, grid=1, block=1)

    with hk.Stream():
        around = hk.benchmark(long, warmup=1, repeat=3)
        beside = hk.benchmark(lambda: None, setup=long, warmup=0, repeat=3)
    assert beside.min_ms < around.min_ms


def test_a_cold_cache_takes_a_buffer_larger_than_l2_and_gives_it_back(device):
    x = hk.asarray(np.arange(4))
    before, during = device.memory_stats().pool_used, []
    hk.benchmark(lambda: during.append(device.memory_stats().pool_used), cold_l2=True, repeat=1)
    assert min(during) - before > device.l2_cache_size > 0
    assert device.memory_stats().pool_used <= before
    assert x.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("work", "keywords", "error", "words"),
    [
        (None, {}, TypeError, "lambda"),
        (list, {"repeat": 0}, ValueError, "repeat must be from 1"),
        (list, {"repeat": 10**9}, ValueError, "to 100000"),
        (list, {"warmup": 1.5}, TypeError, "warmup must be an integer"),
        (list, {"setup": 3}, TypeError, "setup must be a function"),
    ],
)
def test_refusals(work, keywords, error, words):
    with pytest.raises(error, match=words):
        hk.benchmark(work, **keywords)
