// How a tile of a sweep learns where its keys of one digit go: from words that earlier tiles
// publish. A word holds its state and its count together, so it needs no fence.
#pragma once

#include "lib/types.cuh"
#include "ops/sort/layout.cuh"

namespace hk {

__device__ inline u32 load_relaxed(const u32 *word) {
    u32 value;
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}
__device__ inline u64 load_relaxed(const u64 *word) {
    u64 value;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
    return value;
}
__device__ inline void store_relaxed(u32 *word, u32 value) {
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
}
__device__ inline void store_relaxed(u64 *word, u64 value) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" : : "l"(word), "l"(value) : "memory");
}

// The top two bits count a word's updates. Every sweep makes two, so the words that one leaves
// read as empty to the next, and need no clearing.
template <class Word> struct Progress {
    static constexpr Word update = Word(1) << (8 * sizeof(Word) - 2);

    // Tiles start faster than a load returns, so one word at a time would fall behind.
    static constexpr u32 window = 8;

    Word *own; // the previous tile's is SORT_RADIX words back
    Word empty;

    __device__ Progress(Word *own, u32 sweep) : own(own), empty(2 * sweep * update) {}

    __device__ void publish_count(Word count) const { store_relaxed(own, empty + update + count); }
    __device__ void publish_end(Word end) const { store_relaxed(own, empty + 2 * update + end); }

    // Where the previous tile's keys end. The first of the `earlier` tiles publishes only its end.
    __device__ Word look_back(u32 earlier) const {
        Word sum = 0;
        for (u32 back = 1;;) {
            Word words[window];
#pragma unroll
            for (u32 i = 0; i < window; i++)
                words[i] = load_relaxed(own - u64(min(back + i, earlier)) * SORT_RADIX) - empty;
#pragma unroll
            for (const Word word : words) {
                if (word < update) break;
                sum += word % update;
                if (word >= 2 * update) return sum;
                back++;
            }
        }
    }
};

} // namespace hk
