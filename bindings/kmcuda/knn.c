/* kmcuda's k-NN: a self-join that gives 32-bit indices, and passes over NaN rows. */
#include <inttypes.h>
#include <stdlib.h>

#include "session.h"
#include "subset.h"

static hk_status create_index(const kmcuda_session *session, hk_index **index) {
    hk_knn_options options;
    hk_knn_options_init(&options);
    options.metric = session->call->metric;
    return hk_index_create(session->stream, session->samples, &options, index);
}

/* `index` stays NULL if no row is finite. */
static hk_status index_finite_rows(kmcuda_session *session, kmcuda_subset *finite,
                                   hk_index **index) {
    int64_t rows = session->call->rows;
    hk_status status = create_index(session, index);
    if (status == HK_OK) return kmcuda_subset_of_all(rows, finite);
    /* The shape has been checked, so only a row's values can have been refused. */
    if (status != HK_ERROR_VALUE) return status;
    HK_TRY(kmcuda_subset_of_finite(session->stream, session->samples, finite));
    HK_TRY(kmcuda_gather(session->stream, finite, &session->samples));
    if (finite->count) HK_TRY(create_index(session, index));
done:
    return status;
}

static hk_status search(hk_stream *stream, hk_index *index, int64_t k, hk_array **neighbors) {
    hk_status status = HK_OK;
    hk_array *distances = NULL;
    hk_array *indices = NULL;
    HK_TRY(hk_index_search(index, stream, NULL, k, &distances, &indices));
    hk_array_release(distances);
    HK_TRY(hk_array_astype(stream, indices, HK_UINT32, false, neighbors));
done:
    hk_array_release(indices);
    return status;
}

hk_status hk_kmcuda_knn(const hk_kmcuda_call *call, int64_t k, void **neighbors) {
    hk_status status = HK_OK;
    kmcuda_session session = {0};
    kmcuda_subset finite = {0};
    hk_index *index = NULL;
    hk_array *found = NULL;
    HK_REQUIRE(k >= 1 && k <= UINT16_MAX, HK_ERROR_VALUE,
               "k is %" PRId64 ", but must be from 1 to %d", k, UINT16_MAX);
    HK_TRY(kmcuda_open(call, &session));
    HK_TRY(kmcuda_check_result(&session, "neighbors", *neighbors,
                               (uint64_t)(call->rows * k) * sizeof(uint32_t)));
    kmcuda_say(&session, KMCUDA_PROGRESS, "searching for the nearest neighbors...\n");
    HK_TRY(index_finite_rows(&session, &finite, &index));
    if (finite.count > 1) {
        HK_TRY(search(session.stream, index, k < finite.count ? k : finite.count - 1, &found));
        HK_TRY(kmcuda_renumber(session.stream, &finite, &found));
    }
    HK_TRY(kmcuda_scatter(session.stream, &finite, HK_UINT32, k, &found));
    HK_TRY(kmcuda_deliver(&session, found, neighbors));
done:
    hk_array_release(found);
    hk_index_release(index);
    free(finite.rows);
    return kmcuda_close(&session, status);
}
