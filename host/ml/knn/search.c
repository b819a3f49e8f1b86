/* Runs the kernels in order: packing, then for each batch of queries its rounds of filter and
 * refine. Queries whose lists overflow get another pass without the copies among the rows, and
 * then a last one with a direct filter and longer lists. */
#include <stdlib.h>

#include "base/callbacks.h"
#include "ml/common/numbering.h"
#include "ml/knn/copies.h"
#include "ml/knn/kernels.h"

/* Whole tiles, so that the main loop needs no bounds. The rows past `count` are zeros. */
static hk_status allocate_tiles(hk_stream *stream, int64_t count, size_t size, hk_buffer **buffer) {
    int64_t padded = hk_round_up(count, KNN_TILE_MULTIPLE);
    hk_status status = hk_ml_allocate(stream, padded, size, buffer);
    if (status != HK_OK) return status;
    return hk_buffer_fill(stream, *buffer, (uint64_t)count * size, 0,
                          (uint64_t)(padded - count) * size);
}

hk_status hk_knn_report_create(hk_stream *stream, hk_buffer **report) {
    return hk_ml_allocate_zeroed(stream, sizeof(knn_report), report);
}

hk_status hk_knn_report_read(hk_stream *stream, hk_buffer *buffer, knn_report *report) {
    hk_status status = hk_buffer_download(stream, buffer, 0, sizeof *report, report);
    if (status != HK_OK || (!report->bad_row && !report->bad_query)) return status;
    return hk_fail(HK_ERROR_VALUE,
                   "row %lld of %s holds NaN, infinity or a magnitude above 1e150, so it has no "
                   "distance to anything: drop the row or replace the value",
                   report->bad_row ? hk_ml_row_number(~report->bad_row)
                                   : hk_ml_query_number(~report->bad_query),
                   report->bad_row ? "data" : "queries");
}

/* Moves 8-bit data into int8's range, and rounds nothing. */
static hk_status centre_bytes(const hk_index *index, hk_stream *stream) {
    size_t features = index->problem.features;
    double *centre = malloc(features * sizeof *centre);
    if (!centre) return hk_fail_host_memory();
    double middle = hk_array_get_info(index->data)->dtype == HK_UINT8 ? 128 : 0;
    for (size_t i = 0; i < features; i++) centre[i] = middle;
    hk_status status =
        hk_buffer_upload(stream, index->centre, 0, centre, features * sizeof *centre);
    free(centre);
    return status;
}

hk_status hk_index_pack(hk_index *index, hk_stream *stream, hk_buffer *report) {
    hk_status status = HK_OK;
    const ml_problem *problem = &index->problem;
    index->problem = hk_knn_tensor_problem(hk_array_get_info(index->data), (int)index->metric);
    HK_TRY(hk_ml_allocate(stream, problem->features, sizeof(double), &index->centre));
    HK_TRY(hk_ml_allocate_zeroed(stream, sizeof(ml_frame), &index->frame));
    HK_TRY(allocate_tiles(stream, problem->rows, problem->pitch, &index->packed));
    HK_TRY(allocate_tiles(stream, problem->rows, sizeof(float), &index->biases));
    HK_TRY(problem->filter == ML_FILTER_BYTE
               ? centre_bytes(index, stream)
               : hk_ml_launch_frame(stream, problem, index->data, NULL, false, index->centre,
                                    index->frame));
    HK_TRY(hk_knn_launch_pack(index, stream, report));
done:
    return status;
}

/* Waits whenever much work is queued, so that an interrupt leaves little of the search to run. */
static hk_status keep_pace(hk_knn_pass *pass, const knn_round *round) {
    const double most_for_each_multiprocessor = 2e9; /* a millisecond or more */
    const hk_device_properties *device = hk_device_get_properties(hk_stream_device(pass->stream));
    pass->queued_products += (double)round->queries * (round->end - round->begin) *
                             (double)hk_max(32, pass->problem.features);
    if (pass->queued_products < most_for_each_multiprocessor * device->multiprocessors)
        return HK_OK;
    pass->queued_products = 0;
    hk_status status = hk_stream_synchronize(pass->stream);
    return status == HK_OK ? hk_ml_check_stop_flag() : status;
}

static hk_status run_batch(hk_knn_pass *pass, const hk_knn_schedule *schedule, knn_round round) {
    hk_status status = HK_OK;
    HK_TRY(hk_knn_launch_open(pass, &round));
    for (int i = 0; i < schedule->round_count; i++) {
        round.begin = round.end;
        round.end = (unsigned)schedule->round_ends[i];
        round.is_last = i == schedule->round_count - 1;
        HK_TRY(hk_knn_launch_filter(pass, &round));
        HK_TRY(keep_pace(pass, &round));
        HK_TRY(hk_knn_launch_refine(pass, &round));
    }
done:
    return status;
}

static hk_status run_pass(hk_knn_pass pass, int64_t count, knn_round round, knn_report *report) {
    hk_status status = HK_OK;
    hk_stream *stream = pass.stream;
    hk_knn_schedule schedule =
        hk_knn_plan_schedule(hk_device_get_properties(hk_stream_device(stream)), &pass.problem,
                             count, round.k, !pass.deferred, hk_index_workspace(pass.index));
    int64_t batch = schedule.batch;
    if (hk_knn_uses_tensor_cores(&pass.problem))
        HK_TRY(allocate_tiles(stream, batch, pass.problem.pitch, &pass.packed_queries));
    HK_TRY(hk_ml_allocate(stream, batch, sizeof(knn_query), &pass.records));
    HK_TRY(
        hk_ml_allocate(stream, batch * schedule.capacity, sizeof(knn_candidate), &pass.candidates));
    HK_TRY(hk_ml_allocate(stream, batch * round.k, sizeof(double), &pass.best_keys));
    HK_TRY(hk_ml_allocate(stream, batch * round.k, sizeof(uint32_t), &pass.best_rows));

    round.capacity = (unsigned)schedule.capacity;
    for (int64_t first = 0; first < count; first += batch) {
        round.first_query = (unsigned)first;
        round.queries = (unsigned)hk_min(batch, count - first);
        HK_TRY(run_batch(&pass, &schedule, round));
    }
    HK_TRY(hk_knn_report_read(stream, pass.report, report));
done:
    hk_buffer_release(pass.packed_queries);
    hk_buffer_release(pass.records);
    hk_buffer_release(pass.candidates);
    hk_buffer_release(pass.best_keys);
    hk_buffer_release(pass.best_rows);
    return status;
}

/* A pass over `outcome->deferred` queries. Those that it defers again become the picked ones. */
static hk_status run_and_defer(hk_knn_pass *pass, knn_round round, knn_report *outcome) {
    hk_status status = HK_OK;
    const int64_t count = outcome->deferred;
    if (pass->picked) HK_TRY(hk_buffer_fill(pass->stream, pass->report, 0, 0, sizeof *outcome));
    HK_TRY(hk_ml_allocate(pass->stream, count, sizeof(uint32_t), &pass->deferred));
    HK_TRY(run_pass(*pass, count, round, outcome));
done:
    hk_buffer_release(pass->picked);
    pass->picked = pass->deferred;
    pass->deferred = NULL;
    return status;
}

hk_status hk_knn_search(const hk_index *index, hk_stream *stream, hk_array *queries,
                        hk_buffer *report, hk_array *distances, hk_array *indices) {
    hk_status status = HK_OK;
    const hk_array_info *results = hk_array_get_info(indices);
    knn_round round = {.k = (unsigned)results->shape[results->ndim - 1], .is_self_join = !queries};
    knn_report outcome = {.deferred = (unsigned)(results->size / round.k)};
    hk_knn_pass pass = {.index = index,
                        .stream = stream,
                        .queries = queries ? queries : index->data,
                        .biases = hk_buffer_retain(index->biases),
                        .report = report,
                        .distances = distances,
                        .indices = indices};
    const ml_problem direct = hk_knn_direct_problem(
        hk_array_get_info(index->data), (int)index->metric, hk_array_get_info(pass.queries)->dtype);
    pass.problem = index->packed ? index->problem : direct;

    if (outcome.deferred) HK_TRY(run_and_defer(&pass, round, &outcome));
    if (outcome.deferred && outcome.has_overflow)
        HK_TRY(hk_knn_hide_copies(&pass, (int64_t)round.k + round.is_self_join));
    if (pass.hidden && index->packed) HK_TRY(run_and_defer(&pass, round, &outcome));
    if (!outcome.deferred) goto done;
    if (index->packed)
        hk_log(HK_LOG_INFO, "k-NN: %u queries go on to the direct filter", outcome.deferred);
    pass.problem = direct;
    HK_TRY(run_pass(pass, outcome.deferred, round, &outcome));
done:
    hk_buffer_release(pass.picked);
    hk_buffer_release(pass.hidden);
    hk_buffer_release(pass.biases);
    return status;
}
