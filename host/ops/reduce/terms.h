/* What is reduced or scanned: a function of one element from each of some broadcast arrays. */
#ifndef HK_OPS_REDUCE_TERMS_H
#define HK_OPS_REDUCE_TERMS_H

#include <hotkiln/reduce.h>

#include "array/checks.h"
#include "array/walk.h"
#include "builtin/generated.h"

/* A walk also carries the output's offset and the position. */
enum { HK_MAX_TERM_INPUTS = HK_MAX_WALKED - 2, HK_MAX_TERM_KEY_SIZE = 256 };

typedef struct hk_terms {
    const hk_array *const *inputs; /* checked by the caller */
    size_t input_count;
    hk_shape shape; /* which they broadcast to */
    hk_dtype dtype;

    /* Its `write` defines, in the namespace hk_terms,
     *     struct Scalars;
     *     __device__ R term(const Scalars &, hk::i64 position, A0 a0, A1 a1, ...);
     * where Ak is input k's type. Its `file` is not read, and its `kernel` may be NULL. */
    hk_source_generator source;
    hk_kernel_cache *cache;
    const void *key; /* tells apart the sources in the cache, beyond the inputs' dtypes */
    size_t key_size;

    const void *scalars; /* NULL for a Scalars of one unread byte */
    size_t scalars_size;

    /* Contiguous arrays, whose first elements `term` gets last, as `const void *`. */
    const hk_array *const *whole_inputs;
    size_t whole_count;
    bool uses_position; /* `position` is the element's flat index; otherwise it means nothing */
} hk_terms;

typedef enum hk_join {
    HK_JOIN_NONE, /* one input's own elements */
    HK_JOIN_DIFFERENCE,
    HK_JOIN_PRODUCT,
    HK_JOIN_CONJUGATE_PRODUCT
} hk_join;

/* Terms of one array, or of two in their promoted dtype. They point to `inputs`. */
hk_status hk_builtin_terms(const hk_stream *stream, hk_join join, const hk_array *const *inputs,
                           hk_terms *terms);

typedef struct hk_reduce_request {
    hk_reduce_op op;
    const int32_t *axes;
    int32_t axis_count;
    bool keepdims;
    hk_dtype dtype;
} hk_reduce_request;

/* hk_reduce, of any terms. */
hk_status hk_reduce_terms(hk_stream *stream, const hk_terms *terms,
                          const hk_reduce_request *request, hk_array *out, hk_array **result);

#endif
