// The random bits: Philox 4x32-10 (Salmon et al., 2011), keyed by the seed.
//
// The counter is (place: 48 bits, attempt: 16, call: 64), so bits depend on which call and which
// element they are for, and never on which thread makes them.
#pragma once

#include "lib/types.cuh"

namespace hk {

__device__ inline uint4 philox(uint4 counter, u64 key) {
    u32 low_key = u32(key), high_key = u32(key >> 32);
#pragma unroll
    for (int round = 0; round < 10; round++) {
        const u64 first = u64(counter.x) * 0xD2511F53u, second = u64(counter.z) * 0xCD9E8D57u;
        counter = {u32(second >> 32) ^ counter.y ^ low_key, u32(second),
                   u32(first >> 32) ^ counter.w ^ high_key, u32(first)};
        low_key += 0x9E3779B9u;
        high_key += 0xBB67AE85u;
    }
    return counter;
}

// One block of 128 bits, as words of 32 or 64.
template <class Word> struct Words {
    static constexpr int count = 16 / sizeof(Word);
    Word at[count];
};

// hk_random_state.
struct Call {
    u64 seed, number;

    // Neighbouring elements share the block of attempt 0, whose place is their group's number.
    // An element that needs more bits takes attempts from 1, at its own index.
    template <class Word> __device__ Words<Word> words(u64 place, u32 attempt = 0) const {
        const uint4 bits = philox(
            {u32(place), u32(place >> 32) | attempt << 16, u32(number), u32(number >> 32)}, seed);
        if constexpr (sizeof(Word) == 4)
            return {{bits.x, bits.y, bits.z, bits.w}};
        else
            return {{u64(bits.y) << 32 | bits.x, u64(bits.w) << 32 | bits.z}};
    }
};

// An element's further bits.
struct Retries {
    Call call;
    u64 index;
    u32 attempt = 0;

    template <class Word> __device__ Words<Word> next() {
        return call.words<Word>(index, ++attempt);
    }
};

__device__ inline u32 high_product(u32 a, u32 b) { return __umulhi(a, b); }
__device__ inline u64 high_product(u64 a, u64 b) { return __umul64hi(a, b); }

} // namespace hk
