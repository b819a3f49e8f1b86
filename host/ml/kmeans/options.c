/* What the k-means functions accept. */
#include <inttypes.h>
#include <math.h>

#include "base/options.h"
#include "ml/common/operands.h"
#include "ml/kmeans/shard.h"

enum { MOST_CLUSTERS = 1 << 24, LONGEST_CHAIN = 1 << 20 };

static const char *const init_names[] = {"k-means++", "afk-mc2", "random"};

hk_status hk_kmeans_init_from_name(const char *name, hk_kmeans_init *init) {
    if (!name || !init) return hk_fail(HK_ERROR_VALUE, "`name` and `init` must not be NULL");
    for (size_t i = 0; i < HK_COUNT(init_names); i++) {
        if (strcmp(name, init_names[i]) != 0) continue;
        *init = (hk_kmeans_init)i;
        return HK_OK;
    }
    return hk_fail(
        HK_ERROR_VALUE,
        "there is no init \"%.64s\": use \"k-means++\", \"afk-mc2\" or \"random\", or give "
        "the starting centres",
        name);
}

void hk_kmeans_options_init_sized(hk_kmeans_options *options, size_t size) {
    const hk_kmeans_options defaults = {.prune = true,
                                        .chain_length = 200,
                                        .n_init = 1,
                                        .max_iter = 300,
                                        .tol = 1e-4,
                                        .relocate_empty = true};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

static hk_status check_at_least(const char *name, int64_t value, int least) {
    if (value >= least) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "%s is %" PRId64 ", but must be at least %d", name, value,
                   least);
}

hk_status hk_kmeans_options_read(const hk_kmeans_options *given, hk_kmeans_options *options) {
    hk_status status = HK_OK;
    hk_kmeans_options_init(options);
    HK_TRY(hk_options_read(options, given, "hk_kmeans_options"));
    HK_TRY(hk_ml_check_metric(options->metric));
    HK_REQUIRE(options->metric == HK_METRIC_L2 || options->metric == HK_METRIC_COSINE,
               HK_ERROR_VALUE, "k-means has no metric \"%s\": use \"l2\" or \"cosine\"",
               options->metric == HK_METRIC_DOT ? "dot" : "l1");
    HK_REQUIRE((size_t)options->init < HK_COUNT(init_names), HK_ERROR_VALUE,
               "%d is no hk_kmeans_init", (int)options->init);
    HK_REQUIRE(options->chain_length >= 1 && options->chain_length <= LONGEST_CHAIN, HK_ERROR_VALUE,
               "chain_length is %" PRId64 ", but must be from 1 to %d", options->chain_length,
               LONGEST_CHAIN);
    HK_TRY(check_at_least("n_init", options->n_init, 1));
    HK_TRY(check_at_least("max_iter", options->max_iter, 0));
    HK_TRY(check_at_least("max_changed", options->max_changed, 0));
    HK_REQUIRE(!isnan(options->tol), HK_ERROR_VALUE, "tol is NaN: give a number, such as 1e-4");
    hk_dtype dtype = options->center_dtype;
    HK_REQUIRE(dtype == HK_VOID || dtype == HK_FLOAT16 || dtype == HK_FLOAT32 ||
                   dtype == HK_FLOAT64,
               HK_ERROR_TYPE, "center_dtype must be float16, float32 or float64");
done:
    return status;
}

hk_status hk_kmeans_check_stats(const hk_kmeans_stats *stats) {
    if (!stats || stats->struct_size > sizeof stats->struct_size) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "set the struct_size of hk_kmeans_stats first");
}

hk_status hk_kmeans_check_most_clusters(int64_t k) {
    if (k <= MOST_CLUSTERS) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "k is %" PRId64 ", and the limit is %d", k, MOST_CLUSTERS);
}

hk_dtype hk_kmeans_center_dtype(const hk_kmeans_options *options, hk_dtype of_data) {
    return options->center_dtype != HK_VOID ? options->center_dtype : hk_ml_real_dtype(of_data);
}

hk_status hk_kmeans_check_k(hk_kmeans_row_count count, int64_t k) {
    const int64_t rows = count.present;
    if (rows && !count.has_weight)
        return hk_fail(HK_ERROR_VALUE, "all weights are zero: give some rows a weight");
    if (k >= 1 && k <= rows) return hk_kmeans_check_most_clusters(k);
    if (!rows)
        return hk_fail(HK_ERROR_VALUE, "data has no rows that take part, so there are no clusters");
    return hk_fail(HK_ERROR_VALUE,
                   "k is %" PRId64 ", but must be from 1 to %" PRId64
                   ", the number of rows in data%s",
                   k, rows, rows < count.rows ? " that take part" : "");
}

hk_status hk_kmeans_check_centres(hk_stream *stream, const hk_array *centres, int64_t features,
                                  const char *role) {
    hk_status status = HK_OK;
    const hk_array_info *info = hk_array_get_info(centres);
    HK_TRY(hk_ml_check_matrix(stream, info, role));
    HK_REQUIRE(info->shape[0] > 0, HK_ERROR_VALUE, "%s has no rows: give at least one centre",
               role);
    HK_TRY(hk_kmeans_check_most_clusters(info->shape[0]));
    HK_REQUIRE(features < 0 || info->shape[1] == features, HK_ERROR_VALUE,
               "%s has %" PRId64 " features, but data has %" PRId64, role, info->shape[1],
               features);
done:
    return status;
}
