#include "ml/dataset/pass.h"

#include <stdlib.h>
#include <string.h>

#include "array/view.h"
#include "base/callbacks.h"
#include "base/threads.h"
#include "ml/common/launching.h"
#include "ml/common/numbering.h"

enum {
    MOST_SHORTAGES = 3,
    NANOSECONDS_BETWEEN_POLLS = 25000000,
    DOWNLOAD_PIECE = 2 << 20 /* a larger one would queue for the pinned ring */
};

typedef struct outcome {
    hk_status status;
    hk_error *error;
    hk_message *reply;
    _Atomic(bool) must_stop;
} outcome;

typedef struct crew {
    hk_dataset *dataset;
    const hk_dataset_pass *pass;
    outcome *outcomes;
    _Atomic(int32_t) next_lane;
    hk_status interrupt; /* that the caller's thread met while it waited for the others */

    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    int32_t ended; /* lanes */
} crew;

static hk_status view_rows(const hk_tour *tour, int table, hk_buffer *buffer) {
    const hk_table *format = &tour->dataset->formats[table];
    return hk_array_from_buffer(buffer, 0, format->dtype, table == HK_DATA ? 2 : 1,
                                (const int64_t[]){tour->chunk->rows, format->width}, NULL, true,
                                &tour->chunk->arrays[table]);
}

static hk_status load_resident(const hk_tour *tour, int table) {
    hk_status status = HK_OK;
    hk_buffer *buffer = NULL;
    HK_TRY(hk_ml_allocate(tour->stream, tour->chunk->rows,
                          (size_t)hk_table_row_size(&tour->dataset->formats[table]), &buffer));
    HK_TRY(hk_dataset_upload(tour->dataset, tour->stream, tour->chunk, table, buffer));
    HK_TRY(view_rows(tour, table, buffer));
done:
    hk_buffer_release(buffer);
    return status;
}

static void leave_chunk(hk_tour *tour) {
    hk_chunk *chunk = tour->chunk;
    for (int i = 0; chunk && !chunk->is_resident && i < HK_TABLES; i++) {
        hk_array_release(chunk->arrays[i]);
        chunk->arrays[i] = NULL;
    }
    tour->chunk = NULL;
}

static hk_status enter_next(hk_tour *tour) {
    hk_status status = HK_OK;
    hk_lane *lane = tour->lane;
    leave_chunk(tour);
    if (tour->next == lane->chunk_count) return hk_stream_synchronize(tour->stream);
    HK_TRY(hk_ml_poll_now_and_then(&tour->last_poll));
    HK_TRY(hk_ml_check_stop_flag());
    const int64_t turn = tour->next - lane->resident_count;
    tour->chunk = &lane->chunks[tour->next++];
    if (turn >= 0) HK_TRY(hk_feeder_take(&tour->feeder, turn));
    for (int i = 0; i < HK_TABLES; i++)
        if (tour->dataset->formats[i].width && !tour->chunk->arrays[i])
            HK_TRY(turn < 0 ? load_resident(tour, i)
                            : view_rows(tour, i, lane->slots[turn % HK_SLOTS][i]));
done:
    return status;
}

bool hk_tour_advance(hk_tour *tour, hk_status *status) {
    *status = enter_next(tour);
    return *status == HK_OK && tour->chunk;
}

hk_status hk_tour_download(const hk_tour *tour, hk_buffer *source, int64_t offset, int64_t size,
                           void *target) {
    hk_status status = HK_OK;
    const int64_t piece = tour->feeder.is_running ? DOWNLOAD_PIECE : size;
    for (int64_t first = 0; first < size && status == HK_OK; first += piece)
        status = hk_buffer_download(tour->stream, source, (uint64_t)(offset + first),
                                    (uint64_t)hk_min(piece, size - first), (char *)target + first);
    return status;
}

hk_status hk_tour_deliver(const hk_tour *tour, const hk_array *result, void *all_rows) {
    const hk_array_info *info = hk_array_get_info(result);
    const int64_t size = (int64_t)hk_byte_count(info->dtype, info->size);
    return hk_tour_download(tour, info->buffer, (int64_t)hk_offset_of(info), size,
                            (char *)all_rows + tour->chunk->position * (size / tour->chunk->rows));
}

static int64_t number_row(const void *context, int64_t row) {
    const hk_tour *tour = context;
    return tour->chunk ? hk_dataset_row_at(tour->dataset, tour->chunk->position + row) : row;
}

static void stop_lanes(crew *all, int32_t first) {
    for (int32_t i = first; i < all->dataset->lane_count; i++)
        atomic_store(&all->outcomes[i].must_stop, true);
}

static void run_lane(crew *all, int32_t index) {
    hk_lane *lane = &all->dataset->lanes[index];
    outcome *own = &all->outcomes[index];
    hk_tour tour = {.dataset = all->dataset, .stream = lane->stream, .lane = lane};
    hk_ml_set_stop_flag(&own->must_stop);
    *hk_ml_numbering() = (hk_numbering){.of_row = number_row, .context = &tour};
    own->status = hk_feeder_start(&tour.feeder, all->dataset, lane);
    if (own->status == HK_OK) own->status = all->pass->work(&tour, all->pass->context, &own->reply);
    *hk_ml_numbering() = (hk_numbering){0};
    hk_ml_set_stop_flag(NULL);
    if (own->status != HK_OK) {
        own->error = hk_error_take();
        /* Earlier lanes go on after any other failure, since they may find an earlier bad row. */
        const bool is_first_to_stop = !atomic_load(&own->must_stop);
        stop_lanes(all, own->status == HK_ERROR_INTERRUPTED && is_first_to_stop ? 0 : index);
    }
    hk_feeder_stop(&tour.feeder);
    leave_chunk(&tour);
    pthread_mutex_lock(&all->lock);
    all->ended++;
    pthread_cond_signal(&all->has_ended);
    pthread_mutex_unlock(&all->lock);
}

/* Whether all lanes end before it is time to poll again. */
static bool have_ended_soon(crew *all) {
    const struct timespec due = hk_deadline_in(NANOSECONDS_BETWEEN_POLLS);
    pthread_mutex_lock(&all->lock);
    while (all->ended < all->dataset->lane_count)
        if (pthread_cond_timedwait(&all->has_ended, &all->lock, &due)) break;
    const bool have_ended = all->ended == all->dataset->lane_count;
    pthread_mutex_unlock(&all->lock);
    return have_ended;
}

static void watch_for_interrupt(crew *all) {
    while (!atomic_load(&all->outcomes[0].must_stop) && !have_ended_soon(all)) {
        all->interrupt = hk_poll_interrupt();
        if (all->interrupt != HK_OK) stop_lanes(all, 0);
    }
}

/* The first lane is the caller's, whose thread may be the only one that sees an interrupt. */
static void run_lanes(void *context, size_t worker) {
    crew *all = context;
    if (worker == 0) run_lane(all, 0);
    for (int32_t index; (index = atomic_fetch_add(&all->next_lane, 1)) < all->dataset->lane_count;)
        run_lane(all, index);
    if (worker == 0) watch_for_interrupt(all);
}

static hk_status attempt(hk_dataset *dataset, const hk_dataset_pass *pass, hk_message **reply) {
    const int32_t count = dataset->lane_count;
    crew all = {.dataset = dataset,
                .pass = pass,
                .outcomes = calloc((size_t)count, sizeof(outcome)),
                .next_lane = 1,
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .has_ended = PTHREAD_COND_INITIALIZER};
    if (!all.outcomes) return hk_fail_host_memory();
    hk_run_workers((size_t)count, run_lanes, &all);
    pthread_cond_destroy(&all.has_ended);
    pthread_mutex_destroy(&all.lock);

    hk_status status = all.interrupt;
    for (int32_t i = 0; i < count && status == HK_OK; i++) {
        status = all.outcomes[i].status;
        if (status == HK_OK) continue;
        hk_error_restore(all.outcomes[i].error);
        all.outcomes[i].error = NULL;
    }
    hk_message *total = all.outcomes[0].reply;
    for (int32_t i = 1; i < count && total && status == HK_OK; i++)
        status = hk_message_merge(total, all.outcomes[i].reply);
    if (status == HK_OK) *reply = hk_message_retain(total);
    for (int32_t i = 0; i < count; i++) {
        hk_message_release(all.outcomes[i].reply);
        hk_error_free(all.outcomes[i].error);
    }
    free(all.outcomes);
    return status;
}

static hk_status prepare(hk_dataset *dataset, const hk_dataset_pass *pass) {
    hk_status status = hk_placement_prepare(dataset, &pass->needs);
    if (status != HK_OK) return status;
    if (dataset->key && dataset->free_state == pass->free_state &&
        dataset->key_size == pass->key_size && memcmp(dataset->key, pass->key, pass->key_size) == 0)
        return HK_OK;
    hk_placement_drop_states(dataset);
    if (!pass->free_state) return HK_OK;
    dataset->key = malloc(pass->key_size);
    if (!dataset->key) return hk_fail_host_memory();
    memcpy(dataset->key, pass->key, pass->key_size);
    dataset->key_size = pass->key_size;
    dataset->free_state = pass->free_state;
    return HK_OK;
}

hk_status hk_dataset_run(hk_dataset *dataset, const hk_dataset_pass *pass, hk_message **reply) {
    hk_status status = HK_OK;
    pthread_mutex_lock(&dataset->lock);
    for (;;) {
        HK_TRY(prepare(dataset, pass));
        status = attempt(dataset, pass, reply);
        if (status != HK_ERROR_OUT_OF_MEMORY || dataset->shortages == MOST_SHORTAGES) break;
        /* Another process may have planned for the same free memory. */
        hk_log(HK_LOG_INFO, "the pass starts again in half the memory, after: %s", hk_last_error());
        hk_placement_drop(dataset);
        dataset->shortages++;
    }
done:
    if (status == HK_ERROR_OUT_OF_MEMORY) {
        hk_placement_drop(dataset);
        dataset->shortages = 0;
    }
    pthread_mutex_unlock(&dataset->lock);
    return status;
}

hk_status hk_dataset_make_room(hk_dataset *dataset, const hk_needs *needs) {
    pthread_mutex_lock(&dataset->lock);
    hk_status status = hk_placement_prepare(dataset, needs);
    pthread_mutex_unlock(&dataset->lock);
    return status;
}

hk_status hk_dataset_room(hk_dataset *dataset, int64_t *bytes) {
    pthread_mutex_lock(&dataset->lock);
    hk_status status = hk_placement_room(dataset, bytes);
    pthread_mutex_unlock(&dataset->lock);
    return status;
}
