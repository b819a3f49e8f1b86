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

/* Sorts the keys, and puts `values`, which have their shape and any dtype, in the same order. */
HK_API hk_status hk_sort_by_key(hk_stream *stream, const hk_array *keys, const hk_array *values,
                                const int32_t *axis, bool descending, hk_array **sorted_keys,
                                hk_array **sorted_values);

/* The first `k` of hk_sort, with `largest` for `descending`. */
HK_API hk_status hk_topk(hk_stream *stream, const hk_array *x, int64_t k, const int32_t *axis,
                         bool largest, hk_array **values, hk_array **indices);

/* Puts the element at each of the positions `kth` where a sort would, with none greater before it
 * and none less after it. A negative position counts from the end. */
HK_API hk_status hk_partition(hk_stream *stream, const hk_array *x, const int64_t *kth,
                              int64_t kth_count, const int32_t *axis, hk_array **values,
                              hk_array **indices);

/* The k-th element of an ascending hk_sort. The smallest has k = 1. */
HK_API hk_status hk_kthvalue(hk_stream *stream, const hk_array *x, int64_t k, const int32_t *axis,
                             bool keepdims, hk_array **values, hk_array **indices);

/* The middle element or the mean of the two, in float64 for integers. It is NaN if an element is,
 * or if there is none. `axes`, `out` and `result` are as in reduce.h. */
HK_API hk_status hk_median(hk_stream *stream, const hk_array *x, const int32_t *axes,
                           int32_t axis_count, bool keepdims, hk_array *out, hk_array **result);

/* The smallest of the most common values, how often it occurs, and where first, in C order among
 * the reduced axes. NaNs count as one value. */
HK_API hk_status hk_mode(hk_stream *stream, const hk_array *x, const int32_t *axes,
                         int32_t axis_count, bool keepdims, hk_array **values, hk_array **counts,
                         hk_array **indices);

/* The distinct elements in order, or the distinct slices along `axis`; where each first occurs;
 * which of them each element or slice is; and how often each occurs. `equal_nan` makes all NaNs one
 * value, except in slices. It blocks. */
HK_API hk_status hk_unique(hk_stream *stream, const hk_array *x, const int32_t *axis,
                           bool equal_nan, hk_array **values, hk_array **indices,
                           hk_array **inverse, hk_array **counts);

/* How often each integer from 0 up occurs in the 1-D array `x`, or the float64 sum of its `weights`
 * if they are not NULL. The sums are repeatable. It blocks. */
HK_API hk_status hk_bincount(hk_stream *stream, const hk_array *x, const hk_array *weights,
                             int64_t minlength, hk_array **result);

/* Where each of `values` would go in the ascending 1-D array `sorted`: before its equals, or after
 * them if `right`. `sorter` may be NULL, or else holds the indices that put `sorted` in order, and
 * the call blocks to check them. */
HK_API hk_status hk_searchsorted(hk_stream *stream, const hk_array *sorted, const hk_array *values,
                                 bool right, const hk_array *sorter, hk_array **result);

/* Whether each element of `x` equals one of `candidates`. NaN equals nothing. */
HK_API hk_status hk_isin(hk_stream *stream, const hk_array *x, const hk_array *candidates,
                         bool invert, hk_array **result);

#endif
