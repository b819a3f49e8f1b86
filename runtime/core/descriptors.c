/* The constructors of launch.h. */
#include <hotkiln/launch.h>

#include "base/options.h"

hk_arg hk_arg_int(int64_t value) { return (hk_arg){.kind = HK_ARG_INT, .value.i = value}; }
hk_arg hk_arg_uint(uint64_t value) { return (hk_arg){.kind = HK_ARG_UINT, .value.u = value}; }
hk_arg hk_arg_real(double value) { return (hk_arg){.kind = HK_ARG_REAL, .value.f = value}; }

/* A bad dtype and a size that overflows are kept recognisable, for the launch to refuse. */
static hk_arg describe_elements(hk_arg_kind kind, hk_dtype dtype, uint64_t count) {
    hk_arg arg = {.kind = (uint16_t)kind,
                  .dtype = hk_dtype_size(dtype) ? (uint16_t)dtype : UINT16_MAX};
    if (__builtin_mul_overflow(count, hk_dtype_size(dtype), &arg.size)) arg.size = UINT64_MAX;
    return arg;
}

hk_arg hk_arg_pointer(uint64_t address, hk_dtype dtype, uint64_t count) {
    hk_arg arg = describe_elements(HK_ARG_POINTER, dtype, count);
    arg.value.u = address;
    return arg;
}

hk_arg hk_arg_buffer(hk_buffer *buffer, hk_dtype dtype) {
    hk_arg arg = hk_arg_pointer(hk_buffer_address(buffer), buffer ? dtype : HK_VOID, 0);
    arg.size = hk_buffer_size(buffer);
    arg.buffer = buffer;
    return arg;
}

hk_arg hk_arg_host(void *data, hk_dtype dtype, uint64_t count) {
    hk_arg arg = describe_elements(HK_ARG_HOST, dtype, count);
    arg.value.host = data;
    return arg;
}

hk_arg hk_arg_const_host(const void *data, hk_dtype dtype, uint64_t count) {
    hk_arg arg = hk_arg_host((void *)data, dtype, count);
    arg.flags = HK_ARG_READ_ONLY;
    return arg;
}

hk_arg hk_arg_struct(const void *data, uint64_t size, const hk_layout *layout) {
    return (hk_arg){.kind = HK_ARG_BYTES, .value.host = data, .size = size, .layout = layout};
}

void hk_launch_options_init_sized(hk_launch_options *options, size_t size) {
    const hk_launch_options defaults = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    hk_options_write(options, size, &defaults, sizeof defaults);
}
