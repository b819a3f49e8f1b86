// Adds rows of values, of dtype VALUE, to the places that their sorted keys name, in a fixed order.
//
// One thread adds a run of equal keys, for one column. A long run is cut into pieces at multiples
// of RUN_PIECE: the later pieces' sums and keys are carried to another launch. A key of -1 is a
// gap.
#include "lib/walk.cuh"
#include "ops/index/layout.cuh"

using namespace hk;

using Value = type_of<VALUE>;
using Key = type_of<KEY>;
using Step = index_type<WIDE_INDEX>;

enum { TARGET, VALUES, ROW, COLUMN };

template <class T> __device__ T plus(T a, T b) { return T(a + b); }

template <class Part> __device__ complex<Part> plus(complex<Part> a, complex<Part> b) {
    return {a.real + b.real, a.imag + b.imag};
}

// How many keys equal the first, up to `most`. Equal keys lie together, and most runs have one.
__device__ int run_length(const Key *keys, int most) {
    int least = 1;
    for (int tried = 2; least < most; tried = (least + most + 1) / 2) {
        if (keys[tried - 1] == keys[0])
            least = tried;
        else
            most = tried - 1;
    }
    return least;
}

// `order` gives each key's row of the values. Null means its own.
__global__ void __launch_bounds__(INDEX_THREADS)
    sum_runs(void *target, i64 target_start, i64 key_stride, const void *values, i64 values_start,
             i64 row_stride, const void *sorted_keys, const void *order, i64 rows, i64 columns,
             Walk<Step, MAX_RANK, 4> walk, void *carried_keys, void *carried_sums) {
    const Step step = Step(blockIdx.x) * INDEX_THREADS + threadIdx.x;
    if (step >= rows * columns) return;
    const Offsets<4> offsets = walk.offsets(step);
    const Key *const keys = static_cast<const Key *>(sorted_keys);
    const i64 first = offsets[ROW], piece = first / RUN_PIECE;
    const Key key = keys[first];
    const auto value = [&](i64 row) {
        const i64 place = order ? static_cast<const i64 *>(order)[row] : row;
        return at<Value>(values, values_start + place * row_stride + offsets[VALUES]);
    };

    const bool is_carried = first % RUN_PIECE == 0 && first && keys[first - RUN_PIECE] == key;
    if (carried_keys && first % RUN_PIECE == 0 && offsets[COLUMN] == 0)
        static_cast<Key *>(carried_keys)[piece] = is_carried ? key : -1;
    if (key < 0 || (!is_carried && first && keys[first - 1] == key)) return;

    const i64 next_cut = (first + RUN_PIECE - 1) / RUN_PIECE * RUN_PIECE + RUN_PIECE;
    const i64 end = first + run_length(keys + first, min(rows, next_cut) - first);
    Value &place = is_carried
                       ? static_cast<Value *>(carried_sums)[piece * columns + offsets[COLUMN]]
                       : at<Value>(target, target_start + key * key_stride + offsets[TARGET]);
    Value sum = is_carried ? value(first) : plus(place, value(first));
#pragma unroll 8
    for (i64 row = first + 1; row < end; row++) sum = plus(sum, value(row));
    place = sum;
}
