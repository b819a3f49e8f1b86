#include "ops/reduce/plan.h"

enum {
    CHUNK_BYTES = 16,
    FEW_AXES = 4,
    MAX_WIDTH = 8,
    MAX_WIDTH_ACROSS = 4,       /* each element of such a chunk has a state of its own */
    MIN_CHUNKED_SIZE = 1 << 13, /* fewer elements all use one kernel, which compiles quickly */

    /* The chunks that a thread of a reduction takes in turn. The most bounds the rounding error. */
    MAX_RUN = 64,
    MIN_SPLIT_RUN = 16, /* a shorter run is not worth a second pass */
    WAVES = 2,          /* of blocks that fill the device, before runs grow */

    /* What a thread of a scan or softmax holds in registers. */
    SCAN_BYTES = 128,
    SOFTMAX_BYTES = 128,
    MAX_ROUNDS = 16,
    FEW_ROUNDS = 4,
    MIN_RADIX_BITS = 2,

    SOFTMAX_THREADS = 256, /* unless one line needs more */
    MIN_SEAT_BITS = 3      /* 8 lines side by side still read whole sectors of float32 */
};

static int bits_for(int64_t n) { return n > 1 ? 64 - __builtin_clzll((uint64_t)n - 1) : 0; }
static int bits_in(int64_t n) { return bits_for(n + 1) - (n > 0); }
static int clamp(int64_t n, int64_t least, int64_t most) {
    return (int)hk_min(hk_max(n, least), most);
}

/* Of about 2^size_bits threads, with 2^seat_bits lines in each warp if it can. */
static reduce_team team_across(int size_bits, int seat_bits, int block_bits) {
    int lane_bits = clamp(size_bits, 0, 5 - seat_bits);
    return (reduce_team){.lane_bits = (unsigned)lane_bits,
                         .warp_bits =
                             (unsigned)clamp(size_bits - lane_bits, 0, hk_max(block_bits - 5, 0)),
                         .spacing_bits = (unsigned)(5 - lane_bits)};
}

static reduce_team team_along(int size_bits, int block_bits) {
    reduce_team team = team_across(size_bits, 0, block_bits);
    team.spacing_bits = 0;
    return team;
}

static int size_bits_of(reduce_team team) { return (int)(team.lane_bits + team.warp_bits); }

/* The lines that lie side by side, up to a warp's worth. */
static int seat_bits_of(const hk_lines *lines, int64_t lines_per_team) {
    return clamp(bits_for(lines->across.axes[0].extent / lines_per_team), 0, 5);
}

static unsigned saturate(int64_t count) { return (unsigned)hk_min(count, INT64_C(1) << 31); }

/* A member takes `run` of a line's `chunks` in each part. */
static reduce_grid grid_of(int64_t lines, int64_t length, int64_t lines_per_team, int64_t chunks,
                           int64_t run, reduce_team team, int64_t threads) {
    int64_t lines_per_block = (threads >> size_bits_of(team)) * lines_per_team;
    return (reduce_grid){.lines = lines,
                         .length = length,
                         .groups = saturate(hk_ceil_div(lines, lines_per_block)),
                         .parts =
                             saturate(hk_max(hk_ceil_div(chunks, run << size_bits_of(team)), 1)),
                         .team = team};
}

static bool is_large(const hk_lines *lines) {
    return lines->count * lines->length >= MIN_CHUNKED_SIZE;
}

static int64_t widest_chunk(const hk_terms *terms, size_t least_size, int64_t most) {
    int64_t size = (int64_t)least_size;
    for (size_t i = 0; i < terms->input_count; i++)
        size = hk_max(size, (int64_t)hk_dtype_size(hk_array_get_info(terms->inputs[i])->dtype));
    return hk_min(CHUNK_BYTES / size, most);
}

/* Few kernels serve all the usual ranks. */
static void choose_ranks(const hk_lines *lines, hk_form *form) {
    bool is_flat = form->engine != HK_ENGINE_REDUCE || (lines->along.rank == 1 && is_large(lines));
    form->line_rank = (uint8_t)hk_max(lines->across.rank, FEW_AXES);
    form->along_rank = (uint8_t)(is_flat ? 1 : hk_max(lines->along.rank, FEW_AXES));
}

static void choose_reduction_chunks(const hk_terms *terms, const hk_lines *lines, hk_form *form) {
    const hk_walk *walk = lines->lie_across ? &lines->across : &lines->along;
    int64_t extent = walk->axes[0].extent;
    int64_t width = widest_chunk(terms, 1, lines->lie_across ? MAX_WIDTH_ACROSS : MAX_WIDTH);
    bool takes_rest = !lines->lie_across && walk->rank == 1 && extent > width;
    bool is_chunked = width > 1 && is_large(lines) && (takes_rest || extent % width == 0) &&
                      hk_lines_have_chunks(lines, walk, terms, width, &form->packed);
    form->width = (uint8_t)(is_chunked ? width : 1);
    form->is_across = is_chunked && lines->lie_across;
}

static int64_t lines_per_team(const hk_form *form) { return form->is_across ? form->width : 1; }

reduce_job hk_plan_reduction(const hk_device *device, const hk_terms *terms, const hk_lines *lines,
                             hk_form *form) {
    form->engine = HK_ENGINE_REDUCE;
    choose_ranks(lines, form);
    choose_reduction_chunks(terms, lines, form);

    const hk_device_properties *properties = hk_device_get_properties(device);
    int64_t resident =
        (int64_t)properties->multiprocessors * properties->max_threads_per_multiprocessor;
    int64_t share = lines->count * lines->length / form->width / (resident * WAVES);
    int64_t run = INT64_C(1) << bits_in(clamp(share, REDUCE_LOADS, MAX_RUN));
    int64_t chunks = form->is_across ? lines->length : lines->length / form->width;
    int size_bits = bits_for(hk_ceil_div(chunks, run));
    int block_bits = bits_for(REDUCE_THREADS);
    /* Along a line, neighbouring lanes read neighbouring chunks while each still has enough. */
    int lane_bits = clamp(bits_in(chunks / REDUCE_LOADS), 0, 5);
    reduce_team team =
        lines->lie_across
            ? team_across(size_bits, seat_bits_of(lines, lines_per_team(form)), block_bits)
            : team_along((int)hk_max(size_bits, lane_bits), block_bits);

    run = hk_max(run, MIN_SPLIT_RUN);
    return (reduce_job){.grid = grid_of(lines->count, lines->length, lines_per_team(form), chunks,
                                        run, team, REDUCE_THREADS),
                        .part_length = run << size_bits_of(team),
                        .count = (double)lines->length};
}

reduce_job hk_plan_merge(const hk_form *form, const reduce_job *job) {
    int64_t length = job->grid.parts;
    int seat_bits = clamp(bits_for(job->grid.lines / lines_per_team(form)), 0, MIN_SEAT_BITS);
    reduce_team team = team_across(bits_for(hk_ceil_div(length, REDUCE_LOADS)), seat_bits,
                                   bits_for(REDUCE_THREADS));
    reduce_job merge = *job;
    merge.grid = grid_of(job->grid.lines, length, lines_per_team(form), length, MIN_SPLIT_RUN, team,
                         REDUCE_THREADS);
    merge.part_length = (int64_t)MIN_SPLIT_RUN << size_bits_of(team);
    return merge;
}

/* For a kernel that writes a result for each element, and holds `bytes` in each thread. */
static void choose_tile(const hk_terms *terms, const hk_lines *lines, uint64_t output,
                        int64_t bytes, bool takes_rest, hk_form *form) {
    size_t output_size = hk_dtype_size(form->output);
    int64_t width = widest_chunk(terms, output_size, MAX_WIDTH);
    while (width > 1 && width * form->state_size * FEW_ROUNDS > bytes) width /= 2;
    bool is_chunked = width > 1 && is_large(lines) && lines->length >= width &&
                      (takes_rest || lines->length % width == 0) &&
                      output % (output_size * (size_t)width) == 0 &&
                      hk_lines_are_packed(lines, &lines->along, terms->input_count, 1, width) &&
                      hk_lines_have_chunks(lines, &lines->along, terms, width, &form->packed);
    form->width = (uint8_t)(is_chunked ? width : 1);

    int rounds = clamp(bytes / ((int64_t)form->width * form->state_size), 1, MAX_ROUNDS);
    /* A short line would leave most rounds idle, or a lane's neighbours far away in memory. */
    bool is_short =
        hk_ceil_div(lines->length / form->width, FEW_ROUNDS) <= (lines->lie_across ? 1 : 32);
    form->rounds = (uint8_t)(is_short || !is_large(lines) ? hk_min(rounds, FEW_ROUNDS) : rounds);
    choose_ranks(lines, form);
}

scan_job hk_plan_scan(const hk_terms *terms, const hk_lines *lines, uint64_t output,
                      hk_form *form) {
    form->engine = HK_ENGINE_SCAN;
    choose_tile(terms, lines, output, SCAN_BYTES, true, form);
    int64_t chunks = lines->length / form->width;
    int size_bits = bits_for(hk_ceil_div(chunks, form->rounds));
    int block_bits = bits_for(SCAN_THREADS);
    reduce_team team = lines->lie_across
                           ? team_across(size_bits, seat_bits_of(lines, 1), block_bits)
                           : team_along(size_bits, block_bits);
    scan_job job = {
        .grid = grid_of(lines->count, lines->length, 1, chunks, form->rounds, team, SCAN_THREADS),
        .output_length = lines->length,
        .radix_bits = (unsigned)hk_max(team.lane_bits, MIN_RADIX_BITS)};
    job.levels = (unsigned)hk_ceil_div(bits_for(job.grid.parts), job.radix_bits);
    return job;
}

uint64_t hk_scan_cells(const scan_job *job, size_t state_size) {
    uint64_t entries = 0;
    for (unsigned level = 0; level < job->levels; level++)
        entries += job->grid.parts >> level * job->radix_bits;
    return entries ? 1 + entries * (uint64_t)job->grid.lines * ((state_size + 3) / 4) : 0;
}

reduce_grid hk_plan_softmax(const hk_terms *terms, const hk_lines *lines, uint64_t output,
                            hk_form *form, int64_t *threads) {
    form->engine = HK_ENGINE_SOFTMAX;
    choose_tile(terms, lines, output, SOFTMAX_BYTES, false, form);
    int64_t chunks = lines->length / form->width;
    int size_bits = bits_for(hk_ceil_div(chunks, form->rounds));
    int seat_bits = lines->lie_across ? seat_bits_of(lines, 1) : 0;

    /* Fewer lines side by side are better than a second read. */
    int block_bits = bits_for(SOFTMAX_MAX_THREADS);
    if (size_bits + hk_min(seat_bits, MIN_SEAT_BITS) <= block_bits)
        seat_bits = clamp(seat_bits, 0, block_bits - size_bits);
    else
        block_bits = bits_for(SOFTMAX_THREADS);
    reduce_team team = lines->lie_across ? team_across(size_bits, seat_bits, block_bits)
                                         : team_along(size_bits, block_bits);
    *threads = hk_max(SOFTMAX_THREADS, INT64_C(32) << team.warp_bits);
    return grid_of(lines->count, lines->length, 1, chunks, form->rounds, team, *threads);
}
