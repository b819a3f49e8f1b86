#include "ml/kmeans/iterate.h"

#include "base/error.h"
#include "ml/kmeans/kernels.h"

static hk_kmeans_shard *shard_of(const hk_lloyd *loop) {
    const hk_kmeans_iterator *iterator = loop->rows;
    return iterator->shard;
}

static hk_status queue_update(const hk_lloyd *loop) {
    const hk_kmeans_shard *shard = shard_of(loop);
    const hk_kmeans_options *options = loop->options;
    const hk_kmeans_step step = {&shard->format,
                                 options->metric,
                                 hk_untyped(shard->sums),
                                 loop->centres,
                                 loop->next,
                                 loop->empties,
                                 shard->report,
                                 {hk_kmeans_most_crowding(shard, shard->problem.rows, loop->k),
                                  options->max_changed, options->relocate_empty}};
    return hk_kmeans_launch_update(loop->stream, &step);
}

static hk_status queue_move_and_update(void *context) {
    const hk_lloyd *loop = context;
    const hk_kmeans_shard *shard = shard_of(loop);
    hk_status status = hk_kmeans_launch_move(shard, loop->stream, shard->labels);
    return status == HK_OK ? queue_update(loop) : status;
}

static hk_kmeans_job job_of(hk_lloyd *loop) {
    return (hk_kmeans_job){.source = loop->centres,
                           .k = loop->k,
                           .follow_up = queue_move_and_update,
                           .context = loop,
                           .partial_bytes =
                               (size_t)hk_kmeans_update_blocks(loop->k) * sizeof(double)};
}

static void swap_reports(hk_kmeans_iterator *iterator) {
    hk_buffer *other = iterator->other_report;
    iterator->other_report = iterator->shard->report;
    iterator->shard->report = other;
}

/* Queues the iteration after the loop's present one, and then waits for the present one. */
static hk_status run_ahead(const hk_lloyd *loop, kmeans_report *report) {
    hk_status status = HK_OK;
    hk_kmeans_iterator *iterator = loop->rows;
    hk_kmeans_shard *shard = iterator->shard;
    hk_lloyd following = *loop;
    following.centres = loop->next;
    following.next = loop->centres;
    hk_kmeans_job job = job_of(&following);
    job.report_before = shard->report;
    if (!iterator->reader) {
        HK_TRY(hk_stream_create(hk_stream_device(loop->stream), &iterator->reader));
        HK_TRY(hk_ml_allocate(loop->stream, 1, sizeof *report, &iterator->other_report));
    }
    /* In this order, and now, each stream waits for none of the other's later work. */
    HK_TRY(hk_buffer_use(iterator->other_report, loop->stream, HK_ACCESS_WRITE));
    HK_TRY(hk_buffer_use(shard->report, iterator->reader, HK_ACCESS_READ));
    swap_reports(iterator);
    HK_TRY(hk_kmeans_start(shard, loop->stream, &job, &iterator->queued));
    HK_TRY(hk_kmeans_read_report(iterator->reader, job.report_before, job.partial_bytes, report));
    iterator->is_ahead = !report->counts.halts;
    if (!iterator->is_ahead) swap_reports(iterator);
done:
    return status;
}

hk_status hk_kmeans_iterate(hk_lloyd *loop, hk_kmeans_progress *progress, int64_t *relocated) {
    hk_status status = HK_OK;
    hk_kmeans_iterator *iterator = loop->rows;
    hk_kmeans_shard *shard = iterator->shard;
    const hk_kmeans_job job = job_of(loop);
    hk_kmeans_attempt attempt = iterator->queued;
    kmeans_report report;
    if (!iterator->is_ahead) HK_TRY(hk_kmeans_start(shard, loop->stream, &job, &attempt));
    iterator->is_ahead = false;
    const bool runs_ahead = progress->iteration < loop->options->max_iter &&
                            !iterator->has_halted && shard->care == HK_CARE_NONE;
    HK_TRY(runs_ahead
               ? run_ahead(loop, &report)
               : hk_kmeans_read_report(loop->stream, shard->report, job.partial_bytes, &report));
    iterator->has_halted = report.counts.halts;
    HK_TRY(hk_kmeans_finish(shard, loop->stream, &job, attempt, &report));

    progress->changed = report.counts.changed;
    progress->skipped = shard->census.present - report.counts.active;
    if (report.counts.empty && loop->options->relocate_empty)
        HK_TRY(
            hk_kmeans_relocate(shard, loop->stream, loop->empties, report.counts.empty, relocated));
    if (*relocated) {
        HK_TRY(queue_update(loop));
        HK_TRY(hk_kmeans_read_report(loop->stream, shard->report, job.partial_bytes, &report));
    }
    progress->shift = hk_kmeans_add_partials(&report, hk_kmeans_update_blocks(loop->k));
done:
    return status;
}

hk_status hk_kmeans_iterator_settle(hk_kmeans_iterator *iterator, hk_stream *stream) {
    hk_status status = HK_OK;
    hk_kmeans_shard *shard = iterator->shard;
    kmeans_report report;
    if (iterator->is_ahead) {
        /* Its labels are a good start for the last assignment, unless it gave up on some. */
        HK_TRY(hk_kmeans_read_report(stream, shard->report, 0, &report));
        shard->has_gaps = !report.counts.bad_centre &&
                          report.counts.crowding <= iterator->queued.search.most_crowding;
    }
done:
    iterator->is_ahead = iterator->has_halted = false;
    return status;
}

void hk_kmeans_iterator_free(hk_kmeans_iterator *iterator) {
    hk_kmeans_shard_release(iterator->shard);
    hk_buffer_release(iterator->other_report);
    hk_stream_release(iterator->reader);
}
