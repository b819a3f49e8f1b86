#include "ops/linalg/plan.h"

#include <stdlib.h>

#include "array/kinds.h"
#include "base/error.h"

enum {
    FEW_COLUMNS = 4,           /* that the thin kernel takes in one pass over a */
    TINY_MATRIX = 100,         /* elements of a result that would leave most of any tile empty */
    NARROW = 16,               /* columns that cost less to multiply than a costs to pack */
    LEAST_TENSOR_DEPTH = 32,   /* below it, padding would more than double the factors */
    LEAST_READS = 16,          /* by a thread of the thin kernel, to pay for a split */
    LONGEST_SUM = 8192,        /* of terms that are added one after the other */
    MOST_SPLIT_DEPTH = 1 << 29 /* the kernels count a split's bytes in an int */
};

enum {
    WHOLE_PANEL = 128,     /* the most columns of a matrix that one team factors alone */
    WIDEST_PANEL = 32,     /* of a larger one */
    NARROWEST_PANEL = 8,   /* below it, the launches cost more than shared memory saves */
    SCRATCH_PANEL = 16,    /* for a panel too tall for shared memory */
    PANEL_RESERVE = 1024,  /* bytes of static shared memory */
    EASY_SHARED = 24 << 10 /* leaves room for several blocks on any multiprocessor */
};

/* What a block takes as long as multiplying this much depth. */
typedef struct overheads {
    int64_t start; /* its first reads and its stores */
    int64_t split; /* writing partial sums, and reading them again */
    /* Its registers admit one filling of the device at a time, and a part of one takes as long. */
    bool runs_in_waves;
} overheads;

static const overheads FMA_OVERHEADS = {16, 48, false};
static const overheads LARGEST_FMA_OVERHEADS = {16, 96, true};
static const overheads TENSOR_OVERHEADS = {256, 1024, false};

typedef struct tensor_tile {
    hk_tile_shape shape;
    uint8_t speed; /* on a full tile, relative to the others' */
} tensor_tile;

static const tensor_tile TENSOR_TILES[] = {
    {{8, 1, 1, 32, 128, 4, TILE_BY_GROUPS}, 22}, /* 128 x 256 */
    {{8, 1, 1, 16, 128, 6, TILE_BY_GROUPS}, 18}, /* 128 x 128 */
    {{2, 2, 4, 8, 128, 3, 0}, 13},               /* 128 x 128 */
    {{2, 2, 4, 8, 64, 3, 0}, 11},                /* the same, in half the shared memory */
    {{2, 2, 2, 4, 128, 3, 0}, 8},                /* 64 x 64 */
    {{2, 1, 1, 4, 64, 4, 0}, 3},                 /* 32 x 32 */
};

typedef struct fma_tile {
    uint8_t down, across, each_down, each_across;
    uint8_t depth;       /* it halves for sums of 16 bytes */
    uint8_t largest_sum; /* in bytes */
    uint8_t speed;       /* on a full tile, relative to the others' */
    bool is_in_runs;
    const overheads *costs;
} fma_tile;

static const fma_tile FMA_TILES[] = {
    {8, 16, 16, 8, 16, 4, 11, true, &LARGEST_FMA_OVERHEADS}, /* 128 x 128 */
    {16, 16, 8, 8, 8, 8, 10, false, &FMA_OVERHEADS},         /* the same, by twice the threads */
    {16, 16, 4, 4, 16, 16, 7, false, &FMA_OVERHEADS},        /* 64 x 64 */
    {8, 8, 4, 4, 16, 16, 6, false, &FMA_OVERHEADS},          /* 32 x 32 */
    {16, 4, 4, 4, 16, 16, 5, false, &FMA_OVERHEADS},         /* 64 x 16 */
    {8, 8, 2, 2, 16, 16, 3, false, &FMA_OVERHEADS},          /* 16 x 16 */
};

int64_t hk_sum_size(hk_dtype dtype) { return hk_max(4, (int64_t)hk_dtype_size(dtype)); }

unsigned hk_team_size(int64_t count, int64_t most) {
    unsigned size = 1;
    while (size < count && 2 * (int64_t)size <= most) size *= 2;
    return size;
}

hk_geometry hk_over_teams(int64_t items, linalg_team team) {
    return (hk_geometry){hk_ceil_div(items, LINALG_THREADS / team.size), LINALG_THREADS, 0};
}

bool hk_has_aligned_rows(const hk_matrix *matrix, int64_t element_size, int64_t bytes) {
    const linalg_matrix *layout = &matrix->layout;
    uint64_t bits = hk_buffer_address(matrix->buffer) + (uint64_t)layout->first;
    bits |= (uint64_t)layout->row_step;
    for (int axis = 0; axis < LINALG_BATCH_AXES; axis++)
        bits |= (uint64_t)layout->batch_steps[axis];
    return layout->column_step == element_size && bits % (uint64_t)bytes == 0;
}

bool hk_wants_transposing(const hk_product *product) {
    return product->rows < product->columns && product->rows <= NARROW;
}

static bool lies_along_depth(const hk_matrix *matrix) {
    const linalg_matrix *layout = &matrix->layout;
    return !layout->row_step || llabs(layout->column_step) <= llabs(layout->row_step);
}

/* Splits the depth into about `splits` whole numbers of `unit`, none longer than `longest`. */
static void split(hk_product_plan *plan, int64_t splits, int64_t unit, int64_t longest) {
    int64_t depth = hk_max(1, plan->depth);
    splits = hk_max(splits, hk_ceil_div(depth, hk_min(longest, MOST_SPLIT_DEPTH)));
    plan->split_depth = hk_round_up(hk_ceil_div(depth, splits), unit);
    plan->splits = hk_ceil_div(depth, plan->split_depth);
}

/* Rounding errors grow with a sum's length. But partial results must not outgrow the factors. */
static int64_t longest_sum(const hk_product *product) {
    if (!hk_is_inexact(product->dtype)) return MOST_SPLIT_DEPTH;
    int64_t terms = hk_max(LONGEST_SUM, hk_min(product->rows, product->columns));
    return hk_dtype_size(product->dtype) == 2 ? 4 * terms : terms;
}

static int64_t count_tiles(const hk_product *product, int64_t rows, int64_t columns) {
    return product->batch.count * hk_ceil_div(product->rows, rows) *
           hk_ceil_div(product->columns, columns);
}

typedef struct tiling {
    int64_t tiles, splits;
    double time;
} tiling;

/* The time counts padding, idle multiprocessors, and the latency that few threads cannot hide. The
 * depth is split if that is clearly sooner done. */
static tiling try_tile(const hk_device_properties *device, const hk_product *product, int64_t rows,
                       int64_t columns, int64_t threads, int speed, overheads costs) {
    const int64_t tiles = count_tiles(product, rows, columns);
    const int64_t filling = (int64_t)device->multiprocessors * (LINALG_THREADS / threads);
    const int64_t together = costs.runs_in_waves ? filling : device->multiprocessors;
    const int64_t latency = (costs.runs_in_waves ? device->multiprocessors : filling) / 2;
    tiling best = {0};
    for (int64_t sets = 0; sets <= 4; sets++) {
        const int64_t splits =
            hk_max(1, hk_min(sets * filling / tiles, product->depth / costs.split));
        const int64_t blocks = hk_round_up(tiles * splits, together) + latency;
        const int64_t depth =
            hk_ceil_div(product->depth, splits) + costs.start + (splits > 1 ? costs.split : 0);
        const double time = (double)blocks * (double)(rows * columns) * (double)depth / speed;
        if (!sets || time < (best.splits == 1 ? 0.9 : 1) * best.time)
            best = (tiling){tiles, splits, time};
    }
    return best;
}

static void plan_thin(const hk_device_properties *device, const hk_product *product,
                      hk_product_plan *plan) {
    const int64_t size = (int64_t)hk_dtype_size(product->dtype), run = hk_min(8, 16 / size);
    const bool along_depth = lies_along_depth(&product->a);
    const hk_matrix columns_of_a = hk_matrix_transposed(product->a);
    int64_t rows = 1;
    int64_t depth = 1;
    if (product->depth >= run && hk_has_aligned_rows(&product->a, size, run * size)) {
        bool b_suits = hk_has_aligned_rows(&product->b, size, run * size);
        plan->packs_b = !b_suits && product->rows >= 16 * product->columns &&
                        product->rows * product->depth >= 1 << 20;
        if (b_suits || plan->packs_b) depth = run;
    } else if (product->rows % run == 0 && hk_has_aligned_rows(&columns_of_a, size, run * size)) {
        rows = run;
    }
    const int64_t columns = hk_team_size(product->columns, FEW_COLUMNS);
    const int64_t items = count_tiles(product, rows, columns), reads = product->depth / depth;
    const int64_t threads = (int64_t)device->multiprocessors * 1024;

    /* A team is as wide as coalescing asks for, or as fills the device. */
    int64_t most = along_depth ? LINALG_THREADS : LINALG_THREADS / hk_team_size(items, 32);
    int64_t wanted = hk_max(along_depth ? 32 : 1, threads / items);
    plan->team = (linalg_team){hk_team_size(hk_min(wanted, reads / 4), most), !along_depth};
    int64_t splits = hk_min(threads / items, reads / LEAST_READS) / plan->team.size;
    split(plan, splits, depth * plan->team.size, longest_sum(product) / 4 * plan->team.size);
    plan->kernel = HK_THIN_PRODUCT;
    plan->variant = (hk_variant){{0, 0, (uint8_t)rows, (uint8_t)depth, (uint8_t)columns}};
    plan->geometry = hk_over_teams(items * plan->splits, plan->team);
}

/* Of a factor of float32. */
static bool lies_in_runs(const hk_matrix *factor, int64_t rows, int64_t depth) {
    const bool along_depth = lies_along_depth(factor);
    const hk_matrix lines = along_depth ? *factor : hk_matrix_transposed(*factor);
    return (along_depth ? depth : rows) % 4 == 0 && hk_has_aligned_rows(&lines, 4, 16);
}

static void plan_tiled(const hk_device_properties *device, const hk_product *product,
                       hk_product_plan *plan) {
    /* An unrolled 64-bit product is several instructions: too much code in the largest tile. */
    const int64_t sum_size = hk_sum_size(product->dtype);
    const int64_t weight = hk_is_integer(product->dtype) && sum_size == 8 ? 16 : sum_size;
    const uint8_t reading = (lies_along_depth(&product->a) ? LINALG_A_ALONG_DEPTH : 0) |
                            (lies_along_depth(&product->b) ? LINALG_B_ALONG_DEPTH : 0);
    const bool has_runs = product->dtype == HK_FLOAT32 &&
                          lies_in_runs(&product->a, product->rows, product->depth) &&
                          lies_in_runs(&product->b, product->columns, product->depth);
    double least_time = 0;
    for (const fma_tile *tile = FMA_TILES; tile < FMA_TILES + HK_COUNT(FMA_TILES); tile++) {
        if (weight > tile->largest_sum || (tile->is_in_runs && !has_runs)) continue;
        const int64_t threads = (int64_t)tile->down * tile->across;
        const tiling tried =
            try_tile(device, product, (int64_t)tile->down * tile->each_down,
                     (int64_t)tile->across * tile->each_across, threads, tile->speed, *tile->costs);
        if (least_time > 0 && tried.time >= least_time) continue;
        least_time = tried.time;
        const uint8_t depth = sum_size == 16 ? tile->depth / 2 : tile->depth;
        split(plan, tried.splits, depth, longest_sum(product));
        plan->variant =
            (hk_variant){{0, 0, tile->down, tile->across, tile->each_down, tile->each_across, depth,
                          reading | (tile->is_in_runs ? LINALG_IN_RUNS : 0)}};
        plan->geometry = (hk_geometry){tried.tiles * plan->splits, threads, 0};
    }
    plan->kernel = HK_TILED_PRODUCT;
}

/* Whether a tensor map can describe the matrix by its contiguous rows. */
static bool has_mappable_rows(const hk_matrix *matrix) {
    const int64_t limit = (int64_t)1 << 40;
    const linalg_matrix *layout = &matrix->layout;
    bool steps_suit = layout->row_step > 0 && layout->row_step < limit;
    for (int axis = 0; axis < LINALG_BATCH_AXES; axis++)
        steps_suit &= layout->batch_steps[axis] >= 0 && layout->batch_steps[axis] < limit;
    return steps_suit && hk_has_aligned_rows(matrix, 2, 16);
}

/* `across` if the copy engine must read the factor by its columns. */
static uint8_t plan_reading(const hk_matrix *factor, uint8_t across, bool *packs) {
    const hk_matrix columns = hk_matrix_transposed(*factor);
    const bool by_rows = has_mappable_rows(factor);
    *packs = !by_rows && !has_mappable_rows(&columns);
    return by_rows || *packs ? 0 : across;
}

/* Rows that repeat or run backwards would have to be copied, and only for a map. */
static bool only_warps_read(const hk_matrix *factor, int64_t depth) {
    return !has_mappable_rows(factor) && hk_has_aligned_rows(factor, 2, 16) && depth % 64 == 0;
}

/* A map has few axes, and places along them are 32-bit. */
static bool suits_maps(const hk_product *product) {
    int64_t longest = hk_max(hk_max(product->rows, product->columns), product->depth);
    return product->batch.rank <= LINALG_MAPPED_BATCH_AXES &&
           hk_max(longest, product->batch.count) <= 1 << 30 &&
           !only_warps_read(&product->a, product->depth) &&
           !only_warps_read(&product->b, product->depth);
}

static void plan_tensor(hk_tile_device device, const hk_product *product, hk_product_plan *plan) {
    hk_tile_shape shape = {0};
    tiling best = {0};
    device.has_groups &= suits_maps(product);
    for (size_t i = 0; i < HK_COUNT(TENSOR_TILES); i++) {
        const tensor_tile *tile = &TENSOR_TILES[i];
        if (!hk_tile_fits(device, tile->shape, hk_tile_shared(tile->shape, 0), 1)) continue;
        const tiling tried = try_tile(
            device.properties, product, hk_tile_rows_a(tile->shape), hk_tile_rows_b(tile->shape),
            32L * tile->shape.warps_a * tile->shape.warps_b, tile->speed, TENSOR_OVERHEADS);
        if (best.time > 0 && tried.time >= best.time) continue;
        best = tried;
        shape = tile->shape;
    }

    const int64_t unit = shape.slab / 2;
    const bool by_groups = hk_tile_is_by_groups(shape);
    if (by_groups) {
        shape.mode |= plan_reading(&product->a, TILE_A_ACROSS, &plan->packs_a) |
                      plan_reading(&product->b, TILE_B_ACROSS, &plan->packs_b);
    } else {
        plan->depth = hk_round_up(product->depth, unit);
        plan->packs_a = plan->depth != product->depth || !hk_has_aligned_rows(&product->a, 2, 16);
        plan->packs_b = plan->depth != product->depth || !hk_has_aligned_rows(&product->b, 2, 16);
    }
    split(plan, best.splits, unit, longest_sum(product));
    plan->kernel = by_groups ? HK_GROUP_PRODUCT : HK_TENSOR_PRODUCT;
    plan->shape = shape;
    plan->variant = (hk_variant){{0, 0, shape.warps_a, by_groups ? shape.mode : shape.warps_b,
                                  shape.fragments_a, shape.fragments_b, shape.slab, shape.stages}};
    plan->jobs = best.tiles * plan->splits;
    plan->geometry = (hk_geometry){
        by_groups ? hk_min(plan->jobs, device.properties->multiprocessors) : plan->jobs,
        hk_tile_threads(shape), hk_tile_shared(shape, 0)};
}

hk_product_plan hk_plan_product(hk_tile_device tile_device, const hk_product *product) {
    const hk_device_properties *device = tile_device.properties;
    const hk_product_plan blank = {.depth = product->depth};
    hk_product_plan plan = blank;
    bool has_tensor_cores = (product->dtype == HK_FLOAT16 && device->sm >= 75) ||
                            (product->dtype == HK_BFLOAT16 && device->sm >= 80);
    bool is_tiny =
        product->rows * product->columns <= TINY_MATRIX && product->depth < LEAST_TENSOR_DEPTH;
    if (product->columns <= FEW_COLUMNS || is_tiny) {
        plan_thin(device, product, &plan);
        return plan;
    }
    if (has_tensor_cores && product->depth >= LEAST_TENSOR_DEPTH) {
        plan_tensor(tile_device, product, &plan);
        if (product->columns > NARROW || !plan.packs_a) return plan;
    }
    plan = blank;
    plan_tiled(device, product, &plan);
    return plan;
}

linalg_team hk_plan_join(const hk_device_properties *device, int64_t size, int64_t splits) {
    int64_t wanted = hk_max(splits / 1024, (int64_t)device->multiprocessors * 1024 / size);
    return (linalg_team){
        hk_team_size(hk_min(wanted, splits / 4), LINALG_THREADS / hk_team_size(size, 8)), true};
}

hk_geometry hk_over_shared_teams(int64_t items, linalg_team team, int64_t bytes) {
    int64_t teams = hk_max(1, LINALG_THREADS / team.size);
    while (teams > 1 && teams * team.size > 32 && teams * bytes > EASY_SHARED) teams /= 2;
    return (hk_geometry){hk_ceil_div(items, teams), teams * team.size, (uint64_t)(teams * bytes)};
}

int64_t hk_plan_panel_width(const hk_device_properties *device, int64_t rows, int64_t columns,
                            int64_t element_size, bool *is_in_shared) {
    const int64_t fitting =
        ((int64_t)device->max_shared_per_block - PANEL_RESERVE) / ((rows | 1) * element_size);
    *is_in_shared = fitting >= hk_min(columns, NARROWEST_PANEL);
    if (!*is_in_shared) return hk_min(columns, SCRATCH_PANEL);
    if (columns <= hk_min(fitting, WHOLE_PANEL)) return columns;
    return hk_team_size(WIDEST_PANEL, hk_min(fitting, WIDEST_PANEL));
}
