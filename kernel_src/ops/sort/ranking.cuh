// A stable counting sort by one digit, in which each warp has a stretch of the keys and a counter
// for each digit.
#pragma once

#include "lib/block.cuh"
#include "ops/sort/layout.cuh"

namespace hk {

// The lanes that agree with this one on a bit. From C++, the compiler makes twice as many
// instructions. Logic is the busiest pipe, so a multiplication inverts the votes, by a -1 that the
// assembler cannot see.
__device__ inline u32 lanes_agreeing(u32 digits, u32 bit) {
    u32 lanes;
    asm volatile("{ .reg .pred is_set;\n"
                 "  and.b32 %0, %1, %2;\n"
                 "  setp.ne.u32 is_set, %0, 0;\n"
                 "  vote.sync.ballot.b32 %0, is_set, 0xFFFFFFFF;\n"
                 "  @!is_set mad.lo.s32 %0, %0, %3, %3; }"
                 : "=&r"(lanes)
                 : "r"(digits), "r"(bit), "r"(-blockDim.z));
    return lanes;
}

__device__ inline u32 and_of(u32 a, u32 b, u32 c) {
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

// The lanes whose byte `byte` of `digits` equals this lane's. A vote for each bit takes the same
// time on any data, whereas match.any slows with each distinct value.
__device__ inline u32 lanes_alike(u32 digits, int byte) {
    // ptxas unpacks the bits that it can see into predicates all at once, and fails where that
    // takes all seven. So two of the masks are hidden from it.
    u32 alike = all_lanes;
#pragma unroll
    for (int bit = 0; bit < 8; bit += 2) {
        const u32 mask = (bit < 6 ? 1u : blockDim.z) << (8 * byte + bit);
        alike = and_of(alike, lanes_agreeing(digits, mask), lanes_agreeing(digits, 2 * mask));
    }
    return alike;
}

// Gives the lanes that are `alike` consecutive places from their counter, and advances it.
__device__ inline u32 take_place(u32 *counter, u32 alike) {
    const u32 lane = threadIdx.x % 32;
    const u32 end = *counter + __popc(alike & ((2u << lane) - 1));
    __syncwarp();
    if (!(alike & ~1u << lane)) *counter = end;
    __syncwarp();
    return end - 1;
}

} // namespace hk
