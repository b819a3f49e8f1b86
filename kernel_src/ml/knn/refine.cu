// Ends a round, with a block for each query: decides its candidates in float64 from the values as
// they were given, and tightens its threshold. The last round also writes the results.
//
// The best-scoring k go first. They set a threshold that spares nearly all the others.
//
// Macros: DATA, QUERY and DISTANCE, hk_dtypes; METRIC.
#include "ml/common/exact.cuh"
#include "ml/knn/best_list.cuh"
#include "ml/knn/bounds.cuh"
#include "ml/knn/rank_cut.cuh"

using namespace hk;
using Data = type_of<DATA>;
using Query = type_of<QUERY>;
using Distance = type_of<DISTANCE>;

constexpr u32 no_row = 0xFFFFFFFF;

// Gathers rows in shared memory, and merges the good ones into the list a batch at a time.
class Judge {
    const ml_problem &problem;
    const Data *const data;
    const Row<Query> query;
    const double query_norm;
    BestList &list;
    const u32 capacity = KNN_PENDING_PER_THREAD * blockDim.x;
    Neighbours batch;
    u32 *pending;

    __device__ void decide(u32 count) {
        __shared__ u32 kept;
        if (threadIdx.x == 0) kept = 0;
        const Neighbour bar = list.bar();
        const LaneGroup group{problem.lanes};
        __syncthreads();
        for (u32 first = threadIdx.x / 32 * 32 / group.size; first < count;
             first += blockDim.x / group.size) {
            const u32 i = first + threadIdx.x % 32 / group.size;
            const u32 row = pending[min(i, count - 1)];
            const Neighbour neighbour = {
                exact_key<METRIC>(Row(data, row, problem.features), query, query_norm, group), row};
            if (i < count && group.lane() == 0 && neighbour < bar)
                batch.set(atomicAdd(&kept, 1), neighbour);
        }
        __syncthreads();
        const u32 better = kept;
        __syncthreads();
        if (!better) return;
        batch.sort(better);
        list.merge(batch, better, pending);
    }

  public:
    __device__ Judge(const ml_problem &problem, const Data *data, Row<Query> query,
                     double query_norm, BestList &list)
        : problem(problem), data(data), query(query), query_norm(query_norm), list(list) {
        extern __shared__ double shared[];
        batch = {shared, reinterpret_cast<u32 *>(shared + capacity)};
        pending = batch.rows + capacity;
    }

    // Considers `row_of(i)` for each i below `count`, except where it is no_row.
    template <class RowOf> __device__ void consider(u32 count, RowOf row_of) {
        __shared__ u32 next;
        u32 waiting = 0;
        for (u32 first = 0; first < count; first += blockDim.x) {
            if (waiting == 0) {
                if (threadIdx.x == 0) next = 0;
                __syncthreads();
            }
            const u32 row = first + threadIdx.x < count ? row_of(first + threadIdx.x) : no_row;
            if (row != no_row) pending[atomicAdd(&next, 1)] = row;
            waiting += __syncthreads_count(row != no_row);
            const bool is_last = first + blockDim.x >= count;
            if (waiting && (is_last || waiting + blockDim.x > capacity)) {
                decide(waiting);
                waiting = 0;
            }
        }
    }
};

__device__ double current_threshold(const ml_problem &problem, const ml_frame *frame,
                                    const knn_query &record, const BestList &list) {
    __shared__ double threshold;
    __syncthreads();
    if (threadIdx.x == 0)
        threshold = list.found < list.k ? -infinity()
                                        : threshold_for(problem, frame, record, list.bar().key);
    __syncthreads();
    return threshold;
}

__device__ void write_results(const knn_round &round, const knn_query &record, const BestList &list,
                              u32 own_row, Distance *distances, i64 *indices) {
    const bool all_tie = record.state == KNN_QUERY_ZERO;
    for (u32 i = threadIdx.x; i < round.k; i += blockDim.x) {
        const Neighbour neighbour =
            all_tie ? Neighbour{METRIC == ML_COSINE ? 1.0 : 0.0, i + (i >= own_row)} : list.best[i];
        distances[i] = distance_of<METRIC>(neighbour.key);
        indices[i] = neighbour.row;
    }
}

__global__ void __launch_bounds__(512, 2)
    knn_refine(ml_problem problem, knn_round round, const Data *__restrict__ data,
               const Query *__restrict__ queries, const u32 *picked, const ml_frame *frame,
               knn_query *records, const knn_candidate *all_candidates, double *best_keys,
               u32 *best_rows, knn_report *report, u32 *deferred, Distance *distances,
               i64 *indices) {
    const u32 slot = blockIdx.x, index = query_row(round, picked, slot);
    const u32 own_row = round.is_self_join ? index : no_row;
    const knn_candidate *candidates = all_candidates + u64(slot) * round.capacity;
    knn_query &record = records[slot];
    const u32 count = record.candidates;
    const bool overflowed = count > round.capacity;
    BestList list{
        {best_keys + u64(slot) * round.k, best_rows + u64(slot) * round.k}, round.k, record.found};

    u32 state = record.state;
    if (state == KNN_QUERY_OPEN && overflowed && deferred) state = KNN_QUERY_DEFERRED;
    if (report->bad_row || report->bad_query) state = KNN_QUERY_DEFERRED;

    double threshold = infinity();
    if (state == KNN_QUERY_OPEN) {
        Judge judge(problem, data, Row(queries, index, problem.features), record.norm, list);
        u32 lowest = overflowed ? 0 : rank_cut(candidates, count, round.k + round.is_self_join);
        u32 highest = 0xFFFFFFFF;
#pragma unroll 1
        for (int pass = 0; pass < 2; pass++) {
            // Where even the last pass overflows, as on many tied rows, all rows are judged.
            judge.consider(overflowed ? round.end - round.begin : count, [&](u32 i) {
                const knn_candidate candidate =
                    overflowed ? knn_candidate{0, round.begin + i} : candidates[i];
                if (candidate.rank < lowest || candidate.rank > highest) return no_row;
                const u32 row = row_at(problem.order, candidate.position);
                return row < problem.rows && row != own_row ? row : no_row;
            });
            threshold = current_threshold(problem, frame, record, list);
            if (rank_of(threshold) >= lowest) break;
            highest = lowest - 1;
            lowest = rank_of(threshold);
        }
    }

    if (round.is_last && state != KNN_QUERY_DEFERRED)
        write_results(round, record, list, own_row, distances + u64(index) * round.k,
                      indices + u64(index) * round.k);
    __syncthreads();
    if (threadIdx.x != 0) return;
    if (overflowed) atomicOr(&report->has_overflow, 1);
    record.threshold = threshold;
    record.candidates = 0;
    record.found = list.found;
    record.state = state;
    if (round.is_last && state == KNN_QUERY_DEFERRED && deferred)
        deferred[atomicAdd(&report->deferred, 1)] = index;
}
