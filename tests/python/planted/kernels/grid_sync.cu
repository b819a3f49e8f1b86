// The block that faults must still come to the grid's barrier.
#include <cooperative_groups.h>

#include "common.cuh"

__global__ void before_grid_sync(int *staged, int n, int *reversed) {
    int i = thread_number();
    if (BUG || i < n) staged[i] = 3 * i; // fault: before_grid_sync
    cooperative_groups::this_grid().sync();
    if (i < n) reversed[i] = staged[n - 1 - i];
}
