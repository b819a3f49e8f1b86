#include "ops/reduce/terms.h"

#include <hotkiln/promotion.h>

static const char *const NAMESPACES[] = {[HK_JOIN_NONE] = "element",
                                         [HK_JOIN_DIFFERENCE] = "difference",
                                         [HK_JOIN_PRODUCT] = "product",
                                         [HK_JOIN_CONJUGATE_PRODUCT] = "conjugate_product"};

static void write_builtin(const void *name, hk_text *text) {
    hk_text_appendf(text,
                    "#include \"ops/reduce/terms.cuh\"\n"
                    "namespace hk_terms { using Scalars = hk::NoScalars; using hk::%s::term; }\n",
                    (const char *)name);
}

hk_status hk_builtin_terms(const hk_stream *stream, hk_join join, const hk_array *const *inputs,
                           hk_terms *terms) {
    static hk_kernel_cache cache = HK_KERNEL_CACHE;
    hk_status status = HK_OK;
    *terms = (hk_terms){.inputs = inputs,
                        .input_count = join == HK_JOIN_NONE ? 1 : 2,
                        .source = {.write = write_builtin, .context = NAMESPACES[join]},
                        .cache = &cache,
                        .key = (const void *)&NAMESPACES[join],
                        .key_size = sizeof NAMESPACES[join]};
    for (size_t i = 0; i < terms->input_count; i++) {
        HK_TRY(hk_require_numbers(stream, inputs[i], i ? "y" : "x"));
        const hk_array_info *info = hk_array_get_info(inputs[i]);
        HK_TRY(hk_broadcast_with(&terms->shape, info->ndim, info->shape));
        terms->dtype = i ? hk_promote_types(terms->dtype, info->dtype) : info->dtype;
    }
done:
    return status;
}
