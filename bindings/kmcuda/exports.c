/* The two functions of libKMCUDA.so. The library has hotkiln inside it, where its caller cannot
 * reach hk_last_error or the callbacks, so errors and warnings go to stderr. */
#pragma GCC visibility push(default)
#include <kmcuda.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "adapter.h"
#include "base/files.h"

static void report(hk_log_level level, const char *line, void *user) {
    (void)level;
    (void)user;
    (void)fprintf(stderr, "libKMCUDA: %s\n", line);
}

/* From a wheel this is SITE/libKMCUDA/lib/libKMCUDA.so, and NVRTC's wheel is in SITE too. */
static void search_own_site(void) {
    static const char landmark = 0;
    Dl_info library;
    if (!dladdr(&landmark, &library) || !library.dli_fname) return;
    char *folder = hk_path_folder(library.dli_fname);
    char *site = folder ? hk_format("%s/../..", folder) : NULL;
    if (site && hk_folder_has(site, "libKMCUDA/__init__.py"))
        (void)hk_compiler_add_search_dir(site);
    free(site);
    free(folder);
}

static void set_up(void) {
    hk_set_log_callback(report, NULL);
    search_own_site();
}

static KMCUDAResult conclude(hk_status status) {
    if (status == HK_OK) return kmcudaSuccess;
    report(HK_LOG_WARNING, hk_last_error(), NULL);
    switch (status) {
    case HK_ERROR_VALUE: return kmcudaInvalidArguments;
    case HK_ERROR_NO_GPU: return kmcudaNoSuchDevice;
    case HK_ERROR_OUT_OF_MEMORY: return kmcudaMemoryAllocationFailure;
    case HK_ERROR_NOT_FOUND: return kmcudaMemoryCopyError;
    default: return kmcudaRuntimeError;
    }
}

static hk_status describe(KMCUDADistanceMetric metric, uint32_t samples_size,
                          uint16_t features_size, uint32_t device, int32_t device_ptrs,
                          int32_t fp16x2, int32_t verbosity, const float *samples,
                          hk_kmcuda_call *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    if ((unsigned)metric > kmcudaDistanceMetricCosine)
        return hk_fail(HK_ERROR_VALUE, "%d is no KMCUDADistanceMetric", (int)metric);
    *call = (hk_kmcuda_call){.device_mask = device,
                             .pointer_device = device_ptrs,
                             .verbosity = verbosity,
                             .metric =
                                 metric == kmcudaDistanceMetricL2 ? HK_METRIC_L2 : HK_METRIC_COSINE,
                             .dtype = fp16x2 ? HK_FLOAT16 : HK_FLOAT32,
                             .rows = samples_size,
                             .features = (int64_t)features_size * (fp16x2 ? 2 : 1),
                             .samples = samples};
    return hk_device_open_default(true, &call->preferred);
}

KMCUDAResult kmeans_cuda(KMCUDAInitMethod init, const void *init_params, float tolerance,
                         float yinyang_t, KMCUDADistanceMetric metric, uint32_t samples_size,
                         uint16_t features_size, uint32_t clusters_size, uint32_t seed,
                         uint32_t device, int32_t device_ptrs, int32_t fp16x2, int32_t verbosity,
                         const float *samples, float *centroids, uint32_t *assignments,
                         float *average_distance) {
    hk_status status = HK_OK;
    hk_kmcuda_call call;
    hk_kmcuda_fit fit = {.clusters = clusters_size,
                         .tolerance = tolerance,
                         .yinyang_t = yinyang_t,
                         .seed = seed,
                         .start_is_on_host = device_ptrs < 0,
                         .wants_average_distance = average_distance != NULL,
                         .centroids = centroids,
                         .assignments = assignments};
    switch (init) {
    case kmcudaInitMethodRandom: fit.init = HK_KMEANS_RANDOM; break;
    case kmcudaInitMethodPlusPlus: fit.init = HK_KMEANS_PLUS_PLUS; break;
    case kmcudaInitMethodAFKMC2:
        fit.init = HK_KMEANS_AFKMC2;
        if (init_params) fit.chain_length = *(const uint32_t *)init_params;
        break;
    case kmcudaInitMethodImport: fit.start = centroids; break;
    default: return conclude(hk_fail(HK_ERROR_VALUE, "%d is no KMCUDAInitMethod", (int)init));
    }
    HK_REQUIRE_ARG(centroids);
    HK_REQUIRE_ARG(assignments);
    HK_TRY(describe(metric, samples_size, features_size, device, device_ptrs, fp16x2, verbosity,
                    samples, &call));
    HK_TRY(hk_kmcuda_kmeans(&call, &fit));
    if (average_distance) *average_distance = fit.average_distance;
done:
    return conclude(status);
}

KMCUDAResult knn_cuda(uint16_t k, KMCUDADistanceMetric metric, uint32_t samples_size,
                      uint16_t features_size, uint32_t clusters_size, uint32_t device,
                      int32_t device_ptrs, int32_t fp16x2, int32_t verbosity, const float *samples,
                      const float *centroids, const uint32_t *assignments, uint32_t *neighbors) {
    (void)clusters_size;
    hk_status status = HK_OK;
    hk_kmcuda_call call;
    void *result = neighbors;
    HK_REQUIRE_ARG(centroids);
    HK_REQUIRE_ARG(assignments);
    HK_REQUIRE_ARG(neighbors);
    HK_TRY(describe(metric, samples_size, features_size, device, device_ptrs, fp16x2, verbosity,
                    samples, &call));
    HK_TRY(hk_kmcuda_knn(&call, k, &result));
done:
    return conclude(status);
}
