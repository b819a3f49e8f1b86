/* The public steps of a fit. Each checks its arguments, and holds the shard while it works. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/options.h"
#include "ml/common/operands.h"
#include "ml/kmeans/kernels.h"

static const int64_t MOST_TOTAL_ROWS = (int64_t)1 << 46;

/* On success the caller must call `leave`. */
static hk_status enter(hk_kmeans_shard *shard, hk_stream *stream) {
    if (!shard || !stream) return hk_fail(HK_ERROR_VALUE, "`shard` and `stream` must not be NULL");
    hk_status status = hk_ml_check_operand(stream, hk_array_get_info(shard->data), "the shard");
    if (status == HK_OK) pthread_mutex_lock(&shard->lock);
    return status;
}

static void discard(hk_array **output) {
    if (!output) return;
    hk_array_release(*output);
    *output = NULL;
}

static hk_status leave(hk_kmeans_shard *shard, hk_status status, hk_array **output) {
    pthread_mutex_unlock(&shard->lock);
    if (status != HK_OK) discard(output);
    return status;
}

static hk_status require_labels(const hk_kmeans_shard *shard) {
    if (shard->has_labels) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "the shard has no labels: call hk_kmeans_shard_assign first");
}

/* The caller frees `*values`. */
static hk_status fetch_ranges(hk_stream *stream, const hk_array *ranges, int64_t features,
                              int64_t total_rows, int32_t **values) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(ranges);
    const hk_array_info *info = hk_array_get_info(ranges);
    HK_REQUIRE(info->dtype == HK_INT32 && info->ndim == 2 && info->shape[0] == features + 1 &&
                   info->shape[1] == 2,
               HK_ERROR_VALUE,
               "ranges must be int32 of %" PRId64 " x 2, as hk_kmeans_shard_ranges gives them",
               features + 1);
    HK_REQUIRE(total_rows >= 0 && total_rows <= MOST_TOTAL_ROWS, HK_ERROR_VALUE,
               "total_rows is %" PRId64 ", but must be from 0 to 2^46", total_rows);
    *values = calloc((size_t)info->size, sizeof **values);
    HK_REQUIRE_MEMORY(*values);
    HK_TRY(hk_array_to_host(stream, ranges, (uint64_t)info->size * sizeof **values, *values));
done:
    return status;
}

hk_status hk_kmeans_shard_ranges(hk_kmeans_shard *shard, hk_stream *stream, hk_array **ranges) {
    if (ranges) *ranges = NULL;
    hk_status status = enter(shard, stream);
    if (status != HK_OK) return status;
    const int64_t shape[] = {shard->problem.features + 1, 2};
    HK_REQUIRE_ARG(ranges);
    HK_TRY(hk_kmeans_survey(shard, stream));
    HK_TRY(hk_array_from_host(stream, shard->ranges, HK_INT32, 2, shape, NULL, ranges));
done:
    return leave(shard, status, ranges);
}

hk_status hk_kmeans_shard_seed(hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                               const hk_kmeans_options *options, hk_array **centers) {
    if (centers) *centers = NULL;
    hk_status status = enter(shard, stream);
    if (status != HK_OK) return status;
    hk_kmeans_options read;
    HK_REQUIRE_ARG(centers);
    HK_TRY(hk_kmeans_options_read(options, &read));
    HK_TRY(hk_kmeans_check_k(hk_kmeans_count_rows(shard), k));
    HK_TRY(hk_kmeans_seed(shard, stream, k, &read, 0, centers));
done:
    return leave(shard, status, centers);
}

hk_status hk_kmeans_shard_assign(hk_kmeans_shard *shard, hk_stream *stream, hk_array *centers,
                                 int64_t *changed) {
    hk_status status = enter(shard, stream);
    if (status != HK_OK) return status;
    hk_array *source = NULL;
    kmeans_report report;
    HK_REQUIRE_ARG(centers);
    HK_TRY(hk_kmeans_check_centres(stream, centers, shard->problem.features, "centers"));
    HK_TRY(hk_ml_convert(stream, centers, &source));
    const hk_kmeans_job job = {.source = source, .k = hk_array_get_info(source)->shape[0]};
    HK_TRY(hk_kmeans_run(shard, stream, &job, &report));
    if (changed) *changed = report.counts.changed;
done:
    hk_array_release(source);
    return leave(shard, status, NULL);
}

hk_status hk_kmeans_shard_labels(hk_kmeans_shard *shard, hk_stream *stream, hk_array **distances,
                                 hk_array **labels, hk_kmeans_stats *stats) {
    if (labels) *labels = NULL;
    if (distances) *distances = NULL;
    hk_status status = enter(shard, stream);
    if (status != HK_OK) return status;
    hk_kmeans_stats whole = {0};
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(require_labels(shard));
    HK_TRY(hk_kmeans_outcome(shard, stream, distances, labels, stats ? &whole : NULL));
    if (stats) hk_options_write(stats, stats->struct_size, &whole, sizeof whole);
done:
    if (status != HK_OK) discard(distances);
    return leave(shard, status, labels);
}

static hk_status check_covers(hk_kmeans_shard *shard, hk_stream *stream, const int32_t *ranges,
                              int64_t total_rows) {
    hk_status status = HK_OK;
    HK_REQUIRE(total_rows >= shard->census.present, HK_ERROR_VALUE,
               "total_rows is %" PRId64 ", but this shard alone has %u", total_rows,
               shard->census.present);
    HK_TRY(hk_kmeans_survey(shard, stream));
    for (size_t i = 0; i < 2 * ((size_t)shard->problem.features + 1); i++)
        HK_REQUIRE(ranges[i] >= shard->ranges[i], HK_ERROR_VALUE,
                   "ranges do not cover this shard: merge its own into them");
done:
    return status;
}

hk_status hk_kmeans_shard_sum(hk_kmeans_shard *shard, hk_stream *stream, hk_array *ranges,
                              int64_t total_rows, hk_array **sums) {
    if (sums) *sums = NULL;
    hk_status status = enter(shard, stream);
    if (status != HK_OK) return status;
    int32_t *values = NULL;
    HK_REQUIRE_ARG(sums);
    HK_TRY(require_labels(shard));
    HK_TRY(fetch_ranges(stream, ranges, shard->problem.features, total_rows, &values));
    HK_TRY(check_covers(shard, stream, values, total_rows));
    HK_TRY(hk_kmeans_prepare_sums(shard, stream, shard->centres.k, values, total_rows));
    HK_TRY(hk_kmeans_launch_move(shard, stream, shard->labels));

    const kmeans_table *table = &shard->format.table;
    const int64_t shape[] = {table->k, table->words, shard->problem.features + 1};
    if (table->copies == 1) {
        HK_TRY(hk_kmeans_copy_out(stream, shard->sums, HK_INT64, 3, shape, sums));
    } else {
        HK_TRY(hk_array_full(stream, HK_MEMORY_DEVICE, HK_INT64, 3, shape, NULL, sums));
        HK_TRY(hk_kmeans_launch_merge(stream, *sums, hk_untyped(shard->sums), table->copies));
    }
done:
    free(values);
    return leave(shard, status, sums);
}

hk_status hk_kmeans_merge(hk_stream *stream, hk_array *total, hk_array *part) {
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(total);
    HK_REQUIRE_ARG(part);
    const hk_array_info *into = hk_array_get_info(total), *from = hk_array_get_info(part);
    HK_REQUIRE((into->dtype == HK_INT32 && into->ndim == 2) ||
                   (into->dtype == HK_INT64 && into->ndim == 3),
               HK_ERROR_TYPE,
               "total must be ranges (int32, 2 dimensions) or sums (int64, 3 dimensions)");
    HK_REQUIRE(from->dtype == into->dtype && from->ndim == into->ndim &&
                   memcmp(from->shape, into->shape, (size_t)into->ndim * sizeof *into->shape) == 0,
               HK_ERROR_VALUE,
               "part and total differ in type or shape: sum all shards with the same centres, "
               "ranges and total_rows");
    HK_TRY(hk_kmeans_launch_merge(stream, total, hk_arg_array(part), 1));
done:
    return status;
}

hk_status hk_kmeans_update_and_wait(hk_stream *stream, hk_kmeans_step step, double *shift,
                                    int64_t *empty) {
    hk_status status = HK_OK;
    kmeans_report report;
    const int64_t partials = hk_kmeans_update_blocks(step.format->table.k);
    HK_TRY(hk_ml_allocate_zeroed(stream, sizeof report, &step.report));
    HK_TRY(hk_kmeans_launch_update(stream, &step));
    if (!shift && !empty) goto done;
    HK_TRY(hk_kmeans_read_report(stream, step.report, (size_t)partials * sizeof(double), &report));
    if (shift) *shift = hk_kmeans_add_partials(&report, partials);
    if (empty) *empty = report.counts.empty;
done:
    hk_buffer_release(step.report);
    return status;
}

hk_status hk_kmeans_update(hk_stream *stream, hk_array *centers, hk_array *sums, hk_array *ranges,
                           int64_t total_rows, const hk_kmeans_options *options, hk_array **updated,
                           double *shift, int64_t *empty) {
    hk_status status = HK_OK;
    hk_kmeans_options read;
    hk_kmeans_format format = {0};
    hk_array *before = NULL;
    int32_t *values = NULL;
    bool is_new = false;
    HK_REQUIRE_ARG(updated);
    *updated = NULL;
    HK_REQUIRE_ARG(stream);
    HK_REQUIRE_ARG(centers);
    HK_REQUIRE_ARG(sums);
    HK_TRY(hk_kmeans_options_read(options, &read));
    HK_TRY(hk_kmeans_check_centres(stream, centers, -1, "centers"));
    const int64_t *shape = hk_array_get_info(centers)->shape;
    HK_TRY(fetch_ranges(stream, ranges, shape[1], total_rows, &values));
    HK_TRY(hk_kmeans_format_set(&format, stream, shape[0], shape[1], values, total_rows, &is_new));
    format.table.copies = 1;
    const hk_array_info *info = hk_array_get_info(sums);
    HK_REQUIRE(info->dtype == HK_INT64 && info->ndim == 3 && info->shape[0] == shape[0] &&
                   info->shape[1] == format.table.words && info->shape[2] == shape[1] + 1,
               HK_ERROR_VALUE,
               "sums must be int64 of %" PRId64 " x %u x %" PRId64
               ": make them with the same centres, ranges and total_rows",
               shape[0], format.table.words, shape[1] + 1);

    HK_TRY(hk_array_astype(stream, centers, HK_FLOAT64, false, &before));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_FLOAT64, 2, shape, updated));
    const hk_kmeans_step step = {&format, read.metric, hk_arg_array(sums), before, *updated, NULL,
                                 NULL,    {0}};
    HK_TRY(hk_kmeans_update_and_wait(stream, step, shift, empty));
done:
    if (status != HK_OK) discard(updated);
    hk_array_release(before);
    hk_kmeans_format_free(&format);
    free(values);
    return status;
}
