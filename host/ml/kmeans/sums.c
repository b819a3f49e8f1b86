/* The fixed point in which clusters are summed. A term is cut into signed digits, each added to a
 * word of its own, and a word has room for all rows' digits, so nothing ever carries. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ml/kmeans/shard.h"

enum {
    MOST_DIGIT_BITS = 50,
    MOST_PLACES = 1000, /* of all words together, and below, the least top: factors stay normal */
    LEAST_TOP = -900,
    WORDS_AT_ANY_SIZE = 4,
    MOST_BYTES = 1 << 30
};

static int32_t top_of(const int32_t *ranges, int64_t column) {
    return (int32_t)hk_min(-LEAST_TOP, hk_max(LEAST_TOP, ranges[2 * column]));
}

kmeans_table hk_kmeans_plan_table(int64_t k, int64_t features, const int32_t *ranges,
                                  int64_t total_rows) {
    int64_t digit_bits = MOST_DIGIT_BITS;
    while (total_rows > (int64_t)1 << (62 - digit_bits)) digit_bits--;
    int64_t places = 1;
    for (int64_t column = 0; column <= features; column++)
        places = hk_max(places, (int64_t)top_of(ranges, column) + ranges[2 * column + 1]);
    int64_t affordable = hk_max(WORDS_AT_ANY_SIZE, MOST_BYTES / (k * (features + 1) * 8));
    int64_t words =
        hk_min(hk_ceil_div(places, digit_bits), hk_min(affordable, MOST_PLACES / digit_bits));
    return (kmeans_table){(unsigned)k, (unsigned)words, (unsigned)digit_bits,
                          (unsigned)hk_kmeans_plan_copies(k, features)};
}

void hk_kmeans_format_free(hk_kmeans_format *format) {
    free(format->tops);
    hk_buffer_release(format->scales);
    *format = (hk_kmeans_format){0};
}

hk_status hk_kmeans_format_set(hk_kmeans_format *format, hk_stream *stream, int64_t k,
                               int64_t features, const int32_t *ranges, int64_t total_rows,
                               bool *changed) {
    hk_status status = HK_OK;
    const size_t columns = (size_t)features + 1;
    kmeans_table table = hk_kmeans_plan_table(k, features, ranges, total_rows);
    *changed = !format->scales || memcmp(&table, &format->table, sizeof table) != 0;
    for (size_t i = 0; i < columns && !*changed; i++)
        *changed = format->tops[i] != top_of(ranges, (int64_t)i);
    if (!*changed) return HK_OK;

    hk_kmeans_format_free(format);
    *format = (hk_kmeans_format){.table = table, .features = features};
    format->tops = calloc(columns, sizeof *format->tops);
    double *scales = calloc(columns, sizeof *scales);
    HK_REQUIRE_MEMORY(format->tops && scales);
    for (size_t i = 0; i < columns; i++) {
        format->tops[i] = top_of(ranges, (int64_t)i);
        scales[i] = ldexp(1, (int)table.digit_bits - format->tops[i]);
    }
    HK_TRY(hk_ml_allocate(stream, features + 1, sizeof *scales, &format->scales));
    HK_TRY(hk_buffer_upload(stream, format->scales, 0, scales, columns * sizeof *scales));
done:
    free(scales);
    if (status != HK_OK) hk_kmeans_format_free(format);
    return status;
}

hk_status hk_kmeans_prepare_sums(hk_kmeans_shard *shard, hk_stream *stream, int64_t k,
                                 const int32_t *ranges, int64_t total_rows) {
    hk_status status = HK_OK;
    bool changed = false;
    const int64_t features = shard->problem.features;
    HK_TRY(hk_kmeans_format_set(&shard->format, stream, k, features, ranges, total_rows, &changed));
    if (!changed) return HK_OK;
    const kmeans_table *table = &shard->format.table;
    hk_buffer_release(shard->sums);
    size_t words = (size_t)(k * (features + 1)) * table->words * table->copies;
    HK_TRY(hk_ml_allocate_zeroed(stream, words * sizeof(int64_t), &shard->sums));
    HK_TRY(hk_kmeans_reserve(stream, shard->problem.rows, sizeof(int32_t), &shard->summed));
    HK_TRY(hk_buffer_fill(stream, shard->summed, 0, 0xFF, hk_buffer_size(shard->summed)));
done:
    if (status != HK_OK) hk_kmeans_format_free(&shard->format);
    return status;
}
