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

/* How one attempt finds the rows to search. */
typedef struct route {
    bool has_gaps;
    bool prunes;
    bool screens;
} route;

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

/* `*gave_up` if the open rows were too crowded to decide. */
static hk_status attempt(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                         route taken, kmeans_report *report, bool *gave_up) {
    hk_status status = HK_OK;
    const kmeans_counts *counts = &report->counts;
    HK_TRY(pack_for_care(shard, stream));
    kmeans_search search =
        hk_kmeans_plan_search(job->list ? job->count : shard->problem.rows, job->k);
    search.by_position = job->labels != NULL;
    search.scope = taken.prunes ? KMEANS_ACTIVE_ROWS : KMEANS_ALL_ROWS;
    if (shard->care < HK_CARE_DECIDE_ALL)
        search.most_crowding = hk_kmeans_plan_most_crowding(search.count, job->k);
    HK_TRY(hk_kmeans_reserve(stream, search.count, sizeof(kmeans_open_row), &shard->open_rows));
    if (!taken.prunes && !job->labels && wants_screening(shard, stream, job->k, 0))
        HK_TRY(hk_kmeans_reserve(stream, search.count, sizeof(float), &shard->distances));

    HK_TRY(load_centres(shard, stream, job, taken.has_gaps));
    if (shard->care >= HK_CARE_HIDE_TWINS) HK_TRY(hk_kmeans_launch_hide_twins(shard, stream));
    if (taken.prunes) HK_TRY(list_active(shard, stream, &search, taken.screens));
    HK_TRY(hk_kmeans_launch_search(shard, stream, &search, taken.prunes ? shard->active : job->list,
                                   job->labels ? job->labels : shard->labels));
    if (job->follow_up) HK_TRY(job->follow_up(job->context));
    HK_TRY(hk_kmeans_read_report(stream, shard->report, job->partial_bytes, report));

    hk_log(HK_LOG_DEBUG, "k-means: %u rows screened, %u searched, %u open and %u crowded",
           counts->still, taken.prunes ? counts->active : search.count, counts->open,
           counts->crowded);
    HK_REQUIRE(!counts->bad_centre, HK_ERROR_VALUE,
               "centre %u holds NaN, infinity or a magnitude above 1e150, so it has no distance to "
               "anything: replace the value, or use a center_dtype that can hold it",
               ~counts->bad_centre);
    *gave_up = counts->crowding > search.most_crowding;
done:
    return status;
}

static route choose_route(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job) {
    if (job->labels || !shard->may_prune || !shard->has_gaps || shard->centres.k != job->k)
        return (route){0};
    bool screens = shard->distances && wants_screening(shard, stream, job->k, shard->centres.moved);
    return (route){.has_gaps = true,
                   .prunes = !is_backing_off(&shard->pruning) || screens,
                   .screens = screens};
}

hk_status hk_kmeans_run(hk_kmeans_shard *shard, hk_stream *stream, const hk_kmeans_job *job,
                        kmeans_report *report) {
    hk_status status = HK_OK;
    kmeans_counts *counts = &report->counts;
    route taken = choose_route(shard, stream, job);
    if (!is_backing_off(&shard->carelessness)) shard->care = HK_CARE_NONE;
    HK_TRY(hk_ml_poll_now_and_then(&shard->last_poll));

    /* An attempt that gives up leaves only the open rows unchanged, so the counts add up. */
    unsigned changed = 0;
    for (bool gave_up = false;; taken = (route){0}) {
        HK_TRY(attempt(shard, stream, job, taken, report, &gave_up));
        changed += counts->changed;
        if (!gave_up) break;
        take_more_care(shard);
    }
    counts->changed = changed;
    if (!taken.prunes)
        counts->active = shard->census.present;
    else if (hk_kmeans_pruning_paid(&shard->problem, job->k,
                                    shard->census.present - counts->active))
        shard->pruning.length = 0;
    else
        back_off(&shard->pruning, LONGEST_WITHOUT_PRUNING);
    shard->centres.moved = taken.has_gaps ? counts->moved : job->k;
    shard->has_labels = !job->labels;
    /* The gaps know nothing of hidden centres. */
    shard->has_gaps = shard->has_labels && !counts->has_twins;
done:
    return status;
}
