/* Whole powers of matrices, by repeated squaring. */
#include <hotkiln/creation.h>
#include <hotkiln/linalg.h>
#include <hotkiln/manipulation.h>

#include "base/error.h"
#include "ops/linalg/lu.h"

/* The caller releases the result, even after a failure. */
static hk_status identities_like(hk_stream *stream, const hk_array_info *info, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *identity = NULL;
    const int64_t side = info->shape[info->ndim - 1];
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, info->dtype, info->ndim, info->shape, result));
    if (!info->size) goto done;
    HK_TRY(hk_eye(stream, side, side, 0, info->dtype, &identity));
    HK_TRY(hk_copyto(stream, *result, identity));
done:
    hk_array_release(identity);
    return status;
}

static hk_status multiply_by(hk_stream *stream, hk_array **product, const hk_array *factor) {
    hk_array *before = *product;
    hk_status status = hk_matmul(stream, before, factor, NULL, product);
    hk_array_release(before);
    return status;
}

hk_status hk_matrix_power(hk_stream *stream, const hk_array *a, int64_t n, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *square = NULL;
    hk_array *power = NULL;
    HK_TRY(hk_begin_pair(stream, a, a, result));
    HK_TRY(hk_require_square(stream, a, "the array"));
    const hk_array_info *info = hk_array_get_info(a);
    if (n < 0)
        HK_TRY(hk_inv(stream, a, &square));
    else if (n > 0)
        HK_TRY(hk_array_astype(stream, (hk_array *)a, info->dtype, n == 1, &square));
    else
        HK_TRY(identities_like(stream, info, &power));
    for (uint64_t bits = n < 0 ? -(uint64_t)n : (uint64_t)n; bits; bits /= 2) {
        if (bits % 2 && power) HK_TRY(multiply_by(stream, &power, square));
        if (bits % 2 && !power) power = hk_array_retain(square);
        if (bits > 1) HK_TRY(multiply_by(stream, &square, square));
    }
    *result = hk_array_retain(power);
done:
    hk_array_release(square);
    hk_array_release(power);
    return status;
}
