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
constexpr u32 rows_each = most_rows / threads, bins = 2 * threads;
constexpr u32 at_once = 2; // moves whose loads wait together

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

// True if anything is left of the terms.
template <int Width> __device__ bool take_digits(double (&terms)[Width], i64 (&sums)[Width]) {
    bool has_rest = false;
#pragma unroll
    for (int j = 0; j < Width; j++) {
        sums[j] += take_digit(terms[j]);
        has_rest |= terms[j] != 0;
    }
    return has_rest;
}

__device__ __noinline__ void add_digits(u64 *word, u32 stride, u32 words, double radix,
                                        double rest) {
    for (u32 i = 0; i < words && rest != 0; i++, word += stride) {
        rest = __dmul_rn(rest, radix);
        if (const i64 digit = take_digit(rest)) atomicAdd(word, u64(digit));
    }
}

// `Width` columns of one cluster, `gap` apart. The two leading words are enough for nearly all
// terms, and for most data the first is.
template <int Width> class Run {
    u64 *const first_column;
    const u32 gap, columns, words;
    const double radix;
    u32 cluster = 0;
    bool has_seconds = false;
    i64 firsts[Width] = {}, seconds[Width] = {};

    __device__ u64 *word(u32 i) const {
        return first_column + (u64(cluster) * words + i) * columns;
    }

    __device__ void flush_word(u32 i, i64 (&digits)[Width]) {
        u64 *target = word(i);
#pragma unroll
        for (int j = 0; j < Width; j++) {
            if (digits[j]) atomicAdd(target + j * gap, u64(digits[j]));
            digits[j] = 0;
        }
    }

  public:
    __device__ Run(u64 *first_column, u32 gap, u32 columns, const kmeans_table &table)
        : first_column(first_column), gap(gap), columns(columns), words(table.words),
          radix(power_of_two(table.digit_bits)) {}

    __device__ void flush() {
        flush_word(0, firsts);
        if (has_seconds) flush_word(1, seconds);
        has_seconds = false;
    }

    // Rounding is symmetric, so a row that leaves takes away the very digits that it brought.
    __device__ void add(u32 target, double (&terms)[Width]) {
        if (target != cluster) flush();
        cluster = target;
        if (!take_digits(terms, firsts) || words < 2) return;
        has_seconds = true;
#pragma unroll
        for (double &term : terms) term = __dmul_rn(term, radix);
        if (!take_digits(terms, seconds) || words < 3) return;
#pragma unroll
        for (int j = 0; j < Width; j++)
            add_digits(word(2) + j * gap, columns, words - 2, radix, terms[j]);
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

    const auto factor_of = [&](Move move, const double *factors) {
        const double factor = factors ? factors[first_row + move.row(row_bits)] : 1;
        return move.leaves() ? -factor : factor;
    };

    // The last column is the weight. Here the last threads go first: they have the least to do.
    const u32 each = max(count / threads + 1, 8u), first_own = (threads - 1 - threadIdx.x) * each;
    Run<1> weight(sums + problem.features, 0, columns, table);
#pragma unroll 1
    for (u32 i = first_own; i < min(count, first_own + each); i++) {
        double term[] = {__dmul_rn(factor_of(moves[i], weights), scales[problem.features])};
        weight.add(moves[i].cluster(row_bits), term);
    }
    weight.flush();

    // A task is `width` features of one stretch of the moves. A feature past the end adds zeros.
    constexpr u32 width = 4;
    const u32 gap = (problem.features - 1) / width + 1, most_stretches = max(1u, 2 * threads / gap);
    const u32 length = ((count - 1) / (most_stretches * at_once) + 1) * at_once;
    data += u64(first_row) * problem.features;
    for (u32 task = threadIdx.x; task / gap * length < count; task += threads) {
        const u32 feature = task % gap, begin = task / gap * length,
                  end = min(count, begin + length);
        int scale[width]; // the high word is all of a power of two
#pragma unroll
        for (u32 j = 0; j < width; j++)
            scale[j] = feature + j * gap < problem.features
                           ? __double2hiint(scales[feature + j * gap])
                           : 0;
        Run<width> run(sums + feature, gap, columns, table);
#pragma unroll 1
        for (u32 next = begin; next < end; next += at_once) {
            Data loaded[at_once][width];
#pragma unroll
            for (u32 i = 0; i < at_once * width; i++) {
                const u32 row = moves[min(next + i / width, end - 1)].row(row_bits);
                loaded[i / width][i % width] =
                    data[row * problem.features +
                         min(feature + i % width * gap, problem.features - 1)];
            }
#pragma unroll
            for (u32 i = 0; i < at_once; i++) {
                if (next + i >= end) break;
                const Move move = moves[next + i];
                const double factor = factor_of(move, multipliers);
                double terms[width];
#pragma unroll
                for (u32 j = 0; j < width; j++)
                    terms[j] = __dmul_rn(__dmul_rn(static_cast<double>(loaded[i][j]), factor),
                                         __hiloint2double(scale[j], 0));
                run.add(move.cluster(row_bits), terms);
            }
        }
        run.flush();
    }
}
