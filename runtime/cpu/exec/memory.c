/* Loads, stores and fences. No element is ever moved in parts, since blocks on other host
 * threads may touch the same bytes. */
#include "cpu/exec/decoder.h"

enum { MOST_ELEMENTS = 4 };

HK_INLINE bool moved_in_one_piece(const hk_warp *warp, const hk_op *op, uint32_t lanes,
                                  uint32_t size) {
    return size >= 4 && lanes == HK_ALL_LANES && op->outputs + op->inputs == 2 &&
           hk_space_is_wide(op->space) && hk_move_run(warp, op, size);
}

#define DEFINE_LOAD(name, Element, member)                                                         \
    static bool name(hk_warp *warp, const hk_op *op, uint32_t lanes) {                             \
        typedef Element element;                                                                   \
        if (moved_in_one_piece(warp, op, lanes, sizeof(element))) return true;                     \
        char *from[HK_WARP];                                                                       \
        if (!hk_locate(warp, op, lanes, op->outputs * sizeof(element), HK_READ, from))             \
            return false;                                                                          \
        for (uint32_t i = 0; i < op->outputs; i++) {                                               \
            hk_lanes *to = hk_output(warp, op, i);                                                 \
            HK_FOR_LANES(lanes, to->member[lane] = (__typeof__(to->member[0]))__atomic_load_n(     \
                                    (element *)from[lane] + i, __ATOMIC_RELAXED))                  \
        }                                                                                          \
        return true;                                                                               \
    }

#define DEFINE_STORE(name, Element, member)                                                        \
    static bool name(hk_warp *warp, const hk_op *op, uint32_t lanes) {                             \
        typedef Element element;                                                                   \
        if (moved_in_one_piece(warp, op, lanes, sizeof(element))) return true;                     \
        char *to[HK_WARP];                                                                         \
        const uint32_t count = op->inputs - 1U;                                                    \
        if (!hk_locate(warp, op, lanes, count * sizeof(element), HK_WRITE, to)) return false;      \
        for (uint32_t i = 0; i < count; i++) {                                                     \
            const hk_lanes *from = hk_input(warp, op, i + 1);                                      \
            HK_FOR_LANES(lanes, __atomic_store_n((element *)to[lane] + i,                          \
                                                 (element)from->member[lane], __ATOMIC_RELAXED))   \
        }                                                                                          \
        return true;                                                                               \
    }

DEFINE_LOAD(load_u8, uint8_t, u32)
DEFINE_LOAD(load_s8, int8_t, s32)
DEFINE_LOAD(load_u16, uint16_t, u32)
DEFINE_LOAD(load_s16, int16_t, s32)
DEFINE_LOAD(load32, uint32_t, u32)
DEFINE_LOAD(load64, uint64_t, u64)
DEFINE_STORE(store8, uint8_t, u32)
DEFINE_STORE(store16, uint16_t, u32)
DEFINE_STORE(store32, uint32_t, u32)
DEFINE_STORE(store64, uint64_t, u64)

/* A full warp's 16-byte accesses, each in one move, and a transposition on the side. */
static bool load_four(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    char *from[HK_WARP];
    uint32_t rows[HK_WARP][4];
    if (lanes != HK_ALL_LANES) return load32(warp, op, lanes);
    if (!hk_locate(warp, op, lanes, sizeof *rows, HK_READ, from)) return false;
    HK_UNROLL(8)
    for (int lane = 0; lane < HK_WARP; lane++) memcpy(rows[lane], from[lane], sizeof *rows);
    uint32_t *to[4];
    for (uint32_t i = 0; i < 4; i++) to[i] = hk_output(warp, op, i)->u32;
    HK_INDEPENDENT for (int lane = 0; lane < HK_WARP; lane++) {
        for (int i = 0; i < 4; i++) to[i][lane] = rows[lane][i];
    }
    return true;
}

static bool store_four(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    char *to[HK_WARP];
    uint32_t rows[HK_WARP][4];
    if (lanes != HK_ALL_LANES) return store32(warp, op, lanes);
    if (!hk_locate(warp, op, lanes, sizeof *rows, HK_WRITE, to)) return false;
    const uint32_t *from[4];
    for (uint32_t i = 0; i < 4; i++) from[i] = hk_input(warp, op, i + 1)->u32;
    HK_UNROLL(1) for (int lane = 0; lane < HK_WARP; lane++) {
        for (int i = 0; i < 4; i++) rows[lane][i] = from[i][lane];
    }
    HK_UNROLL(8)
    for (int lane = 0; lane < HK_WARP; lane++) memcpy(to[lane], rows[lane], sizeof *rows);
    return true;
}

static bool is_four_words(const hk_decoder *decoder, uint32_t count) {
    return count == 4 && hk_ptx_type_bits(decoder->type) == 32;
}

/* For an offset that the decoder has checked. */
static bool query_parameter(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const char *parameter = hk_grid_of(warp)->parameters + op->offset;
    const bool wide = op->slots[0] & HK_SLOT_WIDE;
    hk_fill_lanes(warp, op->slots[0],
                  wide ? *(const uint64_t *)parameter : *(const uint32_t *)parameter, lanes);
    return true;
}

static bool fence(HK_UNUSED hk_warp *warp, HK_UNUSED const hk_op *op, HK_UNUSED uint32_t lanes) {
    static atomic_uint order; /* unlike a bare fence, thread sanitizers can follow this */
    atomic_fetch_add(&order, 0);
    return true;
}

void hk_take_cache_hints(hk_decoder *decoder, uint32_t policy_operand) {
    hk_take_any(decoder, "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
                         "L1::no_allocate");
    if (hk_take_any(decoder, "L2::64B L2::128B L2::256B") == 2) hk_needs_target(decoder, 80);
    if (!hk_take_modifier(decoder, "L2::cache_hint")) return;
    hk_needs_target(decoder, 80);
    hk_source(decoder, policy_operand, HK_PTX_B64);
}

void hk_take_scope(hk_decoder *decoder) { hk_take_any(decoder, "cta gpu sys"); }

static uint32_t element_bytes(const hk_decoder *decoder) {
    return hk_ptx_type_bits(decoder->type) / 8;
}

static uint32_t take_vector(hk_decoder *decoder) {
    const uint32_t count = 1U << (hk_take_any(decoder, "v2 v4") + 1);
    if (count * element_bytes(decoder) > HK_WIDEST_ACCESS)
        hk_refuse(decoder, "an access has at most 16 bytes");
    return count;
}

/* A kernel's parameter is the same in every lane. */
static bool load_parameter(hk_decoder *decoder, uint32_t count) {
    const hk_ptx_operand *address = hk_operand(decoder, 1);
    const uint32_t size = element_bytes(decoder);
    if (address->kind != HK_PTX_ADDRESS || address->count != 1 || count > 1 || size < 4)
        return false;
    const hk_symbol *symbol = hk_symbol_of(decoder, address->items);
    const uint64_t offset = address->items->value;
    if (!symbol || symbol->space != HK_PTX_PARAM || offset > symbol->variable->size ||
        size > symbol->variable->size - offset || (symbol->address + offset) % size)
        return false;
    const hk_slot value =
        hk_emit_query(decoder, query_parameter, symbol->address + offset, size == 8);
    hk_write(decoder, hk_item(decoder, hk_operand(decoder, 0), 0, 1), value, decoder->type);
    return true;
}

static void decode_load(hk_decoder *decoder) {
    static hk_action *const loads[][4] = {{load_u8, load_u16, load32, load64},
                                          {load_s8, load_s16, load32, load64}};
    enum { ACQUIRE, WEAK = 3 };
    const hk_ptx_type type = decoder->type;
    const hk_ptx_space space = hk_take_space(decoder);
    const uint32_t count = take_vector(decoder);
    const int order = hk_take_any(decoder, "acquire relaxed volatile weak");
    const bool uncached = hk_take_modifier(decoder, "cg cv");
    hk_take_modifier(decoder, "ca cs lu");
    hk_take_modifier(decoder, "nc");
    hk_take_modifier(decoder, "mmio");
    hk_take_scope(decoder);
    hk_take_cache_hints(decoder, 2);
    if (space == HK_PTX_PARAM && load_parameter(decoder, count)) return;

    const hk_address address = hk_address_source(decoder, 1, space);
    const hk_ptx_operand *results = hk_operand(decoder, 0);
    hk_slot slots[MOST_ELEMENTS + 1];
    for (uint32_t i = 0; i < count; i++)
        slots[i] =
            hk_destination(decoder, hk_item(decoder, results, i, count), hk_type_is_wide(type));
    hk_action *load = loads[hk_type_is_signed(type)][__builtin_ctz(element_bytes(decoder))];
    hk_emit_access(decoder, is_four_words(decoder, count) ? load_four : load, address, slots, count,
                   1);
    for (uint32_t i = 0; i < count; i++)
        hk_write(decoder, hk_item(decoder, results, i, count), slots[i], type);
    if (order == ACQUIRE) hk_emit_action(decoder, fence, NULL, 0, 0);
    const bool ordered = order >= 0 && order != WEAK;
    if (ordered || uncached) hk_emit_poll(decoder, ordered);
}

static void decode_store(hk_decoder *decoder) {
    static hk_action *const stores[] = {store8, store16, store32, store64};
    enum { RELEASE };
    const hk_address address = hk_address_source(decoder, 0, hk_take_space(decoder));
    const uint32_t count = take_vector(decoder);
    if (address.space == HK_PTX_CONST || address.space == HK_PTX_PARAM)
        hk_refuse(decoder, "that state space is read-only");
    if (hk_take_any(decoder, "release relaxed volatile weak") == RELEASE)
        hk_emit_action(decoder, fence, NULL, 0, 0);
    hk_take_any(decoder, "wb cg cs wt");
    hk_take_modifier(decoder, "mmio");
    hk_take_scope(decoder);
    hk_take_cache_hints(decoder, 2);
    hk_slot slots[MOST_ELEMENTS + 1];
    for (uint32_t i = 0; i < count; i++) {
        const hk_ptx_operand *value = hk_item(decoder, hk_operand(decoder, 1), i, count);
        slots[i + 1] = hk_read(decoder, value, decoder->type);
    }
    hk_action *store = stores[__builtin_ctz(element_bytes(decoder))];
    hk_emit_access(decoder, is_four_words(decoder, count) ? store_four : store, address, slots, 0,
                   count + 1);
}

static void decode_fence(hk_decoder *decoder) {
    hk_take_any(decoder, "sc acq_rel acquire release");
    if (hk_take_modifier(decoder, "proxy"))
        hk_take_one(decoder, "alias");
    else
        hk_take_one(decoder, "cta gl gpu sys");
    hk_emit_action(decoder, fence, NULL, 0, 0);
    hk_emit_poll(decoder, false);
}

/* There are no caches to advise, and a prefetch never faults. */
static void decode_cache_advice(hk_decoder *decoder) {
    const hk_ptx_space space = hk_take_space(decoder);
    hk_take_one(decoder, "L1 L2 L2::evict_last L2::evict_normal");
    hk_address_source(decoder, 0, space);
    if (hk_starts_with(decoder->opcode->name, "prefetch")) return;
    hk_needs_target(decoder, 80);
    hk_immediate(decoder, 1);
}

static void decode_cache_policy(hk_decoder *decoder) {
    hk_needs_target(decoder, 80);
    hk_take_one(decoder, "fractional range cvt");
    hk_take_space(decoder);
    while (hk_take_modifier(
        decoder, "L2 L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged")) {
    }
    decoder->operands_taken = decoder->statement->operand_count;
    hk_result(decoder, hk_constant(decoder, 0, true));
}

const hk_opcode hk_memory_opcodes[] = {{"ld", HK_SCALARS | HK_BYTES, decode_load, {0}},
                                       {"ldu", HK_SCALARS | HK_BYTES, decode_load, {0}},
                                       {"st", HK_SCALARS | HK_BYTES, decode_store, {0}},
                                       {"fence", HK_UNTYPED, decode_fence, {0}},
                                       {"membar", HK_UNTYPED, decode_fence, {0}},
                                       {"prefetch", HK_UNTYPED, decode_cache_advice, {0}},
                                       {"prefetchu", HK_UNTYPED, decode_cache_advice, {0}},
                                       {"applypriority", HK_UNTYPED, decode_cache_advice, {0}},
                                       {"discard", HK_UNTYPED, decode_cache_advice, {0}},
                                       {"createpolicy", HK_TYPE(B64), decode_cache_policy, {0}},
                                       {0}};
