#include "ml/knn/kernels.h"

#include "base/error.h"

const hk_family hk_knn_pack_family = {"ml/knn/pack_data.cu", "knn_pack_data", {"DATA", "FILTER"}};
const hk_family hk_knn_open_family = {
    "ml/knn/open_queries.cu", "knn_open_queries", {"QUERY", "FILTER"}};
const hk_family hk_knn_tensor_family = {
    "ml/knn/tensor_filter.cu",
    "knn_tensor_filter",
    {"FILTER", "WARPS_A", "WARPS_B", "FRAGMENTS_A", "FRAGMENTS_B", "SLAB", "STAGES", "MODE"}};
const hk_family hk_knn_direct_family = {
    "ml/knn/direct_filter.cu",
    "knn_direct_filter",
    {"DATA", "QUERY", "FILTER", "METRIC", "QUERIES", "LANES", "WIDTH", "FEW_FEATURES"}};
const hk_family hk_knn_refine_family = {
    "ml/knn/refine.cu", "knn_refine", {"DATA", "QUERY", "DISTANCE", "METRIC"}};

enum { BLOCK = 256 };

hk_status hk_knn_launch_pack(const hk_index *index, hk_stream *stream, hk_buffer *report) {
    const ml_problem *problem = &index->problem;
    return hk_builtin_launch(
        stream, &hk_knn_pack_family, (hk_variant){{hk_dtype_of(index->data), problem->filter}},
        hk_ml_over_rows(stream, problem, problem->rows),
        HK_ARGS(HK_BY_VALUE(*problem), hk_arg_array(index->data), hk_untyped(index->centre),
                hk_untyped(index->frame), hk_untyped(index->packed), hk_untyped(index->biases),
                hk_untyped(report)));
}

hk_status hk_knn_launch_open(const hk_knn_pass *pass, const knn_round *round) {
    const ml_problem *problem = &pass->problem;
    hk_buffer *centre = hk_knn_uses_tensor_cores(problem) ? pass->index->centre : NULL;
    return hk_builtin_launch(pass->stream, &hk_knn_open_family,
                             (hk_variant){{hk_dtype_of(pass->queries), problem->filter}},
                             hk_ml_over_rows(pass->stream, problem, round->queries),
                             HK_ARGS(HK_BY_VALUE(*problem), HK_BY_VALUE(*round),
                                     hk_arg_array(pass->queries), hk_untyped(pass->picked),
                                     hk_untyped(centre), hk_untyped(pass->index->frame),
                                     hk_untyped(pass->packed_queries), hk_untyped(pass->records),
                                     hk_untyped(pass->report)));
}

hk_variant hk_knn_tile_variant(int filter, hk_tile_shape shape) {
    return (hk_variant){{(uint8_t)filter, shape.warps_a, shape.warps_b, shape.fragments_a,
                         shape.fragments_b, shape.slab, shape.stages, shape.mode}};
}

static hk_status launch_tensor_filter(const hk_knn_pass *pass, const knn_round *round) {
    hk_status status = HK_OK;
    const ml_problem *problem = &pass->problem;
    const int64_t pitch = problem->pitch;
    hk_tile_shape shape = hk_knn_plan_tile(hk_tile_device_of(pass->stream), pitch, round->queries);
    hk_variant variant = hk_knn_tile_variant(problem->filter, shape);
    hk_geometry geometry = {0, hk_tile_threads(shape), hk_knn_tile_shared(shape, pitch)};
    hk_tensor_map query_map, row_map;
    int64_t concurrent = 0;
    HK_TRY(hk_tile_map(shape, pass->packed_queries, pitch, hk_tile_rows_a(shape), &query_map));
    HK_TRY(hk_tile_map(shape, pass->index->packed, pitch, hk_tile_rows_b(shape), &row_map));
    HK_TRY(hk_ml_concurrent_blocks(pass->stream, &hk_knn_tensor_family, variant, geometry,
                                   &concurrent));

    int64_t query_tiles = hk_ceil_div(round->queries, hk_tile_rows_a(shape));
    int64_t row_tiles = hk_ceil_div(round->end - round->begin, hk_tile_rows_b(shape));
    int64_t tiles_per_job = hk_knn_plan_tiles_per_block(query_tiles, row_tiles, concurrent);
    int64_t jobs = query_tiles * hk_ceil_div(row_tiles, tiles_per_job);
    geometry.blocks = hk_tile_is_by_groups(shape) ? hk_min(jobs, concurrent) : jobs;
    HK_TRY(hk_builtin_launch(pass->stream, &hk_knn_tensor_family, variant, geometry,
                             HK_ARGS(HK_BY_VALUE(query_map), HK_BY_VALUE(row_map),
                                     HK_BY_VALUE(*problem), HK_BY_VALUE(*round), hk_arg_int(jobs),
                                     hk_arg_int(tiles_per_job), hk_untyped(pass->packed_queries),
                                     hk_untyped(pass->index->packed), hk_untyped(pass->biases),
                                     hk_untyped(pass->records), hk_untyped(pass->candidates))));
done:
    return status;
}

static hk_status launch_direct_filter(const hk_knn_pass *pass, const knn_round *round) {
    const ml_problem *problem = &pass->problem;
    hk_array *data = pass->index->data;
    hk_direct_shape shape = hk_knn_plan_direct(hk_array_get_info(data),
                                               hk_array_get_info(pass->queries), round->queries);
    hk_variant variant = {{hk_dtype_of(data), hk_dtype_of(pass->queries), problem->filter,
                           problem->metric, shape.queries, shape.lanes, shape.width,
                           shape.few_features}};
    hk_geometry geometry = {.threads = BLOCK};
    int64_t concurrent = 0;
    hk_status status = hk_ml_concurrent_blocks(pass->stream, &hk_knn_direct_family, variant,
                                               geometry, &concurrent);
    if (status != HK_OK) return status;

    /* Here the unit of work is a warp, and its tile is the rows that it loads at once. */
    const int64_t warps = BLOCK / 32;
    int64_t tile = (int64_t)KNN_DIRECT_ROWS * (32 / shape.lanes);
    int64_t query_groups = hk_ceil_div(round->queries, shape.queries);
    int64_t row_tiles = hk_ceil_div(round->end - round->begin, tile);
    int64_t tiles = hk_knn_plan_tiles_per_block(query_groups, row_tiles, concurrent * warps);
    geometry.blocks = hk_ceil_div(query_groups * hk_ceil_div(row_tiles, tiles), warps);
    return hk_builtin_launch(pass->stream, &hk_knn_direct_family, variant, geometry,
                             HK_ARGS(HK_BY_VALUE(*problem), HK_BY_VALUE(*round),
                                     hk_arg_int(tiles * tile), hk_arg_array(data),
                                     hk_arg_array(pass->queries), hk_untyped(pass->picked),
                                     hk_untyped(pass->hidden), hk_untyped(pass->records),
                                     hk_untyped(pass->candidates), hk_untyped(pass->report)));
}

hk_status hk_knn_launch_filter(const hk_knn_pass *pass, const knn_round *round) {
    return hk_knn_uses_tensor_cores(&pass->problem) ? launch_tensor_filter(pass, round)
                                                    : launch_direct_filter(pass, round);
}

hk_status hk_knn_launch_refine(const hk_knn_pass *pass, const knn_round *round) {
    hk_array *data = pass->index->data;
    hk_variant variant = {{hk_dtype_of(data), hk_dtype_of(pass->queries),
                           hk_dtype_of(pass->distances), pass->problem.metric}};
    int64_t threads = hk_knn_plan_refine_threads(hk_properties(pass->stream), round);
    const size_t pending_size = sizeof(double) + 2 * sizeof(uint32_t);
    hk_geometry geometry = {round->queries, threads,
                            (uint64_t)threads * KNN_PENDING_PER_THREAD * pending_size};
    return hk_builtin_launch(pass->stream, &hk_knn_refine_family, variant, geometry,
                             HK_ARGS(HK_BY_VALUE(pass->problem), HK_BY_VALUE(*round),
                                     hk_arg_array(data), hk_arg_array(pass->queries),
                                     hk_untyped(pass->picked), hk_untyped(pass->index->frame),
                                     hk_untyped(pass->records), hk_untyped(pass->candidates),
                                     hk_untyped(pass->best_keys), hk_untyped(pass->best_rows),
                                     hk_untyped(pass->report), hk_untyped(pass->deferred),
                                     hk_arg_array(pass->distances), hk_arg_array(pass->indices)));
}
