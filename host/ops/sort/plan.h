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

bool hk_top_beats_sort(const hk_device_properties *device, const hk_sort_task *task, int64_t k);
hk_top_plan hk_plan_top(const hk_device_properties *device, const hk_sort_task *task, int64_t k);

#endif
