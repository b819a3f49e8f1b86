/* The k-means functions of one dataset, which leads and answers in the same process. */
#include "base/options.h"
#include "base/ranges.h"
#include "ml/dataset/pass.h"
#include "ml/kmeans/large/leader.h"

/* The steps of hk_dataset_kmeans_step are numbered from here, apart from those of a fit. */
static const int64_t FIRST_OWN_STEP = (int64_t)1 << 60;

static hk_status start(hk_kmeans_leader *leader, hk_dataset *dataset, hk_stream *stream,
                       const hk_kmeans_options *options) {
    hk_status status = hk_dataset_check(dataset);
    if (status != HK_OK) return status;
    return hk_kmeans_leader_start(leader, hk_dataset_as_peers(dataset), stream, options);
}

static hk_status label_rows(const hk_kmeans_leader *leader, hk_dataset *dataset, hk_array *centres,
                            hk_kmeans_outputs outputs, hk_kmeans_stats *stats) {
    hk_status status = HK_OK;
    hk_message *request = NULL, *reply = NULL;
    hk_kmeans_question question = leader->question;
    kmeans_totals totals;
    int64_t rows = 0;
    question.step = 0;
    question.most_k = hk_array_get_info(centres)->shape[0];
    HK_TRY(hk_kmeans_leader_request(leader, HK_ASK_KMEANS_INERTIA, question, centres, &request));
    HK_TRY(hk_kmeans_answer(dataset, request, &outputs, &reply));
    HK_TRY(hk_kmeans_read_inertia(reply, &totals, &rows));
    hk_kmeans_fill_stats(totals, rows, stats);
done:
    hk_message_release(request);
    hk_message_release(reply);
    return status;
}

hk_status hk_dataset_kmeans(hk_dataset *dataset, hk_stream *stream, int64_t k,
                            const hk_kmeans_options *options, hk_array **centers, int32_t *labels,
                            hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_kmeans_leader leader = {0};
    hk_array *found = NULL;
    hk_kmeans_stats whole = {.struct_size = sizeof whole};
    int64_t room = 0;
    HK_REQUIRE_ARG(centers);
    *centers = NULL;
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(start(&leader, dataset, stream, options));
    leader.skips_inertia = leader.options.n_init == 1;
    HK_TRY(hk_dataset_room(dataset, &room));
    HK_TRY(hk_kmeans_leader_fit(&leader, k, room, &found, &whole));
    if (labels || (stats && leader.skips_inertia))
        HK_TRY(label_rows(&leader, dataset, found, (hk_kmeans_outputs){.labels = labels}, &whole));
    if (stats) hk_options_write(stats, stats->struct_size, &whole, sizeof whole);
    *centers = hk_array_retain(found);
done:
    hk_array_release(found);
    hk_kmeans_leader_free(&leader);
    return status;
}

hk_status hk_dataset_kmeans_assign(hk_dataset *dataset, hk_stream *stream, hk_array *centers,
                                   const hk_kmeans_options *options, void *distances,
                                   int32_t *labels, hk_kmeans_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_kmeans_leader leader = {0};
    hk_kmeans_stats whole = {0};
    HK_REQUIRE_ARG(centers);
    HK_TRY(hk_kmeans_check_stats(stats));
    HK_TRY(start(&leader, dataset, stream, options));
    const hk_table *data = &dataset->formats[HK_DATA];
    HK_TRY(hk_kmeans_check_centres(stream, centers, data->width, "centers"));
    const hk_kmeans_outputs outputs = {labels, distances,
                                       hk_kmeans_center_dtype(&leader.options, data->dtype)};
    HK_TRY(label_rows(&leader, dataset, centers, outputs, &whole));
    if (stats) hk_options_write(stats, stats->struct_size, &whole, sizeof whole);
done:
    hk_kmeans_leader_free(&leader);
    return status;
}

hk_status hk_dataset_kmeans_step(hk_dataset *dataset, hk_stream *stream, hk_array *centers,
                                 const hk_kmeans_options *options, hk_array **updated,
                                 int64_t *changed, double *shift, int64_t *empty) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_kmeans_leader leader = {0};
    hk_kmeans_iteration iteration = {0};
    HK_REQUIRE_ARG(updated);
    *updated = NULL;
    HK_REQUIRE_ARG(centers);
    HK_TRY(start(&leader, dataset, stream, options));
    HK_TRY(hk_kmeans_check_centres(stream, centers, dataset->formats[HK_DATA].width, "centers"));
    const hk_kmeans_row_options *rows = &leader.question.rows;
    if (dataset->survey && memcmp(dataset->key, rows, sizeof *rows) == 0)
        leader.survey = hk_message_retain(dataset->survey);
    const int64_t *shape = hk_array_get_info(centers)->shape;
    HK_TRY(hk_kmeans_leader_survey(&leader, shape[0]));

    hk_kmeans_leader_plan(&leader, shape[0], 0);
    leader.question.step = FIRST_OWN_STEP + dataset->steps++;
    HK_TRY(hk_array_astype(stream, centers, HK_FLOAT64, false, &iteration.centres));
    HK_TRY(hk_array_empty(stream, HK_MEMORY_DEVICE, HK_FLOAT64, 2, shape, &iteration.next));
    HK_TRY(hk_kmeans_leader_iterate(&leader, &iteration));
    if (!dataset->survey) dataset->survey = hk_message_retain(leader.survey);
    if (changed) *changed = iteration.changes.changed;
    if (shift) *shift = iteration.shift;
    if (empty) *empty = iteration.empty;
    *updated = hk_array_retain(iteration.next);
done:
    hk_array_release(iteration.centres);
    hk_array_release(iteration.next);
    hk_kmeans_leader_free(&leader);
    return status;
}
