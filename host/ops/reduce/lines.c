#include "ops/reduce/lines.h"

#include <stdlib.h>

/* Less than a sector of neighbouring elements does not make the reads along a line whole. */
enum { SECTOR_BYTES = 32 };

typedef int64_t stride_table[HK_MAX_WALKED][HK_MAX_DIMS];

void hk_strides_within(const hk_shape *shape, uint32_t mask, int64_t strides[HK_MAX_DIMS]) {
    uint64_t stride = 1;
    for (int32_t axis = shape->ndim - 1; axis >= 0; axis--) {
        strides[axis] = mask >> axis & 1 ? (int64_t)stride : 0;
        if (mask >> axis & 1) stride *= (uint64_t)shape->extents[axis];
    }
}

/* How far the inputs move in one step. An axis along which none moves counts as the slowest. */
static double distance_of(const int64_t *strides, size_t input_count) {
    double distance = 0;
    for (size_t i = 0; i < input_count; i++) distance += (double)llabs(strides[i]);
    return distance > 0 ? distance : 0x1p100;
}

static void walk_over(const hk_terms *terms, uint32_t mask, stride_table table, hk_walk *walk) {
    int32_t order[HK_MAX_DIMS];
    double distances[HK_MAX_DIMS];
    int32_t count = 0;
    for (int32_t axis = 0; axis < terms->shape.ndim; axis++) {
        if (!(mask >> axis & 1)) continue;
        int64_t strides[HK_MAX_WALKED];
        for (size_t i = 0; i < terms->input_count; i++) strides[i] = table[i][axis];
        distances[axis] = distance_of(strides, terms->input_count);
        int32_t place = count++;
        for (; place && distances[order[place - 1]] < distances[axis]; place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }

    int64_t extents[HK_MAX_DIMS];
    stride_table sorted;
    const int64_t *operands[HK_MAX_WALKED];
    size_t operand_count = terms->input_count + 2;
    for (int32_t place = 0; place < count; place++)
        extents[place] = terms->shape.extents[order[place]];
    for (size_t i = 0; i < operand_count; i++) {
        for (int32_t place = 0; place < count; place++) sorted[i][place] = table[i][order[place]];
        operands[i] = sorted[i];
    }
    hk_walk_init(walk, HK_WALK_C_ORDER, count, extents, (int32_t)operand_count, operands);
}

static bool lie_across(const hk_lines *lines, size_t input_count) {
    const struct hk_walk_axis *along = lines->along.axes;
    double across = distance_of(lines->across.axes[0].strides, input_count);
    double within = distance_of(along[0].strides, input_count);
    if (lines->along.rank > 1 && within * (double)along[0].extent < SECTOR_BYTES)
        within = distance_of(along[1].strides, input_count);
    return across < within;
}

hk_status hk_lines_init(hk_lines *lines, const hk_terms *terms, uint32_t mask,
                        const int64_t *output_strides, const int64_t *position_strides) {
    hk_status status = HK_OK;
    const hk_shape *shape = &terms->shape;
    stride_table table;
    for (size_t i = 0; i < terms->input_count; i++)
        HK_TRY(
            hk_broadcast_strides(hk_array_get_info(terms->inputs[i]), shape, "an input", table[i]));
    int64_t bound = 1;
    lines->count = lines->length = 1;
    for (int32_t axis = 0; axis < shape->ndim; axis++) {
        HK_REQUIRE(!__builtin_mul_overflow(bound, hk_max(shape->extents[axis], 1), &bound) &&
                       bound < INT64_C(1) << 61,
                   HK_ERROR_VALUE, "the shape %s has 2^61 elements or more",
                   hk_format_shape(shape->ndim, shape->extents).text);
        *(mask >> axis & 1 ? &lines->length : &lines->count) *= shape->extents[axis];
        table[terms->input_count][axis] = output_strides[axis];
        table[terms->input_count + 1][axis] = position_strides ? position_strides[axis] : 0;
    }
    walk_over(terms, ~mask, table, &lines->across);
    walk_over(terms, mask, table, &lines->along);
    lines->lie_across = lie_across(lines, terms->input_count);
done:
    return status;
}

static bool steps_by_multiples(const hk_walk *walk, int32_t first_axis, size_t operand,
                               int64_t step) {
    for (int32_t axis = first_axis; axis < walk->rank; axis++)
        if (walk->axes[axis].strides[operand] % step) return false;
    return true;
}

bool hk_lines_are_packed(const hk_lines *lines, const hk_walk *walk, size_t operand, int64_t unit,
                         int64_t width) {
    return walk->axes[0].strides[operand] == unit &&
           steps_by_multiples(&lines->along, walk == &lines->along, operand, unit * width) &&
           steps_by_multiples(&lines->across, walk == &lines->across, operand, unit * width);
}

bool hk_lines_have_chunks(const hk_lines *lines, const hk_walk *walk, const hk_terms *terms,
                          int64_t width, uint32_t *packed) {
    uint32_t bits = 0;
    for (size_t i = 0; i < terms->input_count; i++) {
        const hk_array_info *info = hk_array_get_info(terms->inputs[i]);
        int64_t size = (int64_t)hk_dtype_size(info->dtype);
        if (walk->axes[0].strides[i] == 0) continue;
        if (info->address % (uint64_t)(size * width)) return false;
        if (!hk_lines_are_packed(lines, walk, i, size, width)) return false;
        bits |= 1U << i;
    }
    *packed = bits;
    return true;
}
