/* kmcuda carries NaN rows along where hotkiln has none: an emptied cluster's centroid, a sample in
 * k-NN. So hotkiln works on a subset of the rows, and its results are spread out again. These cases
 * are rare, and go through the host. */
#ifndef HK_KMCUDA_SUBSET_H
#define HK_KMCUDA_SUBSET_H

#include <hotkiln/array.h>

/* `count` ascending row numbers out of `total`. Start from {0}, and free `rows`. */
typedef struct kmcuda_subset {
    uint32_t *rows;
    int64_t count;
    int64_t total;
} kmcuda_subset;

hk_status kmcuda_subset_of_all(int64_t total, kmcuda_subset *subset);

/* The rows of a float16 or float32 matrix that have no NaN or infinity. */
hk_status kmcuda_subset_of_finite(hk_stream *stream, const hk_array *matrix, kmcuda_subset *subset);
hk_status kmcuda_subset_of_finite_on_host(const void *values, hk_dtype dtype,
                                          const int64_t shape[2], kmcuda_subset *subset);

/* The numbers below `total` that occur in `labels`. */
hk_status kmcuda_subset_of_labels_on_host(const uint32_t *labels, int64_t count, int64_t total,
                                          kmcuda_subset *subset);
hk_status kmcuda_subset_of_labels(hk_stream *stream, const hk_array *labels, int64_t total,
                                  kmcuda_subset *subset);

/* Keeps the members of `subset` at the places that `part` lists. */
void kmcuda_subset_narrow(kmcuda_subset *subset, const kmcuda_subset *part);

/* These replace `*array`, unless the subset has every row. */

hk_status kmcuda_gather(hk_stream *stream, const kmcuda_subset *subset, hk_array **array);

/* Undoes kmcuda_gather, and widens the rows to `width`. New elements have every bit set, which is
 * NaN or UINT32_MAX. `*array` may be NULL if it would be empty. */
hk_status kmcuda_scatter(hk_stream *stream, const kmcuda_subset *subset, hk_dtype dtype,
                         int64_t width, hk_array **array);

/* Turns 32-bit places in the subset into row numbers, and `count` into `total`. */
hk_status kmcuda_renumber(hk_stream *stream, const kmcuda_subset *subset, hk_array **array);
void kmcuda_renumber_on_host(const kmcuda_subset *subset, uint32_t *places, int64_t count);

#endif
