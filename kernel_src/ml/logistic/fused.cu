// The loss and the gradient in one pass over the rows.
//
// A team of threads spans a row. Each thread owns CHUNKS 16-byte chunks of it, and keeps their
// coefficients and their gradient in registers. A team takes ROWS rows of each tile. A thread
// copies its own chunks of them to shared memory, one tile ahead, and no other thread reads them.
//
// A team is made of rings of LANES lanes. A ring passes the running scores of LANES rows from lane
// to lane, so summing over its features costs one shuffle for each output and no addition. The
// rings' sums meet in shared memory, where a thread for each row turns them into residuals.
//
// Macros: REAL, an hk_dtype; OUTPUTS, CHUNKS, LANES, ROWS; WARPS, the most in a block; ALIGNED, 1
// if every row starts at a multiple of 16 bytes.
#include "lib/block.cuh"
#include "lib/slab_copy.cuh"
#include "ml/logistic/loss.cuh"

using namespace hk;
using Real = type_of<REAL>;

constexpr u32 width = 16 / sizeof(Real), turns = ROWS / LANES;
constexpr u32 padded_outputs = OUTPUTS <= 2 ? OUTPUTS : (OUTPUTS + width - 1) / width * width;

using Chunk = Vector<Real, width>;
using Residuals = Vector<Real, padded_outputs>;
using Owned = Real[OUTPUTS][CHUNKS][width];

// Copies `Bytes` bytes to shared memory, in the background where the GPU can.
template <int Bytes> __device__ void start_copy(Real *to, const Real *from) {
#if __CUDA_ARCH__ >= 800
    const u32 target = __cvta_generic_to_shared(to);
    const u64 source = __cvta_generic_to_global(from);
    if constexpr (Bytes == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(source)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target), "l"(source),
                     "n"(Bytes)
                     : "memory");
#else
    using Piece = Vector<Real, Bytes / sizeof(Real)>;
    *reinterpret_cast<Piece *>(to) = *reinterpret_cast<const Piece *>(from);
#endif
}

// A thread's place in its block. Those after the last team repeat its work, and store nothing.
struct Member {
    const logistic_tiling tiling;
    const u32 team_size = tiling.rings * LANES, tile_rows = tiling.teams * ROWS;
    const u32 team = min(threadIdx.x / team_size, tiling.teams - 1);
    const u32 rank = threadIdx.x % team_size, lane = threadIdx.x % LANES;
    const bool is_spare = threadIdx.x >= tiling.teams * team_size;

    // The place in the tile of the team's row.
    __device__ u32 place(u32 row) const {
        return (row / LANES * tiling.teams + team) * LANES + row % LANES;
    }

    __device__ u32 first_feature(u32 chunk) const { return (chunk * team_size + rank) * width; }

    // In a stage. Neighbouring lanes are in different banks, whichever rows they read.
    __device__ u32 slot(u32 row, u32 chunk) const {
        return (threadIdx.x / 32 * ROWS * CHUNKS + row * CHUNKS + chunk) * 32 + threadIdx.x % 32;
    }

    // Past the last row or feature it copies that again. Its weight or coefficient is 0.
    __device__ void fetch(const Real *__restrict__ data, u32 first_row, Chunk *stage) const {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            const Real *from =
                data + u64(min(first_row + place(row), tiling.rows - 1)) * tiling.features;
#pragma unroll
            for (u32 chunk = 0; chunk < CHUNKS; chunk++) {
                Real *to = stage[slot(row, chunk)].at;
                if constexpr (ALIGNED) {
                    start_copy<16>(to, from + min(first_feature(chunk), tiling.features - width));
                } else {
#pragma unroll
                    for (u32 i = 0; i < width; i++)
                        start_copy<sizeof(Real)>(
                            to + i, from + min(first_feature(chunk) + i, tiling.features - 1));
                }
            }
        }
    }

    __device__ void load(const double *parameters, Owned &coefficients) const {
#pragma unroll
        for (u32 k = 0; k < OUTPUTS; k++)
#pragma unroll
            for (u32 chunk = 0; chunk < CHUNKS; chunk++)
#pragma unroll
                for (u32 i = 0; i < width; i++) {
                    const u32 feature = first_feature(chunk) + i;
                    coefficients[k][chunk][i] =
                        feature < tiling.features ? parameters[k * (tiling.features + 1) + feature]
                                                  : 0;
                }
    }

    // Leaves each ring's part of the scores, as rings x outputs x rows.
    __device__ void score(const Chunk *stage, const Owned &coefficients, Real *scores) const {
#pragma unroll
        for (u32 turn = 0; turn < turns; turn++) {
            Real sums[OUTPUTS] = {};
#pragma unroll
            for (u32 step = 0; step < LANES; step++) {
                const u32 row = turn * LANES + (lane + step + 1) % LANES;
#pragma unroll
                for (u32 k = 0; step > 0 && k < OUTPUTS; k++)
                    sums[k] = __shfl_sync(all_lanes, sums[k], lane + 1, LANES);
#pragma unroll
                for (u32 chunk = 0; chunk < CHUNKS; chunk++) {
                    const Chunk values = stage[slot(row, chunk)];
#pragma unroll
                    for (u32 k = 0; k < OUTPUTS; k++)
#pragma unroll
                        for (u32 i = 0; i < width; i++)
                            sums[k] = fma(values.at[i], coefficients[k][chunk][i], sums[k]);
                }
            }
            Real *to = scores + rank / LANES * tiling.ring_stride + place(turn * LANES + lane);
#pragma unroll
            for (u32 k = 0; k < OUTPUTS; k++)
                if (!is_spare) to[k * tile_rows] = sums[k];
        }
    }

    // Into the first ring's part.
    __device__ void join_rings(Real *scores) const {
        for (u32 item = threadIdx.x; item < OUTPUTS * tile_rows; item += blockDim.x) {
            Real sum = scores[item];
#pragma unroll 8
            for (u32 ring = 1; ring < tiling.rings; ring++)
                sum += scores[ring * tiling.ring_stride + item];
            scores[item] = sum;
        }
    }

    __device__ void accumulate(const Chunk *stage, const Residuals *residuals,
                               Owned &gradient) const {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            const Residuals of_row = residuals[place(row)];
#pragma unroll
            for (u32 chunk = 0; chunk < CHUNKS; chunk++) {
                const Chunk values = stage[slot(row, chunk)];
#pragma unroll
                for (u32 k = 0; k < OUTPUTS; k++)
#pragma unroll
                    for (u32 i = 0; i < width; i++)
                        gradient[k][chunk][i] =
                            fma(values.at[i], of_row.at[k], gradient[k][chunk][i]);
            }
        }
    }

    // Adds up the teams, as many outputs at a time as a stage holds.
    __device__ void store(const Owned &gradient, Chunk *stage, Real *to) const {
        const u32 pitch = CHUNKS * team_size * width;
#pragma unroll
        for (u32 first = 0; first < OUTPUTS; first += ROWS) {
            const u32 count = min(ROWS, OUTPUTS - first);
            __syncthreads();
#pragma unroll
            for (u32 k = first; k < first + ROWS && k < OUTPUTS; k++)
#pragma unroll
                for (u32 chunk = 0; chunk < CHUNKS; chunk++)
                    if (!is_spare)
                        stage[((team * ROWS + k - first) * pitch + first_feature(chunk)) / width] =
                            as_chunk(gradient[k][chunk]);
            __syncthreads();
#pragma unroll 1
            for (u32 item = threadIdx.x; item < count * tiling.features; item += blockDim.x) {
                const Real *from = reinterpret_cast<const Real *>(stage) +
                                   item / tiling.features * pitch + item % tiling.features;
                Real sum = 0;
#pragma unroll 4
                for (u32 other = 0; other < tiling.teams; other++)
                    sum += from[other * ROWS * pitch];
                to[first * tiling.features + item] = sum;
            }
        }
    }

    static __device__ Chunk as_chunk(const Real (&values)[width]) {
        Chunk chunk;
#pragma unroll
        for (u32 i = 0; i < width; i++) chunk.at[i] = values[i];
        return chunk;
    }
};

// Turns a row's scores into its residuals, and returns its loss.
__device__ Real row_loss(Residuals &row, int label, Real weight) {
    if constexpr (OUTPUTS == 1) {
        return binary_loss(row.at[0], label, weight);
    } else {
        Softmax<Real> softmax = {row.at[0], row.at[0], 0, 0};
#pragma unroll
        for (int k = 1; k < OUTPUTS; k++) {
            softmax.top = fmax(softmax.top, row.at[k]);
            if (k == label) softmax.own_score = row.at[k];
        }
#pragma unroll
        for (int k = 0; k < OUTPUTS; k++) {
            row.at[k] = exp(row.at[k] - softmax.top);
            if (k != label) softmax.other_terms += row.at[k];
        }
        softmax.own_term = exp(softmax.own_score - softmax.top);
        const Real factor = weight / softmax.total();
#pragma unroll
        for (int k = 0; k < OUTPUTS; k++)
            row.at[k] = factor * softmax.residual(row.at[k], k == label);
        return weight * softmax.loss();
    }
}

// Each block leaves outputs x features slopes, `outputs` offsets and a loss. `weights` may be null.
__global__ void __launch_bounds__(32 * WARPS)
    logistic_fused(logistic_tiling tiling, const Real *__restrict__ data,
                   const int *__restrict__ labels, const Real *__restrict__ weights,
                   const double *parameters, Real *slopes, Real *offsets, double *losses) {
    extern __shared__ Chunk stages[];
    __shared__ Residuals intercepts;
    const Member member = {tiling};
    const u32 stage_size = blockDim.x * ROWS * CHUNKS, stride = gridDim.x * member.tile_rows;
    Residuals *residuals = reinterpret_cast<Residuals *>(stages + tiling.stages * stage_size);
    Real *scores = reinterpret_cast<Real *>(residuals + member.tile_rows);
    // These threads each sum residuals of one output, for the intercept.
    const u32 summers = blockDim.x / padded_outputs * padded_outputs;

    u32 first_row = blockIdx.x * member.tile_rows;
    if (tiling.stages > 1) member.fetch(data, first_row, stages);
    close_copy_group();
    if (threadIdx.x < OUTPUTS)
        intercepts.at[threadIdx.x] = parameters[(threadIdx.x + 1) * (tiling.features + 1) - 1];
    Owned coefficients, gradient = {};
    member.load(parameters, coefficients);
    Real offset = 0;
    double loss = 0;

    for (u32 current = 0; first_row < tiling.rows; first_row += stride) {
        const Chunk *stage = stages + current;
        const u32 ahead = first_row + (tiling.stages - 1) * stride;
        current = (tiling.stages - 1) * stage_size - current;
        if (ahead < tiling.rows) member.fetch(data, ahead, stages + current);
        close_copy_group();

        int label[turns];
        Real weight[turns];
#pragma unroll
        for (u32 turn = 0; turn < turns; turn++) {
            const u32 place = turn * blockDim.x + threadIdx.x, row = first_row + place;
            const bool is_real = place < member.tile_rows && row < tiling.rows;
            label[turn] = is_real ? labels[row] : 0;
            weight[turn] = is_real && weights ? weights[row] : is_real;
        }

        tiling.stages > 1 ? await_copy_groups<1>() : await_copy_groups<0>();
        member.score(stage, coefficients, scores);
        __syncthreads();
        if (tiling.rings > 1) {
            member.join_rings(scores);
            __syncthreads();
        }
#pragma unroll
        for (u32 turn = 0; turn < turns; turn++) {
            const u32 place = turn * blockDim.x + threadIdx.x;
            if (place >= member.tile_rows) continue;
            Residuals row = {};
#pragma unroll
            for (u32 k = 0; k < OUTPUTS; k++)
                row.at[k] = scores[k * member.tile_rows + place] + intercepts.at[k];
            loss += row_loss(row, label[turn], weight[turn]);
            residuals[place] = row;
        }
        __syncthreads();
        member.accumulate(stage, residuals, gradient);
        if (threadIdx.x < summers)
#pragma unroll 1
            for (u32 item = threadIdx.x; item < member.tile_rows * padded_outputs; item += summers)
                offset += reinterpret_cast<const Real *>(residuals)[item];
    }

    member.store(gradient, stages, slopes + u64(blockIdx.x) * OUTPUTS * tiling.features);
    loss = block_sum(loss);
    if (threadIdx.x == 0) losses[blockIdx.x] = loss;
    Real *of_thread = reinterpret_cast<Real *>(stages);
    of_thread[threadIdx.x] = offset;
    __syncthreads();
    if (threadIdx.x >= OUTPUTS) return;
    for (u32 other = threadIdx.x + padded_outputs; other < summers; other += padded_outputs)
        offset += of_thread[other];
    offsets[blockIdx.x * OUTPUTS + threadIdx.x] = offset;
}
