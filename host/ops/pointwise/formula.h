/* Operators applied to inputs and to one another's results, as one body of a sweep. A lone
 * pointwise operator is a formula of one node. */
#ifndef HK_OPS_POINTWISE_FORMULA_H
#define HK_OPS_POINTWISE_FORMULA_H

#include <hotkiln/fusion.h>

#include "ops/pointwise/typing.h"
#include "sweep/sweep.h"

typedef enum hk_node_kind {
    HK_NODE_OPERATOR,
    HK_NODE_CONSTANT,
    HK_NODE_CAST, /* of its argument to `dtype` */
    HK_NODE_STORE /* of its first argument in its second: a cast of the same kind to that's dtype */
} hk_node_kind;

/* Values are numbered: first the inputs, then the nodes. Arguments are earlier values. */
typedef struct hk_node {
    hk_node_kind kind;
    int32_t argument_count;
    hk_fusion_value arguments[HK_MAX_ARITY];
    hk_dtype dtype;
    const hk_operator *op;
    hk_operand constant;
} hk_node;

typedef struct hk_formula {
    const char *name;
    int32_t input_count;
    int32_t node_count;
    const hk_node *nodes;
} hk_formula;

enum { HK_MAX_VALUES = HK_MAX_FUSED_INPUTS + HK_MAX_FUSED_NODES, HK_NO_SCALAR = -1 };

/* Floats to these scalar powers round once, as in NumPy, and need none of pow's code. */
typedef enum hk_shortcut { HK_NO_SHORTCUT, HK_SQUARE, HK_ROOT, HK_INVERSE } hk_shortcut;

/* Two bits for each scalar. They change the source, so they are a part of its key. */
typedef struct hk_shortcuts {
    uint8_t bits[HK_MAX_SCALARS / 4];
} hk_shortcuts;

/* A formula for one call's inputs, and the outputs that are wanted of it. Each use of a scalar is
 * converted on the host, so only arrays and what is computed from them are values of the kernel. */
typedef struct hk_bound_formula {
    const hk_formula *formula;
    const hk_operand *inputs;
    const hk_fusion_value *outputs;
    int32_t output_count;
    int32_t array_count;  /* the sweep's first operands: the inputs that are live arrays */
    bool checks_exponent; /* after the outputs, the body takes an int to set for a negative one */
    bool is_live[HK_MAX_VALUES];
    uint8_t dtypes[HK_MAX_VALUES];
    struct hk_step {
        hk_typing typing;
        int16_t scalars[HK_MAX_ARITY]; /* for each argument, its place in the sweep's */
        bool checks_exponent;
        uint8_t shortcut;
    } steps[HK_MAX_FUSED_NODES];
    hk_shortcuts shortcuts;
    hk_sweep sweep;
} hk_bound_formula;

/* The outputs are nodes other than constants. The sweep gets the shape, inputs and scalars. */
hk_status hk_formula_bind(const hk_formula *formula, const hk_stream *stream,
                          const hk_operand *inputs, const hk_fusion_value *outputs,
                          int32_t output_count, hk_bound_formula *bound);

/* Defines hk_apply, with a template parameter for each output's dtype. */
void hk_formula_write(const void *bound, hk_text *text);

hk_body_length hk_formula_length(const hk_bound_formula *bound);

/* `body` needs only its cache and key. `outs`, or any entry, may be NULL. After a failure the
 * caller still releases `results`, which start as NULL. */
hk_status hk_formula_run(hk_stream *stream, hk_bound_formula *bound, hk_sweep_body *body,
                         hk_array *const *outs, hk_array **results);

#endif
