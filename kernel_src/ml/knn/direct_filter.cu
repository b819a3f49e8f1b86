// Scores queries against the rows as they were given, without tensor cores, and lists for each
// query the rows that reach its threshold. It checks the data on the way, so that a few queries
// cost one read of it.
//
// A warp keeps QUERIES queries and walks a span of rows. LANES lanes share a row, and load WIDTH
// features at a time.
//
// Macros: DATA and QUERY, hk_dtypes; FILTER; METRIC; QUERIES; LANES; WIDTH; FEW_FEATURES, which
// is their number if the queries are short enough to stay in registers, else 0.
#include "ml/knn/bounds.cuh"

using namespace hk;
using Data = type_of<DATA>;
using Query = type_of<QUERY>;
using Real = type_of<FILTER == ML_FILTER_DOUBLE ? 13 : 12>;

constexpr int rows_per_group = KNN_DIRECT_ROWS;
constexpr int groups = 32 / LANES;
constexpr int rows_per_turn = groups * rows_per_group;
constexpr int unrolled_steps = FEW_FEATURES ? FEW_FEATURES : 1;

// To find a short row from its position costs half as much as to score it, so each is found from
// the row of the turn before.
constexpr bool hops = FEW_FEATURES > 0;
static_assert(!hops || rows_per_turn % (1 << KNN_MOST_RUN_SHIFT) == 0, "a hop is whole runs");

// One row's sums against the warp's queries.
struct RowSums {
    Real sums[QUERIES] = {};
    Real square = 0;
    Real largest = 0; // tells a zero row from one whose square underflowed
    bool is_bad = false;

    __device__ void add_value(Real x) {
        if (!is_same<Data, u8> && !is_same<Data, i8>) is_bad |= !is_usable(x);
        if (METRIC != ML_COSINE) return;
        square = fma(x, x, square);
        largest = fmax(largest, fabs(x));
    }

    __device__ void add_pair(int query, Real x, Real q, Real allowance) {
        Real &sum = sums[query];
        const Real difference = x - q;
        sum = METRIC == ML_L2   ? fma(-difference, difference, sum)
              : METRIC == ML_L1 ? sum - fabs(difference)
                                : fma(x, q, sum);
        // The extra terms outweigh all rounding, so the sum is never below the true product.
        if (METRIC == ML_DOT) sum = fma(fabs(x) * allowance, fabs(q), sum);
    }

    // Turns the lanes' sums into scores. NaN stands for a score that says nothing.
    __device__ void finish() {
        constexpr LaneGroup group{LANES};
        Real factor = 1;
        if (METRIC == ML_COSINE) {
            square = group.sum(square);
            const bool is_zero = !group.any(largest > 0);
            const bool in_range =
                square >= least_direct_square<Real> && square <= most_direct_square<Real>;
            factor = is_zero ? 0 : in_range ? 1 / sqrt(square) : Real(infinity());
        }
#pragma unroll
        for (Real &sum : sums) {
            sum = group.sum(sum) * factor;
            // An overflowed distance is still a true bound. An overflowed product is not.
            if (!sums_differences(METRIC)) sum = fma(sum, Real(0), sum);
        }
    }
};

__device__ __noinline__ void append(knn_query *record, knn_candidate *list, u32 capacity,
                                    u32 position, Real score) {
    const u32 next = atomicAdd(&record->candidates, 1);
    if (next < capacity) list[next] = {rank_of(isfinite(score) ? score : infinity()), position};
}

__global__ void __launch_bounds__(256)
    knn_direct_filter(ml_problem problem, knn_round round, u32 span, const Data *__restrict__ data,
                      const Query *__restrict__ queries, const u32 *picked, const bool *hidden,
                      knn_query *records, knn_candidate *candidates, knn_report *report) {
    const u32 lane = threadIdx.x % LANES, group = threadIdx.x % 32 / LANES;
    const u32 warp = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    const u32 query_groups = (round.queries + QUERIES - 1) / QUERIES;
    const u32 first_slot = warp % query_groups * QUERIES;
    const u64 begin = round.begin + u64(warp / query_groups) * span;
    if (begin >= round.end) return;
    const u32 end = min(begin + span, u64(round.end));
    const u32 features = FEW_FEATURES ? FEW_FEATURES : problem.features;
    const Real allowance = rounding_allowance<Real>(features);

    const Query *query_values[QUERIES];
    Real thresholds[QUERIES];
#pragma unroll
    for (int q = 0; q < QUERIES; q++) {
        const u32 slot = min(first_slot + q, round.queries - 1);
        query_values[q] = queries + u64(query_row(round, picked, slot)) * features;
        thresholds[q] = round_down<Real>(records[slot].threshold);
    }

    u32 first = begin;
    const auto position = [&](int r) { return first + r * groups + group; };
    const u32 hop = row_at(problem.order, rows_per_turn);
    u32 hopped[rows_per_group];
#pragma unroll
    for (int r = 0; r < rows_per_group; r++) hopped[r] = row_at(problem.order, position(r));

    for (; first < end; first += rows_per_turn) {
        u32 rows[rows_per_group];
#pragma unroll
        for (int r = 0; r < rows_per_group; r++) {
            const u32 row = hops ? hopped[r] : row_at(problem.order, min(position(r), end - 1));
            rows[r] = min(row, problem.rows - 1);
        }

        RowSums sums[rows_per_group];
#pragma unroll unrolled_steps
        for (u32 feature = lane * WIDTH; feature < features; feature += LANES * WIDTH) {
            Vector<Real, WIDTH> x[rows_per_group];
#pragma unroll
            for (int r = 0; r < rows_per_group; r++)
                x[r] = load_as<Real, WIDTH>(data + u64(rows[r]) * features + feature);
#pragma unroll
            for (int q = 0; q < QUERIES; q++) {
                const auto y = load_as<Real, WIDTH>(query_values[q] + feature);
#pragma unroll
                for (int i = 0; i < rows_per_group * WIDTH; i++) {
                    const int r = i % rows_per_group, at = i / rows_per_group;
                    if (q == 0) sums[r].add_value(x[r].at[at]);
                    sums[r].add_pair(q, x[r].at[at], y.at[at], allowance);
                }
            }
        }

#pragma unroll
        for (int r = 0; r < rows_per_group; r++) {
            hopped[r] = row_after(problem.order, hopped[r], hop);
            sums[r].finish();
            bool needs_a_look = sums[r].is_bad;
#pragma unroll
            for (int q = 0; q < QUERIES; q++) needs_a_look |= !(sums[r].sums[q] < thresholds[q]);
            if (!needs_a_look) continue;

            if (sums[r].is_bad) report_bad(&report->bad_row, rows[r]);
            if (lane != 0 || position(r) >= end || (hidden && hidden[rows[r]])) continue;
#pragma unroll
            for (int q = 0; q < QUERIES; q++) {
                const u32 slot = first_slot + q;
                if (slot < round.queries && !(sums[r].sums[q] < thresholds[q]))
                    append(&records[slot], candidates + u64(slot) * round.capacity, round.capacity,
                           position(r), sums[r].sums[q]);
            }
        }
    }
}
