// The entry point of scan.cuh. It comes last, so that a user's macros cannot reach the engine.
#include "ops/reduce/scan.cuh"

#include "generated.cuh"

__global__ void __launch_bounds__(SCAN_THREADS, hk::scan_residents<hk::Form>)
    HK_KERNEL_NAME(scan_job hk_job, hk::u64 *hk_cells, void *hk_output, HK_SOURCE_PARAMETERS) {
    HK_DECLARE_SOURCE;
    hk::scan_lines<hk::Form>(HK_RULE, hk_source, hk_job, hk_cells, hk_output);
}
