/* Arrays as stacks of matrices, in the form that the kernels take. */
#ifndef HK_OPS_LINALG_STACKS_H
#define HK_OPS_LINALG_STACKS_H

#include "array/checks.h"
#include "ops/linalg/layout.cuh"

enum { HK_MAX_STACKS = 4 };

/* An array's first `batch_ndim` axes stack matrices that have these steps. `info` may be NULL. */
typedef struct hk_matrix_stack {
    const hk_array_info *info;
    int32_t batch_ndim;
    int64_t row_step;
    int64_t column_step;
} hk_matrix_stack;

hk_matrix_stack hk_stack_of_matrices(const hk_array *array);

/* The last axis as a matrix of one column. */
hk_matrix_stack hk_stack_of_columns(const hk_array *array);

/* What the axes before the matrices broadcast to. */
hk_status hk_batch_shape(const hk_matrix_stack *a, const hk_matrix_stack *b, hk_shape *shape);

typedef struct hk_matrix {
    hk_buffer *buffer;
    linalg_matrix layout;
} hk_matrix;

/* The part that starts at this element. */
hk_matrix hk_matrix_from(hk_matrix matrix, int64_t row, int64_t column);
hk_matrix hk_matrix_transposed(hk_matrix matrix);

/* Matrices that lie one after the other, `step` bytes apart, with contiguous rows. */
hk_matrix hk_matrix_packed(hk_buffer *buffer, const linalg_batch *batch, int64_t step,
                           int64_t row_step, int64_t element_size);

typedef hk_status (*hk_batch_job)(hk_stream *stream, const linalg_batch *batch,
                                  const hk_matrix *matrices, const void *context);

/* Runs `job` on stacks that broadcast to `shape`, which is not empty. That is one call, unless more
 * axes remain after merging than a kernel takes. */
hk_status hk_over_batch(hk_stream *stream, const hk_shape *shape, const hk_matrix_stack *stacks,
                        size_t count, hk_batch_job job, const void *context);

/* A new reference: to the array itself, with any strides, if it has that dtype. */
hk_status hk_with_dtype(hk_stream *stream, const hk_array *array, hk_dtype dtype,
                        hk_array **converted);

/* Clears `result`, and checks that both arrays hold numbers. */
hk_status hk_begin_pair(const hk_stream *stream, const hk_array *a, const hk_array *b,
                        hk_array **result);

static inline hk_shape_text hk_shape_text_of(const hk_array_info *info) {
    return hk_format_shape(info->ndim, info->shape);
}

#endif
