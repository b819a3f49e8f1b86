#include "ml/kmeans/plan.h"

#include "base/error.h"

bool hk_kmeans_wants_tensor_cores(const hk_device_properties *device, int64_t features) {
    return device->sm >= 75 && features > HK_KMEANS_FEW_FEATURES;
}

ml_problem hk_kmeans_problem(const hk_array_info *data, int metric, int filter) {
    int64_t features = data->shape[1];
    ml_problem problem = hk_ml_problem(data, metric, filter, 0);
    /* Short rows come by the million, so no lane should idle and no byte be padding. */
    if (features > 8 && features <= 32) problem.lanes = features <= 16 ? 2 : 4;
    problem.pitch = filter == ML_FILTER_FLOAT ? (unsigned)hk_round_up(4 * features, 16)
                    : features <= 16          ? 32
                                              : hk_ml_tensor_pitch(2 * features);
    return problem;
}

uint64_t hk_kmeans_filter_shared(hk_tile_shape shape, int64_t pitch) {
    if (hk_tile_is_by_groups(shape)) return hk_tile_shared(shape, pitch);
    int64_t handover = (hk_tile_rows_a(shape) + 2) * shape.warps_b * KMEANS_PARTS * 32;
    return (uint64_t)hk_max(handover, (int64_t)hk_tile_shared(shape, pitch));
}

/* In order of preference: the first that fits is taken. With two blocks on a multiprocessor, one's
 * epilogue hides behind the other's products. */
static const struct {
    int least_sm;
    hk_kmeans_tile tile;
} tile_choices[] = {
    {90, {{16, 1, 1, 16, 128, 5, TILE_BY_GROUPS | TILE_RESIDENT}, 1}},
    {90, {{8, 1, 1, 32, 128, 4, TILE_BY_GROUPS}, 1}},
    {80, {{4, 1, 4, 8, 128, 3, TILE_RESIDENT}, 2}},
    {80, {{2, 2, 4, 8, 128, 3, TILE_RESIDENT}, 2}},
    {80, {{2, 2, 4, 8, 128, 3, 0}, 2}},
    {80, {{2, 2, 4, 8, 64, 3, 0}, 2}},
    /* Without cp.async a slab waits in registers, so it is narrow and there are two stages. */
    {75, {{4, 2, 2, 8, 64, 2, TILE_RESIDENT}, 1}},
    {75, {{4, 2, 2, 8, 64, 2, 0}, 1}},
};

static hk_kmeans_tile narrowed(hk_kmeans_tile tile, int64_t pitch) {
    tile.shape = hk_tile_narrowed(tile.shape, pitch);
    return tile;
}

static hk_kmeans_tile first_that_fits(hk_tile_device device, int64_t pitch, int64_t other_shared) {
    hk_kmeans_tile tile = {0};
    for (size_t i = 0; i < HK_COUNT(tile_choices); i++) {
        tile = narrowed(tile_choices[i].tile, pitch);
        int64_t row_list = hk_tile_is_by_groups(tile.shape) ? 0 : hk_tile_rows_a(tile.shape) * 4;
        uint64_t shared = hk_kmeans_filter_shared(tile.shape, pitch) +
                          (uint64_t)hk_round_up(row_list + other_shared, 128);
        if (device.properties->sm >= tile_choices[i].least_sm &&
            hk_tile_fits(device, tile.shape, shared, tile.blocks))
            break;
    }
    return tile;
}

hk_kmeans_tile hk_kmeans_plan_filter_tile(hk_tile_device device, int64_t pitch, int64_t k) {
    /* With little to multiply, a block mostly waits for its rows. Small tiles let more wait at
     * once. */
    const hk_kmeans_tile small_tiles[] = {
        {{16, 1, 2, 8, 64, 2, TILE_BY_GROUPS | TILE_RESIDENT}, 1},
        {{4, 1, 2, 8, 64, 2, TILE_RESIDENT}, device.properties->sm >= 80 ? 4 : 3}};
    for (size_t i = 0; i < HK_COUNT(small_tiles) && pitch <= 256 && k * pitch <= 16384; i++) {
        const hk_kmeans_tile tile = narrowed(small_tiles[i], pitch);
        const uint64_t shared = hk_kmeans_filter_shared(tile.shape, pitch);
        if (hk_tile_fits(device, tile.shape, shared, (int)hk_min(2, tile.blocks))) return tile;
    }
    return first_that_fits(device, pitch, 0);
}

hk_kmeans_tile hk_kmeans_plan_gains_tile(const hk_device_properties *device, int64_t pitch) {
    /* The judges lie scattered, which the copy engine cannot gather. */
    return first_that_fits((hk_tile_device){.properties = device}, pitch,
                           (int64_t)sizeof(float) * 3 * KMEANS_MOST_JUDGES);
}

static int64_t bits_to_number(int64_t count) {
    int64_t bits = 0;
    while ((int64_t)1 << bits < count) bits++;
    return bits;
}

kmeans_search hk_kmeans_plan_search(int64_t count, int64_t k) {
    int64_t bits = hk_min(KMEANS_MOST_STRIP_BITS, bits_to_number(hk_ceil_div(k, KMEANS_STRIP)));
    return (kmeans_search){.most_crowding = UINT64_MAX,
                           .count = (unsigned)count,
                           .k = (unsigned)k,
                           .strip_bits = (unsigned)bits};
}

uint64_t hk_kmeans_plan_most_crowding(int64_t count, int64_t k) {
    return (uint64_t)(count * hk_max(8, k / 16));
}

bool hk_kmeans_wants_screening(const hk_device_properties *device, const ml_problem *problem,
                               int64_t k, int64_t moved) {
    const double least_for_each_multiprocessor = 1e8; /* the search outlasts two more launches */
    double products = (double)problem->rows * (double)k * (double)hk_max(128, problem->pitch);
    return k >= KMEANS_TILE_MULTIPLE && 4 * moved <= 3 * k &&
           products >= least_for_each_multiprocessor * device->multiprocessors;
}

bool hk_kmeans_pruning_paid(const ml_problem *problem, int64_t k, int64_t skipped) {
    /* In units of the time that pruning takes for a row. */
    double search = 6 + (double)k * problem->pitch / 2000;
    double listing = 1 + search / 100;
    return (double)skipped * search > problem->rows * listing;
}

int64_t hk_kmeans_plan_move_bits(const hk_device_properties *device, int64_t rows, int64_t k) {
    /* Large blocks make long runs, but every multiprocessor should have one or two. */
    int64_t bits = hk_max(7, bits_to_number(rows / (2 * (int64_t)device->multiprocessors)));
    return hk_min(bits, hk_min(KMEANS_MOST_MOVE_BITS, 31 - bits_to_number(k)));
}

int64_t hk_kmeans_plan_copies(int64_t k, int64_t features) {
    return hk_max(1, hk_min(16, 32768 / (k * (features + 1))));
}

int64_t hk_kmeans_plan_chunk(int64_t count, int64_t threads, int64_t most_blocks) {
    return hk_round_up(hk_max(1, hk_ceil_div(count, most_blocks)), threads);
}
