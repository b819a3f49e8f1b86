/* Running totals and differences along one axis. `out`, `result` and `dtype` are as in reduce.h. */
#ifndef HOTKILN_CUMULATIVE_H
#define HOTKILN_CUMULATIVE_H

#include <hotkiln/reduce.h>

/* `op` is HK_REDUCE_SUM, PROD, MIN or MAX. With `include_initial`, which only the first two take,
 * the result is one longer along `axis` and starts with 0 or 1. */
HK_API hk_status hk_cumulative(hk_stream *stream, hk_reduce_op op, const hk_array *x, int32_t axis,
                               bool include_initial, hk_dtype dtype, hk_array *out,
                               hk_array **result);

/* Each element less the one before it, `n` times over. `prepend` and `append` may be NULL. */
HK_API hk_status hk_diff(hk_stream *stream, const hk_array *x, int32_t axis, int64_t n,
                         const hk_array *prepend, const hk_array *append, hk_array **result);

#endif
