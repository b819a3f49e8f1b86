#include "ml/kmeans/kernels.h"

#include "base/error.h"

const hk_family hk_kmeans_pack_rows_family = {
    "ml/kmeans/pack_rows.cu", "kmeans_pack_rows", {"DATA", "FILTER"}};
const hk_family hk_kmeans_survey_family = {"ml/kmeans/survey.cu", "kmeans_survey", {"DATA"}};
const hk_family hk_kmeans_pack_centres_family = {
    "ml/kmeans/pack_centres.cu", "kmeans_pack_centres", {"SOURCE", "FILTER"}};
const hk_family hk_kmeans_hide_twins_family = {"ml/kmeans/hide_twins.cu", "kmeans_hide_twins", {0}};
const hk_family hk_kmeans_prune_family = {"ml/kmeans/prune.cu", "kmeans_prune", {0}};
const hk_family hk_kmeans_gather_family = {
    "ml/kmeans/gather_movers.cu", "kmeans_gather_movers", {0}};
const hk_family hk_kmeans_tensor_filter_family = {"ml/kmeans/tensor_filter.cu",
                                                  "kmeans_tensor_filter", HK_KMEANS_TILE_MACROS};
const hk_family hk_kmeans_direct_filter_family = {
    "ml/kmeans/direct_filter.cu", "kmeans_direct_filter", {"FEW_FEATURES"}};
const hk_family hk_kmeans_decide_family = {
    "ml/kmeans/decide.cu", "kmeans_decide", {"DATA", "METRIC"}};
const hk_family hk_kmeans_move_family = {"ml/kmeans/move_rows.cu", "kmeans_move_rows", {"DATA"}};
const hk_family hk_kmeans_update_family = {"ml/kmeans/update.cu", "kmeans_update", {0}};
const hk_family hk_kmeans_merge_family = {"ml/kmeans/merge.cu", "kmeans_merge", {"DATA"}};
const hk_family hk_kmeans_measure_family = {
    "ml/kmeans/measure.cu", "kmeans_measure", {"DATA", "METRIC"}};

enum { BLOCK = 256, SMALL_BLOCK = 128 };

static const hk_variant only_variant = {{0}};

hk_variant hk_kmeans_tile_variant(hk_kmeans_tile tile) {
    hk_tile_shape shape = tile.shape;
    return (hk_variant){{shape.warps_a, shape.warps_b, shape.fragments_a, shape.fragments_b,
                         shape.slab, shape.stages, shape.mode, tile.blocks}};
}

hk_variant hk_kmeans_direct_variant(const hk_kmeans_shard *shard) {
    unsigned features = shard->problem.features;
    return (hk_variant){{features <= HK_KMEANS_FEW_FEATURES ? features : 0}};
}

hk_variant hk_kmeans_key_variant(const hk_kmeans_shard *shard) {
    return (hk_variant){{hk_dtype_of(shard->data), shard->problem.metric}};
}

static int64_t multiprocessors(hk_stream *stream) { return hk_properties(stream)->multiprocessors; }

/* What turns a row into its term of a cluster's sum. */
static hk_arg multipliers(const hk_kmeans_shard *shard) {
    return shard->multipliers ? hk_untyped(shard->multipliers) : hk_optional(shard->weights);
}

hk_status hk_kmeans_launch_pack_rows(const hk_kmeans_shard *shard, hk_stream *stream) {
    const ml_problem *problem = &shard->problem;
    return hk_builtin_launch(
        stream, &hk_kmeans_pack_rows_family,
        (hk_variant){{hk_dtype_of(shard->data), problem->filter}},
        hk_ml_over_rows(stream, problem, problem->rows),
        HK_ARGS(HK_BY_VALUE(*problem), hk_arg_int(shard->skips_invalid), hk_arg_array(shard->data),
                hk_optional(shard->mask), hk_optional(shard->weights), hk_untyped(shard->origin),
                hk_untyped(shard->frame), hk_untyped(shard->packed), hk_untyped(shard->records),
                hk_untyped(shard->multipliers), hk_untyped(shard->report)));
}

hk_status hk_kmeans_launch_survey(const hk_kmeans_shard *shard, hk_stream *stream, int64_t width,
                                  int64_t shares, hk_buffer *columns) {
    const ml_problem *problem = &shard->problem;
    hk_geometry geometry = {shares * hk_ceil_div(problem->features, width), KMEANS_SURVEY_THREADS,
                            0};
    hk_buffer *records = shard->census.present < problem->rows ? shard->records : NULL;
    return hk_builtin_launch(
        stream, &hk_kmeans_survey_family, (hk_variant){{hk_dtype_of(shard->data)}}, geometry,
        HK_ARGS(HK_BY_VALUE(*problem), hk_arg_int(width), hk_arg_array(shard->data),
                hk_untyped(records), multipliers(shard),
                hk_optional(shard->multipliers ? shard->weights : NULL), hk_untyped(shard->origin),
                hk_untyped(columns)));
}

hk_status hk_kmeans_launch_pack_centres(const hk_kmeans_shard *shard, hk_stream *stream,
                                        const hk_kmeans_job *job, bool has_old) {
    const hk_kmeans_centres *centres = &shard->centres;
    ml_problem problem = shard->problem;
    problem.rows = (unsigned)job->k;
    if (problem.features > 32)
        problem.lanes = 32; /* centres are few, and the search waits for them */
    return hk_builtin_launch(
        stream, &hk_kmeans_pack_centres_family,
        (hk_variant){{hk_dtype_of(job->source), problem.filter}},
        hk_ml_over_rows(stream, &problem, hk_round_up(job->k, KMEANS_TILE_MULTIPLE)),
        HK_ARGS(HK_BY_VALUE(problem), hk_arg_int(has_old), hk_arg_array(job->source),
                hk_untyped(job->picked), hk_untyped(shard->origin), hk_untyped(shard->frame),
                hk_untyped(centres->exact), hk_untyped(centres->rounded),
                hk_untyped(centres->packed), hk_untyped(centres->biases),
                hk_untyped(centres->records), hk_untyped(job->report_before),
                hk_untyped(shard->report)));
}

hk_status hk_kmeans_launch_hide_twins(const hk_kmeans_shard *shard, hk_stream *stream) {
    const hk_kmeans_centres *centres = &shard->centres;
    hk_geometry geometry = {hk_ceil_div(centres->k, SMALL_BLOCK), SMALL_BLOCK, 0};
    return hk_builtin_launch(stream, &hk_kmeans_hide_twins_family, only_variant, geometry,
                             HK_ARGS(hk_arg_int(centres->k), hk_arg_int(shard->problem.features),
                                     hk_untyped(centres->exact), hk_untyped(centres->records),
                                     hk_untyped(centres->biases), hk_untyped(shard->report)));
}

hk_status hk_kmeans_launch_prune(const hk_kmeans_shard *shard, hk_stream *stream, bool screens) {
    hk_geometry geometry = {hk_ceil_div(shard->problem.rows, KMEANS_PRUNE_ROWS), BLOCK, 0};
    return hk_builtin_launch(
        stream, &hk_kmeans_prune_family, only_variant, geometry,
        HK_ARGS(hk_arg_int(shard->problem.rows), hk_arg_int(shard->centres.k),
                hk_untyped(shard->labels), hk_untyped(shard->centres.records),
                hk_untyped(shard->gaps), hk_untyped(shard->distances), hk_untyped(shard->active),
                hk_untyped(screens ? shard->still : NULL), hk_untyped(shard->report)));
}

/* Only the device knows how many rows pruning kept, so blocks stride over the rows. There are
 * enough of them to end evenly, and few enough to cost nothing if they have no rows. */
static hk_status launch_filter(const hk_kmeans_shard *shard, hk_stream *stream,
                               const kmeans_search *search, hk_buffer *list, hk_buffer *labels) {
    const ml_problem *problem = &shard->problem;
    const hk_kmeans_centres *centres = &shard->centres;
    const bool screens = search->scope == KMEANS_STILL_ROWS;
    const bool is_direct = !hk_kmeans_uses_tensor_cores(shard);
    hk_buffer *packed_centres = screens ? centres->movers : centres->packed;
    const hk_family *family = &hk_kmeans_direct_filter_family;
    hk_variant variant = hk_kmeans_direct_variant(shard);
    hk_geometry geometry = {hk_ceil_div(search->count, SMALL_BLOCK), SMALL_BLOCK, 0};
    int64_t most_each = 48;
    hk_tensor_map map = {{0}};
    if (!is_direct) {
        hk_kmeans_tile tile =
            hk_kmeans_plan_filter_tile(hk_tile_device_of(stream), problem->pitch, centres->most);
        hk_status status = hk_tile_map(tile.shape, packed_centres, problem->pitch,
                                       hk_tile_rows_b(tile.shape), &map);
        if (status != HK_OK) return status;
        family = &hk_kmeans_tensor_filter_family;
        variant = hk_kmeans_tile_variant(tile);
        geometry = (hk_geometry){hk_ceil_div(search->count, hk_tile_rows_a(tile.shape)),
                                 hk_tile_threads(tile.shape),
                                 hk_kmeans_filter_shared(tile.shape, problem->pitch)};
        if (hk_tile_is_by_groups(tile.shape)) most_each = tile.blocks;
    }
    geometry.blocks = hk_min(geometry.blocks, most_each * multiprocessors(stream));
    const hk_arg args[] = {HK_BY_VALUE(*problem),
                           HK_BY_VALUE(*search),
                           hk_untyped(list),
                           hk_untyped(shard->packed),
                           hk_untyped(shard->records),
                           hk_untyped(packed_centres),
                           hk_untyped(screens ? centres->mover_biases : centres->biases),
                           hk_untyped(labels),
                           hk_untyped(shard->gaps),
                           hk_untyped(shard->distances),
                           hk_untyped(screens ? shard->active : NULL),
                           hk_untyped(shard->open_rows),
                           hk_untyped(shard->report),
                           HK_BY_VALUE(map)};
    return hk_builtin_launch(stream, family, variant, geometry, args, HK_COUNT(args) - is_direct);
}

hk_status hk_kmeans_launch_screen(const hk_kmeans_shard *shard, hk_stream *stream,
                                  kmeans_search search) {
    const hk_kmeans_centres *centres = &shard->centres;
    int64_t padded = hk_round_up(centres->k, KMEANS_TILE_MULTIPLE);
    hk_geometry geometry = {hk_min(padded * 32 / BLOCK, 8 * multiprocessors(stream)), BLOCK, 0};
    hk_status status = hk_builtin_launch(
        stream, &hk_kmeans_gather_family, only_variant, geometry,
        HK_ARGS(hk_arg_int(centres->k), hk_arg_int(padded), hk_arg_int(shard->problem.pitch),
                hk_untyped(centres->records), hk_untyped(centres->packed),
                hk_untyped(centres->biases), hk_untyped(centres->movers),
                hk_untyped(centres->mover_biases), hk_untyped(shard->report)));
    search.scope = KMEANS_STILL_ROWS;
    return status == HK_OK ? launch_filter(shard, stream, &search, shard->still, shard->labels)
                           : status;
}

hk_status hk_kmeans_launch_search(const hk_kmeans_shard *shard, hk_stream *stream,
                                  const kmeans_search *search, hk_buffer *list, hk_buffer *labels) {
    hk_status status = launch_filter(shard, stream, search, list, labels);
    if (status != HK_OK) return status;
    hk_geometry geometry = {
        hk_min(hk_ceil_div(search->count, 64), KMEANS_DECIDING_BLOCKS * multiprocessors(stream)),
        BLOCK, 0};
    return hk_builtin_launch(
        stream, &hk_kmeans_decide_family, hk_kmeans_key_variant(shard), geometry,
        HK_ARGS(HK_BY_VALUE(shard->problem), HK_BY_VALUE(*search), hk_untyped(list),
                hk_arg_array(shard->data), hk_untyped(shard->centres.exact),
                hk_untyped(shard->centres.rounded), hk_untyped(shard->open_rows),
                hk_untyped(labels), hk_untyped(shard->report)));
}

hk_status hk_kmeans_launch_move(const hk_kmeans_shard *shard, hk_stream *stream,
                                hk_buffer *labels) {
    const kmeans_table *table = &shard->format.table;
    int64_t bits = hk_kmeans_plan_move_bits(hk_properties(stream), shard->problem.rows, table->k);
    hk_geometry geometry = {hk_ceil_div(shard->problem.rows, (int64_t)1 << bits),
                            KMEANS_MOVE_THREADS, 0};
    return hk_builtin_launch(
        stream, &hk_kmeans_move_family, (hk_variant){{hk_dtype_of(shard->data)}}, geometry,
        HK_ARGS(HK_BY_VALUE(shard->problem), HK_BY_VALUE(*table), hk_arg_int(bits),
                hk_arg_array(shard->data), multipliers(shard), hk_optional(shard->weights),
                hk_untyped(shard->format.scales), hk_untyped(labels), hk_untyped(shard->summed),
                hk_untyped(shard->sums)));
}

hk_status hk_kmeans_launch_update(hk_stream *stream, const hk_kmeans_step *step) {
    const hk_kmeans_format *format = step->format;
    hk_geometry geometry = {hk_kmeans_update_blocks(format->table.k),
                            hk_min(BLOCK, hk_round_up(format->features, 32)), 0};
    return hk_builtin_launch(
        stream, &hk_kmeans_update_family, only_variant, geometry,
        HK_ARGS(HK_BY_VALUE(format->table), HK_BY_VALUE(step->watch), hk_arg_int(format->features),
                hk_arg_int(step->metric == HK_METRIC_COSINE), step->sums,
                hk_untyped(format->scales), hk_arg_array(step->before), hk_arg_array(step->after),
                hk_untyped(step->empties), hk_untyped(step->report)));
}

hk_status hk_kmeans_launch_merge(hk_stream *stream, hk_array *total, hk_arg part, int64_t parts) {
    int64_t size = hk_array_get_info(total)->size;
    hk_geometry geometry = {hk_min(hk_ceil_div(size, BLOCK), 32 * multiprocessors(stream)), BLOCK,
                            0};
    return hk_builtin_launch(
        stream, &hk_kmeans_merge_family, (hk_variant){{hk_dtype_of(total)}}, geometry,
        HK_ARGS(hk_arg_int(size), hk_arg_int(parts), part, hk_arg_array(total)));
}

int64_t hk_kmeans_measure_chunk(int64_t count) {
    return hk_kmeans_plan_chunk(count, BLOCK, KMEANS_MOST_PARTIALS);
}

hk_status hk_kmeans_launch_measure(const hk_kmeans_shard *shard, hk_stream *stream, int store,
                                   hk_buffer *list, int64_t count, hk_buffer *labels,
                                   hk_buffer *results) {
    int64_t chunk = hk_kmeans_measure_chunk(count);
    return hk_builtin_launch(
        stream, &hk_kmeans_measure_family, hk_kmeans_key_variant(shard),
        (hk_geometry){hk_ceil_div(count, chunk), BLOCK, 0},
        HK_ARGS(HK_BY_VALUE(shard->problem), hk_arg_int(count), hk_arg_int(chunk),
                hk_arg_int(store), hk_untyped(list), hk_arg_array(shard->data),
                hk_untyped(shard->records), hk_optional(shard->weights), hk_untyped(labels),
                hk_untyped(shard->centres.exact), hk_untyped(shard->centres.records),
                hk_untyped(results), hk_untyped(shard->report)));
}
