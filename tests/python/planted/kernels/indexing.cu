// Wrong indices into the arrays that a kernel is given.
#include "common.cuh"

constexpr int SOFTMAX_ROWS = 8;

// A block takes eight rows, with a thread for each class. The last block is partly empty.
__global__ void softmax_loss(float *loss, const float *scores, const long long *labels, int rows,
                             int classes) {
    __shared__ long long wanted[SOFTMAX_ROWS];
    int row = blockIdx.x * SOFTMAX_ROWS + threadIdx.y;
    if (threadIdx.x == 0 && (BUG || row < rows))
        wanted[threadIdx.y] = labels[row]; // fault: softmax_loss
    __syncthreads();
    if (row >= rows || threadIdx.x != wanted[threadIdx.y]) return;
    float total = 0;
    for (int c = 0; c < classes; c++) total += expf(scores[row * classes + c]);
    loss[row] = logf(total) - scores[row * classes + threadIdx.x];
}

__global__ void inclusive_bound(int *squares, int n) {
    int i = thread_number();
    if (BUG ? i <= n : i < n) squares[i] = i * i; // fault: inclusive_bound
}

// The values are from 0 to 1, both included.
__global__ void top_bin(const float *values, unsigned *counts, int bins) {
    int bin = int(values[thread_number()] * bins);
    if (!BUG) bin = min(bin, bins - 1);
    atomicAdd(&counts[bin], 1); // fault: top_bin
}

__global__ void left_neighbor(const double *__restrict__ x, double *__restrict__ steps) {
    int i = thread_number();
    double left = BUG || i > 0 ? x[i - 1] : 0; // fault: left_neighbor
    steps[i] = x[i] - left;
}

__global__ void unsigned_wrap(const float *x, float *delayed, unsigned delay) {
    unsigned i = thread_number();
    unsigned from = BUG ? max(i - delay, 0u) : max(i, delay) - delay;
    delayed[i] = x[from]; // fault: unsigned_wrap
}

__global__ void index_overflow(const short *signal, int length, short *resampled, int n) {
    int i = thread_number();
    long long from = BUG ? i * length / n : (long long)i * length / n;
    if (i < n) resampled[i] = signal[from]; // fault: index_overflow
}

__global__ void wrong_pitch(const float *matrix, float *transposed, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int pitch = BUG ? width : height;
    transposed[x * pitch + y] = matrix[y * width + x]; // fault: wrong_pitch
}

__global__ void unguarded_depth(unsigned char *volume, int depth) {
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    int at = (z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    if (BUG || z < depth) volume[at] = z; // fault: unguarded_depth
}

__global__ void vector_tail(const float *x, float *sums, int n) {
    int i = thread_number();
    float sum = 0;
    if (BUG || 4 * i + 4 <= n) {
        float4 four = reinterpret_cast<const float4 *>(x)[i]; // fault: vector_tail
        sum = four.x + four.y + four.z + four.w;
    } else {
        for (int j = 4 * i; j < n; j++) sum += x[j];
    }
    sums[i] = sum;
}

__global__ void wrong_element_type(const void *indices, int *doubled) {
    int i = thread_number();
#if BUG
    doubled[i] = 2 * static_cast<const double *>(indices)[i]; // fault: wrong_element_type
#else
    doubled[i] = 2 * static_cast<const int *>(indices)[i];
#endif
}

__global__ void bytes_for_elements(float *x, size_t bytes) {
    size_t n = BUG ? bytes : bytes / sizeof(float);
#pragma unroll 1
    for (size_t i = thread_number(); i < n; i += gridDim.x * blockDim.x)
        x[i] = 1; // fault: bytes_for_elements
}

__global__ void long_memset(char *name, int length) {
    memset(name, '-', BUG ? length + 1 : length); // fault: long_memset
}

// Linear probing, in a table whose empty slots are zero.
__global__ void probe_without_wrap(unsigned long long *table, int slots, unsigned long long key) {
    int slot = key % slots;
    while (atomicCAS(&table[slot], 0, key) != 0) // fault: probe_without_wrap
        slot = BUG ? slot + 1 : (slot + 1) % slots;
}

// A checker that gives zero for a stray read must still end this loop.
__global__ void missing_sentinel(const char *text, int size, int *line_length) {
    int i = 0;
    while ((BUG || i < size) && text[i] != '\n') i++; // fault: missing_sentinel
    *line_length = i;
}

__global__ void scatter(float *target, const long long *places, const float *values) {
    int i = thread_number();
    target[places[i]] = values[i]; // fault: pooled_neighbor
}

// Rounds its work up to whole blocks.
__global__ void negate(const float *x, float *negated, int n) {
    int i = thread_number();
    if (!BUG && i >= n) return;
    float value = i < n ? x[i] : 0;
    negated[i] = -value; // fault: view_end, torch_slice, cupy_slice
}

__global__ void weigh(const float *x, const float *weights, float *weighted) {
    int i = thread_number();
    weighted[i] = x[i] * __ldg(&weights[i]); // fault: short_host_array
}
