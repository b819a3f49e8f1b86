// Scores packed queries against packed rows on the tensor cores, and lists for each query the rows
// that reach its threshold. The scores never leave the registers otherwise.
//
// Macros: FILTER, and the tile's shape.
#include "lib/tile_loop.cuh"
#include "ml/knn/common.cuh"

using namespace hk;
using Element = PackedElement<FILTER>;
using Shape = TileShape<Element, WARPS_A, WARPS_B, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, MODE>;
using Sum = Shape::Sum;

// One tile of queries against a span of the rows.
struct QueriesAndRows {
    static constexpr bool has_biases = true, has_map_of_a = true;
    const TensorMap &query_map, &row_map;
    const u8 *queries, *rows; // from the first of each, as the biases are
    const Sum *row_biases;
    u32 first_slot, first_position, row_bytes;
    int tiles;

    __device__ const u8 *a(u32 row, u32 byte) const {
        return queries + byte + u64(row) * row_bytes;
    }
    __device__ const u8 *b(int tile, u32 row, u32 byte) const {
        return rows + (u64(tile) * (Shape::rows_b * row_bytes) + byte) + u64(row) * row_bytes;
    }
    __device__ const Sum *biases(int tile) const { return row_biases + tile * Shape::rows_b; }

    __device__ void copy_a(Delivery to, u32 byte) const {
        copy_tile(to, query_map, byte, first_slot);
    }
    __device__ void copy_b(Delivery to, int tile, u32 byte) const {
        copy_tile(to, row_map, byte, first_position + tile * Shape::rows_b);
    }
};

struct Lists {
    knn_query *records;
    knn_candidate *candidates;
    u32 queries, end, capacity;
};

// A strip is some of one lane's scores for one query. Strips with a hit wait in a queue, so that a
// warp pays for the round trip of a global atomic once for many.
constexpr int strip_fragments =
    Shape::fragments_b < KNN_STRIP_FRAGMENTS ? Shape::fragments_b : KNN_STRIP_FRAGMENTS;

struct StripQueue {
    Vector<Sum, 2> scores[strip_fragments][32];
    u32 slot[32];
    u32 first_position[32];

    __device__ void empty(u32 strips, const Lists &lists) const {
        const u32 lane = threadIdx.x % 32;
        __syncwarp();
        if (lane < strips && slot[lane] < lists.queries) {
            knn_query &record = lists.records[slot[lane]];
            const Sum threshold = round_down<Sum>(record.threshold);
            const auto score = [&](int i) { return scores[i / 2][lane].at[i % 2]; };
            const auto position = [&](int i) { return first_position[lane] + i / 2 * 8 + i % 2; };
            u32 hits = 0;
#pragma unroll
            for (int i = 0; i < 2 * strip_fragments; i++)
                hits |= u32(score(i) >= threshold && position(i) < lists.end) << i;

            knn_candidate *list = lists.candidates + u64(slot[lane]) * lists.capacity;
#pragma unroll 1
            for (u32 next = atomicAdd(&record.candidates, __popc(hits));
                 hits && next < lists.capacity; hits &= hits - 1) {
                const int i = __ffs(hits) - 1;
                list[next++] = {rank_of(score(i)), position(i)};
            }
        }
        __syncwarp();
    }
};

class KeepHits {
    // Strip i of a tile is in row i % rows of this lane's, and starts at fragment first_of(i).
    static constexpr int rows = 2 * Shape::fragments_a;
    static constexpr int strips_in_tile = rows * Shape::fragments_b / strip_fragments;
    static __device__ constexpr int first_of(int strip) { return strip / rows * strip_fragments; }

    const Lists &lists;
    StripQueue &queue;
    const u32 first_slot, first_position;
    u32 queued = 0;
    Sum thresholds[rows];

    static __device__ Vector<Sum, 2> scores_of(const Shape::Sums &sums, int strip, int n) {
        const Sum *pair = &sums[strip % rows / 2][first_of(strip) + n][strip % 2 * 2];
        return {pair[0], pair[1]};
    }

    __device__ u32 slot(int row) const { return first_slot + Shape::row_a(row / 2, row % 2); }

    // False if there is no room.
    __device__ bool enqueue(int tile, const Shape::Sums &sums, int strip, bool is_hit) {
        const u32 hit_lanes = __ballot_sync(all_lanes, is_hit);
        if (queued + __popc(hit_lanes) > 32) return false;
        if (is_hit) {
            const u32 place = queued + __popc(hit_lanes & ((1u << threadIdx.x % 32) - 1));
#pragma unroll
            for (int n = 0; n < strip_fragments; n++)
                queue.scores[n][place] = scores_of(sums, strip, n);
            queue.slot[place] = slot(strip % rows);
            queue.first_position[place] =
                first_position + tile * Shape::rows_b + Shape::row_b(first_of(strip), 0);
        }
        queued += __popc(hit_lanes);
        return true;
    }

  public:
    static constexpr bool is_long = false;

    __device__ KeepHits(const Lists &lists, StripQueue &queue, u32 first_slot, u32 first_position)
        : lists(lists), queue(queue), first_slot(first_slot), first_position(first_position) {
#pragma unroll
        for (int row = 0; row < rows; row++)
            thresholds[row] = round_down<Sum>(
                slot(row) < lists.queries ? lists.records[slot(row)].threshold : infinity());
    }

    // One maximum a score, and mostly one branch a tile.
    __device__ void finish(int tile, const Shape::Sums &sums) {
        u32 hits = 0;
#pragma unroll
        for (int strip = 0; strip < strips_in_tile; strip++) {
            Sum best = scores_of(sums, strip, 0).at[0];
#pragma unroll
            for (int i = 1; i < 2 * strip_fragments; i++)
                best = max(best, scores_of(sums, strip, i / 2).at[i % 2]);
            hits |= u32(best >= thresholds[strip % rows]) << strip;
        }
#pragma unroll 1
        for (u32 waiting = or_of_warp(hits); waiting;) {
#pragma unroll
            for (int strip = 0; strip < strips_in_tile; strip++)
                if (waiting >> strip & 1 && enqueue(tile, sums, strip, hits >> strip & 1))
                    waiting ^= 1 << strip;
            if (waiting) flush();
        }
    }

    __device__ void flush() {
        queue.empty(queued, lists);
        queued = 0;
    }
};

// Neighbouring jobs take the same rows for different queries, so each row leaves DRAM once. Only
// the group loop reads the maps.
__global__ void __launch_bounds__(Shape::block_threads, 1)
    knn_tensor_filter(const __grid_constant__ TensorMap query_map,
                      const __grid_constant__ TensorMap row_map, ml_problem problem,
                      knn_round round, u32 jobs, u32 tiles_per_job, const void *packed_queries,
                      const void *packed_rows, const void *biases, knn_query *records,
                      knn_candidate *candidates) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    StripQueue *queues = reinterpret_cast<StripQueue *>(shared);
    static_assert(sizeof(StripQueue) * Shape::warps % Shape::alignment == 0);
    const Lists lists{records, candidates, round.queries, round.end, round.capacity};

    const auto loader_of = [&](u32 job) {
        const u32 query_tiles = (round.queries + Shape::rows_a - 1) / Shape::rows_a;
        const u32 first_slot = job % query_tiles * Shape::rows_a;
        const u32 first = round.begin + job / query_tiles * tiles_per_job * Shape::rows_b;
        const int tiles = min(tiles_per_job, (round.end - first - 1) / Shape::rows_b + 1);
        return QueriesAndRows{query_map,
                              row_map,
                              static_cast<const u8 *>(packed_queries) +
                                  u64(first_slot) * problem.pitch,
                              static_cast<const u8 *>(packed_rows) + u64(first) * problem.pitch,
                              static_cast<const Sum *>(biases) + first,
                              first_slot,
                              first,
                              problem.pitch,
                              tiles};
    };
    for_each_job<Shape>(jobs, queues + Shape::warps, loader_of, [&](u32 job, auto multiply) {
        const QueriesAndRows loader = loader_of(job);
        KeepHits epilogue(lists, queues[threadIdx.x / 32], loader.first_slot,
                          loader.first_position);
        multiply(epilogue);
        epilogue.flush();
    });
}
