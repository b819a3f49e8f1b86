/* An assignment: pack the centres, prune, filter and decide, with one wait. If the filter leaves
 * too many candidates, it is run again with more care. */
#include "base/callbacks.h"
#include "ml/kmeans/kernels.h"

enum { LONGEST_WITHOUT_PRUNING = 4, LONGEST_WITH_CARE = 32 };

static void back_off(hk_backoff *backoff, int64_t longest) {
    backoff->length = hk_min(longest, hk_max(1, 2 * backoff->length));
    backoff->remaining = backoff->length;
}

static bool is_backing_off(hk_backoff *backoff) {
    if (!backoff->remaining) return false;
    backoff->remaining--;
    return true;
}

hk_status hk_kmeans_forget_labels(hk_kmeans_shard *shard, hk_stream *stream) {
    shard->has_labels = shard->has_gaps = false;
    shard->pruning = (hk_backoff){0};
    return hk_buffer_fill(stream, shard->labels, 0, 0xFF, hk_buffer_size(shard->labels));
}

static hk_status load_centres(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                              bool has_old) {
    hk_status status = HK_OK;
    hk_kmeans_centres *centres = &shard->centres;
    int64_t padded = hk_round_up(job->k, KMEANS_TILE_MULTIPLE);
    shard->has_labels = shard->has_gaps = false;
    centres->k = job->k;
    centres->most = hk_max(centres->most, job->k);
    HK_TRY(hk_kmeans_reserve(stream, job->k * shard->problem.features, sizeof(double),
                             &centres->exact));
    HK_TRY(hk_kmeans_reserve(stream, job->k * shard->problem.features, sizeof(float),
                             &centres->rounded));
    HK_TRY(hk_kmeans_reserve(stream, padded, shard->problem.pitch, &centres->packed));
    HK_TRY(hk_kmeans_reserve(stream, padded, sizeof(float), &centres->biases));
    HK_TRY(hk_kmeans_reserve(stream, padded, sizeof(kmeans_centre), &centres->records));
    HK_TRY(hk_buffer_fill(stream, shard->report, 0, 0, sizeof(kmeans_counts)));
    HK_TRY(hk_kmeans_launch_pack_centres(shard, stream, job, has_old));
done:
    return status;
}

hk_status hk_kmeans_load_centres(hk_kmeans_shard *shard, hk_stream *stream,
                                 const hk_kmeans_job *job) {
    return load_centres(shard, stream, job, false);
}

/* The float32 copy is the larger, so without room for it the keys decide instead. */
static hk_status pack_for_care(hk_kmeans_shard *shard, hk_stream *stream) {
    bool can_use_tensor_cores =
        hk_kmeans_wants_tensor_cores(hk_properties(stream), shard->problem.features);
    int filter = can_use_tensor_cores && shard->care < HK_CARE_DIRECT_FILTER ? ML_FILTER_HALF
                                                                             : ML_FILTER_FLOAT;
    if (shard->packed && (filter == shard->problem.filter || shard->care == HK_CARE_DECIDE_ALL))
        return HK_OK;
    hk_status status = hk_kmeans_repack(shard, stream, filter);
    if (status != HK_ERROR_OUT_OF_MEMORY || !can_use_tensor_cores) return status;
    shard->care = HK_CARE_DECIDE_ALL;
    return hk_kmeans_repack(shard, stream, ML_FILTER_HALF);
}

static void take_more_care(hk_kmeans_shard *shard) {
    static const char *const remedies[] = {"", "hiding equal centres", "the direct filter",
                                           "float64 alone"};
    if (shard->care == HK_CARE_NONE) back_off(&shard->carelessness, LONGEST_WITH_CARE);
    shard->care++;
    if (shard->care == HK_CARE_DIRECT_FILTER && !hk_kmeans_uses_tensor_cores(shard)) shard->care++;
    hk_log(HK_LOG_INFO, "k-means: too many candidates, so it goes on to %s", remedies[shard->care]);
}

static bool wants_screening(const hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                            int64_t moved) {
    return shard->may_prune &&
           hk_kmeans_wants_screening(hk_properties(stream), &shard->problem, k, moved);
}

static hk_status list_active(hk_kmeans_shard *shard, hk_stream *stream, const kmeans_search *search,
                             bool screens) {
    hk_status status = HK_OK;
    hk_kmeans_centres *centres = &shard->centres;
    int64_t padded = hk_round_up(centres->k, KMEANS_TILE_MULTIPLE);
    HK_TRY(hk_kmeans_reserve(stream, search->count, sizeof(uint32_t), &shard->active));
    if (!screens) return hk_kmeans_launch_prune(shard, stream, false);
    HK_TRY(hk_kmeans_reserve(stream, search->count, sizeof(uint32_t), &shard->still));
    HK_TRY(hk_kmeans_reserve(stream, padded, shard->problem.pitch, &centres->movers));
    HK_TRY(hk_kmeans_reserve(stream, padded, sizeof(float), &centres->mover_biases));
    HK_TRY(hk_kmeans_launch_prune(shard, stream, true));
    HK_TRY(hk_kmeans_launch_screen(shard, stream, *search));
done:
    return status;
}

uint64_t hk_kmeans_most_crowding(const hk_kmeans_shard *shard, int64_t count, int64_t k) {
    return shard->care < HK_CARE_DECIDE_ALL ? hk_kmeans_plan_most_crowding(count, k) : UINT64_MAX;
}

static hk_status queue_attempt(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                               hk_kmeans_attempt *attempt) {
    hk_status status = HK_OK;
    kmeans_search *search = &attempt->search;
    HK_TRY(pack_for_care(shard, stream));
    *search = hk_kmeans_plan_search(job->list ? job->count : shard->problem.rows, job->k);
    search->by_position = job->labels != NULL;
    search->scope = attempt->prunes ? KMEANS_ACTIVE_ROWS : KMEANS_ALL_ROWS;
    search->most_crowding = hk_kmeans_most_crowding(shard, search->count, job->k);
    HK_TRY(hk_kmeans_reserve(stream, search->count, sizeof(kmeans_open_row), &shard->open_rows));
    if (!attempt->prunes && !job->labels && wants_screening(shard, stream, job->k, 0))
        HK_TRY(hk_kmeans_reserve(stream, search->count, sizeof(float), &shard->distances));

    HK_TRY(load_centres(shard, stream, job, attempt->has_gaps));
    if (shard->care >= HK_CARE_HIDE_TWINS) HK_TRY(hk_kmeans_launch_hide_twins(shard, stream));
    if (attempt->prunes) HK_TRY(list_active(shard, stream, search, attempt->screens));
    HK_TRY(hk_kmeans_launch_search(shard, stream, search,
                                   attempt->prunes ? shard->active : job->list,
                                   job->labels ? job->labels : shard->labels));
    if (job->follow_up) HK_TRY(job->follow_up(job->context));
done:
    return status;
}

static hk_kmeans_attempt choose_route(hk_kmeans_shard *shard, hk_stream *stream,
                                      const hk_kmeans_job *job) {
    const bool has_gaps = shard->has_gaps || job->report_before;
    if (job->labels || !shard->may_prune || !has_gaps || shard->centres.k != job->k)
        return (hk_kmeans_attempt){0};
    bool screens = shard->distances && wants_screening(shard, stream, job->k, shard->centres.moved);
    return (hk_kmeans_attempt){.has_gaps = true,
                               .prunes = !is_backing_off(&shard->pruning) || screens,
                               .screens = screens};
}

hk_status hk_kmeans_start(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                          hk_kmeans_attempt *attempt) {
    *attempt = choose_route(shard, stream, job);
    if (!attempt->has_gaps) shard->centres.moved = job->k;
    if (!is_backing_off(&shard->carelessness)) shard->care = HK_CARE_NONE;
    hk_status status = hk_ml_poll_now_and_then(&shard->last_poll);
    return status == HK_OK ? queue_attempt(shard, stream, job, attempt) : status;
}

static hk_status check_counts(const hk_kmeans_attempt *attempt, const kmeans_counts *counts) {
    hk_log(HK_LOG_DEBUG, "k-means: %u rows screened, %u searched, %u open and %u crowded",
           counts->still, attempt->prunes ? counts->active : attempt->search.count, counts->open,
           counts->crowded);
    if (!counts->bad_centre) return HK_OK;
    return hk_fail(
        HK_ERROR_VALUE,
        "centre %u holds NaN, infinity or a magnitude above 1e150, so it has no distance to "
        "anything: replace the value, or use a center_dtype that can hold it",
        ~counts->bad_centre);
}

hk_status hk_kmeans_finish(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                           hk_kmeans_attempt attempt, kmeans_report *report) {
    hk_status status = HK_OK;
    kmeans_counts *counts = &report->counts;
    HK_TRY(check_counts(&attempt, counts));
    while (counts->crowding > attempt.search.most_crowding) {
        /* An attempt that gives up leaves only the open rows unchanged, so the counts add up. */
        const unsigned changed = counts->changed;
        take_more_care(shard);
        attempt = (hk_kmeans_attempt){0};
        HK_TRY(queue_attempt(shard, stream, job, &attempt));
        HK_TRY(hk_kmeans_read_report(stream, shard->report, job->partial_bytes, report));
        HK_TRY(check_counts(&attempt, counts));
        counts->changed += changed;
    }
    if (!attempt.prunes)
        counts->active = shard->census.present;
    else if (hk_kmeans_pruning_paid(&shard->problem, job->k,
                                    shard->census.present - counts->active))
        shard->pruning.length = 0;
    else
        back_off(&shard->pruning, LONGEST_WITHOUT_PRUNING);
    shard->centres.moved = attempt.has_gaps ? counts->moved : job->k;
    shard->has_labels = !job->labels;
    /* The gaps know nothing of hidden centres. */
    shard->has_gaps = shard->has_labels && !counts->has_twins;
done:
    return status;
}

hk_status hk_kmeans_run(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                        kmeans_report *report) {
    hk_status status = HK_OK;
    hk_kmeans_attempt attempt;
    HK_TRY(hk_kmeans_start(shard, stream, job, &attempt));
    HK_TRY(hk_kmeans_read_report(stream, shard->report, job->partial_bytes, report));
    HK_TRY(hk_kmeans_finish(shard, stream, job, attempt, report));
done:
    return status;
}
