/* Asking datasets for neighbours, and reading their reply. */
#include <inttypes.h>
#include <math.h>

#include "base/ranges.h"
#include "ml/common/operands.h"
#include "ml/knn/index.h"
#include "ml/knn/large/protocol.h"

enum { MOST_K = INT32_MAX - 1, MOST_MESSAGE_BYTES = 256 << 20 };

static hk_status start_question(const hk_table *queries, bool is_self_join, int64_t k,
                                const hk_knn_options *given, hk_knn_question *question) {
    hk_status status = HK_OK;
    hk_knn_options options;
    HK_TRY(hk_knn_options_read(given, &options));
    HK_REQUIRE(k >= 1 && k <= MOST_K, HK_ERROR_VALUE, "k is %" PRId64 ", but must be from 1 to %d",
               k, MOST_K);
    *question = (hk_knn_question){.metric = options.metric,
                                  .distance_dtype = options.distance_dtype,
                                  .k = k,
                                  .is_self_join = is_self_join,
                                  .format = {queries->width, queries->dtype}};
done:
    return status;
}

static hk_status make_request(hk_knn_question question, const hk_table *queries, int64_t first_row,
                              hk_message **request) {
    question.count = queries->rows;
    question.first_row = first_row;
    hk_status status =
        hk_message_create(HK_ASK_NEIGHBOURS,
                          HK_PARTS(hk_part_of(HK_MERGE_EQUAL, &question, 1, sizeof question),
                                   hk_part_of(HK_MERGE_EQUAL, NULL, queries->rows,
                                              (size_t)hk_table_row_size(queries))),
                          request);
    if (status == HK_OK) hk_table_pack(queries, hk_message_part(*request, HK_KNN_QUERIES));
    return status;
}

hk_status hk_knn_request(const hk_host_array *queries, int64_t first_row, bool is_self_join,
                         int64_t k, const hk_knn_options *options, hk_message **request) {
    hk_status status = HK_OK;
    hk_knn_question question;
    hk_table table;
    HK_REQUIRE_ARG(request);
    *request = NULL;
    HK_TRY(hk_table_from_matrix(queries, "queries", &table));
    HK_REQUIRE(first_row >= 0 && first_row <= INT64_MAX - table.rows, HK_ERROR_VALUE,
               "first_row is %" PRId64 ", but must be a row's number, from 0", first_row);
    HK_TRY(start_question(&table, is_self_join, k, options, &question));
    HK_TRY(make_request(question, &table, first_row, request));
done:
    return status;
}

static hk_dtype distance_dtype(const hk_knn_question *question, hk_dtype of_data) {
    if (question->distance_dtype != HK_VOID) return (hk_dtype)question->distance_dtype;
    const hk_dtype of_queries = hk_ml_real_dtype((hk_dtype)question->format.dtype);
    return of_queries == HK_FLOAT64 ? HK_FLOAT64 : hk_ml_real_dtype(of_data);
}

/* As distance_of in ml/common/exact.cuh. */
static void store_distance(int64_t metric, double key, hk_dtype dtype, void *distances, int64_t i) {
    const double distance = metric == HK_METRIC_L2    ? sqrt(key)
                            : metric == HK_METRIC_DOT ? 0 - key
                                                      : key;
    if (dtype == HK_FLOAT64)
        ((double *)distances)[i] = distance;
    else
        ((float *)distances)[i] = (float)distance;
}

/* The results go to the rows from `first` on. */
static hk_status read_reply(const hk_message *reply, int64_t first, void *distances,
                            int64_t *indices) {
    hk_status status = HK_OK;
    const hk_knn_question *question = NULL;
    const int64_t *of_data = NULL, *rows = NULL;
    const hk_ranked *entries = NULL;
    HK_TRY(hk_message_read(reply, HK_KNN_QUESTION, 1, sizeof *question, &question));
    HK_TRY(hk_message_read(reply, HK_KNN_DTYPE, 1, sizeof *of_data, &of_data));
    HK_TRY(hk_message_read(reply, HK_KNN_ROWS, 1, sizeof *rows, &rows));
    HK_TRY(hk_knn_check_k(question->k, *rows, question->is_self_join));
    const int64_t k = question->k, length = hk_knn_list_length(question);
    HK_TRY(hk_message_read(reply, HK_KNN_LISTS, question->count, (size_t)length * sizeof *entries,
                           &entries));
    HK_REQUIRE(indices || !question->count, HK_ERROR_VALUE, "`indices` must not be NULL");
    const hk_dtype dtype = distance_dtype(question, (hk_dtype)*of_data);
    for (int64_t query = 0; query < question->count; query++) {
        const int64_t own = question->first_row + query;
        const hk_ranked *list = entries + query * length;
        for (int64_t i = 0, passed = 0; i < k; i++) {
            passed |= question->is_self_join && list[i].row == own;
            const int64_t place = (first + query) * k + i;
            indices[place] = list[i + passed].row;
            if (distances)
                store_distance(question->metric, list[i + passed].key, dtype, distances, place);
        }
    }
done:
    return status;
}

hk_status hk_knn_result(const hk_message *reply, int64_t count, void *distances, int64_t *indices) {
    hk_status status = HK_OK;
    const hk_knn_question *question = NULL;
    HK_REQUIRE_ARG(reply);
    if (hk_message_kind_of(reply) != HK_ASK_NEIGHBOURS + HK_REPLY) return hk_fail_damaged_message();
    HK_TRY(hk_message_read(reply, HK_KNN_QUESTION, 1, sizeof *question, &question));
    HK_REQUIRE(count == question->count * question->k, HK_ERROR_VALUE,
               "count is %" PRId64 ", but the reply has %" PRId64 " x %" PRId64 " neighbours",
               count, question->count, question->k);
    HK_TRY(read_reply(reply, 0, distances, indices));
done:
    return status;
}

/* In several requests if one would take much host memory. */
static hk_status search_block(hk_dataset *dataset, hk_knn_question question,
                              const hk_host_block *block, void *distances, int64_t *indices) {
    hk_status status = HK_OK;
    const hk_table *queries = &block->tables[HK_DATA];
    const int64_t list_size = hk_knn_list_length(&question) * (int64_t)sizeof(hk_ranked);
    const int64_t most = hk_ceil_div(MOST_MESSAGE_BYTES, hk_table_row_size(queries) + list_size);
    for (int64_t first = 0; first < queries->rows && status == HK_OK; first += most) {
        const hk_table some = hk_table_slice(queries, first, hk_min(most, queries->rows - first));
        hk_message *request = NULL, *reply = NULL;
        status = make_request(question, &some, block->first_row + first, &request);
        if (status == HK_OK) status = hk_knn_answer(dataset, request, &reply);
        if (status == HK_OK)
            status = read_reply(reply, block->position + first, distances, indices);
        hk_message_release(request);
        hk_message_release(reply);
    }
    return status;
}

hk_status hk_dataset_knn(hk_dataset *dataset, const hk_host_array *queries, int64_t k,
                         const hk_knn_options *options, void *distances, int64_t *indices) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    hk_knn_question question;
    hk_host_block given = {0};
    hk_table *table = &given.tables[HK_DATA];
    HK_TRY(hk_dataset_check(dataset));
    *table = dataset->formats[HK_DATA];
    if (queries) HK_TRY(hk_table_from_matrix(queries, "queries", table));
    HK_TRY(hk_knn_check_features(table->width, dataset->formats[HK_DATA].width));
    HK_TRY(hk_knn_check_k(k, dataset->rows, !queries));
    HK_TRY(start_question(table, !queries, k, options, &question));
    if (queries) return search_block(dataset, question, &given, distances, indices);
    for (size_t i = 0; i < dataset->block_count; i++)
        HK_TRY(search_block(dataset, question, &dataset->blocks[i], distances, indices));
done:
    return status;
}
