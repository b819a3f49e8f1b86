// Runs a body once for each element of some arrays. A thread takes a few packs of neighbouring
// elements, and issues all its loads before it computes. host/sweep/source.c writes that out as
// straight-line code, which compiles in two thirds of the time that templates and loops take.
#include "lib/walk.cuh"

namespace hk {

// clang-format off
template <int Size> struct word;
template <> struct word<1> { using type = u8; };
template <> struct word<2> { using type = u16; };
template <> struct word<4> { using type = u32; };
template <> struct word<8> { using type = uint2; };
template <> struct word<16> { using type = uint4; };
// clang-format on

// `whole` moves all the lanes in one access.
template <class T, int Lanes> union Pack {
    typename word<sizeof(T) * Lanes>::type whole;
    T lanes[Lanes];
};

} // namespace hk

#include "generated.cuh"
