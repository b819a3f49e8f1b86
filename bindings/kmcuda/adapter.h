/* kmcuda's behaviour on hotkiln, behind both kmcuda.h and the Python package. cffi reads this
 * header.
 *
 * HK_ERROR_NO_GPU stands for kmcuda's NoSuchDevice, and HK_ERROR_NOT_FOUND for MemoryCopyError. */
#ifndef HK_KMCUDA_ADAPTER_H
#define HK_KMCUDA_ADAPTER_H

#include <hotkiln/kmeans.h>

/* What k-means and k-NN have in common. */
typedef struct hk_kmcuda_call {
    hk_device *preferred; /* used if the mask allows it; the mask counts devices of its kind */
    uint32_t device_mask;
    int32_t pointer_device; /* holds the samples and the results; negative for the host */
    int32_t verbosity;
    hk_metric metric;
    hk_dtype dtype; /* of samples and centroids: float16 or float32 */
    int64_t rows;
    int64_t features;
    const void *samples;
} hk_kmcuda_call;

/* A result on a device may start as NULL. It is then allocated, and the caller frees it. */

typedef struct hk_kmcuda_fit {
    int64_t clusters;
    float tolerance;
    float yinyang_t;
    hk_kmeans_init init;
    uint32_t chain_length; /* 0 for the default */
    uint32_t seed;
    const void *start; /* centroids to use instead of `init` */
    bool start_is_on_host;
    bool wants_average_distance;

    void *centroids;
    void *assignments;
    float average_distance;
} hk_kmcuda_fit;

hk_status hk_kmcuda_kmeans(const hk_kmcuda_call *call, hk_kmcuda_fit *fit);
hk_status hk_kmcuda_knn(const hk_kmcuda_call *call, int64_t k, void **neighbors);

#endif
