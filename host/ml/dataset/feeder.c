#include "ml/dataset/feeder.h"

#include <signal.h>
#include <string.h>

static hk_status fill_slot(const hk_feeder *feeder, int64_t turn) {
    hk_status status = HK_OK;
    const hk_lane *lane = feeder->lane;
    hk_buffer *const *slot = lane->slots[turn % HK_SLOTS];
    for (int i = 0; i < HK_TABLES; i++)
        if (slot[i])
            HK_TRY(hk_dataset_upload(feeder->dataset, lane->copy_stream,
                                     &lane->chunks[lane->resident_count + turn], i, slot[i]));
    HK_TRY(hk_stream_synchronize(lane->copy_stream));
done:
    return status;
}

static void *feed(void *context) {
    hk_feeder *feeder = context;
    const int64_t turns = feeder->lane->chunk_count - feeder->lane->resident_count;
    pthread_mutex_lock(&feeder->lock);
    while (feeder->filled < turns && feeder->status == HK_OK && !feeder->must_stop) {
        const int64_t turn = feeder->filled;
        if (turn == feeder->emptied + HK_SLOTS) {
            pthread_cond_wait(&feeder->changed, &feeder->lock);
            continue;
        }
        pthread_mutex_unlock(&feeder->lock);
        const hk_status status = fill_slot(feeder, turn);
        pthread_mutex_lock(&feeder->lock);
        feeder->status = status;
        if (status == HK_OK)
            feeder->filled++;
        else
            feeder->error = hk_error_take();
        pthread_cond_signal(&feeder->changed);
    }
    pthread_mutex_unlock(&feeder->lock);
    return NULL;
}

hk_status hk_feeder_start(hk_feeder *feeder, const hk_dataset *dataset, const hk_lane *lane) {
    if (lane->chunk_count == lane->resident_count) return HK_OK;
    hk_status status = hk_stream_synchronize(lane->stream);
    if (status != HK_OK) return status;
    *feeder = (hk_feeder){.dataset = dataset,
                          .lane = lane,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    /* Signals stay with the application's own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int failure = pthread_create(&feeder->thread, NULL, feed, feeder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    feeder->is_running = !failure;
    if (!failure) return HK_OK;
    return hk_fail(HK_ERROR_DEVICE, "cannot start a thread to stream the rows: %s",
                   strerror(failure));
}

hk_status hk_feeder_take(hk_feeder *feeder, int64_t turn) {
    hk_status status = hk_stream_synchronize(feeder->lane->stream);
    if (status != HK_OK) return status;
    pthread_mutex_lock(&feeder->lock);
    feeder->emptied = turn;
    pthread_cond_signal(&feeder->changed);
    while (feeder->filled <= turn && feeder->status == HK_OK)
        pthread_cond_wait(&feeder->changed, &feeder->lock);
    status = feeder->status;
    if (status != HK_OK) hk_error_restore(feeder->error);
    feeder->error = NULL;
    pthread_mutex_unlock(&feeder->lock);
    return status;
}

void hk_feeder_stop(hk_feeder *feeder) {
    if (!feeder->is_running) return;
    pthread_mutex_lock(&feeder->lock);
    feeder->must_stop = true;
    pthread_cond_signal(&feeder->changed);
    pthread_mutex_unlock(&feeder->lock);
    pthread_join(feeder->thread, NULL);
    hk_error_free(feeder->error);
    pthread_cond_destroy(&feeder->changed);
    pthread_mutex_destroy(&feeder->lock);
    feeder->is_running = false;
}
