/* The ranges and the variance of a shard's features. */
#include <math.h>
#include <stdlib.h>

#include "ml/kmeans/kernels.h"

enum { BLOCKS = 256, ROWS_FOR_A_THREAD = 8, DOUBLE_DIGITS = 53 };

static int significant_bits(hk_dtype dtype) {
    switch (dtype) {
    case HK_FLOAT64: return DOUBLE_DIGITS;
    case HK_FLOAT32: return 24;
    case HK_FLOAT16: return 11;
    default: return 8;
    }
}

/* Terms are below 2^range[0], and are multiples of 2^-range[1]. */
static void set_range(int32_t *range, int highest_field, int lowest_field, int bits) {
    bool is_zero = lowest_field > highest_field;
    range[0] = is_zero ? KMEANS_NO_PLACES : highest_field - 1022;
    range[1] = is_zero ? KMEANS_NO_PLACES : bits - (lowest_field - 1022);
}

static void conclude(hk_kmeans_shard *shard, const kmeans_column *columns, int64_t shares) {
    const int64_t features = shard->problem.features;
    const kmeans_counts *census = &shard->census;
    const double rows = fmax(1, census->present);
    bool is_product = shard->weights || shard->multipliers;
    int bits = is_product ? DOUBLE_DIGITS : significant_bits(hk_dtype_of(shard->data));
    shard->variance = 0;
    for (int64_t feature = 0; feature < features; feature++) {
        kmeans_column all = {.lowest = 0x7FF};
        for (int64_t share = 0; share < shares; share++) {
            const kmeans_column *part = &columns[share * features + feature];
            all = (kmeans_column){all.sum + part->sum / rows, all.square + part->square / rows,
                                  (int)hk_max(all.highest, part->highest),
                                  (int)hk_min(all.lowest, part->lowest)};
        }
        set_range(&shard->ranges[2 * feature], all.highest, all.lowest, bits);
        shard->spreads[feature][0] = all.sum;
        shard->spreads[feature][1] = fmax(0, all.square - all.sum * all.sum);
        shard->variance += shard->spreads[feature][1] / (double)features;
    }
    set_range(&shard->ranges[2 * features], (int)census->highest_weight,
              (int)(~census->lowest_weight & 0x7FF), shard->weights ? DOUBLE_DIGITS : 1);
}

hk_status hk_kmeans_survey(hk_kmeans_shard *shard, hk_stream *stream) {
    if (shard->ranges) return HK_OK;
    hk_status status = HK_OK;
    hk_buffer *on_device = NULL;
    const int64_t features = shard->problem.features;
    int64_t width = 1;
    while (width < hk_min(32, features)) width *= 2;
    int64_t rows_for_a_block = KMEANS_SURVEY_THREADS / width * ROWS_FOR_A_THREAD;
    int64_t shares = hk_max(1, hk_min(BLOCKS / hk_ceil_div(features, width),
                                      hk_ceil_div(shard->problem.rows, rows_for_a_block)));
    size_t size = (size_t)(shares * features) * sizeof(kmeans_column);
    kmeans_column *columns = malloc(size);
    HK_REQUIRE_MEMORY(columns);
    HK_TRY(hk_ml_allocate(stream, 1, size, &on_device));
    HK_TRY(hk_kmeans_launch_survey(shard, stream, width, shares, on_device));
    HK_TRY(hk_buffer_download(stream, on_device, 0, size, columns));
    if (!shard->spreads) shard->spreads = calloc((size_t)features, sizeof *shard->spreads);
    HK_REQUIRE_MEMORY(shard->spreads);
    shard->ranges = calloc((size_t)features + 1, 2 * sizeof *shard->ranges);
    HK_REQUIRE_MEMORY(shard->ranges);
    conclude(shard, columns, shares);
done:
    hk_buffer_release(on_device);
    free(columns);
    return status;
}
