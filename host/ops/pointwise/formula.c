#include "ops/pointwise/formula.h"

#include <hotkiln/promotion.h>
#include <string.h>

#include "array/kinds.h"
#include "ops/common/output.h"

static hk_status refuse_negative_exponent(void) {
    return hk_fail(HK_ERROR_VALUE, "integers to negative integer powers are not allowed: convert "
                                   "the base to a float with astype");
}

/* NULL if the value is an array, or is computed by the kernel. */
static const hk_operand *scalar_of(const hk_bound_formula *bound, hk_fusion_value value) {
    const hk_formula *formula = bound->formula;
    if (value < formula->input_count)
        return hk_is_scalar(&bound->inputs[value]) ? &bound->inputs[value] : NULL;
    const hk_node *node = &formula->nodes[value - formula->input_count];
    return node->kind == HK_NODE_CONSTANT ? &node->constant : NULL;
}

static void mark_live(hk_bound_formula *bound) {
    const hk_formula *formula = bound->formula;
    memset(bound->is_live, 0, (size_t)formula->input_count + (size_t)formula->node_count);
    for (int32_t i = 0; i < bound->output_count; i++) bound->is_live[bound->outputs[i]] = true;
    for (int32_t i = formula->node_count - 1; i >= 0; i--) {
        const hk_node *node = &formula->nodes[i];
        for (int32_t j = 0; bound->is_live[formula->input_count + i] && j < node->argument_count;
             j++)
            bound->is_live[node->arguments[j]] = true;
    }
}

static hk_status type_conversion(const hk_node *node, const hk_operand *operands,
                                 hk_typing *typing) {
    hk_dtype source = hk_operand_dtype(&operands[0]);
    hk_dtype target = node->kind == HK_NODE_CAST ? node->dtype : hk_operand_dtype(&operands[1]);
    *typing = (hk_typing){.common = source, .operands = {source, target}, .result = target};
    if (node->kind == HK_NODE_CAST || hk_can_cast(source, target, HK_CASTING_SAME_KIND))
        return HK_OK;
    return hk_fail(HK_ERROR_TYPE, "the result is %s, which %s cannot hold: convert it with astype",
                   hk_dtype_name(source), hk_dtype_name(target));
}

static void choose_shortcut(hk_bound_formula *bound, const hk_operand *exponent,
                            struct hk_step *step) {
    int place = step->scalars[1];
    if (place == HK_NO_SCALAR) return;
    double value = exponent->kind == HK_OPERAND_INT    ? (double)exponent->integer
                   : exponent->kind == HK_OPERAND_REAL ? exponent->real
                                                       : 0;
    step->shortcut = value == 2     ? HK_SQUARE
                     : value == 0.5 ? HK_ROOT
                     : value == -1  ? HK_INVERSE
                                    : HK_NO_SHORTCUT;
    bound->shortcuts.bits[place / 4] |= (uint8_t)(step->shortcut << place % 4 * 2);
}

static hk_status bind_node(hk_bound_formula *bound, const hk_node *node, struct hk_step *step) {
    hk_status status = HK_OK;
    hk_operand operands[HK_MAX_ARITY] = {0};
    hk_scalars *scalars = &bound->sweep.scalars;
    for (int32_t i = 0; i < node->argument_count; i++) {
        const hk_operand *scalar = scalar_of(bound, node->arguments[i]);
        operands[i] = scalar ? *scalar : hk_operand_of_dtype(bound->dtypes[node->arguments[i]]);
        step->scalars[i] = scalar ? 0 : HK_NO_SCALAR;
    }
    HK_TRY(node->op ? hk_operator_typing(node->op, operands, &step->typing)
                    : type_conversion(node, operands, &step->typing));
    for (int32_t i = 0; i < node->argument_count; i++) {
        if (step->scalars[i] == HK_NO_SCALAR) continue;
        step->scalars[i] = (int16_t)scalars->count;
        HK_TRY(hk_scalars_add(scalars, &operands[i], step->typing.operands[i]));
    }
    step->checks_exponent = false;
    step->shortcut = HK_NO_SHORTCUT;
    if (node->op && (node->op->flags & HK_TAKES_EXPONENT) && hk_is_float(step->typing.common))
        choose_shortcut(bound, &operands[1], step);
    if (node->op && (node->op->flags & HK_TAKES_EXPONENT) && hk_is_signed(step->typing.common)) {
        if (hk_compare_with_range(&operands[1], HK_UINT64)) return refuse_negative_exponent();
        step->checks_exponent = step->scalars[1] == HK_NO_SCALAR && hk_is_signed(operands[1].dtype);
        bound->checks_exponent |= step->checks_exponent;
    }
done:
    return status;
}

static hk_status bind_input(hk_bound_formula *bound, const hk_stream *stream,
                            hk_fusion_value value) {
    hk_status status = HK_OK;
    const hk_operand *input = &bound->inputs[value];
    HK_TRY(hk_require_operand(stream, input, "an operand"));
    if (hk_is_scalar(input)) goto done;
    const hk_array_info *info = hk_array_get_info(input->array);
    HK_REQUIRE(bound->array_count++ + bound->output_count < HK_MAX_OPERANDS, HK_ERROR_VALUE,
               "one kernel may read and write %d arrays in all: split the work", HK_MAX_OPERANDS);
    HK_TRY(hk_broadcast_with(&bound->sweep.shape, info->ndim, info->shape));
    hk_sweep_add(&bound->sweep, HK_SWEEP_INPUT, info);
    bound->dtypes[value] = info->dtype;
done:
    return status;
}

hk_status hk_formula_bind(const hk_formula *formula, const hk_stream *stream,
                          const hk_operand *inputs, const hk_fusion_value *outputs,
                          int32_t output_count, hk_bound_formula *bound) {
    hk_status status = HK_OK;
    bound->formula = formula;
    bound->inputs = inputs;
    bound->outputs = outputs;
    bound->output_count = output_count;
    bound->array_count = 0;
    bound->shortcuts = (hk_shortcuts){0};
    bound->checks_exponent = false;
    hk_sweep_init(&bound->sweep);
    mark_live(bound);
    for (hk_fusion_value value = 0; value < formula->input_count; value++) {
        bound->dtypes[value] = HK_VOID;
        if (bound->is_live[value]) HK_TRY(bind_input(bound, stream, value));
    }
    for (int32_t i = 0; i < formula->node_count; i++) {
        hk_fusion_value value = formula->input_count + i;
        bound->is_live[value] &= formula->nodes[i].kind != HK_NODE_CONSTANT;
        if (!bound->is_live[value]) continue;
        HK_TRY(bind_node(bound, &formula->nodes[i], &bound->steps[i]));
        bound->dtypes[value] = bound->steps[i].typing.result;
    }
done:
    return status;
}

hk_status hk_formula_run(hk_stream *stream, hk_bound_formula *bound, hk_sweep_body *body,
                         hk_array *const *outs, hk_array **results) {
    hk_status status = HK_OK;
    hk_array *flag = NULL;
    int32_t has_negative_exponent = 0;
    hk_sweep *sweep = &bound->sweep;
    for (int32_t i = 0; outs && i < bound->output_count; i++)
        HK_TRY(hk_broadcast_with_out(&sweep->shape, outs[i]));
    for (int32_t i = 0; i < bound->output_count; i++) {
        HK_TRY(hk_strided_output(stream, outs ? outs[i] : NULL, bound->dtypes[bound->outputs[i]],
                                 &sweep->shape, &results[i]));
        hk_sweep_add(sweep, HK_SWEEP_OUTPUT, hk_array_get_info(results[i]));
    }
    if (bound->checks_exponent) {
        HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, HK_INT32, 0, NULL, NULL, &flag));
        hk_sweep_add(sweep, HK_SWEEP_RAW_OUTPUT, hk_array_get_info(flag));
    }
    body->source = (hk_source_generator){.kernel = bound->formula->name,
                                         .write = hk_formula_write,
                                         .context = bound,
                                         .rounds_products = true};
    body->length = hk_formula_length(bound);
    /* A lone operator's first use should not be felt. Who fuses wants the last of the speed. */
    body->source.compiles_quickly =
        body->length != HK_BODY_SHORT && bound->formula->node_count == 1;
    HK_TRY(hk_sweep_run(stream, sweep, body));
    if (flag) HK_TRY(hk_array_to_host(stream, flag, sizeof(int32_t), &has_negative_exponent));
    if (has_negative_exponent) status = refuse_negative_exponent();
done:
    hk_array_release(flag);
    return status;
}
