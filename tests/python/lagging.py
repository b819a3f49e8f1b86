"""Work that is still unfinished when the next call is made, so that a missing wait shows.

A GPU spins for about 0.1 s. The CPU device needs no help: it runs a stream only when it must.
"""

import functools

import hotkiln as hk

SOURCE = """
// A jump of the clock counts for little: a preempted block may resume under another counter.
__device__ void spin(long long cycles) {
    for (long long last = clock64(); cycles > 0;) {
        const long long now = clock64();
        cycles -= min(max(now - last, 1ll), 100000ll);
        last = now;
    }
}
__global__ void fill(float *out, float value, long long cycles) {
    spin(cycles);
    out[threadIdx.x] = value;
}
__global__ void copy(const volatile float *in, float *out, long long cycles) {
    spin(cycles);
    out[threadIdx.x] = in[threadIdx.x];
}
"""
SIZE = 64


@functools.cache
def _module():
    return hk.Module(SOURCE)


def _launch(name, *args, late, stream):
    cycles = 200_000_000 if late and hk.Device().kind == "gpu" else 0
    _module()[name](*args, cycles, grid=1, block=SIZE, stream=stream)


def fill(out, value, *, late=True, stream=None):
    _launch("fill", out, value, late=late, stream=stream)


def copy(source, out, *, late=True, stream=None):
    _launch("copy", source, out, late=late, stream=stream)


def twice(scenario):
    """Runs `scenario(value)` twice, since a first allocation or compile can wait by accident."""
    scenario(3.0)
    scenario(7.0)
