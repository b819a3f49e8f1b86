/* Scores, probabilities and labels for new rows. */
#include <hotkiln/views.h>

#include "base/error.h"
#include "base/ranges.h"
#include "ml/common/numbering.h"
#include "ml/common/operands.h"
#include "ml/logistic/kernels.h"
#include "ml/logistic/options.h"

_Static_assert((int)HK_LOGISTIC_SCORES == LOGISTIC_SCORES &&
                   (int)HK_LOGISTIC_PROBABILITIES == LOGISTIC_PROBABILITIES &&
                   (int)HK_LOGISTIC_LOG_PROBABILITIES == LOGISTIC_LOG_PROBABILITIES &&
                   (int)HK_LOGISTIC_LABELS == LOGISTIC_LABELS,
               "the kernel numbers the outputs as the API does");

typedef struct prediction {
    hk_stream *stream;
    hk_logistic_output wanted;
    hk_dtype dtype;
    int64_t outputs;
    hk_array *coef; /* these two in `dtype` */
    hk_array *intercept;
    hk_array *result;
    hk_buffer *bad_row;
} prediction;

static hk_status predict_batch(const prediction *job, const hk_array *data, int64_t first,
                               int64_t rows) {
    hk_status status = HK_OK;
    hk_array *batch = NULL, *converted = NULL, *products = NULL;
    const int64_t lanes = hk_logistic_plan_lanes(job->outputs);
    HK_TRY(hk_slice(data, 0, first, first + rows, 1, &batch));
    HK_TRY(hk_array_astype(job->stream, batch, job->dtype, false, &converted));
    HK_TRY(hk_logistic_products(job->stream, converted, job->coef, &products));
    HK_TRY(hk_builtin_launch(job->stream, &hk_logistic_predict_family, (hk_variant){{job->dtype}},
                             hk_logistic_over(job->stream, rows * lanes),
                             HK_ARGS(hk_arg_int(first), hk_arg_int(rows), hk_arg_int(job->outputs),
                                     hk_arg_int(lanes), hk_arg_int(job->wanted),
                                     hk_arg_array(job->intercept), hk_arg_array(products),
                                     hk_arg_array(job->result), hk_untyped(job->bad_row))));
done:
    hk_array_release(batch);
    hk_array_release(converted);
    hk_array_release(products);
    return status;
}

static hk_status make_result(prediction *job, int64_t rows) {
    const bool are_labels = job->wanted == HK_LOGISTIC_LABELS;
    const bool is_vector = are_labels || (job->wanted == HK_LOGISTIC_SCORES && job->outputs == 1);
    return hk_array_empty(job->stream, HK_MEMORY_DEVICE, are_labels ? HK_INT32 : job->dtype,
                          is_vector ? 1 : 2, (const int64_t[]){rows, hk_max(2, job->outputs)},
                          &job->result);
}

static hk_status take_model(prediction *job, const hk_array_info *data, hk_array *coef,
                            hk_array *intercept) {
    hk_status status = HK_OK;
    const hk_array_info *model = hk_array_get_info(coef);
    HK_TRY(hk_ml_check_matrix(job->stream, model, "coef"));
    job->outputs = model->shape[0];
    HK_REQUIRE(job->outputs > 0, HK_ERROR_VALUE, "coef has no rows: give one for each output");
    HK_REQUIRE(model->shape[1] == data->shape[1], HK_ERROR_VALUE,
               "data has %d features, but the model has %d", (int)data->shape[1],
               (int)model->shape[1]);
    HK_TRY(hk_logistic_check_shape(job->stream, intercept, "intercept", 1, &job->outputs));
    job->dtype =
        hk_ml_real_dtype(data->dtype) == HK_FLOAT64 ? HK_FLOAT64 : hk_ml_real_dtype(model->dtype);
    HK_TRY(hk_array_astype(job->stream, coef, job->dtype, false, &job->coef));
    HK_TRY(hk_array_astype(job->stream, intercept, job->dtype, false, &job->intercept));
done:
    return status;
}

hk_status hk_logistic_predict(hk_stream *stream, hk_array *data, hk_array *coef,
                              hk_array *intercept, hk_logistic_output output, hk_array **result) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    prediction job = {.stream = stream, .wanted = output};
    unsigned bad_row = 0;
    HK_REQUIRE_ARG(result);
    *result = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(data);
    HK_REQUIRE_ARG(coef);
    HK_REQUIRE_ARG(intercept);
    HK_REQUIRE((unsigned)output <= HK_LOGISTIC_LABELS, HK_ERROR_VALUE,
               "%d is no hk_logistic_output", (int)output);
    const hk_array_info *info = hk_array_get_info(data);
    HK_TRY(hk_ml_check_matrix(stream, info, "data"));
    HK_TRY(take_model(&job, info, coef, intercept));

    const int64_t rows = info->shape[0];
    const bool is_copied = info->dtype != job.dtype || !info->contiguous;
    const int64_t batch = hk_logistic_plan_batch(job.outputs + (is_copied ? info->shape[1] : 0));
    HK_TRY(make_result(&job, rows));
    HK_TRY(hk_ml_allocate_zeroed(stream, sizeof bad_row, &job.bad_row));
    for (int64_t first = 0; first < rows; first += batch)
        HK_TRY(predict_batch(&job, data, first, hk_min(batch, rows - first)));
    HK_TRY(hk_buffer_download(stream, job.bad_row, 0, sizeof bad_row, &bad_row));
    HK_REQUIRE(!bad_row, HK_ERROR_VALUE,
               "row %lld of data has no finite score: it or the model holds NaN, infinity or too "
               "large a value",
               hk_ml_row_number(~bad_row));
    *result = hk_array_retain(job.result);
done:
    hk_array_release(job.coef);
    hk_array_release(job.intercept);
    hk_array_release(job.result);
    hk_buffer_release(job.bad_row);
    return status;
}
