#include "ml/logistic/options.h"

#include <inttypes.h>
#include <math.h>

#include "array/checks.h"
#include "base/options.h"
#include "ml/common/operands.h"

enum { MOST_PARAMETERS = 1 << 30 };

void hk_logistic_options_init_sized(hk_logistic_options *options, size_t size) {
    const hk_logistic_options defaults = {
        .C = 1, .fit_intercept = true, .max_iter = 100, .tol = 1e-4};
    hk_options_write(options, size, &defaults, sizeof defaults);
}

hk_status hk_logistic_options_read(const hk_logistic_options *given, hk_logistic_options *options) {
    hk_status status = HK_OK;
    hk_logistic_options_init(options);
    HK_TRY(hk_options_read(options, given, "hk_logistic_options"));
    if (options->n_classes) HK_TRY(hk_logistic_check_model(options->n_classes, 1));
    HK_REQUIRE(!options->balance_classes || !options->class_weights, HK_ERROR_VALUE,
               "give either class_weights or balance_classes, not both");
    HK_REQUIRE(options->C >= 1e-100, HK_ERROR_VALUE,
               "C is %g, but must be at least 1e-100, or infinity for no penalty", options->C);
    HK_REQUIRE(options->l1_ratio >= 0 && options->l1_ratio <= 1, HK_ERROR_VALUE,
               "l1_ratio is %g, but must be from 0 to 1", options->l1_ratio);
    HK_REQUIRE(options->fit_intercept || !options->initial_intercept, HK_ERROR_VALUE,
               "a starting intercept needs fit_intercept: leave it out, or fit one");
    HK_REQUIRE(options->max_iter >= 0, HK_ERROR_VALUE,
               "max_iter is %" PRId64 ", but must be at least 0", options->max_iter);
    HK_REQUIRE(options->tol >= 0, HK_ERROR_VALUE, "tol is %g, but must be at least 0",
               options->tol);
done:
    return status;
}

hk_status hk_logistic_check_stats(const hk_logistic_stats *stats) {
    if (!stats || stats->struct_size > sizeof stats->struct_size) return HK_OK;
    return hk_fail(HK_ERROR_VALUE, "set the struct_size of hk_logistic_stats first");
}

hk_status hk_logistic_check_model(int64_t classes, int64_t features) {
    if (classes < 2 || classes > HK_LOGISTIC_MOST_CLASSES)
        return hk_fail(HK_ERROR_VALUE, "n_classes is %" PRId64 ", but must be from 2 to %d",
                       classes, HK_LOGISTIC_MOST_CLASSES);
    if (features >= 1 && features < MOST_PARAMETERS / hk_logistic_outputs(classes)) return HK_OK;
    return hk_fail(HK_ERROR_VALUE,
                   "a model of %" PRId64 " classes cannot have %" PRId64
                   " features: it needs at least one, and has at most 2^30 parameters",
                   classes, features);
}

hk_status hk_logistic_check_shape(hk_stream *stream, const hk_array *array, const char *role,
                                  int32_t ndim, const int64_t *shape) {
    const hk_array_info *info = hk_array_get_info(array);
    if (info->ndim != ndim || memcmp(info->shape, shape, (size_t)ndim * sizeof *shape) != 0)
        return hk_fail(HK_ERROR_VALUE, "%s has the shape %s, but must have %s", role,
                       hk_format_shape(info->ndim, info->shape).text,
                       hk_format_shape(ndim, shape).text);
    return hk_ml_check_operand(stream, info, role);
}
