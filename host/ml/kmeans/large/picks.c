/* The replies to FARTHEST and SAMPLE: the rows with the greatest keys.
 *
 * A row's priority in a sample is its mass over a uniform number that depends on the row's number
 * alone. So the sample is the same however the rows are split. */
#include <stdlib.h>

#include "ml/kmeans/large/ranking.h"
#include "ml/kmeans/large/visit.h"
#include "ml/kmeans/seeder.h"

enum { ROWS_AT_ONCE = 1 << 16 };

typedef struct lane_picks {
    hk_ranking best;
    double keys[ROWS_AT_ONCE];
    double weights[ROWS_AT_ONCE];
    int32_t labels[ROWS_AT_ONCE];
} lane_picks;

/* Above 0, and at most 1. */
static double uniform_of(uint64_t random, int64_t row) {
    uint64_t state = random ^ (uint64_t)row * 0x9E3779B97F4A7C15;
    return (double)((hk_split_mix(&state) >> 11) + 1) * 0x1p-53;
}

static hk_pick as_drawn(const hk_kmeans_task *task, hk_pick pick) {
    const hk_kmeans_question *question = task->question;
    if (pick.label == question->k) return (hk_pick){0}; /* it takes no part */
    const double cost = question->rows.metric == HK_METRIC_L2 ? pick.key * pick.key : pick.key;
    pick.mass = pick.weight * (1 + question->slope * cost + task->rarities[pick.label]);
    pick.key = pick.mass / uniform_of(question->random, pick.row);
    return pick;
}

static hk_status offer_rows(const hk_kmeans_visit *visit, hk_buffer *keys, int64_t first,
                            int64_t count, lane_picks *lane) {
    hk_status status = HK_OK;
    const hk_tour *tour = visit->tour;
    const bool samples = visit->task->kind == HK_ASK_KMEANS_SAMPLE;
    const hk_array *weights = visit->shard->weights;
    const int64_t wide = sizeof(double), narrow = sizeof(int32_t);
    HK_TRY(hk_tour_download(tour, keys, first * wide, count * wide, lane->keys));
    if (weights)
        HK_TRY(hk_tour_download(tour, hk_buffer_of(weights), first * wide, count * wide,
                                lane->weights));
    HK_TRY(
        hk_tour_download(tour, visit->shard->labels, first * narrow, count * narrow, lane->labels));
    const int64_t position = tour->chunk->position + first;
    const hk_host_block *block = hk_dataset_block_at(tour->dataset, position);
    for (int64_t i = 0; i < count; i++) {
        if (position + i == block->position + block->tables[HK_DATA].rows) block++;
        const hk_pick pick = {.key = lane->keys[i],
                              .row = block->first_row + position + i - block->position,
                              .weight = weights ? lane->weights[i] : 1,
                              .label = lane->labels[i]};
        hk_ranking_offer(&lane->best, samples ? as_drawn(visit->task, pick) : pick);
    }
done:
    return status;
}

static hk_status add_chunk(const hk_kmeans_visit *visit, void *lane) {
    hk_status status = HK_OK;
    hk_stream *stream = visit->tour->stream;
    hk_buffer *keys = NULL;
    const int64_t rows = visit->tour->chunk->rows;
    const int store =
        visit->task->kind == HK_ASK_KMEANS_SAMPLE ? KMEANS_STORE_DISTANCE : KMEANS_STORE_KEY;
    HK_TRY(hk_ml_allocate(stream, rows, sizeof(double), &keys));
    HK_TRY(hk_kmeans_launch_measure(visit->shard, stream, store, NULL, rows, visit->shard->labels,
                                    keys));
    for (int64_t first = 0; first < rows; first += ROWS_AT_ONCE)
        HK_TRY(offer_rows(visit, keys, first, hk_min(ROWS_AT_ONCE, rows - first), lane));
done:
    hk_buffer_release(keys);
    return status;
}

hk_status hk_kmeans_work_picks(hk_tour *tour, const void *context, hk_message **reply) {
    hk_status status = HK_OK;
    const hk_kmeans_task *task = context;
    const int64_t wanted = task->question->count;
    if (wanted < 1) return hk_fail_damaged_message();
    lane_picks *lane = calloc(1, sizeof *lane);
    if (!lane) return hk_fail_host_memory();
    lane->best = hk_ranking_start(wanted);
    HK_REQUIRE_MEMORY(lane->best.items);
    HK_TRY(hk_kmeans_visit_chunks(tour, task, add_chunk, lane));
    hk_ranking_settle(&lane->best);
    /* A short list ends in the zeros that its room began with, which lose to every key. */
    HK_TRY(hk_message_create(
        task->kind + HK_REPLY,
        HK_PARTS(hk_part_of_lists(HK_MERGE_GREATEST, lane->best.items, 1, wanted, sizeof(hk_pick))),
        reply));
done:
    free(lane->best.items);
    free(lane);
    return status;
}
