#include <hotkiln/pointwise.h>

#include "ops/pointwise/formula.h"

static hk_kernel_cache kernels = HK_KERNEL_CACHE;

hk_status hk_pointwise(hk_stream *stream, const hk_operator *op, const hk_operand *operands,
                       size_t operand_count, hk_array *out, hk_array **result) {
    hk_status status = HK_OK;
    hk_array *written = NULL;
    hk_bound_formula bound;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(stream);
    HK_TRY(hk_check_arity(op, operands, operand_count));
    const int32_t count = (int32_t)operand_count;
    const hk_node node = {.op = op, .argument_count = count, .arguments = {0, 1, 2, 3, 4}};
    const hk_formula formula = {op->info.name, count, 1, &node};
    const hk_fusion_value output = count;
    HK_TRY(hk_formula_bind(&formula, stream, operands, &output, 1, &bound));

    struct {
        const hk_operator *op;
        uint8_t shortcut;
        uint8_t array_dtypes[sizeof(void *) - 1];
    } key = {op, bound.steps[0].shortcut, {0}};
    for (int32_t i = 0; i < count; i++) key.array_dtypes[i] = bound.dtypes[i];
    hk_sweep_body body = {.cache = &kernels, .key = &key, .key_size = sizeof key};
    HK_TRY(hk_formula_run(stream, &bound, &body, &out, &written));
    *result = written;
done:
    if (status != HK_OK) hk_array_release(written);
    return status;
}
