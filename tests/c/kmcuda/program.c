/* A user's program in float16, which knows only kmcuda.h. */
#include <kmcuda.h>
#include <stdio.h>

enum { ROWS = 4, PAIRS = 3, ONE = 0x3C00, TWO = 0x4000, NINE = 0x4880, ELEVEN = 0x4980 };

int main(void) {
    _Alignas(float) const uint16_t samples[ROWS][2 * PAIRS] = {{ONE}, {NINE}, {TWO}, {ELEVEN}};
    _Alignas(float) uint16_t centroids[2][2 * PAIRS] = {{ONE}, {NINE}};
    uint32_t assignments[ROWS];
    uint32_t neighbors[ROWS];
    float distance = 0;

    KMCUDAResult result = kmeans_cuda(
        kmcudaInitMethodImport, NULL, 0.01F, 0.1F, kmcudaDistanceMetricL2, ROWS, PAIRS, 2, 0, 0, -1,
        1, 1, (const float *)samples, (float *)centroids, assignments, &distance);
    if (result != kmcudaSuccess) return (int)result;
    printf("centroids %#x %#x, distance %g\n", centroids[0][0], centroids[1][0], distance);

    result = knn_cuda(1, kmcudaDistanceMetricL2, ROWS, PAIRS, 2, 0, -1, 1, 0,
                      (const float *)samples, (const float *)centroids, assignments, neighbors);
    if (result != kmcudaSuccess) return (int)result;
    printf("neighbors %u %u %u %u\n", neighbors[0], neighbors[1], neighbors[2], neighbors[3]);
    return 0;
}
