/* hk_dataset_logistic_predict: hk_logistic_predict, a chunk at a time. */
#include <inttypes.h>
#include <stdlib.h>

#include "array/view.h"
#include "base/ranges.h"
#include "ml/common/operands.h"
#include "ml/dataset/pass.h"
#include "ml/logistic/large/protocol.h"
#include "ml/logistic/options.h"

enum { COEF, INTERCEPT, MODEL_ARRAYS };

typedef struct prediction {
    const hk_array_info *model[MODEL_ARRAYS];
    void *values[MODEL_ARRAYS];
    hk_logistic_output output;
    void *result;
} prediction;

static hk_status predict(hk_tour *tour, const void *context, hk_message **reply) {
    hk_status status = HK_OK;
    const prediction *job = context;
    hk_array *model[MODEL_ARRAYS] = {0};
    *reply = NULL;
    for (int i = 0; i < MODEL_ARRAYS; i++)
        HK_TRY(hk_array_from_host(tour->stream, job->values[i], job->model[i]->dtype,
                                  job->model[i]->ndim, job->model[i]->shape, NULL, &model[i]));
    while (hk_tour_advance(tour, &status)) {
        hk_array *part = NULL;
        HK_TRY(hk_logistic_predict(tour->stream, tour->chunk->arrays[HK_DATA], model[COEF],
                                   model[INTERCEPT], job->output, &part));
        status = hk_tour_deliver(tour, part, job->result);
        hk_array_release(part);
        HK_TRY(status);
    }
done:
    for (int i = 0; i < MODEL_ARRAYS; i++) hk_array_release(model[i]);
    return status;
}

/* Predicting no rows checks the model, and shows the form of the result. */
static hk_status measure_result(const hk_table *data, hk_stream *stream, hk_array *coef,
                                hk_array *intercept, hk_logistic_output output, int64_t *row_size) {
    hk_status status = HK_OK;
    hk_array *none = NULL, *result = NULL;
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, data->dtype, 2,
                          (const int64_t[]){0, data->width}, &none));
    HK_TRY(hk_logistic_predict(stream, none, coef, intercept, output, &result));
    const hk_array_info *info = hk_array_get_info(result);
    *row_size = (int64_t)hk_byte_count(info->dtype, info->ndim == 2 ? info->shape[1] : 1);
done:
    hk_array_release(none);
    hk_array_release(result);
    return status;
}

hk_status hk_dataset_logistic_predict(hk_dataset *dataset, hk_stream *stream, hk_array *coef,
                                      hk_array *intercept, hk_logistic_output output, uint64_t size,
                                      void *result) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    prediction job = {.output = output, .result = result};
    hk_array *const model[] = {coef, intercept};
    hk_message *no_reply = NULL;
    int64_t row_size = 0;
    HK_TRY(hk_dataset_check(dataset));
    const hk_table *data = &dataset->formats[HK_DATA];
    HK_TRY(measure_result(data, stream, coef, intercept, output, &row_size));
    HK_REQUIRE((result ? size : 0) / (uint64_t)row_size >= (uint64_t)dataset->rows, HK_ERROR_VALUE,
               "`result` needs room for %" PRId64 " rows of %" PRId64 " bytes", dataset->rows,
               row_size);
    for (int i = 0; i < MODEL_ARRAYS; i++) {
        job.model[i] = hk_array_get_info(model[i]);
        const uint64_t bytes = hk_byte_count(job.model[i]->dtype, job.model[i]->size);
        job.values[i] = malloc(bytes);
        HK_REQUIRE_MEMORY(job.values[i]);
        HK_TRY(hk_array_to_host(stream, model[i], bytes, job.values[i]));
    }
    const hk_dtype dtype = hk_ml_real_dtype(data->dtype) == HK_FLOAT64
                               ? HK_FLOAT64
                               : hk_ml_real_dtype(job.model[COEF]->dtype);
    hk_dataset_pass pass = {.needs =
                                hk_logistic_needs(dataset, dtype, job.model[COEF]->shape[0], true),
                            .work = predict,
                            .context = &job};
    pass.needs.each_row += row_size;
    HK_TRY(hk_dataset_run(dataset, &pass, &no_reply));
done:
    for (int i = 0; i < MODEL_ARRAYS; i++) free(job.values[i]);
    return status;
}
