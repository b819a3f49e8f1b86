/* The families of kernel_src/ops/sort/, and what their launches share. */
#ifndef HK_OPS_SORT_KERNELS_H
#define HK_OPS_SORT_KERNELS_H

#include <hotkiln/array.h>

#include "builtin/builtin.h"
#include "ops/sort/layout.cuh"

/* Their settings: the dtype, the digits, and whether offsets are wide. */
extern const hk_family hk_count_digits_family;

/* The dtype, descending, with indices, wide, the items, and the resident blocks. */
extern const hk_family hk_sweep_family;

/* The dtype, and then: how many ranks; the median's dtype; whether the elements are slices. */
extern const hk_family hk_count_admitted_family, hk_middle_family, hk_list_runs_family;

/* The dtype alone. */
extern const hk_family hk_sort_tiny_family, hk_sort_in_block_family, hk_top_k_family,
    hk_search_family, hk_pick_family, hk_narrow_family, hk_list_winners_family,
    hk_measure_runs_family, hk_merge_slices_family, hk_count_bins_family;

/* Bools are ordered as bytes are, so they share their kernels. */
static inline uint8_t hk_key_dtype(hk_dtype dtype) { return dtype == HK_BOOL ? HK_UINT8 : dtype; }

static inline const hk_device_properties *hk_properties_of(const hk_stream *stream) {
    return hk_device_get_properties(hk_stream_device(stream));
}

/* Launches a family whose only setting is the dtype, with a thread for each of `count`. */
hk_status hk_launch_for_each(hk_stream *stream, const hk_family *family, hk_dtype dtype,
                             int64_t count, const hk_arg *args, size_t arg_count);

/* Takes from each of the contiguous `rows` of `length` the elements at the int64 `positions`, of
 * which each row has `width`. The result has their shape. A position outside its row sets the bool
 * `strayed`, which may be NULL if there can be none. */
hk_status hk_pick_from_rows(hk_stream *stream, const hk_array *rows, int64_t length,
                            const hk_array *positions, int64_t width, hk_array *strayed,
                            hk_array **picked);

#endif
