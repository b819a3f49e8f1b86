/* A shard's loss and gradient: in one fused pass, or else by two matrix products. */
#include <hotkiln/linalg.h>
#include <hotkiln/reduce.h>
#include <hotkiln/views.h>

#include "array/checks.h"
#include "ml/logistic/shard.h"

enum { MOST_GROUPS = 16 };

typedef struct evaluation {
    const hk_logistic_shard *shard;
    hk_stream *stream;
    hk_dtype dtype;
    int64_t outputs;
    hk_array *point; /* contiguous float64 */
    hk_array *sums;
} evaluation;

static hk_status add_parts(const evaluation *job, logistic_parts parts, hk_arg slopes,
                           hk_arg offsets, hk_buffer *losses) {
    parts.scale = job->shard->scale;
    parts.weight = job->shard->weight;
    parts.outputs = (unsigned)job->outputs;
    parts.features = (unsigned)job->shard->features;
    parts.groups = 1;
    while (parts.groups < MOST_GROUPS && 2 * parts.groups < parts.gradients) parts.groups *= 2;
    const int64_t parameters = hk_array_get_info(job->point)->size;
    const hk_geometry geometry = {hk_ceil_div(parameters, LOGISTIC_THREADS / parts.groups) + 1,
                                  LOGISTIC_THREADS, 0};
    return hk_builtin_launch(
        job->stream, &hk_logistic_add_parts_family, (hk_variant){{job->dtype}}, geometry,
        HK_ARGS(HK_BY_VALUE(parts), slopes, offsets, hk_untyped(losses), hk_arg_array(job->sums)));
}

static hk_status evaluate_fused(const evaluation *job, hk_logistic_plan plan) {
    hk_status status = HK_OK;
    const hk_logistic_shard *shard = job->shard;
    hk_buffer *slopes = NULL, *offsets = NULL, *losses = NULL;
    const size_t element = hk_dtype_size(job->dtype);
    int64_t concurrent = 0;
    HK_TRY(hk_ml_concurrent_blocks(job->stream, &hk_logistic_fused_family, plan.variant,
                                   plan.geometry, &concurrent));
    const int64_t blocks = hk_min(plan.geometry.blocks, hk_round_up(plan.least_blocks, concurrent));
    plan.geometry.blocks = blocks;
    HK_TRY(hk_ml_allocate(job->stream, blocks * job->outputs * shard->features, element, &slopes));
    HK_TRY(hk_ml_allocate(job->stream, blocks * job->outputs, element, &offsets));
    HK_TRY(hk_ml_allocate(job->stream, blocks, sizeof(double), &losses));
    HK_TRY(hk_builtin_launch(job->stream, &hk_logistic_fused_family, plan.variant, plan.geometry,
                             HK_ARGS(HK_BY_VALUE(plan.tiling), hk_arg_array(shard->data),
                                     hk_untyped(shard->labels), hk_untyped(shard->weights),
                                     hk_arg_array(job->point), hk_untyped(slopes),
                                     hk_untyped(offsets), hk_untyped(losses))));
    HK_TRY(add_parts(job, (logistic_parts){.gradients = blocks, .losses = blocks},
                     hk_untyped(slopes), hk_untyped(offsets), losses));
done:
    hk_buffer_release(slopes);
    hk_buffer_release(offsets);
    hk_buffer_release(losses);
    return status;
}

static hk_status evaluate_batch(const evaluation *job, const hk_array *coef,
                                const hk_array *intercept, int64_t first, int64_t rows) {
    hk_status status = HK_OK;
    const hk_logistic_shard *shard = job->shard;
    hk_array *batch = NULL, *residuals = NULL, *by_output = NULL, *slopes = NULL, *offsets = NULL;
    hk_buffer *losses = NULL;
    const int64_t lanes = hk_logistic_plan_lanes(job->outputs);
    const hk_geometry geometry = hk_logistic_over(job->stream, rows * lanes);
    HK_TRY(hk_slice(shard->data, 0, first, first + rows, 1, &batch));
    HK_TRY(hk_logistic_products(job->stream, batch, coef, &residuals));
    HK_TRY(hk_ml_allocate(job->stream, geometry.blocks, sizeof(double), &losses));
    HK_TRY(hk_builtin_launch(
        job->stream, &hk_logistic_residuals_family, (hk_variant){{job->dtype}}, geometry,
        HK_ARGS(hk_arg_int(first), hk_arg_int(rows), hk_arg_int(job->outputs), hk_arg_int(lanes),
                hk_untyped(shard->labels), hk_untyped(shard->weights), hk_arg_array(intercept),
                hk_arg_array(residuals), hk_untyped(losses))));
    HK_TRY(hk_permute_dims(residuals, NULL, 0, &by_output));
    HK_TRY(hk_matmul(job->stream, by_output, batch, NULL, &slopes));
    HK_TRY(hk_reduce(job->stream, HK_REDUCE_SUM, residuals, (const int32_t[]){0}, 1, false, HK_VOID,
                     NULL, &offsets));
    const logistic_parts parts = {
        .gradients = 1, .losses = geometry.blocks, .accumulates = first > 0};
    HK_TRY(add_parts(job, parts, hk_arg_array(slopes), hk_arg_array(offsets), losses));
done:
    hk_array_release(batch);
    hk_array_release(residuals);
    hk_array_release(by_output);
    hk_array_release(slopes);
    hk_array_release(offsets);
    hk_buffer_release(losses);
    return status;
}

static hk_status evaluate_by_products(const evaluation *job) {
    hk_status status = HK_OK;
    hk_array *coef = NULL, *intercept = NULL;
    const int64_t rows = job->shard->rows, batch = hk_logistic_plan_batch(job->outputs);
    HK_TRY(hk_logistic_split(job->stream, job->point, job->dtype, &coef, &intercept));
    for (int64_t first = 0; first < rows; first += batch)
        HK_TRY(evaluate_batch(job, coef, intercept, first, hk_min(batch, rows - first)));
done:
    hk_array_release(coef);
    hk_array_release(intercept);
    return status;
}

hk_status hk_logistic_shard_evaluate(hk_logistic_shard *shard, hk_stream *stream, hk_array *point,
                                     hk_array **sums) {
    hk_status status = HK_OK;
    evaluation job = {.shard = shard, .stream = stream};
    HK_REQUIRE_ARG(sums);
    *sums = NULL;
    HK_REQUIRE_ARG(shard);
    HK_REQUIRE_ARG(point);
    HK_TRY(hk_require_array(stream, shard->data, "the shard"));
    job.dtype = hk_dtype_of(shard->data);
    job.outputs = hk_logistic_outputs(shard->classes);
    const int64_t shape[] = {job.outputs, shard->features + 1}, size = shape[0] * shape[1] + 2;
    HK_TRY(hk_logistic_check_shape(stream, point, "point", 2, shape));
    if (!shard->rows)
        return hk_array_full(stream, HK_MEMORY_DEVICE, HK_FLOAT64, 1, &size, NULL, sums);

    HK_TRY(hk_array_astype(stream, point, HK_FLOAT64, false, &job.point));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_FLOAT64, 1, &size, &job.sums));
    const hk_logistic_plan plan =
        hk_logistic_plan_pass(hk_properties(stream), hk_array_get_info(shard->data), job.outputs);
    HK_TRY(plan.is_fused ? evaluate_fused(&job, plan) : evaluate_by_products(&job));
    *sums = hk_array_retain(job.sums);
done:
    hk_array_release(job.point);
    hk_array_release(job.sums);
    return status;
}
