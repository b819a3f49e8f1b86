/* Two-dimensional convolution. By default it is a correlation with no padding, as in PyTorch.
 *
 *   x                        w                                            result
 *   (..., H, W)              (rows, columns)                              (..., H', W')
 *   (..., inputs, H, W)      (outputs, inputs / groups, rows, columns)    (..., outputs, H', W')
 *   (..., inputs, H, W)      (connections, rows, columns)                 (..., outputs, H', W')
 *
 * The result has the dtype that the operands promote to, which must not be bool. A padded side and
 * a count of planes may reach 2^30, a stride and a dilation 2^24. No call blocks. */
#ifndef HOTKILN_CONV_H
#define HOTKILN_CONV_H

#include <hotkiln/array.h>

typedef enum hk_padding_mode {
    HK_PADDING_GIVEN = 0,
    HK_PADDING_SAME = 1, /* with a stride of 1, the result is as large as the image */
    HK_PADDING_FULL = 2  /* every place where the kernel touches the image */
} hk_padding_mode;

/* Pairs are for rows, then columns. */
typedef struct hk_conv2d_options {
    size_t struct_size;
    int64_t stride[2];   /* 1 */
    int64_t dilation[2]; /* 1: the step between a kernel's taps */
    hk_padding_mode padding_mode;
    int64_t padding_before[2]; /* zeros around the image, for HK_PADDING_GIVEN */
    int64_t padding_after[2];
    int64_t groups; /* 1: each group of outputs reads only its own group of inputs */
    bool flip;      /* turns the kernels by half a turn, which gives the true convolution */

    /* NULL, or host memory with an input plane and an output plane for each kernel. The highest
     * output plane there is the result's last. */
    const int64_t *connections;
    int64_t connection_count;
} hk_conv2d_options;

HK_API void hk_conv2d_options_init_sized(hk_conv2d_options *options, size_t size);
#define hk_conv2d_options_init(options)                                                            \
    hk_conv2d_options_init_sized(options, sizeof(hk_conv2d_options))

/* `bias` has one element for each output plane. It, `options` and `out` may be NULL. */
HK_API hk_status hk_conv2d(hk_stream *stream, const hk_array *x, const hk_array *w,
                           const hk_array *bias, const hk_conv2d_options *options, hk_array *out,
                           hk_array **result);

/* The derivative of sum(gradient * conv2d(x, w)) by w, whose kernels have `rows` and `columns`.
 * A 2-d `x` gives one kernel, and any other has planes. */
HK_API hk_status hk_conv2d_weight_gradient(hk_stream *stream, const hk_array *x,
                                           const hk_array *gradient, int64_t rows, int64_t columns,
                                           const hk_conv2d_options *options, hk_array *out,
                                           hk_array **result);

#endif
