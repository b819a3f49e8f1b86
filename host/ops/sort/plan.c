#include "ops/sort/plan.h"

enum {
    WARP = 32,
    MOST_THREADS = 1024,
    STATIC_SHARED = 512, /* room for a kernel's small variables */

    LONGEST_TINY_ROW = 64,
    LONGEST_ROW_IN_BLOCK = 16384,
    KEYS_PER_THREAD_IN_BLOCK = 16,

    MOST_ITEMS = 32,         /* keys for each thread of a sweep */
    ITEM_BYTES = 192,        /* that they and their indices may take in registers */
    LEAN_ITEM_BYTES = 128,   /* with these, a thread needs only 64 registers */
    FEW_ITEMS = 8,           /* when more would leave multiprocessors idle, or spill */
    SWEEP_SHARED = 12 << 10, /* besides the tile */
    SHORTEST_COUNTED = 16384,
    COUNTING_BLOCKS = 16, /* for each multiprocessor */

    SHORTEST_SELECTED_ROW = 4096,
    FEWEST_SELECTED_KEYS = 1 << 17,
    SELECTING_BLOCKS = 4, /* for each multiprocessor */

    MOST_NEAR_BINS = 12288,

    TOP_THREADS = 128,
    TOP_THREADS_PER_WINNER = 4,
    TOP_KEYS_PER_THREAD = 64,
    TOP_BLOCKS = 16 /* for each multiprocessor */
};

static const int64_t LONGEST_PIECE = INT64_C(1) << 30;

/* A 32-bit word of the look-back has 30 bits for an offset, which counts a tile's padding too. */
static const int64_t LONGEST_NARROW_ROW = (INT64_C(1) << 30) - (INT64_C(1) << 16);

static int64_t power_of_two_from(int64_t least) {
    int64_t power = 1;
    while (power < least) power *= 2;
    return power;
}

sort_pieces hk_cut_rows(int64_t row_length, int64_t piece_length) {
    return (sort_pieces){(uint64_t)row_length, (uint64_t)piece_length,
                         (uint64_t)hk_ceil_div(row_length, piece_length)};
}

/* So that all rows together have about `blocks` pieces. */
static int64_t even_length(int64_t rows, int64_t row_length, int64_t blocks, int64_t shortest) {
    int64_t even = hk_ceil_div(row_length, hk_ceil_div(blocks, rows));
    return hk_min(hk_round_up(even, shortest), LONGEST_PIECE);
}

hk_sort_plan hk_plan_sweeps(const hk_device_properties *device, const hk_sort_task *task,
                            bool wide) {
    int64_t key_size = (int64_t)hk_dtype_size(task->dtype);
    int64_t offset_size = wide ? 8 : 4;
    int64_t index_size = task->with_indices ? offset_size : 0;
    int64_t in_registers = hk_max(key_size, 4) + index_size;
    bool is_roomy = device->shared_per_multiprocessor >= 128 << 10;
    int64_t items = hk_min((is_roomy ? ITEM_BYTES : LEAN_ITEM_BYTES) / in_registers, MOST_ITEMS);
    items = items / 4 * 4;
    bool is_small = task->rows * task->length < items * SORT_THREADS * device->multiprocessors;
    if (is_small || task->dtype == HK_COMPLEX128) items = hk_min(items, FEW_ITEMS);

    int64_t tile = items * SORT_THREADS;
    int64_t shared = tile * (key_size + index_size) + 16;
    int64_t by_registers = items * in_registers <= LEAN_ITEM_BYTES && !wide ? 4 : 3;
    int64_t by_shared = (int64_t)device->shared_per_multiprocessor / (shared + SWEEP_SHARED);
    int64_t counting_blocks = (int64_t)device->multiprocessors * COUNTING_BLOCKS;
    return (hk_sort_plan){
        .method = HK_SORT_SWEEPS,
        .geometry = {task->rows * hk_ceil_div(task->length, tile), SORT_THREADS, (uint64_t)shared},
        .wide = wide,
        .items = (uint8_t)items,
        .resident_blocks = (uint8_t)hk_max(hk_min(by_registers, by_shared), 1),
        .tiles = hk_cut_rows(task->length, tile),
        .counted = hk_cut_rows(task->length, even_length(task->rows, task->length, counting_blocks,
                                                         SHORTEST_COUNTED))};
}

hk_sort_plan hk_plan_sort(const hk_device_properties *device, const hk_sort_task *task) {
    if (task->length <= LONGEST_TINY_ROW) {
        int64_t blocks = hk_ceil_div(task->rows, SORT_THREADS / task->length);
        return (hk_sort_plan){.method = HK_SORT_TINY, .geometry = {blocks, SORT_THREADS, 0}};
    }
    if (task->length <= LONGEST_ROW_IN_BLOCK) {
        /* With few rows, only the time that one takes counts. */
        int64_t each = task->rows < device->multiprocessors ? 4 : KEYS_PER_THREAD_IN_BLOCK;
        int64_t threads = hk_min(hk_round_up(hk_ceil_div(task->length, each), WARP), MOST_THREADS);
        uint64_t item_size = hk_dtype_size(task->dtype) + (task->with_indices ? 2 : 0);
        uint64_t shared = (uint64_t)threads / WARP * SORT_RADIX * sizeof(uint32_t) +
                          2 * (uint64_t)task->length * item_size;
        if (shared + STATIC_SHARED <= device->max_shared_per_block)
            return (hk_sort_plan){.method = HK_SORT_IN_BLOCK,
                                  .geometry = {task->rows, threads, shared}};
    }
    return hk_plan_sweeps(device, task, task->length > LONGEST_NARROW_ROW);
}

/* An entry of the list is an ordinal and a position, in whole words of 8 bytes. */
static int64_t top_shared(hk_dtype dtype, int64_t threads) {
    int64_t entry_size = hk_round_up((int64_t)hk_dtype_size(dtype) + 4, 8);
    return threads * (SORT_LIST_PER_THREAD * entry_size + (int64_t)sizeof(uint32_t));
}

static int64_t most_top_threads(const hk_device_properties *device, hk_dtype dtype) {
    int64_t threads = MOST_THREADS;
    while (top_shared(dtype, threads) + STATIC_SHARED > (int64_t)device->max_shared_per_block)
        threads /= 2;
    return threads;
}

hk_top_method hk_choose_top_method(const hk_device_properties *device, const hk_sort_task *task,
                                   int64_t k) {
    if (task->length <= LONGEST_TINY_ROW || k > task->length / 8) return HK_TOP_BY_SORT;
    if (k <= most_top_threads(device, task->dtype)) return HK_TOP_FEW;
    return hk_selection_beats_sort(task) ? HK_TOP_MANY : HK_TOP_BY_SORT;
}

hk_top_plan hk_plan_top(const hk_device_properties *device, const hk_sort_task *task, int64_t k) {
    int64_t to_read = hk_min(task->length / TOP_KEYS_PER_THREAD, TOP_THREADS);
    int64_t to_choose = hk_min(TOP_THREADS_PER_WINNER * k, task->length / SORT_GROUP);
    int64_t threads = power_of_two_from(hk_max(hk_max(to_read, to_choose), hk_max(k, WARP)));
    threads = hk_min(threads, most_top_threads(device, task->dtype));

    int64_t length =
        even_length(task->rows, task->length, (int64_t)device->multiprocessors * TOP_BLOCKS,
                    threads * TOP_KEYS_PER_THREAD);
    sort_pieces pieces = hk_cut_rows(task->length, length);
    if (pieces.per_row > 1 && (task->length - 1) % length + 1 < k) pieces.per_row--;
    return (hk_top_plan){
        {task->rows * (int64_t)pieces.per_row, threads, (uint64_t)top_shared(task->dtype, threads)},
        pieces};
}

bool hk_selection_beats_sort(const hk_sort_task *task) {
    return task->length >= SHORTEST_SELECTED_ROW &&
           task->rows * task->length >= FEWEST_SELECTED_KEYS;
}

sort_pieces hk_plan_selection(const hk_device_properties *device, const hk_sort_task *task) {
    int64_t blocks = (int64_t)device->multiprocessors * SELECTING_BLOCKS;
    return hk_cut_rows(task->length,
                       even_length(task->rows, task->length, blocks, SHORTEST_SELECTED_ROW));
}

hk_bins_plan hk_plan_bins(const hk_device_properties *device, int64_t length, int64_t bins) {
    int64_t blocks = (int64_t)device->multiprocessors * COUNTING_BLOCKS;
    const sort_pieces pieces =
        hk_cut_rows(length, even_length(1, length, blocks, SHORTEST_COUNTED));
    int64_t near_bins = hk_min(bins, MOST_NEAR_BINS);
    return (hk_bins_plan){
        {(int64_t)pieces.per_row, SORT_THREADS, (uint64_t)near_bins * sizeof(uint32_t)},
        pieces,
        near_bins};
}
