// The geometry of a convolution, for the host's C and for the kernels.
#pragma once

enum {
    HK_CONV_THREADS = 128,
    HK_CONV_SLIDING_TAPS = 4, // taps of one kernel column that share a strip of the input
    HK_CONV_GRADIENT_COLUMNS = 4
};

// Output i reads the inputs i * stride + tap * dilation - padding, and zeros outside the image.
typedef struct hk_conv_axis {
    int inputs, outputs, taps, stride, dilation, padding;
} hk_conv_axis;

// A plane is one channel of one image. All arrays are contiguous.
typedef struct hk_conv_layout {
    long long images;
    hk_conv_axis rows, columns;
    int input_planes, output_planes;
    int groups, group_inputs, group_outputs;
    int flip;
} hk_conv_layout;

// One kernel of a connection table.
typedef struct hk_conv_link {
    int input, output, kernel;
} hk_conv_link;

// A box of output positions: its first image, row and column, and how many of each it has.
typedef struct hk_conv_band {
    long long first[3], extents[3];
} hk_conv_band;
