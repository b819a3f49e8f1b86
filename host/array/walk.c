#include "array/walk.h"

#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

/* Lists the axes that are stepped along, fastest first, and returns their count. */
static int32_t order_axes(hk_walk_order order, int32_t ndim, const int64_t *shape,
                          const int64_t *leading_strides, int32_t axes[HK_MAX_DIMS]) {
    int32_t count = 0;
    for (int32_t axis = ndim - 1; axis >= 0; axis--) {
        if (shape[axis] == 1) continue;
        int32_t place = count++;
        for (; order == HK_WALK_MEMORY_ORDER && place &&
               llabs(leading_strides[axes[place - 1]]) > llabs(leading_strides[axis]);
             place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }
    return count;
}

static bool continues(const hk_walk *walk, const int64_t *const *strides, int32_t axis) {
    const struct hk_walk_axis *inner = &walk->axes[walk->rank - 1];
    for (int32_t i = 0; i < walk->operand_count; i++)
        if (strides[i][axis] != inner->strides[i] * inner->extent) return false;
    return true;
}

void hk_walk_init(hk_walk *walk, hk_walk_order order, int32_t ndim, const int64_t *shape,
                  int32_t operand_count, const int64_t *const *strides) {
    int32_t axes[HK_MAX_DIMS];
    int32_t count = order_axes(order, ndim, shape, strides[0], axes);
    walk->rank = 0;
    walk->operand_count = operand_count;
    for (int32_t place = 0; place < count; place++) {
        int32_t axis = axes[place];
        if (walk->rank && continues(walk, strides, axis)) {
            walk->axes[walk->rank - 1].extent *= shape[axis];
            continue;
        }
        struct hk_walk_axis *added = &walk->axes[walk->rank++];
        added->extent = shape[axis];
        for (int32_t i = 0; i < operand_count; i++) added->strides[i] = strides[i][axis];
    }
    if (!walk->rank) walk->axes[walk->rank++] = (struct hk_walk_axis){.extent = 1};
}

uint8_t hk_rank_class(int32_t rank) {
    return rank <= 1 ? 1 : rank == 2 ? 2 : rank <= 4 ? 4 : rank <= 8 ? 8 : HK_MAX_DIMS;
}

/* Granlund and Montgomery's constants for dividing by a multiplication and a shift. */
static void write_divisor(uint64_t divisor, bool wide_index, int64_t words[3]) {
    int shift = divisor > 1 ? 64 - __builtin_clzll(divisor - 1) : 0;
    uint128 excess = ((uint128)1 << shift) - divisor;
    words[0] = (int64_t)divisor;
    words[1] = divisor ? (int64_t)((excess << (wide_index ? 64 : 32)) / divisor + 1) : 0;
    words[2] = shift;
}

hk_arg hk_arg_walk(const hk_walk *walk, int32_t max_rank, bool wide_index, hk_packed_walk *packed) {
    size_t axis_words = 3 + (size_t)walk->operand_count;
    size_t size = (1 + (size_t)max_rank * axis_words) * sizeof(int64_t);
    memset(packed->words, 0, size);
    packed->words[0] = walk->rank;
    for (int32_t axis = 0; axis < walk->rank; axis++) {
        int64_t *words = packed->words + 1 + (size_t)axis * axis_words;
        write_divisor((uint64_t)walk->axes[axis].extent, wide_index, words);
        memcpy(words + 3, walk->axes[axis].strides, (size_t)walk->operand_count * sizeof(int64_t));
    }
    return hk_arg_struct(packed->words, size, NULL);
}
