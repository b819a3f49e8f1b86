// A thread's share of each operand: `Packs` packs of `Lanes` neighbouring elements, in registers.
// A Place tells where a pack's lanes are, as offsets for each slot of the walk.
#pragma once

#include "lib/walk.cuh"

namespace hk {

enum class Access {
    vector,   // one aligned access for the whole pack
    repeated, // all lanes are one element
    by_lane,
    staged // through shared memory, by tiles.cuh
};

// clang-format off
template <int Size> struct word;
template <> struct word<1> { using type = u8; };
template <> struct word<2> { using type = u16; };
template <> struct word<4> { using type = u32; };
template <> struct word<8> { using type = uint2; };
template <> struct word<16> { using type = uint4; };
// clang-format on

template <class T, int Lanes> union Pack {
    using Word = typename word<sizeof(T) * Lanes>::type;
    Word whole;
    T lanes[Lanes];
};

template <class T, int Slot, Access How, bool Reads, bool Writes, class Pointer, int Lanes,
          int Packs>
struct Elements {
    using Element = T;
    using Word = typename Pack<T, Lanes>::Word;
    static constexpr int slot = Slot;
    static constexpr bool is_staged = How == Access::staged;

    Pointer base;
    Pack<T, Lanes> packs[Packs];

    __device__ Elements(Pointer given) : base(given) {}
    __device__ T &value(int pack, int lane) {
        return packs[pack].lanes[How == Access::repeated ? 0 : lane];
    }

    template <class Place> __device__ void load(int pack, const Place &place) {
        if constexpr (Reads && How == Access::vector) {
            packs[pack].whole = at<Word>(base, place.offset(Slot, 0));
        } else if constexpr (Reads && !is_staged) {
#pragma unroll
            for (int lane = 0; lane < (How == Access::repeated ? 1 : Lanes); lane++)
                packs[pack].lanes[lane] = at<T>(base, place.offset(Slot, lane));
        }
    }

    // Several lanes come only with outputs that take vectors.
    template <class Place> __device__ void store(int pack, const Place &place) {
        if constexpr (Writes) at<Word>(base, place.offset(Slot, 0)) = packs[pack].whole;
    }
};

// The element's index in C order, which the walk counts as it does an offset.
template <int Slot, int Lanes, int Packs> struct FlatIndex {
    static constexpr bool is_staged = false;
    i64 indices[Packs][Lanes];

    __device__ i64 &value(int pack, int lane) { return indices[pack][lane]; }
    template <class Place> __device__ void store(int, const Place &) {}
    template <class Place> __device__ void load(int pack, const Place &place) {
#pragma unroll
        for (int lane = 0; lane < Lanes; lane++) indices[pack][lane] = place.offset(Slot, lane);
    }
};

// The same for all elements: the scalars, or a raw pointer.
template <class T> struct Uniform {
    static constexpr bool is_staged = false;
    T given;

    __device__ T &value(int, int) { return given; }
    template <class Place> __device__ void load(int, const Place &) {}
    template <class Place> __device__ void store(int, const Place &) {}
};

} // namespace hk
