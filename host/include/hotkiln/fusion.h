/* Several pointwise operators as one kernel, with the results that they give one by one.
 *
 * Build a fusion from one thread. Its first run ends the building, and from then on any thread may
 * run it. Dtypes and shapes come with each run, and so do the errors that depend on them. */
#ifndef HOTKILN_FUSION_H
#define HOTKILN_FUSION_H

#include <hotkiln/elementwise.h>
#include <hotkiln/pointwise.h>
#include <hotkiln/reduce.h>

/* Of inputs and outputs, HK_MAX_OPERANDS may be arrays. Scalars may be used in 128 places. */
#define HK_MAX_FUSED_INPUTS 128
#define HK_MAX_FUSED_NODES 512

typedef struct hk_fusion hk_fusion;

/* The inputs are the values from 0 to input_count - 1. Each call below adds a node's value. */
typedef int32_t hk_fusion_value;

HK_API hk_status hk_fusion_create(size_t input_count, hk_fusion **fusion);
HK_API hk_fusion *hk_fusion_retain(hk_fusion *fusion);
HK_API void hk_fusion_release(hk_fusion *fusion);

HK_API hk_status hk_fusion_constant(hk_fusion *fusion, const hk_operand *scalar,
                                    hk_fusion_value *value);

HK_API hk_status hk_fusion_pointwise(hk_fusion *fusion, const hk_operator *op,
                                     const hk_fusion_value *operands, size_t operand_count,
                                     hk_fusion_value *value);

HK_API hk_status hk_fusion_astype(hk_fusion *fusion, hk_fusion_value source, hk_dtype dtype,
                                  hk_fusion_value *value);

/* What `target` would hold as the `out` of `source`: a cast of the same kind to its dtype. */
HK_API hk_status hk_fusion_store(hk_fusion *fusion, hk_fusion_value source, hk_fusion_value target,
                                 hk_fusion_value *value);

/* Computes `outputs`, which are nodes other than constants. `outs` and `results` have an entry for
 * each, as for hk_pointwise, and `outs` may be NULL. Outputs of different shapes take a kernel for
 * each shape. */
HK_API hk_status hk_fusion_run(hk_stream *stream, hk_fusion *fusion, const hk_operand *inputs,
                               size_t input_count, const hk_fusion_value *outputs,
                               size_t output_count, hk_array *const *outs, hk_array **results);

/* hk_reduce of the node `terms`, which is computed as it is read. */
HK_API hk_status hk_fusion_reduce(hk_stream *stream, hk_fusion *fusion, const hk_operand *inputs,
                                  size_t input_count, hk_fusion_value terms, hk_reduce_op op,
                                  const int32_t *axes, int32_t axis_count, bool keepdims,
                                  hk_dtype dtype, hk_array **result);

#endif
