#include "ml/common/launching.h"

#include <stdatomic.h>

#include "base/callbacks.h"
#include "base/error.h"
#include "base/threads.h"

static const double SECONDS_BETWEEN_POLLS = 0.025;

const hk_family hk_ml_frame_family = {"ml/common/frame.cu", "ml_find_frame", {"DATA"}};

hk_status hk_ml_allocate(hk_stream *stream, int64_t count, size_t size, hk_buffer **buffer) {
    return hk_buffer_create(stream, HK_MEMORY_DEVICE, (uint64_t)count * size, buffer);
}

hk_status hk_ml_allocate_zeroed(hk_stream *stream, size_t size, hk_buffer **buffer) {
    hk_status status = hk_ml_allocate(stream, 1, size, buffer);
    return status == HK_OK ? hk_buffer_fill(stream, *buffer, 0, 0, size) : status;
}

hk_geometry hk_ml_over_rows(hk_stream *stream, const ml_problem *problem, int64_t rows) {
    const int64_t threads = 256;
    int64_t blocks = hk_ceil_div(rows * problem->lanes, threads);
    return (hk_geometry){hk_min(blocks, 20 * (int64_t)hk_properties(stream)->multiprocessors),
                         threads, 0};
}

hk_status hk_ml_concurrent_blocks(hk_stream *stream, const hk_family *family, hk_variant variant,
                                  hk_geometry geometry, int64_t *blocks) {
    hk_status status = HK_OK;
    hk_kernel *kernel = NULL;
    int32_t each = 0;
    HK_TRY(hk_builtin_kernel(hk_stream_device(stream), family, variant, &kernel));
    HK_TRY(hk_kernel_occupancy(kernel, geometry.threads, geometry.shared, &each));
    *blocks = hk_max(1, each) * hk_properties(stream)->multiprocessors;
done:
    return status;
}

static _Thread_local const _Atomic(bool) *stop_flag;

void hk_ml_set_stop_flag(const _Atomic(bool) *flag) { stop_flag = flag; }

hk_status hk_ml_check_stop_flag(void) {
    if (!stop_flag || !atomic_load(stop_flag)) return HK_OK;
    return hk_fail(HK_ERROR_INTERRUPTED, "interrupted");
}

hk_status hk_ml_poll_now_and_then(double *last_poll) {
    double now = hk_seconds();
    if (now - *last_poll < SECONDS_BETWEEN_POLLS) return HK_OK;
    *last_poll = now;
    return hk_poll_interrupt();
}

hk_status hk_ml_launch_frame(hk_stream *stream, const ml_problem *problem, const hk_array *data,
                             const hk_array *mask, bool trims, hk_buffer *centre,
                             hk_buffer *frame) {
    hk_geometry geometry = {hk_min(32, hk_ceil_div(problem->features, 32)), 1024, 0};
    return hk_builtin_launch(stream, &hk_ml_frame_family, (hk_variant){{hk_dtype_of(data)}},
                             geometry,
                             HK_ARGS(HK_BY_VALUE(*problem), hk_arg_int(trims), hk_arg_array(data),
                                     hk_optional(mask), hk_untyped(centre), hk_untyped(frame)));
}
