/* The loop of a fit, and hk_logistic_regression, which runs it over one shard. */
#include "ml/logistic/shard.h"

#include "base/ranges.h"

static hk_status evaluate_and_step(const hk_logistic_rows *rows, hk_logistic_solver *solver,
                                   hk_stream *stream, bool *finished) {
    hk_status status = HK_OK;
    hk_array *point = NULL, *sums = NULL;
    HK_TRY(hk_logistic_solver_point(solver, &point));
    HK_TRY(rows->evaluate(rows->context, stream, point, &sums));
    HK_TRY(hk_logistic_solver_step(solver, stream, sums, finished));
done:
    hk_array_release(point);
    hk_array_release(sums);
    return status;
}

hk_status hk_logistic_fit(const hk_logistic_rows *rows, hk_stream *stream,
                          hk_logistic_options options, hk_array **coef, hk_array **intercept,
                          hk_logistic_stats *stats) {
    hk_status status = HK_OK;
    hk_logistic_solver *solver = NULL;
    HK_REQUIRE(rows->count, HK_ERROR_VALUE, "data has no rows: give at least one");
    options.n_classes = rows->classes;
    HK_TRY(hk_logistic_solver_create(stream, rows->features, &options, &solver));
    for (bool finished = false; !finished;)
        HK_TRY(evaluate_and_step(rows, solver, stream, &finished));
    HK_TRY(hk_logistic_solver_result(solver, stream, rows->dtype, coef, intercept, stats));
done:
    hk_logistic_solver_release(solver);
    return status;
}

static hk_status evaluate_shard(void *shard, hk_stream *stream, hk_array *point, hk_array **sums) {
    return hk_logistic_shard_evaluate(shard, stream, point, sums);
}

hk_status hk_logistic_regression(hk_stream *stream, hk_array *data, hk_array *labels,
                                 const hk_logistic_options *options, hk_array **coef,
                                 hk_array **intercept, hk_logistic_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_logistic_shard *shard = NULL;
    hk_logistic_options read;
    if (coef) *coef = NULL;
    if (intercept) *intercept = NULL;
    HK_REQUIRE_ARG(coef);
    HK_REQUIRE_ARG(intercept);
    HK_TRY(hk_logistic_check_stats(stats));
    HK_TRY(hk_logistic_options_read(options, &read));
    HK_TRY(hk_logistic_shard_create(stream, data, labels, &read, &shard));
    const hk_logistic_rows rows = {evaluate_shard,  shard,          shard->rows,
                                   shard->features, shard->classes, hk_dtype_of(shard->data)};
    HK_TRY(hk_logistic_fit(&rows, stream, read, coef, intercept, stats));
done:
    hk_logistic_shard_release(shard);
    return status;
}
