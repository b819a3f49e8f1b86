#include "ops/sort/kernels.h"

#include "array/kinds.h"

const hk_family hk_count_digits_family = {
    "ops/sort/count_digits.cu", "count_digits", {"DTYPE", "DIGITS", "WIDE"}};
const hk_family hk_sweep_family = {"ops/sort/sweep.cu",
                                   "sweep_digit",
                                   {"DTYPE", "DESCENDING", "INDICES", "WIDE", "ITEMS", "BLOCKS"}};
const hk_family hk_sort_tiny_family = {"ops/sort/sort_tiny.cu", "sort_tiny", {"DTYPE"}};
const hk_family hk_sort_in_block_family = {"ops/sort/sort_in_block.cu", "sort_in_block", {"DTYPE"}};
const hk_family hk_top_k_family = {"ops/sort/top_k.cu", "top_k", {"DTYPE"}};
const hk_family hk_search_family = {"ops/sort/search.cu", "search", {"DTYPE"}};
const hk_family hk_pick_family = {"ops/sort/pick.cu", "pick", {"DTYPE"}};
const hk_family hk_count_admitted_family = {
    "ops/sort/count_admitted.cu", "count_admitted", {"DTYPE", "RANKS"}};
const hk_family hk_narrow_family = {"ops/sort/narrow.cu", "narrow", {"DTYPE"}};
const hk_family hk_list_winners_family = {"ops/sort/list_winners.cu", "list_winners", {"DTYPE"}};
const hk_family hk_middle_family = {"ops/sort/middle.cu", "middle", {"DTYPE", "RESULT"}};
const hk_family hk_measure_runs_family = {"ops/sort/measure_runs.cu", "measure_runs", {"DTYPE"}};
const hk_family hk_merge_slices_family = {"ops/sort/merge_slices.cu", "merge_slices", {"DTYPE"}};
const hk_family hk_list_runs_family = {"ops/sort/list_runs.cu", "list_runs", {"DTYPE", "SLICES"}};
const hk_family hk_count_bins_family = {"ops/sort/count_bins.cu", "count_bins", {"DTYPE"}};

hk_status hk_launch_for_each(hk_stream *stream, const hk_family *family, hk_dtype dtype,
                             int64_t count, const hk_arg *args, size_t arg_count) {
    if (!count) return HK_OK;
    const hk_geometry geometry = {hk_ceil_div(count, SORT_THREADS), SORT_THREADS, 0};
    return hk_builtin_launch(stream, family, (hk_variant){{hk_key_dtype(dtype)}}, geometry, args,
                             arg_count);
}

hk_status hk_pick_from_rows(hk_stream *stream, const hk_array *rows, int64_t length,
                            const hk_array *positions, int64_t width, hk_array *strayed,
                            hk_array **picked) {
    const hk_array_info *wanted = hk_array_get_info(positions);
    hk_dtype dtype = hk_array_get_info(rows)->dtype;
    hk_status status =
        hk_array_empty(stream, HK_MEMORY_DEVICE, dtype, wanted->ndim, wanted->shape, picked);
    if (status != HK_OK) return status;
    return hk_launch_for_each(stream, &hk_pick_family, hk_carrier_dtype(dtype), wanted->size,
                              HK_ARGS(hk_arg_elements(rows), hk_arg_int(length),
                                      hk_arg_elements(positions), hk_arg_int(width),
                                      hk_arg_int(wanted->size), hk_arg_elements(*picked),
                                      hk_arg_elements(strayed)));
}
