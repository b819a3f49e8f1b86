// Each kernel runs as 3 blocks of 128 threads. With WRONG=0 none has a hazard. With WRONG=1 those
// that have a line marked `// <name>` do, on that line. `// <name>: other` marks the other side.
#pragma once

// `in` counts up from 1, and `fresh` has never been written. All three have 1024 elements.
#define KERNEL(name) __global__ void name(int *out, const int *in, int *fresh)

constexpr int THREADS = 128;
constexpr unsigned ALL = 0xFFFFFFFF;
#define T int(threadIdx.x)
#define LANE (T % 32)
#define WARP (T / 32)
#define OUT out[blockIdx.x * THREADS + T]

// Does nothing, but keeps the compiler from moving or dropping accesses.
#define KEEP asm volatile("" ::: "memory")
#if WRONG
#define CURE(...) KEEP
#else
#define CURE(...) __VA_ARGS__
#endif

__device__ inline unsigned shared_address(const void *p) { return __cvta_generic_to_shared(p); }

#define COPY_ASYNC(to, from)                                                                       \
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)), "l"(from)   \
                 : "memory")
#define WAIT_FOR_COPIES asm volatile("cp.async.wait_all;" ::: "memory")
#define BARRIER(what) asm volatile("bar." what ";" ::: "memory")

#define LOAD_TILE(result, row)                                                                     \
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"                            \
                 : "=r"(result)                                                                    \
                 : "r"(shared_address(row))                                                        \
                 : "memory")
