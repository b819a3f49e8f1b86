/* The elements of an array that arrays of indices choose, and reading or writing them. */
#ifndef HK_OPS_INDEX_SELECTION_H
#define HK_OPS_INDEX_SELECTION_H

#include "ops/index/axes.h"

/* An array of indices, and the axis that they pick along. */
typedef struct hk_pick {
    hk_array *indices; /* owned */
    int32_t axis;      /* for messages */
    int64_t extent;
    int64_t stride;
} hk_pick;

/* An element lies where `axes` says, plus the stride of each pick times its index there. The
 * indices broadcast over `rank` of the axes, from `first`. */
typedef struct hk_selection {
    const hk_array *x;
    hk_axes axes;
    int32_t first;
    int32_t rank;
    int32_t pick_count;
    hk_pick picks[HK_MAX_DIMS];
    bool is_in_range; /* known without a check */
    bool is_distinct;
} hk_selection;

/* Refuses indices that are no integers. */
hk_status hk_selection_add_pick(hk_stream *stream, hk_selection *selection, const hk_array *indices,
                                int32_t axis, int64_t extent, int64_t stride);
void hk_selection_free(hk_selection *selection);

/* The number of places that the indices name. */
int64_t hk_selection_places(const hk_selection *selection);

/* The shape of the chosen elements, or an error if no array can have it. */
hk_status hk_selection_shape(const hk_selection *selection, hk_shape *shape);

/* A pick's strides along all the selection's axes. */
void hk_pick_strides(const hk_selection *selection, const hk_pick *pick,
                     int64_t strides[HK_MAX_DIMS]);

/* Words in which kernels report a bad index, one for each pick. Reading them waits. */
hk_status hk_faults_create(hk_stream *stream, const hk_selection *selection, hk_array **faults);
hk_status hk_faults_read(hk_stream *stream, const hk_selection *selection, const hk_array *faults);

/* Checks the indices, and replaces the picks by one whose indices are keys: contiguous, never
 * negative, and equal only where they name one place. With no places, the picks stay. */
hk_status hk_selection_locate(hk_stream *stream, hk_selection *selection);

/* Moves between a selection of one pick and `other`, which has its shape. `mode` is a MOVE_
 * constant. With NULL `faults`, an index that is out of range is passed over. */
hk_status hk_selection_move(hk_stream *stream, const hk_selection *selection, uint8_t mode,
                            const hk_array *other, hk_array *faults);

/* These three may change the selection. */
hk_status hk_gather(hk_stream *stream, hk_selection *selection, hk_array **result);
hk_status hk_scatter(hk_stream *stream, hk_selection *selection, const hk_array *values);
hk_status hk_scatter_add(hk_stream *stream, hk_selection *selection, const hk_array *values);

#endif
