/* What only kmcuda.h's callers can do. tests/python/kmcuda has the algorithms and the linking. */
#include <kmcuda.h>
#include <math.h>

#include "core/fixture.h"

enum { ROWS = 6, FEATURES = 2, CLUSTERS = 3, NEIGHBORS = 2, HOST = -1 };

/* Two groups and a NaN row. The first starting centroid gets no row. */
static const float samples[ROWS][FEATURES] = {{0, 0}, {8, 8}, {0, 2}, {1, NAN}, {8, 12}, {0, 7}};
static const float start[CLUSTERS][FEATURES] = {{-90, -90}, {0, 0}, {8, 8}};
static const float means[CLUSTERS - 1][FEATURES] = {{0, 3}, {8, 10}};
static const uint32_t labels[ROWS] = {1, 2, 1, CLUSTERS, 2, 1};
static const uint32_t nearest[ROWS][NEIGHBORS] = {{2, 5}, {4, 5}, {0, 5}, {UINT32_MAX, UINT32_MAX},
                                                  {1, 5}, {2, 0}};

typedef struct arrays {
    float samples[ROWS][FEATURES];
    float centroids[CLUSTERS][FEATURES];
    uint32_t assignments[ROWS];
    uint32_t neighbors[ROWS][NEIGHBORS];
} arrays;

static arrays new_arrays(void) {
    arrays made = {0};
    memcpy(made.samples, samples, sizeof samples);
    memcpy(made.centroids, start, sizeof start);
    return made;
}

#define SAME_BYTES(a, b) (memcmp((const char *)(a), (const char *)(b), sizeof(b)) == 0)

static KMCUDAResult cluster(arrays *at, int32_t device_ptrs, float tolerance, float *distance) {
    return kmeans_cuda(kmcudaInitMethodImport, NULL, tolerance, 0, kmcudaDistanceMetricL2, ROWS,
                       FEATURES, CLUSTERS, 0, 0, device_ptrs, 0, 0, at->samples[0],
                       at->centroids[0], at->assignments, distance);
}

static KMCUDAResult search(arrays *at, int32_t device_ptrs, uint16_t k, uint32_t mask) {
    return knn_cuda(k, kmcudaDistanceMetricL2, ROWS, FEATURES, CLUSTERS, mask, device_ptrs, 0, 0,
                    at->samples[0], at->centroids[0], at->assignments, at->neighbors[0]);
}

static void check_results(const arrays *found) {
    CHECK(SAME_BYTES(found->samples, samples));
    CHECK(isnan(found->centroids[0][0]) && isnan(found->centroids[0][1]));
    CHECK(SAME_BYTES(found->centroids + 1, means));
    CHECK(SAME_BYTES(found->assignments, labels));
    CHECK(SAME_BYTES(found->neighbors, nearest));
}

static void test_host_arrays(void) {
    arrays host = new_arrays();
    float distance = 0;
    CHECK(cluster(&host, HOST, 0, &distance) == kmcudaSuccess);
    CHECK(search(&host, HOST, NEIGHBORS, 1) == kmcudaSuccess);
    check_results(&host);
    CHECK(fabsf(distance - (3 + 2 + 1 + 2 + 4) / 5.0F) < 1e-6F);
}

static void test_device_arrays(void) {
    int32_t ordinal = hk_device_get_properties(device)->ordinal;
    arrays host = new_arrays();
    hk_buffer *buffer = new_zeros(stream, HK_MEMORY_DEVICE, sizeof host);
    arrays *remote = (arrays *)(uintptr_t)hk_buffer_address(buffer);
    CHECK_OK(hk_buffer_upload(stream, buffer, 0, &host, sizeof host));

    CHECK(cluster(remote, ordinal, 1, NULL) == kmcudaSuccess);
    CHECK_OK(hk_buffer_download(stream, buffer, 0, sizeof host, &host));
    CHECK(SAME_BYTES(host.centroids, start) && host.assignments[ROWS - 1] == 1);

    CHECK(cluster(remote, ordinal, 0, NULL) == kmcudaSuccess);
    CHECK(search(remote, ordinal, NEIGHBORS, 0) == kmcudaSuccess);
    CHECK_OK(hk_buffer_download(stream, buffer, 0, sizeof host, &host));
    check_results(&host);
    hk_buffer_release(buffer);
    CHECK(memory_stats().pool_used == 0);
}

static KMCUDAResult seed(KMCUDAInitMethod init, const uint32_t *m, KMCUDADistanceMetric metric,
                         const float *rows, float *centroids, uint32_t *assignments) {
    return kmeans_cuda(init, m, 1, 0, metric, ROWS, FEATURES, CLUSTERS, 0, 0, HOST, 0, 0, rows,
                       centroids, assignments, NULL);
}

static void test_the_chain_length_is_optional(void) {
    arrays host = new_arrays();
    CHECK(seed(kmcudaInitMethodAFKMC2, NULL, 0, samples[0], host.centroids[0], host.assignments) ==
          kmcudaSuccess);
    for (int i = 0; i < CLUSTERS; i++) CHECK(host.centroids[i][1] >= 0);
    CHECK(seed(kmcudaInitMethodAFKMC2, &(uint32_t){ROWS / 2 + 1}, 0, samples[0], host.centroids[0],
               host.assignments) == kmcudaInvalidArguments);
}

static void test_each_refusal_has_its_status(void) {
    arrays host = new_arrays();
    float *centroids = host.centroids[0];
    uint32_t *assignments = host.assignments;
    CHECK(seed(4, NULL, 0, samples[0], centroids, assignments) == kmcudaInvalidArguments);
    CHECK(seed(0, NULL, 2, samples[0], centroids, assignments) == kmcudaInvalidArguments);
    CHECK(seed(0, NULL, 0, NULL, centroids, assignments) == kmcudaInvalidArguments);
    CHECK(seed(0, NULL, 0, samples[0], NULL, assignments) == kmcudaInvalidArguments);
    CHECK(seed(0, NULL, 0, samples[0], centroids, NULL) == kmcudaInvalidArguments);
    CHECK(search(&host, HOST, 0, 0) == kmcudaInvalidArguments);
    CHECK(search(&host, HOST, NEIGHBORS, 1U << 31) == kmcudaNoSuchDevice);
    CHECK(cluster(&host, 99, 0, NULL) == kmcudaNoSuchDevice);
    CHECK(cluster(&host, 0, 0, NULL) == kmcudaMemoryCopyError);

    CHECK_OK(hk_pool_set_limit(device, sizeof samples));
    CHECK(cluster(&host, HOST, 0, NULL) == kmcudaMemoryAllocationFailure);
    CHECK_OK(hk_pool_set_limit(device, 0));
    CHECK(memory_stats().pool_used == 0);
}

int main(void) {
    set_up(NULL);
    RUN(test_host_arrays);
    RUN(test_device_arrays);
    RUN(test_the_chain_length_is_optional);
    RUN(test_each_refusal_has_its_status);
    return 0;
}
