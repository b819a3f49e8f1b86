/* What every operation on arrays checks of its arguments. `what` names one in a message. */
#ifndef HK_ARRAY_CHECKS_H
#define HK_ARRAY_CHECKS_H

#include <hotkiln/array.h>

typedef struct hk_shape {
    int32_t ndim;
    int64_t extents[HK_MAX_DIMS];
} hk_shape;

hk_shape hk_shape_of(const hk_array_info *info);
bool hk_has_shape(const hk_array_info *info, const hk_shape *shape);

/* "(2, 3)". It is returned by value, so a message can use `hk_format_shape(...).text`. */
typedef struct hk_shape_text {
    char text[HK_MAX_DIMS * 22 + 4];
} hk_shape_text;

hk_shape_text hk_format_shape(int32_t ndim, const int64_t *extents);

/* Widens `shape`, which starts as {0}, so that `extents` broadcast to it too. */
hk_status hk_broadcast_with(hk_shape *shape, int32_t ndim, const int64_t *extents);

/* The strides with which the array has `shape`: 0 along the axes that it is repeated on. */
hk_status hk_broadcast_strides(const hk_array_info *info, const hk_shape *shape, const char *what,
                               int64_t strides[HK_MAX_DIMS]);

/* A negative axis counts from the end. */
hk_status hk_normalize_axis(int32_t axis, int32_t ndim, int32_t *normalized);

/* One bit for each of `axes`, which must differ. NULL gives all `ndim`. */
hk_status hk_axis_mask(const int32_t *axes, int32_t count, int32_t ndim, uint32_t *mask);

/* Neither is NULL, and the array is on the stream's device. */
hk_status hk_require_array(const hk_stream *stream, const hk_array *array, const char *what);

/* Likewise, and it holds numbers or bools. */
hk_status hk_require_numbers(const hk_stream *stream, const hk_array *array, const char *what);

/* As hk_require_array, and it is not read-only and repeats no element through a stride of 0. */
hk_status hk_require_writable(const hk_stream *stream, const hk_array *array, const char *what);

/* Whether the ranges of bytes that the two span meet. */
bool hk_may_overlap(const hk_array_info *a, const hk_array_info *b);

#endif
