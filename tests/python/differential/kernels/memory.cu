// State spaces, generic addresses, asynchronous copies and contended atomics.
#include "corpus.cuh"

template <class T> __device__ void put_element(Table &t, const void *bytes, u32 index) {
    t.put(static_cast<const T *>(bytes)[index]);
}

// Reads 64 bytes in each width, with and without sign.
__device__ __forceinline__ void put_all_widths(Table &t, const void *bytes) {
    u32 pick = t.word(0);
    put_element<signed char>(t, bytes, pick % 64);
    put_element<unsigned char>(t, bytes, pick / 3 % 64);
    put_element<short>(t, bytes, pick % 32);
    put_element<u16>(t, bytes, pick / 3 % 32);
    put_element<int>(t, bytes, pick % 16);
    put_element<u64>(t, bytes, pick % 8);
    char4 chars = static_cast<const char4 *>(bytes)[pick % 16];
    t.put(chars.x + 3 * chars.y + 5 * chars.z + 7 * chars.w);
    short2 shorts = static_cast<const short2 *>(bytes)[pick % 16];
    t.put(shorts.x - shorts.y);
    uint4 words = static_cast<const uint4 *>(bytes)[pick % 4];
    t.put(words.x + 3 * words.y + 5 * words.z + 7 * words.w);
    ulonglong2 longs = static_cast<const ulonglong2 *>(bytes)[pick % 4];
    t.put(longs.x - longs.y);
}

__constant__ __align__(16) u64 constants[8] = {0x8091a2b3c4d5e6f7, 1, ~0ull, 0x7f80ff0001fe8081, 5};

CASE(global_loads) { put_all_widths(t, t.in + 8 * t.lane); }
CASE(constant_loads) { put_all_widths(t, constants); }

CASE(shared_loads) {
    __shared__ __align__(16) u64 words[BLOCK];
    words[t.tid] = t.wide(1);
    __syncthreads();
    put_all_widths(t, words + 8 * (t.word(2) % 16));
}

CASE(local_loads_and_stores) {
    __align__(16) unsigned char bytes[64];
    for (u32 i = 0; i < 64; i++) bytes[i] = t.wide(i % 8) >> i / 8 * 8;
    u64 patch = t.wide(1);
    memcpy(bytes + t.word(2) % 57, &patch, sizeof patch);
    asm volatile("" ::: "memory");
    put_all_widths(t, bytes);
}

CASE(cache_hints) {
    const u64 *source = t.in + cell(0);
    t.put(__ldg(source) + 3 * __ldcg(source) + 5 * __ldca(source) + 7 * __ldcs(source));
    t.put(__ldlu(source) ^ __ldcv(source + 1) ^ *(const volatile u32 *)source);
    __stcg(t.out + cell(t.row++), t.wide(1));
    __stwt((uchar4 *)(t.out + cell(t.row++)), make_uchar4(t.tid, 2, t.word(2), 4));
    __stcs((u16 *)(t.out + cell(t.row++)) + t.lane % 4, (u16)t.word(3));
    u32 value;
    asm volatile("prefetch.global.L2 [%1]; ld.acquire.gpu.u32 %0, [%1+4]; fence.acq_rel.gpu;"
                 : "=r"(value)
                 : "l"(source));
    asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(t.out + cell(t.row++)), "r"(value));
}

struct Entry {
    char letter;
    const u64 *number;
    double weight;
};

__device__ u64 primes[4] = {2, 3, 5, 7};
__device__ int zeros[BLOCK];
__device__ const char *greeting = "initialised";
__device__ Entry entries[2] = {{'a', &primes[2], -0.5}, {-3, &constants[3], 1e300}};

CASE(initialised_variables) {
    const Entry &entry = entries[t.word(0) % 2];
    t.put(entry.letter == 'a');
    t.put(*entry.number);
    t.put_real(entry.weight);
    t.put(greeting[t.word(1) % 12]);
    t.put(zeros[t.tid]);
}

__device__ __noinline__ u64 exchange(u64 *place, u64 value) {
    u64 old = *place;
    *place = value;
    return old;
}

__device__ __noinline__ u32 space_of(const void *place) {
    return __isGlobal(place) + 2 * __isShared(place) + 4 * __isLocal(place);
}

// Neighbouring lanes reach different state spaces with one instruction.
CASE(generic_addresses) {
    u64 local[2] = {t.wide(0), t.wide(1)};
    shared_words[t.tid] = t.wide(2);
    t.put(t.wide(3));
    u64 *places[] = {&local[t.lane % 2], &shared_words[t.tid], &t.out[cell(0)]};
    u64 *place = places[t.word(4) % 3];
    t.put(exchange(place, t.wide(5)));
    t.put(space_of(place));
    t.put(local[0] + 3 * local[1] + 5 * shared_words[t.tid]);
    t.put(__cvta_shared_to_generic(__cvta_generic_to_shared(places[1])) == places[1]);
}

CASE(dynamic_shared_memory) {
    extern __shared__ u32 dynamic[];
    constexpr u32 COUNT = 60 * 1024 / sizeof(u32);
    shared_words[t.tid] = t.wide(0);
    for (u32 i = t.tid; i < COUNT; i += BLOCK) dynamic[i] = t.word(1) + i;
    __syncthreads();
    t.put(dynamic[t.word(2) % COUNT]);
    t.put(dynamic[COUNT - 1 - t.tid]);
    t.put(shared_words[BLOCK - 1 - t.tid]);
}

CASE(heap) {
    u32 count = t.word(0) % 9 + 1;
    volatile u64 *items = (u64 *)malloc(count * sizeof(u64));
    for (u32 i = 0; i < count; i++) items[i] = t.wide(1) * i;
    t.put(items[t.word(2) % count]);
    t.put((u64)items % 16);
    free((void *)items);
}

// Only what does not depend on the order of arrival is kept.
CASE(contended_atomics) {
    __shared__ u32 counts[8], least, tickets;
    __shared__ float total;
    if (t.tid < 8) counts[t.tid] = 0;
    if (t.tid == 0) least = ~0u, tickets = 0, total = 0;
    __syncthreads();
    atomicAdd(&counts[t.word(0) % 8], t.word(1));
    atomicMin(&least, t.word(2));
    atomicAdd(&total, (float)(t.word(3) % 100));
    u32 ticket = atomicInc(&tickets, 1000);
    shared_words[ticket] = ticket;
    __syncthreads();
    t.put(counts[t.tid % 8]);
    t.put(least);
    t.put_real(total);
    t.put(shared_words[t.tid]);
    // The whole grid meets in the first entries of the next row.
    u64 *row = t.out + cell(t.row) - cell(0);
    atomicAdd(row + t.word(4) % 4, t.wide(5));
    atomicMax(row + 4, t.wide(6));
    for (u64 seen = 0, old; (old = atomicCAS(row + 5, seen, seen + t.word(7))) != seen;) seen = old;
}

// Lanes of one warp wait for each other, which needs independent thread scheduling.
CASE(spin_lock) {
    __shared__ u32 lock;
    __shared__ volatile u32 total;
    if (t.tid == 0) lock = 0, total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) {
    }
    __threadfence_block();
    total = total + t.word(0);
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    t.put(total);
}

#if __CUDA_ARCH__ >= 800
template <int SIZE> __device__ void copy_async(void *target, const void *source, u32 filled) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(
                     (u32)__cvta_generic_to_shared(target)),
                 "l"(source), "n"(SIZE), "r"(filled)
                 : "memory");
}

CASE(cp_async) {
    __shared__ ulonglong2 stages[4][BLOCK];
    for (auto &stage : stages) stage[t.tid] = make_ulonglong2(~0ull, ~0ull);
    const u64 *source = t.in + 2 * (t.word(0) % 512);
    copy_async<4>(&stages[0][t.tid], source, t.word(1) % 5);
    asm volatile("cp.async.commit_group;");
    copy_async<8>(&stages[1][t.tid], source, t.word(2) % 9);
    copy_async<16>(&stages[2][t.tid], source, t.word(3) % 17);
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
    t.put(stages[0][t.tid].x);
    u32 last = __cvta_generic_to_shared(&stages[3][t.tid]);
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(last), "l"(source));
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    for (auto &stage : stages) {
        t.put(stage[BLOCK - 1 - t.tid].x);
        t.put(stage[BLOCK - 1 - t.tid].y);
    }
}
#endif
