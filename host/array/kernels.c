#include "array/kernels.h"

#include <string.h>

#include "array/kinds.h"
#include "array/view.h"
#include "array/walk.h"

enum { THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 32, PATTERN_BYTES = 16, FEW_AXES = 4 };

const hk_family hk_fill_family = {.file = "array/fill.cu", .kernel = "fill"};

const hk_family hk_copy_family = {.file = "array/copy.cu",
                                  .kernel = "copy",
                                  .macros = {"TARGET", "SOURCE", "MAX_RANK", "WIDE_INDEX"}};

/* For a grid-stride loop over `count` items. */
static hk_geometry spread(const hk_stream *stream, int64_t count) {
    int64_t multiprocessors = hk_device_get_properties(hk_stream_device(stream))->multiprocessors;
    int64_t blocks =
        hk_min(hk_ceil_div(count, THREADS), multiprocessors * BLOCKS_PER_MULTIPROCESSOR);
    return (hk_geometry){.blocks = blocks, .threads = THREADS};
}

hk_status hk_fill_buffer(hk_stream *stream, hk_buffer *buffer, const void *element, size_t size) {
    uint8_t pattern[PATTERN_BYTES] = {0};
    uint64_t bytes = hk_buffer_size(buffer);
    for (size_t i = 0; element && i < PATTERN_BYTES; i += size) memcpy(pattern + i, element, size);
    /* One repeated byte needs no kernel, and so no compile. */
    if (!bytes || memcmp(pattern, pattern + 1, PATTERN_BYTES - 1) == 0)
        return hk_buffer_fill(stream, buffer, 0, pattern[0], bytes);
    return hk_builtin_launch(stream, &hk_fill_family, (hk_variant){0},
                             spread(stream, hk_ceil_div((int64_t)bytes, PATTERN_BYTES)),
                             HK_ARGS(hk_arg_buffer(buffer, HK_VOID), hk_arg_uint(bytes),
                                     hk_arg_struct(pattern, sizeof pattern, NULL)));
}

hk_status hk_copy_elements(hk_stream *stream, const hk_array_info *target,
                           const hk_array_info *source) {
    hk_walk walk;
    hk_packed_walk packed;
    hk_walk_init(&walk, HK_WALK_MEMORY_ORDER, target->ndim, target->shape, 2,
                 (const int64_t *[]){target->strides, source->strides});
    bool converts = target->dtype != source->dtype;
    int64_t step = (int64_t)hk_dtype_size(target->dtype);
    bool is_one_run =
        walk.rank == 1 && walk.axes[0].strides[0] == step && walk.axes[0].strides[1] == step;
    if (!converts && (is_one_run || target->size == 1))
        return hk_buffer_copy(stream, target->buffer, hk_offset_of(target), source->buffer,
                              hk_offset_of(source), hk_byte_count(target->dtype, target->size));

    uint8_t max_rank = walk.rank <= FEW_AXES ? FEW_AXES : HK_MAX_DIMS;
    const hk_variant variant = {{converts ? target->dtype : hk_carrier_dtype(target->dtype),
                                 converts ? source->dtype : hk_carrier_dtype(source->dtype),
                                 max_rank, target->size > INT32_MAX}};
    return hk_builtin_launch(
        stream, &hk_copy_family, variant, spread(stream, target->size),
        HK_ARGS(hk_arg_buffer(target->buffer, HK_VOID), hk_arg_uint(hk_offset_of(target)),
                hk_arg_buffer(source->buffer, HK_VOID), hk_arg_uint(hk_offset_of(source)),
                hk_arg_int(target->size),
                hk_arg_walk(&walk, max_rank, hk_needs_wide_index(target->size), &packed)));
}
