/* From a convolution's options and shapes to its layout. */
#ifndef HK_OPS_CONV_GEOMETRY_H
#define HK_OPS_CONV_GEOMETRY_H

#include "array/checks.h"
#include "ops/conv/problem.h"

/* `given` may be NULL. */
hk_status hk_conv_read_options(const hk_conv2d_options *given, hk_conv2d_options *options);

/* Checks that `w` suits `x`, and gives the shape of the result `y`. */
hk_status hk_conv_lay_out(const hk_conv2d_options *options, const hk_shape *x, const hk_shape *w,
                          hk_conv_layout *layout, hk_shape *y);

/* Sets the problem's `links` and `starts`, if the options have a connection table. */
hk_status hk_conv_upload_links(hk_stream *stream, const hk_conv2d_options *options,
                               hk_conv_problem *problem);

#endif
