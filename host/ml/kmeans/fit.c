/* hk_kmeans: Lloyd's steps over one shard. */
#include "base/ranges.h"
#include "ml/kmeans/iterate.h"
#include "ml/kmeans/kernels.h"

static hk_status seed(hk_lloyd *loop, int64_t run) {
    const hk_kmeans_iterator *iterator = loop->rows;
    return hk_kmeans_seed(iterator->shard, loop->stream, loop->k, loop->options, run,
                          &loop->centres);
}

static hk_status begin(hk_lloyd *loop, int64_t run) {
    hk_status status = HK_OK;
    hk_kmeans_iterator *iterator = loop->rows;
    hk_kmeans_shard *shard = iterator->shard;
    if (run) HK_TRY(hk_kmeans_forget_labels(shard, loop->stream));
    if (!loop->options->max_iter) return HK_OK;
    HK_TRY(hk_kmeans_survey(shard, loop->stream));
    HK_TRY(
        hk_kmeans_prepare_sums(shard, loop->stream, loop->k, shard->ranges, shard->problem.rows));
    loop->variance = shard->variance;
done:
    return status;
}

static hk_status conclude(hk_lloyd *loop, hk_kmeans_result *result) {
    hk_status status = HK_OK;
    hk_kmeans_iterator *iterator = loop->rows;
    hk_kmeans_shard *shard = iterator->shard;
    kmeans_report report;
    HK_TRY(hk_kmeans_iterator_settle(iterator, loop->stream));
    if (result->stats.converged) shard->pruning.remaining = 0;
    HK_TRY(hk_kmeans_run(shard, loop->stream,
                         &(hk_kmeans_job){.source = result->centres, .k = loop->k}, &report));
    HK_TRY(hk_kmeans_outcome(shard, loop->stream, NULL, &result->labels, &result->stats));
done:
    return status;
}

hk_status hk_kmeans(hk_stream *stream, hk_array *data, int64_t k, const hk_kmeans_options *options,
                    hk_array **centers, hk_array **labels, hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    static const hk_lloyd_steps steps = {seed, begin, hk_kmeans_iterate, conclude};
    hk_status status = HK_OK;
    hk_kmeans_options read;
    hk_kmeans_iterator iterator = {0};
    if (centers) *centers = NULL;
    if (labels) *labels = NULL;
    HK_REQUIRE_ARG(centers);
    HK_REQUIRE_ARG(labels);
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(hk_kmeans_options_read(options, &read));
    HK_TRY(hk_kmeans_check_most_clusters(k));
    HK_TRY(hk_kmeans_shard_create(stream, data, &read, &iterator.shard));
    HK_TRY(hk_kmeans_check_k(hk_kmeans_count_rows(iterator.shard), k));
    const hk_lloyd loop = {.steps = &steps,
                           .rows = &iterator,
                           .stream = stream,
                           .options = &read,
                           .k = k,
                           .features = iterator.shard->problem.features,
                           .center_dtype = iterator.shard->center_dtype};
    HK_TRY(hk_lloyd_fit(&loop, centers, labels, stats));
done:
    hk_kmeans_iterator_free(&iterator);
    return status;
}

hk_status hk_kmeans_assign(hk_stream *stream, hk_array *data, hk_array *centers,
                           const hk_kmeans_options *options, hk_array **distances,
                           hk_array **labels, hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = NULL;
    if (labels) *labels = NULL;
    if (distances) *distances = NULL;
    HK_REQUIRE_ARG(labels);
    HK_REQUIRE_ARG(centers);
    HK_TRY(hk_kmeans_shard_create(stream, data, options, &shard));
    HK_TRY(hk_kmeans_shard_assign(shard, stream, centers, NULL));
    HK_TRY(hk_kmeans_shard_labels(shard, stream, distances, labels, stats));
done:
    hk_kmeans_shard_release(shard);
    return status;
}
