#include "ml/common/operands.h"

#include <hotkiln/promotion.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "ml/common/layout.cuh"

enum { MOST_ROWS = INT32_MAX, MOST_FEATURES = 1 << 20 };

_Static_assert((int)HK_METRIC_L2 == ML_L2 && (int)HK_METRIC_COSINE == ML_COSINE &&
                   (int)HK_METRIC_DOT == ML_DOT && (int)HK_METRIC_L1 == ML_L1,
               "the kernels number the metrics as the API does");

static const char *const metric_names[] = {"l2", "cosine", "dot", "l1"};

hk_status hk_metric_from_name(const char *name, hk_metric *metric) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(name);
    HK_REQUIRE_ARG(metric);
    size_t i = 0;
    while (i < HK_COUNT(metric_names) && strcmp(name, metric_names[i]) != 0) i++;
    HK_REQUIRE(i < HK_COUNT(metric_names), HK_ERROR_VALUE,
               "there is no metric \"%.64s\": use \"l2\", \"l1\", \"cosine\" or \"dot\"", name);
    *metric = (hk_metric)i;
done:
    return status;
}

hk_status hk_ml_check_metric(hk_metric metric) {
    if ((size_t)metric < HK_COUNT(metric_names)) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%d is no hk_metric", (int)metric);
}

/* The type in which the kernels read `dtype`; HK_VOID if there is none. */
static hk_dtype working_dtype(hk_dtype dtype) {
    switch (dtype) {
    case HK_INT8:
    case HK_UINT8:
    case HK_FLOAT16:
    case HK_BFLOAT16:
    case HK_FLOAT32:
    case HK_FLOAT64: return dtype;
    case HK_BOOL: return HK_UINT8;
    case HK_INT16:
    case HK_UINT16: return HK_FLOAT32;
    case HK_INT32:
    case HK_UINT32:
    case HK_INT64:
    case HK_UINT64: return HK_FLOAT64;
    default: return HK_VOID;
    }
}

hk_dtype hk_ml_real_dtype(hk_dtype dtype) {
    return hk_promote_types(dtype, HK_FLOAT32) == HK_FLOAT64 ? HK_FLOAT64 : HK_FLOAT32;
}

hk_status hk_ml_check_real(hk_dtype dtype, const char *role) {
    if (working_dtype(dtype) != HK_VOID) return HK_OK;
    return hk_fail(HK_ERROR_TYPE,
                   "%s must hold real numbers, not %s: give real and imaginary parts as features",
                   role, hk_dtype_name(dtype));
}

hk_status hk_ml_check_operand(hk_stream *stream, const hk_array_info *info, const char *role) {
    hk_status status = HK_OK;
    hk_device *device = hk_stream_device(stream);
    HK_TRY(hk_ml_check_real(info->dtype, role));
    HK_REQUIRE(info->device == device, HK_ERROR_VALUE,
               "%s is on %s, but the work runs on %s: move it there", role,
               hk_device_get_properties(info->device)->id, hk_device_get_properties(device)->id);
    HK_REQUIRE(hk_ml_row_count(info) <= MOST_ROWS, HK_ERROR_VALUE,
               "%s has %" PRId64 " rows, and the limit is %d: give it in parts", role,
               hk_ml_row_count(info), MOST_ROWS);
done:
    return status;
}

hk_status hk_ml_check_matrix_shape(int32_t ndim, const int64_t *shape, const char *role) {
    hk_status status = HK_OK;
    HK_REQUIRE(ndim == 2, HK_ERROR_VALUE,
               "%s must have 2 dimensions, rows x features, and has %d: reshape it", role, ndim);
    HK_REQUIRE(shape[1] > 0 && shape[1] <= MOST_FEATURES, HK_ERROR_VALUE,
               "%s has %" PRId64 " features, and must have from 1 to %d", role, shape[1],
               MOST_FEATURES);
done:
    return status;
}

hk_status hk_ml_check_matrix(hk_stream *stream, const hk_array_info *info, const char *role) {
    hk_status status = hk_ml_check_matrix_shape(info->ndim, info->shape, role);
    return status == HK_OK ? hk_ml_check_operand(stream, info, role) : status;
}

int64_t hk_ml_converted_size(hk_dtype dtype, int64_t features) {
    const hk_dtype working = working_dtype(dtype);
    return working == dtype ? 0 : features * (int64_t)hk_dtype_size(working);
}

hk_status hk_ml_convert(hk_stream *stream, hk_array *array, hk_array **converted) {
    return hk_array_astype(stream, array, working_dtype(hk_array_get_info(array)->dtype), false,
                           converted);
}
