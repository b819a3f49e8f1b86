/* Reductions and scans from your own C expressions.
 *
 * `inputs` and `output` are declared as for hk_elementwise_create; the output needs no name.
 * 16-bit floats are computed as `float`. Each expression can use the scalar inputs, and `n`, the
 * count of all elements.
 *
 *   map       the state of one element, from the inputs and `i`, the element's flat index
 *   combine   the state of `a` followed by `b`. It must be associative, and for a reduction
 *             commutative too.
 *   identity  the state that `combine` ignores. If it is NULL, no line may be empty.
 *
 * Nothing is compiled until a call brings dtypes. */
#ifndef HOTKILN_REDUCTION_H
#define HOTKILN_REDUCTION_H

#include <hotkiln/elementwise.h>

#define HK_MAX_STATE_BYTES 32

typedef struct hk_reduction hk_reduction;
typedef struct hk_scan hk_scan;

typedef struct hk_reduction_options {
    size_t struct_size;
    const char *name;     /* of the kernel, in messages and profiles */
    const char *preamble; /* functions and #includes that the expressions need */

    /* One type, or the fields of a struct called State, as in "T total, int64 count". By default
     * it is the output's type. */
    const char *state;

    /* The result, from the state `a` and the `count` of elements in the line. By default `a`. */
    const char *finish;
} hk_reduction_options;

HK_API void hk_reduction_options_init_sized(hk_reduction_options *options, size_t size);
#define hk_reduction_options_init(options)                                                         \
    hk_reduction_options_init_sized(options, sizeof(hk_reduction_options))

/* `options` may be NULL. */
HK_API hk_status hk_reduction_create(const char *inputs, const char *output, const char *map,
                                     const char *combine, const char *identity,
                                     const hk_reduction_options *options, hk_reduction **kernel);

HK_API hk_reduction *hk_reduction_retain(hk_reduction *kernel);
HK_API void hk_reduction_release(hk_reduction *kernel);

/* `size` is -1, or the count of elements where no input has a shape to give. The other parameters
 * are as hk_reduce's. */
HK_API hk_status hk_reduction_apply(hk_stream *stream, hk_reduction *kernel,
                                    const hk_operand *inputs, size_t input_count, int64_t size,
                                    const int32_t *axes, int32_t axis_count, bool keepdims,
                                    hk_array *out, hk_array **result);

/* The first four are as in hk_reduction_options. */
typedef struct hk_scan_options {
    size_t struct_size;
    const char *name;
    const char *preamble;
    const char *state;
    const char *finish;
    bool exclusive; /* each result leaves its own element out; it needs an identity */
} hk_scan_options;

HK_API void hk_scan_options_init_sized(hk_scan_options *options, size_t size);
#define hk_scan_options_init(options) hk_scan_options_init_sized(options, sizeof(hk_scan_options))

HK_API hk_status hk_scan_create(const char *inputs, const char *output, const char *map,
                                const char *combine, const char *identity,
                                const hk_scan_options *options, hk_scan **kernel);

HK_API hk_scan *hk_scan_retain(hk_scan *kernel);
HK_API void hk_scan_release(hk_scan *kernel);

HK_API hk_status hk_scan_apply(hk_stream *stream, hk_scan *kernel, const hk_operand *inputs,
                               size_t input_count, int64_t size, int32_t axis, hk_array *out,
                               hk_array **result);

#endif
