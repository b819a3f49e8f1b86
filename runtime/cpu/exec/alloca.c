/* alloca. Lanes share a frame's layout, so a function that uses it gets a fixed room in its frame,
 * and a register that counts how much of that each lane has taken. */
#include "cpu/exec/decoder.h"

enum { ROOM_BYTES = 16 << 10, ROOM_ALIGNMENT = 256 };
enum { ADDRESS, NOW_TAKEN };

static bool take_room(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    HK_EACH_LANE(lane, lanes) {
        const uint64_t start = hk_round_up(hk_input(warp, op, 0)->u32[lane], op->mode);
        const uint64_t size = hk_input(warp, op, 1)->u64[lane];
        if (start > ROOM_BYTES || size > ROOM_BYTES - start)
            return hk_warp_fault(warp, op, lane, HK_FAULT_OTHER,
                                 "stack overflow: alloca gives a function at most %d KiB",
                                 ROOM_BYTES >> 10);
        const hk_frame *frame = &warp->path->frame;
        hk_output(warp, op, ADDRESS)->u32[lane] =
            frame->local + frame->function->local_bytes - ROOM_BYTES + (uint32_t)start;
        hk_output(warp, op, NOW_TAKEN)->u32[lane] = (uint32_t)(start + size);
    }
    return true;
}

void hk_prepare_alloca(hk_decoder *decoder) {
    const hk_ptx_statement *statement = decoder->source->statements;
    while (statement && strcmp(statement->name, "alloca") != 0) statement = statement->next;
    if (!statement) return;
    hk_function *function = decoder->function;
    function->local_bytes =
        (uint32_t)hk_round_up(function->local_bytes, ROOM_ALIGNMENT) + ROOM_BYTES;
    decoder->linker->local_alignment = HK_MAX(decoder->linker->local_alignment, ROOM_ALIGNMENT);
    hk_assign(decoder, decoder->room_taken, decoder->zero);
}

static void decode_alloca(hk_decoder *decoder) {
    const uint64_t alignment = decoder->statement->operand_count > 2 ? hk_immediate(decoder, 2) : 8;
    if (!alignment || ROOM_ALIGNMENT % alignment)
        hk_refuse(decoder, "the alignment must be a power of two, up to %d", ROOM_ALIGNMENT);
    const hk_slot size = hk_source(decoder, 1, HK_PTX_U64);
    const hk_slot slots[] = {hk_temporary(decoder, false), decoder->room_taken, decoder->room_taken,
                             size};
    hk_emit_action(decoder, take_room, slots, 2, 2)->mode = (uint32_t)alignment;
    hk_result(decoder, slots[ADDRESS]);
}

static void decode_save(hk_decoder *decoder) { hk_result(decoder, decoder->room_taken); }

static void decode_restore(hk_decoder *decoder) {
    hk_assign(decoder, decoder->room_taken, hk_source(decoder, 0, HK_PTX_U32));
}

enum { POINTERS = HK_TYPE(U32) | HK_TYPE(U64) };

const hk_opcode hk_alloca_opcodes[] = {{"alloca", POINTERS, decode_alloca, {0}},
                                       {"stacksave", POINTERS, decode_save, {0}},
                                       {"stackrestore", POINTERS, decode_restore, {0}},
                                       {0}};
