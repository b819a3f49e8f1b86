#include "ml/knn/kernels.h"

const hk_family hk_knn_frame_family = {"ml/knn/frame.cu", "knn_find_frame", {"DATA"}};
const hk_family hk_knn_pack_family = {"ml/knn/pack_data.cu", "knn_pack_data", {"DATA", "FILTER"}};
const hk_family hk_knn_open_family = {
    "ml/knn/open_queries.cu", "knn_open_queries", {"QUERY", "FILTER"}};
const hk_family hk_knn_tensor_family = {
    "ml/knn/tensor_filter.cu",
    "knn_tensor_filter",
    {"FILTER", "WARPS_A", "WARPS_B", "FRAGMENTS_A", "FRAGMENTS_B", "SLAB", "STAGES", "RESIDENT"}};
const hk_family hk_knn_direct_family = {
    "ml/knn/direct_filter.cu",
    "knn_direct_filter",
    {"DATA", "QUERY", "FILTER", "METRIC", "QUERIES", "LANES", "WIDTH", "FEW_FEATURES"}};
const hk_family hk_knn_refine_family = {
    "ml/knn/refine.cu", "knn_refine", {"DATA", "QUERY", "DISTANCE", "METRIC"}};

enum { BLOCK = 256 };

#define BY_VALUE(record) hk_arg_struct(&(record), sizeof(record), NULL)

static hk_arg untyped(hk_buffer *buffer) { return hk_arg_buffer(buffer, HK_VOID); }

static uint8_t dtype_of(const hk_array *array) { return hk_array_get_info(array)->dtype; }

static const hk_device_properties *properties(hk_stream *stream) {
    return hk_device_get_properties(hk_stream_device(stream));
}

/* For the kernels that stride over rows with a group of lanes each. */
static hk_geometry over_rows(hk_stream *stream, const knn_problem *problem, int64_t rows) {
    int64_t blocks = hk_ceil_div(rows * problem->lanes, BLOCK);
    return (hk_geometry){hk_min(blocks, 20 * (int64_t)properties(stream)->multiprocessors), BLOCK,
                         0};
}

hk_status hk_knn_launch_frame(const hk_index *index, hk_stream *stream) {
    hk_geometry geometry = {hk_min(32, hk_ceil_div(index->problem.features, 32)), 1024, 0};
    return hk_builtin_launch(stream, &hk_knn_frame_family, (hk_variant){{dtype_of(index->data)}},
                             geometry,
                             HK_ARGS(BY_VALUE(index->problem), hk_arg_array(index->data),
                                     untyped(index->centre), untyped(index->frame)));
}

hk_status hk_knn_launch_pack(const hk_index *index, hk_stream *stream, hk_buffer *report) {
    const knn_problem *problem = &index->problem;
    return hk_builtin_launch(
        stream, &hk_knn_pack_family, (hk_variant){{dtype_of(index->data), problem->filter}},
        over_rows(stream, problem, problem->rows),
        HK_ARGS(BY_VALUE(*problem), hk_arg_array(index->data), untyped(index->centre),
                untyped(index->frame), untyped(index->packed), untyped(index->biases),
                untyped(report)));
}

hk_status hk_knn_launch_open(const hk_knn_pass *pass, const knn_round *round) {
    const knn_problem *problem = &pass->problem;
    hk_buffer *centre = hk_knn_uses_tensor_cores(problem) ? pass->index->centre : NULL;
    return hk_builtin_launch(
        pass->stream, &hk_knn_open_family, (hk_variant){{dtype_of(pass->queries), problem->filter}},
        over_rows(pass->stream, problem, round->queries),
        HK_ARGS(BY_VALUE(*problem), BY_VALUE(*round), hk_arg_array(pass->queries),
                untyped(pass->picked), untyped(centre), untyped(pass->index->frame),
                untyped(pass->packed_queries), untyped(pass->records), untyped(pass->report)));
}

/* How many blocks of that geometry the whole device runs at a time. */
static hk_status concurrent_blocks(hk_stream *stream, const hk_family *family, hk_variant variant,
                                   hk_geometry geometry, int64_t *blocks) {
    hk_status status = HK_OK;
    hk_kernel *kernel = NULL;
    int32_t each = 0;
    HK_TRY(hk_builtin_kernel(hk_stream_device(stream), family, variant, &kernel));
    HK_TRY(hk_kernel_occupancy(kernel, geometry.threads, geometry.shared, &each));
    *blocks = hk_max(1, each) * properties(stream)->multiprocessors;
done:
    return status;
}

static hk_status launch_tensor_filter(const hk_knn_pass *pass, const knn_round *round) {
    const knn_problem *problem = &pass->problem;
    hk_tile_shape shape = hk_knn_plan_tile(properties(pass->stream), problem, round->queries);
    hk_variant variant = {{problem->filter, shape.warps_a, shape.warps_b, shape.fragments_a,
                           shape.fragments_b, shape.slab, shape.stages, shape.resident}};
    hk_geometry geometry = {.threads = (int64_t)32 * shape.warps_a * shape.warps_b,
                            .shared = hk_knn_tile_shared(shape, problem->pitch)};
    int64_t concurrent = 0;
    hk_status status =
        concurrent_blocks(pass->stream, &hk_knn_tensor_family, variant, geometry, &concurrent);
    if (status != HK_OK) return status;

    int64_t query_tiles = hk_ceil_div(round->queries, hk_tile_rows_a(shape));
    int64_t row_tiles = hk_ceil_div(round->end - round->begin, hk_tile_rows_b(shape));
    int64_t tiles_per_block = hk_knn_plan_tiles_per_block(query_tiles, row_tiles, concurrent);
    geometry.blocks = query_tiles * hk_ceil_div(row_tiles, tiles_per_block);
    return hk_builtin_launch(pass->stream, &hk_knn_tensor_family, variant, geometry,
                             HK_ARGS(BY_VALUE(*problem), BY_VALUE(*round),
                                     hk_arg_int(tiles_per_block), untyped(pass->packed_queries),
                                     untyped(pass->index->packed), untyped(pass->index->biases),
                                     untyped(pass->records), untyped(pass->candidates)));
}

static hk_status launch_direct_filter(const hk_knn_pass *pass, const knn_round *round) {
    const knn_problem *problem = &pass->problem;
    hk_array *data = pass->index->data;
    hk_direct_shape shape = hk_knn_plan_direct(hk_array_get_info(data),
                                               hk_array_get_info(pass->queries), round->queries);
    hk_variant variant = {{dtype_of(data), dtype_of(pass->queries), problem->filter,
                           problem->metric, shape.queries, shape.lanes, shape.width,
                           shape.few_features}};
    hk_geometry geometry = {.threads = BLOCK};
    int64_t concurrent = 0;
    hk_status status =
        concurrent_blocks(pass->stream, &hk_knn_direct_family, variant, geometry, &concurrent);
    if (status != HK_OK) return status;

    /* Here the unit of work is a warp, and its tile is the rows that it loads at once. */
    const int64_t warps = BLOCK / 32;
    int64_t tile = (int64_t)KNN_DIRECT_ROWS * (32 / shape.lanes);
    int64_t query_groups = hk_ceil_div(round->queries, shape.queries);
    int64_t row_tiles = hk_ceil_div(round->end - round->begin, tile);
    int64_t tiles = hk_knn_plan_tiles_per_block(query_groups, row_tiles, concurrent * warps);
    geometry.blocks = hk_ceil_div(query_groups * hk_ceil_div(row_tiles, tiles), warps);
    return hk_builtin_launch(pass->stream, &hk_knn_direct_family, variant, geometry,
                             HK_ARGS(BY_VALUE(*problem), BY_VALUE(*round), hk_arg_int(tiles * tile),
                                     hk_arg_array(data), hk_arg_array(pass->queries),
                                     untyped(pass->picked), untyped(pass->records),
                                     untyped(pass->candidates), untyped(pass->report)));
}

hk_status hk_knn_launch_filter(const hk_knn_pass *pass, const knn_round *round) {
    return hk_knn_uses_tensor_cores(&pass->problem) ? launch_tensor_filter(pass, round)
                                                    : launch_direct_filter(pass, round);
}

hk_status hk_knn_launch_refine(const hk_knn_pass *pass, const knn_round *round) {
    hk_array *data = pass->index->data;
    hk_variant variant = {
        {dtype_of(data), dtype_of(pass->queries), dtype_of(pass->distances), pass->problem.metric}};
    int64_t threads = hk_knn_plan_refine_threads(properties(pass->stream), round);
    const size_t pending_size = sizeof(double) + 2 * sizeof(uint32_t);
    hk_geometry geometry = {round->queries, threads,
                            (uint64_t)threads * KNN_PENDING_PER_THREAD * pending_size};
    return hk_builtin_launch(
        pass->stream, &hk_knn_refine_family, variant, geometry,
        HK_ARGS(BY_VALUE(pass->problem), BY_VALUE(*round), hk_arg_array(data),
                hk_arg_array(pass->queries), untyped(pass->picked), untyped(pass->index->frame),
                untyped(pass->records), untyped(pass->candidates), untyped(pass->best_keys),
                untyped(pass->best_rows), untyped(pass->report), untyped(pass->deferred),
                hk_arg_array(pass->distances), hk_arg_array(pass->indices)));
}
