/* hk_kmeans: Lloyd's loop over one shard, and its restarts. */
#include <inttypes.h>

#include "base/options.h"
#include "ml/kmeans/kernels.h"

typedef struct lloyd {
    hk_kmeans_shard *shard;
    hk_stream *stream;
    const hk_kmeans_options *options;
    int64_t k;
    hk_array *centres; /* float64 */
    hk_array *next;
    hk_buffer *empties;
} lloyd;

typedef struct fit {
    hk_array *centres;
    hk_array *labels;
    hk_kmeans_stats stats;
} fit;

static void release_fit(fit *result) {
    hk_array_release(result->centres);
    hk_array_release(result->labels);
    *result = (fit){0};
}

static hk_status queue_update(const lloyd *loop) {
    const hk_kmeans_shard *shard = loop->shard;
    const hk_kmeans_step step = {
        &shard->format, loop->options->metric, hk_untyped(shard->sums), loop->centres, loop->next,
        loop->empties,  shard->report};
    return hk_kmeans_launch_update(loop->stream, &step);
}

static hk_status queue_move_and_update(void *context) {
    const lloyd *loop = context;
    hk_status status = hk_kmeans_launch_move(loop->shard, loop->stream, loop->shard->labels);
    return status == HK_OK ? queue_update(loop) : status;
}

/* Labels the rows by `centres`, and leaves the centres that follow in `next`. */
static hk_status iterate(lloyd *loop, hk_kmeans_progress *progress, int64_t *relocated) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = loop->shard;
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

static hk_status converge(lloyd *loop, int64_t run, hk_kmeans_stats *stats) {
    hk_status status = HK_OK;
    const hk_kmeans_options *options = loop->options;
    while (!stats->converged && stats->n_iter < options->max_iter) {
        hk_kmeans_progress progress = {.run = run, .iteration = ++stats->n_iter};
        int64_t relocated = 0;
        HK_TRY(iterate(loop, &progress, &relocated));
        HK_REQUIRE(!options->progress || !options->progress(&progress, options->user),
                   HK_ERROR_INTERRUPTED, "the progress callback cancelled k-means");
        stats->converged = progress.changed <= options->max_changed && !relocated;
        if (stats->converged) break;

        hk_array *spare = loop->centres;
        loop->centres = loop->next;
        loop->next = spare;
        stats->converged =
            options->tol >= 0 && progress.shift <= options->tol * loop->shard->variance;
    }
done:
    return status;
}

/* The labels must belong to the centres after those are rounded. */
static hk_status conclude(lloyd *loop, fit *result) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = loop->shard;
    kmeans_report report;
    HK_TRY(
        hk_array_astype(loop->stream, loop->centres, shard->center_dtype, false, &result->centres));
    if (result->stats.converged) shard->pruning.remaining = 0;
    HK_TRY(hk_kmeans_run(shard, loop->stream,
                         &(hk_kmeans_job){.source = result->centres, .k = loop->k}, &report));
    HK_TRY(hk_kmeans_outcome(shard, loop->stream, &result->labels, NULL, &result->stats));
done:
    return status;
}

static hk_status run_once(lloyd loop, int64_t run, fit *result) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = loop.shard;
    const int64_t shape[] = {loop.k, shard->problem.features};
    hk_array *given = loop.options->initial_centers;
    HK_TRY(given ? hk_array_astype(loop.stream, given, HK_FLOAT64, true, &loop.centres)
                 : hk_kmeans_seed(shard, loop.stream, loop.k, loop.options, run, &loop.centres));
    if (run) HK_TRY(hk_kmeans_forget_labels(shard, loop.stream));
    if (loop.options->max_iter) {
        HK_TRY(hk_kmeans_survey(shard, loop.stream));
        HK_TRY(
            hk_kmeans_prepare_sums(shard, loop.stream, loop.k, shard->ranges, shard->problem.rows));
        HK_TRY(hk_array_empty(loop.stream, HK_MEMORY_DEVICE, HK_FLOAT64, 2, shape, &loop.next));
        HK_TRY(hk_ml_allocate(loop.stream, loop.k, sizeof(bool), &loop.empties));
        HK_TRY(converge(&loop, run, &result->stats));
    }
    HK_TRY(conclude(&loop, result));
done:
    hk_array_release(loop.centres);
    hk_array_release(loop.next);
    hk_buffer_release(loop.empties);
    return status;
}

static hk_status check_start(const hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                             const hk_array *given) {
    hk_status status = HK_OK;
    HK_TRY(hk_kmeans_check_k(shard, k));
    if (!given) return HK_OK;
    HK_TRY(hk_kmeans_check_centres(stream, given, shard->problem.features, "init"));
    int64_t count = hk_array_get_info(given)->shape[0];
    HK_REQUIRE(count == k, HK_ERROR_VALUE,
               "init has %" PRId64 " starting centres, but k is %" PRId64, count, k);
done:
    return status;
}

hk_status hk_kmeans(hk_stream *stream, hk_array *data, int64_t k, const hk_kmeans_options *options,
                    hk_array **centers, hk_array **labels, hk_kmeans_stats *stats) {
    hk_status status = HK_OK;
    hk_kmeans_options read;
    lloyd loop = {.stream = stream, .options = &read, .k = k};
    fit best = {0}, latest = {0};
    if (centers) *centers = NULL;
    if (labels) *labels = NULL;
    HK_REQUIRE_ARG(centers);
    HK_REQUIRE_ARG(labels);
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(hk_kmeans_options_read(options, &read));
    HK_TRY(hk_kmeans_shard_create(stream, data, &read, &loop.shard));
    HK_TRY(check_start(loop.shard, stream, k, read.initial_centers));

    for (int64_t run = 0; run < (read.initial_centers ? 1 : read.n_init); run++) {
        HK_TRY(run_once(loop, run, &latest));
        if (run == 0 || latest.stats.inertia < best.stats.inertia) {
            fit beaten = best;
            best = latest;
            latest = beaten;
        }
        release_fit(&latest);
    }
    *centers = hk_array_retain(best.centres);
    *labels = hk_array_retain(best.labels);
    if (stats) hk_options_write(stats, stats->struct_size, &best.stats, sizeof best.stats);
done:
    release_fit(&latest);
    release_fit(&best);
    hk_kmeans_shard_release(loop.shard);
    return status;
}

hk_status hk_kmeans_assign(hk_stream *stream, hk_array *data, hk_array *centers,
                           const hk_kmeans_options *options, hk_array **labels,
                           hk_array **distances, hk_kmeans_stats *stats) {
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
