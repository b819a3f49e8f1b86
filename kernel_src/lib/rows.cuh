// Reading a row with a group of neighbouring lanes.
#pragma once

#include "lib/types.cuh"

namespace hk {

constexpr u32 all_lanes = 0xFFFFFFFF;

template <class T, int Count>
struct alignas(Count * sizeof(T) < 16 ? Count * sizeof(T) : 16) Vector {
    T at[Count];
};

// `from` must be aligned as the Vector is.
template <class Real, int Count, class T> __device__ Vector<Real, Count> load_as(const T *from) {
    const Vector<T, Count> stored = *reinterpret_cast<const Vector<T, Count> *>(from);
    Vector<Real, Count> converted;
#pragma unroll
    for (int i = 0; i < Count; i++) converted.at[i] = static_cast<Real>(stored.at[i]);
    return converted;
}

// A row of any length and alignment, read four values at a time.
template <class T> struct Row {
    const T *values;
    u32 length;

    __device__ Row(const T *matrix, u32 row, u32 length)
        : values(matrix + u64(row) * length), length(length) {}

    __device__ bool is_aligned() const { return u64(values) % alignof(Vector<T, 4>) == 0; }

    // Of an aligned row, and inside it.
    template <class Real = double> __device__ Vector<Real, 4> whole_quad(u32 first) const {
        return load_as<Real, 4>(values + first);
    }

    // Zeros past the end.
    template <class Real = double> __device__ Vector<Real, 4> quad(u32 first) const {
        if (first + 4 <= length && is_aligned()) return whole_quad<Real>(first);
        Vector<Real, 4> padded;
#pragma unroll
        for (int i = 0; i < 4; i++)
            padded.at[i] = first + i < length ? static_cast<Real>(values[first + i]) : Real(0);
        return padded;
    }
};

// A power of two of neighbouring lanes. The whole warp must call its reductions together.
struct LaneGroup {
    u32 size;

    __device__ u32 lane() const { return threadIdx.x & (size - 1); }

    template <class T> __device__ T sum(T value) const {
        for (u32 distance = size / 2; distance; distance /= 2)
            value += __shfl_xor_sync(all_lanes, value, distance);
        return value;
    }

    __device__ bool any(bool condition) const {
        const u32 first = threadIdx.x % 32 - lane();
        return __ballot_sync(all_lanes, condition) >> first << (32 - size) != 0;
    }
};

__device__ inline u32 or_of_warp(u32 bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(all_lanes, bits);
#else
    if (!__any_sync(all_lanes, bits)) return 0;
    for (u32 distance = 16; distance; distance /= 2)
        bits |= __shfl_xor_sync(all_lanes, bits, distance);
    return bits;
#endif
}

__device__ inline double infinity() { return __longlong_as_double(0x7FF0000000000000); }

// The greatest T that is not above `value`; integers saturate.
template <class T> __device__ T round_down(double value) {
    if constexpr (is_same<T, float>)
        return __double2float_rd(value);
    else if constexpr (is_same<T, int>)
        return __double2int_rd(value);
    else
        return value;
}

} // namespace hk
