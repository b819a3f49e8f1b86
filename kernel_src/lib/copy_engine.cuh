// The copy engine of sm_90 (TMA), and the barriers in shared memory that it reports to.
#pragma once

#include "lib/types.cuh"

namespace hk {

// An hk_tensor_map. As a kernel's parameter it must be a __grid_constant__.
struct alignas(64) TensorMap {
    u64 words[16];
};

// A phase ends when all its arrivals, and all the bytes that they announced, have come.
struct Barrier {
    u32 address;

    __device__ void start(u32 arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals)
                     : "memory");
    }

    __device__ void arrive() const {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
    }

    __device__ void arrive_announcing(u32 bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address),
                     "r"(bytes)
                     : "memory");
    }

    // Once this thread's cp.async copies are done.
    __device__ void arrive_after_copies() const {
        asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address)
                     : "memory");
    }

    // For the end of a phase with that parity. The phase before the first counts as odd.
    __device__ void await(u32 parity) const {
        asm volatile("{\n.reg .pred is_over;\nagain:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 is_over, [%0], %1;\n"
                     "@!is_over bra again;\n}" ::"r"(address),
                     "r"(parity)
                     : "memory");
    }
};

// The shared memory that a copy fills, and the barrier that counts its bytes.
struct Delivery {
    u32 address;
    Barrier barrier;

    __device__ Delivery operator+(u32 bytes) const { return {address + bytes, barrier}; }
};

// `from` and `bytes` are multiples of 16.
__device__ inline void copy_bytes(Delivery to, const void *from, u32 bytes) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%2], %3, [%1];" ::"r"(to.address),
                 "r"(to.barrier.address), "l"(__cvta_generic_to_global(from)), "r"(bytes)
                 : "memory");
}

// These copy the map's tile that starts at a place, whose fastest axis comes first. What lies past
// an edge arrives as zeros.
__device__ inline void copy_tile(Delivery to, const TensorMap &map, u32 x, u32 y) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%2, {%3, %4}], [%1];" ::"r"(to.address),
                 "r"(to.barrier.address), "l"(&map), "r"(x), "r"(y)
                 : "memory");
}

__device__ inline void copy_tile(Delivery to, const TensorMap &map, u32 x, u32 y, u32 z, u32 w) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%2, {%3, %4, %5, %6}], [%1];" ::"r"(to.address),
                 "r"(to.barrier.address), "l"(&map), "r"(x), "r"(y), "r"(z), "r"(w)
                 : "memory");
}

} // namespace hk
