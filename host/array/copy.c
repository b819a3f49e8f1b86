/* Copies between arrays, and between an array and the host. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "array/checks.h"
#include "array/kernels.h"
#include "array/view.h"
#include "array/walk.h"
#include "base/error.h"
#include "builtin/builtin.h"

/* From here up, a transposed host array is put in order faster by the device, compile and all. */
enum { SMALLEST_REORDERED_ON_DEVICE = 16 << 20 };

static hk_status check_assignment(const hk_stream *stream, const hk_array *target,
                                  const hk_array *source) {
    hk_status status = HK_OK;
    HK_TRY(hk_require_writable(stream, target, "the target array"));
    HK_TRY(hk_require_array(stream, source, "the array"));
    const hk_array_info *to = hk_array_get_info(target);
    const hk_array_info *from = hk_array_get_info(source);
    const hk_shape shape = hk_shape_of(to);
    HK_REQUIRE(hk_has_shape(from, &shape), HK_ERROR_VALUE,
               "cannot assign an array of shape %s to one of shape %s",
               hk_format_shape(from->ndim, from->shape).text,
               hk_format_shape(to->ndim, to->shape).text);
    HK_REQUIRE((to->dtype == HK_VOID) == (from->dtype == HK_VOID), HK_ERROR_TYPE,
               "cannot convert %s to %s: untyped bytes have no value", hk_dtype_name(from->dtype),
               hk_dtype_name(to->dtype));
done:
    return status;
}

static hk_status copy_to_new(hk_stream *stream, const hk_array *array, hk_dtype dtype,
                             hk_array **result) {
    hk_status status = HK_OK;
    const hk_array_info *source = hk_array_get_info(array);
    hk_array *copy = NULL;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, source->ndim, source->shape, &copy));
    HK_TRY(check_assignment(stream, copy, array));
    if (source->size) HK_TRY(hk_copy_elements(stream, hk_array_get_info(copy), source));
    *result = hk_array_retain(copy);
done:
    hk_array_release(copy);
    return status;
}

hk_status hk_array_assign(hk_stream *stream, hk_array *target, const hk_array *source) {
    hk_status status = HK_OK;
    hk_array *snapshot = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(target);
    HK_REQUIRE_ARG(source);
    const hk_array_info *to = hk_array_get_info(target);
    const hk_array_info *from = hk_array_get_info(source);
    HK_TRY(check_assignment(stream, target, source));
    if (!to->size || target == source) goto done;
    bool overlap = hk_may_overlap(to, from);
    if (overlap) HK_TRY(copy_to_new(stream, source, from->dtype, &snapshot));
    HK_TRY(hk_copy_elements(stream, to, overlap ? hk_array_get_info(snapshot) : from));
done:
    hk_array_release(snapshot);
    return status;
}

hk_status hk_array_astype(hk_stream *stream, hk_array *array, hk_dtype dtype, bool copy,
                          hk_array **result) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(array);
    const hk_array_info *info = hk_array_get_info(array);
    HK_TRY(hk_require_array(stream, array, "the array"));
    if (copy || !info->contiguous || info->dtype != dtype)
        HK_TRY(copy_to_new(stream, array, dtype, result));
    else
        *result = hk_array_retain(array);
done:
    return status;
}

hk_status hk_array_to_host(hk_stream *stream, const hk_array *array, uint64_t size, void *data) {
    hk_status status = HK_OK;
    hk_array *packed = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(array);
    const hk_array_info *info = hk_array_get_info(array);
    uint64_t bytes = hk_byte_count(info->dtype, info->size);
    HK_REQUIRE(size >= bytes, HK_ERROR_VALUE,
               "the array needs %" PRIu64 " bytes of host memory, and was given %" PRIu64, bytes,
               size);
    if (!info->contiguous) {
        HK_TRY(copy_to_new(stream, array, info->dtype, &packed));
        info = hk_array_get_info(packed);
    }
    HK_TRY(hk_buffer_download(stream, info->buffer, hk_offset_of(info), bytes, data));
done:
    hk_array_release(packed);
    return status;
}

static void pack_axis(const hk_walk *walk, int32_t axis, size_t element_size, char *target,
                      const char *source) {
    const struct hk_walk_axis *along = &walk->axes[axis];
    bool is_last = axis == 0;
    if (is_last && along->strides[0] == along->strides[1]) {
        memcpy(target, source, (size_t)along->extent * element_size);
        return;
    }
    for (int64_t i = 0; i < along->extent; i++) {
        char *to = target + i * along->strides[0];
        const char *from = source + i * along->strides[1];
        if (is_last)
            memcpy(to, from, element_size);
        else
            pack_axis(walk, axis - 1, element_size, to, from);
    }
}

static hk_status pack_then_upload(hk_stream *stream, const hk_array_info *target,
                                  const hk_view *view, const char *data) {
    /* A few rows at a time, since a memory map may be larger than the host's memory. */
    enum { PACKED_AT_ONCE = 32 << 20 };
    hk_status status = HK_OK;
    const int64_t rows = view->shape[0];
    const int64_t row_size = (int64_t)hk_byte_count(view->dtype, view->size / rows);
    const int64_t step = hk_min(rows, hk_ceil_div(PACKED_AT_ONCE, row_size));
    char *packed = malloc((size_t)(step * row_size));
    if (!packed) return hk_fail_host_memory();
    hk_view piece = *view;
    for (int64_t first = 0; first < rows && status == HK_OK; first += step) {
        piece.shape[0] = hk_min(step, rows - first);
        hk_walk walk;
        hk_walk_init(&walk, HK_WALK_C_ORDER, view->ndim, piece.shape, 2,
                     (const int64_t *[]){target->strides, view->strides});
        pack_axis(&walk, walk.rank - 1, hk_dtype_size(view->dtype), packed,
                  data + first * view->strides[0]);
        status = hk_buffer_upload(stream, target->buffer, (uint64_t)(first * row_size), packed,
                                  (uint64_t)(piece.shape[0] * row_size));
    }
    free(packed);
    return status;
}

static hk_status upload_then_reorder(hk_stream *stream, const hk_array_info *target,
                                     const hk_view *view, const char *data) {
    hk_status status = HK_OK;
    hk_buffer *span = NULL;
    hk_array *unordered = NULL;
    HK_TRY(hk_buffer_create(stream, HK_MEMORY_DEVICE, view->span, &span));
    HK_TRY(hk_buffer_upload(stream, span, 0, data - view->before, view->span));
    HK_TRY(hk_array_from_buffer(span, view->before, view->dtype, view->ndim, view->shape,
                                view->strides, true, &unordered));
    HK_TRY(hk_copy_elements(stream, target, hk_array_get_info(unordered)));
done:
    hk_array_release(unordered);
    hk_buffer_release(span);
    return status;
}

/* Whether the elements fill their span in some order, so that all of it may be read. */
static bool is_dense(const hk_view *view) {
    hk_walk walk;
    hk_walk_init(&walk, HK_WALK_MEMORY_ORDER, view->ndim, view->shape, 1,
                 (const int64_t *[]){view->strides});
    int64_t filled = (int64_t)hk_dtype_size(view->dtype);
    for (int32_t axis = 0; axis < walk.rank; axis++) {
        if (llabs(walk.axes[axis].strides[0]) != filled) return false;
        filled *= walk.axes[axis].extent;
    }
    return true;
}

static hk_status upload(hk_stream *stream, const hk_array_info *target, const hk_view *view,
                        const char *data) {
    if (view->contiguous) return hk_buffer_upload(stream, target->buffer, 0, data, view->span);
    if (view->span >= SMALLEST_REORDERED_ON_DEVICE && is_dense(view)) {
        hk_status status = upload_then_reorder(stream, target, view, data);
        if (status != HK_ERROR_OUT_OF_MEMORY) return status; /* it needs twice the memory */
    }
    return pack_then_upload(stream, target, view, data);
}

hk_status hk_array_from_host(hk_stream *stream, const void *data, hk_dtype dtype, int32_t ndim,
                             const int64_t *shape, const int64_t *strides, hk_array **array) {
    hk_status status = HK_OK;
    hk_array *created = NULL;
    hk_view view;
    HK_REQUIRE_ARG(array);
    *array = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_view_init(&view, dtype, ndim, shape, strides));
    if (view.size) HK_REQUIRE_ARG(data);
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, ndim, shape, &created));
    if (view.size) HK_TRY(upload(stream, hk_array_get_info(created), &view, data));
    *array = hk_array_retain(created);
done:
    hk_array_release(created);
    return status;
}
