// The device's side of host/array/walk.h: from a step's number to each operand's offset.
#pragma once

#include "lib/types.cuh"

namespace hk {

template <bool Wide> using index_type = type_of<Wide ? 9 : 8>;

// Divides with no division instruction. The dividend's top bit must be clear.
struct Divisor {
    u64 value, multiplier, shift;

    __device__ u32 divide(u32 n) const { return (__umulhi(n, u32(multiplier)) + n) >> u32(shift); }
    __device__ u64 divide(u64 n) const { return (__umul64hi(n, multiplier) + n) >> u32(shift); }
};

template <int Count> struct Offsets {
    i64 of[Count];

    __device__ i64 operator[](int operand) const { return of[operand]; }
};

// The fastest axis comes first.
template <class Index, int MaxRank, int Count> struct Walk {
    i64 rank;
    struct {
        Divisor extent;
        i64 strides[Count];
    } axes[MaxRank];

    // The axes before `First` are left to the caller.
    template <int First = 0> __device__ Offsets<Count> offsets(Index step) const {
        Offsets<Count> offsets = {};
#pragma unroll(MaxRank <= 8 ? MaxRank : 1)
        for (int axis = First; axis < MaxRank; axis++) {
            const bool is_last = axis == MaxRank - 1 || axis >= int(rank) - 1;
            const Index outer = is_last ? 0 : axes[axis].extent.divide(step);
            const Index position = step - outer * Index(axes[axis].extent.value);
#pragma unroll
            for (int i = 0; i < Count; i++) offsets.of[i] += i64(position) * axes[axis].strides[i];
            if (MaxRank > 4 && is_last) break; // unused axes have strides of 0
            step = outer;
        }
        return offsets;
    }
};

// The T that is `offset` bytes from `base`.
template <class T> __device__ T &at(void *base, i64 offset) {
    return *reinterpret_cast<T *>(static_cast<char *>(base) + offset);
}

template <class T> __device__ const T &at(const void *base, i64 offset) {
    return *reinterpret_cast<const T *>(static_cast<const char *>(base) + offset);
}

} // namespace hk
