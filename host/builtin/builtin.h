/* The library's own kernels: compiled on first use, then found by an integer key. */
#ifndef HK_BUILTIN_BUILTIN_H
#define HK_BUILTIN_BUILTIN_H

#include <hotkiln/array.h>
#include <hotkiln/launch.h>

enum { HK_MAX_SETTINGS = 8 };

/* The values of a family's macros. Together they are the cache key. */
typedef struct hk_variant {
    uint8_t settings[HK_MAX_SETTINGS];
} hk_variant;

/* One kernel in one file of kernel_src/, specialised by macros. */
typedef struct hk_family {
    const char *file;
    const char *kernel;
    const char *macros[HK_MAX_SETTINGS];
} hk_family;

/* Whether the kernels get Hopper's own instructions. Not in PTX: checked mode cannot see what those
 * read. Their tensor maps came with CUDA 12. */
static inline bool hk_builtin_has_sm_90a(const hk_target *target) {
    return target->sm == 90 && !target->ptx &&
           (!target->driver_version || target->driver_version >= 12000);
}

hk_status hk_builtin_compile(const hk_family *family, hk_variant variant, const hk_target *target,
                             hk_program **program);

/* `options` has the headers. This sets its file name. */
hk_status hk_builtin_compile_file(const char *file, hk_compile_options *options,
                                  const hk_target *target, hk_program **program);

hk_status hk_builtin_load(hk_device *device, hk_program *program, const char *name,
                          hk_kernel **kernel);

/* The kernel is borrowed from the device. */
hk_status hk_builtin_kernel(hk_device *device, const hk_family *family, hk_variant variant,
                            hk_kernel **kernel);

typedef struct hk_geometry {
    int64_t blocks;
    int64_t threads;
    uint64_t shared;
} hk_geometry;

hk_status hk_builtin_launch(hk_stream *stream, const hk_family *family, hk_variant variant,
                            hk_geometry geometry, const hk_arg *args, size_t arg_count);

hk_status hk_launch_with_geometry(hk_stream *stream, hk_kernel *kernel, hk_geometry geometry,
                                  const hk_arg *args, size_t arg_count);

/* Whether `blocks` that each use so much shared memory fit on one multiprocessor. */
static inline bool hk_shared_fits(const hk_device_properties *device, uint64_t shared, int blocks) {
    uint64_t with_reserve = shared + 1024; /* the driver's, in each block */
    return shared <= device->max_shared_per_block &&
           with_reserve * (uint64_t)blocks <= device->shared_per_multiprocessor;
}

#define HK_BY_VALUE(record) hk_arg_struct(&(record), sizeof(record), NULL)

/* The last two arguments of a launch. */
#define HK_ARGS(...)                                                                               \
    (const hk_arg[]){__VA_ARGS__}, sizeof((const hk_arg[]){__VA_ARGS__}) / sizeof(hk_arg)

static inline int64_t hk_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t hk_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t hk_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t hk_round_up(int64_t a, int64_t b) { return hk_ceil_div(a, b) * b; }

/* A contiguous array, for a pointer of any type. NULL gives a null pointer. */
static inline hk_arg hk_arg_elements(const hk_array *array) {
    hk_arg arg = hk_arg_array(array);
    arg.dtype = HK_VOID;
    return arg;
}

/* Likewise, the whole buffer of any array. */
static inline hk_arg hk_arg_memory(const hk_array *array) {
    return hk_arg_buffer(array ? hk_array_get_info(array)->buffer : NULL, HK_VOID);
}

#endif
