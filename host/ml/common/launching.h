/* What the launchers of the learning algorithms share. */
#ifndef HK_ML_COMMON_LAUNCHING_H
#define HK_ML_COMMON_LAUNCHING_H

#include "ml/common/plan.h"

static inline hk_arg hk_untyped(hk_buffer *buffer) { return hk_arg_buffer(buffer, HK_VOID); }

/* A null pointer for NULL. */
static inline hk_arg hk_optional(const hk_array *array) {
    return array ? hk_arg_array(array) : hk_untyped(NULL);
}

static inline uint8_t hk_dtype_of(const hk_array *array) { return hk_array_get_info(array)->dtype; }

static inline const hk_device_properties *hk_properties(hk_stream *stream) {
    return hk_device_get_properties(hk_stream_device(stream));
}

hk_status hk_ml_allocate(hk_stream *stream, int64_t count, size_t size, hk_buffer **buffer);
hk_status hk_ml_allocate_zeroed(hk_stream *stream, size_t size, hk_buffer **buffer);

/* For the kernels that stride over rows with a group of lanes each. */
hk_geometry hk_ml_over_rows(hk_stream *stream, const ml_problem *problem, int64_t rows);

/* How many blocks of that geometry the whole device runs at a time. */
hk_status hk_ml_concurrent_blocks(hk_stream *stream, const hk_family *family, hk_variant variant,
                                  hk_geometry geometry, int64_t *blocks);

/* For an interrupt. A wait polls only if it is long, and a fit can be many short ones. */
hk_status hk_ml_poll_now_and_then(double *last_poll);

/* An interrupt may reach only one of several threads, which then raises the others' flags. This
 * gives the calling thread such a flag, or NULL for none. The next fails once that is raised. */
void hk_ml_set_stop_flag(const _Atomic(bool) *flag);
hk_status hk_ml_check_stop_flag(void);

extern const hk_family hk_ml_frame_family;

/* Fills `centre` and the zeroed `frame`. `mask` may be NULL. `trims` leaves out outliers. */
hk_status hk_ml_launch_frame(hk_stream *stream, const ml_problem *problem, const hk_array *data,
                             const hk_array *mask, bool trims, hk_buffer *centre, hk_buffer *frame);

#endif
