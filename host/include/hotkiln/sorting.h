/* Sorting, and what builds on it: selection, distinct values, searching and counting.
 *
 * All use NumPy's order: NaN is above every number, -0 equals +0, and complex numbers go by real
 * part, then imaginary part. Equal elements keep their order and their bits. Indices and counts are
 * int64. Results are new contiguous arrays. Where there are several, pass NULL for those that you
 * do not need. A NULL `axis` flattens the array. Only calls that say so block. */
#ifndef HOTKILN_SORTING_H
#define HOTKILN_SORTING_H

#include <hotkiln/array.h>

/* `indices` alone is NumPy's argsort. */
HK_API hk_status hk_sort(hk_stream *stream, const hk_array *x, const int32_t *axis, bool descending,
                         hk_array **values, hk_array **indices);

/* The first `k` of hk_sort, with `largest` for `descending`. */
HK_API hk_status hk_topk(hk_stream *stream, const hk_array *x, int64_t k, const int32_t *axis,
                         bool largest, hk_array **values, hk_array **indices);

/* Puts the element at each of the positions `kth` where a sort would, with none greater before it
 * and none less after it. A negative position counts from the end. */
HK_API hk_status hk_partition(hk_stream *stream, const hk_array *x, const int64_t *kth,
                              int64_t kth_count, const int32_t *axis, hk_array **values,
                              hk_array **indices);

/* Where each of `values` would go in the ascending 1-D array `sorted`: before its equals, or after
 * them if `right`. `sorter` may be NULL, or else holds the indices that put `sorted` in order, and
 * the call blocks to check them. */
HK_API hk_status hk_searchsorted(hk_stream *stream, const hk_array *sorted, const hk_array *values,
                                 bool right, const hk_array *sorter, hk_array **result);

/* Whether each element of `x` equals one of `candidates`. NaN equals nothing. */
HK_API hk_status hk_isin(hk_stream *stream, const hk_array *x, const hk_array *candidates,
                         bool invert, hk_array **result);

#endif
