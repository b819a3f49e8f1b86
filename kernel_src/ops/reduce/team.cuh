// The threads that share a line. Whole blocks call these functions together.
#pragma once

#include "lib/rows.cuh"
#include "ops/reduce/layout.cuh"

namespace hk {

// Any value as words, for shuffles.
template <class T> struct Words {
    static constexpr int count = (sizeof(T) + 3) / 4;
    u32 at[count] = {};

    Words() = default;
    __device__ explicit Words(T value) { memcpy(at, &value, sizeof(T)); }

    __device__ T value() const {
        T value;
        memcpy(&value, at, sizeof(T));
        return value;
    }
};

// The value that another lane has. Only the low five bits of `lane` count.
template <class T> __device__ T from_lane(T value, u32 lane) {
    Words<T> words(value);
#pragma unroll
    for (int i = 0; i < words.count; i++) words.at[i] = __shfl_sync(all_lanes, words.at[i], lane);
    return words.value();
}

// Shared memory for a type that may have a constructor.
template <class T, int Count> struct Slots {
    alignas(T) char bytes[Count * sizeof(T)];

    __device__ T &operator[](u32 i) { return reinterpret_cast<T *>(bytes)[i]; }
};

struct Team {
    u32 lanes, warps, spacing;
    u32 lane, warp; // this thread's, within the team
    u32 seat;       // which of the teams in its warp this is
    u32 seats;
    u32 first_warp; // in the block
    u32 number;     // in the block
    u32 count;      // of the block's teams

    __device__ explicit Team(const reduce_team &shape) {
        const u32 in_warp = threadIdx.x % 32, in_block = threadIdx.x / 32;
        lanes = 1u << shape.lane_bits;
        warps = 1u << shape.warp_bits;
        spacing = 1u << shape.spacing_bits;
        lane = in_warp >> shape.spacing_bits & (lanes - 1);
        warp = in_block & (warps - 1);
        seats = 32 >> shape.lane_bits;
        seat = shape.spacing_bits ? in_warp & (seats - 1) : in_warp >> shape.lane_bits;
        first_warp = in_block - warp;
        number = (in_block >> shape.warp_bits) * seats + seat;
        count = blockDim.x >> (shape.lane_bits + shape.warp_bits);
    }

    __device__ u32 size() const { return lanes * warps; }
    __device__ u32 member() const { return warp * lanes + lane; }

    // Where one of the team's warps leaves a value, among 32 slots for each warp of the block.
    __device__ u32 slot_of(u32 its_warp) const { return (first_warp + its_warp) * seats + seat; }

    template <class T> __device__ T from_earlier_lane(T value, u32 distance) const {
        return from_lane(value, threadIdx.x - distance * spacing);
    }

    template <class T> __device__ T from_last_lane(T value) const {
        return from_lane(value, threadIdx.x | (lanes - 1) * spacing);
    }

    // The first lane gets its lanes' values combined in order. With a commutative rule, all do.
    template <class Rule, class T> __device__ T combine_lanes(const Rule &rule, T value) const {
#pragma unroll 1
        for (u32 distance = spacing; distance < lanes * spacing; distance *= 2)
            value = rule.combine(value, from_lane(value, threadIdx.x ^ distance));
        return value;
    }

    // Over the whole team, for a commutative rule. The order is fixed, so results repeat.
    template <int MaxThreads, class Rule, class T>
    __device__ T combine(const Rule &rule, T value) const {
        __shared__ Slots<T, MaxThreads> slots;
        value = combine_lanes(rule, value);
        if (warps == 1) return value;
        __syncthreads();
        if (lane == 0) slots[slot_of(warp)] = value;
        __syncthreads();
        value = rule.identity();
#pragma unroll 1
        for (u32 other = lane; other < warps; other += lanes)
            value = rule.combine(value, slots[slot_of(other)]);
        return combine_lanes(rule, value);
    }
};

} // namespace hk
