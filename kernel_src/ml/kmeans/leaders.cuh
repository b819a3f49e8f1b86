// What a filter remembers of a row's scores, with no branch and about three operations a score.
//
// The centres form a table whose rows are strips of 16. Each of four parts, which are the lanes
// that hold a row's tensor-core sums, sees four of its columns. A part keeps the best score of each
// column, and of the three best strips with the strip's number in the low bits. Any two centres
// differ in strip or in column, so that gives the best centre, a bound on all the others, and a
// short list of those that come close.
#pragma once

#include "ml/kmeans/common.cuh"

namespace hk {

__device__ inline u32 centre_at(u32 strip, u32 part, u32 column) {
    return strip * KMEANS_STRIP + column / 2 * 8 + part * 2 + column % 2;
}

struct Leaders {
    float columns[4] = {lowest_score, lowest_score, lowest_score, lowest_score};
    float strips[3] = {lowest_score, lowest_score, lowest_score}; // best first

    __device__ void rank_strip(float score) {
#pragma unroll
        for (int i = 0; i < 3; i++) {
            const float loser = fminf(strips[i], score);
            strips[i] = fmaxf(strips[i], score);
            score = loser;
        }
    }

    // `number` is the strip's, cut to `mask`.
    __device__ void add(const float (&scores)[4], u32 number, u32 mask) {
#pragma unroll
        for (int i = 0; i < 4; i++) columns[i] = fmaxf(columns[i], scores[i]);
        const float best = fmaxf(fmaxf(scores[0], scores[1]), fmaxf(scores[2], scores[3]));
        u32 marked; // (best & ~mask) | number, which the compiler would split in two
        asm("lop3.b32 %0, %1, %2, %3, 0xBA;"
            : "=r"(marked)
            : "r"(__float_as_uint(best)), "r"(mask), "r"(number));
        rank_strip(__uint_as_float(marked));
    }

    __device__ void merge(const Leaders &other) {
#pragma unroll
        for (int i = 0; i < 4; i++) columns[i] = fmaxf(columns[i], other.columns[i]);
#pragma unroll
        for (int i = 0; i < 3; i++) rank_strip(other.strips[i]);
    }

    __device__ float best() const {
        return fmaxf(fmaxf(columns[0], columns[1]), fmaxf(columns[2], columns[3]));
    }

    __device__ u32 strip_number(int rank, u32 bits) const {
        return __float_as_uint(strips[rank]) & ((1u << bits) - 1);
    }

    // At least the strip's score as it was before it was marked.
    __device__ float strip_bound(int rank, u32 bits) const {
        return fmaf(fabsf(strips[rank]), __uint_as_float((127 - 22 + bits) << 23), strips[rank]) +
               0x1p-100f;
    }
};

// A part's candidates: some of its columns, in one strip, in two, or in all of them.
struct Candidates {
    static constexpr u32 all_strips = 3, number_bits = KMEANS_MOST_STRIP_BITS;
    u32 code;

    // A NaN threshold excludes nothing.
    static __device__ Candidates reaching(const Leaders &leaders, float threshold, u32 bits) {
        u32 columns = 0, strips = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) columns |= u32(!(leaders.columns[i] < threshold)) << i;
#pragma unroll
        for (int i = 0; i < 3; i++) strips += !(leaders.strip_bound(i, bits) < threshold);
        return {columns | strips << 4 | leaders.strip_number(0, bits) << 6 |
                leaders.strip_number(1, bits) << (6 + number_bits)};
    }

    __device__ u32 columns() const { return code & 15; }
    __device__ u32 strips() const { return code >> 4 & 3; }

    // With more strips than the bits can number, a number stands for all that end in it.
    __device__ u32 count(const kmeans_search &search) const {
        const u32 last = (search.k - 1) / KMEANS_STRIP;
        return __popc(columns()) *
               (strips() == all_strips ? last + 1 : strips() * ((last >> search.strip_bits) + 1));
    }

    // The result may be k or more.
    __device__ u32 centre(const kmeans_search &search, u32 part, u32 index) const {
        const u32 width = __popc(columns());
        u32 strip = index / width, later_columns = columns();
        for (u32 skipped = index % width; skipped; skipped--) later_columns &= later_columns - 1;
        if (strips() != all_strips) {
            const u32 second = strips() - 1;
            const u32 number =
                code >> (6 + (strip & second) * number_bits) & ((1 << number_bits) - 1);
            strip = strip >> second << search.strip_bits | number;
        }
        return centre_at(strip, part, __ffs(later_columns) - 1);
    }
};

} // namespace hk
