/* LU factors, and the determinants that follow from them. */
#include "ops/linalg/lu.h"

#include <hotkiln/linalg.h>

#include "array/kinds.h"
#include "base/error.h"
#include "ops/linalg/elimination.h"
#include "ops/linalg/kernels.h"
#include "ops/linalg/plan.h"

enum { MOST_ROWS = 1 << 30 }; /* the kernels count rows in an int */

hk_dtype hk_factoring_dtype(const hk_array *array) {
    const hk_dtype dtype = hk_array_get_info(array)->dtype;
    if (!hk_is_inexact(dtype)) return HK_FLOAT64;
    return hk_dtype_size(dtype) == 2 ? HK_FLOAT32 : dtype;
}

static hk_status require_matrices(const hk_stream *stream, const hk_array *array,
                                  const char *what) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_numbers(stream, array, what));
    const hk_array_info *info = hk_array_get_info(array);
    HK_REQUIRE(info->ndim >= 2, HK_ERROR_LINALG,
               "%s must have at least 2 dimensions, and has the shape %s", what,
               hk_shape_text_of(info).text);
    HK_REQUIRE(info->shape[info->ndim - 2] <= MOST_ROWS, HK_ERROR_VALUE,
               "%s has more than 2^30 rows, which is the most that can be factored", what);
done:
    return status;
}

hk_status hk_require_square(const hk_stream *stream, const hk_array *array, const char *what) {
    hk_status status = HK_OK;
    HK_TRY(require_matrices(stream, array, what));
    const hk_array_info *info = hk_array_get_info(array);
    HK_REQUIRE(info->shape[info->ndim - 2] == info->shape[info->ndim - 1], HK_ERROR_LINALG,
               "%s must be square in its last two axes, and has the shape %s", what,
               hk_shape_text_of(info).text);
done:
    return status;
}

hk_status hk_factor(hk_stream *stream, const hk_array *a, hk_dtype dtype, hk_buffer *first_singular,
                    hk_array **lu, hk_array **pivots) {
    hk_status status = HK_OK;
    const hk_array_info *info = hk_array_get_info(a);
    const int64_t rows = info->shape[info->ndim - 2], columns = info->shape[info->ndim - 1];
    const int64_t size = (int64_t)hk_dtype_size(dtype), steps = hk_min(rows, columns);
    hk_shape shape = hk_shape_of(info);
    shape.extents[shape.ndim - 2] = steps;
    HK_TRY(hk_array_astype(stream, (hk_array *)a, dtype, true, lu));
    HK_TRY(
        hk_array_empty(stream, HK_MEMORY_DEVICE, HK_INT32, shape.ndim - 1, shape.extents, pivots));
    if (!info->size) goto done;

    const int64_t count = info->size / (rows * columns);
    const hk_elimination work = {stream, dtype, {count, 1, {count}}};
    const hk_matrix matrices = hk_matrix_packed(hk_array_get_info(*lu)->buffer, &work.batch,
                                                rows * columns * size, columns * size, size);
    const hk_matrix swaps =
        hk_matrix_packed(hk_array_get_info(*pivots)->buffer, &work.batch, steps * 4, 4, 4);
    HK_TRY(hk_eliminate(&work, matrices, rows, columns, swaps, first_singular));
done:
    return status;
}

static hk_status begin_two_results(hk_array **first, hk_array **second) {
    if (first) *first = NULL;
    if (second) *second = NULL;
    return first && second ? HK_OK : hk_fail(HK_ERROR_VALUE, "a pointer for a result is NULL");
}

hk_status hk_lu_factor(hk_stream *stream, const hk_array *a, hk_array **lu, hk_array **pivots) {
    hk_status status = HK_OK;
    hk_array *factors = NULL;
    hk_array *swaps = NULL;
    HK_TRY(begin_two_results(lu, pivots));
    HK_TRY(require_matrices(stream, a, "the array"));
    HK_TRY(hk_factor(stream, a, hk_factoring_dtype(a), NULL, &factors, &swaps));
    *lu = hk_array_retain(factors);
    *pivots = hk_array_retain(swaps);
done:
    hk_array_release(factors);
    hk_array_release(swaps);
    return status;
}

/* The determinants, or their signs if `logabsdet` is not NULL. */
static hk_status find_determinants(hk_stream *stream, const hk_array *a, hk_array **result,
                                   hk_array **logabsdet) {
    hk_status status = HK_OK;
    hk_array *lu = NULL;
    hk_array *pivots = NULL;
    hk_array *values = NULL;
    hk_array *logarithms = NULL;
    HK_TRY(hk_require_square(stream, a, "the array"));
    const hk_array_info *info = hk_array_get_info(a);
    const hk_dtype dtype = hk_factoring_dtype(a);
    HK_TRY(hk_factor(stream, a, dtype, NULL, &lu, &pivots));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, info->ndim - 2, info->shape, &values));
    if (logabsdet)
        HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, hk_real_dtype(dtype), info->ndim - 2,
                              info->shape, &logarithms));
    const int64_t count = hk_array_get_info(values)->size;
    if (count)
        HK_TRY(hk_builtin_launch(stream, &hk_determinant_family, (hk_variant){{dtype}},
                                 hk_over_teams(count, (linalg_team){1, false}),
                                 HK_ARGS(hk_arg_int(count), hk_arg_int(info->shape[info->ndim - 1]),
                                         hk_arg_memory(lu), hk_arg_memory(pivots),
                                         hk_arg_memory(values), hk_arg_memory(logarithms))));
    *result = hk_array_retain(values);
    if (logabsdet) *logabsdet = hk_array_retain(logarithms);
done:
    hk_array_release(lu);
    hk_array_release(pivots);
    hk_array_release(values);
    hk_array_release(logarithms);
    return status;
}

hk_status hk_det(hk_stream *stream, const hk_array *a, hk_array **result) {
    hk_status status = begin_two_results(result, result);
    return status == HK_OK ? find_determinants(stream, a, result, NULL) : status;
}

hk_status hk_slogdet(hk_stream *stream, const hk_array *a, hk_array **sign, hk_array **logabsdet) {
    hk_status status = begin_two_results(sign, logabsdet);
    return status == HK_OK ? find_determinants(stream, a, sign, logabsdet) : status;
}
