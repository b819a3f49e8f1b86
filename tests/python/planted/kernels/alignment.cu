// Accesses that are within their arrays, at an address that their size does not divide.
#include "common.cuh"

__global__ void odd_row_vectors(const float *matrix, int width, float *sums) {
    const float *row = matrix + threadIdx.x * width;
#if BUG
    float4 head = *reinterpret_cast<const float4 *>(row); // fault: odd_row_vectors
#else
    float4 head = {row[0], row[1], row[2], row[3]};
#endif
    sums[threadIdx.x] = head.x + head.y + head.z + head.w;
}

// A record is a tag of one byte, then a value of four.
__global__ void packed_field(unsigned char *records, int value) {
    unsigned char *field = records + 5 * threadIdx.x + 1;
#if BUG
    *reinterpret_cast<int *>(field) = value; // fault: packed_field
#else
    memcpy(field, &value, sizeof value);
#endif
}

// The total follows a header of `header` words.
__global__ void wide_counter(unsigned *workspace, int header) {
    unsigned *total = workspace + (BUG ? header : header + header % 2);
    atomicAdd(reinterpret_cast<unsigned long long *>(total), 1); // fault: wide_counter
}

__global__ void doubles_after_floats(const float *x, int n, double *reversed) {
    extern __shared__ __align__(8) float narrow[];
    double *wide = reinterpret_cast<double *>(narrow + (BUG ? n : n + n % 2));
    int t = threadIdx.x;
    narrow[t] = x[t];
    wide[t] = t; // fault: doubles_after_floats
    __syncthreads();
    reversed[t] = narrow[n - 1 - t] + wide[n - 1 - t];
}

__global__ void local_word(unsigned *word, int at) {
    __align__(4) unsigned char bytes[32];
    for (int i = 0; i < 32; i++) bytes[i] = i;
#if BUG
    *word = *reinterpret_cast<unsigned *>(bytes + at); // fault: local_word
#else
    memcpy(word, bytes + at, sizeof *word);
#endif
}

__constant__ __align__(8) float knots[8] = {0, 1, 4, 9, 16, 25, 36, 49};

__global__ void constant_pair(float *slopes) {
    int t = threadIdx.x;
#if BUG
    float2 pair = *reinterpret_cast<const float2 *>(knots + t); // fault: constant_pair
#else
    float2 pair = {knots[t], knots[t + 1]};
#endif
    slopes[t] = pair.y - pair.x;
}
