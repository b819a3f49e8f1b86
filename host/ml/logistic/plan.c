#include "ml/logistic/plan.h"

enum {
    TEAM_THREADS = 256, /* a block has as many teams as so many threads hold */
    LEAST_CHUNKS = 1,   /* more need fewer shuffles, but leave fewer warps to hide them */
    MOST_CHUNKS = 4,
    MOST_LANES = 8,
    MOST_ROWS = 8,
    CHUNK_BYTES = 16,
    STATIC_SHARED = 512,
    ROWS_IN_A_SUM = 1 << 14, /* the most that a thread adds up before float64 takes over */
    BATCH_VALUES = 1 << 26
};

/* The most warps whose threads each have the registers for so many chunks; 0 if even one has not.
 */
static int64_t most_warps(int64_t outputs, int64_t chunks, int64_t element) {
    const int64_t owned = 2 * outputs * chunks * CHUNK_BYTES / 4, scores = outputs * element / 4;
    if (owned + scores <= (element == sizeof(float) ? 90 : 72)) return 16;
    return owned + scores <= 180 ? 8 : 0;
}

static hk_logistic_plan lay_out(const hk_array_info *data, int64_t outputs, int64_t chunks,
                                int64_t lanes, int64_t stages) {
    const int64_t element = (int64_t)hk_dtype_size(data->dtype), width = CHUNK_BYTES / element;
    const int64_t rings = hk_ceil_div(data->shape[1], width * chunks * lanes);
    const int64_t teams = hk_max(1, TEAM_THREADS / (rings * lanes));
    const int64_t threads = hk_round_up(teams * rings * lanes, 32);
    const int64_t warps = most_warps(outputs, chunks, element);
    if (threads > 32 * warps) return (hk_logistic_plan){0};

    /* Short rows come several to a lane, as far as the room for their scores allows. */
    const int64_t turns = rings > 1 ? 1 : hk_max(1, MOST_ROWS / hk_max(lanes, outputs));
    const int64_t rows = turns * lanes, tile_rows = teams * rows;
    /* Neighbouring rings start in different banks. */
    const int64_t ring_stride = hk_round_up(outputs * tile_rows, 32) + lanes;
    const int64_t residuals = tile_rows * (outputs <= 2 ? outputs : hk_round_up(outputs, width));
    const int64_t shared = stages * threads * rows * chunks * CHUNK_BYTES +
                           (residuals + rings * ring_stride) * element;
    const bool is_aligned = data->shape[1] % width == 0 && data->address % CHUNK_BYTES == 0;
    const int64_t tiles = hk_ceil_div(data->shape[0], tile_rows);
    return (hk_logistic_plan){
        .is_fused = true,
        .variant = {{data->dtype, outputs, chunks, lanes, rows, warps, is_aligned}},
        .tiling = {data->shape[0], data->shape[1], teams, rings, ring_stride, stages},
        .geometry = {tiles, threads, shared},
        .least_blocks = hk_ceil_div(tiles * rows, ROWS_IN_A_SUM)};
}

hk_logistic_plan hk_logistic_plan_pass(const hk_device_properties *device,
                                       const hk_array_info *data, int64_t outputs) {
    const int64_t row_chunks =
        hk_ceil_div(data->shape[1] * (int64_t)hk_dtype_size(data->dtype), CHUNK_BYTES);
    const int64_t stages = device->sm >= 80 ? 2 : 1;
    int64_t widest = 1;
    while (widest < hk_min(MOST_LANES, row_chunks)) widest *= 2;
    /* Narrower rings need fewer rows in shared memory, which long rows are short of. */
    for (int64_t lanes = widest; lanes >= hk_min(2, widest); lanes /= 2) {
        for (int64_t chunks = row_chunks > MOST_LANES ? LEAST_CHUNKS : 1; chunks <= MOST_CHUNKS;
             chunks++) {
            const hk_logistic_plan plan = lay_out(data, outputs, chunks, lanes, stages);
            if (plan.is_fused && hk_shared_fits(device, plan.geometry.shared + STATIC_SHARED, 1))
                return plan;
        }
    }
    return (hk_logistic_plan){0};
}

int64_t hk_logistic_plan_batch(int64_t values) { return hk_max(1, BATCH_VALUES / values); }

int64_t hk_logistic_plan_lanes(int64_t outputs) {
    int64_t lanes = 1;
    while (lanes < 32 && 8 * lanes < outputs) lanes *= 2;
    return lanes;
}
