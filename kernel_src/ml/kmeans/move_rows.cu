// Brings the clusters' sums up to date: a row whose label changed leaves one sum and joins another.
//
// Sums are integers, so the order does not matter and nothing is left behind. A block sorts its
// moves by cluster and adds each run in registers, so that few atomics meet at one address.
//
// Macros: DATA, an hk_dtype.
#include "ml/kmeans/common.cuh"

using namespace hk;
using Data = type_of<DATA>;

constexpr u32 threads = KMEANS_MOVE_THREADS, most_rows = 1 << KMEANS_MOST_MOVE_BITS;
constexpr u32 rows_each = most_rows / threads, bins = 2 * threads, at_once = 8;

// The cluster, the row within the block, and whether it leaves.
struct Move {
    u32 code;

    static __device__ Move of(u32 cluster, u32 row, bool leaves, u32 row_bits) {
        return {(cluster << row_bits | row) << 1 | leaves};
    }
    __device__ u32 cluster(u32 row_bits) const { return code >> (row_bits + 1); }
    __device__ u32 row(u32 row_bits) const { return code >> 1 & ((1u << row_bits) - 1); }
    __device__ bool leaves() const { return code & 1; }
};

// Takes the nearest integer off `value`, whose magnitude is below 2^51.
__device__ i64 take_digit(double &value) {
    constexpr double shifter = 0x1.8p52;
    const double shifted = __dadd_rn(value, shifter);
    value = __dsub_rn(value, __dsub_rn(shifted, shifter));
    return __double_as_longlong(shifted) - __double_as_longlong(shifter);
}

__device__ __noinline__ void add_digits(u64 *word, u32 stride, u32 words, double radix,
                                        double rest) {
    for (u32 i = 0; i < words && rest != 0; i++, word += stride) {
        rest = __dmul_rn(rest, radix);
        if (const i64 digit = take_digit(rest)) atomicAdd(word, u64(digit));
    }
}

// One column of one cluster. The two leading words are enough for nearly all terms.
class Run {
    u64 *const column;
    const u32 columns, words;
    const double radix;
    u32 cluster = 0;
    i64 first = 0, second = 0;

    __device__ u64 *word(u32 i) const { return column + (u64(cluster) * words + i) * columns; }

  public:
    __device__ Run(u64 *column, u32 columns, const kmeans_table &table)
        : column(column), columns(columns), words(table.words),
          radix(power_of_two(table.digit_bits)) {}

    __device__ void flush() {
        if (first) atomicAdd(word(0), u64(first));
        if (second) atomicAdd(word(1), u64(second));
        first = second = 0;
    }

    // Rounding is symmetric, so a row that leaves takes away the very digits that it brought.
    __device__ void add(u32 target, double term) {
        if (target != cluster) flush();
        cluster = target;
        first += take_digit(term);
        if (term == 0 || words < 2) return;
        term = __dmul_rn(term, radix);
        second += take_digit(term);
        if (term != 0 && words > 2) add_digits(word(2), columns, words - 2, radix, term);
    }
};

// Lists the block's moves, those of one cluster together, and gives their count.
__device__ u32 sort_moves(Move *moves, u32 rows, u32 row_bits, u32 k, const int *labels,
                          int *summed) {
    __shared__ u32 cursors[bins];
    cursors[2 * threadIdx.x] = cursors[2 * threadIdx.x + 1] = 0;
    u32 clusters[rows_each][2]; // joined and left; k or more for none
#pragma unroll
    for (u32 i = 0; i < rows_each; i++) {
        const u32 row = threadIdx.x + i * threads;
        clusters[i][0] = row < rows ? labels[row] : k;
        clusters[i][1] = row < rows ? summed[row] : k;
    }
    const auto for_each_move = [&](auto visit) {
#pragma unroll
        for (u32 i = 0; i < 2 * rows_each; i++)
            if (const u32 *pair = clusters[i / 2]; pair[0] != pair[1] && pair[i % 2] < k)
                visit(pair[i % 2], threadIdx.x + i / 2 * threads, i % 2);
    };
    __syncthreads();
    for_each_move([&](u32 cluster, u32, bool) { atomicAdd(&cursors[cluster % bins], 1); });
    __syncthreads();
    const u32 even = cursors[2 * threadIdx.x], odd = cursors[2 * threadIdx.x + 1];
    const Prefix<u32> prefix = block_prefix(even + odd);
    cursors[2 * threadIdx.x] = prefix.through - odd - even;
    cursors[2 * threadIdx.x + 1] = prefix.through - odd;
    __syncthreads();
    for_each_move([&](u32 cluster, u32 row, bool leaves) {
        moves[atomicAdd(&cursors[cluster % bins], 1)] = Move::of(cluster, row, leaves, row_bits);
    });
#pragma unroll
    for (u32 i = 0; i < rows_each; i++)
        if (clusters[i][0] != clusters[i][1]) summed[threadIdx.x + i * threads] = clusters[i][0];
    __syncthreads();
    return prefix.total;
}

// A block takes 2^row_bits rows. `summed` has the cluster whose sum holds each row. `scales` make
// the first word's unit 1. Null `multipliers` and `weights` are ones.
__global__ void __launch_bounds__(threads, 2)
    kmeans_move_rows(ml_problem problem, kmeans_table table, u32 row_bits, const Data *data,
                     const double *multipliers, const double *weights, const double *scales,
                     const int *labels, int *summed, u64 *sums) {
    __shared__ Move moves[2 * most_rows];
    const u32 first_row = blockIdx.x << row_bits, columns = problem.features + 1;
    const u32 count = sort_moves(moves, min(problem.rows - first_row, 1u << row_bits), row_bits,
                                 table.k, labels + first_row, summed + first_row);
    if (!count) return;
    sums += u64(blockIdx.x % table.copies) * table.k * table.words * columns;

    // A task is one column of one stretch of the moves. The last column is the weight.
    const u32 most_stretches = max(1u, 4 * threads / columns);
    const u32 length = max(2u, (count - 1) / (most_stretches * at_once) + 1) * at_once;
    for (u32 task = threadIdx.x; task / columns * length < count; task += threads) {
        const u32 column = task % columns, begin = task / columns * length;
        const u32 end = min(count, begin + length);
        const bool is_weight = column == problem.features;
        const Data *values = data + u64(first_row) * problem.features + (is_weight ? 0 : column);
        const double *factors = is_weight ? weights : multipliers;
        const double scale = scales[column];
        Run run(sums + column, columns, table);
#pragma unroll 1
        for (u32 next = begin; next < end; next += at_once) {
            Data loaded[at_once];
#pragma unroll
            for (u32 i = 0; i < at_once; i++)
                loaded[i] =
                    values[u64(moves[min(next + i, end - 1)].row(row_bits)) * problem.features];
#pragma unroll
            for (u32 i = 0; i < at_once; i++) {
                if (next + i >= end) break;
                const Move move = moves[next + i];
                double term = is_weight ? 1 : static_cast<double>(loaded[i]);
                if (factors) term = __dmul_rn(term, factors[first_row + move.row(row_bits)]);
                run.add(move.cluster(row_bits), __dmul_rn(term, move.leaves() ? -scale : scale));
            }
        }
        run.flush();
    }
}
