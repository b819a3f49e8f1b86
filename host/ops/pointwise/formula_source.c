/* A formula as C++: a function for each node, and hk_apply, which calls them in turn. Each node
 * rounds to its own dtype, so a formula's results are those of its operators run one by one. */
#include <string.h>

#include "array/kinds.h"
#include "ops/common/declarations.h"
#include "ops/pointwise/formula.h"

enum { MOST_NODES_IN_SHORT_FORMULA = 8 };

static bool is_live_node(const hk_bound_formula *bound, int32_t node) {
    return bound->is_live[bound->formula->input_count + node];
}

static const char *expression_of(const hk_operator *op, const struct hk_step *step) {
    static const char *const shortcuts[] = {
        [HK_SQUARE] = "a * a", [HK_ROOT] = "sqrt(a)", [HK_INVERSE] = "1 / a"};
    if (step->shortcut) return shortcuts[step->shortcut];
    hk_dtype common = step->typing.common;
    const char *special = hk_is_complex(common)               ? op->for_complex
                          : hk_is_float(common)               ? NULL
                          : common == HK_BOOL && op->for_bool ? op->for_bool
                                                              : op->for_integer;
    return special ? special : op->expression;
}

static hk_body_length length_of(const hk_node *node, const struct hk_step *step) {
    if (!node->op || step->shortcut) return HK_BODY_SHORT;
    hk_dtype common = step->typing.common;
    bool is_long = node->op->flags & HK_IS_LONG;
    bool is_function = node->op->kinds[0] == 'f' && node->argument_count == 1;
    if (hk_is_complex(common)) return is_long || is_function ? HK_BODY_VERY_LONG : HK_BODY_SHORT;
    if (common == HK_FLOAT64)
        return is_long ? HK_BODY_VERY_LONG : is_function ? HK_BODY_LONG : HK_BODY_SHORT;
    return is_long ? HK_BODY_LONG : HK_BODY_SHORT;
}

hk_body_length hk_formula_length(const hk_bound_formula *bound) {
    int32_t count = bound->formula->node_count;
    hk_body_length longest = count > MOST_NODES_IN_SHORT_FORMULA ? HK_BODY_LONG : HK_BODY_SHORT;
    for (int32_t i = 0; i < count; i++)
        if (is_live_node(bound, i))
            longest = (hk_body_length)hk_max(
                longest, length_of(&bound->formula->nodes[i], &bound->steps[i]));
    return longest;
}

/* Whether the kernel calls one copy of the node's function. A lone very long one has just one. */
static bool is_called(const hk_bound_formula *bound, int32_t index) {
    hk_body_length length = length_of(&bound->formula->nodes[index], &bound->steps[index]);
    return length == HK_BODY_LONG ||
           (length == HK_BODY_VERY_LONG && bound->formula->node_count > 1);
}

static void write_includes(const hk_bound_formula *bound, hk_text *text) {
    for (int32_t i = 0; i < bound->formula->node_count; i++) {
        if (!is_live_node(bound, i)) continue;
        hk_dtype common = bound->steps[i].typing.common;
        if (hk_is_complex(common)) hk_text_append(text, "#include \"lib/complex_math.cuh\"\n");
        hk_text_appendf(text, "#include \"ops/pointwise/%s.cuh\"\n",
                        hk_is_inexact(common) ? "floats" : "integers");
    }
}

static void write_operator(const hk_operator *op, const hk_typing *typing, hk_text *text) {
    if (typing->common)
        hk_text_appendf(text, "    using Stored = %s;\n    using T = %s;\n",
                        hk_device_type_name(typing->common),
                        hk_device_type_name(hk_working_dtype(typing->common)));
    for (size_t i = 0; i < op->info.operand_count; i++)
        hk_text_appendf(text, "    const %s %c = convert<%s>(x%zu);\n",
                        typing->common ? hk_device_type_name(hk_working_dtype(typing->operands[i]))
                                       : "AnyInteger",
                        (char)('a' + i), hk_device_type_name(typing->operands[i]), i);
}

static void write_node(const hk_bound_formula *bound, int32_t index, hk_text *text) {
    const hk_node *node = &bound->formula->nodes[index];
    const struct hk_step *step = &bound->steps[index];
    const char *result = hk_device_type_name(step->typing.result);
    hk_text_appendf(text, "__device__ %s %s node%d(",
                    is_called(bound, index) ? "__noinline__" : "__forceinline__", result, index);
    for (int32_t i = 0; i < node->argument_count; i++) {
        hk_dtype dtype = step->scalars[i] == HK_NO_SCALAR ? bound->dtypes[node->arguments[i]]
                                                          : step->typing.operands[i];
        hk_text_appendf(text, "%s%s x%d", i ? ", " : "", hk_device_type_name(dtype), i);
    }
    hk_text_append(text, ") {\n");
    if (node->op) write_operator(node->op, &step->typing, text);
    hk_text_appendf(text, "    return convert<%s>(%s);\n}\n", result,
                    node->op ? expression_of(node->op, step) : "x0");
}

static void write_call(const hk_bound_formula *bound, int32_t index, hk_text *text) {
    const hk_node *node = &bound->formula->nodes[index];
    const struct hk_step *step = &bound->steps[index];
    if (step->checks_exponent)
        hk_text_appendf(text, "    if (v%d < 0) atomicOr(static_cast<int *>(flag), 1);\n",
                        node->arguments[1]);
    hk_text_appendf(text, "    const auto v%d = hk::pointwise::node%d(",
                    bound->formula->input_count + index, index);
    for (int32_t i = 0; i < node->argument_count; i++) {
        bool is_scalar = step->scalars[i] != HK_NO_SCALAR;
        hk_text_appendf(text, "%s%s%d", i ? ", " : "", is_scalar ? "scalars.s" : "v",
                        is_scalar ? step->scalars[i] : node->arguments[i]);
    }
    hk_text_append(text, ");\n");
}

void hk_formula_write(const void *context, hk_text *text) {
    const hk_bound_formula *bound = context;
    const hk_formula *formula = bound->formula;
    /* The expressions serve all dtypes, so some compare an unsigned with 0, or leave a name unused.
     */
    hk_text_append(text, "#pragma nv_diag_suppress 68, 177, 186, 514, 550\n");
    write_includes(bound, text);
    hk_text_append(text, "namespace hk::pointwise {\n");
    for (int32_t i = 0; i < formula->node_count; i++)
        if (is_live_node(bound, i)) write_node(bound, i, text);
    hk_text_append(text, "}\ntemplate <");
    for (int32_t i = 0; i < bound->output_count; i++)
        hk_text_appendf(text, "%sclass Out%d", i ? ", " : "", i);
    hk_text_append(text, ">\n__device__ __forceinline__ void hk_apply(const hk_scalars &scalars");
    for (hk_fusion_value value = 0; value < formula->input_count; value++)
        if (bound->dtypes[value])
            hk_text_appendf(text, ", %s v%d", hk_device_type_name(bound->dtypes[value]), value);
    for (int32_t i = 0; i < bound->output_count; i++) hk_text_appendf(text, ", Out%d &out%d", i, i);
    hk_text_append(text, bound->checks_exponent ? ", void *flag) {\n" : ") {\n");
    for (int32_t i = 0; i < formula->node_count; i++)
        if (is_live_node(bound, i)) write_call(bound, i, text);
    for (int32_t i = 0; i < bound->output_count; i++)
        hk_text_appendf(text, "    out%d = hk::convert<Out%d>(v%d);\n", i, i, bound->outputs[i]);
    hk_text_append(text, "}\n");
}
