#include <hotkiln/fusion.h>
#include <stdlib.h>
#include <string.h>

#include "array/kinds.h"
#include "base/alloc.h"
#include "ops/common/output.h"
#include "ops/pointwise/formula.h"
#include "ops/reduce/terms.h"

struct hk_fusion {
    hk_refcount references;
    hk_formula formula;
    hk_node *nodes;
    size_t capacity;
    atomic_bool has_run;
    hk_kernel_cache kernels;
    hk_kernel_cache reductions;
};

hk_status hk_fusion_create(size_t input_count, hk_fusion **fusion) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(fusion);
    *fusion = NULL;
    HK_REQUIRE(input_count <= HK_MAX_FUSED_INPUTS, HK_ERROR_VALUE,
               "a fused kernel may have %d inputs, arrays and scalars together: split the work",
               HK_MAX_FUSED_INPUTS);
    *fusion = malloc(sizeof **fusion);
    HK_REQUIRE_MEMORY(*fusion);
    **fusion = (hk_fusion){.references = 1,
                           .formula = {.name = "fused", .input_count = (int32_t)input_count},
                           .kernels = HK_KERNEL_CACHE,
                           .reductions = HK_KERNEL_CACHE};
done:
    return status;
}

hk_fusion *hk_fusion_retain(hk_fusion *fusion) {
    if (fusion) hk_refcount_retain(&fusion->references);
    return fusion;
}

void hk_fusion_release(hk_fusion *fusion) {
    if (!fusion || !hk_refcount_release(&fusion->references)) return;
    hk_kernel_cache_free(&fusion->kernels);
    hk_kernel_cache_free(&fusion->reductions);
    free(fusion->nodes);
    free(fusion);
}

static hk_fusion_value value_count(const hk_fusion *fusion) {
    return fusion->formula.input_count + fusion->formula.node_count;
}

static hk_status add_node(hk_fusion *fusion, const hk_node *node, hk_fusion_value *value) {
    hk_status status = HK_OK;
    HK_REQUIRE(fusion && value, HK_ERROR_VALUE, "the fusion, or the place for its value, is NULL");
    HK_REQUIRE(!atomic_load(&fusion->has_run), HK_ERROR_VALUE,
               "a fusion cannot grow once it has run: build another");
    HK_REQUIRE(fusion->formula.node_count < HK_MAX_FUSED_NODES, HK_ERROR_VALUE,
               "a fused kernel may have %d operations: split the work", HK_MAX_FUSED_NODES);
    for (int32_t i = 0; i < node->argument_count; i++)
        HK_REQUIRE(node->arguments[i] >= 0 && node->arguments[i] < value_count(fusion),
                   HK_ERROR_VALUE, "%d is no value of this fusion", node->arguments[i]);
    HK_TRY(hk_reserve(&fusion->nodes, &fusion->capacity, (size_t)fusion->formula.node_count + 1,
                      sizeof *node));
    *value = value_count(fusion);
    fusion->nodes[fusion->formula.node_count++] = *node;
    fusion->formula.nodes = fusion->nodes;
done:
    return status;
}

hk_status hk_fusion_constant(hk_fusion *fusion, const hk_operand *scalar, hk_fusion_value *value) {
    if (!scalar || !hk_is_scalar(scalar) || !hk_is_number(hk_operand_dtype(scalar)))
        return hk_fail(HK_ERROR_VALUE, "a constant must be a scalar: make an array an input");
    return add_node(fusion, &(hk_node){.kind = HK_NODE_CONSTANT, .constant = *scalar}, value);
}

hk_status hk_fusion_pointwise(hk_fusion *fusion, const hk_operator *op,
                              const hk_fusion_value *operands, size_t operand_count,
                              hk_fusion_value *value) {
    hk_status status = hk_check_arity(op, operands, operand_count);
    if (status != HK_OK) return status;
    hk_node node = {.op = op, .argument_count = (int32_t)operand_count};
    memcpy(node.arguments, operands, operand_count * sizeof *operands);
    return add_node(fusion, &node, value);
}

hk_status hk_fusion_astype(hk_fusion *fusion, hk_fusion_value source, hk_dtype dtype,
                           hk_fusion_value *value) {
    if (!hk_is_number(dtype)) return hk_fail(HK_ERROR_TYPE, "%d is no dtype of numbers", dtype);
    const hk_node node = {
        .kind = HK_NODE_CAST, .argument_count = 1, .arguments = {source}, .dtype = dtype};
    return add_node(fusion, &node, value);
}

hk_status hk_fusion_store(hk_fusion *fusion, hk_fusion_value source, hk_fusion_value target,
                          hk_fusion_value *value) {
    const hk_node node = {
        .kind = HK_NODE_STORE, .argument_count = 2, .arguments = {source, target}};
    return add_node(fusion, &node, value);
}

static hk_status start_run(const hk_stream *stream, hk_fusion *fusion, const hk_operand *inputs,
                           size_t input_count, const hk_fusion_value *outputs,
                           size_t output_count) {
    hk_status status = HK_OK;
    HK_REQUIRE(stream && fusion && (inputs || !input_count) && outputs, HK_ERROR_VALUE,
               "the stream, the fusion, its inputs or its outputs are NULL");
    const hk_formula *formula = &fusion->formula;
    HK_REQUIRE(input_count == (size_t)formula->input_count, HK_ERROR_TYPE,
               "the fusion takes %d inputs, and was given %zu", formula->input_count, input_count);
    HK_REQUIRE(output_count >= 1 && output_count <= HK_MAX_OPERANDS, HK_ERROR_VALUE,
               "a fused kernel has 1 to %d outputs, not %zu", HK_MAX_OPERANDS, output_count);
    for (size_t i = 0; i < output_count; i++)
        HK_REQUIRE(outputs[i] >= formula->input_count && outputs[i] < value_count(fusion) &&
                       formula->nodes[outputs[i] - formula->input_count].kind != HK_NODE_CONSTANT,
                   HK_ERROR_VALUE, "the output %d is no value that this fusion computes",
                   outputs[i]);
    atomic_store(&fusion->has_run, true);
done:
    return status;
}

/* With the scalars' dtypes, it tells apart the sources of one fusion. */
typedef struct fusion_key {
    uint16_t output_count;
    uint16_t outputs[HK_MAX_OPERANDS];
    uint8_t input_dtypes[HK_MAX_FUSED_INPUTS];
    hk_shortcuts shortcuts;
} fusion_key;

_Static_assert(sizeof(fusion_key) <= HK_MAX_BODY_KEY, "the key must fit in a sweep's");

static fusion_key key_of(const hk_bound_formula *bound) {
    fusion_key key = {.output_count = (uint16_t)bound->output_count, .shortcuts = bound->shortcuts};
    for (int32_t i = 0; i < bound->output_count; i++) key.outputs[i] = (uint16_t)bound->outputs[i];
    memcpy(key.input_dtypes, bound->dtypes, (size_t)bound->formula->input_count);
    return key;
}

typedef struct fused_call {
    hk_stream *stream;
    hk_fusion *fusion;
    const hk_operand *inputs;
    const hk_fusion_value *outputs;
    int32_t output_count;
    hk_array *const *outs;
    hk_array **results;
} fused_call;

/* Runs the outputs that have a bit in `chosen` as one kernel. */
static hk_status run_outputs(const fused_call *call, uint32_t chosen) {
    hk_status status = HK_OK;
    hk_bound_formula bound;
    hk_fusion_value outputs[HK_MAX_OPERANDS];
    hk_array *outs[HK_MAX_OPERANDS];
    hk_array *results[HK_MAX_OPERANDS] = {0};
    int32_t count = 0;
    for (int32_t i = 0; i < call->output_count; i++) {
        if (!(chosen >> i & 1)) continue;
        outputs[count] = call->outputs[i];
        outs[count++] = call->outs ? call->outs[i] : NULL;
    }
    HK_TRY(hk_formula_bind(&call->fusion->formula, call->stream, call->inputs, outputs, count,
                           &bound));
    const fusion_key key = key_of(&bound);
    hk_sweep_body body = {.cache = &call->fusion->kernels, .key = &key, .key_size = sizeof key};
    status = hk_formula_run(call->stream, &bound, &body, outs, results);
    for (int32_t i = 0, next = 0; i < call->output_count; i++)
        if (chosen >> i & 1) call->results[i] = results[next++];
done:
    return status;
}

static hk_status find_shape(const fused_call *call, int32_t output, hk_shape *shape) {
    hk_bound_formula bound;
    hk_status status = hk_formula_bind(&call->fusion->formula, call->stream, call->inputs,
                                       &call->outputs[output], 1, &bound);
    if (status != HK_OK) return status;
    *shape = bound.sweep.shape;
    return hk_broadcast_with_out(shape, call->outs ? call->outs[output] : NULL);
}

static bool are_equal(const hk_shape *a, const hk_shape *b) {
    return hk_has_shape(&(hk_array_info){.ndim = a->ndim, .shape = a->extents}, b);
}

static hk_status run_by_shape(const fused_call *call) {
    hk_status status = HK_OK;
    hk_shape shapes[HK_MAX_OPERANDS];
    uint32_t groups[HK_MAX_OPERANDS] = {0}; /* under the first output of each shape */
    uint32_t written_groups = 0;
    for (int32_t i = 0; i < call->output_count; i++) {
        HK_TRY(find_shape(call, i, &shapes[i]));
        int32_t first = 0;
        while (!are_equal(&shapes[first], &shapes[i])) first++;
        groups[first] |= 1U << i;
        if (call->outs && call->outs[i]) written_groups |= 1U << first;
    }
    /* An out may be an input too, so the kernel that writes it has to be the last. */
    HK_REQUIRE(!(written_groups & (written_groups - 1)), HK_ERROR_VALUE,
               "the arrays that a fused function writes to must have one shape: split the work");
    for (uint32_t writes = 0; writes <= 1; writes++)
        for (int32_t i = 0; i < call->output_count; i++)
            if (groups[i] && (written_groups >> i & 1) == writes)
                HK_TRY(run_outputs(call, groups[i]));
done:
    return status;
}

hk_status hk_fusion_run(hk_stream *stream, hk_fusion *fusion, const hk_operand *inputs,
                        size_t input_count, const hk_fusion_value *outputs, size_t output_count,
                        hk_array *const *outs, hk_array **results) {
    hk_status status = HK_OK;
    hk_array *written[HK_MAX_OPERANDS] = {0};
    HK_REQUIRE_ARG(results);
    HK_TRY(start_run(stream, fusion, inputs, input_count, outputs, output_count));
    const fused_call call = {stream, fusion, inputs, outputs, (int32_t)output_count, outs, written};
    HK_TRY(output_count == 1 ? run_outputs(&call, 1) : run_by_shape(&call));
done:
    hk_hand_over(status, written, output_count <= HK_MAX_OPERANDS ? output_count : 0, results);
    return status;
}

static void write_term(const void *context, hk_text *text) {
    const hk_bound_formula *bound = context;
    hk_scalars_write_struct(&bound->sweep.scalars, text);
    hk_formula_write(bound, text);
    hk_text_appendf(
        text,
        "namespace hk_terms {\nusing Scalars = hk_scalars;\ntemplate <class... Inputs>\n"
        "__device__ auto term(const Scalars &scalars, hk::i64, Inputs... inputs) {\n"
        "    %s value;\n    hk_apply(scalars, inputs..., value);\n    return value;\n}\n}\n",
        hk_device_type_name(bound->dtypes[bound->outputs[0]]));
}

static hk_status reduce_in_one_pass(hk_stream *stream, hk_fusion *fusion,
                                    const hk_bound_formula *bound, const hk_reduce_request *request,
                                    hk_array **result) {
    const hk_array *arrays[HK_MAX_OPERANDS];
    const hk_scalars *scalars = &bound->sweep.scalars;
    size_t count = 0;
    for (hk_fusion_value value = 0; value < fusion->formula.input_count; value++)
        if (bound->dtypes[value]) arrays[count++] = bound->inputs[value].array;
    struct {
        uint16_t output;
        uint8_t dtypes[HK_MAX_FUSED_INPUTS];
        hk_shortcuts shortcuts;
    } key = {.output = (uint16_t)bound->outputs[0], .shortcuts = bound->shortcuts};
    _Static_assert(HK_MAX_SCALARS <= HK_MAX_FUSED_INPUTS, "each scalar needs a byte");
    /* An input is a byte's low half, and a scalar its high half. */
    for (hk_fusion_value value = 0; value < fusion->formula.input_count; value++)
        key.dtypes[value] = bound->dtypes[value];
    for (size_t i = 0; i < scalars->count; i++) key.dtypes[i] |= (uint8_t)(scalars->dtypes[i] << 4);
    const hk_terms terms = {
        .inputs = arrays,
        .input_count = count,
        .shape = bound->sweep.shape,
        .dtype = bound->dtypes[bound->outputs[0]],
        .source = {.write = write_term, .context = bound, .rounds_products = true},
        .cache = &fusion->reductions,
        .key = &key,
        .key_size = sizeof key,
        .scalars = scalars->bytes,
        .scalars_size = hk_scalars_size(scalars)};
    return hk_reduce_terms(stream, &terms, request, NULL, result);
}

hk_status hk_fusion_reduce(hk_stream *stream, hk_fusion *fusion, const hk_operand *inputs,
                           size_t input_count, hk_fusion_value terms, hk_reduce_op op,
                           const int32_t *axes, int32_t axis_count, bool keepdims, hk_dtype dtype,
                           hk_array **result) {
    hk_status status = HK_OK;
    hk_array *stored = NULL;
    hk_bound_formula bound;
    const hk_reduce_request request = {op, axes, axis_count, keepdims, dtype};
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_TRY(start_run(stream, fusion, inputs, input_count, &terms, 1));
    HK_TRY(hk_formula_bind(&fusion->formula, stream, inputs, &terms, 1, &bound));
    if (bound.array_count && !bound.checks_exponent)
        return reduce_in_one_pass(stream, fusion, &bound, &request, result);
    HK_TRY(hk_fusion_run(stream, fusion, inputs, input_count, &terms, 1, NULL, &stored));
    HK_TRY(hk_reduce(stream, op, stored, axes, axis_count, keepdims, dtype, NULL, result));
done:
    hk_array_release(stored);
    return status;
}
