/* A dataset's answer to a request of logistic regression. */
#include "ml/common/operands.h"
#include "ml/dataset/pass.h"
#include "ml/logistic/large/protocol.h"
#include "ml/logistic/shard.h"

typedef struct evaluation {
    int64_t classes;
    const double *class_weights; /* or NULL */
    const double *point;
    int64_t shape[2];
} evaluation;

static hk_status open_shard(const hk_tour *tour, int64_t classes, hk_array *weights,
                            hk_array *class_weights, hk_logistic_shard **shard) {
    hk_array *const *arrays = tour->chunk->arrays;
    hk_logistic_options options;
    hk_logistic_options_init(&options);
    options.n_classes = classes;
    options.weights = weights;
    options.class_weights = class_weights;
    return hk_logistic_shard_create(tour->stream, arrays[HK_DATA], arrays[HK_LABELS], &options,
                                    shard);
}

static hk_status start_census(const hk_tour *tour, int64_t rows, int32_t classes, int64_t totals,
                              hk_message **reply) {
    const hk_row_format format = hk_dataset_row_format(tour->dataset);
    return hk_message_create(HK_ASK_LOGISTIC_SURVEY + HK_REPLY,
                             HK_PARTS(hk_part_of(HK_MERGE_EQUAL, &format, 1, sizeof format),
                                      hk_part_of(HK_MERGE_INTEGERS, &rows, 1, sizeof rows),
                                      hk_part_of(HK_MERGE_MAXIMUM, &classes, 1, sizeof classes),
                                      hk_part_of(HK_MERGE_REALS, NULL, totals, sizeof(double))),
                             reply);
}

static hk_status survey_chunk(const hk_tour *tour, const hk_logistic_question *question,
                              hk_message *total) {
    hk_status status = HK_OK;
    hk_logistic_shard *shard = NULL;
    hk_array *given = tour->chunk->arrays[HK_WEIGHTS], *weights = NULL;
    hk_message *part = NULL;
    if (given) HK_TRY(hk_array_astype(tour->stream, given, HK_FLOAT64, false, &weights));
    HK_TRY(open_shard(tour, question->classes, weights, NULL, &shard));
    HK_TRY(start_census(tour, shard->rows, (int32_t)shard->classes,
                        question->wants_totals ? shard->classes : 0, &part));
    if (question->wants_totals)
        HK_TRY(hk_logistic_add_class_totals(shard, tour->stream, weights,
                                            hk_message_part(part, HK_CENSUS_TOTALS)));
    HK_TRY(hk_message_merge(total, part));
done:
    hk_message_release(part);
    hk_logistic_shard_release(shard);
    hk_array_release(weights);
    return status;
}

static hk_status survey(hk_tour *tour, const void *question, hk_message **reply) {
    hk_status status = HK_OK;
    HK_TRY(start_census(tour, 0, 2, 0, reply));
    while (hk_tour_advance(tour, &status)) HK_TRY(survey_chunk(tour, question, *reply));
done:
    return status;
}

static hk_status start_sums(const evaluation *job, hk_message **reply) {
    const int64_t size = job->shape[0] * job->shape[1] + 2;
    return hk_message_create(HK_ASK_LOGISTIC_SUMS + HK_REPLY,
                             HK_PARTS(hk_part_of(HK_MERGE_REALS, NULL, size, sizeof(double))),
                             reply);
}

static hk_status evaluate_chunk(const hk_tour *tour, const evaluation *job, hk_array *point,
                                hk_array *class_weights, hk_message *total) {
    hk_status status = HK_OK;
    hk_chunk *chunk = tour->chunk;
    hk_logistic_shard *shard = hk_logistic_shard_retain(chunk->state);
    hk_array *sums = NULL;
    hk_message *part = NULL;
    if (!shard) {
        HK_TRY(open_shard(tour, job->classes, chunk->arrays[HK_WEIGHTS], class_weights, &shard));
        if (chunk->is_resident) chunk->state = hk_logistic_shard_retain(shard);
    }
    HK_TRY(hk_logistic_shard_evaluate(shard, tour->stream, point, &sums));
    HK_TRY(start_sums(job, &part));
    HK_TRY(hk_tour_download(tour, hk_array_get_info(sums)->buffer, 0,
                            (int64_t)hk_message_part_size(part, 0), hk_message_part(part, 0)));
    HK_TRY(hk_message_merge(total, part));
done:
    hk_message_release(part);
    hk_array_release(sums);
    hk_logistic_shard_release(shard);
    return status;
}

static hk_status evaluate(hk_tour *tour, const void *context, hk_message **reply) {
    hk_status status = HK_OK;
    const evaluation *job = context;
    hk_array *point = NULL, *class_weights = NULL;
    HK_TRY(start_sums(job, reply));
    HK_TRY(hk_array_from_host(tour->stream, job->point, HK_FLOAT64, 2, job->shape, NULL, &point));
    if (job->class_weights)
        HK_TRY(hk_array_from_host(tour->stream, job->class_weights, HK_FLOAT64, 1, &job->classes,
                                  NULL, &class_weights));
    while (hk_tour_advance(tour, &status))
        HK_TRY(evaluate_chunk(tour, job, point, class_weights, *reply));
done:
    hk_array_release(point);
    hk_array_release(class_weights);
    return status;
}

static void free_shard(void *shard) { hk_logistic_shard_release(shard); }

static hk_status read_evaluation(const hk_message *request, int64_t features, evaluation *job) {
    const double *classes = hk_message_part(request, 0);
    const uint64_t count = hk_message_part_size(request, 0) / sizeof *classes;
    if (!count || !(classes[0] >= 2 && classes[0] <= HK_LOGISTIC_MOST_CLASSES) ||
        (count > 1 && (double)count != classes[0] + 1))
        return hk_fail_damaged_message();
    job->classes = (int64_t)classes[0];
    job->class_weights = count > 1 ? classes + 1 : NULL;
    job->shape[0] = hk_logistic_outputs(job->classes);
    job->shape[1] = features + 1;
    return hk_message_read(request, 1, job->shape[0] * job->shape[1], sizeof(double), &job->point);
}

static hk_needs needs_of(const hk_dataset *dataset, int64_t classes) {
    const hk_dtype dtype = hk_ml_real_dtype(dataset->formats[HK_DATA].dtype);
    return hk_logistic_needs(dataset, dtype, hk_logistic_outputs(classes), false);
}

/* The leader makes its solver next, so the rows must then leave room for one. */
static hk_status answer_survey(hk_dataset *dataset, const hk_message *request, hk_message **reply) {
    hk_status status = HK_OK;
    hk_message *census = NULL;
    hk_dataset_pass pass = {.needs = needs_of(dataset, 2), .work = survey};
    HK_TRY(hk_message_read(request, 0, 1, sizeof(hk_logistic_question), &pass.context));
    HK_TRY(hk_dataset_run(dataset, &pass, &census));
    pass.needs = needs_of(dataset, *(const int32_t *)hk_message_part(census, HK_CENSUS_CLASSES));
    HK_TRY(hk_dataset_make_room(dataset, &pass.needs));
    *reply = hk_message_retain(census);
done:
    hk_message_release(census);
    return status;
}

static hk_status answer_sums(hk_dataset *dataset, const hk_message *request, hk_message **reply) {
    evaluation job;
    hk_status status = read_evaluation(request, dataset->formats[HK_DATA].width, &job);
    if (status != HK_OK) return status;
    const hk_dataset_pass pass = {.needs = needs_of(dataset, job.classes),
                                  .free_state = free_shard,
                                  .key = hk_message_part(request, 0),
                                  .key_size = hk_message_part_size(request, 0),
                                  .work = evaluate,
                                  .context = &job};
    return hk_dataset_run(dataset, &pass, reply);
}

hk_status hk_logistic_answer(hk_dataset *dataset, const hk_message *request, hk_message **reply) {
    if (!dataset->formats[HK_LABELS].width)
        return hk_fail(HK_ERROR_VALUE, "the dataset has no labels: give them to hk_dataset_add");
    const bool is_survey = hk_message_kind_of(request) == HK_ASK_LOGISTIC_SURVEY;
    return (is_survey ? answer_survey : answer_sums)(dataset, request, reply);
}
