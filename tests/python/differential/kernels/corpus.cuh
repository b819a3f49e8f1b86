// What all kernels of the corpus share. Inputs and results are tables with a column for each
// thread.
#pragma once

typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

constexpr int BLOCK = 128;
constexpr u32 ALL_LANES = 0xffffffff;

__shared__ u64 shared_words[BLOCK];

__device__ inline u32 rank_in_block() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// The index of this thread's entry in a row.
__device__ inline u32 cell(u32 row) {
    u32 block = blockIdx.y * gridDim.x + blockIdx.x;
    return (row * gridDim.x * gridDim.y + block) * BLOCK + rank_in_block();
}

template <class To, class From> __device__ inline To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "the sizes must match");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// A kernel of a file gets 8 rows of random words and may fill 32 rows of results.
struct Table {
    const u64 *in;
    u64 *out;
    u32 tid = rank_in_block(), lane = tid % 32, warp = tid / 32, row = 0;

    __device__ u32 word(u32 index) const { return (u32)in[cell(index)]; }
    __device__ u64 wide(u32 index) const { return in[cell(index)]; }
    __device__ void put(u64 value) { out[cell(row++)] = value; }
    __device__ void put_real(double value) { put(bit_cast<u64>(value)); }
};

#define CASE(name)                                                                                 \
    __device__ __forceinline__ void name##_body(Table &t);                                         \
    extern "C" __global__ void name(const u64 *in, u64 *out) {                                     \
        Table t{in, out};                                                                          \
        name##_body(t);                                                                            \
    }                                                                                              \
    __device__ __forceinline__ void name##_body(Table &t)
