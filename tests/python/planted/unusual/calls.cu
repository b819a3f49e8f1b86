// Correct kernels that make calls, launched as those of pointers.cu are.
#include <cassert>
#include <cstdio>

#define KERNEL(name) __global__ void name(const int *x, int *out, int n)
#define T int(threadIdx.x)

__device__ __noinline__ int sum_back(const int *end, int count) {
    int sum = 0;
    while (count--) sum += *--end;
    return sum;
}

// One array's end is the next one's start.
KERNEL(passed_ends) {
    __shared__ int a[64], b[64];
    int c[8], d[8];
    a[T] = x[T], b[T] = -T;
    for (int i = 0; i < 8; i++) c[i] = x[i], d[i] = i * n;
    __syncthreads();
    out[T] = sum_back(x + n, T) + sum_back(a + 64, T) + sum_back(b + 64, T) +
             sum_back(c + 8, T % 9) + sum_back(d + 8, T % 9);
}

__device__ __noinline__ int pick(const int *values, int place) { return values[place]; }

struct Frame {
    const Frame *caller;
    int values[3];
};

__device__ int descend(const Frame *caller, int depth) {
    Frame frame{caller, {depth, 2 * depth, 3 * depth}};
    if (depth > 0) return descend(&frame, depth - 1) * 3 + frame.values[depth % 3];
    int sum = 0;
    for (const Frame *f = &frame; f; f = f->caller) sum += f->values[sum % 3];
    return sum;
}

KERNEL(recursion) { out[T] = descend(nullptr, x[T] % 4); }

struct Reader {
    __device__ virtual int read(int i) const = 0;
    __device__ virtual ~Reader() {}
};
struct Forward : Reader {
    const int *first;
    __device__ Forward(const int *first) : first(first) {}
    __device__ int read(int i) const override { return first[i]; }
};
struct Backward : Reader {
    const int *end;
    __device__ Backward(const int *end) : end(end) {}
    __device__ int read(int i) const override { return end[-1 - i]; }
};

KERNEL(virtual_calls) {
    Forward on_stack(x);
    Reader *on_heap = T % 2 ? static_cast<Reader *>(new Forward(x)) : new Backward(x + n);
    const Reader *readers[] = {&on_stack, on_heap};
    out[T] = readers[T / 2 % 2]->read(T);
    delete on_heap;
}

__device__ int (*const pickers[])(const int *, int) = {pick, sum_back};

KERNEL(function_pointers) { out[T] = pickers[T % 2](x + 8, T % 8); }

struct Table {
    int cells[12];
};

__device__ __noinline__ Table rotate(Table table, int by) {
    Table rotated;
    for (int i = 0; i < 12; i++) rotated.cells[(i + by) % 12] = table.cells[(i + 2 * by) % 12];
    return rotated;
}

KERNEL(structs_by_value) {
    Table table;
    memcpy(&table, x, sizeof table);
    out[T] = rotate(table, T).cells[T % 12];
}

__device__ __noinline__ int *slot(int *first, int *second, int i) {
    return (i % 2 ? first : second) + i;
}

KERNEL(returned_pointer) {
    __shared__ int tile[64];
    tile[T] = 0;
    *slot(out, tile, T) = x[T];
    out[T] += tile[T];
}

__device__ __noinline__ int block_sum(int value) {
    __shared__ int total;
    if (T == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, value);
    __syncthreads();
    return total;
}

KERNEL(barrier_in_a_function) { out[T] = block_sum(x[T]); }

KERNEL(printing) {
    char word[4] = {'o', char('k' + T), 0, 0};
    if (T == 0) printf("%s %s %d %f\n", "it is", word, x[0], 0.5);
    assert(x[T] > 0);
    out[T] = x[T];
}

KERNEL(heap_between_threads) {
    __shared__ int *block;
    if (T == 0) block = static_cast<int *>(malloc(n * sizeof(int)));
    __syncthreads();
    block[T] = x[T];
    __syncthreads();
    out[T] = block[63 - T];
    __syncthreads();
    if (T == 63) free(block);
}

KERNEL(heap_reused) {
    for (int size = 1; size < n / 4; size++) {
        volatile int *block = new int[size];
        block[size - 1] = x[T];
        out[T] += block[size - 1];
        delete[] block;
    }
}

// Large arguments take the paths that use local tables.
KERNEL(math_tables) {
    double sine, cosine;
    sincos(1e200 * x[T], &sine, &cosine);
    out[T] = 1000 * (sine + cosine + sinf(1e20f * x[T]));
}

KERNEL(jump_table) {
    switch (x[T] % 8) {
    case 0: out[T] = x[1]; break;
    case 1: out[T] = "digits"[T % 6]; break;
    case 2: return;
    case 3: atomicAdd(out + T, 4); break;
    case 4: out[T] = x[T] * n; // fall through
    case 5: out[T] += 2; break;
    default: out[T] = -1;
    }
}

KERNEL(spin_lock) {
    __shared__ int lock, total;
    if (T == 0) lock = 0, total = 0;
    __syncthreads();
    for (bool done = false; !done;) {
        if (atomicCAS(&lock, 0, 1) != 0) continue;
        __threadfence_block();
        *(volatile int *)&total += x[T];
        __threadfence_block();
        atomicExch(&lock, 0);
        done = true;
    }
    __syncthreads();
    out[T] = total;
}

KERNEL(warp_synchronous) {
    __shared__ int partial[64];
    partial[T] = x[T];
    __syncthreads();
    if (T >= 32) return;
    for (int half = 32; half > 0; half /= 2) {
        if (T < half) partial[T] += partial[T + half];
        __syncwarp();
    }
    out[T] = partial[0];
}
