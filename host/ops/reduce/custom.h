/* What hk_reduction and hk_scan share: a user's texts, and one call of them. */
#ifndef HK_OPS_REDUCE_CUSTOM_H
#define HK_OPS_REDUCE_CUSTOM_H

#include <hotkiln/reduction.h>

#include "array/operand.h"
#include "base/alloc.h"
#include "ops/common/declarations.h"
#include "ops/reduce/engines.h"

enum { HK_TEXT_PREAMBLE, HK_TEXT_MAP, HK_TEXT_COMBINE, HK_TEXT_IDENTITY, HK_TEXT_FINISH, HK_TEXTS };

typedef struct hk_custom {
    hk_refcount references;
    hk_arena strings;
    hk_kernel_cache cache;
    hk_declarations declared; /* the inputs, then the output */
    hk_declarations fields;   /* of the state; none if it is of the output's type */
    hk_header texts[HK_TEXTS];
    const char *name;
    bool has_identity;
} hk_custom;

/* `custom` is zeroed. Free it with hk_custom_free even if this fails. */
hk_status hk_custom_init(hk_custom *custom, const char *inputs, const char *output, const char *map,
                         const char *combine, const char *identity,
                         const hk_reduction_options *options);
void hk_custom_free(hk_custom *custom);

/* Its terms point into it, so it stays where it is. */
typedef struct hk_custom_call {
    const hk_custom *custom;
    struct {
        hk_dtype dtypes[HK_MAX_OPERANDS]; /* as declared */
        uint32_t scalars;                 /* a bit for each input that is one */
    } key;
    hk_element scalars[HK_MAX_OPERANDS]; /* `n` comes first */
    const hk_array *arrays[HK_MAX_OPERANDS];
    const hk_array *whole_arrays[HK_MAX_OPERANDS];
    hk_terms terms;
    hk_rule rule;
} hk_custom_call;

hk_status hk_custom_bind(hk_custom *custom, const hk_stream *stream, const hk_operand *inputs,
                         size_t input_count, int64_t size, hk_array *out, hk_custom_call *call);

/* The working dtype of one of the state's fields, or of the state if it has none. */
hk_dtype hk_custom_field_dtype(const hk_custom_call *call, size_t field);

/* An hk_source_generator's `write`, for an hk_custom_call. */
void hk_custom_write(const void *context, hk_text *text);

#endif
