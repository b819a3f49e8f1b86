#include "ops/index/kernels.h"

const hk_family hk_move_family = {.file = "ops/index/move.cu",
                                  .kernel = "move",
                                  .macros = {"MODE", "UNIT", "INDEX", "MAX_RANK", "WIDE_INDEX"}};

const hk_family hk_locate_family = {.file = "ops/index/locate.cu",
                                    .kernel = "locate",
                                    .macros = {"INDEX", "MAX_RANK", "WIDE_INDEX"}};

const hk_family hk_keep_last_family = {
    .file = "ops/index/keep_last.cu", .kernel = "keep_last", .macros = {"WIDE_INDEX"}};

const hk_family hk_sum_runs_family = {.file = "ops/index/sum_runs.cu",
                                      .kernel = "sum_runs",
                                      .macros = {"VALUE", "KEY", "MAX_RANK", "WIDE_INDEX"}};

const hk_family hk_count_mask_family = {.file = "ops/index/count_mask.cu", .kernel = "count_mask"};

const hk_family hk_compact_family = {.file = "ops/index/compact.cu",
                                     .kernel = "compact",
                                     .macros = {"UNIT", "MAX_RANK", "WIDE_INDEX"}};

const hk_family hk_coordinates_family = {.file = "ops/index/coordinates.cu",
                                         .kernel = "coordinates",
                                         .macros = {"MAX_RANK", "WIDE_INDEX"}};

const hk_family hk_ramp_family = {
    .file = "ops/index/ramp.cu", .kernel = "ramp", .macros = {"TARGET", "EXACT"}};
