/* Sorting contiguous rows. */
#ifndef HK_OPS_SORT_ENGINE_H
#define HK_OPS_SORT_ENGINE_H

#include "ops/sort/plan.h"
#include "ops/sort/rows.h"

/* Matrices with a row for each row that was sorted. */
typedef struct hk_sorted {
    hk_array *values;
    hk_array *indices; /* NULL if they were not asked for */
} hk_sorted;

hk_status hk_sorted_allocate(hk_stream *stream, const hk_key_rows *rows, int64_t width,
                             bool with_indices, hk_sorted *sorted);

/* Also after a failure. */
void hk_sorted_release(hk_sorted *sorted);

hk_sort_task hk_sort_task_for(const hk_key_rows *rows, bool descending, bool with_indices);

hk_status hk_sort_rows(hk_stream *stream, const hk_key_rows *rows, bool descending,
                       bool with_indices, hk_sorted *sorted);

/* For integers from 0 to below `limit`: a low limit saves passes. */
hk_status hk_sort_rows_below(hk_stream *stream, const hk_key_rows *rows, uint64_t limit,
                             bool with_indices, hk_sorted *sorted);

/* Fills `sorted`, which is allocated. The rows are not empty. */
hk_status hk_run_sort(hk_stream *stream, const hk_sort_task *task, const hk_sort_plan *plan,
                      const hk_array *keys, const hk_sorted *sorted);

/* As hk_sort with no axis, for such integers as hk_sort_rows_below takes. */
hk_status hk_sort_below(hk_stream *stream, const hk_array *keys, uint64_t limit, hk_array **values,
                        hk_array **indices);

#endif
