/* Repeating elements, or whole arrays. */
#include <hotkiln/creation.h>
#include <hotkiln/cumulative.h>
#include <hotkiln/indexing.h>
#include <hotkiln/manipulation.h>
#include <hotkiln/sorting.h>
#include <hotkiln/views.h>
#include <inttypes.h>

#include "array/kinds.h"
#include "array/view.h"
#include "ops/index/axes.h"
#include "ops/index/values.h"

/* Repeats each axis as a whole, or each of its elements. `own` has the array's axes. */
static hk_status repeat_axes(hk_stream *stream, const hk_array *x, const hk_axes *own,
                             const int64_t *counts, bool each_element, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *repeated = NULL;
    hk_axes view = {0};
    int64_t shape[HK_MAX_DIMS];
    for (int32_t axis = 0; axis < own->ndim; axis++) {
        int64_t count = counts[axis];
        HK_REQUIRE(count >= 0, HK_ERROR_VALUE, "cannot repeat %" PRId64 " times", count);
        HK_REQUIRE(!__builtin_mul_overflow(count, own->shape[axis], &shape[axis]), HK_ERROR_VALUE,
                   "the repeated array is too large");
        if (count != 1 && !each_element) hk_axes_add(&view, count, 0);
        if (own->shape[axis] != 1) hk_axes_add(&view, own->shape[axis], own->strides[axis]);
        if (count != 1 && each_element) hk_axes_add(&view, count, 0);
    }
    HK_TRY(hk_axes_view(&view, x, &repeated));
    HK_TRY(hk_reshape(stream, repeated, own->ndim, shape, HK_COPY_ALWAYS, result));
done:
    hk_array_release(repeated);
    return status;
}

hk_status hk_repeat(hk_stream *stream, const hk_array *x, int64_t repeats, int32_t axis,
                    hk_array **result) {
    hk_status status = HK_OK;
    hk_axes own = {0};
    int64_t counts[HK_MAX_DIMS] = {0};
    HK_BEGIN_RESULT(x, result);
    const hk_array_info *info = hk_array_get_info(x);
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    hk_axes_keep(&own, info, 0, info->ndim);
    for (int32_t i = 0; i < info->ndim; i++) counts[i] = i == axis ? repeats : 1;
    HK_TRY(repeat_axes(stream, x, &own, counts, true, result));
done:
    return status;
}

hk_status hk_tile(hk_stream *stream, const hk_array *x, int32_t count, const int64_t *repetitions,
                  hk_array **result) {
    hk_status status = HK_OK;
    hk_axes own = {0};
    int64_t counts[HK_MAX_DIMS] = {0};
    HK_BEGIN_RESULT(x, result);
    HK_REQUIRE(count >= 0 && count <= HK_MAX_DIMS, HK_ERROR_VALUE,
               "there may be 0 to %d repetitions, not %d", HK_MAX_DIMS, count);
    if (count) HK_REQUIRE_ARG(repetitions);
    const hk_array_info *info = hk_array_get_info(x);
    while (own.ndim + info->ndim < count) hk_axes_add(&own, 1, 0);
    hk_axes_keep(&own, info, 0, info->ndim);
    for (int32_t back = 1; back <= own.ndim; back++)
        counts[own.ndim - back] = back <= count ? repetitions[count - back] : 1;
    HK_TRY(repeat_axes(stream, x, &own, counts, false, result));
done:
    return status;
}

static hk_status fetch_reduced(hk_stream *stream, hk_reduce_op op, const hk_array *counts,
                               int64_t *value) {
    hk_array *reduced = NULL;
    hk_status status = hk_reduce(stream, op, counts, NULL, 0, false, HK_VOID, NULL, &reduced);
    if (status == HK_OK) status = hk_array_to_host(stream, reduced, sizeof *value, value);
    hk_array_release(reduced);
    return status;
}

/* The position that each element of the result comes from. */
static hk_status find_sources(hk_stream *stream, const hk_array *counts, hk_array **sources) {
    hk_status status = HK_OK;
    hk_array *ends = NULL;
    hk_array *positions = NULL;
    int64_t least = 0;
    int64_t total = 0;
    int64_t size = hk_array_get_info(counts)->size;
    if (size) HK_TRY(fetch_reduced(stream, HK_REDUCE_MIN, counts, &least));
    HK_REQUIRE(least >= 0, HK_ERROR_VALUE, "cannot repeat %" PRId64 " times", least);
    int64_t most = 0;
    if (size) HK_TRY(fetch_reduced(stream, HK_REDUCE_MAX, counts, &most));
    HK_REQUIRE(!__builtin_mul_overflow(most, size, &most), HK_ERROR_VALUE,
               "the repeated array is too large");
    HK_TRY(hk_cumulative(stream, HK_REDUCE_SUM, counts, 0, false, HK_INT64, NULL, &ends));
    if (size)
        HK_TRY(hk_buffer_download(stream, hk_array_get_info(ends)->buffer,
                                  hk_byte_count(HK_INT64, size - 1), sizeof total, &total));
    HK_TRY(hk_arange_int(stream, 0, total, 1, HK_INT64, &positions));
    HK_TRY(hk_searchsorted(stream, ends, positions, true, NULL, sources));
done:
    hk_array_release(positions);
    hk_array_release(ends);
    return status;
}

hk_status hk_repeat_each(hk_stream *stream, const hk_array *x, const hk_array *repeats,
                         int32_t axis, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *counts = NULL;
    hk_array *sources = NULL;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(hk_require_array(stream, repeats, "repeats"));
    const hk_array_info *info = hk_array_get_info(x);
    const hk_array_info *given = hk_array_get_info(repeats);
    HK_TRY(hk_normalize_axis(axis, info->ndim, &axis));
    HK_REQUIRE(hk_is_integer(given->dtype) || given->dtype == HK_BOOL, HK_ERROR_TYPE,
               "repeats must be integers, not %s", hk_dtype_name(given->dtype));
    HK_REQUIRE(given->ndim <= 1 && (given->size == 1 || given->size == info->shape[axis]),
               HK_ERROR_VALUE, "repeats has the shape %s, and must hold 1 or %" PRId64 " integers",
               hk_format_shape(given->ndim, given->shape).text, info->shape[axis]);
    HK_TRY(hk_array_astype(stream, (hk_array *)repeats, HK_INT64, false, &counts));
    if (given->size == 1) {
        int64_t count = 0;
        HK_TRY(hk_array_to_host(stream, counts, sizeof count, &count));
        HK_TRY(hk_repeat(stream, x, count, axis, result));
    } else {
        HK_TRY(find_sources(stream, counts, &sources));
        HK_TRY(hk_take(stream, x, sources, axis, NULL, result));
    }
done:
    hk_array_release(sources);
    hk_array_release(counts);
    return status;
}

/* Fills `rows` runs of `length` elements, from the target's element `first`, each with the start of
 * the vector. */
static hk_status fill_runs(hk_stream *stream, hk_array *target, int64_t first, int64_t rows,
                           int64_t length, const hk_array *vector) {
    hk_status status = HK_OK;
    hk_array *runs = NULL;
    hk_array *start = NULL;
    int64_t size = (int64_t)hk_dtype_size(hk_array_get_info(target)->dtype);
    const hk_axes axes = {.ndim = 2,
                          .shape = {rows, length},
                          .strides = {length * size, size},
                          .shift = first * size};
    HK_TRY(hk_axes_view(&axes, target, &runs));
    HK_TRY(hk_slice(vector, 0, 0, length, 1, &start));
    HK_TRY(hk_copyto(stream, runs, start));
done:
    hk_array_release(start);
    hk_array_release(runs);
    return status;
}

hk_status hk_resize(hk_stream *stream, const hk_array *x, int32_t ndim, const int64_t *shape,
                    hk_array **result) {
    hk_status status = HK_OK;
    hk_array *flat = NULL;
    hk_array *resized = NULL;
    HK_BEGIN_RESULT(x, result);
    HK_TRY(hk_require_array(stream, x, "the array"));
    const hk_array_info *info = hk_array_get_info(x);
    if (!info->size)
        return hk_array_full(stream, HK_MEMORY_DEVICE, info->dtype, ndim, shape, NULL, result);
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, info->dtype, ndim, shape, &resized));
    HK_TRY(hk_flatten(stream, x, &flat));
    int64_t size = hk_array_get_info(resized)->size;
    int64_t rest = size % info->size;
    HK_TRY(fill_runs(stream, resized, 0, size / info->size, info->size, flat));
    HK_TRY(fill_runs(stream, resized, size - rest, 1, rest, flat));
    *result = hk_array_retain(resized);
done:
    hk_array_release(resized);
    hk_array_release(flat);
    return status;
}
