#include "ops/conv/geometry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"

enum { MAX_EXTENT = 1 << 30, MAX_STEP = 1 << 24 };

static const hk_conv2d_options defaults = {
    .struct_size = sizeof defaults, .stride = {1, 1}, .dilation = {1, 1}, .groups = 1};

void hk_conv2d_options_init_sized(hk_conv2d_options *options, size_t size) {
    hk_options_write(options, size, &defaults, sizeof defaults);
}

static hk_status require_within(int64_t value, int64_t least, int64_t most, const char *what) {
    if (least <= value && value <= most) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, what,
                   least, most, value);
}

hk_status hk_conv_read_options(const hk_conv2d_options *given, hk_conv2d_options *options) {
    hk_status status = HK_OK;
    *options = defaults;
    HK_TRY(hk_options_read(options, given, "hk_conv2d_options"));
    HK_TRY(require_within(options->padding_mode, 0, HK_PADDING_FULL, "the padding mode"));
    for (int axis = 0; axis < 2; axis++) {
        HK_TRY(require_within(options->stride[axis], 1, MAX_STEP, "a stride"));
        HK_TRY(require_within(options->dilation[axis], 1, MAX_STEP, "a dilation"));
        HK_TRY(require_within(options->padding_before[axis], 0, MAX_EXTENT, "padding"));
        HK_TRY(require_within(options->padding_after[axis], 0, MAX_EXTENT, "padding"));
    }
    HK_TRY(require_within(options->groups, 1, MAX_EXTENT, "groups"));
    if (!options->connections) goto done;
    HK_TRY(require_within(options->connection_count, 1, MAX_EXTENT, "the count of connections"));
    HK_REQUIRE(options->groups == 1, HK_ERROR_VALUE, "give either groups or connections");
done:
    return status;
}

static hk_status lay_out_axis(const hk_conv2d_options *options, int axis, int64_t inputs,
                              int64_t taps, hk_conv_axis *laid_out) {
    hk_status status = HK_OK;
    HK_TRY(require_within(taps, 1, MAX_EXTENT, "a side of the kernel"));
    HK_TRY(require_within(inputs, 0, MAX_EXTENT, "a side of the image"));
    int64_t reach = (taps - 1) * options->dilation[axis];
    int64_t before = options->padding_before[axis];
    int64_t after = options->padding_after[axis];
    if (options->padding_mode == HK_PADDING_FULL) before = after = reach;
    if (options->padding_mode == HK_PADDING_SAME) {
        /* An odd zero goes where PyTorch's correlation and SciPy's convolution put it. */
        before = (reach + options->flip) / 2;
        after = reach - before;
    }
    int64_t padded = before + inputs + after;
    HK_TRY(require_within(padded, 0, MAX_EXTENT, "a side of the padded image"));
    HK_REQUIRE(reach < padded, HK_ERROR_VALUE,
               "the kernel spans %" PRId64 " %s, and the padded image has only %" PRId64
               ": add padding",
               reach + 1, axis ? "columns" : "rows", padded);
    *laid_out = (hk_conv_axis){.inputs = (int)inputs,
                               .outputs = (int)((padded - reach - 1) / options->stride[axis] + 1),
                               .taps = (int)taps,
                               .stride = (int)options->stride[axis],
                               .dilation = (int)options->dilation[axis],
                               .padding = (int)before};
done:
    return status;
}

static hk_status lay_out_connections(const hk_conv2d_options *options, const hk_shape *w,
                                     hk_conv_layout *layout) {
    hk_status status = HK_OK;
    HK_REQUIRE(w->ndim == 3 && w->extents[0] == options->connection_count, HK_ERROR_VALUE,
               "with %" PRId64
               " connections, w must have one 2-d kernel for each, not the shape %s",
               options->connection_count, hk_format_shape(w->ndim, w->extents).text);
    layout->output_planes = 0;
    for (int64_t i = 0; i < options->connection_count; i++) {
        const int64_t *pair = options->connections + 2 * i;
        HK_REQUIRE(pair[0] >= 0 && pair[0] < layout->input_planes, HK_ERROR_INDEX,
                   "connection %" PRId64 " reads plane %" PRId64 ", and x has %d", i, pair[0],
                   layout->input_planes);
        HK_TRY(require_within(pair[1], 0, MAX_EXTENT - 1, "a connection's output plane"));
        layout->output_planes = (int)hk_max(layout->output_planes, pair[1] + 1);
    }
    layout->groups = layout->output_planes;
done:
    return status;
}

static hk_status lay_out_groups(int64_t groups, const hk_shape *w, hk_conv_layout *layout) {
    hk_status status = HK_OK;
    HK_REQUIRE(w->ndim == 4, HK_ERROR_VALUE,
               "w must have the shape (outputs, inputs / groups, rows, columns) or (rows, "
               "columns), not %s",
               hk_format_shape(w->ndim, w->extents).text);
    int64_t outputs = w->extents[0];
    HK_TRY(require_within(outputs, 0, MAX_EXTENT, "the count of output planes"));
    HK_REQUIRE(outputs % groups == 0 && layout->input_planes % groups == 0, HK_ERROR_VALUE,
               "%" PRId64 " groups must divide both the %d input planes and the %" PRId64
               " output planes",
               groups, layout->input_planes, outputs);
    HK_REQUIRE(w->extents[1] == layout->input_planes / groups, HK_ERROR_VALUE,
               "x has %" PRId64 " planes to a group, and w has kernels for %" PRId64,
               layout->input_planes / groups, w->extents[1]);
    HK_TRY(require_within(outputs * w->extents[1], 0, MAX_EXTENT, "the count of kernels"));
    layout->output_planes = (int)outputs;
    layout->groups = (int)groups;
    layout->group_inputs = (int)w->extents[1];
    layout->group_outputs = (int)(outputs / groups);
done:
    return status;
}

hk_status hk_conv_lay_out(const hk_conv2d_options *options, const hk_shape *x, const hk_shape *w,
                          hk_conv_layout *layout, hk_shape *y) {
    hk_status status = HK_OK;
    bool has_planes = w->ndim != 2 || options->connections;
    int32_t leading = x->ndim - 2 - has_planes;
    *layout = (hk_conv_layout){.images = 1,
                               .input_planes = 1,
                               .output_planes = 1,
                               .groups = 1,
                               .group_inputs = 1,
                               .group_outputs = 1,
                               .flip = options->flip};
    *y = *x;
    HK_REQUIRE(leading >= 0, HK_ERROR_VALUE, "for a w of shape %s, x must end in %s, and is %s",
               hk_format_shape(w->ndim, w->extents).text,
               has_planes ? "(planes, rows, columns)" : "(rows, columns)",
               hk_format_shape(x->ndim, x->extents).text);
    if (has_planes) {
        HK_TRY(require_within(x->extents[leading], 0, MAX_EXTENT, "the count of input planes"));
        layout->input_planes = (int)x->extents[leading];
        HK_TRY(options->connections ? lay_out_connections(options, w, layout)
                                    : lay_out_groups(options->groups, w, layout));
        y->extents[leading] = layout->output_planes;
    } else {
        HK_REQUIRE(options->groups == 1, HK_ERROR_VALUE, "groups need a 4-d w");
    }
    for (int axis = 0; axis < 2; axis++) {
        hk_conv_axis *laid_out = axis ? &layout->columns : &layout->rows;
        HK_TRY(lay_out_axis(options, axis, x->extents[x->ndim - 2 + axis],
                            w->extents[w->ndim - 2 + axis], laid_out));
        y->extents[y->ndim - 2 + axis] = laid_out->outputs;
    }
    for (int32_t axis = 0; axis < leading; axis++) layout->images *= x->extents[axis];
done:
    return status;
}

static hk_status upload(hk_stream *stream, const void *data, size_t size, hk_buffer **buffer) {
    hk_status status = hk_buffer_create(stream, HK_MEMORY_DEVICE, size, buffer);
    return status == HK_OK ? hk_buffer_upload(stream, *buffer, 0, data, size) : status;
}

hk_status hk_conv_upload_links(hk_stream *stream, const hk_conv2d_options *options,
                               hk_conv_problem *problem) {
    if (!options->connections) return HK_OK;
    hk_status status = HK_OK;
    size_t count = (size_t)options->connection_count;
    size_t planes = (size_t)problem->layout.output_planes;
    hk_conv_link *links = calloc(count, sizeof *links);
    int *starts = calloc(planes + 1, sizeof *starts);
    HK_REQUIRE_MEMORY(links && starts);
    /* A counting sort: each entry moves from its plane's end down to its start. */
    for (size_t i = 0; i < count; i++) starts[options->connections[2 * i + 1]]++;
    for (size_t plane = 0; plane < planes; plane++) starts[plane + 1] += starts[plane];
    for (size_t i = count; i--;) {
        const int64_t *pair = options->connections + 2 * i;
        links[--starts[pair[1]]] = (hk_conv_link){(int)pair[0], (int)pair[1], (int)i};
    }
    HK_TRY(upload(stream, links, count * sizeof *links, &problem->links));
    HK_TRY(upload(stream, starts, (planes + 1) * sizeof *starts, &problem->starts));
done:
    free(starts);
    free(links);
    return status;
}
