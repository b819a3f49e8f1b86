/* The second difference at i, of a rod whose ends are insulated. */
__device__ float curvature(const float *values, int i, int count) {
    return values[max(i - 1, 0)] - 2 * values[i] + values[min(i + 1, count - 1)];
}
