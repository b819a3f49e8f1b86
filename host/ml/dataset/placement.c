#include "ml/dataset/placement.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/callbacks.h"
#include "ml/common/launching.h"

enum {
    MOST_CHUNK_ROWS = 1 << 30,
    LEAST_CHUNK_ROWS = 32,
    /* The first chunk's copy and the last one's work overlap nothing, so there should be many. But
     * each costs a few waits, and the start of the threads that copy it. */
    WANTED_CHUNKS = 16,
    LEAST_WANTED_BYTES = 64 << 20,
    MOST_WANTED_BYTES = 256 << 20,
    MARGIN_PART = 10 /* of free memory, for the pool's rounding and for kernels' code */
};

/* A lane's rows: so many are resident, and the others come `step` at a time. */
typedef struct split {
    int64_t resident;
    int64_t step;
} split;

hk_status hk_device_room(hk_device *device, int64_t *bytes) {
    hk_memory_stats stats = {.struct_size = sizeof stats};
    hk_status status = hk_memory_get_stats(device, &stats);
    const int64_t used = (int64_t)stats.pool_used;
    *bytes = (int64_t)stats.free + hk_max(0, (int64_t)stats.pool_reserved - used);
    *bytes -= *bytes / MARGIN_PART;
    if (stats.pool_limit && stats.pool_limit < (uint64_t)(*bytes + used))
        *bytes = hk_max(0, (int64_t)stats.pool_limit - used);
    return status;
}

static hk_status measure_budgets(hk_dataset *dataset) {
    hk_status status = HK_OK;
    for (int32_t i = 0; i < dataset->lane_count; i++) {
        hk_lane *lane = &dataset->lanes[i];
        int64_t room = 0, sharers = 1;
        for (int32_t j = 0; j < dataset->lane_count; j++)
            sharers += j != i && dataset->lanes[j].device == lane->device;
        HK_TRY(hk_stream_synchronize(lane->stream)); /* its frees count only once they have run */
        HK_TRY(hk_device_room(lane->device, &room));
        if (dataset->memory_limit && dataset->memory_limit < (uint64_t)room)
            room = (int64_t)dataset->memory_limit;
        lane->budget = (room >> dataset->shortages) / sharers;
    }
done:
    return status;
}

hk_status hk_placement_room(hk_dataset *dataset, int64_t *bytes) {
    hk_status status = dataset->is_planned ? HK_OK : measure_budgets(dataset);
    *bytes = INT64_MAX;
    for (int32_t i = 0; i < dataset->lane_count; i++)
        *bytes = hk_min(*bytes, dataset->lanes[i].budget);
    return status;
}

static int64_t given_row_size(const hk_dataset *dataset) {
    int64_t size = 0;
    for (int i = 0; i < HK_TABLES; i++) size += hk_table_row_size(&dataset->formats[i]);
    return size;
}

/* In float64, which no product of sizes overflows. */
static double footprint(const hk_dataset *dataset, const hk_needs *needs, split rows) {
    const double given = (double)given_row_size(dataset), each_row = (double)needs->each_row;
    const int64_t chunks = hk_ceil_div(rows.resident, MOST_CHUNK_ROWS) + (rows.step > 0);
    const double scratch =
        (double)hk_max(rows.resident, rows.step) * (double)needs->scratch_each_row;
    return (double)needs->fixed + (double)chunks * (double)needs->each_chunk +
           (double)rows.resident * (given + each_row) +
           (double)rows.step * (HK_SLOTS * given + each_row) +
           (scratch < (double)needs->most_scratch ? scratch : (double)needs->most_scratch);
}

/* Raises `*count`, one of the two in `rows`, as far towards `most` as the budget allows. */
static void grow(const hk_dataset *dataset, const hk_needs *needs, int64_t budget, split *rows,
                 int64_t *count, int64_t most) {
    int64_t least = *count;
    while (least < most) {
        *count = most - (most - least) / 2;
        if (footprint(dataset, needs, *rows) <= (double)budget)
            least = *count;
        else
            most = *count - 1;
    }
    *count = least;
}

static hk_status choose_split(const hk_dataset *dataset, const hk_lane *lane, const hk_needs *needs,
                              int64_t rows, split *chosen) {
    *chosen = (split){.resident = rows};
    if (footprint(dataset, needs, *chosen) <= (double)lane->budget) return HK_OK;
    *chosen = (split){.step = hk_min(rows, LEAST_CHUNK_ROWS)};
    const double least = footprint(dataset, needs, *chosen);
    if (least > (double)lane->budget)
        return hk_fail(HK_ERROR_OUT_OF_MEMORY,
                       "out of memory on %s: streaming needs at least %.0f bytes, and has %" PRId64
                       ": free some memory, raise the limit, or make the model smaller",
                       hk_device_get_properties(lane->device)->id, least, lane->budget);
    const int64_t size = given_row_size(dataset);
    const int64_t wanted =
        hk_min(MOST_WANTED_BYTES / size, hk_max(LEAST_WANTED_BYTES / size, rows / WANTED_CHUNKS));
    grow(dataset, needs, lane->budget, chosen, &chosen->step, hk_min(rows, wanted));
    grow(dataset, needs, lane->budget, chosen, &chosen->resident, rows - chosen->step);
    return HK_OK;
}

static void cut_run(hk_lane *lane, int64_t position, int64_t rows, int64_t step, bool is_resident) {
    for (int64_t first = 0; first < rows; first += step)
        lane->chunks[lane->chunk_count++] = (hk_chunk){.position = position + first,
                                                       .rows = hk_min(step, rows - first),
                                                       .is_resident = is_resident};
}

static hk_status plan_lane(hk_dataset *dataset, int32_t index, const hk_needs *needs) {
    hk_status status = HK_OK;
    hk_lane *lane = &dataset->lanes[index];
    const int64_t position = dataset->rows * index / dataset->lane_count;
    const int64_t rows = dataset->rows * (index + 1) / dataset->lane_count - position;
    split chosen;
    HK_TRY(choose_split(dataset, lane, needs, rows, &chosen));
    const int64_t streamed = rows - chosen.resident;
    const int64_t turns = streamed ? hk_ceil_div(streamed, chosen.step) : 0;
    lane->resident_count = hk_ceil_div(chosen.resident, MOST_CHUNK_ROWS);
    lane->chunks = calloc((size_t)(lane->resident_count + turns) + 1, sizeof *lane->chunks);
    HK_REQUIRE_MEMORY(lane->chunks);
    cut_run(lane, position, chosen.resident, MOST_CHUNK_ROWS, true);
    cut_run(lane, position + chosen.resident, streamed, chosen.step, false);
    for (int slot = 0; slot < hk_min(HK_SLOTS, turns); slot++)
        for (int i = 0; i < HK_TABLES; i++)
            if (dataset->formats[i].width)
                HK_TRY(hk_ml_allocate(lane->stream, chosen.step,
                                      (size_t)hk_table_row_size(&dataset->formats[i]),
                                      &lane->slots[slot][i]));
    hk_log(HK_LOG_INFO, "%s keeps %" PRId64 " rows, and streams %" PRId64 " in %" PRId64 " chunks",
           hk_device_get_properties(lane->device)->id, chosen.resident, streamed, turns);
done:
    return status;
}

static bool has_room(const hk_dataset *dataset, const hk_lane *lane, const hk_needs *needs) {
    split rows = {0};
    for (int64_t i = 0; i < lane->resident_count; i++) rows.resident += lane->chunks[i].rows;
    if (lane->chunk_count > lane->resident_count)
        rows.step = lane->chunks[lane->resident_count].rows;
    return footprint(dataset, needs, rows) <= (double)lane->budget;
}

hk_status hk_placement_prepare(hk_dataset *dataset, const hk_needs *needs) {
    hk_status status = HK_OK;
    bool is_kept = dataset->is_planned;
    for (int32_t i = 0; i < dataset->lane_count && is_kept; i++)
        is_kept = has_room(dataset, &dataset->lanes[i], needs);
    if (is_kept) return HK_OK;
    hk_placement_drop(dataset);
    HK_TRY(measure_budgets(dataset));
    for (int32_t i = 0; i < dataset->lane_count; i++) HK_TRY(plan_lane(dataset, i, needs));
    dataset->is_planned = true;
done:
    if (status != HK_OK) hk_placement_drop(dataset);
    return status;
}

void hk_placement_drop_states(hk_dataset *dataset) {
    for (int32_t i = 0; i < dataset->lane_count; i++) {
        for (int64_t j = 0; j < dataset->lanes[i].chunk_count; j++) {
            hk_chunk *chunk = &dataset->lanes[i].chunks[j];
            if (chunk->state && dataset->free_state) dataset->free_state(chunk->state);
            chunk->state = NULL;
        }
    }
    hk_message_release(dataset->survey);
    free(dataset->key);
    dataset->survey = dataset->key = NULL;
    dataset->free_state = NULL;
}

static void drop_lane(hk_lane *lane) {
    /* The slots do not know of the copy stream, on which a pass that failed may have left work. */
    if (lane->slots[0][HK_DATA]) {
        hk_error *pending = hk_error_take();
        (void)hk_stream_wait_stream(lane->stream, lane->copy_stream);
        hk_error_restore(pending);
    }
    for (int i = 0; i < HK_TABLES; i++) {
        for (int64_t j = 0; j < lane->chunk_count; j++) hk_array_release(lane->chunks[j].arrays[i]);
        for (int slot = 0; slot < HK_SLOTS; slot++) hk_buffer_release(lane->slots[slot][i]);
    }
    free(lane->chunks);
    *lane =
        (hk_lane){.device = lane->device, .stream = lane->stream, .copy_stream = lane->copy_stream};
}

void hk_placement_drop(hk_dataset *dataset) {
    hk_placement_drop_states(dataset);
    for (int32_t i = 0; i < dataset->lane_count; i++) drop_lane(&dataset->lanes[i]);
    dataset->is_planned = false;
}
