/* Turning PTX instructions into ops. A table finds an instruction's decoder by opcode and type. The
 * decoder takes the modifiers and operands that it understands, and whatever it leaves is refused.
 * The first failure sticks, and the helpers stay safe to call after it. */
#ifndef HK_CPU_EXEC_DECODER_H
#define HK_CPU_EXEC_DECODER_H

#include "cpu/exec/floats.h"
#include "cpu/exec/linker.h"
#include "cpu/exec/machine.h"

typedef struct hk_decoder hk_decoder;

typedef struct hk_opcode {
    const char *name;
    uint32_t types; /* the set in which the instruction's first type must be */
    void (*decode)(hk_decoder *decoder);
    const hk_lane_op *ops[4]; /* what the decoder needs; often for u32, u64, s32 and s64 */
} hk_opcode;

#define HK_TYPE(name) (1U << HK_PTX_##name)
enum {
    HK_UNTYPED = HK_TYPE(NO_TYPE),
    HK_BITS = HK_TYPE(B16) | HK_TYPE(B32) | HK_TYPE(B64),
    HK_SIGNED = HK_TYPE(S16) | HK_TYPE(S32) | HK_TYPE(S64),
    HK_INTEGERS = HK_SIGNED | HK_TYPE(U16) | HK_TYPE(U32) | HK_TYPE(U64),
    HK_BYTES = HK_TYPE(B8) | HK_TYPE(U8) | HK_TYPE(S8),
    HK_WORDS = HK_TYPE(U32) | HK_TYPE(S32),
    HK_FLOATS = HK_TYPE(F32) | HK_TYPE(F64),
    HK_HALVES = HK_TYPE(F16) | HK_TYPE(F16X2),
    HK_BFLOATS = HK_TYPE(BF16) | HK_TYPE(BF16X2),
    HK_PAIRS = HK_TYPE(F16X2) | HK_TYPE(BF16X2),
    HK_SCALARS = HK_BITS | HK_INTEGERS | HK_FLOATS,
    HK_ANY_TYPE = INT32_MAX
};

static inline bool hk_type_in(hk_ptx_type type, uint32_t set) { return set >> type & 1; }
static inline bool hk_type_is_wide(hk_ptx_type type) { return hk_ptx_type_bits(type) > 32; }
static inline bool hk_type_is_signed(hk_ptx_type type) {
    return hk_type_in(type, HK_SIGNED | HK_TYPE(S8) | HK_TYPE(S4));
}

/* Each ends with a row that has no name. */
extern const hk_opcode hk_integer_opcodes[], hk_bit_opcodes[], hk_video_opcodes[],
    hk_float_opcodes[], hk_compare_opcodes[], hk_convert_opcodes[], hk_move_opcodes[],
    hk_memory_opcodes[], hk_atomic_opcodes[], hk_control_opcodes[], hk_collective_opcodes[],
    hk_matrix_opcodes[], hk_fragment_opcodes[], hk_async_copy_opcodes[], hk_mbarrier_opcodes[],
    hk_alloca_opcodes[], hk_library_opcodes[];

/* Number 0 is no register's, so that slot 0 can mean none. */
enum { HK_FIRST_REGISTER = 1 };

struct hk_decoder {
    hk_status status;
    hk_linker *linker;
    hk_cpu_code *code;
    hk_unit *unit;
    const hk_ptx_function *source;
    hk_function *function;
    uint32_t register_count; /* the function's own, these two, then temporaries */
    hk_slot room_taken;      /* by alloca */
    hk_slot carry;
    hk_slot zero;
    hk_site site;
    const hk_ptx_location *location; /* that the site was made from */
    bool read_workspace;             /* since the last trap */

    /* The instruction: */
    const hk_ptx_statement *statement;
    const hk_opcode *opcode;
    hk_ptx_type type; /* its first */
    uint32_t modifiers_taken;
    uint32_t operands_taken;
    uint32_t first_op;
    uint32_t after_access; /* the number of the op after the last that touches memory */

    /* Stand-ins, after a failure: */
    hk_op spare_op;
    hk_slot spare_slots[2 * UINT8_MAX];
};

/* decoder.c */
void hk_refuse(hk_decoder *decoder, const char *format, ...) HK_PRINTF(2);
void hk_decoder_check(hk_decoder *decoder, hk_status status);
void *hk_decoder_alloc(hk_decoder *decoder, size_t count, size_t size); /* NULL on failure */
void hk_needs_target(hk_decoder *decoder, uint32_t target);

/* These take the first modifier that is among the space-separated words. If there is none,
 * hk_take_modifier gives false, hk_take_any gives -1 instead of the word's index, and hk_take_one
 * refuses. */
bool hk_take_modifier(hk_decoder *decoder, const char *words);
int hk_take_any(hk_decoder *decoder, const char *words);
uint32_t hk_take_one(hk_decoder *decoder, const char *words);
hk_ptx_type hk_take_type(hk_decoder *decoder, uint32_t set);
hk_ptx_space hk_take_space(hk_decoder *decoder);

const hk_ptx_operand *hk_operand(hk_decoder *decoder, uint32_t index);
/* An item of a vector of `count`. A lone operand is a vector of one. */
const hk_ptx_operand *hk_item(hk_decoder *decoder, const hk_ptx_operand *vector, uint32_t index,
                              uint32_t count);
uint64_t hk_immediate(hk_decoder *decoder, uint32_t index);

/* emit.c */
hk_slot hk_constant(hk_decoder *decoder, uint64_t value, bool wide);
hk_slot hk_temporary(hk_decoder *decoder, bool wide);
/* Valid until the next op is made. The caller fills in the slots. */
hk_op *hk_emit(hk_decoder *decoder, hk_op_kind kind, uint32_t outputs, uint32_t inputs);
hk_op *hk_emit_action(hk_decoder *decoder, hk_action *action, const hk_slot *slots,
                      uint32_t outputs, uint32_t inputs);
/* An action that takes only `offset`, and fills a new temporary. */
hk_slot hk_emit_query(hk_decoder *decoder, hk_action *action, uint64_t offset, bool wide);
void hk_emit_poll(hk_decoder *decoder, bool likely_spin);

/* The sources that are left out are zero. The result is a new temporary. */
typedef struct hk_sources {
    hk_slot a, b, c;
    uint32_t mode;
    hk_rounding rounding;
} hk_sources;
hk_slot hk_emit_lanes(hk_decoder *decoder, const hk_lane_op *op, hk_sources sources);
#define hk_compute(decoder, op, ...) hk_emit_lanes(decoder, op, (hk_sources){.a = __VA_ARGS__})

hk_slot hk_resize_slot(hk_decoder *decoder, hk_slot value, bool wide, bool is_signed);
hk_slot hk_extend(hk_decoder *decoder, hk_slot value, hk_ptx_type type); /* fills its 32 bits */
hk_slot hk_invert(hk_decoder *decoder, hk_slot value);
hk_slot hk_select(hk_decoder *decoder, hk_slot predicate, hk_slot if_true, hk_slot if_false);
hk_slot hk_shift_down(hk_decoder *decoder, hk_slot value, uint32_t bits);
hk_slot hk_pack(hk_decoder *decoder, hk_slot low, hk_slot high, uint32_t low_bits);
void hk_choose_blends(hk_cpu_code *code);
/* Uses up `value`, if that is a temporary. */
void hk_assign(hk_decoder *decoder, hk_slot target, hk_slot value);

/* operands.c */
hk_slot hk_read(hk_decoder *decoder, const hk_ptx_operand *operand, hk_ptx_type type);
hk_slot hk_source(hk_decoder *decoder, uint32_t index, hk_ptx_type type);
hk_slot hk_extended_source(hk_decoder *decoder, uint32_t index, hk_ptx_type type);
void hk_write(hk_decoder *decoder, const hk_ptx_operand *operand, hk_slot value, hk_ptx_type type);
void hk_result(hk_decoder *decoder, hk_slot value);                         /* to operand 0 */
void hk_result_pair(hk_decoder *decoder, hk_slot value, hk_slot predicate); /* d, or d|p */
/* For ops with several results: the register itself if it has that width, or else a temporary. The
 * op is followed by hk_write in either case. */
hk_slot hk_destination(hk_decoder *decoder, const hk_ptx_operand *operand, bool wide);
hk_symbol *hk_symbol_of(hk_decoder *decoder, const hk_ptx_operand *name); /* NULL if it is none */

typedef struct hk_address {
    hk_slot base;
    uint64_t offset;
    hk_ptx_space space;
} hk_address;
hk_address hk_address_source(hk_decoder *decoder, uint32_t index, hk_ptx_space space);
/* The address becomes the op's first input, whose place in `slots` is left for it. */
hk_op *hk_emit_access(hk_decoder *decoder, hk_action *action, hk_address address, hk_slot *slots,
                      uint32_t outputs, uint32_t inputs);

/* special.c: false if the name is no special register. */
bool hk_read_special(hk_decoder *decoder, const hk_ptx_operand *name, hk_slot *value);

/* convert.c: 16-bit floats compute as f32. `part` picks from a pair. */
hk_slot hk_widen_half(hk_decoder *decoder, hk_slot value, hk_ptx_type type, uint32_t part,
                      bool ftz);
hk_slot hk_narrow_half(hk_decoder *decoder, hk_slot value, hk_ptx_type type, hk_rounding rounding,
                       bool ftz);
hk_slot hk_flush(hk_decoder *decoder, hk_slot value, bool ftz);
hk_slot hk_saturate(hk_decoder *decoder, hk_slot value);
hk_slot hk_rectify(hk_decoder *decoder, hk_slot value);

/* control.c: goes to a statement if the instruction's guard is as `wanted`. */
void hk_emit_branch(hk_decoder *decoder, uint32_t statement, bool wanted);

/* collective.c: the members are that operand. Gives the value; the predicate is the next temporary.
 */
hk_slot hk_emit_collective(hk_decoder *decoder, hk_collective *collective, uint32_t members_operand,
                           hk_sources sources);

/* alloca.c: comes before a function's first op. */
void hk_prepare_alloca(hk_decoder *decoder);

/* order.c */
hk_status hk_order_statements(const hk_ptx_function *function, const hk_ptx_statement **order);
bool hk_falls_through(const hk_ptx_statement *statement);

/* memory.c */
void hk_take_cache_hints(hk_decoder *decoder, uint32_t policy_operand);
void hk_take_scope(hk_decoder *decoder);

#endif
