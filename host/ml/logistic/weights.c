/* Each row's weight, from its own and its class's. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "ml/logistic/shard.h"

/* Adds the rows of a `count` x `width` table of float64 to `totals`. */
static hk_status add_rows(hk_stream *stream, hk_buffer *table, int64_t count, int64_t width,
                          double *totals) {
    hk_status status = HK_OK;
    double *values = malloc(hk_buffer_size(table));
    HK_REQUIRE_MEMORY(values);
    HK_TRY(hk_buffer_download(stream, table, 0, hk_buffer_size(table), values));
    for (int64_t i = 0; i < count * width; i++) totals[i % width] += values[i];
done:
    free(values);
    return status;
}

hk_status hk_logistic_add_class_totals(const hk_logistic_shard *shard, hk_stream *stream,
                                       const hk_array *of_row, double *of_class) {
    hk_status status = HK_OK;
    hk_buffer *totals = NULL;
    hk_geometry geometry = hk_logistic_over(stream, shard->rows);
    const int64_t shares = hk_ceil_div(geometry.blocks, shard->classes);
    geometry.blocks = shares * shard->classes;
    HK_TRY(hk_ml_allocate(stream, geometry.blocks, sizeof(double), &totals));
    HK_TRY(hk_builtin_launch(stream, &hk_logistic_class_totals_family, (hk_variant){{0}}, geometry,
                             HK_ARGS(hk_arg_int(shard->rows), hk_arg_int(shard->classes),
                                     hk_untyped(shard->labels), hk_optional(of_row),
                                     hk_untyped(totals))));
    HK_TRY(add_rows(stream, totals, shares, shard->classes, of_class));
done:
    hk_buffer_release(totals);
    return status;
}

void hk_logistic_balance(int64_t classes, double *of_class) {
    double total = 0, present = 0;
    for (int64_t k = 0; k < classes; k++) {
        total += of_class[k];
        present += of_class[k] > 0;
    }
    for (int64_t k = 0; k < classes; k++)
        if (of_class[k] > 0) of_class[k] = total / (present * of_class[k]);
}

hk_status hk_logistic_read_class_weights(hk_stream *stream, hk_array *given, int64_t classes,
                                         double *of_class) {
    hk_status status = HK_OK;
    hk_array *wide = NULL;
    HK_TRY(hk_logistic_check_shape(stream, given, "class_weights", 1, &classes));
    HK_TRY(hk_array_astype(stream, given, HK_FLOAT64, false, &wide));
    HK_TRY(hk_array_to_host(stream, wide, (uint64_t)classes * sizeof *of_class, of_class));
done:
    hk_array_release(wide);
    return status;
}

static hk_status apply(hk_logistic_shard *shard, hk_stream *stream, const hk_array *of_row,
                       const double *of_class) {
    hk_status status = HK_OK;
    hk_array *table = NULL;
    hk_buffer *totals = NULL;
    const hk_dtype dtype = hk_dtype_of(shard->data);
    const hk_geometry geometry = hk_logistic_over(stream, shard->rows);
    double total = 0;
    HK_TRY(hk_array_from_host(stream, of_class, HK_FLOAT64, 1, &shard->classes, NULL, &table));
    HK_TRY(hk_ml_allocate(stream, shard->rows, hk_dtype_size(dtype), &shard->weights));
    HK_TRY(hk_ml_allocate(stream, geometry.blocks, sizeof(double), &totals));
    HK_TRY(hk_builtin_launch(stream, &hk_logistic_weigh_family, (hk_variant){{dtype}}, geometry,
                             HK_ARGS(hk_arg_int(shard->rows), hk_arg_real(shard->scale),
                                     hk_untyped(shard->labels), hk_optional(of_row),
                                     hk_arg_array(table), hk_untyped(shard->weights),
                                     hk_untyped(totals))));
    HK_TRY(add_rows(stream, totals, geometry.blocks, 1, &total));
    shard->weight = total * shard->scale;
done:
    hk_array_release(table);
    hk_buffer_release(totals);
    return status;
}

hk_status hk_logistic_weigh(hk_logistic_shard *shard, hk_stream *stream, const hk_array *of_row,
                            double largest, const hk_logistic_options *options) {
    shard->scale = 1;
    shard->weight = (double)shard->rows;
    if (!of_row && !options->class_weights && !options->balance_classes) return HK_OK;

    hk_status status = HK_OK;
    double *of_class = calloc((size_t)shard->classes, sizeof *of_class);
    HK_REQUIRE_MEMORY(of_class);
    if (options->balance_classes)
        HK_TRY(hk_logistic_add_class_totals(shard, stream, of_row, of_class));
    else if (options->class_weights)
        HK_TRY(hk_logistic_read_class_weights(stream, options->class_weights, shard->classes,
                                              of_class));
    else
        for (int64_t k = 0; k < shard->classes; k++) of_class[k] = 1;
    if (options->balance_classes) hk_logistic_balance(shard->classes, of_class);

    double bound = 0;
    for (int64_t k = 0; k < shard->classes; k++) {
        HK_REQUIRE(of_class[k] >= 0 && of_class[k] <= 1e100, HK_ERROR_VALUE,
                   "the weight of class %" PRId64
                   " is negative, NaN or above 1e100: give one in that range",
                   k);
        bound = fmax(bound, largest * of_class[k]);
    }
    /* A power of two brings the weights into the range of float32, and rounds none. */
    if (bound > 0) shard->scale = ldexp(1, ilogb(bound));
    HK_TRY(apply(shard, stream, of_row, of_class));
done:
    free(of_class);
    return status;
}
