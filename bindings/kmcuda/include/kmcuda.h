/* The C interface of kmcuda 6.2.3, implemented by hotkiln. Link with -lKMCUDA.
 *
 * Matrices are row-major. The caller allocates the results. A call that fails says why on stderr.
 *
 *   device       a mask in which bit i stands for GPU i; 0 for all
 *   device_ptrs  negative if the arrays are on the host, else the index of the GPU that holds them
 *   fp16x2       not 0 if samples and centroids are float16; features_size then counts pairs
 *   verbosity    0 is silent, 1 prints progress on stdout, and 2 the arguments too */
#ifndef KMCUDA_KMCUDA_H
#define KMCUDA_KMCUDA_H

#include <stdint.h>

typedef enum {
    kmcudaSuccess = 0,
    kmcudaInvalidArguments = 1,
    kmcudaNoSuchDevice = 2,
    kmcudaMemoryAllocationFailure = 3,
    kmcudaRuntimeError = 4,
    kmcudaMemoryCopyError = 5 /* a device pointer does not point into that GPU's memory */
} KMCUDAResult;

typedef enum {
    kmcudaInitMethodRandom = 0,
    kmcudaInitMethodPlusPlus = 1,
    kmcudaInitMethodAFKMC2 = 2, /* init_params is NULL, or points to the chain length, a uint32_t */
    kmcudaInitMethodImport = 3  /* `centroids` holds the start */
} KMCUDAInitMethod;

typedef enum {
    kmcudaDistanceMetricL2 = 0,
    kmcudaDistanceMetricCosine = 1 /* the angle between rows, which must have unit length */
} KMCUDADistanceMetric;

#ifdef __cplusplus
extern "C" {
#endif

/* Lloyd's k-means, until an assignment changes at most tolerance * samples_size labels. A row with
 * NaN gets the label clusters_size, and an emptied cluster a centroid of NaN. `average_distance` is
 * NULL or on the host. `yinyang_t` must be from 0 to 0.5, and has no effect. */
KMCUDAResult kmeans_cuda(KMCUDAInitMethod init, const void *init_params, float tolerance,
                         float yinyang_t, KMCUDADistanceMetric metric, uint32_t samples_size,
                         uint16_t features_size, uint32_t clusters_size, uint32_t seed,
                         uint32_t device, int32_t device_ptrs, int32_t fp16x2, int32_t verbosity,
                         const float *samples, float *centroids, uint32_t *assignments,
                         float *average_distance);

/* Fills `neighbors`, samples_size x k, with each row's nearest other rows, the nearest first. A
 * slot with no neighbour holds UINT32_MAX. `centroids` and `assignments` are not read. */
KMCUDAResult knn_cuda(uint16_t k, KMCUDADistanceMetric metric, uint32_t samples_size,
                      uint16_t features_size, uint32_t clusters_size, uint32_t device,
                      int32_t device_ptrs, int32_t fp16x2, int32_t verbosity, const float *samples,
                      const float *centroids, const uint32_t *assignments, uint32_t *neighbors);

#ifdef __cplusplus
}

/* A program may include this header inside an extern "C" block of its own. */
extern "C++" {
#include <string>
#include <unordered_map>

namespace kmcuda {

const std::unordered_map<std::string, KMCUDAInitMethod> init_methods = {
    {"random", kmcudaInitMethodRandom},      {"kmeans++", kmcudaInitMethodPlusPlus},
    {"k-means++", kmcudaInitMethodPlusPlus}, {"afkmc2", kmcudaInitMethodAFKMC2},
    {"afk-mc2", kmcudaInitMethodAFKMC2},
};

const std::unordered_map<std::string, KMCUDADistanceMetric> metrics = {
    {"L2", kmcudaDistanceMetricL2},         {"l2", kmcudaDistanceMetricL2},
    {"euclidean", kmcudaDistanceMetricL2},  {"cos", kmcudaDistanceMetricCosine},
    {"cosine", kmcudaDistanceMetricCosine}, {"angular", kmcudaDistanceMetricCosine},
};

const std::unordered_map<int, const char *> statuses = {
    {kmcudaSuccess, "Success"},
    {kmcudaInvalidArguments, "InvalidArguments"},
    {kmcudaNoSuchDevice, "NoSuchDevice"},
    {kmcudaMemoryAllocationFailure, "MemoryAllocationFailure"},
    {kmcudaRuntimeError, "RuntimeError"},
    {kmcudaMemoryCopyError, "MemoryCopyError"},
};

} // namespace kmcuda
}
#endif

#endif
