/* The kernels work on contiguous rows. This lays an array out so, and puts results back. */
#ifndef HK_OPS_SORT_ROWS_H
#define HK_OPS_SORT_ROWS_H

#include "array/checks.h"

typedef struct hk_key_rows {
    hk_array *elements; /* contiguous; release it when done */
    hk_dtype dtype;
    int64_t count;
    int64_t length;
    hk_shape shape; /* of the array that they came from */
    uint32_t axes;  /* a bit for each of its axes that runs along the rows */
    bool is_flat;   /* no axis was given */
} hk_key_rows;

/* Checks `x`. NULL `axes` gives one row. */
hk_status hk_rows_along(hk_stream *stream, const hk_array *x, const int32_t *axes,
                        int32_t axis_count, hk_key_rows *rows);

/* Uninitialised, with `width` elements for each row. */
hk_status hk_rows_allocate(hk_stream *stream, const hk_key_rows *rows, hk_dtype dtype,
                           int64_t width, hk_array **array);

/* The first `width` columns of `matrix`, put back along the rows' one axis. Like the next, this
 * does nothing if `result` is NULL. */
hk_status hk_rows_restore(hk_stream *stream, const hk_key_rows *rows, const hk_array *matrix,
                          int64_t width, hk_array **result);

/* One column of `matrix`, in the shape of a reduction. */
hk_status hk_rows_column(hk_stream *stream, const hk_key_rows *rows, const hk_array *matrix,
                         int64_t column, bool keepdims, hk_array **result);

hk_shape hk_rows_reduced_shape(const hk_key_rows *rows, bool keepdims);

/* Sets the optional outputs to NULL. */
void hk_clear_outputs(hk_array **const *outputs, size_t count);

/* If `status` is a failure, releases those that were set and clears them again. */
hk_status hk_settle_outputs(hk_status status, hk_array **const *outputs, size_t count);

#endif
