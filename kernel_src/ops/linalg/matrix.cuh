// One matrix of a stack, and the teams of threads that work on them.
//
// Macro: ELEMENT, the dtype.
#pragma once

#include "lib/rows.cuh"
#include "ops/linalg/arithmetic.cuh"
#include "ops/linalg/layout.cuh"

namespace hk {

using Element = type_of<ELEMENT>;

// Takes the fastest digit off an index.
template <class Index> __device__ Index take_digit(Index &index, Index base) {
    const Index rest = base == 1 ? index : index / base, digit = index - rest * base;
    index = rest;
    return digit;
}

struct BatchPlace {
    u64 along[LINALG_BATCH_AXES];

    __device__ BatchPlace(const linalg_batch &batch, u64 index) {
#pragma unroll
        for (int axis = 0; axis < LINALG_BATCH_AXES; axis++)
            along[axis] = axis + 1 < LINALG_BATCH_AXES && axis + 1 < batch.rank
                              ? take_digit<u64>(index, batch.extents[axis])
                              : index;
    }
};

template <class T> struct Matrix {
    char *first;
    i64 row_step, column_step;

    // The steps of the batch axes that are not in use are 0.
    __device__ Matrix(const void *buffer, const linalg_matrix &layout, const BatchPlace &place)
        : row_step(layout.row_step), column_step(layout.column_step) {
        i64 offset = layout.first;
#pragma unroll
        for (int axis = 0; axis < LINALG_BATCH_AXES; axis++)
            offset += place.along[axis] * layout.batch_steps[axis];
        first = static_cast<char *>(const_cast<void *>(buffer)) + offset;
    }

    __device__ char *address(i64 row, i64 column) const {
        return first + (row * row_step + column * column_step);
    }
    __device__ T &operator()(i64 row, i64 column) const {
        return *reinterpret_cast<T *>(address(row, column));
    }
    template <int Count> __device__ Vector<T, Count> &run(i64 row, i64 column) const {
        return *reinterpret_cast<Vector<T, Count> *>(address(row, column));
    }
};

// A thread's place in its team. The last block's spare teams repeat the last item, so that they
// reach every barrier, and must write nothing.
struct Team {
    u32 size, lane, in_block, between_lanes;
    u64 item;
    bool is_spare;

    __device__ Team(linalg_team team, u64 items) : size(team.size) {
        const u32 teams = blockDim.x >> __ffs(size) - 1;
        const u32 inner = team.is_interleaved ? teams : size;
        const u32 fast = threadIdx.x & inner - 1, slow = threadIdx.x >> __ffs(inner) - 1;
        lane = team.is_interleaved ? slow : fast;
        in_block = team.is_interleaved ? fast : slow;
        between_lanes = team.is_interleaved ? teams : 1;
        item = u64(blockIdx.x) * teams + in_block;
        is_spare = item >= items;
        item = min(item, items - 1);
    }

    // Leaves the team's totals in its lane 0. The order is fixed, so they repeat.
    template <class T, int Count> __device__ void add_up(T (&sums)[Count]) const {
        __shared__ T handed[Count][LINALG_THREADS];
#pragma unroll 1
        for (u32 half = size / 2; half; half /= 2) {
            if (lane >= half && lane < 2 * half) {
#pragma unroll
                for (int i = 0; i < Count; i++) handed[i][threadIdx.x] = sums[i];
            }
            __syncthreads();
            if (lane >= half) continue;
#pragma unroll
            for (int i = 0; i < Count; i++)
                sums[i] += handed[i][threadIdx.x + half * between_lanes];
        }
    }
};

} // namespace hk
