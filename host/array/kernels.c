#include "array/kernels.h"

#include <string.h>

#include "array/kinds.h"
#include "array/view.h"
#include "sweep/sweep.h"

enum { THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 32, PATTERN_BYTES = 16 };

const hk_family hk_fill_family = {.file = "array/fill.cu", .kernel = "fill"};

static hk_kernel_cache copy_kernels = HK_KERNEL_CACHE;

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

static void write_copy(const void *context, hk_text *text) {
    (void)context;
    hk_text_append(text, "#include \"array/convert.cuh\"\n"
                         "template <class To, class From>\n"
                         "__device__ void hk_apply(const hk_scalars &, To &to, From from) {\n"
                         "    to = hk::convert<To>(from);\n}\n");
}

static bool is_one_run(const hk_array_info *target, const hk_array_info *source) {
    hk_walk walk;
    hk_walk_init(&walk, HK_WALK_MEMORY_ORDER, target->ndim, target->shape, 2,
                 (const int64_t *[]){target->strides, source->strides});
    int64_t step = (int64_t)hk_dtype_size(target->dtype);
    return walk.rank == 1 && walk.axes[0].strides[0] == step && walk.axes[0].strides[1] == step;
}

hk_status hk_copy_elements(hk_stream *stream, const hk_array_info *target,
                           const hk_array_info *source) {
    static const hk_sweep_body body = {.source = {.kernel = "copy", .write = write_copy},
                                       .cache = &copy_kernels};
    hk_array_info to = *target;
    hk_array_info from = *source;
    if (to.dtype == from.dtype) {
        if (to.size == 1 || is_one_run(target, source))
            return hk_buffer_copy(stream, to.buffer, hk_offset_of(target), from.buffer,
                                  hk_offset_of(source), hk_byte_count(to.dtype, to.size));
        to.dtype = from.dtype = hk_carrier_dtype(to.dtype);
    }
    hk_sweep sweep;
    hk_sweep_init(&sweep);
    sweep.shape = hk_shape_of(target);
    hk_sweep_add(&sweep, HK_SWEEP_OUTPUT, &to);
    hk_sweep_add(&sweep, HK_SWEEP_INPUT, &from);
    return hk_sweep_run(stream, &sweep, &body);
}
