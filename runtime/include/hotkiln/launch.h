/* Launching a kernel, with each argument checked against its signature. */
#ifndef HOTKILN_LAUNCH_H
#define HOTKILN_LAUNCH_H

#include <hotkiln/module.h>

typedef enum hk_arg_kind {
    HK_ARG_INT = 1,     /* value.i: converts to any number that holds it, or is a raw address */
    HK_ARG_UINT = 2,    /* value.u: likewise */
    HK_ARG_REAL = 3,    /* value.f: converts to any floating type */
    HK_ARG_SCALAR = 4,  /* the first bytes of value are one `dtype`, of 8 bytes at most */
    HK_ARG_BYTES = 5,   /* by value: `size` bytes at value.host, of `dtype` or of `layout` */
    HK_ARG_POINTER = 6, /* `size` bytes of device memory at value.u, inside `buffer` if it is set */
    HK_ARG_HOST = 7 /* `size` bytes at value.host: copied in, and back if the kernel may write */
} hk_arg_kind;

typedef enum hk_arg_flags {
    HK_ARG_READ_ONLY = 1, /* needs a pointer to const */
    HK_ARG_STRIDED = 2,   /* not contiguous in C order: refused, with the parameter's name */
    HK_ARG_RAW = 4        /* untyped HK_ARG_BYTES that even a pointer takes, with no check */
} hk_arg_flags;

typedef struct hk_arg {
    uint16_t kind;  /* hk_arg_kind */
    uint16_t dtype; /* hk_dtype; HK_VOID with no `layout` is checked by size alone */
    uint32_t flags; /* hk_arg_flags */
    union {
        int64_t i;
        uint64_t u;
        double f;
        const void *host;
    } value;
    uint64_t size;
    hk_buffer *buffer;
    const hk_layout *layout; /* of the struct, or of each element */
} hk_arg;

HK_API hk_arg hk_arg_int(int64_t value);
HK_API hk_arg hk_arg_uint(uint64_t value);
HK_API hk_arg hk_arg_real(double value);

/* A whole buffer of `dtype` elements. NULL gives a null pointer. */
HK_API hk_arg hk_arg_buffer(hk_buffer *buffer, hk_dtype dtype);

/* Device memory that hotkiln does not manage: ordering it is up to the caller. */
HK_API hk_arg hk_arg_pointer(uint64_t address, hk_dtype dtype, uint64_t count);

/* Host memory. A launch that copies any back blocks until it has. */
HK_API hk_arg hk_arg_host(void *data, hk_dtype dtype, uint64_t count);
HK_API hk_arg hk_arg_const_host(const void *data, hk_dtype dtype, uint64_t count);

/* A struct by value. With a NULL `layout` only its size is checked. */
HK_API hk_arg hk_arg_struct(const void *data, uint64_t size, const hk_layout *layout);

typedef struct hk_launch_options {
    size_t struct_size;
    int64_t grid[3]; /* 1 by default; a grid with a 0 in it launches nothing */
    int64_t block[3];
    uint64_t shared;  /* dynamic shared memory in bytes; more than 48 KB needs no other call */
    bool cooperative; /* all blocks run at once, so the grid can synchronise */
} hk_launch_options;

HK_API void hk_launch_options_init_sized(hk_launch_options *options, size_t size);
#define hk_launch_options_init(options)                                                            \
    hk_launch_options_init_sized(options, sizeof(hk_launch_options))

HK_API hk_status hk_kernel_launch(hk_kernel *kernel, hk_stream *stream,
                                  const hk_launch_options *options, const hk_arg *args,
                                  size_t arg_count);

#endif
