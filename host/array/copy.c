/* Copies between arrays, and between an array and the host. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "array/kernels.h"
#include "array/view.h"
#include "base/text.h"

/* From here up, a transposed host array is put in order faster by the device, compile and all. */
enum { SMALLEST_REORDERED_ON_DEVICE = 16 << 20 };

static void append_shape(hk_text *text, const hk_array_info *info) {
    hk_text_append(text, "(");
    for (int32_t axis = 0; axis < info->ndim; axis++)
        hk_text_appendf(text, "%s%" PRId64, axis ? ", " : "", info->shape[axis]);
    hk_text_append(text, info->ndim == 1 ? ",)" : ")");
}

static hk_status require_same_shape(const hk_array_info *target, const hk_array_info *source) {
    if (target->ndim == source->ndim &&
        memcmp(target->shape, source->shape, (size_t)target->ndim * sizeof(int64_t)) == 0)
        return HK_OK;
    hk_text text = {0};
    append_shape(&text, source);
    hk_text_append(&text, " to one of shape ");
    append_shape(&text, target);
    hk_set_error("cannot assign an array of shape %s", hk_text_string(&text));
    hk_text_free(&text);
    return HK_ERROR_VALUE;
}

static hk_status require_on_device_of(const hk_stream *stream, const hk_array_info *info) {
    const hk_device *device = hk_stream_device(stream);
    if (info->device == device) return HK_OK;
    return hk_fail(
        HK_ERROR_VALUE, "the array is on %s but the stream is on %s: keep them on one device",
        hk_device_get_properties(info->device)->id, hk_device_get_properties(device)->id);
}

static hk_status check_assignment(const hk_stream *stream, const hk_array_info *target,
                                  const hk_array_info *source) {
    hk_status status = HK_OK;
    HK_TRY(require_on_device_of(stream, target));
    HK_TRY(require_on_device_of(stream, source));
    HK_TRY(require_same_shape(target, source));
    HK_REQUIRE(!target->read_only, HK_ERROR_VALUE, "the target array is read-only");
    for (int32_t axis = 0; axis < target->ndim; axis++)
        HK_REQUIRE(target->strides[axis] != 0, HK_ERROR_VALUE,
                   "the target array repeats its elements along axis %d: assign to a copy", axis);
    HK_REQUIRE((target->dtype == HK_VOID) == (source->dtype == HK_VOID), HK_ERROR_TYPE,
               "cannot convert %s to %s: untyped bytes have no value", hk_dtype_name(source->dtype),
               hk_dtype_name(target->dtype));
done:
    return status;
}

static hk_status find_overlap(const hk_array_info *a, const hk_array_info *b, bool *overlap) {
    hk_status status = HK_OK;
    hk_view first;
    hk_view second;
    HK_TRY(hk_view_init(&first, a->dtype, a->ndim, a->shape, a->strides));
    HK_TRY(hk_view_init(&second, b->dtype, b->ndim, b->shape, b->strides));
    uint64_t a_start = a->address - first.before;
    uint64_t b_start = b->address - second.before;
    *overlap = a_start < b_start + second.span && b_start < a_start + first.span;
done:
    return status;
}

static hk_status copy_to_new(hk_stream *stream, const hk_array *array, hk_dtype dtype,
                             hk_array **result) {
    hk_status status = HK_OK;
    const hk_array_info *source = hk_array_get_info(array);
    hk_array *copy = NULL;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, source->ndim, source->shape, &copy));
    HK_TRY(check_assignment(stream, hk_array_get_info(copy), source));
    if (source->size) HK_TRY(hk_copy_elements(stream, hk_array_get_info(copy), source));
    *result = hk_array_retain(copy);
done:
    hk_array_release(copy);
    return status;
}

hk_status hk_array_assign(hk_stream *stream, hk_array *target, const hk_array *source) {
    hk_status status = HK_OK;
    hk_array *snapshot = NULL;
    bool overlap = false;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(target);
    HK_REQUIRE_ARG(source);
    const hk_array_info *to = hk_array_get_info(target);
    const hk_array_info *from = hk_array_get_info(source);
    HK_TRY(check_assignment(stream, to, from));
    if (!to->size || target == source) goto done;
    HK_TRY(find_overlap(to, from, &overlap));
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
    HK_TRY(require_on_device_of(stream, info));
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
    bool is_last = axis == walk->rank - 1;
    if (is_last && along->source_stride == along->target_stride) {
        memcpy(target, source, (size_t)along->extent * element_size);
        return;
    }
    for (int64_t i = 0; i < along->extent; i++) {
        char *to = target + i * along->target_stride;
        const char *from = source + i * along->source_stride;
        if (is_last)
            memcpy(to, from, element_size);
        else
            pack_axis(walk, axis + 1, element_size, to, from);
    }
}

static hk_status pack_then_upload(hk_stream *stream, const hk_array_info *target,
                                  const hk_view *view, const char *data) {
    uint64_t bytes = hk_byte_count(view->dtype, view->size);
    char *packed = malloc(bytes);
    if (!packed) return hk_fail_host_memory();
    hk_walk walk;
    hk_walk_init(&walk, view->ndim, view->shape, target->strides, view->strides);
    pack_axis(&walk, 0, hk_dtype_size(view->dtype), packed, data);
    hk_status status = hk_buffer_upload(stream, target->buffer, 0, packed, bytes);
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
    hk_walk_init(&walk, view->ndim, view->shape, view->strides, view->strides);
    int64_t filled = (int64_t)hk_dtype_size(view->dtype);
    for (int32_t axis = walk.rank - 1; axis >= 0; axis--) {
        if (llabs(walk.axes[axis].source_stride) != filled) return false;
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
