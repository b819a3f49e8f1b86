/* Which kernel sorts or selects from rows of a given size, and in what shape. */
#ifndef HK_OPS_SORT_PLAN_H
#define HK_OPS_SORT_PLAN_H

#include <hotkiln/device.h>
#include <hotkiln/dtype.h>

#include "builtin/builtin.h"
#include "ops/sort/layout.cuh"

typedef struct hk_sort_task {
    hk_dtype dtype;
    int64_t rows;
    int64_t length;
    int32_t digits; /* the low bytes in which the keys can differ */
    bool descending;
    bool with_indices;
} hk_sort_task;

typedef enum hk_sort_method { HK_SORT_TINY, HK_SORT_IN_BLOCK, HK_SORT_SWEEPS } hk_sort_method;

typedef struct hk_sort_plan {
    hk_sort_method method;
    hk_geometry geometry;

    /* For sweeps. */
    bool wide; /* offsets have 64 bits */
    uint8_t items;
    uint8_t resident_blocks;
    sort_pieces tiles;
    sort_pieces counted;
} hk_sort_plan;

hk_sort_plan hk_plan_sort(const hk_device_properties *device, const hk_sort_task *task);
hk_sort_plan hk_plan_sweeps(const hk_device_properties *device, const hk_sort_task *task,
                            bool wide);

typedef struct hk_top_plan {
    hk_geometry geometry;
    sort_pieces pieces;
} hk_top_plan;

/* For the first k: bars that a block finds for itself, a search for the k-th, or a whole sort. */
typedef enum hk_top_method { HK_TOP_FEW, HK_TOP_MANY, HK_TOP_BY_SORT } hk_top_method;

hk_top_method hk_choose_top_method(const hk_device_properties *device, const hk_sort_task *task,
                                   int64_t k);
hk_top_plan hk_plan_top(const hk_device_properties *device, const hk_sort_task *task, int64_t k);

bool hk_selection_beats_sort(const hk_sort_task *task);
sort_pieces hk_plan_selection(const hk_device_properties *device, const hk_sort_task *task);

typedef struct hk_bins_plan {
    hk_geometry geometry;
    sort_pieces pieces;
    int64_t near_bins; /* in shared memory */
} hk_bins_plan;

hk_bins_plan hk_plan_bins(const hk_device_properties *device, int64_t length, int64_t bins);

sort_pieces hk_cut_rows(int64_t row_length, int64_t piece_length);

#endif
