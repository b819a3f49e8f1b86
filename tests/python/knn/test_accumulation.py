"""The allowance for the tensor cores' truncation, against sums made to lose the most."""

from pathlib import Path

import numpy as np
import pytest

import hotkiln as hk

KERNEL_SOURCES = Path(__file__).parents[3] / "kernel_src"

SOURCE = """
#include "lib/mma.cuh"
#include "ml/common/allowances.cuh"

// Each block is one warp, and multiplies its 16 rows of `a` by its 8 rows of `b`.
__global__ void multiply(const unsigned *a, const unsigned *b, float *sums, int features,
                         bool as_sm75, double *allowance) {
    const int words = features / 2, row = threadIdx.x / 4, part = threadIdx.x % 4;
    a += (16 * blockIdx.x + row) * words + part;
    b += (8 * blockIdx.x + row) * words + part;
    sums += (16 * blockIdx.x + row) * 8 + 2 * part;
    float sum[4] = {sums[0], sums[1], sums[64], sums[65]};
    for (int at = 0; at < words; at += 8) {
        const unsigned left[4] = {a[at], a[8 * words + at], a[at + 4], a[8 * words + at + 4]};
        if (as_sm75) {
            hk::Mma<hk::f16>::accumulate_half(sum, left[0], left[1], b[at]);
            hk::Mma<hk::f16>::accumulate_half(sum, left[2], left[3], b[at + 4]);
        } else {
            hk::Mma<hk::f16>::accumulate(sum, left, b[at], b[at + 4]);
        }
    }
    for (int i = 0; i < 4; i++) sums[i / 2 * 64 + i % 2] = sum[i];
    *allowance = hk::accumulation_allowance(features);
}
"""

GROUP_SOURCE = """
#include "lib/group_mma.cuh"
#include "lib/slab_copy.cuh"
#include "ml/common/allowances.cuh"

using namespace hk;

// The same by a group of warps, with the rows repeated to 64 of each.
__global__ void multiply(const uint4 *a, const uint4 *b, float *sums, int features, bool,
                         double *allowance) {
    __shared__ __align__(256) uint4 left[128], right[128];
    const int chunks = features / 8, row = threadIdx.x / 2, chunk = threadIdx.x % 2;
    sums += (16 * blockIdx.x + threadIdx.x % 32 / 4) * 8 + threadIdx.x % 4 * 2;
    float sum[1][8][4] = {{{sums[0], sums[1], sums[64], sums[65]}}};
    for (int at = chunk; at < chunks; at += 2) {
        left[swizzled<32>(row, chunk) / 16] = a[(16 * blockIdx.x + row % 16) * chunks + at];
        right[swizzled<32>(row, chunk) / 16] = b[(8 * blockIdx.x + row % 8) * chunks + at];
        publish_to_products();
        __syncthreads();
        pin(sum);
        open_product_group();
        start_group_product<f16>(sum[0], Operand<32>(__cvta_generic_to_shared(left)),
                                 Operand<32>(__cvta_generic_to_shared(right)));
        close_product_group();
        await_product_groups<0>();
        pin(sum);
        __syncthreads();
    }
    for (int i = 0; i < 4 && threadIdx.x < 32; i++) sums[i / 2 * 64 + i % 2] = sum[0][0][i];
    *allowance = accumulation_allowance(features);
}
"""


def adversaries(features):
    """Terms of one sign just under each power of two, far below a large sum; then mixed ones."""
    rng = np.random.default_rng(features)
    shapes = (16, features), (8, features)
    for exponent in range(18, 30):
        for sign in (1, -1):
            a, b = (
                np.full(shapes[0], sign * (1 - 2.0**-11)),
                np.full(shapes[1], 2.0 ** (20 - exponent)),
            )
            yield a, b, np.full((16, 8), 2.0**20)
            a, b = a.copy(), b.copy()
            a[:, 0] = b[:, 0] = 2.0**10
            yield a, b, np.zeros((16, 8))
    for spread in (0, 4, 13):
        a, b = (rng.uniform(1, 2, s) * 2.0 ** rng.integers(-spread, spread + 1, s) for s in shapes)
        yield a, b, np.zeros((16, 8))
        yield a * rng.choice([-1, 1], shapes[0]), b, -(a @ b.T) / 2


@pytest.mark.parametrize(
    "way", ["sm_75", "sm_80", pytest.param("sm_90a", marks=pytest.mark.unchecked)]
)
@pytest.mark.parametrize("features", [16, 128, 2048])
def test_truncation_stays_within_the_allowance(features, way, device, record_property):
    if device.sm < 75:
        pytest.skip("needs tensor cores")
    if way == "sm_90a" and device.sm != 90:
        pytest.skip("needs a Hopper GPU")
    a, b, start = map(np.array, zip(*adversaries(features), strict=True))
    a, b, sums = a.astype("float16"), b.astype("float16"), start.astype("float32")
    left, right, start = a.astype(float), b.astype(float).transpose(0, 2, 1), sums.astype(float)
    allowance = np.zeros(1)
    source, threads = (GROUP_SOURCE, 128) if way == "sm_90a" else (SOURCE, 32)
    module = hk.Module(source, include_dirs=[KERNEL_SOURCES], options=[f"-arch={way}"])
    words = a.view("uint32"), b.view("uint32")
    arguments = *words, sums, features, way == "sm_75", allowance
    module["multiply"](*arguments, grid=len(a), block=threads)

    magnitudes = np.abs(start) + np.abs(left) @ np.abs(right)
    used = (np.abs(sums - (start + left @ right)) / magnitudes).max() / allowance[0]
    record_property("share_of_allowance", float(used))
    assert 0 < used <= 0.75  # the rest is for the squared norms
