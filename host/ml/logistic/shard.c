/* Making a shard: its rows are checked and converted once. */
#include "ml/logistic/shard.h"

#include <stdlib.h>

#include "array/view.h"
#include "ml/common/numbering.h"
#include "ml/common/operands.h"

/* `*kept` stays NULL if `given` is. */
static hk_status keep_column(hk_stream *stream, hk_array *given, const char *role, int64_t rows,
                             hk_array **kept) {
    if (!given) return HK_OK;
    hk_status status = hk_logistic_check_shape(stream, given, role, 1, &rows);
    return status == HK_OK ? hk_array_astype(stream, given, HK_FLOAT64, false, kept) : status;
}

static hk_status refuse_label(hk_stream *stream, const hk_array *labels, unsigned row,
                              int64_t classes) {
    const hk_array_info *info = hk_array_get_info(labels);
    double label = 0;
    hk_status status = hk_buffer_download(
        stream, info->buffer, hk_offset_of(info) + row * sizeof label, sizeof label, &label);
    if (status != HK_OK) return status;
    return hk_fail(
        HK_ERROR_VALUE,
        "the label of row %lld is %.15g, but must be a whole number from 0 to %d: number "
        "the classes from 0",
        hk_ml_row_number(row), label, (int)classes - 1);
}

static hk_status take_census(hk_logistic_shard *shard, hk_stream *stream, const hk_array *labels,
                             const hk_array *weights, logistic_census *census) {
    hk_status status = HK_OK;
    hk_buffer *report = NULL;
    const int64_t classes = shard->classes ? shard->classes : HK_LOGISTIC_MOST_CLASSES;
    HK_TRY(hk_ml_allocate_zeroed(stream, sizeof *census, &report));
    HK_TRY(hk_ml_allocate(stream, shard->rows, sizeof(int32_t), &shard->labels));
    HK_TRY(hk_builtin_launch(
        stream, &hk_logistic_census_family, (hk_variant){{hk_dtype_of(shard->data)}},
        hk_logistic_over(stream, shard->rows * shard->features / 8),
        HK_ARGS(hk_arg_int(shard->rows), hk_arg_int(shard->features), hk_arg_int(classes),
                hk_arg_array(shard->data), hk_arg_array(labels), hk_optional(weights),
                hk_untyped(shard->labels), hk_untyped(report))));
    HK_TRY(hk_buffer_download(stream, report, 0, sizeof *census, census));
    HK_REQUIRE(!census->bad_row, HK_ERROR_VALUE,
               "row %lld of data holds NaN, infinity or a magnitude above 1e150: drop the row or "
               "replace the value",
               hk_ml_row_number(~census->bad_row));
    if (census->bad_label) HK_TRY(refuse_label(stream, labels, ~census->bad_label, classes));
    HK_REQUIRE(!census->bad_weight, HK_ERROR_VALUE,
               "the weight of row %lld is negative, NaN or above 1e100: give one in that range",
               hk_ml_row_number(~census->bad_weight));
done:
    hk_buffer_release(report);
    return status;
}

hk_status hk_logistic_shard_create(hk_stream *stream, hk_array *data, hk_array *labels,
                                   const hk_logistic_options *options, hk_logistic_shard **shard) {
    hk_status status = HK_OK;
    hk_logistic_shard *made = NULL;
    hk_array *wide_labels = NULL, *weights = NULL;
    hk_logistic_options read;
    logistic_census census = {0};
    HK_REQUIRE_ARG(shard);
    *shard = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(data);
    HK_REQUIRE_ARG(labels);
    HK_TRY(hk_logistic_options_read(options, &read));
    const hk_array_info *info = hk_array_get_info(data);
    HK_TRY(hk_ml_check_matrix(stream, info, "data"));

    made = calloc(1, sizeof *made);
    HK_REQUIRE_MEMORY(made);
    hk_refcount_init(&made->references);
    made->rows = info->shape[0];
    made->features = info->shape[1];
    made->classes = read.n_classes;
    HK_TRY(keep_column(stream, labels, "labels", made->rows, &wide_labels));
    HK_TRY(keep_column(stream, read.weights, "weights", made->rows, &weights));
    HK_TRY(hk_array_astype(stream, data, hk_ml_real_dtype(info->dtype), false, &made->data));
    HK_TRY(take_census(made, stream, wide_labels, weights, &census));
    if (!made->classes) made->classes = hk_max(2, (int64_t)census.largest_label + 1);
    HK_TRY(hk_logistic_check_model(made->classes, made->features));
    HK_TRY(hk_logistic_weigh(made, stream, weights, census.largest_weight, &read));
    *shard = made;
    made = NULL;
done:
    hk_array_release(wide_labels);
    hk_array_release(weights);
    hk_logistic_shard_release(made);
    return status;
}

hk_logistic_shard *hk_logistic_shard_retain(hk_logistic_shard *shard) {
    if (shard) hk_refcount_retain(&shard->references);
    return shard;
}

void hk_logistic_shard_release(hk_logistic_shard *shard) {
    if (!shard || !hk_refcount_release(&shard->references)) return;
    hk_array_release(shard->data);
    hk_buffer_release(shard->labels);
    hk_buffer_release(shard->weights);
    free(shard);
}
