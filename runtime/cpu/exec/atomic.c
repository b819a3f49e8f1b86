/* atom and red: a compare-and-swap on the host, lane after lane. */
#include "cpu/exec/decoder.h"

/* In the order of OPERATIONS. */
typedef enum operation {
    ADD,
    MIN,
    MAX,
    AND,
    OR,
    XOR,
    EXCHANGE,
    SWAP,
    INCREMENT,
    DECREMENT
} operation;
static const char OPERATIONS[] = "add min max and or xor exch cas inc dec";

typedef struct update {
    operation operation;
    hk_ptx_type type;
    uint32_t size;
    bool in_shared;
} update;

static uint32_t half_sum(uint32_t a, uint32_t b) {
    return hk_float_half(hk_float_bits(hk_half_float(a) + hk_half_float(b)), HK_NEAREST);
}

/* Global memory has an adder of its own, which flushes f32 subnormals and leaves NaNs as they are.
 */
static uint64_t sum(const update *how, uint64_t old, uint64_t operand) {
    uint32_t a = (uint32_t)old, b = (uint32_t)operand;
    const double x = hk_bits_double(old), y = hk_bits_double(operand);
    switch (how->type) {
    case HK_PTX_F16: return half_sum(a, b);
    case HK_PTX_F16X2: return half_sum(a, b) | half_sum(a >> 16, b >> 16) << 16;
    case HK_PTX_F32:
        if (how->in_shared) return hk_result32(hk_bits_float(a) + hk_bits_float(b));
        return hk_flush32(hk_result32(hk_bits_float(hk_flush32(a)) + hk_bits_float(hk_flush32(b))));
    case HK_PTX_F64:
        if (how->in_shared) return hk_result64(x + y, x, y, y);
        if (isunordered(x, y)) return isnan(y) ? operand : old;
        return hk_result64(x + y, 0, 0, 0);
    default: return old + operand;
    }
}

static bool is_less(const update *how, uint64_t a, uint64_t b) {
    const uint64_t sign = hk_type_is_signed(how->type) ? UINT64_C(1) << (8 * how->size - 1) : 0;
    return (a ^ sign) < (b ^ sign);
}

static uint64_t updated(const update *how, uint64_t old, uint64_t b, uint64_t c) {
    switch (how->operation) {
    case ADD: return sum(how, old, b);
    case MIN: return is_less(how, b, old) ? b : old;
    case MAX: return is_less(how, old, b) ? b : old;
    case AND: return old & b;
    case OR: return old | b;
    case XOR: return old ^ b;
    case EXCHANGE: return b;
    case SWAP: return old == b ? c : old;
    case INCREMENT: return old >= b ? 0 : old + 1;
    default: return old == 0 || old > b ? b : old - 1;
    }
}

#define DEFINE_ATOMIC(name, Word, member)                                                          \
    static bool name(hk_warp *warp, const hk_op *op, uint32_t lanes) {                             \
        typedef Word word;                                                                         \
        char *targets[HK_WARP];                                                                    \
        if (!hk_locate(warp, op, lanes, sizeof(word), HK_ATOMIC, targets)) return false;           \
        update how = {(operation)(op->mode & 0xFF), (hk_ptx_type)(op->mode >> 8), sizeof(word),    \
                      false};                                                                      \
        HK_EACH_LANE(lane, lanes) {                                                                \
            word *target = (word *)targets[lane];                                                  \
            const word b = (word)hk_input(warp, op, 1)->member[lane];                              \
            const word c = (word)hk_input(warp, op, 2)->member[lane];                              \
            word old = __atomic_load_n(target, __ATOMIC_RELAXED);                                  \
            how.in_shared = is_shared(warp, target);                                               \
            if (how.in_shared)                                                                     \
                *target = (word)updated(&how, old, b, c);                                          \
            else                                                                                   \
                while (!__atomic_compare_exchange_n(target, &old, (word)updated(&how, old, b, c),  \
                                                    true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {   \
                }                                                                                  \
            hk_output(warp, op, 0)->member[lane] = old;                                            \
        }                                                                                          \
        return true;                                                                               \
    }

/* Only one host thread sees a block's shared memory.  */
static bool is_shared(const hk_warp *warp, const void *target) {
    return (uintptr_t)target - (uintptr_t)warp->block->shared < hk_grid_of(warp)->shared_end;
}

DEFINE_ATOMIC(atomic16, uint16_t, u32)
DEFINE_ATOMIC(atomic32, uint32_t, u32)
DEFINE_ATOMIC(atomic64, uint64_t, u64)

static uint32_t types_for(operation wanted) {
    const uint32_t integers = HK_WORDS | HK_TYPE(U64) | HK_TYPE(S64);
    if (wanted == ADD) return integers | HK_FLOATS | HK_HALVES;
    if (wanted <= MAX) return integers;
    if (wanted == SWAP) return HK_BITS;
    return wanted < SWAP ? HK_TYPE(B32) | HK_TYPE(B64) : HK_TYPE(U32);
}

static void decode_atomic(hk_decoder *decoder) {
    const hk_ptx_type type = decoder->type;
    const uint32_t first = strcmp(decoder->opcode->name, "atom") == 0; /* red has no result */
    const operation wanted = (operation)hk_take_one(decoder, OPERATIONS);
    const hk_address address = hk_address_source(decoder, first, hk_take_space(decoder));
    if (!hk_type_in(type, types_for(wanted))) hk_refuse(decoder, "the type is not supported");
    if (address.space == HK_PTX_CONST || address.space > HK_PTX_SHARED)
        hk_refuse(decoder, "atomics work on global and shared memory");
    if (hk_type_in(type, HK_HALVES)) hk_take_one(decoder, "noftz");
    hk_take_modifier(decoder, "relaxed acquire release acq_rel");
    hk_take_scope(decoder);
    hk_take_cache_hints(decoder, first + 2);
    hk_slot slots[4] = {hk_temporary(decoder, hk_type_is_wide(type))};
    slots[2] = hk_source(decoder, first + 1, type);
    slots[3] = wanted == SWAP ? hk_source(decoder, first + 2, type) : slots[2];
    const uint32_t bits = hk_ptx_type_bits(type);
    hk_action *action = bits == 16 ? atomic16 : bits == 32 ? atomic32 : atomic64;
    hk_emit_access(decoder, action, address, slots, 1, 3)->mode = wanted | type << 8;
    if (!first) return;
    hk_result(decoder, slots[0]);
    const hk_ptx_operand *operand = hk_operand(decoder, 2);
    const bool only_reads = operand->kind == HK_PTX_INTEGER && !operand->value;
    hk_emit_poll(decoder, wanted == SWAP || wanted == EXCHANGE || only_reads);
}

const hk_opcode hk_atomic_opcodes[] = {{"atom", HK_SCALARS | HK_HALVES, decode_atomic, {0}},
                                       {"red", HK_SCALARS | HK_HALVES, decode_atomic, {0}},
                                       {0}};
