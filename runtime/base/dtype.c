#include <hotkiln/dtype.h>

#include "base/error.h"

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [HK_VOID] = {"void", 1},           [HK_BOOL] = {"bool", 1},
    [HK_INT8] = {"int8", 1},           [HK_INT16] = {"int16", 2},
    [HK_INT32] = {"int32", 4},         [HK_INT64] = {"int64", 8},
    [HK_UINT8] = {"uint8", 1},         [HK_UINT16] = {"uint16", 2},
    [HK_UINT32] = {"uint32", 4},       [HK_UINT64] = {"uint64", 8},
    [HK_FLOAT16] = {"float16", 2},     [HK_BFLOAT16] = {"bfloat16", 2},
    [HK_FLOAT32] = {"float32", 4},     [HK_FLOAT64] = {"float64", 8},
    [HK_COMPLEX64] = {"complex64", 8}, [HK_COMPLEX128] = {"complex128", 16},
};

const char *hk_dtype_name(hk_dtype dtype) {
    return (size_t)dtype < HK_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

size_t hk_dtype_size(hk_dtype dtype) {
    return (size_t)dtype < HK_COUNT(dtypes) ? dtypes[dtype].size : 0;
}
