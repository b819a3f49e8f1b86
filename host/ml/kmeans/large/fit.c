/* hk_distributed_kmeans: Lloyd's steps over datasets. */
#include "ml/kmeans/large/leader.h"

#include "base/ranges.h"

static hk_status seed(hk_lloyd *loop, int64_t run) {
    return hk_kmeans_leader_seed(loop->rows, loop->k, run, &loop->centres);
}

static hk_status begin(hk_lloyd *loop, int64_t run) {
    hk_kmeans_leader *leader = loop->rows;
    hk_message_release(leader->request);
    leader->request = NULL;
    leader->question.step += run > 0; /* so that no labels are those of the step before */
    loop->variance = leader->variance;
    return HK_OK;
}

static hk_status iterate(hk_lloyd *loop, hk_kmeans_progress *progress, int64_t *relocated) {
    hk_kmeans_iteration iteration = {.centres = loop->centres,
                                     .next = loop->next,
                                     .empties =
                                         loop->options->relocate_empty ? loop->empties : NULL};
    hk_status status = hk_kmeans_leader_iterate(loop->rows, &iteration);
    progress->changed = iteration.changes.changed;
    progress->skipped = iteration.changes.skipped;
    progress->shift = iteration.shift;
    *relocated = iteration.relocated;
    return status;
}

static hk_status conclude(hk_lloyd *loop, hk_kmeans_result *result) {
    hk_status status = HK_OK;
    hk_kmeans_leader *leader = loop->rows;
    kmeans_totals totals;
    int64_t rows = 0;
    if (leader->skips_inertia) return HK_OK;
    HK_TRY(hk_kmeans_leader_ask(leader, HK_ASK_KMEANS_INERTIA, leader->question, result->centres,
                                &leader->reply));
    HK_TRY(hk_kmeans_read_inertia(leader->reply, &totals, &rows));
    hk_kmeans_fill_stats(totals, rows, &result->stats);
done:
    return status;
}

hk_status hk_kmeans_leader_fit(hk_kmeans_leader *leader, int64_t k, int64_t room,
                               hk_array **centers, hk_kmeans_stats *stats) {
    static const hk_lloyd_steps steps = {seed, begin, iterate, conclude};
    hk_status status = HK_OK;
    const hk_kmeans_options *options = &leader->options;
    HK_TRY(hk_kmeans_check_most_clusters(k));
    HK_TRY(hk_kmeans_leader_survey(leader, k));
    HK_TRY(hk_kmeans_check_k(leader->count, k));
    if (options->initial_centers)
        hk_kmeans_leader_plan(leader, k, k);
    else
        hk_kmeans_leader_plan_seeding(leader, k, room);
    const hk_lloyd loop = {.steps = &steps,
                           .rows = leader,
                           .stream = leader->stream,
                           .options = options,
                           .k = k,
                           .features = leader->format.features,
                           .center_dtype =
                               hk_kmeans_center_dtype(options, (hk_dtype)leader->format.dtype)};
    HK_TRY(hk_lloyd_fit(&loop, centers, NULL, stats));
done:
    return status;
}

hk_status hk_distributed_kmeans(hk_exchange exchange, void *user, hk_stream *stream, int64_t k,
                                const hk_kmeans_options *options, hk_array **centers,
                                hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_kmeans_leader leader = {0};
    int64_t room = 0;
    HK_REQUIRE_ARG(centers);
    *centers = NULL;
    HK_REQUIRE_ARG(exchange);
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(hk_kmeans_leader_start(&leader, (hk_peers){exchange, user}, stream, options));
    HK_TRY(hk_device_room(hk_stream_device(stream), &room));
    HK_TRY(hk_kmeans_leader_fit(&leader, k, room, centers, stats));
done:
    hk_kmeans_leader_free(&leader);
    return status;
}
