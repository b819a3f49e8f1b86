/* hk_kmeans: Lloyd's steps over one shard. */
#include "base/ranges.h"
#include "ml/kmeans/kernels.h"
#include "ml/kmeans/lloyd.h"

static hk_status seed(hk_lloyd *loop, int64_t run) {
    return hk_kmeans_seed(loop->rows, loop->stream, loop->k, loop->options, run, &loop->centres);
}

static hk_status begin(hk_lloyd *loop, int64_t run) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = loop->rows;
    if (run) HK_TRY(hk_kmeans_forget_labels(shard, loop->stream));
    if (!loop->options->max_iter) return HK_OK;
    HK_TRY(hk_kmeans_survey(shard, loop->stream));
    HK_TRY(
        hk_kmeans_prepare_sums(shard, loop->stream, loop->k, shard->ranges, shard->problem.rows));
    loop->variance = shard->variance;
done:
    return status;
}

static hk_status queue_update(const hk_lloyd *loop) {
    const hk_kmeans_shard *shard = loop->rows;
    const hk_kmeans_step step = {
        &shard->format, loop->options->metric, hk_untyped(shard->sums), loop->centres, loop->next,
        loop->empties,  shard->report};
    return hk_kmeans_launch_update(loop->stream, &step);
}

static hk_status queue_move_and_update(void *context) {
    const hk_lloyd *loop = context;
    const hk_kmeans_shard *shard = loop->rows;
    hk_status status = hk_kmeans_launch_move(shard, loop->stream, shard->labels);
    return status == HK_OK ? queue_update(loop) : status;
}

static hk_status iterate(hk_lloyd *loop, hk_kmeans_progress *progress, int64_t *relocated) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = loop->rows;
    const int64_t partials = hk_kmeans_update_blocks(loop->k);
    const hk_kmeans_job job = {.source = loop->centres,
                               .k = loop->k,
                               .follow_up = queue_move_and_update,
                               .context = loop,
                               .partial_bytes = (size_t)partials * sizeof(double)};
    kmeans_report report;
    HK_TRY(hk_kmeans_run(shard, loop->stream, &job, &report));
    progress->changed = report.counts.changed;
    progress->skipped = shard->census.present - report.counts.active;
    if (report.counts.empty && loop->options->relocate_empty)
        HK_TRY(
            hk_kmeans_relocate(shard, loop->stream, loop->empties, report.counts.empty, relocated));
    if (*relocated) {
        HK_TRY(queue_update(loop));
        HK_TRY(hk_kmeans_read_report(loop->stream, shard->report, job.partial_bytes, &report));
    }
    progress->shift = hk_kmeans_add_partials(&report, partials);
done:
    return status;
}

static hk_status conclude(hk_lloyd *loop, hk_kmeans_result *result) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = loop->rows;
    kmeans_report report;
    if (result->stats.converged) shard->pruning.remaining = 0;
    HK_TRY(hk_kmeans_run(shard, loop->stream,
                         &(hk_kmeans_job){.source = result->centres, .k = loop->k}, &report));
    HK_TRY(hk_kmeans_outcome(shard, loop->stream, &result->labels, NULL, &result->stats));
done:
    return status;
}

hk_status hk_kmeans(hk_stream *stream, hk_array *data, int64_t k, const hk_kmeans_options *options,
                    hk_array **centers, hk_array **labels, hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    static const hk_lloyd_steps steps = {seed, begin, iterate, conclude};
    hk_status status = HK_OK;
    hk_kmeans_options read;
    hk_kmeans_shard *shard = NULL;
    if (centers) *centers = NULL;
    if (labels) *labels = NULL;
    HK_REQUIRE_ARG(centers);
    HK_REQUIRE_ARG(labels);
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(hk_kmeans_options_read(options, &read));
    HK_TRY(hk_kmeans_check_most_clusters(k));
    HK_TRY(hk_kmeans_shard_create(stream, data, &read, &shard));
    HK_TRY(hk_kmeans_check_k(hk_kmeans_count_rows(shard), k));
    const hk_lloyd loop = {.steps = &steps,
                           .rows = shard,
                           .stream = stream,
                           .options = &read,
                           .k = k,
                           .features = shard->problem.features,
                           .center_dtype = shard->center_dtype};
    HK_TRY(hk_lloyd_fit(&loop, centers, labels, stats));
done:
    hk_kmeans_shard_release(shard);
    return status;
}

hk_status hk_kmeans_assign(hk_stream *stream, hk_array *data, hk_array *centers,
                           const hk_kmeans_options *options, hk_array **labels,
                           hk_array **distances, hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = NULL;
    if (labels) *labels = NULL;
    if (distances) *distances = NULL;
    HK_REQUIRE_ARG(labels);
    HK_REQUIRE_ARG(centers);
    HK_TRY(hk_kmeans_shard_create(stream, data, options, &shard));
    HK_TRY(hk_kmeans_shard_assign(shard, stream, centers, NULL));
    HK_TRY(hk_kmeans_shard_labels(shard, stream, labels, distances, stats));
done:
    hk_kmeans_shard_release(shard);
    return status;
}
