#include "ml/knn/plan.h"

#include <math.h>

enum {
    FEW_FEATURES = 4,           /* a tensor-core step would be nearly all padding */
    FEW_QUERIES = 8,            /* one read of the data costs less than packing it */
    MOST_BYTE_FEATURES = 65536, /* int32 holds the sums */
    MOST_BATCH = 16384
};

bool hk_knn_wants_tensor_cores(const hk_device_properties *device, int metric, int64_t features,
                               int64_t queries) {
    return device->sm >= 75 && metric != ML_L1 && features > FEW_FEATURES && queries > FEW_QUERIES;
}

ml_problem hk_knn_tensor_problem(const hk_array_info *data, int metric) {
    bool bytes =
        hk_dtype_size(data->dtype) == 1 && metric == ML_L2 && data->shape[1] <= MOST_BYTE_FEATURES;
    ml_problem problem = hk_ml_problem(data, metric, bytes ? ML_FILTER_BYTE : ML_FILTER_HALF, 0);
    problem.pitch = hk_ml_tensor_pitch(data->shape[1] * (bytes ? 1 : 2));
    return problem;
}

ml_problem hk_knn_direct_problem(const hk_array_info *data, int metric, hk_dtype queries) {
    /* The rows are read where they lie, so short ones stay together in whole cache lines. */
    int64_t row_bytes = data->shape[1] * (int64_t)hk_dtype_size(data->dtype);
    unsigned run_shift = 0;
    while (row_bytes << run_shift < 512 && run_shift < KNN_MOST_RUN_SHIFT) run_shift++;
    bool doubles = data->dtype == HK_FLOAT64 || queries == HK_FLOAT64;
    ml_problem problem =
        hk_ml_problem(data, metric, doubles ? ML_FILTER_DOUBLE : ML_FILTER_FLOAT, run_shift);
    problem.pitch = 2 * problem.features; /* rows are checked by packing them to nowhere */
    return problem;
}

static void plan_rounds(hk_knn_schedule *schedule, int64_t positions, int64_t first,
                        double growth) {
    double ratio = (double)positions / (double)first;
    int later = ratio > 1 ? (int)ceil(log(ratio) / log(growth)) : 0;
    for (int round = 0; round < later; round++) {
        double end = (double)first * pow(ratio, (double)round / later);
        int64_t rounded = hk_round_up((int64_t)end, KNN_TILE_MULTIPLE);
        if (rounded < positions) schedule->round_ends[schedule->round_count++] = rounded;
    }
    schedule->round_ends[schedule->round_count++] = positions;
}

static int64_t plan_batch(const hk_device_properties *device, const ml_problem *problem,
                          int64_t queries, int64_t k, int64_t capacity, int64_t workspace) {
    int64_t each = capacity * (int64_t)sizeof(knn_candidate) + k * 12 + problem->pitch;
    /* Packed queries are read again for every tile of rows, so they should stay in the L2. */
    int64_t cached = hk_max(2048, (int64_t)device->l2_cache_size / 2 / problem->pitch);
    int64_t most = hk_max(1, hk_min(hk_min(MOST_BATCH, cached), workspace / each));
    int64_t even = hk_ceil_div(queries, hk_ceil_div(queries, most));
    if (even < queries && even > KNN_TILE_MULTIPLE) even = hk_round_up(even, KNN_TILE_MULTIPLE);
    return hk_min(even, queries);
}

hk_knn_schedule hk_knn_plan_schedule(const hk_device_properties *device, const ml_problem *problem,
                                     int64_t queries, int64_t k, bool is_retry, int64_t workspace) {
    int64_t positions = (int64_t)problem->order.runs << problem->order.run_shift;
    /* A round that multiplies the rows seen by 1 + g expects g k candidates a query. Few queries
     * can afford many, and save launches. */
    int64_t expected = hk_max(7 * k, hk_min(4096, (1 << 18) / queries));
    double growth = (double)expected / (double)k;
    /* The count is gamma-distributed. Leave room for its far tail and for the filter's slack. */
    double tail = 1.5 * growth * ((double)k + 5 * sqrt((double)k) + 12);
    int64_t first = hk_round_up(expected, KNN_TILE_MULTIPLE);

    hk_knn_schedule schedule = {0};
    schedule.capacity = hk_min(positions, hk_max(1024, (int64_t)tail) * (is_retry ? 16 : 1));
    schedule.batch = plan_batch(device, problem, queries, k, schedule.capacity, workspace);
    plan_rounds(&schedule, positions, first, 1 + growth);
    return schedule;
}

uint64_t hk_knn_tile_shared(hk_tile_shape shape, int64_t pitch) {
    int64_t queue = (hk_min(shape.fragments_b, KNN_STRIP_FRAGMENTS) + 1) * 8 * 32;
    return (uint64_t)(queue * shape.warps_a * shape.warps_b) + hk_tile_shared(shape, pitch);
}

/* In order of preference: the first that fits is taken. */
typedef struct tile_choice {
    int least_sm;
    int most_queries;
    int blocks; /* that must fit on a multiprocessor, so that one's epilogue hides behind another */
    hk_tile_shape shape;
} tile_choice;

static const tile_choice tile_choices[] = {
    {80, 16, 2, {1, 4, 1, 4, 128, 3, 0}},
    {80, 64, 2, {1, 4, 4, 4, 128, 3, 0}},
    {80, 128, 2, {2, 2, 4, 8, 128, 3, 0}},
    {90, MOST_BATCH, 1, {16, 1, 1, 16, 128, 5, TILE_BY_GROUPS | TILE_RESIDENT}},
    {90, MOST_BATCH, 1, {8, 1, 1, 32, 128, 4, TILE_BY_GROUPS}},
    {80, MOST_BATCH, 2, {4, 1, 4, 8, 128, 3, TILE_RESIDENT}},
    {80, MOST_BATCH, 2, {2, 2, 4, 8, 128, 3, 0}},
    {80, MOST_BATCH, 1, {4, 2, 4, 8, 128, 4, TILE_RESIDENT}},
    {80, MOST_BATCH, 1, {4, 2, 4, 8, 128, 3, 0}},
    /* Without cp.async a slab waits in registers, so it is narrow and there are two stages. */
    {75, 16, 1, {1, 4, 1, 4, 64, 2, 0}},
    {75, 64, 1, {1, 4, 4, 4, 64, 2, 0}},
    {80, MOST_BATCH, 1, {4, 2, 4, 8, 64, 3, 0}},
    {75, MOST_BATCH, 1, {2, 4, 4, 4, 64, 2, TILE_RESIDENT}},
    {75, MOST_BATCH, 1, {2, 4, 4, 4, 64, 2, 0}},
};

hk_tile_shape hk_knn_plan_tile(hk_tile_device device, int64_t pitch, int64_t queries) {
    hk_tile_shape shape = {0};
    for (size_t i = 0; i < sizeof tile_choices / sizeof *tile_choices; i++) {
        const tile_choice *choice = &tile_choices[i];
        shape = hk_tile_narrowed(choice->shape, pitch);
        if (device.properties->sm >= choice->least_sm && queries <= choice->most_queries &&
            hk_tile_fits(device, shape, hk_knn_tile_shared(shape, pitch), choice->blocks))
            break;
    }
    return shape;
}

static bool loads_by(const hk_array_info *matrix, int64_t width) {
    uint64_t bytes = (uint64_t)hk_min(16, width * (int64_t)hk_dtype_size(matrix->dtype));
    return matrix->shape[matrix->ndim - 1] % width == 0 && matrix->address % bytes == 0;
}

hk_direct_shape hk_knn_plan_direct(const hk_array_info *data, const hk_array_info *queries,
                                   int64_t count) {
    hk_direct_shape shape = {.queries = count == 1 ? 1 : 8, .lanes = 1, .width = 1};
    /* One query is bound by memory: wide loads, whole lines. Many are bound by arithmetic, to which
     * each further lane adds shuffles. */
    int64_t widest = count == 1 ? 16 / (int64_t)hk_dtype_size(data->dtype) : 4;
    while (shape.width < widest && loads_by(data, 2 * (int64_t)shape.width) &&
           loads_by(queries, 2 * (int64_t)shape.width))
        shape.width *= 2;
    if (data->shape[1] <= FEW_FEATURES) shape.few_features = (uint8_t)data->shape[1];
    int64_t loads = data->shape[1] / shape.width;
    if (count == 1)
        shape.lanes = loads >= 96 ? 32 : loads >= 8 ? 8 : loads > FEW_FEATURES ? 4 : 1;
    else if (data->shape[1] > 16)
        shape.lanes = shape.width == 1 ? 8 : 4;
    return shape;
}

int64_t hk_knn_plan_tiles_per_block(int64_t query_tiles, int64_t row_tiles, int64_t concurrent) {
    const int64_t start_up = 2; /* what a block costs before its first product, in tiles */
    int64_t best = row_tiles;
    int64_t least_time = INT64_MAX;
    for (int64_t waves = 1; waves <= 8; waves++) {
        int64_t tiles = hk_ceil_div(row_tiles, hk_max(1, waves * concurrent / query_tiles));
        int64_t blocks = query_tiles * hk_ceil_div(row_tiles, tiles);
        int64_t time = hk_ceil_div(blocks, concurrent) * (tiles + start_up);
        if (time < least_time) {
            least_time = time;
            best = tiles;
        }
    }
    return best;
}

int64_t hk_knn_plan_refine_threads(const hk_device_properties *device, const knn_round *round) {
    if (round->queries <= 2 * (int64_t)device->multiprocessors || round->k > 1024) return 512;
    return round->k > 32 ? 128 : 64;
}
