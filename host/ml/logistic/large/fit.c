/* Leading a logistic regression over datasets. */
#include <stdlib.h>
#include <string.h>

#include "base/ranges.h"
#include "ml/common/operands.h"
#include "ml/logistic/large/protocol.h"
#include "ml/logistic/shard.h"

typedef struct leader {
    hk_peers peers;
    double *classes; /* as a request has them */
    int64_t class_values;
} leader;

static hk_status evaluate(void *context, hk_stream *stream, hk_array *point, hk_array **sums) {
    hk_status status = HK_OK;
    const leader *own = context;
    hk_message *request = NULL, *reply = NULL;
    const double *values = NULL;
    const int64_t parameters = hk_array_get_info(point)->size, size = parameters + 2;
    HK_TRY(hk_message_create(
        HK_ASK_LOGISTIC_SUMS,
        HK_PARTS(hk_part_of(HK_MERGE_EQUAL, own->classes, own->class_values, sizeof(double)),
                 hk_part_of(HK_MERGE_EQUAL, NULL, parameters, sizeof(double))),
        &request));
    HK_TRY(hk_array_to_host(stream, point, hk_message_part_size(request, 1),
                            hk_message_part(request, 1)));
    HK_TRY(hk_peers_send(own->peers, request, &reply));
    HK_TRY(hk_message_read(reply, 0, size, sizeof *values, &values));
    HK_TRY(hk_array_from_host(stream, values, HK_FLOAT64, 1, &size, NULL, sums));
done:
    hk_message_release(request);
    hk_message_release(reply);
    return status;
}

static hk_status read_census(const hk_message *census, hk_logistic_rows *rows) {
    hk_status status = HK_OK;
    const hk_row_format *format = NULL;
    const int64_t *count = NULL;
    const int32_t *classes = NULL;
    HK_TRY(hk_message_read(census, HK_CENSUS_FORMAT, 1, sizeof *format, &format));
    HK_TRY(hk_message_read(census, HK_CENSUS_ROWS, 1, sizeof *count, &count));
    HK_TRY(hk_message_read(census, HK_CENSUS_CLASSES, 1, sizeof *classes, &classes));
    rows->count = *count;
    rows->features = format->features;
    rows->classes = *classes;
    rows->dtype = hk_ml_real_dtype((hk_dtype)format->dtype);
    HK_TRY(hk_logistic_check_model(rows->classes, rows->features));
done:
    return status;
}

static hk_status weigh_classes(leader *own, hk_stream *stream, const hk_logistic_options *options,
                               const hk_message *census, int64_t classes) {
    hk_status status = HK_OK;
    const double *totals = NULL;
    own->class_values = 1 + (options->balance_classes || options->class_weights ? classes : 0);
    own->classes = calloc((size_t)own->class_values, sizeof *own->classes);
    HK_REQUIRE_MEMORY(own->classes);
    own->classes[0] = (double)classes;
    double *weights = own->classes + 1;
    if (options->class_weights)
        HK_TRY(hk_logistic_read_class_weights(stream, options->class_weights, classes, weights));
    if (!options->balance_classes) return HK_OK;
    HK_TRY(hk_message_read(census, HK_CENSUS_TOTALS, classes, sizeof *totals, &totals));
    memcpy(weights, totals, (size_t)classes * sizeof *totals);
    hk_logistic_balance(classes, weights);
done:
    return status;
}

hk_status hk_distributed_logistic_regression(hk_exchange exchange, void *user, hk_stream *stream,
                                             const hk_logistic_options *options, hk_array **coef,
                                             hk_array **intercept, hk_logistic_stats *stats) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    leader own = {.peers = {exchange, user}};
    hk_logistic_rows rows = {.evaluate = evaluate, .context = &own};
    hk_logistic_options read;
    hk_message *census = NULL;
    if (coef) *coef = NULL;
    if (intercept) *intercept = NULL;
    HK_REQUIRE(exchange && stream && coef && intercept, HK_ERROR_VALUE,
               "`exchange`, `stream`, `coef` and `intercept` must not be NULL");
    HK_TRY(hk_logistic_check_stats(stats));
    HK_TRY(hk_logistic_options_read(options, &read));
    HK_REQUIRE(!read.weights, HK_ERROR_VALUE,
               "the options' weights are for rows on a device: give them to hk_dataset_add");
    const hk_logistic_question question = {read.n_classes, read.balance_classes};
    HK_TRY(hk_peers_ask(own.peers, HK_ASK_LOGISTIC_SURVEY,
                        HK_PARTS(hk_part_of(HK_MERGE_EQUAL, &question, 1, sizeof question)),
                        &census));
    HK_TRY(read_census(census, &rows));
    if (rows.count) HK_TRY(weigh_classes(&own, stream, &read, census, rows.classes));
    HK_TRY(hk_logistic_fit(&rows, stream, read, coef, intercept, stats));
done:
    hk_message_release(census);
    free(own.classes);
    return status;
}

hk_status hk_dataset_logistic_regression(hk_dataset *dataset, hk_stream *stream,
                                         const hk_logistic_options *options, hk_array **coef,
                                         hk_array **intercept, hk_logistic_stats *stats) {
    HK_PROFILE_FUNCTION();
    const hk_peers peers = hk_dataset_as_peers(dataset);
    return hk_distributed_logistic_regression(peers.exchange, peers.user, stream, options, coef,
                                              intercept, stats);
}
