// Bad pointers, and overruns through pointers that are no plain parameter.
#include "common.cuh"
#include "views.cuh"

__global__ void copy(const float *source, float *target) {
    float value = source[threadIdx.x]; // fault: use_after_free
    target[threadIdx.x] = value;       // fault: wild_pointer
}

__global__ void optional_bias(const float *x, const float *bias, float *y) {
    int t = threadIdx.x;
    float shift = BUG || bias ? bias[t] : 0; // fault: optional_bias
    y[t] = x[t] + shift;
}

struct Node {
    const Node *next;
    long long value;
};

__global__ void list_end(const Node *head, int steps, long long *value) {
    const Node *node = head;
    for (int i = 0; i < steps && (BUG || node->next); i++) node = node->next;
    *value = node->value; // fault: list_end
}

struct Span {
    int *data;
    long long size;
};

__global__ void pointer_in_struct(Span span) {
    int i = thread_number();
    if (BUG || i < span.size) span.data[i] = i; // fault: pointer_in_struct
}

__global__ void ragged_rows(const float *const *rows, const int *lengths, float *padded) {
    int row = blockIdx.x, t = threadIdx.x;
    const float *cells = rows[row];
    float value = t < lengths[BUG ? 0 : row] ? cells[t] : 0; // fault: ragged_rows
    padded[row * blockDim.x + t] = value;
}

// The second buffer holds only `spare` elements.
__global__ void swapped_buffers(float *front, float *back, int spare, int steps) {
    int t = threadIdx.x;
    if (!BUG && t >= spare) return;
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        front[t] = step; // fault: swapped_buffers
        float *was_front = front;
        front = back;
        back = was_front;
    }
}

__global__ void selected_source(const int *first, int split, const int *second, int *joined) {
    int t = threadIdx.x;
    const int *source = t < split ? first : second;
    int at = BUG || t < split ? t : t - split;
    joined[t] = source[at]; // fault: selected_source
}

__device__ __noinline__ void clear(float *cells, int n) {
#pragma unroll 1
    for (int i = 0; i < n; i++) cells[i] = 0; // fault: called_function, called_on_shared
}

__global__ void called_function(float *matrix, int width) {
    clear(matrix + threadIdx.x * width, BUG ? width + 1 : width);
}

__global__ void called_on_shared(float *cleared, int n) {
    __shared__ float scratch[16];
    if (threadIdx.x == 0) clear(scratch, BUG ? n + 1 : n);
    __syncthreads();
    cleared[threadIdx.x] = scratch[threadIdx.x];
}

__device__ float below(const float *image, int width, int row, int column) {
    return element(image, width, row + 1, column); // call 2: inlined_chain
}

__global__ void inlined_chain(const float *image, int height, int width, float *shifted) {
    int x = threadIdx.x, y = threadIdx.y;
    float value = 0;
    if (BUG || y + 1 < height) value = below(image, width, y, x); // call 3: inlined_chain
    shifted[y * width + x] = value;
}

struct Activation {
    __device__ virtual float apply(float x) const { return x; }
};

// The refused read of the table of methods must not lead to a call through what it gave.
__global__ void null_object(const Activation *activation, const float *x, float *y) {
    float value = x[threadIdx.x];
    if (BUG || activation) value = activation->apply(value); // fault: null_object
    y[threadIdx.x] = value;
}

__global__ void heap_block(int n, int wanted, int *square) {
    int *squares = static_cast<int *>(malloc((BUG ? n : n + 1) * sizeof(int)));
#pragma unroll 1
    for (int i = 0; i <= n; i++) squares[i] = i * i; // fault: heap_block
    *square = squares[wanted];
    free(squares);
}
