/* The functions that kernels expect from the driver: printf, assert, malloc and free. They are PTX
 * around instructions that only this text may use, so they are called like any other. */
#include <inttypes.h>

#include "cpu/exec/decoder.h"
#include "cpu/exec/printf.h"

const char hk_library_ptx[] =
    ".version 7.0 .target sm_50 .address_size 64\n"
    ".weak .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments) {\n"
    "  .reg .b64 a, b; ld.param.b64 a, [format]; ld.param.b64 b, [arguments];\n"
    "  print a, a, b; st.param.b32 [count], a; }\n"
    ".weak .func __assertfail(.param .b64 condition, .param .b64 file, .param .b32 line,\n"
    "                         .param .b64 function, .param .b64 character_size) {\n"
    "  .reg .b64 a; ld.param.b64 a, [condition]; fail _, a; }\n"
    ".weak .func (.param .b64 pointer) malloc(.param .b64 size) {\n"
    "  .reg .b64 a; ld.param.b64 a, [size]; allocate a, a; st.param.b64 [pointer], a; }\n"
    ".weak .func free(.param .b64 pointer) {\n"
    "  .reg .b64 a; ld.param.b64 a, [pointer]; release _, a; }\n"
    ".weak .func __cxa_pure_virtual() { trap; }\n";

/* It reads as its caller would, so that a format cannot take this function's frame for arguments.
 */
static bool print_lane(hk_warp *warp, const hk_op *op, uint32_t lane, hk_text *text) {
    const hk_path *own = warp->path;
    const hk_op *call = &warp->code->ops[hk_register(warp, HK_RETURN_SLOT)->u32[lane]];
    const hk_path caller = {.frame = hk_frame_of_caller(&own->frame, call->call)};
    const hk_thread thread = {warp, call, lane};
    const uint64_t address = hk_input(warp, op, 0)->u64[lane];
    const uint64_t arguments = hk_input(warp, op, 1)->u64[lane];
    hk_text format = {0};
    uint32_t count = UINT32_MAX; /* for a null format */
    warp->path = &caller;
    const bool printed =
        !address || (hk_read_string(thread, address, SIZE_MAX, &format) &&
                     hk_format_for(thread, hk_text_string(&format), arguments, text, &count));
    warp->path = own;
    hk_output(warp, op, 0)->u64[lane] = count;
    hk_text_free(&format);
    return printed;
}

static bool print(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    enum { FUEL_PER_LINE = 100 };
    hk_grid *grid = hk_grid_of(warp);
    hk_text text = {0};
    size_t whole_lines = 0;
    bool printed = true;
    HK_EACH_LANE(lane, lanes) {
        printed = printed && print_lane(warp, op, lane, &text);
        if (printed) whole_lines = text.size;
        warp->fuel -= FUEL_PER_LINE;
    }
    pthread_mutex_lock(&grid->lock);
    hk_text_append_bytes(&grid->output, text.data, whole_lines);
    const bool failed = text.failed || grid->output.failed;
    pthread_mutex_unlock(&grid->lock);
    hk_text_free(&text);
    return printed && (!failed || hk_warp_out_of_memory(warp));
}

static bool fail(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    const hk_thread thread = {warp, op, hk_first_lane(lanes)};
    hk_text condition = {0};
    if (hk_read_string(thread, hk_input(warp, op, 0)->u64[thread.lane], SIZE_MAX, &condition))
        hk_warp_fault(warp, op, thread.lane, HK_FAULT_ASSERT, "assertion `%s` failed",
                      hk_text_string(&condition));
    hk_text_free(&condition);
    return false;
}

static bool allocate(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    HK_EACH_LANE(lane, lanes) {
        hk_output(warp, op, 0)->u64[lane] =
            hk_heap_allocate(hk_input(warp, op, 0)->u64[lane], warp->watch);
    }
    return true;
}

static bool release(hk_warp *warp, const hk_op *op, uint32_t lanes) {
    HK_EACH_LANE(lane, lanes) {
        const uint64_t address = hk_input(warp, op, 0)->u64[lane];
        if (address && !hk_heap_free(address))
            return hk_warp_fault(warp, op, lane, HK_FAULT_INVALID_ADDRESS,
                                 "free of 0x%" PRIx64
                                 ", which malloc did not give or which is already free",
                                 address);
    }
    return true;
}

static void finish_service(hk_decoder *decoder, hk_action *action, uint32_t inputs) {
    hk_slot slots[3] = {hk_temporary(decoder, true)};
    for (uint32_t i = 1; i <= inputs; i++) slots[i] = hk_source(decoder, i, HK_PTX_B64);
    hk_emit_action(decoder, action, slots, 1, inputs);
    hk_result(decoder, slots[0]);
}

static void decode_print(hk_decoder *decoder) { finish_service(decoder, print, 2); }
static void decode_fail(hk_decoder *decoder) { finish_service(decoder, fail, 1); }
static void decode_allocate(hk_decoder *decoder) { finish_service(decoder, allocate, 1); }
static void decode_release(hk_decoder *decoder) { finish_service(decoder, release, 1); }

const hk_opcode hk_library_opcodes[] = {{"print", HK_UNTYPED, decode_print, {0}},
                                        {"fail", HK_UNTYPED, decode_fail, {0}},
                                        {"allocate", HK_UNTYPED, decode_allocate, {0}},
                                        {"release", HK_UNTYPED, decode_release, {0}},
                                        {0}};
