// Scores packed queries against packed rows on the tensor cores, and lists for each query the rows
// that reach its threshold. The scores never leave the registers otherwise.
//
// Macros: FILTER, and the tile's shape.
#include "lib/tile_loop.cuh"
#include "ml/knn/common.cuh"

using namespace hk;
using Element = PackedElement<FILTER>;
using Shape =
    TileShape<Element, WARPS_A, WARPS_B, FRAGMENTS_A, FRAGMENTS_B, SLAB, STAGES, RESIDENT>;
using Sum = Shape::Sum;

struct PackedRows {
    const u8 *queries, *rows;
    u32 pitch;

    __device__ const u8 *a(u32 row, u32 byte) const { return queries + byte + u64(row) * pitch; }
    __device__ const u8 *b(int tile, u32 row, u32 byte) const {
        return rows + (u64(tile) * (Shape::rows_b * pitch) + byte) + u64(row) * pitch;
    }
};

// A strip is one lane's scores for one query in one tile. Strips with a hit wait here, so that a
// warp pays for the round trip of a global atomic once for many.
struct StripQueue {
    Vector<Sum, 2> scores[Shape::fragments_b][32];
    u32 slot[32];
    u32 first_position[32];
};

struct Lists {
    knn_query *records;
    knn_candidate *candidates;
    u32 queries, end, capacity;
};

__device__ __noinline__ void empty_queue(const StripQueue &queue, u32 strips, Lists lists) {
    const u32 lane = threadIdx.x % 32;
    __syncwarp();
    if (lane < strips && queue.slot[lane] < lists.queries) {
        const u32 slot = queue.slot[lane];
        const Sum threshold = round_down<Sum>(lists.records[slot].threshold);
        const auto score = [&](int i) { return queue.scores[i / 2][lane].at[i % 2]; };
        const auto position = [&](int i) { return queue.first_position[lane] + i / 2 * 8 + i % 2; };
        u32 hits = 0;
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_b; i++)
            hits |= u32(score(i) >= threshold && position(i) < lists.end) << i;

        knn_candidate *list = lists.candidates + u64(slot) * lists.capacity;
        for (u32 next = atomicAdd(&lists.records[slot].candidates, __popc(hits));
             hits && next < lists.capacity; hits &= hits - 1) {
            const int i = __ffs(hits) - 1;
            list[next++] = {rank_of(score(i)), position(i)};
        }
    }
    __syncwarp();
}

class KeepHits {
    const Lists lists;
    const Sum *const biases;
    StripQueue &queue;
    const u32 first_slot, first_position;
    u32 strips = 0;
    Sum thresholds[Shape::fragments_a][2];
    Vector<Sum, 2> bias[Shape::fragments_b];

    __device__ u32 position(int tile, int n) const {
        return first_position + tile * Shape::rows_b + Shape::row_b(n, 0);
    }

    __device__ void queue_strips(int tile, const Shape::Sums &sums, int m, int half, bool is_hit) {
        const u32 hit_lanes = __ballot_sync(all_lanes, is_hit);
        if (!hit_lanes) return;
        if (strips + __popc(hit_lanes) > 32) flush();
        if (is_hit) {
            const u32 place = strips + __popc(hit_lanes & ((1u << threadIdx.x % 32) - 1));
#pragma unroll
            for (int n = 0; n < Shape::fragments_b; n++)
                queue.scores[n][place] = {sums[m][n][2 * half], sums[m][n][2 * half + 1]};
            queue.slot[place] = first_slot + Shape::row_a(m, half);
            queue.first_position[place] = position(tile, 0);
        }
        strips += __popc(hit_lanes);
    }

  public:
    __device__ KeepHits(Lists lists, const Sum *biases, StripQueue &queue, u32 first_slot,
                        u32 first_position)
        : lists(lists), biases(biases), queue(queue), first_slot(first_slot),
          first_position(first_position) {
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++) {
            const u32 slot = first_slot + Shape::row_a(i / 2, i % 2);
            thresholds[i / 2][i % 2] =
                round_down<Sum>(slot < lists.queries ? lists.records[slot].threshold : infinity());
        }
    }

    __device__ void prefetch(int tile) {
        const Sum *first = biases + position(tile, 0);
#pragma unroll
        for (int n = 0; n < Shape::fragments_b; n++) bias[n] = load_as<Sum, 2>(first + 8 * n);
    }

    __device__ Sum initial(int n, int column) const { return bias[n].at[column]; }

    // One maximum a score, and mostly one branch a tile.
    __device__ void finish(int tile, const Shape::Sums &sums) {
        bool is_hit[Shape::fragments_a][2];
        bool any_hit = false;
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++) {
            const int m = i / 2, half = i % 2;
            Sum best = max(sums[m][0][2 * half], sums[m][0][2 * half + 1]);
#pragma unroll
            for (int n = 1; n < Shape::fragments_b; n++)
                best = max(best, max(sums[m][n][2 * half], sums[m][n][2 * half + 1]));
            is_hit[m][half] = best >= thresholds[m][half];
            any_hit |= is_hit[m][half];
        }
        if (!__any_sync(all_lanes, any_hit)) return;
#pragma unroll
        for (int i = 0; i < 2 * Shape::fragments_a; i++)
            queue_strips(tile, sums, i / 2, i % 2, is_hit[i / 2][i % 2]);
    }

    __device__ void flush() {
        empty_queue(queue, strips, lists);
        strips = 0;
    }
};

// Neighbouring blocks take the same rows for different queries, so each row leaves DRAM once.
__global__ void __launch_bounds__(Shape::threads)
    knn_tensor_filter(ml_problem problem, knn_round round, u32 tiles_per_block,
                      const void *packed_queries, const void *packed_rows, const void *biases,
                      knn_query *records, knn_candidate *candidates) {
    extern __shared__ __align__(Shape::alignment) u8 shared[];
    StripQueue *queues = reinterpret_cast<StripQueue *>(shared);

    const u32 query_tiles = (round.queries + Shape::rows_a - 1) / Shape::rows_a;
    const u32 first_slot = blockIdx.x % query_tiles * Shape::rows_a;
    const u32 first = round.begin + blockIdx.x / query_tiles * tiles_per_block * Shape::rows_b;
    const int tiles = min(tiles_per_block, (round.end - first + Shape::rows_b - 1) / Shape::rows_b);

    const PackedRows loader{
        static_cast<const u8 *>(packed_queries) + u64(first_slot) * problem.pitch,
        static_cast<const u8 *>(packed_rows) + u64(first) * problem.pitch, problem.pitch};
    KeepHits epilogue({records, candidates, round.queries, round.end, round.capacity},
                      static_cast<const Sum *>(biases), queues[threadIdx.x / 32], first_slot,
                      first);
    TileLoop<Shape, PackedRows, KeepHits>(loader, epilogue, tiles, problem.pitch,
                                          queues + Shape::warps)
        .run();
    epilogue.flush();
}
