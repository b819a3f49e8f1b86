#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "check/rewriter.h"

void hk_copy_up_to(hk_rewriter *rewriter, size_t end) {
    if (end <= rewriter->copied) return;
    hk_text_append_bytes(&rewriter->unit->text, rewriter->source + rewriter->copied,
                         end - rewriter->copied);
    rewriter->copied = end;
}

void hk_emit_line(hk_rewriter *rewriter, const char *format, ...) {
    hk_text *text = &rewriter->unit->text;
    va_list arguments;
    va_start(arguments, format);
    hk_text_append(text, " ");
    hk_text_vappendf(text, format, arguments);
    hk_text_append(text, "\n\t");
    va_end(arguments);
}

hk_spelling hk_spell(const char *format, ...) {
    hk_spelling spelling;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(spelling.text, sizeof spelling.text, format, arguments);
    va_end(arguments);
    return spelling;
}

hk_spelling hk_new_label(hk_rewriter *rewriter) {
    return hk_spell("$hk_L%u", rewriter->label_count++);
}

const char *hk_operand_text(hk_rewriter *rewriter, const hk_ptx_operand *operand) {
    if (operand->kind == HK_PTX_NAME) return operand->name;
    const hk_spelling number = hk_spell("%" PRId64, (int64_t)operand->value);
    const char *kept =
        hk_arena_string(&rewriter->unit->ptx->arena, number.text, strlen(number.text));
    if (!kept) rewriter->status = hk_fail_host_memory();
    return kept ? kept : "0";
}

const char *hk_space_name(hk_ptx_space space) {
    static const char *const names[] = {[HK_PTX_GLOBAL] = "global",
                                        [HK_PTX_CONST] = "const",
                                        [HK_PTX_SHARED] = "shared",
                                        [HK_PTX_LOCAL] = "local",
                                        [HK_PTX_PARAM] = "param"};
    return names[space];
}

void hk_emit_zero(hk_rewriter *rewriter, const char *target, uint32_t bits) {
    hk_emit_line(rewriter, "ld.%s.b%u %s, [" HK_LAUNCH_SYMBOL "+%zu];", rewriter->launch_space,
                 bits == 1 ? 32 : bits, bits == 1 ? "%hk_low" : target,
                 offsetof(check_launch, zero));
    if (bits == 1) hk_emit_line(rewriter, "setp.ne.b32 %s, %%hk_low, 0;", target);
}

void hk_emit_skip(hk_rewriter *rewriter, const hk_ptx_statement *statement, const char *label) {
    const hk_ptx_operand *guard = statement->guard;
    if (guard)
        hk_emit_line(rewriter, "@%s%s bra %s;", guard->negated ? "" : "!", guard->name, label);
}

void hk_emit_call(hk_rewriter *rewriter, const char *function, int result_size,
                  const char *arguments, ...) {
    hk_text *text = &rewriter->unit->text;
    hk_emit_line(rewriter, "ld.%s.u64 %%hk_report, [" HK_LAUNCH_SYMBOL "];",
                 rewriter->launch_space);
    hk_emit_line(rewriter, "{ .param .b64 $hk_0; st.param.b64 [$hk_0], %%hk_report;");
    va_list values;
    va_start(values, arguments);
    for (int i = 1; arguments[i - 1]; i++) {
        const int bits = (arguments[i - 1] - '0') * 8;
        hk_emit_line(rewriter, ".param .b%d $hk_%d; st.param.b%d [$hk_%d], %s;", bits, i, bits, i,
                     va_arg(values, const char *));
    }
    va_end(values);
    if (result_size == 4) hk_emit_line(rewriter, ".param .b32 $hk_result;");
    if (result_size == 16) hk_emit_line(rewriter, ".param .align 8 .b8 $hk_result[16];");
    hk_text_appendf(text, " call %s%s, ($hk_0", result_size ? "($hk_result), " : "", function);
    for (int i = 1; arguments[i - 1]; i++) hk_text_appendf(text, ", $hk_%d", i);
    hk_emit_line(rewriter, ");");
    if (result_size == 4)
        hk_emit_line(rewriter,
                     "ld.param.b32 %%hk_low, [$hk_result]; setp.ne.b32 %%hk_ok, %%hk_low, 0;");
    if (result_size == 16)
        hk_emit_line(rewriter, "ld.param.b64 %%hk_begin, [$hk_result]; "
                               "ld.param.b64 %%hk_end, [$hk_result+8];");
    hk_emit_line(rewriter, "}");
}

hk_spelling hk_add_site(hk_rewriter *rewriter, const hk_ptx_statement *statement, hk_site site) {
    hk_plan *plan = rewriter->plan;
    site.unit = rewriter->unit;
    site.location = rewriter->location;
    site.ptx_line = statement->ptx_line;
    if (rewriter->status == HK_OK)
        rewriter->status =
            hk_reserve(&plan->sites, &plan->site_capacity, plan->site_count + 1, sizeof site);
    if (rewriter->status == HK_OK) plan->sites[plan->site_count++] = site;
    return hk_spell("%zu", plan->site_count);
}
