/* A dataset's answer to a k-means request. */
#include "ml/kmeans/large/visit.h"

static hk_status read_task(const hk_message *request, hk_kmeans_task *task) {
    hk_status status = HK_OK;
    HK_TRY(
        hk_message_read(request, HK_KMEANS_QUESTION, 1, sizeof *task->question, &task->question));
    if (task->kind != HK_ASK_KMEANS_SURVEY)
        HK_TRY(hk_message_read(request, HK_KMEANS_CENTRES, task->question->k,
                               (size_t)task->features * sizeof(double), &task->centres));
    if (task->kind == HK_ASK_KMEANS_SUMS)
        HK_TRY(hk_message_read(request, HK_KMEANS_RANGES, task->features + 1, 2 * sizeof(int32_t),
                               &task->ranges));
    if (task->kind == HK_ASK_KMEANS_SAMPLE)
        HK_TRY(hk_message_read(request, HK_KMEANS_RARITIES, task->question->k, sizeof(double),
                               &task->rarities));
done:
    return status;
}

hk_status hk_kmeans_answer(hk_dataset *dataset, const hk_message *request,
                           const hk_kmeans_outputs *outputs, hk_message **reply) {
    const hk_row_format format = hk_dataset_row_format(dataset);
    hk_kmeans_task task = {.kind = hk_message_kind_of(request), .features = format.features};
    if (outputs) task.outputs = *outputs;
    hk_status status = read_task(request, &task);
    if (status != HK_OK) return status;
    /* A survey leaves room for the leader's centres, but k has not been checked yet. */
    hk_kmeans_question planned = *task.question;
    if (task.kind == HK_ASK_KMEANS_SURVEY && (planned.most_k < 1 || planned.most_k > dataset->rows))
        planned.most_k = 1;
    hk_dataset_pass pass = {.needs = hk_kmeans_needs(format, &planned),
                            .free_state = hk_kmeans_chunk_free,
                            .key = &task.question->rows,
                            .key_size = sizeof task.question->rows,
                            .context = &task};
    switch (task.kind) {
    case HK_ASK_KMEANS_SURVEY: pass.work = hk_kmeans_work_survey; break;
    case HK_ASK_KMEANS_SUMS: pass.work = hk_kmeans_work_sums; break;
    case HK_ASK_KMEANS_INERTIA: pass.work = hk_kmeans_work_inertia; break;
    default: pass.work = hk_kmeans_work_picks;
    }
    return hk_dataset_run(dataset, &pass, reply);
}
