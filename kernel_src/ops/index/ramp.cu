// Evenly spaced values of dtype TARGET, computed in dtype EXACT and rounded as NumPy's are.
#include "array/convert.cuh"
#include "lib/walk.cuh"
#include "ops/index/layout.cuh"

using namespace hk;

using Target = type_of<TARGET>;
using Exact = type_of<EXACT>;

// These round twice: a fused multiply-add would differ from NumPy.
__device__ inline float along(float start, float steps, float step) {
    return __fadd_rn(start, __fmul_rn(steps, step));
}
__device__ inline double along(double start, double steps, double step) {
    return __dadd_rn(start, __dmul_rn(steps, step));
}
__device__ inline u64 along(u64 start, u64 steps, u64 step) { return start + steps * step; }

template <class T> __device__ Target finish(T value) {
    constexpr bool is_integer = TARGET >= 2 && TARGET <= 9;
    if constexpr (is_integer && is_same<T, double>) value = floor(value);
    return convert<Target>(value);
}

// The element `pinned_step` is `pinned`, whatever the steps come to.
__global__ void __launch_bounds__(INDEX_THREADS)
    ramp(void *target, i64 count, Exact start, Exact step, i64 pinned_step, Exact pinned) {
    const i64 threads = i64(gridDim.x) * INDEX_THREADS;
    for (i64 i = i64(blockIdx.x) * INDEX_THREADS + threadIdx.x; i < count; i += threads)
        static_cast<Target *>(target)[i] =
            finish(i == pinned_step ? pinned : along(start, Exact(i), step));
}
