/* Making arrays: new ones, and views of memory that exists. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "array/kernels.h"
#include "array/view.h"
#include "base/alloc.h"

struct hk_array {
    hk_refcount references;
    hk_array_info info;
    int64_t shape_and_strides[];
};

static hk_status check_alignment(const hk_view *view, uint64_t address) {
    uint64_t all_bits = view->size ? address : 0;
    for (int32_t axis = 0; axis < view->ndim; axis++) all_bits |= (uint64_t)view->strides[axis];
    if (all_bits % hk_dtype_size(view->dtype) == 0) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "the array is not aligned: the address and strides of %s elements must be "
                   "multiples of %zu bytes",
                   hk_dtype_name(view->dtype), hk_dtype_size(view->dtype));
}

/* An array that still lacks its buffer, and that `free` undoes. */
static hk_status start_array(const hk_view *view, bool read_only, hk_array **started) {
    size_t axes_size = (size_t)view->ndim * sizeof(int64_t);
    hk_array *array = malloc(sizeof *array + 2 * axes_size);
    if (!array) return hk_fail_host_memory();
    hk_refcount_init(&array->references);
    array->info = (hk_array_info){
        .dtype = view->dtype,
        .ndim = view->ndim,
        .shape = memcpy(array->shape_and_strides, view->shape, axes_size),
        .strides = memcpy(array->shape_and_strides + view->ndim, view->strides, axes_size),
        .size = view->size,
        .contiguous = view->contiguous,
        .read_only = read_only};
    *started = array;
    return HK_OK;
}

/* Takes over the reference to `buffer`. */
static hk_array *finish_array(hk_array *array, hk_buffer *buffer, uint64_t offset) {
    array->info.buffer = buffer;
    array->info.device = hk_buffer_device(buffer);
    array->info.address = hk_buffer_address(buffer) + offset;
    return array;
}

hk_status hk_array_empty(hk_stream *stream, hk_memory_kind memory, hk_dtype dtype, int32_t ndim,
                         const int64_t *shape, hk_array **array) {
    hk_status status = HK_OK;
    hk_array *started = NULL;
    hk_buffer *buffer = NULL;
    hk_view view;
    HK_REQUIRE_ARG(array);
    *array = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_view_init(&view, dtype, ndim, shape, NULL));
    HK_TRY(start_array(&view, false, &started));
    HK_TRY(hk_buffer_create(stream, memory, view.span, &buffer));
    *array = finish_array(started, buffer, 0);
done:
    if (status != HK_OK) free(started);
    return status;
}

hk_status hk_array_full(hk_stream *stream, hk_memory_kind memory, hk_dtype dtype, int32_t ndim,
                        const int64_t *shape, const void *value, hk_array **array) {
    hk_status status = hk_array_empty(stream, memory, dtype, ndim, shape, array);
    if (status != HK_OK) return status;
    status = hk_fill_buffer(stream, (*array)->info.buffer, value, hk_dtype_size(dtype));
    if (status == HK_OK) return HK_OK;
    hk_array_release(*array);
    *array = NULL;
    return status;
}

hk_status hk_array_from_buffer(hk_buffer *buffer, uint64_t offset, hk_dtype dtype, int32_t ndim,
                               const int64_t *shape, const int64_t *strides, bool read_only,
                               hk_array **array) {
    hk_status status = HK_OK;
    hk_array *started = NULL;
    hk_view view;
    HK_REQUIRE_ARG(array);
    *array = NULL;
    HK_REQUIRE_ARG(buffer);
    HK_TRY(hk_view_init(&view, dtype, ndim, shape, strides));
    uint64_t size = hk_buffer_size(buffer);
    HK_REQUIRE(offset <= size && view.before <= offset && view.span - view.before <= size - offset,
               HK_ERROR_VALUE,
               "the view does not fit in its buffer of %" PRIu64 " bytes: from offset %" PRIu64
               " it reaches %" PRIu64 " bytes back and %" PRIu64 " on",
               size, offset, view.before, view.span - view.before);
    HK_TRY(check_alignment(&view, hk_buffer_address(buffer) + offset));
    HK_TRY(start_array(&view, read_only, &started));
    *array = finish_array(started, hk_buffer_retain(buffer), offset);
done:
    return status;
}

hk_status hk_array_wrap(hk_stream *stream, hk_memory_kind memory, uint64_t address, hk_dtype dtype,
                        int32_t ndim, const int64_t *shape, const int64_t *strides, bool read_only,
                        hk_release_callback release, void *owner, hk_array **array) {
    hk_status status = HK_OK;
    hk_array *started = NULL;
    hk_buffer *buffer = NULL;
    hk_view view;
    HK_REQUIRE_ARG(array);
    *array = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_view_init(&view, dtype, ndim, shape, strides));
    HK_TRY(check_alignment(&view, address));
    HK_TRY(start_array(&view, read_only, &started));
    /* Last, since `release` must not be called after a failure. */
    HK_TRY(
        hk_buffer_wrap(stream, memory, address - view.before, view.span, release, owner, &buffer));
    *array = finish_array(started, buffer, view.before);
done:
    if (status != HK_OK) free(started);
    return status;
}

hk_array *hk_array_retain(hk_array *array) {
    if (array) hk_refcount_retain(&array->references);
    return array;
}

void hk_array_release(hk_array *array) {
    if (!array || !hk_refcount_release(&array->references)) return;
    hk_buffer_release(array->info.buffer);
    free(array);
}

const hk_array_info *hk_array_get_info(const hk_array *array) {
    return array ? &array->info : NULL;
}

hk_arg hk_arg_array(const hk_array *array) {
    if (!array) return hk_arg_buffer(NULL, HK_VOID);
    const hk_array_info *info = &array->info;
    hk_arg arg = hk_arg_pointer(info->address, info->dtype, (uint64_t)info->size);
    arg.buffer = info->buffer;
    arg.flags = (info->read_only ? HK_ARG_READ_ONLY : 0) | (info->contiguous ? 0 : HK_ARG_STRIDED);
    return arg;
}
