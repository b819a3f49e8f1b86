/* In a kernel with branches like those of the checks, ptxas 13.0 to 13.5 gives the integer 1 for
 * the 1.0 of a `set`. Inline PTX, as in cuda_fp16.h, has that instruction. */
#include <string.h>

#include "check/rewriter.h"

static uint32_t one_of(hk_ptx_type type) {
    switch (type) {
    case HK_PTX_F32: return 0x3F800000;
    case HK_PTX_F16: return 0x3C00;
    case HK_PTX_BF16: return 0x3F80;
    default: return 0;
    }
}

/* set.comparison{.logic}{.ftz}.result.operands d, a, b{, c} */
void hk_lower_set(hk_rewriter *rewriter, const hk_ptx_statement *statement) {
    const uint32_t count = statement->modifier_count;
    if (count < 3 || statement->operand_count < 3 || !hk_is_register(statement->operands)) return;
    const hk_ptx_type result = hk_ptx_type_named(statement->modifiers[count - 2]);
    const hk_ptx_type compared = hk_type_of(statement);
    if (!one_of(result)) return;
    const hk_spelling done = hk_new_label(rewriter);
    hk_emit_skip(rewriter, statement, done.text);
    hk_text *text = &rewriter->unit->text;
    hk_text_append(text, " setp");
    for (uint32_t i = 0; i < count; i++) {
        const bool is_idle = strcmp(statement->modifiers[i], "ftz") == 0 &&
                             compared != HK_PTX_F32 && compared != HK_PTX_F16;
        if (i != count - 2 && !is_idle) hk_text_appendf(text, ".%s", statement->modifiers[i]);
    }
    hk_text_append(text, " %hk_ok");
    rewriter->copied = statement->begin + strcspn(rewriter->source + statement->begin, ",");
    hk_copy_up_to(rewriter, statement->end);
    hk_emit_line(rewriter, "selp.b%u %s, %u, 0, %%hk_ok;", hk_ptx_type_bits(result),
                 statement->operands->name, one_of(result));
    if (statement->guard) hk_emit_line(rewriter, "%s:", done.text);
}
