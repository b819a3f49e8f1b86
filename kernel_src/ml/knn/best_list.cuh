// A query's best rows so far, for any k: a sorted list in global memory, into which a block merges
// batches from shared memory. All threads of the block make each call together.
#pragma once

#include "lib/bitonic.cuh"
#include "lib/rows.cuh"

namespace hk {

struct Neighbour {
    double key;
    u32 row;

    static __device__ Neighbour none() { return {infinity(), 0xFFFFFFFF}; }

    __device__ bool operator<(const Neighbour &other) const {
        return key < other.key || (key == other.key && row < other.row);
    }
};

struct Neighbours {
    double *keys;
    u32 *rows;

    __device__ Neighbour operator[](u32 i) const { return {keys[i], rows[i]}; }

    __device__ void set(u32 i, Neighbour neighbour) const {
        keys[i] = neighbour.key;
        rows[i] = neighbour.row;
    }

    // How many of the first `count`, which are sorted, come before `neighbour`.
    __device__ u32 count_before(u32 count, Neighbour neighbour) const {
        u32 low = 0;
        while (low < count) {
            const u32 middle = low + (count - low) / 2;
            if ((*this)[middle] < neighbour)
                low = middle + 1;
            else
                count = middle;
        }
        return low;
    }

    __device__ void sort(u32 count) const {
        bitonic_sort(count, [this](u32 low, u32 high) {
            const Neighbour first = (*this)[low], second = (*this)[high];
            if (second < first) {
                set(low, second);
                set(high, first);
            }
        });
    }
};

struct BestList {
    Neighbours best;
    u32 k;
    u32 found;

    // What a row has to beat.
    __device__ Neighbour bar() const { return found == k ? best[k - 1] : Neighbour::none(); }

    // Merges in the first `count` of the sorted `batch`. `places` is scratch for as many.
    __device__ void merge(Neighbours batch, u32 count, u32 *places) {
        count = min(count, k);
        for (u32 i = threadIdx.x; i < count; i += blockDim.x)
            places[i] = i + best.count_before(found, batch[i]);
        __syncthreads();

        // Entries only move up, so going from the top down overwrites none that is still needed.
        const u32 first_moved = places[0];
        for (u32 top = found; top > first_moved; top -= min(top, blockDim.x)) {
            const bool moves = threadIdx.x < top - first_moved;
            const u32 from = top - 1 - threadIdx.x;
            const Neighbour entry = moves ? best[from] : Neighbour::none();
            const u32 to = moves ? from + batch.count_before(count, entry) : k;
            __syncthreads();
            if (to < k) best.set(to, entry);
        }
        for (u32 i = threadIdx.x; i < count; i += blockDim.x)
            if (places[i] < k) best.set(places[i], batch[i]);
        found = min(k, found + count);
        __syncthreads();
    }
};

} // namespace hk
