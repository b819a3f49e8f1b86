/* Making a shard: its rows are checked and packed once. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/threads.h"
#include "ml/common/numbering.h"
#include "ml/common/operands.h"
#include "ml/kmeans/kernels.h"

hk_status hk_kmeans_reserve(hk_stream *stream, int64_t count, size_t size, hk_buffer **buffer) {
    if (*buffer && hk_buffer_size(*buffer) >= (uint64_t)count * size) return HK_OK;
    hk_buffer_release(*buffer);
    return hk_ml_allocate(stream, count, size, buffer);
}

hk_status hk_kmeans_read_report(hk_stream *stream, hk_buffer *buffer, size_t partial_bytes,
                                kmeans_report *report) {
    return hk_buffer_download(stream, buffer, 0, offsetof(kmeans_report, partial) + partial_bytes,
                              report);
}

double hk_kmeans_add_partials(const kmeans_report *report, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += report->partial.sums[i];
    return sum;
}

hk_status hk_kmeans_repack(hk_kmeans_shard *shard, hk_stream *stream, int filter) {
    hk_status status = HK_OK;
    shard->problem =
        hk_kmeans_problem(hk_array_get_info(shard->data), shard->problem.metric, filter);
    hk_buffer_release(shard->packed);
    HK_TRY(hk_ml_allocate(stream, shard->problem.rows, shard->problem.pitch, &shard->packed));
    HK_TRY(hk_kmeans_launch_pack_rows(shard, stream));
done:
    return status;
}

/* `*kept` stays NULL if `given` is. */
static hk_status keep_column(hk_stream *stream, hk_array *given, const char *role, int64_t rows,
                             hk_dtype dtype, hk_array **kept) {
    hk_status status = HK_OK;
    if (!given) return HK_OK;
    const hk_array_info *info = hk_array_get_info(given);
    HK_REQUIRE(info->ndim == 1 && info->size == rows, HK_ERROR_VALUE,
               "%s must be a vector of %" PRId64 " values, one for each row, and has %" PRId64
               " in %d dimensions",
               role, rows, info->size, info->ndim);
    HK_TRY(hk_ml_check_operand(stream, info, role));
    HK_REQUIRE(dtype != HK_BOOL || info->dtype == HK_BOOL, HK_ERROR_TYPE,
               "%s must hold bool, not %s", role, hk_dtype_name(info->dtype));
    HK_TRY(hk_array_astype(stream, given, dtype, false, kept));
done:
    return status;
}

static hk_status pack(hk_kmeans_shard *shard, hk_stream *stream, hk_metric metric) {
    hk_status status = HK_OK;
    const hk_array_info *data = hk_array_get_info(shard->data);
    bool tensor = hk_kmeans_wants_tensor_cores(hk_properties(stream), data->shape[1]);
    shard->problem =
        hk_kmeans_problem(data, (int)metric, tensor ? ML_FILTER_HALF : ML_FILTER_FLOAT);
    HK_TRY(hk_ml_allocate_zeroed(stream, sizeof(kmeans_report), &shard->report));
    HK_TRY(hk_ml_allocate_zeroed(stream, sizeof(ml_frame), &shard->frame));
    HK_TRY(hk_ml_allocate(stream, data->shape[1], sizeof(double), &shard->origin));
    HK_TRY(hk_ml_allocate(stream, data->shape[0], sizeof(kmeans_row), &shard->records));
    if (metric == HK_METRIC_COSINE)
        HK_TRY(hk_ml_allocate(stream, data->shape[0], sizeof(double), &shard->multipliers));
    HK_TRY(hk_ml_launch_frame(stream, &shard->problem, shard->data, shard->mask, true,
                              shard->origin, shard->frame));
    HK_TRY(hk_kmeans_repack(shard, stream, shard->problem.filter));
done:
    return status;
}

static hk_status take_census(hk_kmeans_shard *shard, hk_stream *stream) {
    hk_status status = HK_OK;
    kmeans_counts *census = &shard->census;
    HK_TRY(hk_buffer_download(stream, shard->report, 0, sizeof *census, census));
    HK_REQUIRE(!census->bad_row, HK_ERROR_VALUE,
               "row %lld of data holds NaN, infinity or a magnitude above 1e150, so it has no "
               "distance to anything: drop the row or replace the value",
               hk_ml_row_number(~census->bad_row));
    HK_REQUIRE(!census->bad_weight, HK_ERROR_VALUE,
               "the weight of row %lld is negative, NaN or above 1e100: give one in that range",
               hk_ml_row_number(~census->bad_weight));
done:
    return status;
}

hk_status hk_kmeans_shard_create(hk_stream *stream, hk_array *data,
                                 const hk_kmeans_options *options, hk_kmeans_shard **shard) {
    hk_status status = HK_OK;
    hk_kmeans_shard *made = NULL;
    hk_kmeans_options read;
    HK_REQUIRE_ARG(shard);
    *shard = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(data);
    HK_TRY(hk_kmeans_options_read(options, &read));
    HK_TRY(hk_ml_check_matrix(stream, hk_array_get_info(data), "data"));
    int64_t rows = hk_array_get_info(data)->shape[0];

    made = calloc(1, sizeof *made);
    HK_REQUIRE_MEMORY(made);
    hk_refcount_init(&made->references);
    pthread_mutex_init(&made->lock, NULL);
    made->skips_invalid = read.skip_invalid;
    made->may_prune = read.prune;
    made->last_poll = hk_seconds();
    HK_TRY(keep_column(stream, read.weights, "weights", rows, HK_FLOAT64, &made->weights));
    HK_TRY(keep_column(stream, read.mask, "mask", rows, HK_BOOL, &made->mask));
    HK_TRY(hk_ml_convert(stream, data, &made->data));
    made->center_dtype = hk_kmeans_center_dtype(&read, hk_dtype_of(data));
    HK_TRY(pack(made, stream, read.metric));
    HK_TRY(hk_ml_allocate(stream, rows, sizeof(int32_t), &made->labels));
    HK_TRY(hk_ml_allocate(stream, rows, sizeof(float), &made->gaps));
    HK_TRY(hk_kmeans_forget_labels(made, stream));
    HK_TRY(take_census(made, stream));
    *shard = made;
    made = NULL;
done:
    hk_kmeans_shard_release(made);
    return status;
}

hk_kmeans_shard *hk_kmeans_shard_retain(hk_kmeans_shard *shard) {
    if (shard) hk_refcount_retain(&shard->references);
    return shard;
}

void hk_kmeans_shard_release(hk_kmeans_shard *shard) {
    if (!shard || !hk_refcount_release(&shard->references)) return;
    hk_buffer *const buffers[] = {shard->report,
                                  shard->origin,
                                  shard->frame,
                                  shard->packed,
                                  shard->records,
                                  shard->multipliers,
                                  shard->centres.exact,
                                  shard->centres.rounded,
                                  shard->centres.packed,
                                  shard->centres.biases,
                                  shard->centres.records,
                                  shard->labels,
                                  shard->gaps,
                                  shard->active,
                                  shard->distances,
                                  shard->still,
                                  shard->centres.movers,
                                  shard->centres.mover_biases,
                                  shard->open_rows,
                                  shard->sums,
                                  shard->summed};
    for (size_t i = 0; i < HK_COUNT(buffers); i++) hk_buffer_release(buffers[i]);
    hk_array_release(shard->data);
    hk_array_release(shard->weights);
    hk_array_release(shard->mask);
    hk_kmeans_format_free(&shard->format);
    free(shard->ranges);
    free(shard->spreads);
    pthread_mutex_destroy(&shard->lock);
    free(shard);
}
