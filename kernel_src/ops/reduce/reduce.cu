// The entry point of reduce.cuh. It comes last, so that a user's macros cannot reach the engine.
#include "ops/reduce/reduce.cuh"

#include "generated.cuh"

__global__ void __launch_bounds__(REDUCE_THREADS, 2)
    HK_KERNEL_NAME(reduce_job hk_job, const void *hk_merged, void *hk_partials, void *hk_output,
                   void *hk_second, HK_SOURCE_PARAMETERS) {
    HK_DECLARE_SOURCE;
    hk::reduce_lines<hk::Form>(HK_RULE, hk_source, hk_job, hk_merged, hk_partials, hk_output,
                               hk_second);
}
