/* kmcuda's k-NN: a self-join that gives 32-bit indices, and passes over NaN rows. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "session.h"
#include "subset.h"

static hk_knn_options options_of(const hk_kmcuda_call *call) {
    hk_knn_options options;
    hk_knn_options_init(&options);
    options.metric = call->metric;
    return options;
}

static hk_status create_index(const kmcuda_session *session, hk_index **index) {
    const hk_knn_options options = options_of(session->call);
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

static int64_t findable(const kmcuda_subset *finite, int64_t k) {
    return k < finite->count ? k : finite->count - 1;
}

static hk_status search_whole(kmcuda_session *session, int64_t k, void **neighbors) {
    hk_status status = HK_OK;
    kmcuda_subset finite = {0};
    hk_index *index = NULL;
    hk_array *found = NULL;
    HK_TRY(index_finite_rows(session, &finite, &index));
    if (finite.count > 1) {
        HK_TRY(search(session->stream, index, findable(&finite, k), &found));
        HK_TRY(kmcuda_renumber(session->stream, &finite, &found));
    }
    HK_TRY(kmcuda_scatter(session->stream, &finite, HK_UINT32, k, &found));
    HK_TRY(kmcuda_deliver(session, found, neighbors));
done:
    hk_array_release(found);
    hk_index_release(index);
    free(finite.rows);
    return status;
}

/* `*copy` holds the finite rows, unless all are. */
static hk_status add_finite_rows(const kmcuda_session *session, const kmcuda_subset *finite,
                                 char **copy) {
    const hk_kmcuda_call *call = session->call;
    const size_t size = (size_t)call->features * hk_dtype_size(call->dtype);
    if (finite->count == finite->total) return kmcuda_add_rows(session, call->samples, call->rows);
    *copy = malloc((size_t)finite->count * size);
    if (!*copy) return hk_fail_host_memory();
    for (int64_t i = 0; i < finite->count; i++)
        memcpy(*copy + i * size, (const char *)call->samples + finite->rows[i] * size, size);
    return kmcuda_add_rows(session, *copy, finite->count);
}

static hk_status search_in_parts(kmcuda_session *session, int64_t k, uint32_t *neighbors) {
    hk_status status = HK_OK;
    const hk_kmcuda_call *call = session->call;
    const hk_knn_options options = options_of(call);
    kmcuda_subset finite = {0};
    char *copy = NULL;
    int64_t *found = NULL;
    HK_TRY(kmcuda_subset_of_finite_on_host(call->samples, call->dtype,
                                           (const int64_t[]){call->rows, call->features}, &finite));
    const int64_t width = findable(&finite, k);
    if (width > 0) {
        found = calloc((size_t)(finite.count * width), sizeof *found);
        HK_REQUIRE_MEMORY(found);
        HK_TRY(add_finite_rows(session, &finite, &copy));
        HK_TRY(hk_dataset_knn(session->dataset, NULL, width, &options, NULL, found));
    }
    memset(neighbors, UINT8_MAX, (size_t)(call->rows * k) * sizeof *neighbors);
    for (int64_t i = 0; i < finite.count; i++)
        for (int64_t j = 0; j < width; j++)
            neighbors[finite.rows[i] * k + j] = finite.rows[found[i * width + j]];
done:
    hk_dataset_release(session->dataset); /* before the rows that it reads */
    session->dataset = NULL;
    free(found);
    free(copy);
    free(finite.rows);
    return status;
}

typedef struct arguments {
    int64_t k;
    void **neighbors;
} arguments;

static hk_status attempt(const hk_kmcuda_call *call, bool in_parts, void *given) {
    hk_status status = HK_OK;
    const arguments *wanted = given;
    kmcuda_session session = {0};
    HK_TRY(kmcuda_open(call, in_parts, &session));
    HK_TRY(kmcuda_check_result(&session, "neighbors", *wanted->neighbors,
                               (uint64_t)(call->rows * wanted->k) * sizeof(uint32_t)));
    kmcuda_say(&session, KMCUDA_PROGRESS, "searching for the nearest neighbors...\n");
    HK_TRY(in_parts ? search_in_parts(&session, wanted->k, *wanted->neighbors)
                    : search_whole(&session, wanted->k, wanted->neighbors));
done:
    return kmcuda_close(&session, status);
}

hk_status hk_kmcuda_knn(const hk_kmcuda_call *call, int64_t k, void **neighbors) {
    if (k >= 1 && k <= UINT16_MAX) return kmcuda_attempt(call, &(arguments){k, neighbors}, attempt);
    return hk_fail(HK_ERROR_VALUE, "k is %" PRId64 ", but must be from 1 to %d", k, UINT16_MAX);
}
