/* Moving matrices between memory and registers: ldmatrix, movmatrix and wmma. */
#include "cpu/exec/matrix.h"
#include "cpu/hazards/hazards.h"

enum { ROW_BYTES = 16 };

static void transpose(hk_lanes *to, const hk_lanes *from) {
    uint16_t before[HK_TILE][HK_TILE], after[HK_TILE][HK_TILE];
    memcpy(before, from, sizeof before);
    for (int row = 0; row < HK_TILE; row++)
        for (int column = 0; column < HK_TILE; column++) after[row][column] = before[column][row];
    memcpy(to, after, sizeof after);
}

/* Each lane points to one row. */
static bool load_tiles(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    char *rows[HK_WARP];
    lanes >>= HK_WARP - HK_TILE * op->outputs;
    if (!hk_locate(warp, op, lanes, ROW_BYTES, HK_READ, rows)) return false;
    for (uint32_t i = 0; i < op->outputs; i++) {
        hk_lanes *tile = hk_output(warp, op, i);
        for (size_t row = 0; row < HK_TILE; row++)
            memcpy(&tile->u32[HK_ROW_WORDS * row], rows[(size_t)HK_TILE * i + row], ROW_BYTES);
        if (op->mode) transpose(tile, tile);
    }
    return true;
}

static bool move_tile(hk_warp *warp, const hk_op *op, HK_UNUSED uint32_t lanes) {
    transpose(hk_output(warp, op, 0), hk_input(warp, op, 0));
    return true;
}

static void take_tile_modifiers(hk_decoder *decoder) {
    hk_needs_target(decoder, 75);
    hk_take_one(decoder, "sync");
    hk_take_one(decoder, "aligned");
    hk_take_one(decoder, "m8n8");
}

static void name_results(hk_decoder *decoder, hk_slot *slots, uint32_t count, bool wide) {
    for (uint32_t i = 0; i < count; i++)
        slots[i] =
            hk_destination(decoder, hk_item(decoder, hk_operand(decoder, 0), i, count), wide);
}

void hk_write_fragment(hk_decoder *decoder, const hk_slot *slots, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        hk_write(decoder, hk_item(decoder, hk_operand(decoder, 0), i, count), slots[i], HK_PTX_B32);
}

static void decode_load_matrix(hk_decoder *decoder) {
    take_tile_modifiers(decoder);
    const uint32_t count = 1U << hk_take_one(decoder, "x1 x2 x4");
    const hk_ptx_space space =
        hk_take_modifier(decoder, "shared shared::cta") ? HK_PTX_SHARED : HK_PTX_GENERIC;
    const hk_address address = hk_address_source(decoder, 1, space);
    hk_slot slots[HK_MOST_FRAGMENT];
    name_results(decoder, slots, count, false);
    hk_op *op = hk_emit_access(decoder, load_tiles, address, slots, count, 1);
    op->kind = HK_OP_WHOLE_WARP;
    op->mode = hk_take_modifier(decoder, "trans");
    hk_write_fragment(decoder, slots, count);
}

static void decode_move_matrix(hk_decoder *decoder) {
    take_tile_modifiers(decoder);
    hk_take_one(decoder, "trans");
    const hk_slot slots[] = {hk_temporary(decoder, false), hk_source(decoder, 1, HK_PTX_B32)};
    hk_emit_action(decoder, move_tile, slots, 1, 1)->kind = HK_OP_WHOLE_WARP;
    hk_result(decoder, slots[0]);
}

typedef enum matrix { MATRIX_A, MATRIX_B, MATRIX_C } matrix;

/* A row is a tile's row: for B, that is a column of the matrix. */
typedef struct fragment {
    matrix which;
    uint32_t bits;
    uint32_t rows, row_length;
    uint32_t chunk;     /* elements in a tile's row */
    uint32_t registers; /* without repeats */
    bool rows_are_contiguous;
    uint64_t offset;
} fragment;

static uint32_t packed_stride(const fragment *layout) {
    return layout->rows_are_contiguous ? layout->row_length : layout->rows;
}

/* Where the first element of a lane's register is, counted in elements. */
static uint64_t element_index(const fragment *layout, uint32_t index, uint32_t lane,
                              uint64_t stride) {
    const bool interleaved = layout->which == MATRIX_C && layout->bits >= 32;
    const uint32_t tile = index % layout->registers >> interleaved;
    const uint32_t row_tiles = layout->rows / HK_TILE, chunks = layout->row_length / layout->chunk;
    const uint32_t down = layout->which == MATRIX_B ? tile / chunks : tile % row_tiles;
    const uint32_t along = layout->which == MATRIX_B ? tile % chunks : tile / row_tiles;
    const uint64_t row = down * HK_TILE + lane / HK_ROW_WORDS;
    const uint64_t column = along * layout->chunk +
                            lane % HK_ROW_WORDS * (layout->chunk / HK_ROW_WORDS) +
                            (index & interleaved);
    return layout->rows_are_contiguous ? row * stride + column : column * stride + row;
}

static bool transfer_lane(hk_warp *warp, const hk_op *op, uint32_t lane, uint64_t start,
                          uint64_t stride) {
    const fragment *layout = op->details;
    const bool loads = op->outputs > 0;
    const uint32_t register_bytes = layout->bits == 64 ? 8 : 4;
    const uint32_t piece = layout->rows_are_contiguous ? register_bytes : layout->bits / 8;
    for (uint32_t i = 0; i < (loads ? op->outputs : op->inputs - 2U); i++) {
        const hk_slot slot = op->slots[loads ? i : i + 2];
        char *held = (char *)hk_register(warp, slot) + (size_t)lane * register_bytes;
        hk_place place = {op->space,
                          start + element_index(layout, i, lane, stride) * layout->bits / 8};
        for (uint32_t at = 0; at < register_bytes; at += piece, place.address += stride * piece) {
            char *bytes = hk_access_bytes(warp, op, lane, place, piece, loads ? HK_READ : HK_WRITE);
            if (!bytes) return false;
            if (warp->watch && !hk_watch_piece(warp, op, lane, place, piece, slot, at))
                return false;
            memcpy(loads ? held + at : bytes, loads ? bytes : held + at, piece);
        }
    }
    return true;
}

static bool transfer_fragment(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const fragment *layout = op->details;
    const hk_lanes *addresses = hk_input(warp, op, 0);
    const uint32_t stride_bits = HK_MIN(packed_stride(layout) * layout->bits, 8 * ROW_BYTES);
    HK_EACH_LANE(lane, lanes) {
        const uint64_t start = hk_space_is_wide(op->space)
                                   ? addresses->u64[lane] + layout->offset
                                   : (uint32_t)(addresses->u32[lane] + layout->offset);
        const uint64_t stride = hk_input(warp, op, 1)->u32[lane];
        if (start % ROW_BYTES || stride * layout->bits % stride_bits)
            return hk_warp_fault(warp, op, lane, HK_FAULT_MISALIGNED,
                                 "misaligned wmma matrix: its address must be a multiple of %d "
                                 "bytes, and its stride of %u",
                                 ROW_BYTES, stride_bits / 8);
        if (!transfer_lane(warp, op, lane, start, stride)) return false;
    }
    return true;
}

static hk_shape take_wmma_shape(hk_decoder *decoder, hk_ptx_type type, bool is_accumulator) {
    enum {
        OLD = HK_TYPE(F16) | HK_MATRIX_BYTES,
        NEW = HK_TYPE(BF16),
        SUMS = HK_ACCUMULATORS & ~HK_TYPE(F64)
    };
    static const hk_matrix_form operands[] = {{"m16n16k16", {16, 16, 16}, OLD, 70},
                                              {"m16n16k16", {16, 16, 16}, NEW, 80},
                                              {"m32n8k16", {32, 8, 16}, OLD, 70},
                                              {"m32n8k16", {32, 8, 16}, NEW, 80},
                                              {"m8n32k16", {8, 32, 16}, OLD, 70},
                                              {"m8n32k16", {8, 32, 16}, NEW, 80},
                                              {"m16n16k8", {16, 16, 8}, HK_TYPE(TF32), 80},
                                              {"m8n8k4", {8, 8, 4}, HK_TYPE(F64), 80},
                                              {"m8n8k32", {8, 8, 32}, HK_MATRIX_NIBBLES, 75},
                                              {"m8n8k128", {8, 8, 128}, HK_TYPE(B1), 75},
                                              {0}};
    static const hk_matrix_form accumulators[] = {{"m16n16k16", {16, 16, 16}, SUMS, 70},
                                                  {"m32n8k16", {32, 8, 16}, SUMS, 70},
                                                  {"m8n32k16", {8, 32, 16}, SUMS, 70},
                                                  {"m16n16k8", {16, 16, 8}, HK_TYPE(F32), 80},
                                                  {"m8n8k4", {8, 8, 4}, HK_TYPE(F64), 80},
                                                  {"m8n8k32 m8n8k128", {8, 8, 0}, HK_TYPE(S32), 75},
                                                  {0}};
    return hk_take_shape(decoder, is_accumulator ? accumulators : operands, type);
}

static fragment take_fragment(hk_decoder *decoder, matrix which) {
    const hk_ptx_type type = decoder->type;
    const hk_shape shape = take_wmma_shape(decoder, type, which == MATRIX_C);
    if (decoder->status != HK_OK) return (fragment){0};
    fragment made = {.which = which,
                     .bits = hk_ptx_type_bits(type),
                     .rows = which == MATRIX_B ? shape.n : shape.m,
                     .row_length = which == MATRIX_C ? shape.n : shape.k,
                     .chunk = which == MATRIX_C ? HK_TILE : hk_chunk_elements(type),
                     .rows_are_contiguous = hk_take_one(decoder, "row col") == (which == MATRIX_B)};
    made.registers = made.rows / HK_TILE * (made.row_length / made.chunk) *
                     (which == MATRIX_C ? hk_tile_registers(type) : 1);
    if (made.bits < 8 && !made.rows_are_contiguous)
        hk_refuse(decoder, "below 8 bits, A must be .row and B .col");
    return made;
}

static void decode_transfer(hk_decoder *decoder, bool loads) {
    const matrix which =
        loads ? (matrix)hk_take_one(decoder, "a b c") : MATRIX_C + hk_take_one(decoder, "d");
    fragment *layout = hk_decoder_alloc(decoder, 1, sizeof *layout);
    if (!layout) return;
    *layout = take_fragment(decoder, which);
    if (decoder->status != HK_OK) return;
    const hk_address address = hk_address_source(decoder, loads, hk_take_space(decoder));
    const uint32_t count =
        which != MATRIX_C && decoder->type == HK_PTX_F16 ? HK_MOST_FRAGMENT : layout->registers;
    const uint32_t outputs = loads ? count : 0;

    layout->offset = address.offset;
    hk_slot slots[HK_MOST_FRAGMENT + 2];
    name_results(decoder, slots, outputs, layout->bits == 64);
    slots[outputs + 1] = decoder->statement->operand_count > 2
                             ? hk_source(decoder, 2, HK_PTX_U32)
                             : hk_constant(decoder, packed_stride(layout), false);
    for (uint32_t i = 0; i < count - outputs; i++)
        slots[i + 2] = hk_read(decoder, hk_item(decoder, hk_operand(decoder, 1), i, count),
                               hk_fragment_type(decoder->type));
    hk_op *op =
        hk_emit_access(decoder, transfer_fragment, address, slots, outputs, count - outputs + 2);
    op->kind = HK_OP_WHOLE_WARP;
    op->details = layout;
    hk_write_fragment(decoder, slots, outputs);
}

/* With f16 operands, only the types of D and C are spelled out. Fragments are the same whichever
 * layout they were loaded from. */
static void decode_wmma_product(hk_decoder *decoder) {
    hk_product product = {.d = decoder->type};
    product.a = hk_take_type(decoder, HK_ANY_TYPE);
    product.b = hk_take_type(decoder, HK_ANY_TYPE);
    product.c = product.b ? hk_take_type(decoder, HK_ACCUMULATORS) : product.a;
    if (!product.b) product.a = product.b = HK_PTX_F16;
    product.shape = take_wmma_shape(decoder, product.a, false);
    hk_take_one(decoder, "row col");
    hk_take_one(decoder, "row col");
    hk_decode_product(decoder, product, product.a == HK_PTX_F16);
}

static void decode_wmma(hk_decoder *decoder) {
    enum { LOAD, STORE, MULTIPLY };
    const uint32_t step = hk_take_one(decoder, "load store mma");
    hk_take_one(decoder, "sync");
    hk_take_modifier(decoder, "aligned");
    if (step == MULTIPLY)
        decode_wmma_product(decoder);
    else
        decode_transfer(decoder, step == LOAD);
}

const hk_opcode hk_fragment_opcodes[] = {{"ldmatrix", HK_TYPE(B16), decode_load_matrix, {0}},
                                         {"movmatrix", HK_TYPE(B16), decode_move_matrix, {0}},
                                         {"wmma", HK_ANY_TYPE & ~HK_UNTYPED, decode_wmma, {0}},
                                         {0}};
