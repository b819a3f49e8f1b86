/* kmcuda's k-means, from hotkiln's steps. Its loop is not hk_kmeans's: it stops by the count of
 * changed labels alone, and drops an emptied cluster for good. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "session.h"
#include "subset.h"

enum { MOST_STILL_ANGULAR_UPDATES = 100 };

static const float MOST_YINYANG_T = 0.5F;
static const double SQUARED_NORM_SLACK = 1e-5;

/* What follows from an assignment. */
typedef struct update {
    hk_array *centers;
    double shift;
    int64_t empty;
} update;

typedef struct lloyd {
    kmcuda_session session;
    hk_kmeans_options options;
    hk_kmeans_shard *shard;
    hk_array *ranges;
    update next;           /* a dataset gives it with each assignment, in the same pass */
    uint32_t *host_labels; /* where a dataset puts them */
    kmcuda_subset live;    /* the clusters that are left */
    hk_array *centers;     /* theirs */
    int64_t still_updates; /* that moved the centres by no more than float32's rounding */
} lloyd;

static hk_status check_fit(const hk_kmcuda_call *call, const hk_kmcuda_fit *fit) {
    hk_status status = HK_OK;
    HK_REQUIRE(fit->clusters >= 2 && fit->clusters <= call->rows, HK_ERROR_VALUE,
               "clusters is %" PRId64 ", but must be from 2 to the number of samples, %" PRId64,
               fit->clusters, call->rows);
    HK_REQUIRE(fit->tolerance >= 0 && fit->tolerance <= 1, HK_ERROR_VALUE,
               "tolerance is %g, but must be from 0 to 1: it is a share of the samples",
               fit->tolerance);
    HK_REQUIRE(fit->yinyang_t >= 0 && fit->yinyang_t <= MOST_YINYANG_T, HK_ERROR_VALUE,
               "yinyang_t is %g, but must be from 0 to %g", fit->yinyang_t, MOST_YINYANG_T);
    HK_REQUIRE(fit->init != HK_KMEANS_AFKMC2 || fit->chain_length <= call->rows / 2, HK_ERROR_VALUE,
               "AFK-MC2's m is %u, but must be at most half the number of samples, %" PRId64,
               fit->chain_length, call->rows / 2);
done:
    return status;
}

/* kmcuda looks at three rows, and only in float32. A NaN passes. */
static hk_status check_unit_length(const kmcuda_session *session) {
    const hk_kmcuda_call *call = session->call;
    if (call->metric != HK_METRIC_COSINE || call->dtype != HK_FLOAT32) return HK_OK;
    hk_status status = HK_OK;
    const int64_t rows[] = {0, call->rows / 2, call->rows - 1};
    size_t size = (size_t)call->features * sizeof(float);
    float *values = malloc(size);
    HK_REQUIRE_MEMORY(values);
    for (size_t i = 0; i < HK_COUNT(rows); i++) {
        const uint64_t offset = (uint64_t)rows[i] * size;
        if (session->samples)
            HK_TRY(hk_buffer_download(session->stream, hk_array_get_info(session->samples)->buffer,
                                      offset, size, values));
        else
            memcpy(values, (const char *)call->samples + offset, size);
        double squares = 0;
        for (int64_t j = 0; j < call->features; j++) squares += (double)values[j] * values[j];
        HK_REQUIRE(!isfinite(squares) || fabs(squares - 1) <= SQUARED_NORM_SLACK, HK_ERROR_VALUE,
                   "the angular metric needs samples of unit length, but row %" PRId64
                   " has the length %.7g: divide each row by its norm",
                   rows[i], sqrt(squares));
    }
done:
    free(values);
    return status;
}

static hk_status prepare(lloyd *run, const hk_kmcuda_fit *fit) {
    hk_status status = HK_OK;
    const kmcuda_session *session = &run->session;
    const hk_kmcuda_call *call = session->call;
    kmcuda_say(session, KMCUDA_DEBUG, "clusters: %" PRId64 ", tolerance: %g, seed: %u\n",
               fit->clusters, fit->tolerance, fit->seed);
    HK_TRY(kmcuda_check_result(session, "centroids", fit->centroids,
                               (uint64_t)(fit->clusters * call->features) *
                                   hk_dtype_size(call->dtype)));
    HK_TRY(kmcuda_check_result(session, "assignments", fit->assignments,
                               (uint64_t)call->rows * sizeof(uint32_t)));
    HK_TRY(check_unit_length(session));

    hk_kmeans_options_init(&run->options);
    run->options.metric = call->metric;
    run->options.skip_invalid = true;
    run->options.init = fit->init;
    run->options.seed = fit->seed;
    if (fit->chain_length) run->options.chain_length = fit->chain_length;
    run->host_labels = session->dataset ? fit->assignments : NULL;
    HK_TRY(session->dataset ? kmcuda_add_rows(session, call->samples, call->rows)
                            : hk_kmeans_shard_create(session->stream, session->samples,
                                                     &run->options, &run->shard));
done:
    return status;
}

/* The start may be an earlier result, with its emptied clusters. */
static hk_status import_centers(lloyd *run, const hk_kmcuda_fit *fit) {
    hk_status status = HK_OK;
    const kmcuda_session *session = &run->session;
    HK_TRY(kmcuda_take(session, "centroids", fit->start, fit->start_is_on_host, fit->clusters,
                       &run->centers));
    HK_TRY(kmcuda_subset_of_finite(session->stream, run->centers, &run->live));
    HK_REQUIRE(run->live.count, HK_ERROR_VALUE, "every starting centroid holds NaN or infinity");
    HK_TRY(kmcuda_gather(session->stream, &run->live, &run->centers));
done:
    return status;
}

static hk_status seed_centers(lloyd *run, const hk_kmcuda_fit *fit) {
    static const char *const announcements[] = {[HK_KMEANS_PLUS_PLUS] = "performing kmeans++",
                                                [HK_KMEANS_AFKMC2] = "afkmc2: calculating q",
                                                [HK_KMEANS_RANDOM] =
                                                    "randomly picking initial centroids"};
    hk_status status = HK_OK;
    const kmcuda_session *session = &run->session;
    kmcuda_say(session, KMCUDA_PROGRESS, "%s...\n", announcements[fit->init]);
    HK_TRY(kmcuda_subset_of_all(fit->clusters, &run->live));
    hk_kmeans_options options = run->options;
    options.max_iter = 0;
    options.center_dtype = HK_FLOAT64;
    HK_TRY(session->dataset ? hk_dataset_kmeans(session->dataset, session->stream, fit->clusters,
                                                &options, &run->centers, NULL, NULL)
                            : hk_kmeans_shard_seed(run->shard, session->stream, fit->clusters,
                                                   &options, &run->centers));
    kmcuda_say(session, KMCUDA_PROGRESS, "done\n");
done:
    return status;
}

static hk_status assign(lloyd *run, int64_t *changed) {
    const kmcuda_session *session = &run->session;
    update *next = &run->next;
    if (run->shard)
        return hk_kmeans_shard_assign(run->shard, session->stream, run->centers, changed);
    hk_array_release(next->centers);
    return hk_dataset_kmeans_step(session->dataset, session->stream, run->centers, &run->options,
                                  &next->centers, changed, &next->shift, &next->empty);
}

static hk_status label_on_host(const lloyd *run, hk_kmeans_stats *stats) {
    return hk_dataset_kmeans_assign(run->session.dataset, run->session.stream, run->centers,
                                    &run->options, NULL, (int32_t *)run->host_labels, stats);
}

static hk_status find_used(const lloyd *run, kmcuda_subset *used) {
    hk_status status = HK_OK;
    hk_array *labels = NULL;
    if (run->shard) {
        HK_TRY(hk_kmeans_shard_labels(run->shard, run->session.stream, NULL, &labels, NULL));
        HK_TRY(kmcuda_subset_of_labels(run->session.stream, labels, run->live.count, used));
    } else {
        HK_TRY(label_on_host(run, NULL));
        HK_TRY(kmcuda_subset_of_labels_on_host(run->host_labels, run->session.call->rows,
                                               run->live.count, used));
    }
done:
    hk_array_release(labels);
    return status;
}

static void set_centers(lloyd *run, hk_array *centers) {
    hk_array_release(run->centers);
    run->centers = hk_array_retain(centers);
}

/* Takes the clusters with no rows out of the present centres and of the `next` ones. */
static hk_status drop_empty(lloyd *run, hk_array **next) {
    hk_status status = HK_OK;
    hk_stream *stream = run->session.stream;
    kmcuda_subset used = {0};
    int64_t renumbered = 0;
    HK_TRY(find_used(run, &used));
    HK_REQUIRE(used.count, HK_ERROR_VALUE, "every sample holds NaN or infinity");
    if (used.count == used.total && run->shard) goto done;
    kmcuda_subset_narrow(&run->live, &used);
    HK_TRY(kmcuda_gather(stream, &used, next));
    HK_TRY(kmcuda_gather(stream, &used, &run->centers));
    /* No row moves, but they learn the new numbers, so that only real changes count next. */
    HK_TRY(assign(run, &renumbered));
done:
    free(used.rows);
    return status;
}

static hk_status update_from_shard(lloyd *run, update *next) {
    hk_status status = HK_OK;
    hk_stream *stream = run->session.stream;
    int64_t rows = run->session.call->rows;
    hk_array *sums = NULL;
    if (!run->ranges) HK_TRY(hk_kmeans_shard_ranges(run->shard, stream, &run->ranges));
    HK_TRY(hk_kmeans_shard_sum(run->shard, stream, run->ranges, rows, &sums));
    HK_TRY(hk_kmeans_update(stream, run->centers, sums, run->ranges, rows, &run->options,
                            &next->centers, &next->shift, &next->empty));
done:
    hk_array_release(sums);
    return status;
}

static hk_status move_centers(lloyd *run) {
    hk_status status = HK_OK;
    update next = run->next;
    run->next = (update){0};
    if (run->shard) HK_TRY(update_from_shard(run, &next));
    run->still_updates += next.shift <= (double)run->live.count * FLT_EPSILON * FLT_EPSILON;
    if (next.empty) HK_TRY(drop_empty(run, &next.centers));
    set_centers(run, next.centers);
done:
    hk_array_release(next.centers);
    return status;
}

/* In float32, as in kmcuda: 0.01F of 13,000 rows is 130, and in float64 it is just under. */
static float threshold_of(const hk_kmcuda_call *call, const hk_kmcuda_fit *fit) {
    return fit->tolerance * (float)call->rows;
}

/* Rounding decides between centres that are all but parallel, so their rows may never settle. */
static bool is_stuck(const lloyd *run) {
    return run->options.metric == HK_METRIC_COSINE &&
           run->still_updates >= MOST_STILL_ANGULAR_UPDATES;
}

static hk_status iterate(lloyd *run, float threshold) {
    hk_status status = HK_OK;
    for (int64_t iteration = 1;; iteration++) {
        int64_t changed = 0;
        HK_TRY(assign(run, &changed));
        if (iteration == 1) changed = run->session.call->rows; /* NaN rows too */
        kmcuda_say(&run->session, KMCUDA_PROGRESS,
                   "iteration %" PRId64 ": %" PRId64 " reassignments\n", iteration, changed);
        if ((float)changed <= threshold || is_stuck(run)) break;
        HK_TRY(move_centers(run));
    }
done:
    return status;
}

/* The loop keeps float64 centres, so that rounding can neither stall it nor keep it from ending.
 * The labels must belong to the centroids that the caller gets. */
static hk_status round_centers(lloyd *run) {
    hk_dtype dtype = run->session.call->dtype;
    if (hk_array_get_info(run->centers)->dtype == dtype) return HK_OK;
    hk_status status = HK_OK;
    hk_array *rounded = NULL;
    int64_t changed = 0;
    HK_TRY(hk_array_astype(run->session.stream, run->centers, dtype, false, &rounded));
    set_centers(run, rounded);
    if (run->shard) HK_TRY(assign(run, &changed));
done:
    hk_array_release(rounded);
    return status;
}

static hk_status deliver(lloyd *run, hk_kmcuda_fit *fit) {
    hk_status status = HK_OK;
    kmcuda_session *session = &run->session;
    hk_array *labels = NULL;
    hk_kmeans_stats stats = {.struct_size = sizeof stats};
    if (fit->wants_average_distance)
        kmcuda_say(session, KMCUDA_PROGRESS, "calculating the average distance...\n");
    hk_kmeans_stats *wanted = fit->wants_average_distance ? &stats : NULL;
    if (run->shard) {
        HK_TRY(hk_kmeans_shard_labels(run->shard, session->stream, NULL, &labels, wanted));
        HK_TRY(kmcuda_renumber(session->stream, &run->live, &labels));
    } else {
        HK_TRY(label_on_host(run, wanted));
        kmcuda_renumber_on_host(&run->live, run->host_labels, session->call->rows);
    }
    fit->average_distance = (float)stats.mean_distance;
    HK_TRY(kmcuda_scatter(session->stream, &run->live, session->call->dtype,
                          session->call->features, &run->centers));
    if (labels) HK_TRY(kmcuda_deliver(session, labels, &fit->assignments));
    /* Centroids that never moved may be the caller's own memory. */
    if (hk_array_get_info(run->centers)->address != (uintptr_t)fit->centroids)
        HK_TRY(kmcuda_deliver(session, run->centers, &fit->centroids));
done:
    hk_array_release(labels);
    return status;
}

static hk_status attempt(const hk_kmcuda_call *call, bool in_parts, void *given) {
    hk_status status = HK_OK;
    hk_kmcuda_fit *fit = given;
    lloyd run = {0};
    float threshold = threshold_of(call, fit);
    HK_TRY(kmcuda_open(call, in_parts, &run.session));
    HK_TRY(prepare(&run, fit));
    kmcuda_say(&run.session, KMCUDA_PROGRESS, "reassignments threshold: %.0f\n", floorf(threshold));
    HK_TRY(fit->start ? import_centers(&run, fit) : seed_centers(&run, fit));
    HK_TRY(iterate(&run, threshold));
    HK_TRY(round_centers(&run));
    HK_TRY(deliver(&run, fit));
done:
    hk_array_release(run.centers);
    hk_array_release(run.next.centers);
    hk_array_release(run.ranges);
    hk_kmeans_shard_release(run.shard);
    free(run.live.rows);
    return kmcuda_close(&run.session, status);
}

hk_status hk_kmcuda_kmeans(const hk_kmcuda_call *call, hk_kmcuda_fit *fit) {
    hk_status status = check_fit(call, fit);
    return status == HK_OK ? kmcuda_attempt(call, fit, attempt) : status;
}
