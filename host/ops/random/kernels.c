#include "ops/random/kernels.h"

#include "base/error.h"

const hk_family hk_random_draw_family = {.file = "ops/random/draw.cu",
                                         .kernel = "draw",
                                         .macros = {"DISTRIBUTION", "DTYPE", "RANK", "WIDE_INDEX"}};
const hk_family hk_random_weigh_family = {.file = "ops/random/weigh.cu", .kernel = "weigh"};
const hk_family hk_random_check_totals_family = {.file = "ops/random/check_totals.cu",
                                                 .kernel = "check_totals"};
const hk_family hk_random_pick_family = {.file = "ops/random/pick.cu", .kernel = "pick"};

hk_status hk_random_refuse(random_fault fault, hk_dtype dtype) {
    const char *name = hk_dtype_name(dtype);
    switch (fault) {
    case RANDOM_NO_FAULT: return HK_OK;
    case RANDOM_NEGATIVE_SCALE:
        return hk_fail(HK_ERROR_VALUE, "the scale or sigma must not be negative");
    case RANDOM_EMPTY_RANGE:
        return hk_fail(HK_ERROR_VALUE, "there is nothing to draw: high must be above low");
    case RANDOM_RANGE_TOO_WIDE:
        return hk_fail(HK_ERROR_OVERFLOW, "low, high and high - low must be finite in %s", name);
    case RANDOM_BOUND_OUTSIDE_DTYPE:
        return hk_fail(HK_ERROR_VALUE, "low or high is out of bounds for %s", name);
    case RANDOM_BAD_TRIALS:
        return hk_fail(HK_ERROR_VALUE, "n must be from 0 to 2^52, and fit in %s", name);
    case RANDOM_NO_CHANCE: return hk_fail(HK_ERROR_VALUE, "p must be above 0");
    case RANDOM_TOO_FEW_CHANCES:
        return hk_fail(HK_ERROR_VALUE, "p has fewer non-zero entries than the draws: take fewer, "
                                       "or draw with replacement");
    case RANDOM_BAD_TOTAL:
        return hk_fail(HK_ERROR_VALUE, "the probabilities do not sum to 1: divide p by its sum");
    default: return hk_fail(HK_ERROR_VALUE, "p must be from 0 to 1, and not NaN");
    }
}

hk_status hk_random_fault_create(hk_stream *stream, hk_buffer **fault) {
    hk_status status = hk_buffer_create(stream, HK_MEMORY_DEVICE, sizeof(int32_t), fault);
    return status == HK_OK ? hk_buffer_fill(stream, *fault, 0, 0, sizeof(int32_t)) : status;
}

hk_status hk_random_fault_check(hk_stream *stream, hk_buffer *fault, hk_dtype dtype) {
    int32_t found = RANDOM_NO_FAULT;
    hk_status status = hk_buffer_download(stream, fault, 0, sizeof found, &found);
    return status == HK_OK ? hk_random_refuse((random_fault)found, dtype) : status;
}
