/* The PTX parser: what it makes of good text, and how it refuses the rest. */
#include "base/text.h"
#include "check.h"
#include "ptx/ptx.h"

#define HEADER ".version 8.7\n.target sm_80\n.address_size 64\n"
#define KERNEL(body) HEADER ".entry k() {\n" body "\n}\n"

static const char MODULE[] =
    HEADER ".extern .func (.param .b32 r) f(.param .b64 p);\n"
           ".visible .global .attribute(.managed) .align 8 .u16 grid[2][3] = {{1}, {4, 5}};\n"
           ".const .f32 scale[] = {0f3F800000, -2.5};\n"
           ".global .u64 pointer = generic(grid)+4;\n"
           ".global .u8 packed[2] = {7, 0xFF00(generic(grid))};\n"
           ".extern .shared .align 16 .b8 dynamic[];\n"
           ".weak .entry k(.param .u64 .ptr .global .align 1 a, .param .align 16 .b8 s[32])\n"
           ".maxntid 64, 2 .minnctapersm 2 {\n"
           "  .reg .b32 %r<3>; .reg .pred p; /* a comment */\n"
           "  .loc 1 20 3\n"
           "  .loc 2 7 1, function_name $L__info_string0, inlined_at 1 20 3\n"
           "  .loc 2 99 5, function_name $L__info_string0+4, inlined_at 2 7 1\n"
           "  @!p ld.global.L1::evict_last.v2.u32 {%r1, _}, [%r2+-4]; // another\n"
           "  { .param .b32 x; proto: .callprototype (.param .b32 _) _ (.param .b64 _);\n"
           "    call.uni (x), f, (a); }\n"
           "}\n"
           ".file 1 \"caf\\303\\251 \\\"a\\\".cu\"\n"
           ".section .debug_str { $L__info_string0: .b8 95,90,0 }\n";

static hk_ptx_module *parse(const char *text) {
    hk_ptx_module *module = NULL;
    CHECK_OK(hk_ptx_parse(text, strlen(text), &module));
    return module;
}

static void refused(const char *text, const char *words) {
    hk_ptx_module *module = NULL;
    CHECK_FAILS(hk_ptx_parse(text, strlen(text), &module), HK_ERROR_COMPILE, words);
    CHECK(!module);
}

static const hk_ptx_statement *statement(const hk_ptx_function *function, uint32_t number) {
    const hk_ptx_statement *found = function->statements;
    while (found && found->number != number) found = found->next;
    CHECK(found);
    return found;
}

static void variables_keep_their_bytes_and_addresses(void) {
    hk_ptx_module *module = parse(MODULE);
    CHECK(module->version == 87 && module->target == 80 && module->address_bits == 64);
    const hk_ptx_variable *grid = module->variables, *scale = grid->next, *pointer = scale->next;
    const hk_ptx_variable *packed = pointer->next, *dynamic = packed->next;
    const uint16_t rows[] = {1, 0, 0, 4, 5};
    const uint32_t floats[] = {0x3F800000, 0xC0200000};
    CHECK(grid->managed && grid->linkage == HK_PTX_VISIBLE && grid->alignment == 8 &&
          grid->size == 12);
    CHECK(grid->initial_size == sizeof rows && memcmp(grid->initial, rows, sizeof rows) == 0);
    CHECK(scale->size == sizeof floats && memcmp(scale->initial, floats, sizeof floats) == 0);
    CHECK(strcmp(pointer->relocations->name, "grid") == 0 && pointer->relocations->addend == 4);
    CHECK(packed->relocations->offset == 1 && packed->relocations->size == 1 &&
          packed->relocations->shift == 8);
    CHECK(dynamic->space == HK_PTX_SHARED && dynamic->linkage == HK_PTX_EXTERN && !dynamic->size);
    hk_ptx_module_free(module);
}

static void instructions_keep_their_parts_and_places(void) {
    hk_ptx_module *module = parse(MODULE);
    const hk_ptx_function *kernel = module->functions->next;
    CHECK(!module->functions->has_body && kernel->is_kernel && kernel->linkage == HK_PTX_WEAK);
    CHECK(kernel->max_threads[0] == 64 && kernel->max_threads[1] == 2 &&
          kernel->max_threads[2] == 1);
    CHECK(kernel->parameters->alignment == 8 && kernel->parameters->next->alignment == 16);

    const hk_ptx_statement *load = statement(kernel, 0);
    CHECK(strcmp(load->name, "ld") == 0 && load->modifier_count == 4 && load->guard->negated);
    CHECK(strcmp(load->modifiers[1], "L1::evict_last") == 0);
    CHECK(load->operands[0].kind == HK_PTX_VECTOR &&
          load->operands[0].items[1].kind == HK_PTX_SINK);
    CHECK(load->operands[1].items->index == 2 && (int64_t)load->operands[1].items->value == -4);
    CHECK(MODULE[load->begin] == '@' && hk_starts_with(MODULE + load->end, " // another"));
    CHECK(load->location->line == 99 && hk_ptx_outermost(load->location)->line == 20);
    CHECK(strcmp(hk_ptx_file_name(module, 1), "caf\303\251 \"a\".cu") == 0 &&
          !hk_ptx_file_name(module, 3));

    const hk_ptx_statement *call = statement(kernel, 2);
    CHECK(statement(kernel, 1)->kind == HK_PTX_PROTOTYPE && call->operands[0].kind == HK_PTX_LIST);
    CHECK(!call->operands[1].variable && call->operands[2].items->variable == kernel->parameters);
    hk_ptx_module_free(module);
}

static void inner_scopes_hide_outer_names(void) {
    hk_ptx_module *module =
        parse(KERNEL(".reg .b32 r<2>;\n"
                     "{.reg.b32 r0; .reg.pred p; shfl.sync.up.b32 r0|p, r1, 1, 0, -1;\n"
                     " bra end; end: }\n"
                     "{ bra end; end: mov.b32 r0, r2; }"));
    const hk_ptx_function *kernel = module->functions;
    const hk_ptx_operand *shuffle = statement(kernel, 0)->operands,
                         *move = statement(kernel, 5)->operands;
    CHECK(shuffle[0].kind == HK_PTX_PAIR &&
          shuffle[0].items[0].variable == kernel->variables->next);
    CHECK(shuffle[0].items[1].variable->type == HK_PTX_PRED);
    CHECK(shuffle[1].variable == kernel->variables && shuffle[1].index == 1);
    CHECK(statement(kernel, 1)->operands->label == statement(kernel, 2));
    CHECK(statement(kernel, 3)->operands->label == statement(kernel, 4));
    CHECK(move[0].variable == kernel->variables && !move[1].variable &&
          kernel->register_count == 4);
    hk_ptx_module_free(module);
}

static void constants_are_evaluated(void) {
    hk_ptx_module *module =
        parse(KERNEL("op 0x1FU, 017, 0b101, 2+3*4, (1<<4)-WARP_SZ/8, ~0, -0d3FF0000000000000, "
                     "1.5e1, 18446744073709551615, [a+8-2*2];"));
    const hk_ptx_operand *operands = module->functions->statements->operands;
    const uint64_t expected[] = {
        31, 15, 5, 14, 12, UINT64_MAX, 0xBFF0000000000000, 0x402E000000000000, UINT64_MAX};
    for (size_t i = 0; i < HK_COUNT(expected); i++) CHECK(operands[i].value == expected[i]);
    CHECK(operands[HK_COUNT(expected)].items->value == 4);
    hk_ptx_module_free(module);
}

static void malformed_text_is_refused_with_its_line(void) {
    refused("", "expected `.version`");
    refused(".version 8.0 .target banana", "no architecture");
    refused(KERNEL("mov.b32 a, b"), "PTX line 6: expected `;`, not `}`");
    refused(KERNEL("mov.b32 a, 18446744073709551616;"), "64 bits");
    refused(KERNEL("mov.b32 a, 0f3F80;"), "8 hexadecimal digits");
    refused(KERNEL("mov.b32 a, 12ab;"), "malformed");
    refused(KERNEL("mov.b32 a, 1/0;"), "divided by zero");
    refused(KERNEL("mov.b32 a, #;"), "not part of PTX");
    refused(KERNEL("x: x:"), "`x` is declared twice");
    refused(KERNEL("/* open"), "a comment never ends");
    refused(HEADER ".file 1 \"open\n", "a string never ends");
    refused(HEADER ".global .u32 a[1] = {1, 2};", "too many values");
    refused(HEADER ".global .align 3 .u32 a;", "power of two");
    refused(HEADER ".shared .u32 a = 1;", "initialiser");
    refused(HEADER ".global .texref t;", "`.texref` is not supported");
}

static hk_status parse_repeated(const char *before, const char *opener, size_t count,
                                const char *closer, const char *after) {
    hk_text text = {0};
    hk_text_appendf(&text, HEADER ".entry k() {%s", before);
    for (size_t i = 0; i < count; i++) hk_text_append(&text, opener);
    hk_text_append(&text, *opener == '(' ? "1" : "");
    for (size_t i = 0; i < count; i++) hk_text_append(&text, closer);
    hk_text_appendf(&text, "%s}", after);
    CHECK_OK(hk_text_status(&text));
    hk_ptx_module *module = NULL;
    const hk_status status = hk_ptx_parse(text.data, text.size, &module);
    hk_ptx_module_free(module);
    hk_text_free(&text);
    return status;
}

static void limits_hold_exactly(void) {
    enum { DEEP = 1000000, OUTER_SCOPES = 2 };
    hk_ptx_module *module = NULL;
    CHECK_OK(parse_repeated("", "{", HK_PTX_MAX_NESTING - OUTER_SCOPES, "}", ""));
    CHECK_FAILS(parse_repeated("", "{", HK_PTX_MAX_NESTING - 1, "}", ""), HK_ERROR_COMPILE,
                "nesting");
    CHECK_FAILS(parse_repeated("op ", "(", DEEP, ")", ";"), HK_ERROR_COMPILE, "nesting");
    CHECK_FAILS(parse_repeated("op ", "[", DEEP, "]", ";"), HK_ERROR_COMPILE, "nesting");
    CHECK_FAILS(parse_repeated("op ", "-", DEEP, "", "1;"), HK_ERROR_COMPILE, "nesting");
    CHECK_OK(parse_repeated("op a", ",a", HK_PTX_MAX_OPERANDS - 1, "", ";"));
    CHECK_FAILS(parse_repeated("op a", ",a", HK_PTX_MAX_OPERANDS, "", ";"), HK_ERROR_COMPILE,
                "operands");
    CHECK_OK(parse_repeated("op", ".m", HK_PTX_MAX_MODIFIERS, "", ";"));
    CHECK_FAILS(parse_repeated("op", ".m", HK_PTX_MAX_MODIFIERS + 1, "", ";"), HK_ERROR_COMPILE,
                "modifiers");
    CHECK_OK(parse_repeated("", "n", HK_PTX_MAX_TOKEN_BYTES, "", ";"));
    CHECK_FAILS(parse_repeated("", "n", HK_PTX_MAX_TOKEN_BYTES + 1, "", ";"), HK_ERROR_COMPILE,
                "64 KiB");
    refused(KERNEL(".reg .b32 a<4194304>; .reg .b32 b;"), "registers are past the limit");
    refused(HEADER ".global .u64 a[1073741824][1073741824];", "1 GiB");
    refused(HEADER ".global .u8 a[2][268435456] = {{1}, {2}};", "initialisers are past the limit");
    CHECK_FAILS(hk_ptx_parse("", (size_t)HK_PTX_MAX_TEXT_BYTES + 1, &module), HK_ERROR_COMPILE,
                "256 MiB");
}

/* Each prefix has an allocation of its own, so that a sanitizer sees any read past its end. */
static void a_text_cut_inside_a_function_is_refused(void) {
    const size_t opening = (size_t)(strstr(MODULE, ".weak") - MODULE);
    const size_t closing = (size_t)(strstr(MODULE, "}\n.file") - MODULE);
    for (size_t size = 1; size < sizeof MODULE; size++) {
        char *prefix = malloc(size);
        hk_ptx_module *module = NULL;
        CHECK(prefix);
        memcpy(prefix, MODULE, size);
        const hk_status status = hk_ptx_parse(prefix, size, &module);
        CHECK(status == HK_ERROR_COMPILE ||
              (status == HK_OK && (size <= opening || size > closing)));
        hk_ptx_module_free(module);
        free(prefix);
    }
}

int main(void) {
    RUN(variables_keep_their_bytes_and_addresses);
    RUN(instructions_keep_their_parts_and_places);
    RUN(inner_scopes_hide_outer_names);
    RUN(constants_are_evaluated);
    RUN(malformed_text_is_refused_with_its_line);
    RUN(limits_hold_exactly);
    RUN(a_text_cut_inside_a_function_is_refused);
    return 0;
}
