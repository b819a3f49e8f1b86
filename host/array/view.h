/* Shapes and strides, and the array that holds them. */
#ifndef HK_ARRAY_VIEW_H
#define HK_ARRAY_VIEW_H

#include <hotkiln/array.h>

/* A checked description of strided elements: nothing that is computed from it overflows. */
typedef struct hk_view {
    hk_dtype dtype;
    int32_t ndim;
    int64_t shape[HK_MAX_DIMS];
    int64_t strides[HK_MAX_DIMS];
    int64_t size;
    uint64_t before; /* bytes that negative strides reach below the first element */
    uint64_t span;   /* bytes from the lowest element to the end of the highest */
    bool contiguous;
} hk_view;

hk_status hk_view_init(hk_view *view, hk_dtype dtype, int32_t ndim, const int64_t *shape,
                       const int64_t *strides);

static inline uint64_t hk_byte_count(hk_dtype dtype, int64_t size) {
    return (uint64_t)size * hk_dtype_size(dtype);
}

/* Of the first element in the array's buffer. */
static inline uint64_t hk_offset_of(const hk_array_info *info) {
    return info->address - hk_buffer_address(info->buffer);
}

#endif
