/* A convolution whose arguments have been checked, and the two ways to compute it. */
#ifndef HK_OPS_CONV_PROBLEM_H
#define HK_OPS_CONV_PROBLEM_H

#include <hotkiln/conv.h>

#include "builtin/builtin.h"
#include "ops/conv/layout.cuh"

/* The arrays are contiguous and of one dtype. */
typedef struct hk_conv_problem {
    hk_conv_layout layout;
    hk_dtype dtype;
    hk_array *x;
    hk_array *w;       /* written by the weight gradient */
    hk_array *y;       /* written by the convolution; the gradient's factor */
    hk_array *bias;    /* may be NULL */
    hk_buffer *links;  /* NULL, or a connection table in the order of its output planes */
    hk_buffer *starts; /* of each output plane's links, and their end */
} hk_conv_problem;

/* Their settings: the dtype, a tile's rows, whether its strips slide, and its planes. */
extern const hk_family hk_conv_direct_family;
extern const hk_family hk_conv_direct_gradient_family;

/* Its setting: the dtype. */
extern const hk_family hk_conv_patches_family;

/* What they write is not empty, and for the gradient there are images. */
hk_status hk_conv_direct(hk_stream *stream, const hk_conv_problem *problem);
hk_status hk_conv_direct_gradient(hk_stream *stream, const hk_conv_problem *problem);
hk_status hk_conv_by_products(hk_stream *stream, const hk_conv_problem *problem);
hk_status hk_conv_gradient_by_products(hk_stream *stream, const hk_conv_problem *problem);

/* The terms in one output's sum. */
static inline int64_t hk_conv_depth(const hk_conv_layout *layout) {
    return (int64_t)layout->group_inputs * layout->rows.taps * layout->columns.taps;
}

#endif
