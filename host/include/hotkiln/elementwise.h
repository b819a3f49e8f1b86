/* A kernel from your own C expression, which runs once for each element. */
#ifndef HOTKILN_ELEMENTWISE_H
#define HOTKILN_ELEMENTWISE_H

#include <hotkiln/operand.h>

/* Inputs and outputs together. */
#define HK_MAX_OPERANDS 32

typedef struct hk_elementwise hk_elementwise;

typedef struct hk_elementwise_options {
    size_t struct_size;
    const char *name;     /* of the kernel, in messages and profiles */
    const char *preamble; /* functions and #includes that the operation needs */
} hk_elementwise_options;

HK_API void hk_elementwise_options_init_sized(hk_elementwise_options *options, size_t size);
#define hk_elementwise_options_init(options)                                                       \
    hk_elementwise_options_init_sized(options, sizeof(hk_elementwise_options))

/* `inputs` and `outputs` declare names, as in "T x, float32 scale". A type is a dtype's name, a C
 * type such as `float` or `unsigned int`, or one capital letter, which stands for the dtype that
 * its inputs promote to. After `raw`, the name is a pointer to a whole contiguous array, which is
 * not broadcast.
 *
 * `operation` is statements that assign to the outputs, or an expression for the only output. In
 * it, `i` is the element's flat index and `n` the count of elements, unless you declare those
 * names. 16-bit floats are computed as `float`.
 *
 * Nothing is compiled until a call brings dtypes. `options` may be NULL. */
HK_API hk_status hk_elementwise_create(const char *inputs, const char *outputs,
                                       const char *operation, const hk_elementwise_options *options,
                                       hk_elementwise **kernel);

HK_API hk_elementwise *hk_elementwise_retain(hk_elementwise *kernel);
HK_API void hk_elementwise_release(hk_elementwise *kernel);

HK_API size_t hk_elementwise_output_count(const hk_elementwise *kernel);

/* `outs` and `results` have an entry for each output. `outs`, or any entry of it, may be NULL; the
 * operation can read what a given one holds. `size` is -1, or the count of elements where no
 * operand has a shape to give. */
HK_API hk_status hk_elementwise_apply(hk_stream *stream, hk_elementwise *kernel,
                                      const hk_operand *inputs, size_t input_count, int64_t size,
                                      hk_array *const *outs, hk_array **results);

#endif
