/* A dataset's answer to a search: each batch of queries takes a pass, in which a lane merges its
 * chunks' neighbours on its device. */
#include <math.h>
#include <string.h>

#include "ml/common/numbering.h"
#include "ml/common/operands.h"
#include "ml/dataset/pass.h"
#include "ml/knn/kernels.h"
#include "ml/knn/large/protocol.h"

const hk_family hk_knn_rekey_family = {"ml/knn/rekey.cu", "knn_rekey", {"DATA", "QUERY", "METRIC"}};
const hk_family hk_knn_merge_family = {"ml/knn/merge_lists.cu", "knn_merge_lists", {0}};

_Static_assert(sizeof(knn_entry) == sizeof(hk_ranked), "a reply's lists are downloaded entries");

enum {
    BLOCK = 256,
    WORKSPACES_PART_OF_ROOM = 16,
    QUERIES_PART_OF_ROOM = 4,
    MOST_ENTRIES = 1 << 30,
    MOST_SMALLER_BATCHES = 3,
    BYTES_OF_A_NEIGHBOUR = 64, /* its distance and index, and its entry in three lists */
    ROW_STATE = 16             /* a bias, and its place among one query's candidates */
};

typedef struct batch {
    hk_knn_question question; /* about the batch's queries alone */
    const char *queries;
    int64_t workspace;
} batch;

/* Each query's best `length` entries so far. */
typedef struct lists {
    hk_buffer *entries;
    int64_t length;
} lists;

static hk_status start_reply(const hk_dataset *dataset, const hk_knn_question *question,
                             hk_message **reply) {
    const int64_t dtype = dataset->formats[HK_DATA].dtype;
    return hk_message_create(
        HK_ASK_NEIGHBOURS + HK_REPLY,
        HK_PARTS(hk_part_of(HK_MERGE_EQUAL, question, 1, sizeof *question),
                 hk_part_of(HK_MERGE_EQUAL, &dtype, 1, sizeof dtype),
                 hk_part_of(HK_MERGE_INTEGERS, NULL, 1, sizeof(int64_t)),
                 hk_part_of_lists(HK_MERGE_LEAST, NULL, question->count,
                                  hk_knn_list_length(question), sizeof(hk_ranked))),
        reply);
}

/* `*data` is the chunk as the kernels read it. */
static hk_status search_chunk(const hk_tour *tour, const batch *job, hk_array *queries, int64_t k,
                              hk_array **data, hk_array **indices) {
    hk_status status = HK_OK;
    hk_chunk *chunk = tour->chunk;
    hk_index *index = chunk->state;
    hk_array *distances = NULL;
    hk_knn_options options;
    hk_knn_options_init(&options);
    options.metric = (hk_metric)job->question.metric;
    if (!chunk->is_resident) {
        HK_TRY(hk_ml_convert(tour->stream, chunk->arrays[HK_DATA], data));
        HK_TRY(hk_knn_within(tour->stream, *data, queries, k, &options, job->workspace, &distances,
                             indices));
        goto done;
    }
    if (!index) HK_TRY(hk_index_create(tour->stream, chunk->arrays[HK_DATA], &options, &index));
    chunk->state = index;
    index->workspace = job->workspace;
    *data = hk_array_retain(index->data);
    HK_TRY(hk_index_search(index, tour->stream, queries, k, &distances, indices));
done:
    hk_array_release(distances);
    return status;
}

static hk_status list_chunk(const hk_tour *tour, const batch *job, hk_array *queries,
                            lists *found) {
    hk_status status = HK_OK;
    hk_array *data = NULL, *indices = NULL;
    found->length = hk_min(tour->chunk->rows, hk_knn_list_length(&job->question));
    const int64_t count = job->question.count * found->length;
    HK_TRY(search_chunk(tour, job, queries, found->length, &data, &indices));
    HK_TRY(hk_ml_allocate(tour->stream, count, sizeof(knn_entry), &found->entries));
    const ml_problem problem =
        hk_ml_problem(hk_array_get_info(data), (int)job->question.metric, ML_FILTER_DOUBLE, 0);
    HK_TRY(hk_builtin_launch(
        tour->stream, &hk_knn_rekey_family,
        (hk_variant){{hk_dtype_of(data), hk_dtype_of(queries), problem.metric}},
        hk_ml_over_rows(tour->stream, &problem, count),
        HK_ARGS(HK_BY_VALUE(problem), hk_arg_int(count), hk_arg_int(found->length),
                hk_arg_int(tour->chunk->position), hk_arg_array(data), hk_arg_array(queries),
                hk_arg_array(indices), hk_untyped(found->entries))));
done:
    hk_array_release(data);
    hk_array_release(indices);
    return status;
}

static hk_status add_chunk(const hk_tour *tour, const batch *job, hk_array *queries, lists *best) {
    if (!best->entries) return list_chunk(tour, job, queries, best);
    hk_status status = HK_OK;
    lists found = {0}, earlier = *best;
    const int64_t count = job->question.count;
    best->entries = NULL;
    HK_TRY(list_chunk(tour, job, queries, &found));
    const int64_t both = earlier.length + found.length;
    const int64_t most_blocks = 32 * (int64_t)hk_properties(tour->stream)->multiprocessors;
    best->length = hk_min(both, hk_knn_list_length(&job->question));
    HK_TRY(hk_ml_allocate(tour->stream, count * best->length, sizeof(knn_entry), &best->entries));
    HK_TRY(hk_builtin_launch(
        tour->stream, &hk_knn_merge_family, (hk_variant){{0}},
        (hk_geometry){hk_min(most_blocks, hk_ceil_div(count * both, BLOCK)), BLOCK, 0},
        HK_ARGS(hk_arg_int(count), hk_arg_int(earlier.length), hk_arg_int(found.length),
                hk_arg_int(best->length), hk_untyped(earlier.entries), hk_untyped(found.entries),
                hk_untyped(best->entries))));
done:
    hk_buffer_release(earlier.entries);
    hk_buffer_release(found.entries);
    return status;
}

/* Spreads the lists to their full length in place, and turns positions into row numbers. */
static void finish_lists(const hk_dataset *dataset, const hk_knn_question *question, int64_t held,
                         hk_ranked *entries) {
    const int64_t length = hk_knn_list_length(question);
    for (int64_t query = question->count; query--;) {
        for (int64_t i = length; i--;) {
            hk_ranked entry = {INFINITY, INT64_MAX};
            if (i < held) entry = entries[query * held + i];
            if (i < held) entry.row = hk_dataset_row_at(dataset, entry.row);
            entries[query * length + i] = entry;
        }
    }
}

static hk_status search(hk_tour *tour, const void *context, hk_message **reply) {
    hk_status status = HK_OK;
    const batch *job = context;
    const hk_knn_question *question = &job->question;
    hk_array *given = NULL, *queries = NULL;
    lists best = {0};
    hk_ml_numbering()->first_query = question->first_row;
    HK_TRY(start_reply(tour->dataset, question, reply));
    HK_TRY(hk_array_from_host(tour->stream, job->queries, (hk_dtype)question->format.dtype, 2,
                              (const int64_t[]){question->count, question->format.features}, NULL,
                              &given));
    HK_TRY(hk_ml_convert(tour->stream, given, &queries));
    while (hk_tour_advance(tour, &status)) HK_TRY(add_chunk(tour, job, queries, &best));
    HK_TRY(status);
    hk_ranked *entries = hk_message_part(*reply, HK_KNN_LISTS);
    if (best.entries)
        HK_TRY(hk_buffer_download(tour->stream, best.entries, 0, hk_buffer_size(best.entries),
                                  entries));
    finish_lists(tour->dataset, question, best.length, entries);
done:
    hk_buffer_release(best.entries);
    hk_array_release(given);
    hk_array_release(queries);
    return status;
}

static int64_t bytes_of_a_query(const hk_knn_question *question) {
    const hk_dtype dtype = (hk_dtype)question->format.dtype;
    const int64_t features = question->format.features;
    return features * (int64_t)hk_dtype_size(dtype) + hk_ml_converted_size(dtype, features) +
           hk_knn_list_length(question) * BYTES_OF_A_NEIGHBOUR + (int64_t)sizeof(uint32_t);
}

/* A batch of the search is rounded up to whole tiles, which can double its workspace. */
static hk_needs needs_of(const hk_table *data, const batch *job) {
    const int64_t pitch = hk_ml_tensor_pitch(2 * data->width);
    const int64_t padding = KNN_TILE_MULTIPLE * (pitch + ROW_STATE);
    return (hk_needs){.each_row =
                          hk_ml_converted_size(data->dtype, data->width) + pitch + ROW_STATE,
                      .each_chunk = padding + data->width * (int64_t)sizeof(double),
                      .fixed = padding + 2 * job->workspace +
                               job->question.count * bytes_of_a_query(&job->question)};
}

static void free_index(void *index) { hk_index_release(index); }

static hk_status search_batch(hk_dataset *dataset, const batch *job, hk_ranked *entries) {
    hk_message *reply = NULL;
    const hk_dataset_pass pass = {.needs = needs_of(&dataset->formats[HK_DATA], job),
                                  .free_state = free_index,
                                  .key = &job->question.metric,
                                  .key_size = sizeof job->question.metric,
                                  .work = search,
                                  .context = job};
    hk_status status = hk_dataset_run(dataset, &pass, &reply);
    if (status == HK_OK)
        memcpy(entries, hk_message_part(reply, HK_KNN_LISTS),
               hk_message_part_size(reply, HK_KNN_LISTS));
    hk_message_release(reply);
    return status;
}

/* `queries` is where the one at `first` lies. */
static batch plan_batch(const hk_knn_question *question, int64_t first, const char *queries,
                        int64_t room) {
    const int64_t most = hk_min(MOST_ENTRIES / hk_knn_list_length(question),
                                room / QUERIES_PART_OF_ROOM / bytes_of_a_query(question));
    batch job = {*question, queries,
                 hk_min(HK_KNN_WORKSPACE_BYTES, room / WORKSPACES_PART_OF_ROOM)};
    job.question.count = hk_min(hk_max(1, most), question->count - first);
    job.question.first_row += first;
    return job;
}

hk_status hk_knn_answer(hk_dataset *dataset, const hk_message *request, hk_message **reply) {
    hk_status status = HK_OK;
    const hk_knn_question *question = NULL;
    const char *queries = NULL;
    hk_message *total = NULL;
    int64_t room = 0;
    HK_TRY(hk_message_read(request, HK_KNN_QUESTION, 1, sizeof *question, &question));
    HK_TRY(hk_knn_check_features(question->format.features, dataset->formats[HK_DATA].width));
    const int64_t size =
        question->format.features * (int64_t)hk_dtype_size((hk_dtype)question->format.dtype);
    const int64_t length = hk_knn_list_length(question);
    if (!size || length < 1) return hk_fail_damaged_message();
    HK_TRY(hk_message_read(request, HK_KNN_QUERIES, question->count, (size_t)size, &queries));
    HK_TRY(start_reply(dataset, question, &total));
    *(int64_t *)hk_message_part(total, HK_KNN_ROWS) = dataset->rows;
    hk_ranked *entries = hk_message_part(total, HK_KNN_LISTS);

    HK_TRY(hk_dataset_room(dataset, &room));
    for (int64_t first = 0, shortages = 0; first < question->count;) {
        const batch job = plan_batch(question, first, queries + first * size, room);
        status = search_batch(dataset, &job, entries + first * length);
        if (status == HK_OK) first += job.question.count;
        if (status == HK_OK) continue;
        /* A pass can make do with fewer rows, but its batch may have been sized for lost memory. */
        if (status != HK_ERROR_OUT_OF_MEMORY || shortages++ == MOST_SMALLER_BATCHES) goto done;
        const int64_t half = room / 2;
        HK_TRY(hk_dataset_room(dataset, &room));
        room = hk_min(room, half);
    }
    *reply = hk_message_retain(total);
done:
    hk_message_release(total);
    return status;
}
