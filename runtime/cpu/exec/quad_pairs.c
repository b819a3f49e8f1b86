/* mma.m8n8k4 on f16, which is unlike every other shape: the warp does four products, each in the
 * lanes 4q to 4q + 3 and the four that are 16 above them. */
#include "cpu/exec/matrix.h"

enum { A_BY_COLUMNS = 1, B_BY_ROWS = 2, C_IS_HALF = 4, D_IS_HALF = 8 }; /* the op's `mode` */
enum { DEPTH = 4, FIRST_A = 0, FIRST_B = 2, FIRST_C = 4 };

typedef struct cell {
    uint32_t row, column;
} cell;

static float half_at(const hk_warp *warp, const hk_op *op, uint32_t first, uint32_t lane,
                     uint32_t index) {
    return hk_half_float(hk_input(warp, op, first + index / 2)->u32[lane] >> index % 2 * 16);
}

/* An element of A's row or B's column `line`, for the product that `lane` is part of. */
static float factor(const hk_warp *warp, const hk_op *op, uint32_t first, uint32_t lane,
                    uint32_t line, uint32_t k) {
    const bool across_lanes = op->mode & (first == FIRST_A ? A_BY_COLUMNS : B_BY_ROWS);
    const uint32_t quad = (lane & 12) + line / 4 * 16;
    return across_lanes ? half_at(warp, op, first, quad + k, line % 4)
                        : half_at(warp, op, first, quad + line % 4, k);
}

static cell cell_of(uint32_t lane, uint32_t index, bool is_half) {
    const uint32_t upper = lane / 16 * 4;
    if (is_half) return (cell){upper + lane % 4, index};
    return (cell){upper + (lane & 1) + (index & 2), (index & 4) + (lane & 2) + (index & 1)};
}

static float total_at(const hk_warp *warp, const hk_op *op, uint32_t lane, cell at) {
    const uint32_t holder = (lane & 12) + at.row / 4 * 16 + at.row % 4;
    float total = op->mode & C_IS_HALF
                      ? half_at(warp, op, FIRST_C, holder, at.column)
                      : hk_input(warp, op, FIRST_C + (at.column & 5) + (at.row & 2))
                            ->f32[(holder & ~2U) + (at.column & 2)];
    for (uint32_t k = 0; k < DEPTH; k++)
        total += factor(warp, op, FIRST_A, lane, at.row, k) *
                 factor(warp, op, FIRST_B, lane, at.column, k);
    return total;
}

static bool multiply_quad_pairs(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const bool is_half = op->mode & D_IS_HALF;
    HK_EACH_LANE(lane, lanes) {
        uint32_t d[HK_TILE];
        for (uint32_t i = 0; i < HK_TILE; i++)
            d[i] = hk_result32(total_at(warp, op, lane, cell_of(lane, i, is_half)));
        for (size_t i = 0; i < op->outputs; i++)
            hk_output(warp, op, (uint32_t)i)->u32[lane] =
                is_half ? hk_float_half(d[2 * i], HK_NEAREST) |
                              hk_float_half(d[2 * i + 1], HK_NEAREST) << 16
                        : d[i];
    }
    return true;
}

void hk_decode_quad_pairs(hk_decoder *decoder, hk_product product) {
    const uint32_t sums = HK_TYPE(F16) | HK_TYPE(F32);
    hk_needs_target(decoder, 70);
    if (product.b != HK_PTX_F16 || !hk_type_in(product.c, sums) || !hk_type_in(product.d, sums))
        hk_refuse(decoder, "its types do not go together");
    uint32_t mode = hk_take_one(decoder, "row col") ? A_BY_COLUMNS : 0;
    mode |= hk_take_one(decoder, "row col") ? 0 : B_BY_ROWS;
    mode |= (product.c == HK_PTX_F16 ? C_IS_HALF : 0) | (product.d == HK_PTX_F16 ? D_IS_HALF : 0);
    const uint32_t counts[] = {4 * hk_tile_registers(product.d), 2, 2,
                               4 * hk_tile_registers(product.c)};
    hk_slot slots[3 * HK_MOST_FRAGMENT];
    uint32_t used = 0;
    for (; used < counts[0]; used++) slots[used] = hk_temporary(decoder, false);
    for (uint32_t operand = 1; operand < HK_COUNT(counts); operand++)
        for (uint32_t i = 0; i < counts[operand]; i++)
            slots[used++] =
                hk_read(decoder, hk_item(decoder, hk_operand(decoder, operand), i, counts[operand]),
                        HK_PTX_B32);
    hk_op *op = hk_emit_action(decoder, multiply_quad_pairs, slots, counts[0], used - counts[0]);
    op->kind = HK_OP_WHOLE_WARP;
    op->mode = mode;
    hk_write_fragment(decoder, slots, counts[0]);
}
