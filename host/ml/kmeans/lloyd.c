#include "ml/kmeans/lloyd.h"

#include <inttypes.h>

#include "base/options.h"
#include "ml/kmeans/shard.h"

static void release_result(hk_kmeans_result *result) {
    hk_array_release(result->centres);
    hk_array_release(result->labels);
    *result = (hk_kmeans_result){0};
}

static hk_status converge(hk_lloyd *loop, int64_t run, hk_kmeans_stats *stats) {
    hk_status status = HK_OK;
    const hk_kmeans_options *options = loop->options;
    while (!stats->converged && stats->n_iter < options->max_iter) {
        hk_kmeans_progress progress = {.run = run, .iteration = ++stats->n_iter};
        int64_t relocated = 0;
        HK_TRY(loop->steps->iterate(loop, &progress, &relocated));
        HK_REQUIRE(!options->progress || !options->progress(&progress, options->user),
                   HK_ERROR_INTERRUPTED, "the progress callback cancelled k-means");
        stats->converged = progress.changed <= options->max_changed && !relocated;
        if (stats->converged) break;

        hk_array *spare = loop->centres;
        loop->centres = loop->next;
        loop->next = spare;
        stats->converged = options->tol >= 0 && progress.shift <= options->tol * loop->variance;
    }
done:
    return status;
}

static hk_status run_once(hk_lloyd loop, int64_t run, hk_kmeans_result *result) {
    hk_status status = HK_OK;
    const int64_t shape[] = {loop.k, loop.features};
    hk_array *given = loop.options->initial_centers;
    HK_TRY(given ? hk_array_astype(loop.stream, given, HK_FLOAT64, true, &loop.centres)
                 : loop.steps->seed(&loop, run));
    HK_TRY(loop.steps->begin(&loop, run));
    if (loop.options->max_iter) {
        HK_TRY(hk_array_empty(loop.stream, HK_MEMORY_DEVICE, HK_FLOAT64, 2, shape, &loop.next));
        HK_TRY(hk_ml_allocate(loop.stream, loop.k, sizeof(bool), &loop.empties));
        HK_TRY(converge(&loop, run, &result->stats));
    }
    /* The labels must belong to the centres after those are rounded. */
    HK_TRY(hk_array_astype(loop.stream, loop.centres, loop.center_dtype, false, &result->centres));
    HK_TRY(loop.steps->conclude(&loop, result));
done:
    hk_array_release(loop.centres);
    hk_array_release(loop.next);
    hk_buffer_release(loop.empties);
    return status;
}

static hk_status check_start(const hk_lloyd *loop, const hk_array *given) {
    hk_status status = HK_OK;
    HK_TRY(hk_kmeans_check_centres(loop->stream, given, loop->features, "init"));
    int64_t count = hk_array_get_info(given)->shape[0];
    HK_REQUIRE(count == loop->k, HK_ERROR_VALUE,
               "init has %" PRId64 " starting centres, but k is %" PRId64, count, loop->k);
done:
    return status;
}

hk_status hk_lloyd_fit(const hk_lloyd *loop, hk_array **centers, hk_array **labels,
                       hk_kmeans_stats *stats) {
    hk_status status = HK_OK;
    hk_kmeans_result best = {0}, latest = {0};
    const hk_array *given = loop->options->initial_centers;
    if (given) HK_TRY(check_start(loop, given));
    for (int64_t run = 0; run < (given ? 1 : loop->options->n_init); run++) {
        HK_TRY(run_once(*loop, run, &latest));
        if (run == 0 || latest.stats.inertia < best.stats.inertia) {
            hk_kmeans_result beaten = best;
            best = latest;
            latest = beaten;
        }
        release_result(&latest);
    }
    *centers = hk_array_retain(best.centres);
    if (labels) *labels = hk_array_retain(best.labels);
    if (stats) hk_options_write(stats, stats->struct_size, &best.stats, sizeof best.stats);
done:
    release_result(&latest);
    release_result(&best);
    return status;
}
