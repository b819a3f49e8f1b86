/* Hands each request to its algorithm. */
#include "base/ranges.h"
#include "ml/dataset/fetch.h"
#include "ml/kmeans/large/protocol.h"
#include "ml/knn/large/protocol.h"
#include "ml/logistic/large/protocol.h"

static hk_status dispatch(hk_dataset *dataset, const hk_message *request, hk_message **reply) {
    switch (hk_message_kind_of(request)) {
    case HK_ASK_ROWS: return hk_fetch_answer(dataset, request, reply);
    case HK_ASK_KMEANS_SURVEY:
    case HK_ASK_KMEANS_SUMS:
    case HK_ASK_KMEANS_INERTIA:
    case HK_ASK_KMEANS_FARTHEST:
    case HK_ASK_KMEANS_SAMPLE: return hk_kmeans_answer(dataset, request, NULL, reply);
    case HK_ASK_LOGISTIC_SURVEY:
    case HK_ASK_LOGISTIC_SUMS: return hk_logistic_answer(dataset, request, reply);
    case HK_ASK_NEIGHBOURS: return hk_knn_answer(dataset, request, reply);
    default: return hk_fail_damaged_message();
    }
}

hk_status hk_dataset_answer(hk_dataset *dataset, const hk_message *request, hk_message **reply) {
    HK_PROFILE_FUNCTION();
    hk_status status = HK_OK;
    HK_REQUIRE_ARG(reply);
    *reply = NULL;
    HK_REQUIRE_ARG(request);
    HK_TRY(hk_dataset_check(dataset));
    HK_TRY(dispatch(dataset, request, reply));
done:
    return status;
}

static hk_status answer_alone(const hk_message *request, void *dataset, hk_message **reply) {
    return hk_dataset_answer(dataset, request, reply);
}

hk_peers hk_dataset_as_peers(hk_dataset *dataset) { return (hk_peers){answer_alone, dataset}; }
