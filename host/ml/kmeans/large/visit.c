#include "ml/kmeans/large/visit.h"

#include <stdlib.h>

void hk_kmeans_chunk_free(void *state) {
    hk_kmeans_chunk *chunk = state;
    hk_kmeans_shard_release(chunk->shard);
    free(chunk->labels);
    free(chunk);
}

static hk_status open_shard(const hk_tour *tour, hk_kmeans_row_options rows,
                            hk_kmeans_shard **shard) {
    hk_kmeans_options options;
    hk_kmeans_options_init(&options);
    options.metric = (hk_metric)rows.metric;
    options.skip_invalid = rows.skip_invalid;
    options.prune = rows.prune && tour->chunk->is_resident;
    options.weights = tour->chunk->arrays[HK_WEIGHTS];
    return hk_kmeans_shard_create(tour->stream, tour->chunk->arrays[HK_DATA], &options, shard);
}

static hk_status prepare(hk_kmeans_visit *visit, const hk_array *centres) {
    hk_status status = HK_OK;
    const hk_kmeans_question *question = visit->task->question;
    hk_kmeans_chunk *chunk = visit->chunk;
    kmeans_report report;
    visit->step_before = chunk->step;
    if (chunk->step != question->step) chunk->step = 0;
    if (!chunk->shard) HK_TRY(open_shard(visit->tour, question->rows, &chunk->shard));
    visit->shard = chunk->shard;
    if (!centres) return HK_OK;
    chunk->shard->centres.most = hk_max(chunk->shard->centres.most, question->most_k);
    HK_TRY(hk_kmeans_run(chunk->shard, visit->tour->stream,
                         &(hk_kmeans_job){.source = centres, .k = question->k}, &report));
    visit->counts = report.counts;
done:
    return status;
}

hk_status hk_kmeans_visit_chunks(hk_tour *tour, const hk_kmeans_task *task,
                                 hk_status (*use)(const hk_kmeans_visit *visit, void *total),
                                 void *total) {
    hk_status status = HK_OK;
    hk_array *centres = NULL;
    if (task->centres)
        HK_TRY(hk_array_from_host(tour->stream, task->centres, HK_FLOAT64, 2,
                                  (const int64_t[]){task->question->k, task->features}, NULL,
                                  &centres));
    while (hk_tour_advance(tour, &status)) {
        if (!tour->chunk->state) tour->chunk->state = calloc(1, sizeof(hk_kmeans_chunk));
        hk_kmeans_visit visit = {.task = task, .tour = tour, .chunk = tour->chunk->state};
        HK_REQUIRE_MEMORY(visit.chunk);
        status = prepare(&visit, centres);
        if (status == HK_OK) status = use(&visit, total);
        if (!tour->chunk->is_resident) {
            hk_kmeans_shard_release(visit.chunk->shard);
            visit.chunk->shard = NULL;
        }
        HK_TRY(status);
    }
done:
    hk_array_release(centres);
    return status;
}
